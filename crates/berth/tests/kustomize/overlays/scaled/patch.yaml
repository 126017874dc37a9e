apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  replicas: 5
  template:
    spec:
      nodeSelector: null
      tolerations: [{key: new, operator: Exists}]
      containers:
      - {name: proxy, resources: {limits: {cpu: 2}}}
      - {name: debug, $patch: delete}
      - {name: logs, image: logs, resources: {limits: {cpu: 1, memory: 1Gi}}}
