resources: [../../base, budget.yaml]
commonLabels: {stage: test}
patchesJson6902:
- target: {group: apps, version: v1, kind: Deployment, name: api}
  path: patch.json
