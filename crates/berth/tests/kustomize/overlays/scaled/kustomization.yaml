resources: [../../base, budget.yaml]
patchesStrategicMerge: [patch.yaml]
