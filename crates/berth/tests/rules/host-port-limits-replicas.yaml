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
apiVersion: v1
kind: Node
metadata: {name: node-c, labels: {kubernetes.io/hostname: node-c}}
spec: {taints: [{key: dedicated, effect: NoSchedule}]}
status: {allocatable: {cpu: "4", memory: 8Gi, pods: "110"}}
---
# Two nodes are open to it.
apiVersion: apps/v1
kind: Deployment
metadata: {name: three}
spec:
  replicas: 3
  selector: {matchLabels: {app: three}}
  template:
    metadata: {labels: {app: three}}
    spec:
      containers:
      - name: main
        image: main
        ports: [{containerPort: 80, hostPort: 8001}] #~ error
---
# The default strategy takes no pod away first.
apiVersion: apps/v1
kind: Deployment
metadata: {name: surges}
spec:
  replicas: 2
  selector: {matchLabels: {app: surges}}
  template:
    metadata: {labels: {app: surges}}
    spec:
      containers:
      - name: main
        image: main
        ports: [{containerPort: 80, hostPort: 8002}] #~ error
---
# Every port is a host port.
apiVersion: apps/v1
kind: Deployment
metadata: {name: network}
spec:
  replicas: 3
  selector: {matchLabels: {app: network}}
  template:
    metadata: {labels: {app: network}}
    spec:
      hostNetwork: true #~ error
      containers:
      - name: main
        image: main
        ports: [{name: http, containerPort: 80}]
---
# A surge needs the port twice.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent}
spec:
  updateStrategy:
    rollingUpdate:
      maxSurge: 1
      maxUnavailable: 0
  selector: {matchLabels: {app: agent}}
  template:
    metadata: {labels: {app: agent}}
    spec:
      containers:
      - name: main
        image: main
        ports: [{containerPort: 80, hostPort: 8003}] #~ error
---
# Its autoscaler may go too far.
apiVersion: apps/v1
kind: Deployment
metadata: {name: scaled}
spec:
  selector: {matchLabels: {app: scaled}}
  template:
    metadata: {labels: {app: scaled}}
    spec:
      containers:
      - name: main
        image: main
        ports: [{containerPort: 80, hostPort: 8004}] #~ warning
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: scaled}
spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: scaled}, minReplicas: 1, maxReplicas: 5}
---
# It stops before it starts.
apiVersion: apps/v1
kind: Deployment
metadata: {name: recreated}
spec:
  replicas: 2
  strategy: {type: Recreate}
  selector: {matchLabels: {app: recreated}}
  template:
    metadata: {labels: {app: recreated}}
    spec:
      containers:
      - name: main
        image: main
        ports: [{containerPort: 80, hostPort: 8005}]
---
# There is a node to surge to.
apiVersion: apps/v1
kind: Deployment
metadata: {name: one}
spec:
  selector: {matchLabels: {app: one}}
  template:
    metadata: {labels: {app: one}}
    spec:
      containers:
      - name: main
        image: main
        ports: [{containerPort: 80, hostPort: 8006}]
---
# One on each node is what it is for.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: plain-agent}
spec:
  selector: {matchLabels: {app: plain-agent}}
  template:
    metadata: {labels: {app: plain-agent}}
    spec:
      containers:
      - name: main
        image: main
        ports: [{containerPort: 80, hostPort: 8007}]
