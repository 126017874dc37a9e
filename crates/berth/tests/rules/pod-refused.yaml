apiVersion: v1
kind: Namespace
metadata: {name: strict, labels: {pod-security.kubernetes.io/enforce: baseline}}
---
# It needs the node's network.
apiVersion: apps/v1
kind: Deployment
metadata: {name: agent, namespace: strict} #~ error
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      containers: [{name: main, image: main}]
      hostNetwork: true
---
# It meets the level.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: strict}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: main}]
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: cap, namespace: small}
spec: {hard: {pods: "2"}}
---
# Its third replica has no room.
apiVersion: apps/v1
kind: Deployment
metadata: {name: three, namespace: small} #~ error
spec:
  replicas: 3
  selector: {matchLabels: {app: three}}
  template:
    metadata: {labels: {app: three}}
    spec:
      containers: [{name: main, image: main}]
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: cap, namespace: counted}
spec: {hard: {requests.cpu: "4"}}
---
# A LimitRange that is not in the input may give it a request.
apiVersion: apps/v1
kind: Deployment
metadata: {name: bare, namespace: counted} #~ warning
spec:
  selector: {matchLabels: {app: bare}}
  template:
    metadata: {labels: {app: bare}}
    spec:
      containers: [{name: main, image: main}]
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: cap, namespace: full}
spec: {hard: {pods: "1"}}
---
# It runs, and its replacement takes the share that it frees.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: steady, namespace: full, uid: steady}
spec:
  selector: {matchLabels: {app: steady}}
  template:
    metadata: {labels: {app: steady}}
    spec:
      containers: [{name: main, image: main}]
---
apiVersion: v1
kind: Pod
metadata:
  {name: steady-0, namespace: full, uid: steady-0, labels: {app: steady},
   ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: steady, uid: steady, controller: true}]}
spec: {containers: [{name: main, image: main}]}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: default, namespace: shop, uid: default}
---
# It runs, and its ServiceAccount has been deleted.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: orphan, namespace: shop, uid: orphan} #~ error
spec:
  selector: {matchLabels: {app: orphan}}
  template:
    metadata: {labels: {app: orphan}}
    spec:
      containers: [{name: main, image: main}]
      serviceAccountName: gone
---
apiVersion: v1
kind: Pod
metadata:
  {name: orphan-0, namespace: shop, uid: orphan-0, labels: {app: orphan},
   ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: orphan, uid: orphan, controller: true}]}
spec: {containers: [{name: main, image: main}], serviceAccountName: gone}
status: {phase: Running, conditions: [{type: Ready, status: "True"}]}
---
# Nothing shows this namespace's ServiceAccounts.
apiVersion: apps/v1
kind: Deployment
metadata: {name: elsewhere, namespace: other}
spec:
  selector: {matchLabels: {app: elsewhere}}
  template:
    metadata: {labels: {app: elsewhere}}
    spec:
      containers: [{name: main, image: main}]
      serviceAccountName: unseen
