apiVersion: v1
kind: Node
metadata: {name: node-a, labels: {kubernetes.io/hostname: node-a}}
status: {allocatable: {cpu: "4", memory: 8Gi, pods: "110"}}
---
apiVersion: v1
kind: Node
metadata: {name: node-b, labels: {kubernetes.io/hostname: node-b}}
status: {allocatable: {cpu: "4", memory: 8Gi, pods: "110"}}
---
# No node is that large.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: huge #~ error
spec:
  selector: {matchLabels: {app: huge}}
  template:
    metadata: {labels: {app: huge}}
    spec:
      containers:
      - name: main
        image: main
        resources: {requests: {cpu: "9"}}
---
# It fits.
apiVersion: apps/v1
kind: Deployment
metadata: {name: a-fits}
spec:
  selector: {matchLabels: {app: a-fits}}
  template:
    metadata: {labels: {app: a-fits}}
    spec:
      containers:
      - name: main
        image: main
        resources: {requests: {cpu: "3"}}
---
# The room is gone after one replica.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: crowded #~ error
spec:
  replicas: 2
  selector: {matchLabels: {app: crowded}}
  template:
    metadata: {labels: {app: crowded}}
    spec:
      containers:
      - name: main
        image: main
        resources: {requests: {cpu: "3"}}
---
# Its next run.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: nightly #~ error
spec:
  schedule: "@daily"
  jobTemplate:
    spec:
      template:
        metadata: {labels: {app: nightly}}
        spec:
          restartPolicy: Never
          nodeSelector: {disk: ssd}
          containers: [{name: main, image: main}]
---
# It wants no pod.
apiVersion: apps/v1
kind: Deployment
metadata: {name: idle}
spec:
  replicas: 0
  selector: {matchLabels: {app: idle}}
  template:
    metadata: {labels: {app: idle}}
    spec:
      containers:
      - name: main
        image: main
        resources: {requests: {cpu: "9"}}
---
# It selects no node, and wants no pod.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: windows}
spec:
  selector: {matchLabels: {app: windows}}
  template:
    metadata: {labels: {app: windows}}
    spec:
      nodeSelector: {kubernetes.io/os: windows}
      containers: [{name: main, image: main}]
---
# It is held on purpose.
apiVersion: apps/v1
kind: Deployment
metadata: {name: gated}
spec:
  selector: {matchLabels: {app: gated}}
  template:
    metadata: {labels: {app: gated}}
    spec:
      schedulingGates: [{name: example.com/hold}]
      containers:
      - name: main
        image: main
        resources: {requests: {cpu: "9"}}
---
# The input holds no claims at all.
apiVersion: apps/v1
kind: Deployment
metadata: {name: mounts}
spec:
  selector: {matchLabels: {app: mounts}}
  template:
    metadata: {labels: {app: mounts}}
    spec:
      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
      containers: [{name: main, image: main}]
