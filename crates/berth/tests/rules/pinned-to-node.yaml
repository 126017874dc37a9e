# It bypasses the scheduler.
apiVersion: apps/v1
kind: Deployment
metadata: {name: named}
spec:
  selector: {matchLabels: {app: named}}
  template:
    metadata: {labels: {app: named}}
    spec:
      nodeName: node-a #~ error
      containers: [{name: main, image: main}]
---
# By label.
apiVersion: apps/v1
kind: Deployment
metadata: {name: selects}
spec:
  selector: {matchLabels: {app: selects}}
  template:
    metadata: {labels: {app: selects}}
    spec:
      nodeSelector: {kubernetes.io/hostname: node-a} #~ warning
      containers: [{name: main, image: main}]
---
# By affinity.
apiVersion: apps/v1
kind: Deployment
metadata: {name: affinity}
spec:
  selector: {matchLabels: {app: affinity}}
  template:
    metadata: {labels: {app: affinity}}
    spec:
      affinity:
        nodeAffinity: #~ warning
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node-a, node-b]}]}]
      containers: [{name: main, image: main}]
---
# It only avoids nodes.
apiVersion: apps/v1
kind: Deployment
metadata: {name: avoids}
spec:
  selector: {matchLabels: {app: avoids}}
  template:
    metadata: {labels: {app: avoids}}
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: NotIn, values: [node-a, node-b]}]}]
      containers: [{name: main, image: main}]
---
# New nodes have zones too.
apiVersion: apps/v1
kind: Deployment
metadata: {name: zonal}
spec:
  selector: {matchLabels: {app: zonal}}
  template:
    metadata: {labels: {app: zonal}}
    spec:
      nodeSelector: {topology.kubernetes.io/zone: a}
      containers: [{name: main, image: main}]
---
# It belongs to its node.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node-a, node-b]}]}]
      containers: [{name: main, image: main}]
