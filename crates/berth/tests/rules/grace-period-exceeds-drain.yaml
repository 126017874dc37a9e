apiVersion: v1
kind: Node
metadata: {name: node-a, labels: {kubernetes.io/hostname: node-a, eks.amazonaws.com/nodegroup: a}}
status: {allocatable: {cpu: "4", memory: 8Gi, pods: "110"}}
---
apiVersion: v1
kind: Node
metadata: {name: node-b, labels: {kubernetes.io/hostname: node-b, cloud.google.com/gke-nodepool: b}}
status: {allocatable: {cpu: "4", memory: 8Gi, pods: "110"}}
---
# Longer than EKS waits.
apiVersion: apps/v1
kind: Deployment
metadata: {name: slow}
spec:
  selector: {matchLabels: {app: slow}}
  template:
    metadata: {labels: {app: slow}}
    spec:
      terminationGracePeriodSeconds: 1200 #~ warning
      containers: [{name: main, image: main}]
---
# GKE waits an hour.
apiVersion: apps/v1
kind: Deployment
metadata: {name: on-gke}
spec:
  selector: {matchLabels: {app: on-gke}}
  template:
    metadata: {labels: {app: on-gke}}
    spec:
      terminationGracePeriodSeconds: 1200
      nodeSelector: {cloud.google.com/gke-nodepool: b}
      containers: [{name: main, image: main}]
---
# Within the limit.
apiVersion: apps/v1
kind: Deployment
metadata: {name: in-time}
spec:
  selector: {matchLabels: {app: in-time}}
  template:
    metadata: {labels: {app: in-time}}
    spec:
      terminationGracePeriodSeconds: 900
      containers: [{name: main, image: main}]
---
# It is not evicted.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      terminationGracePeriodSeconds: 9000
      containers: [{name: main, image: main}]
