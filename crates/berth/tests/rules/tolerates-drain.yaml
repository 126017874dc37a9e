apiVersion: v1
kind: Node
metadata: {name: node-a, labels: {kubernetes.io/hostname: node-a}}
spec: {taints: [{key: dedicated, value: gpu, effect: NoSchedule}]}
status: {allocatable: {cpu: "4", memory: 8Gi, pods: "110"}}
---
apiVersion: v1
kind: Node
metadata: {name: node-b, labels: {kubernetes.io/hostname: node-b, pool: plain}}
status: {allocatable: {cpu: "4", memory: 8Gi, pods: "110"}}
---
# It keeps what it needs.
apiVersion: apps/v1
kind: Deployment
metadata: {name: everything}
spec:
  selector: {matchLabels: {app: everything}}
  template:
    metadata: {labels: {app: everything}}
    spec:
      tolerations:
      - operator: Exists #~ error
      containers: [{name: main, image: main}]
---
# It needs none of it.
apiVersion: apps/v1
kind: Deployment
metadata: {name: no-schedule}
spec:
  selector: {matchLabels: {app: no-schedule}}
  template:
    metadata: {labels: {app: no-schedule}}
    spec:
      nodeSelector: {pool: plain}
      tolerations:
      - {key: other, operator: Exists}
      - {operator: Exists, effect: NoSchedule} #~ error
      containers: [{name: main, image: main}]
---
# By name.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: cordon}
spec:
  selector: {matchLabels: {app: cordon}}
  template:
    metadata: {labels: {app: cordon}}
    spec:
      tolerations:
      - {key: node.kubernetes.io/unschedulable, operator: Exists} #~ error
      containers: [{name: main, image: main}]
---
# It ends by itself.
apiVersion: batch/v1
kind: Job
metadata: {name: batch}
spec:
  template:
    metadata: {labels: {app: batch}}
    spec:
      restartPolicy: Never
      tolerations:
      - operator: Exists #~ warning
      containers: [{name: main, image: main}]
---
# DaemonSets are never evicted.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: aws-node}
spec:
  selector: {matchLabels: {app: aws-node}}
  template:
    metadata: {labels: {app: aws-node}}
    spec:
      tolerations:
      - operator: Exists
      containers: [{name: main, image: main}]
---
# Another effect.
apiVersion: apps/v1
kind: Deployment
metadata: {name: no-execute}
spec:
  selector: {matchLabels: {app: no-execute}}
  template:
    metadata: {labels: {app: no-execute}}
    spec:
      tolerations:
      - {operator: Exists, effect: NoExecute}
      - {key: CriticalAddonsOnly, operator: Exists}
      containers: [{name: main, image: main}]
---
# An operator owns it, and is a Deployment itself.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: operated
  ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: operator, uid: operator, controller: true}]
spec:
  selector: {matchLabels: {app: operated}}
  template:
    metadata: {labels: {app: operated}}
    spec:
      tolerations:
      - operator: Exists #~ error
      containers: [{name: main, image: main}]
