apiVersion: v1
kind: Node
metadata: {name: node-a, labels: {kubernetes.io/hostname: node-a}}
status: {allocatable: {cpu: "4", memory: 8Gi, pods: "110"}}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: local}
provisioner: kubernetes.io/no-provisioner
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: empty}
provisioner: kubernetes.io/no-provisioner
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: single}
provisioner: kubernetes.io/no-provisioner
volumeBindingMode: WaitForFirstConsumer
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: ebs}
provisioner: ebs.csi.aws.com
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
apiVersion: v1
kind: PersistentVolume
metadata: {name: only}
spec:
  storageClassName: single
  capacity: {storage: 10Gi}
  accessModes: [ReadWriteOnce]
  local: {path: /data}
  nodeAffinity:
    required:
      nodeSelectorTerms:
      - matchExpressions:
        - {key: kubernetes.io/hostname, operator: In, values: [node-a]}
---
# Too large.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: large}
spec: #~ error
  storageClassName: local
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 50Gi}}
---
# The volume does not list the mode.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: many}
spec: #~ error
  storageClassName: local
  accessModes: [ReadWriteMany]
  resources: {requests: {storage: 5Gi}}
---
# The class creates nothing.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: hopeful}
spec: #~ error
  storageClassName: empty
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 5Gi}}
---
# No such class.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: misspelt}
spec: #~ error
  storageClassName: locl
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 5Gi}}
---
# No class is the default.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: classless}
spec: #~ error
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 5Gi}}
---
# Two replicas, and one volume.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 2
  volumeClaimTemplates:
  - metadata: {name: data} #~ error
    spec: {storageClassName: single, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      containers: [{name: main, image: main}]
---
# It waits for its pod.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: fits}
spec:
  storageClassName: local
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 5Gi}}
---
# Its class provisions.
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: made}
spec:
  storageClassName: ebs
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 5Gi}}
---
# So does this.
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: cache}
spec:
  replicas: 2
  volumeClaimTemplates:
  - metadata: {name: data}
    spec: {storageClassName: ebs, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  selector: {matchLabels: {app: cache}}
  template:
    metadata: {labels: {app: cache}}
    spec:
      containers: [{name: main, image: main}]
