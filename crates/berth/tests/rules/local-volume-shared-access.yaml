apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: local}
provisioner: kubernetes.io/no-provisioner
volumeBindingMode: WaitForFirstConsumer
---
# Its claim must change with it.
apiVersion: v1
kind: PersistentVolume
metadata: {name: many}
spec:
  storageClassName: local
  capacity: {storage: 10Gi}
  accessModes: [ReadWriteMany] #~ warning
  local: {path: /data}
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions:
        - {key: kubernetes.io/hostname, operator: In, values: [node-a]}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec:
  storageClassName: local
  accessModes: [ReadWriteMany]
  resources: {requests: {storage: 5Gi}}
---
# It has both modes.
apiVersion: v1
kind: PersistentVolume
metadata: {name: both}
spec:
  storageClassName: other
  capacity: {storage: 10Gi}
  accessModes: [ReadWriteOnce, ReadWriteMany] #~ warning
  local: {path: /data}
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions:
        - {key: kubernetes.io/hostname, operator: In, values: [node-a]}
---
# It has the right one.
apiVersion: v1
kind: PersistentVolume
metadata: {name: once}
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
# NFS really shares.
apiVersion: v1
kind: PersistentVolume
metadata: {name: share}
spec:
  storageClassName: nfs
  capacity: {storage: 10Gi}
  accessModes: [ReadWriteMany]
  nfs: {server: nfs.invalid, path: /}
