# Not JSON.
apiVersion: apps/v1
kind: Deployment
metadata: {name: cut}
spec:
  selector: {matchLabels: {app: cut}}
  template:
    metadata:
      labels: {app: cut}
      annotations:
        field.cattle.io/ports: '[[{"containerPort":80}]' #~ error
    spec:
      containers:
      - name: main
        image: main
        ports: [{name: http, containerPort: 80}]
---
# One list too few.
apiVersion: apps/v1
kind: Deployment
metadata: {name: flat}
spec:
  selector: {matchLabels: {app: flat}}
  template:
    metadata:
      labels: {app: flat}
      annotations:
        field.cattle.io/ports: '[{"containerPort":80,"kind":"ClusterIP","name":"http","protocol":"TCP"}]' #~ error
    spec:
      containers:
      - name: main
        image: main
        ports: [{name: http, containerPort: 80}]
---
# A quoted number.
apiVersion: apps/v1
kind: Deployment
metadata: {name: quoted}
spec:
  selector: {matchLabels: {app: quoted}}
  template:
    metadata:
      labels: {app: quoted}
      annotations:
        field.cattle.io/ports: '[[{"containerPort":"80","kind":"ClusterIP","name":"http","protocol":"TCP"}]]' #~ error
    spec:
      containers:
      - name: main
        image: main
        ports: [{name: http, containerPort: 80}]
---
# As Rancher writes a container without any.
apiVersion: apps/v1
kind: Deployment
metadata: {name: no-ports}
spec:
  selector: {matchLabels: {app: no-ports}}
  template:
    metadata:
      labels: {app: no-ports}
      annotations:
        field.cattle.io/ports: '[[],null]'
    spec:
      containers: [{name: main, image: main}]
