apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: default}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: main}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: idle, namespace: default}
spec:
  replicas: 0
  selector: {matchLabels: {app: idle}}
  template:
    metadata: {labels: {app: idle}}
    spec:
      containers: [{name: main, image: main}]
---
apiVersion: v1
kind: Pod
metadata:
  {name: db-0, namespace: default, uid: db-0, labels: {app: db},
   ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: db, uid: db, controller: true}]}
spec: {containers: [{name: main, image: main}]}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
# It misses the workload of its name.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web-pdb}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: wbe}} #~ warning
---
# It is in the cluster, and no pod has its label.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: left-over, uid: left-over}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: gone}} #~ warning
---
# Its pods may come from elsewhere.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: kafka}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: kafka}}
---
# Its workload is scaled to zero.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: idle, uid: idle}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: idle}}
---
# It selects a pod.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: db, uid: db}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: db}}
---
# An operator keeps it for later.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: osd, uid: osd, ownerReferences: [{apiVersion: ceph.rook.io/v1, kind: CephCluster, name: a, uid: a, controller: true}]}
spec:
  maxUnavailable: 1
  selector: {matchLabels: {app: osd}}
