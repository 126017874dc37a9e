apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: mixed}
provisioner: kubernetes.io/no-provisioner
volumeBindingMode: WaitForFirstConsumer
---
# The claim may be meant for the NFS volume.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec:
  storageClassName: mixed
  accessModes: [ReadWriteMany]
  resources: {requests: {storage: 5Gi}}
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: disk}
spec:
  storageClassName: mixed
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
kind: PersistentVolume
metadata: {name: share}
spec:
  storageClassName: mixed
  capacity: {storage: 10Gi}
  accessModes: [ReadWriteMany]
  nfs: {server: files, path: /}
---
# The StatefulSet's claims get this class by default.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: usual
  annotations: {storageclass.kubernetes.io/is-default-class: "true"}
provisioner: kubernetes.io/no-provisioner
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: awaited}
spec:
  storageClassName: usual
  capacity: {storage: 10Gi}
  accessModes: [ReadWriteMany] #~ warning
  local: {path: /data}
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions:
        - {key: kubernetes.io/hostname, operator: In, values: [node-a]}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      containers: [{name: main, image: main}]
  volumeClaimTemplates:
  - metadata: {name: data}
    spec:
      accessModes: [ReadWriteMany]
      resources: {requests: {storage: 1Gi}}
