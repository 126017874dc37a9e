# No affinity.
apiVersion: v1
kind: PersistentVolume
metadata: {name: none}
spec:
  storageClassName: local
  capacity: {storage: 10Gi}
  accessModes: [ReadWriteOnce]
  local: {path: /data} #~ error
---
# Its terms were removed.
apiVersion: v1
kind: PersistentVolume
metadata: {name: emptied}
spec:
  storageClassName: local
  capacity: {storage: 10Gi}
  accessModes: [ReadWriteOnce]
  local: {path: /data} #~ error
  nodeAffinity: {required: {nodeSelectorTerms: []}}
---
# It names its node.
apiVersion: v1
kind: PersistentVolume
metadata: {name: placed}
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
# A hostPath volume needs none.
apiVersion: v1
kind: PersistentVolume
metadata: {name: host-path}
spec:
  storageClassName: local
  capacity: {storage: 10Gi}
  accessModes: [ReadWriteOnce]
  hostPath: {path: /data}
