# The primary of three ready instances is on node-a, and the cordon makes the operator switch over.
# run: plan drain node-a
# status: 0
---
{apiVersion: v1, kind: Node, metadata: {name: node-a, labels: {kubernetes.io/hostname: node-a, kubernetes.io/os: linux}}, status: {allocatable: {cpu: '8', memory: 32Gi, pods: '110'}, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: v1, kind: Node, metadata: {name: node-b, labels: {kubernetes.io/hostname: node-b, kubernetes.io/os: linux}}, status: {allocatable: {cpu: '8', memory: 32Gi, pods: '110'}, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: v1, kind: Node, metadata: {name: node-c, labels: {kubernetes.io/hostname: node-c, kubernetes.io/os: linux}}, status: {allocatable: {cpu: '8', memory: 32Gi, pods: '110'}, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: v1, kind: Node, metadata: {name: node-d, labels: {kubernetes.io/hostname: node-d, kubernetes.io/os: linux}}, status: {allocatable: {cpu: '8', memory: 32Gi, pods: '110'}, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, metadata: {name: orders, namespace: shop, uid: 8e6e244e-3ab8-5caf-a901-5e9f517f8e4c},
 spec: {instances: 3, enablePDB: true, storage: {size: 20Gi, storageClass: network}},
 status: {instances: 3, readyInstances: 3, currentPrimary: orders-1, targetPrimary: orders-1, phase: Cluster in healthy state, instancesStatus: {healthy: [orders-1, orders-2, orders-3]}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: orders-1, namespace: shop, uid: de048982-5917-5c24-8782-57707b9f0544, labels: {cnpg.io/cluster: orders, cnpg.io/instanceName: orders-1, cnpg.io/instanceRole: primary, cnpg.io/podRole: instance, role: primary}, ownerReferences: [{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, name: orders, uid: 8e6e244e-3ab8-5caf-a901-5e9f517f8e4c, controller: true}]},
 spec: {nodeName: node-a, containers: [{name: postgres, image: 'ghcr.io/cloudnative-pg/postgresql:17.5', resources: {requests: {cpu: 500m, memory: 1Gi}}}], terminationGracePeriodSeconds: 1800, affinity: {podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100, podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {cnpg.io/cluster: orders}}}}]}}, volumes: [{name: pgdata, persistentVolumeClaim: {claimName: orders-1}}, {name: scratch-data, emptyDir: {}}]},
 status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: orders-1, namespace: shop, uid: 43561ffc-d22f-5f79-b2a7-c98dedcea53d, labels: {cnpg.io/cluster: orders, cnpg.io/instanceName: orders-1, cnpg.io/instanceRole: primary, cnpg.io/pvcRole: PG_DATA}, ownerReferences: [{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, name: orders, uid: 8e6e244e-3ab8-5caf-a901-5e9f517f8e4c, controller: true}]},
 spec: {accessModes: [ReadWriteOnce], storageClassName: network, resources: {requests: {storage: 20Gi}}, volumeName: pvc-43561ffc}, status: {phase: Bound}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: pvc-43561ffc, uid: 35cb7047-acdf-5cac-87a1-24aafb1de699},
 spec: {capacity: {storage: 20Gi}, accessModes: [ReadWriteOnce], storageClassName: network, claimRef: {namespace: shop, name: orders-1, uid: 43561ffc-d22f-5f79-b2a7-c98dedcea53d}, csi: {driver: disk.csi.example.com, volumeHandle: pvc-43561ffc}}, status: {phase: Bound}}
---
{apiVersion: v1, kind: Pod, metadata: {name: orders-2, namespace: shop, uid: 5db2783f-77d1-575d-a464-f5dfccfc1366, labels: {cnpg.io/cluster: orders, cnpg.io/instanceName: orders-2, cnpg.io/instanceRole: replica, cnpg.io/podRole: instance, role: replica}, ownerReferences: [{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, name: orders, uid: 8e6e244e-3ab8-5caf-a901-5e9f517f8e4c, controller: true}]},
 spec: {nodeName: node-b, containers: [{name: postgres, image: 'ghcr.io/cloudnative-pg/postgresql:17.5', resources: {requests: {cpu: 500m, memory: 1Gi}}}], terminationGracePeriodSeconds: 1800, affinity: {podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100, podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {cnpg.io/cluster: orders}}}}]}}, volumes: [{name: pgdata, persistentVolumeClaim: {claimName: orders-2}}, {name: scratch-data, emptyDir: {}}]},
 status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: orders-2, namespace: shop, uid: d6193d36-e14c-53e9-9890-96121850c82f, labels: {cnpg.io/cluster: orders, cnpg.io/instanceName: orders-2, cnpg.io/instanceRole: replica, cnpg.io/pvcRole: PG_DATA}, ownerReferences: [{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, name: orders, uid: 8e6e244e-3ab8-5caf-a901-5e9f517f8e4c, controller: true}]},
 spec: {accessModes: [ReadWriteOnce], storageClassName: network, resources: {requests: {storage: 20Gi}}, volumeName: pvc-d6193d36}, status: {phase: Bound}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: pvc-d6193d36, uid: 1f101a32-f4a5-5d79-bf93-68cabcfed3f6},
 spec: {capacity: {storage: 20Gi}, accessModes: [ReadWriteOnce], storageClassName: network, claimRef: {namespace: shop, name: orders-2, uid: d6193d36-e14c-53e9-9890-96121850c82f}, csi: {driver: disk.csi.example.com, volumeHandle: pvc-d6193d36}}, status: {phase: Bound}}
---
{apiVersion: v1, kind: Pod, metadata: {name: orders-3, namespace: shop, uid: f702abe2-4ce7-5b8e-bd6e-e0eb0ce74795, labels: {cnpg.io/cluster: orders, cnpg.io/instanceName: orders-3, cnpg.io/instanceRole: replica, cnpg.io/podRole: instance, role: replica}, ownerReferences: [{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, name: orders, uid: 8e6e244e-3ab8-5caf-a901-5e9f517f8e4c, controller: true}]},
 spec: {nodeName: node-c, containers: [{name: postgres, image: 'ghcr.io/cloudnative-pg/postgresql:17.5', resources: {requests: {cpu: 500m, memory: 1Gi}}}], terminationGracePeriodSeconds: 1800, affinity: {podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100, podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {cnpg.io/cluster: orders}}}}]}}, volumes: [{name: pgdata, persistentVolumeClaim: {claimName: orders-3}}, {name: scratch-data, emptyDir: {}}]},
 status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: orders-3, namespace: shop, uid: 047369d6-95d0-566e-adb9-9134468400c5, labels: {cnpg.io/cluster: orders, cnpg.io/instanceName: orders-3, cnpg.io/instanceRole: replica, cnpg.io/pvcRole: PG_DATA}, ownerReferences: [{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, name: orders, uid: 8e6e244e-3ab8-5caf-a901-5e9f517f8e4c, controller: true}]},
 spec: {accessModes: [ReadWriteOnce], storageClassName: network, resources: {requests: {storage: 20Gi}}, volumeName: pvc-047369d6}, status: {phase: Bound}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: pvc-047369d6, uid: 108379f8-b0c3-5b26-a82e-8461b2312b01},
 spec: {capacity: {storage: 20Gi}, accessModes: [ReadWriteOnce], storageClassName: network, claimRef: {namespace: shop, name: orders-3, uid: 047369d6-95d0-566e-adb9-9134468400c5}, csi: {driver: disk.csi.example.com, volumeHandle: pvc-047369d6}}, status: {phase: Bound}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: orders-primary, namespace: shop, uid: a3ac5bbd-a020-52eb-93b6-8394d5483e72, labels: {cnpg.io/cluster: orders}, ownerReferences: [{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, name: orders, uid: 8e6e244e-3ab8-5caf-a901-5e9f517f8e4c, controller: true}]},
 spec: {minAvailable: 1, selector: {matchLabels: {cnpg.io/cluster: orders, cnpg.io/instanceRole: primary}}},
 status: {expectedPods: 1, currentHealthy: 1, desiredHealthy: 1, disruptionsAllowed: 0}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: orders, namespace: shop, uid: aa5180d6-998a-5b04-9346-b47d5e3bb6ad, labels: {cnpg.io/cluster: orders}, ownerReferences: [{apiVersion: postgresql.cnpg.io/v1, kind: Cluster, name: orders, uid: 8e6e244e-3ab8-5caf-a901-5e9f517f8e4c, controller: true}]},
 spec: {minAvailable: 1, selector: {matchLabels: {cnpg.io/cluster: orders, cnpg.io/instanceRole: replica}}},
 status: {expectedPods: 2, currentHealthy: 2, desiredHealthy: 1, disruptionsAllowed: 1}}
