# It has a local volume.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: local} #~ warning
provisioner: kubernetes.io/no-provisioner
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
# A provisioner of local disks.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: path}
provisioner: rancher.io/local-path
volumeBindingMode: Immediate #~ warning
---
# It waits.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: waits}
provisioner: kubernetes.io/no-provisioner
volumeBindingMode: WaitForFirstConsumer
---
# Not local.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: ebs}
provisioner: ebs.csi.aws.com
---
# Its volumes are not local.
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: nfs}
provisioner: kubernetes.io/no-provisioner
---
apiVersion: v1
kind: PersistentVolume
metadata: {name: share}
spec:
  storageClassName: nfs
  capacity: {storage: 10Gi}
  accessModes: [ReadWriteOnce]
  nfs: {server: nfs.invalid, path: /}
