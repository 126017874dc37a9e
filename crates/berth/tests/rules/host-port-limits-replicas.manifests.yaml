# It names its one node.
apiVersion: apps/v1
kind: Deployment
metadata: {name: pinned}
spec:
  selector: {matchLabels: {app: pinned}}
  template:
    metadata: {labels: {app: pinned}}
    spec:
      nodeSelector: {kubernetes.io/hostname: node-a}
      containers:
      - name: main
        image: main
        ports: [{containerPort: 80, hostPort: 8001}] #~ error
---
# The cluster may have that many nodes.
apiVersion: apps/v1
kind: Deployment
metadata: {name: many}
spec:
  replicas: 50
  selector: {matchLabels: {app: many}}
  template:
    metadata: {labels: {app: many}}
    spec:
      containers:
      - name: main
        image: main
        ports: [{containerPort: 80, hostPort: 8002}]
---
# Its pods run in turn.
apiVersion: batch/v1
kind: Job
metadata: {name: turns}
spec:
  parallelism: 2
  template:
    spec:
      nodeSelector: {kubernetes.io/hostname: node-a}
      restartPolicy: Never
      containers:
      - name: main
        image: main
        ports:
        - {containerPort: 80, hostPort: 8099} #~ warning
