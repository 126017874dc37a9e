apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: local}
provisioner: kubernetes.io/no-provisioner
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: disk}
spec:
  storageClassName: local
  capacity: {storage: 10Gi}
  accessModes: [ReadWriteOnce]
  local: {path: /data}
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions:
        - {key: kubernetes.io/hostname, operator: In, values: [node-a]}
---
# The volume that comes with it is too small.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: large}
spec: #~ error
  storageClassName: local
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 50Gi}}
---
# The cluster may have that class.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: elsewhere}
spec:
  storageClassName: gp3
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 5Gi}}
---
# Or a default one.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: default}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 5Gi}}
