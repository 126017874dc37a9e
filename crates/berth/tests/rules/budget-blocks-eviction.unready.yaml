apiVersion: v1
kind: Node
metadata: {name: node-a, labels: {kubernetes.io/hostname: node-a}}
status: {allocatable: {cpu: "4", memory: 8Gi, pods: "110"}}
---
# Its lone replica is not ready.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: crashing
  uid: crashing
spec:
  selector: {matchLabels: {app: crashing}}
  template:
    metadata: {labels: {app: crashing}}
    spec:
      containers: [{name: main, image: main}]
---
# It crashes.
apiVersion: v1
kind: Pod
metadata: {name: crashing-0, uid: crashing, labels: {app: crashing}, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: crashing, uid: crashing, controller: true}]}
spec: {containers: [{name: main, image: main}], nodeName: node-a}
status: {phase: Running, conditions: [{type: Ready, status: "False"}]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: crashing}
spec:
  selector: {matchLabels: {app: crashing}}
  maxUnavailable: 1 #~ warning
---
# Its policy lets it go.
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: allowed
  uid: allowed
spec:
  selector: {matchLabels: {app: allowed}}
  template:
    metadata: {labels: {app: allowed}}
    spec:
      containers: [{name: main, image: main}]
---
# It crashes too.
apiVersion: v1
kind: Pod
metadata: {name: allowed-0, uid: allowed, labels: {app: allowed}, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: allowed, uid: allowed, controller: true}]}
spec: {containers: [{name: main, image: main}], nodeName: node-a}
status: {phase: Running, conditions: [{type: Ready, status: "False"}]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: allowed}
spec:
  selector: {matchLabels: {app: allowed}}
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
