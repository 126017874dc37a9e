apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: api}
spec: {minAvailable: 4, selector: {matchLabels: {app: api}}}
