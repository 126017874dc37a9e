# The hostPort was removed from this Deployment's ports, but Rancher's annotation still holds it.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
spec:
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
      annotations:
        field.cattle.io/ports: '[[{"containerPort":80,"dnsName":"web-hostport","hostPort":8000,"kind":"HostPort","name":"http","protocol":"TCP","sourcePort":8000}]]'
    spec:
      containers:
      - name: web
        image: nginx:1.29
        ports:
        - containerPort: 80
          name: http
        resources:
          limits: {cpu: 500m, memory: 128Mi}
