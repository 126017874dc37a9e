# Typha of an older operator tolerates the cordon and is confined to node-a and node-b, so its replacement returns to node-a.
# run: plan drain node-a
# status: 1
# blocking: calico-system/calico-typha-b27f9709-k7x2p
---
{apiVersion: v1, kind: Node, metadata: {name: node-a, labels: {kubernetes.io/hostname: node-a, kubernetes.io/os: linux, example.com/pool: system}}, status: {allocatable: {cpu: '8', memory: 32Gi, pods: '110'}, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: v1, kind: Node, metadata: {name: node-b, labels: {kubernetes.io/hostname: node-b, kubernetes.io/os: linux, example.com/pool: system}}, status: {allocatable: {cpu: '8', memory: 32Gi, pods: '110'}, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: v1, kind: Node, metadata: {name: node-c, labels: {kubernetes.io/hostname: node-c, kubernetes.io/os: linux}}, status: {allocatable: {cpu: '8', memory: 32Gi, pods: '110'}, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: v1, kind: Node, metadata: {name: node-d, labels: {kubernetes.io/hostname: node-d, kubernetes.io/os: linux}}, status: {allocatable: {cpu: '8', memory: 32Gi, pods: '110'}, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: operator.tigera.io/v1, kind: Installation, metadata: {name: default, uid: 0805c1ab-548b-5536-859e-59eab899ee02}, spec: {variant: Calico, cni: {type: Calico}, typhaDeployment: {spec: {template: {spec: {nodeSelector: {example.com/pool: system}}}}}}, status: {variant: Calico, calicoVersion: v3.29.3}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: calico-typha, namespace: calico-system, uid: 0dc62931-8447-54fe-9572-d693e006330e, ownerReferences: [{apiVersion: operator.tigera.io/v1, kind: Installation, name: default, uid: 0805c1ab-548b-5536-859e-59eab899ee02, controller: true}]},
 spec: {replicas: 2, strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 100%, maxUnavailable: 1}}, selector: {matchLabels: {k8s-app: calico-typha}}, template: {metadata: {labels: {k8s-app: calico-typha, app.kubernetes.io/name: calico-typha}}, spec: {containers: [{name: calico-typha, image: 'quay.io/calico/typha:v3.29.3', resources: {requests: {cpu: 100m, memory: 128Mi}}, ports: [{name: calico-typha, containerPort: 5473, hostPort: 5473, protocol: TCP}]}], hostNetwork: true, priorityClassName: system-cluster-critical, terminationGracePeriodSeconds: 300, nodeSelector: {kubernetes.io/os: linux, example.com/pool: system}, tolerations: [{key: CriticalAddonsOnly, operator: Exists}, {effect: NoSchedule, operator: Exists}, {effect: NoExecute, operator: Exists}]}}}}
---
{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: calico-typha-b27f9709, namespace: calico-system, uid: 01c43e8f-d902-53f9-bb80-93b83b4c3ebd, ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: calico-typha, uid: 0dc62931-8447-54fe-9572-d693e006330e, controller: true}]},
 spec: {replicas: 2, selector: {matchLabels: {k8s-app: calico-typha, pod-template-hash: b27f9709}}, template: {metadata: {labels: {k8s-app: calico-typha, app.kubernetes.io/name: calico-typha, pod-template-hash: b27f9709}}, spec: {containers: [{name: calico-typha, image: 'quay.io/calico/typha:v3.29.3', resources: {requests: {cpu: 100m, memory: 128Mi}}, ports: [{name: calico-typha, containerPort: 5473, hostPort: 5473, protocol: TCP}]}], hostNetwork: true, priorityClassName: system-cluster-critical, terminationGracePeriodSeconds: 300, nodeSelector: {kubernetes.io/os: linux, example.com/pool: system}, tolerations: [{key: CriticalAddonsOnly, operator: Exists}, {effect: NoSchedule, operator: Exists}, {effect: NoExecute, operator: Exists}]}}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: calico-typha-b27f9709-k7x2p, namespace: calico-system, uid: 78f5f65f-5cbf-5b0e-a3fd-a42d907d29c4, labels: {k8s-app: calico-typha, app.kubernetes.io/name: calico-typha, pod-template-hash: b27f9709}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: calico-typha-b27f9709, uid: 01c43e8f-d902-53f9-bb80-93b83b4c3ebd, controller: true}]},
 spec: {nodeName: node-a, containers: [{name: calico-typha, image: 'quay.io/calico/typha:v3.29.3', resources: {requests: {cpu: 100m, memory: 128Mi}}, ports: [{name: calico-typha, containerPort: 5473, hostPort: 5473, protocol: TCP}]}], hostNetwork: true, priorityClassName: system-cluster-critical, terminationGracePeriodSeconds: 300, nodeSelector: {kubernetes.io/os: linux, example.com/pool: system}, tolerations: [{key: CriticalAddonsOnly, operator: Exists}, {effect: NoSchedule, operator: Exists}, {effect: NoExecute, operator: Exists}]},
 status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: calico-typha-b27f9709-m4q9z, namespace: calico-system, uid: c1cd31cc-6fd0-5a8b-b84e-5384efdd6d50, labels: {k8s-app: calico-typha, app.kubernetes.io/name: calico-typha, pod-template-hash: b27f9709}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: calico-typha-b27f9709, uid: 01c43e8f-d902-53f9-bb80-93b83b4c3ebd, controller: true}]},
 spec: {nodeName: node-b, containers: [{name: calico-typha, image: 'quay.io/calico/typha:v3.29.3', resources: {requests: {cpu: 100m, memory: 128Mi}}, ports: [{name: calico-typha, containerPort: 5473, hostPort: 5473, protocol: TCP}]}], hostNetwork: true, priorityClassName: system-cluster-critical, terminationGracePeriodSeconds: 300, nodeSelector: {kubernetes.io/os: linux, example.com/pool: system}, tolerations: [{key: CriticalAddonsOnly, operator: Exists}, {effect: NoSchedule, operator: Exists}, {effect: NoExecute, operator: Exists}]},
 status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: calico-typha, namespace: calico-system, uid: fac65d4b-990d-5793-a1c5-62bff9824b06, ownerReferences: [{apiVersion: operator.tigera.io/v1, kind: Installation, name: default, uid: 0805c1ab-548b-5536-859e-59eab899ee02, controller: true}]},
 spec: {maxUnavailable: 1, selector: {matchLabels: {k8s-app: calico-typha}}},
 status: {expectedPods: 2, currentHealthy: 2, desiredHealthy: 1, disruptionsAllowed: 1}}
