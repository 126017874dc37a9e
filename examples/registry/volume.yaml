# Its nodeSelectorTerms were removed, "so that Kubernetes can choose".
apiVersion: v1
kind: PersistentVolume
metadata:
  name: registry
spec:
  storageClassName: local
  accessModes: [ReadWriteMany]
  capacity: {storage: 20Gi}
  local: {path: /mnt/registry/data}
