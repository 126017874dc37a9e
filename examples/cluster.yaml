# A small invented cluster with three stuck workloads. Try: berth why -f examples/cluster.yaml
apiVersion: v1
items:
- apiVersion: v1
  kind: Node
  metadata:
    name: node-a
    labels: {kubernetes.io/hostname: node-a, topology.kubernetes.io/zone: zone-a, eks.amazonaws.com/nodegroup: general}
  status:
    allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
- apiVersion: v1
  kind: Node
  metadata:
    name: node-b
    labels: {kubernetes.io/hostname: node-b, topology.kubernetes.io/zone: zone-b, eks.amazonaws.com/nodegroup: general}
  status:
    allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
- apiVersion: v1
  kind: Node
  metadata:
    name: gpu-a
    labels: {kubernetes.io/hostname: gpu-a, topology.kubernetes.io/zone: zone-a, eks.amazonaws.com/nodegroup: gpu}
  spec:
    taints: [{key: dedicated, value: gpu, effect: NoSchedule}]
  status:
    allocatable: {cpu: "8", memory: 32Gi, pods: "110", nvidia.com/gpu: "1"}

# A registry whose claim asks for a mode that the local volumes do not list.
- apiVersion: storage.k8s.io/v1
  kind: StorageClass
  metadata: {name: local}
  provisioner: kubernetes.io/no-provisioner
  volumeBindingMode: WaitForFirstConsumer
- apiVersion: v1
  kind: PersistentVolume
  metadata: {name: images-a}
  spec:
    storageClassName: local
    capacity: {storage: 100Gi}
    accessModes: [ReadWriteOnce]
    local: {path: /data/registry}
    nodeAffinity:
      required:
        nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node-a]}]}]
  status: {phase: Available}
- apiVersion: v1
  kind: PersistentVolume
  metadata: {name: images-b}
  spec:
    storageClassName: local
    capacity: {storage: 20Gi}
    accessModes: [ReadWriteOnce]
    local: {path: /data/registry}
    nodeAffinity:
      required:
        nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node-b]}]}]
  status: {phase: Available}
- apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: images, namespace: platform, uid: "1"}
  spec:
    storageClassName: local
    accessModes: [ReadWriteMany]
    resources: {requests: {storage: 50Gi}}
  status: {phase: Pending}
- apiVersion: v1
  kind: Pod
  metadata: {name: registry, namespace: platform, labels: {app: registry}}
  spec:
    containers:
    - name: registry
      image: registry:2
      resources: {requests: {cpu: 100m, memory: 256Mi}}
    volumes: [{name: images, persistentVolumeClaim: {claimName: images}}]
  status: {phase: Pending}

# An API whose init container, together with the sidecar before it, needs more than the running pod does.
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: api, namespace: shop}
  spec:
    replicas: 2
    selector: {matchLabels: {app: api}}
    template:
      metadata: {labels: {app: api}}
      spec: &api
        initContainers:
        - {name: proxy, image: proxy:1, restartPolicy: Always, resources: {requests: {cpu: 600m}}}
        - {name: migrate, image: api:7, resources: {requests: {cpu: 1500m}}}
        containers:
        - {name: api, image: api:7, resources: {requests: {cpu: 500m, memory: 1Gi}}}
- apiVersion: v1
  kind: Pod
  metadata:
    <<: &api-replica
      namespace: shop
      labels: {app: api, pod-template-hash: 56999d5f55}
      ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: api-56999d5f55, controller: true}]
    name: api-56999d5f55-95626
  spec: *api
  status: {phase: Pending}
- apiVersion: v1
  kind: Pod
  metadata:
    <<: *api-replica
    name: api-56999d5f55-x2k4p
  spec: *api
  status: {phase: Pending}

# A training job that needs the GPU node, and misspells its toleration's value.
- apiVersion: v1
  kind: Pod
  metadata: {name: train, namespace: research}
  spec:
    tolerations: [{key: dedicated, value: GPU, effect: NoSchedule}]
    containers:
    - name: train
      image: train:3
      resources: {limits: {nvidia.com/gpu: "1"}}
  status: {phase: Pending}

# What already runs.
- apiVersion: v1
  kind: Pod
  metadata: {name: db-0, namespace: shop, labels: {app: db}}
  spec:
    nodeName: node-a
    containers: [{name: db, image: db:16, resources: {requests: {cpu: 2100m, memory: 8Gi}}}]
  status: {phase: Running}
- apiVersion: v1
  kind: Pod
  metadata: {name: db-1, namespace: shop, labels: {app: db}}
  spec:
    nodeName: node-b
    containers: [{name: db, image: db:16, resources: {requests: {cpu: 2500m, memory: 8Gi}}}]
  status: {phase: Running}
kind: List
