# A private registry, as it is often first written. docs/guides/local-volume.md gets it running.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: local
provisioner: kubernetes.io/no-provisioner
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: registry
spec:
  storageClassName: local
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 20Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: registry
spec:
  selector:
    matchLabels: {app: registry}
  template:
    metadata:
      labels: {app: registry}
    spec:
      containers:
      - name: registry
        image: registry:3
        env:
        - {name: REGISTRY_HTTP_TLS_CERTIFICATE, value: /certs/domain.crt}
        - {name: REGISTRY_HTTP_TLS_KEY, value: /certs/domain.key}
        resources:
          limits: {cpu: 200m, memory: 256Mi}
        volumeMounts:
        - {name: data, mountPath: /var/lib/registry}
        - {name: certs, mountPath: /certs}
      volumes:
      - name: data
        persistentVolumeClaim: {claimName: registry}
      - name: certs
        hostPath: {path: /mnt/registry/certs}
