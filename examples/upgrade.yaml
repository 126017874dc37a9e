# An invented EKS node group whose upgrade fails. Try: berth plan upgrade -f examples/upgrade.yaml
# It holds no pods, so berth places the workloads first.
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
    name: node-c
    labels: {kubernetes.io/hostname: node-c, topology.kubernetes.io/zone: zone-a, eks.amazonaws.com/nodegroup: general}
  status:
    allocatable: {cpu: "4", memory: 16Gi, pods: "110"}

# The usual suspects, which are innocent.
- apiVersion: apps/v1
  kind: DaemonSet
  metadata: {name: aws-node, namespace: kube-system}
  spec:
    selector: {matchLabels: {app: aws-node}}
    template:
      metadata: {labels: {app: aws-node}}
      spec:
        tolerations: [{operator: Exists}]
        containers: [{name: main, image: "aws-node:1", resources: {requests: {cpu: 250m, memory: 256Mi}}}]
- apiVersion: apps/v1
  kind: DaemonSet
  metadata: {name: kube-proxy, namespace: kube-system}
  spec:
    selector: {matchLabels: {app: kube-proxy}}
    template:
      metadata: {labels: {app: kube-proxy}}
      spec:
        tolerations: [{operator: Exists}]
        containers: [{name: main, image: "kube-proxy:1", resources: {requests: {cpu: 250m, memory: 256Mi}}}]

# A workload that upgrades well.
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web, namespace: shop}
  spec:
    replicas: 3
    selector: {matchLabels: {app: web}}
    template:
      metadata: {labels: {app: web}}
      spec:
        containers: [{name: main, image: "web:1", resources: {requests: {cpu: 250m, memory: 256Mi}}}]
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: web, namespace: shop}
  spec:
    maxUnavailable: 1
    selector: {matchLabels: {app: web}}

# 80% of four replicas rounds up to all four.
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: queue, namespace: shop}
  spec:
    replicas: 4
    selector: {matchLabels: {app: queue}}
    template:
      metadata: {labels: {app: queue}}
      spec:
        containers: [{name: main, image: "queue:1", resources: {requests: {cpu: 250m, memory: 256Mi}}}]
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: queue, namespace: shop}
  spec:
    minAvailable: 80%
    selector: {matchLabels: {app: queue}}
kind: List
