# Nothing is declared.
apiVersion: apps/v1
kind: Deployment
metadata: {name: bare}
spec:
  selector: {matchLabels: {app: bare}}
  template:
    metadata: {labels: {app: bare}}
    spec:
      containers: [{name: main, image: main}] #~ warning
---
# Limits alone rank lower.
apiVersion: apps/v1
kind: Deployment
metadata: {name: no-limits}
spec:
  selector: {matchLabels: {app: no-limits}}
  template:
    metadata: {labels: {app: no-limits}}
    spec:
      containers:
      - name: main #~ note
        image: main
        resources: {requests: {cpu: 100m, memory: 64Mi}}
---
# Requests are copied from limits.
apiVersion: apps/v1
kind: Deployment
metadata: {name: limits}
spec:
  selector: {matchLabels: {app: limits}}
  template:
    metadata: {labels: {app: limits}}
    spec:
      containers:
      - name: main
        image: main
        resources: {limits: {cpu: 100m, memory: 64Mi}}
---
# The pod declares them as a whole.
apiVersion: apps/v1
kind: Deployment
metadata: {name: whole}
spec:
  selector: {matchLabels: {app: whole}}
  template:
    metadata: {labels: {app: whole}}
    spec:
      resources: {limits: {cpu: 100m, memory: 64Mi}}
      containers: [{name: main, image: main}]
---
# Routing leaves DaemonSets alone.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      containers: [{name: main, image: main}]
---
# Its owner knows.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: accepted
  annotations: {berth/ignore: "unmanaged-pod, resources-missing"}
spec:
  selector: {matchLabels: {app: accepted}}
  template:
    metadata: {labels: {app: accepted}}
    spec:
      containers: [{name: main, image: main}]
