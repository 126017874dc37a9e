apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: block}
provisioner: block.example.com
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: block.example.com}
spec: {attachRequired: true}
---
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata: {name: share}
provisioner: share.example.com
---
apiVersion: storage.k8s.io/v1
kind: CSIDriver
metadata: {name: share.example.com}
spec: {attachRequired: false}
---
# Its disk attaches to one node.
apiVersion: apps/v1
kind: Deployment
metadata: {name: block, namespace: default}
spec:
  selector: {matchLabels: {app: block}}
  template:
    metadata: {labels: {app: block}}
    spec:
      containers: [{name: main, image: main}]
      volumes: [{name: data, persistentVolumeClaim: {claimName: block}}] #~ error
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: block}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, storageClassName: block}
---
# Only one pod may use its claim.
apiVersion: apps/v1
kind: Deployment
metadata: {name: exclusive, namespace: default}
spec:
  selector: {matchLabels: {app: exclusive}}
  template:
    metadata: {labels: {app: exclusive}}
    spec:
      containers: [{name: main, image: main}]
      volumes: [{name: data, persistentVolumeClaim: {claimName: exclusive}}] #~ error
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: exclusive}
spec: {accessModes: [ReadWriteOncePod], resources: {requests: {storage: 1Gi}}, storageClassName: share}
---
# The default class is not in the input.
apiVersion: apps/v1
kind: Deployment
metadata: {name: unknown, namespace: default}
spec:
  selector: {matchLabels: {app: unknown}}
  template:
    metadata: {labels: {app: unknown}}
    spec:
      containers: [{name: main, image: main}]
      volumes: [{name: data, persistentVolumeClaim: {claimName: unknown}}] #~ warning
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: unknown}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
# Its driver attaches nothing.
apiVersion: apps/v1
kind: Deployment
metadata: {name: share, namespace: default}
spec:
  selector: {matchLabels: {app: share}}
  template:
    metadata: {labels: {app: share}}
    spec:
      containers: [{name: main, image: main}]
      volumes: [{name: data, persistentVolumeClaim: {claimName: share}}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: share}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, storageClassName: share}
---
# Its old pod goes first.
apiVersion: apps/v1
kind: Deployment
metadata: {name: recreated, namespace: default}
spec:
  strategy: {type: Recreate}
  selector: {matchLabels: {app: recreated}}
  template:
    metadata: {labels: {app: recreated}}
    spec:
      containers: [{name: main, image: main}]
      volumes: [{name: data, persistentVolumeClaim: {claimName: recreated}}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: recreated}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, storageClassName: block}
---
# Both pods are on one node.
apiVersion: apps/v1
kind: Deployment
metadata: {name: pinned, namespace: default}
spec:
  selector: {matchLabels: {app: pinned}}
  template:
    metadata: {labels: {app: pinned}}
    spec:
      containers: [{name: main, image: main}]
      nodeSelector: {kubernetes.io/hostname: node-a}
      volumes: [{name: data, persistentVolumeClaim: {claimName: pinned}}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: pinned}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, storageClassName: block}
