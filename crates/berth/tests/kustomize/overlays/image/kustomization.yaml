resources: [../../base, budget.yaml]
patches: [{path: patch.yaml}]
