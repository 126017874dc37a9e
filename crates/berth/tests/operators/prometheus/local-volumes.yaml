# The first replica cannot leave its local volume on node-a, so the budget holds the second on node-b.
# run: plan drain node-a node-b
# status: 1
# blocking: monitoring/prometheus-main-1
---
{apiVersion: v1, kind: Node, metadata: {name: node-a, labels: {kubernetes.io/hostname: node-a, kubernetes.io/os: linux}}, status: {allocatable: {cpu: '8', memory: 32Gi, pods: '110'}, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: v1, kind: Node, metadata: {name: node-b, labels: {kubernetes.io/hostname: node-b, kubernetes.io/os: linux}}, status: {allocatable: {cpu: '8', memory: 32Gi, pods: '110'}, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: v1, kind: Node, metadata: {name: node-c, labels: {kubernetes.io/hostname: node-c, kubernetes.io/os: linux}}, status: {allocatable: {cpu: '8', memory: 32Gi, pods: '110'}, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: monitoring.coreos.com/v1, kind: Prometheus, metadata: {name: main, namespace: monitoring, uid: 11bceef4-4665-5d4a-b964-2c2306d820d0},
 spec: {replicas: 2, shards: 1, storage: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], storageClassName: local, resources: {requests: {storage: 20Gi}}}}}},
 status: {replicas: 2, availableReplicas: 2, shards: 1}}
---
{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: prometheus-main, namespace: monitoring, uid: c311ff54-cdc6-593e-b43b-c5ce9994cb7c, ownerReferences: [{apiVersion: monitoring.coreos.com/v1, kind: Prometheus, name: main, uid: 11bceef4-4665-5d4a-b964-2c2306d820d0, controller: true}]},
 spec: {replicas: 2, serviceName: prometheus-operated, podManagementPolicy: Parallel, selector: {matchLabels: {app.kubernetes.io/name: prometheus, app.kubernetes.io/instance: main, app.kubernetes.io/managed-by: prometheus-operator, prometheus: main, operator.prometheus.io/name: main, operator.prometheus.io/shard: '0'}}, template: {metadata: {labels: {app.kubernetes.io/name: prometheus, app.kubernetes.io/instance: main, app.kubernetes.io/managed-by: prometheus-operator, prometheus: main, operator.prometheus.io/name: main, operator.prometheus.io/shard: '0'}}, spec: {containers: [{name: prometheus, image: 'quay.io/prometheus/prometheus:v3.5.0', resources: {requests: {cpu: 500m, memory: 2Gi}}}], terminationGracePeriodSeconds: 600, volumes: [{name: config-out, emptyDir: {medium: Memory}}]}}, volumeClaimTemplates: [{metadata: {name: prometheus-main-db}, spec: {accessModes: [ReadWriteOnce], storageClassName: local, resources: {requests: {storage: 20Gi}}}}]},
 status: {replicas: 2, readyReplicas: 2}}
---
{apiVersion: v1, kind: Pod, metadata: {name: prometheus-main-0, namespace: monitoring, uid: 3923b3c6-6c95-5dae-a15c-aa8042f7686d, labels: {app.kubernetes.io/name: prometheus, app.kubernetes.io/instance: main, app.kubernetes.io/managed-by: prometheus-operator, prometheus: main, operator.prometheus.io/name: main, operator.prometheus.io/shard: '0', statefulset.kubernetes.io/pod-name: prometheus-main-0}, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: prometheus-main, uid: c311ff54-cdc6-593e-b43b-c5ce9994cb7c, controller: true}]},
 spec: {nodeName: node-a, containers: [{name: prometheus, image: 'quay.io/prometheus/prometheus:v3.5.0', resources: {requests: {cpu: 500m, memory: 2Gi}}}], terminationGracePeriodSeconds: 600, volumes: [{name: prometheus-main-db, persistentVolumeClaim: {claimName: prometheus-main-db-prometheus-main-0}}, {name: config-out, emptyDir: {medium: Memory}}]},
 status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: prometheus-main-db-prometheus-main-0, namespace: monitoring, uid: a545cb67-2204-573e-b5a8-9eb92b18fd70}, spec: {accessModes: [ReadWriteOnce], storageClassName: local, resources: {requests: {storage: 20Gi}}, volumeName: pvc-a545cb67}, status: {phase: Bound}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: pvc-a545cb67, uid: 5e854854-fc24-56da-b528-775ff1c26f19},
 spec: {capacity: {storage: 20Gi}, accessModes: [ReadWriteOnce], storageClassName: local, claimRef: {namespace: monitoring, name: prometheus-main-db-prometheus-main-0, uid: a545cb67-2204-573e-b5a8-9eb92b18fd70}, local: {path: /mnt/disks/pvc-a545cb67}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node-a]}]}]}}}, status: {phase: Bound}}
---
{apiVersion: v1, kind: Pod, metadata: {name: prometheus-main-1, namespace: monitoring, uid: 01b5e3e4-82c9-5c02-a604-8518d15d825e, labels: {app.kubernetes.io/name: prometheus, app.kubernetes.io/instance: main, app.kubernetes.io/managed-by: prometheus-operator, prometheus: main, operator.prometheus.io/name: main, operator.prometheus.io/shard: '0', statefulset.kubernetes.io/pod-name: prometheus-main-1}, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: prometheus-main, uid: c311ff54-cdc6-593e-b43b-c5ce9994cb7c, controller: true}]},
 spec: {nodeName: node-b, containers: [{name: prometheus, image: 'quay.io/prometheus/prometheus:v3.5.0', resources: {requests: {cpu: 500m, memory: 2Gi}}}], terminationGracePeriodSeconds: 600, volumes: [{name: prometheus-main-db, persistentVolumeClaim: {claimName: prometheus-main-db-prometheus-main-1}}, {name: config-out, emptyDir: {medium: Memory}}]},
 status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: prometheus-main-db-prometheus-main-1, namespace: monitoring, uid: 0975fa9f-1bb2-5cb4-85e3-4fe2e8802412}, spec: {accessModes: [ReadWriteOnce], storageClassName: local, resources: {requests: {storage: 20Gi}}, volumeName: pvc-0975fa9f}, status: {phase: Bound}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: pvc-0975fa9f, uid: 98151301-4421-5af6-9cce-35da68645e91},
 spec: {capacity: {storage: 20Gi}, accessModes: [ReadWriteOnce], storageClassName: local, claimRef: {namespace: monitoring, name: prometheus-main-db-prometheus-main-1, uid: 0975fa9f-1bb2-5cb4-85e3-4fe2e8802412}, local: {path: /mnt/disks/pvc-0975fa9f}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node-b]}]}]}}}, status: {phase: Bound}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: prometheus-main, namespace: monitoring, uid: 8e4103a6-b1a3-5378-89b5-2fc7b0a2af9c},
 spec: {minAvailable: 1, selector: {matchLabels: {app.kubernetes.io/name: prometheus, app.kubernetes.io/instance: main}}},
 status: {expectedPods: 2, currentHealthy: 2, desiredHealthy: 1, disruptionsAllowed: 1}}
