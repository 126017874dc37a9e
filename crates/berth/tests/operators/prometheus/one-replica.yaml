# The Prometheus resource asks for one replica, and the budget that the user wrote needs one.
# run: plan drain node-a
# status: 1
# blocking: monitoring/prometheus-main-0
---
{apiVersion: v1, kind: Node, metadata: {name: node-a, labels: {kubernetes.io/hostname: node-a, kubernetes.io/os: linux}}, status: {allocatable: {cpu: '8', memory: 32Gi, pods: '110'}, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: v1, kind: Node, metadata: {name: node-b, labels: {kubernetes.io/hostname: node-b, kubernetes.io/os: linux}}, status: {allocatable: {cpu: '8', memory: 32Gi, pods: '110'}, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: v1, kind: Node, metadata: {name: node-c, labels: {kubernetes.io/hostname: node-c, kubernetes.io/os: linux}}, status: {allocatable: {cpu: '8', memory: 32Gi, pods: '110'}, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: monitoring.coreos.com/v1, kind: Prometheus, metadata: {name: main, namespace: monitoring, uid: 11bceef4-4665-5d4a-b964-2c2306d820d0},
 spec: {replicas: 1, shards: 1, storage: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], storageClassName: network, resources: {requests: {storage: 20Gi}}}}}},
 status: {replicas: 1, availableReplicas: 1, shards: 1}}
---
{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: prometheus-main, namespace: monitoring, uid: c311ff54-cdc6-593e-b43b-c5ce9994cb7c, ownerReferences: [{apiVersion: monitoring.coreos.com/v1, kind: Prometheus, name: main, uid: 11bceef4-4665-5d4a-b964-2c2306d820d0, controller: true}]},
 spec: {replicas: 1, serviceName: prometheus-operated, podManagementPolicy: Parallel, selector: {matchLabels: {app.kubernetes.io/name: prometheus, app.kubernetes.io/instance: main, app.kubernetes.io/managed-by: prometheus-operator, prometheus: main, operator.prometheus.io/name: main, operator.prometheus.io/shard: '0'}}, template: {metadata: {labels: {app.kubernetes.io/name: prometheus, app.kubernetes.io/instance: main, app.kubernetes.io/managed-by: prometheus-operator, prometheus: main, operator.prometheus.io/name: main, operator.prometheus.io/shard: '0'}}, spec: {containers: [{name: prometheus, image: 'quay.io/prometheus/prometheus:v3.5.0', resources: {requests: {cpu: 500m, memory: 2Gi}}}], terminationGracePeriodSeconds: 600, volumes: [{name: config-out, emptyDir: {medium: Memory}}]}}, volumeClaimTemplates: [{metadata: {name: prometheus-main-db}, spec: {accessModes: [ReadWriteOnce], storageClassName: network, resources: {requests: {storage: 20Gi}}}}]},
 status: {replicas: 1, readyReplicas: 1}}
---
{apiVersion: v1, kind: Pod, metadata: {name: prometheus-main-0, namespace: monitoring, uid: 3923b3c6-6c95-5dae-a15c-aa8042f7686d, labels: {app.kubernetes.io/name: prometheus, app.kubernetes.io/instance: main, app.kubernetes.io/managed-by: prometheus-operator, prometheus: main, operator.prometheus.io/name: main, operator.prometheus.io/shard: '0', statefulset.kubernetes.io/pod-name: prometheus-main-0}, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: prometheus-main, uid: c311ff54-cdc6-593e-b43b-c5ce9994cb7c, controller: true}]},
 spec: {nodeName: node-a, containers: [{name: prometheus, image: 'quay.io/prometheus/prometheus:v3.5.0', resources: {requests: {cpu: 500m, memory: 2Gi}}}], terminationGracePeriodSeconds: 600, volumes: [{name: prometheus-main-db, persistentVolumeClaim: {claimName: prometheus-main-db-prometheus-main-0}}, {name: config-out, emptyDir: {medium: Memory}}]},
 status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: prometheus-main-db-prometheus-main-0, namespace: monitoring, uid: a545cb67-2204-573e-b5a8-9eb92b18fd70}, spec: {accessModes: [ReadWriteOnce], storageClassName: network, resources: {requests: {storage: 20Gi}}, volumeName: pvc-a545cb67}, status: {phase: Bound}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: pvc-a545cb67, uid: 5e854854-fc24-56da-b528-775ff1c26f19},
 spec: {capacity: {storage: 20Gi}, accessModes: [ReadWriteOnce], storageClassName: network, claimRef: {namespace: monitoring, name: prometheus-main-db-prometheus-main-0, uid: a545cb67-2204-573e-b5a8-9eb92b18fd70}, csi: {driver: disk.csi.example.com, volumeHandle: pvc-a545cb67}}, status: {phase: Bound}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: prometheus-main, namespace: monitoring, uid: 8e4103a6-b1a3-5378-89b5-2fc7b0a2af9c},
 spec: {minAvailable: 1, selector: {matchLabels: {app.kubernetes.io/name: prometheus, app.kubernetes.io/instance: main}}},
 status: {expectedPods: 1, currentHealthy: 1, desiredHealthy: 1, disruptionsAllowed: 0}}
---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: network}, provisioner: disk.example.com}
