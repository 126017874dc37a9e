# The old file still has it.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: patched-away
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: '{"spec":{"template":{"spec":{"containers":[{"name":"main","ports":[{"containerPort":80,"hostPort":8000}]}]}}}}' #~ warning
spec:
  selector: {matchLabels: {app: patched-away}}
  template:
    metadata: {labels: {app: patched-away}}
    spec:
      containers:
      - name: main
        image: main
        ports: [{name: http, containerPort: 80}]
---
# It was created with it, and applied without.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: created
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: '{"spec":{"template":{"spec":{"containers":[{"name":"main","ports":[{"containerPort":80}]}]}}}}'
spec:
  selector: {matchLabels: {app: created}}
  template:
    metadata: {labels: {app: created}}
    spec:
      containers:
      - name: main
        image: main
        ports:
        - containerPort: 80
          hostPort: 8000 #~ warning
---
# The same for a nodeSelector.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: pinned
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: '{"spec":{"template":{"spec":{"containers":[]}}}}'
spec:
  selector: {matchLabels: {app: pinned}}
  template:
    metadata: {labels: {app: pinned}}
    spec:
      nodeSelector:
        disk: ssd #~ warning
      containers: [{name: main, image: main}]
---
# Two managers apply it.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shared
  managedFields:
  - manager: team
    operation: Apply
    apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:spec": {"f:template": {"f:spec": {"f:containers": {"k:{\"name\":\"main\"}": {"f:ports": {"k:{\"containerPort\":80,\"protocol\":\"TCP\"}": {"f:hostPort": {}}}}}}}}}
  - manager: platform
    operation: Apply
    apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:spec": {"f:template": {"f:spec": {"f:containers": {"k:{\"name\":\"main\"}": {"f:ports": {"k:{\"containerPort\":80,\"protocol\":\"TCP\"}": {"f:hostPort": {}}}}}}}}}
spec:
  selector: {matchLabels: {app: shared}}
  template:
    metadata: {labels: {app: shared}}
    spec:
      containers:
      - name: main
        image: main
        ports:
        - containerPort: 80
          hostPort: 8000 #~ warning
---
# It was created with it, and applied on the server side without.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: left
  managedFields:
  - manager: kubectl-create
    operation: Update
    apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:spec": {"f:template": {"f:spec": {"f:containers": {"k:{\"name\":\"main\"}": {"f:ports": {"k:{\"containerPort\":80,\"protocol\":\"TCP\"}": {"f:hostPort": {}}}}}}}}}
  - manager: kubectl
    operation: Apply
    apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:spec": {"f:template": {"f:spec": {"f:containers": {"k:{\"name\":\"main\"}": {"f:ports": {"k:{\"containerPort\":80,\"protocol\":\"TCP\"}": {}}}}}}}}
spec:
  selector: {matchLabels: {app: left}}
  template:
    metadata: {labels: {app: left}}
    spec:
      containers:
      - name: main
        image: main
        ports:
        - containerPort: 80
          hostPort: 8000 #~ warning
---
# The file and the object agree.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: applied
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: '{"spec":{"template":{"spec":{"containers":[{"name":"main","ports":[{"containerPort":80,"hostPort":8000}]}]}}}}'
spec:
  selector: {matchLabels: {app: applied}}
  template:
    metadata: {labels: {app: applied}}
    spec:
      containers:
      - name: main
        image: main
        ports:
        - containerPort: 80
          hostPort: 8000
---
# One manager applies it.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: owned
  managedFields:
  - manager: kubectl
    operation: Apply
    apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:spec": {"f:template": {"f:spec": {"f:containers": {"k:{\"name\":\"main\"}": {"f:ports": {"k:{\"containerPort\":80,\"protocol\":\"TCP\"}": {"f:hostPort": {}}}}}}}}}
spec:
  selector: {matchLabels: {app: owned}}
  template:
    metadata: {labels: {app: owned}}
    spec:
      containers:
      - name: main
        image: main
        ports:
        - containerPort: 80
          hostPort: 8000
---
# Nobody applies it.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: never-applied
  managedFields:
  - manager: kubectl-create
    operation: Update
    apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1: {"f:spec": {"f:template": {"f:spec": {"f:containers": {"k:{\"name\":\"main\"}": {"f:ports": {"k:{\"containerPort\":80,\"protocol\":\"TCP\"}": {"f:hostPort": {}}}}}}}}}
spec:
  selector: {matchLabels: {app: never-applied}}
  template:
    metadata: {labels: {app: never-applied}}
    spec:
      containers:
      - name: main
        image: main
        ports:
        - containerPort: 80
          hostPort: 8000
