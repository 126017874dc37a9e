resources: [../../base, budget.yaml]
components: [../../components/spread]
replicas: [{name: api, count: 2}]
