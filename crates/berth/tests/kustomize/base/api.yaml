apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
  labels: {tier: front}
spec:
  replicas: 3
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      nodeSelector: {pool: old}
      tolerations: [{key: old, operator: Exists}]
      containers:
      - {name: api, image: api, resources: {limits: {cpu: 1, memory: 1Gi}}}
      - {name: proxy, image: proxy, resources: {limits: {cpu: 1, memory: 1Gi}}}
      - {name: debug, image: debug, resources: {limits: {cpu: 1, memory: 1Gi}}}
