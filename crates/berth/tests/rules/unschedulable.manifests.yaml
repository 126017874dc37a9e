# Nothing is known of the nodes.
apiVersion: apps/v1
kind: Deployment
metadata: {name: huge}
spec:
  selector: {matchLabels: {app: huge}}
  template:
    metadata: {labels: {app: huge}}
    spec:
      containers:
      - name: main
        image: main
        resources: {requests: {cpu: "9"}}
