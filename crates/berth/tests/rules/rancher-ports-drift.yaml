# The host port was removed with kubectl.
apiVersion: apps/v1
kind: Deployment
metadata: {name: returns}
spec:
  selector: {matchLabels: {app: returns}}
  template:
    metadata:
      labels: {app: returns}
      annotations:
        field.cattle.io/ports: '[[{"containerPort":80,"dnsName":"returns-hostport","hostPort":8000,"kind":"HostPort","name":"http","protocol":"TCP","sourcePort":8000,"type":"/v3/project/schemas/containerPort"}]]' #~ error
    spec:
      containers:
      - name: main
        image: main
        ports: [{name: http, containerPort: 80}]
---
# The host port was added with kubectl.
apiVersion: apps/v1
kind: Deployment
metadata: {name: vanishes}
spec:
  selector: {matchLabels: {app: vanishes}}
  template:
    metadata:
      labels: {app: vanishes}
      annotations:
        field.cattle.io/ports: '[[{"containerPort":80,"dnsName":"vanishes","kind":"ClusterIP","name":"http","protocol":"TCP"}]]' #~ error
    spec:
      containers:
      - name: main
        image: main
        ports: [{name: http, containerPort: 80, hostPort: 8000}]
---
# It was moved.
apiVersion: apps/v1
kind: Deployment
metadata: {name: changes}
spec:
  selector: {matchLabels: {app: changes}}
  template:
    metadata:
      labels: {app: changes}
      annotations:
        field.cattle.io/ports: '[[{"containerPort":80,"dnsName":"changes-hostport","hostPort":8000,"kind":"HostPort","name":"http","protocol":"TCP","sourcePort":8000}]]' #~ error
    spec:
      containers:
      - name: main
        image: main
        ports: [{name: http, containerPort: 80, hostPort: 9000, hostIP: 127.0.0.1}]
---
# The kind was changed, and the hostPort key left.
apiVersion: apps/v1
kind: Deployment
metadata: {name: half-mended}
spec:
  selector: {matchLabels: {app: half-mended}}
  template:
    metadata:
      labels: {app: half-mended}
      annotations:
        field.cattle.io/ports: '[[{"containerPort":80,"hostPort":8000,"kind":"ClusterIP","name":"http","protocol":"TCP"}]]' #~ error
    spec:
      containers:
      - name: main
        image: main
        ports: [{name: http, containerPort: 80}]
---
# An unnamed entry matches every unnamed port.
apiVersion: apps/v1
kind: Deployment
metadata: {name: unnamed}
spec:
  selector: {matchLabels: {app: unnamed}}
  template:
    metadata:
      labels: {app: unnamed}
      annotations:
        field.cattle.io/ports: '[[{"containerPort":80,"kind":"ClusterIP","protocol":"TCP"}]]' #~ error
    spec:
      containers:
      - name: main
        image: main
        ports: [{containerPort: 80}, {containerPort: 81}]
---
# The whole port was removed, and another entry makes a Service.
apiVersion: apps/v1
kind: Deployment
metadata: {name: removed}
spec:
  selector: {matchLabels: {app: removed}}
  template:
    metadata:
      labels: {app: removed}
      annotations:
        field.cattle.io/ports: '[[{"containerPort":80,"dnsName":"removed-nodeport","kind":"NodePort","name":"http","protocol":"TCP","sourcePort":30080},{"containerPort":81,"dnsName":"removed-hostport","hostPort":8000,"kind":"HostPort","name":"admin","protocol":"TCP","sourcePort":8000}]]' #~ error
    spec:
      containers:
      - name: main
        image: main
        ports: [{name: http, containerPort: 80}]
---
# A port was added, which only old versions drop.
apiVersion: apps/v1
kind: Deployment
metadata: {name: added}
spec:
  selector: {matchLabels: {app: added}}
  template:
    metadata:
      labels: {app: added}
      annotations:
        field.cattle.io/ports: '[[{"containerPort":80,"kind":"ClusterIP","name":"http","protocol":"TCP"}]]' #~ warning
    spec:
      containers:
      - name: main
        image: main
        ports: [{name: http, containerPort: 80}, {name: stats, containerPort: 81}]
---
# The entry of a removed port still makes a Service.
apiVersion: apps/v1
kind: Deployment
metadata: {name: serves}
spec:
  selector: {matchLabels: {app: serves}}
  template:
    metadata:
      labels: {app: serves}
      annotations:
        field.cattle.io/ports: '[[{"containerPort":80,"kind":"ClusterIP","name":"http","protocol":"TCP"},{"containerPort":443,"kind":"LoadBalancer","name":"https","protocol":"TCP"}]]' #~ note
    spec:
      containers:
      - name: main
        image: main
        ports: [{name: http, containerPort: 80}]
---
# A CronJob has its template further down.
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly}
spec:
  schedule: "@daily"
  jobTemplate:
    spec:
      template:
        metadata:
          labels: {app: nightly}
          annotations:
            field.cattle.io/ports: '[[{"containerPort":80,"dnsName":"nightly-hostport","hostPort":8000,"kind":"HostPort","name":"http","protocol":"TCP","sourcePort":8000}]]' #~ error
        spec:
          restartPolicy: Never
          containers:
          - name: main
            image: main
            ports: [{name: http, containerPort: 80}]
---
# A stale copy in its own metadata.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: copied
  annotations:
    field.cattle.io/ports: '[[{"containerPort":80,"dnsName":"copied-hostport","hostPort":8000,"kind":"HostPort","name":"http","protocol":"TCP","sourcePort":8000}]]' #~ warning
spec:
  selector: {matchLabels: {app: copied}}
  template:
    metadata: {labels: {app: copied}}
    spec:
      containers:
      - name: main
        image: main
        ports: [{name: http, containerPort: 80}]
---
# Both have the host port.
apiVersion: apps/v1
kind: Deployment
metadata: {name: agrees}
spec:
  selector: {matchLabels: {app: agrees}}
  template:
    metadata:
      labels: {app: agrees}
      annotations:
        field.cattle.io/ports: '[[{"containerPort":80,"dnsName":"agrees-hostport","hostPort":8000,"kind":"HostPort","name":"http","protocol":"TCP","sourcePort":8000}]]'
    spec:
      containers:
      - name: main
        image: main
        ports: [{name: http, containerPort: 80, hostPort: 8000}]
---
# A node port's sourcePort is no host port.
apiVersion: apps/v1
kind: Deployment
metadata: {name: node-port}
spec:
  selector: {matchLabels: {app: node-port}}
  template:
    metadata:
      labels: {app: node-port}
      annotations:
        field.cattle.io/ports: '[[{"containerPort":80,"kind":"NodePort","name":"http","protocol":"TCP","sourcePort":30080}]]'
    spec:
      containers:
      - name: main
        image: main
        ports: [{name: http, containerPort: 80}]
---
# hostNetwork implies the host port.
apiVersion: apps/v1
kind: Deployment
metadata: {name: host-network}
spec:
  selector: {matchLabels: {app: host-network}}
  template:
    metadata:
      labels: {app: host-network}
      annotations:
        field.cattle.io/ports: '[[{"containerPort":80,"kind":"HostPort","name":"http","protocol":"TCP","sourcePort":80}]]'
    spec:
      hostNetwork: true
      containers:
      - name: main
        image: main
        ports: [{name: http, containerPort: 80}]
---
# publicEndpoints restores nothing.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: output
  annotations: {field.cattle.io/publicEndpoints: '[{"port":8000}]'}
spec:
  selector: {matchLabels: {app: output}}
  template:
    metadata: {labels: {app: output}}
    spec:
      containers:
      - name: main
        image: main
        ports: [{name: http, containerPort: 80}]
