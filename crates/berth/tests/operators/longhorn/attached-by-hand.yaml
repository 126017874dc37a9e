# A volume that no pod uses was attached to node-a in the Longhorn UI, and no eviction detaches it.
# run: plan drain node-a
# status: 1
# blocking: longhorn-system/instance-manager-bb697ef2705e5b3780720b0db4f4d088
---
{apiVersion: v1, kind: Node, metadata: {name: node-a, labels: {kubernetes.io/hostname: node-a, kubernetes.io/os: linux}}, status: {allocatable: {cpu: '8', memory: 32Gi, pods: '110'}, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: v1, kind: Node, metadata: {name: node-b, labels: {kubernetes.io/hostname: node-b, kubernetes.io/os: linux}}, status: {allocatable: {cpu: '8', memory: 32Gi, pods: '110'}, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: v1, kind: Node, metadata: {name: node-c, labels: {kubernetes.io/hostname: node-c, kubernetes.io/os: linux}}, status: {allocatable: {cpu: '8', memory: 32Gi, pods: '110'}, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: longhorn.io/v1beta2, kind: Setting, metadata: {name: node-drain-policy, namespace: longhorn-system, uid: 6c03950b-3e8e-50d5-a373-0d2831806e09}, value: block-if-contains-last-replica}
---
{apiVersion: longhorn.io/v1beta2, kind: Setting, metadata: {name: detach-manually-attached-volumes-when-cordoned, namespace: longhorn-system, uid: e5e2dbb3-a620-5204-b847-ea5c46ca50c4}, value: 'false'}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: restore, namespace: wiki, uid: 353bfe57-2bb3-5c85-8197-8c6df7f5f3ba}, spec: {accessModes: [ReadWriteOnce], storageClassName: longhorn, resources: {requests: {storage: 20Gi}}, volumeName: pvc-353bfe57}, status: {phase: Bound}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: pvc-353bfe57, uid: f8368f99-0f22-5d4f-81bc-5e853b2a7284},
 spec: {capacity: {storage: 20Gi}, accessModes: [ReadWriteOnce], storageClassName: longhorn, claimRef: {namespace: wiki, name: restore, uid: 353bfe57-2bb3-5c85-8197-8c6df7f5f3ba}, csi: {driver: driver.longhorn.io, volumeHandle: pvc-353bfe57}}, status: {phase: Bound}}
---
{apiVersion: longhorn.io/v1beta2, kind: Volume, metadata: {name: pvc-353bfe57, namespace: longhorn-system, uid: 3869fe95-eb3b-50a9-bfd4-bab3fb05b251},
 spec: {numberOfReplicas: 3, nodeID: node-a, dataEngine: v1, accessMode: rwo},
 status: {state: attached, robustness: healthy, currentNodeID: node-a, kubernetesStatus: {namespace: wiki, pvName: pvc-353bfe57, pvcName: restore}}}
---
{apiVersion: longhorn.io/v1beta2, kind: VolumeAttachment, metadata: {name: pvc-353bfe57, namespace: longhorn-system, uid: 500b35d0-eb77-53ca-ab8e-8754546df582, labels: {longhornvolume: pvc-353bfe57}, ownerReferences: [{apiVersion: longhorn.io/v1beta2, kind: Volume, name: pvc-353bfe57, uid: 3869fe95-eb3b-50a9-bfd4-bab3fb05b251}]},
 spec: {volume: pvc-353bfe57, attachmentTickets: {longhorn-ui: {id: longhorn-ui, type: longhorn-api, nodeID: node-a}}}}
---
{apiVersion: longhorn.io/v1beta2, kind: Replica, metadata: {name: pvc-353bfe57-r-d62ecefb, namespace: longhorn-system, uid: 5b07b8e6-fe40-5b35-898a-aac123a8cc0d, labels: {longhornvolume: pvc-353bfe57, longhornnode: node-a}, ownerReferences: [{apiVersion: longhorn.io/v1beta2, kind: Volume, name: pvc-353bfe57, uid: 3869fe95-eb3b-50a9-bfd4-bab3fb05b251}]},
 spec: {volumeName: pvc-353bfe57, nodeID: node-a, active: true, desireState: running, healthyAt: '2026-08-03T09:00:00Z', failedAt: ''},
 status: {currentState: running, instanceManagerName: instance-manager-bb697ef2705e5b3780720b0db4f4d088}}
---
{apiVersion: longhorn.io/v1beta2, kind: Replica, metadata: {name: pvc-353bfe57-r-c70f9393, namespace: longhorn-system, uid: 691e3b02-9342-58e8-b207-de7314770d1e, labels: {longhornvolume: pvc-353bfe57, longhornnode: node-b}, ownerReferences: [{apiVersion: longhorn.io/v1beta2, kind: Volume, name: pvc-353bfe57, uid: 3869fe95-eb3b-50a9-bfd4-bab3fb05b251}]},
 spec: {volumeName: pvc-353bfe57, nodeID: node-b, active: true, desireState: running, healthyAt: '2026-08-03T09:00:00Z', failedAt: ''},
 status: {currentState: running, instanceManagerName: instance-manager-083937bdeb4250aa9fe7bb45b79a0781}}
---
{apiVersion: longhorn.io/v1beta2, kind: Replica, metadata: {name: pvc-353bfe57-r-4207fabb, namespace: longhorn-system, uid: 858336ba-4a63-5d3f-ba9a-9d5699c409b2, labels: {longhornvolume: pvc-353bfe57, longhornnode: node-c}, ownerReferences: [{apiVersion: longhorn.io/v1beta2, kind: Volume, name: pvc-353bfe57, uid: 3869fe95-eb3b-50a9-bfd4-bab3fb05b251}]},
 spec: {volumeName: pvc-353bfe57, nodeID: node-c, active: true, desireState: running, healthyAt: '2026-08-03T09:00:00Z', failedAt: ''},
 status: {currentState: running, instanceManagerName: instance-manager-32d852a8e0665cacb7d3eaeee499e983}}
---
{apiVersion: longhorn.io/v1beta2, kind: InstanceManager, metadata: {name: instance-manager-bb697ef2705e5b3780720b0db4f4d088, namespace: longhorn-system, uid: bf32f79b-3f33-51ca-96db-22e98b3bb640, labels: {longhorn.io/component: instance-manager, longhorn.io/managed-by: longhorn-manager, longhorn.io/instance-manager-type: aio, longhorn.io/data-engine: v1, longhorn.io/instance-manager-image: imi-5c1d7b42, longhorn.io/node: node-a}},
 spec: {nodeID: node-a, type: aio, dataEngine: v1, image: 'longhornio/longhorn-instance-manager:v1.12.0'},
 status: {currentState: running, instanceEngines: {pvc-353bfe57-e-0: {status: {state: running}}}, instanceReplicas: {pvc-353bfe57-r-d62ecefb: {status: {state: running}}}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: instance-manager-bb697ef2705e5b3780720b0db4f4d088, namespace: longhorn-system, uid: 4b9fdd92-7ebd-5d70-bb01-f105e3121236, labels: {longhorn.io/component: instance-manager, longhorn.io/managed-by: longhorn-manager, longhorn.io/instance-manager-type: aio, longhorn.io/data-engine: v1, longhorn.io/instance-manager-image: imi-5c1d7b42, longhorn.io/node: node-a}, ownerReferences: [{apiVersion: longhorn.io/v1beta2, kind: InstanceManager, name: instance-manager-bb697ef2705e5b3780720b0db4f4d088, uid: bf32f79b-3f33-51ca-96db-22e98b3bb640, controller: true}]},
 spec: {nodeName: node-a, containers: [{name: instance-manager, image: 'longhornio/longhorn-instance-manager:v1.12.0', resources: {requests: {cpu: 960m, memory: 128Mi}}}], restartPolicy: Never, volumes: [{name: host, hostPath: {path: /}}]},
 status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: instance-manager-bb697ef2705e5b3780720b0db4f4d088, namespace: longhorn-system, uid: 01648012-daf3-578f-806b-187e48dae780},
 spec: {minAvailable: 1, selector: {matchLabels: {longhorn.io/component: instance-manager, longhorn.io/managed-by: longhorn-manager, longhorn.io/instance-manager-type: aio, longhorn.io/data-engine: v1, longhorn.io/instance-manager-image: imi-5c1d7b42, longhorn.io/node: node-a}}},
 status: {expectedPods: 1, currentHealthy: 1, desiredHealthy: 1, disruptionsAllowed: 0}}
---
{apiVersion: longhorn.io/v1beta2, kind: InstanceManager, metadata: {name: instance-manager-083937bdeb4250aa9fe7bb45b79a0781, namespace: longhorn-system, uid: f0e71646-f221-5a82-b294-f8a46c9406b2, labels: {longhorn.io/component: instance-manager, longhorn.io/managed-by: longhorn-manager, longhorn.io/instance-manager-type: aio, longhorn.io/data-engine: v1, longhorn.io/instance-manager-image: imi-5c1d7b42, longhorn.io/node: node-b}},
 spec: {nodeID: node-b, type: aio, dataEngine: v1, image: 'longhornio/longhorn-instance-manager:v1.12.0'},
 status: {currentState: running, instanceReplicas: {pvc-353bfe57-r-c70f9393: {status: {state: running}}}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: instance-manager-083937bdeb4250aa9fe7bb45b79a0781, namespace: longhorn-system, uid: df4ea8dc-5d50-57a4-a349-8f7d4d06959b, labels: {longhorn.io/component: instance-manager, longhorn.io/managed-by: longhorn-manager, longhorn.io/instance-manager-type: aio, longhorn.io/data-engine: v1, longhorn.io/instance-manager-image: imi-5c1d7b42, longhorn.io/node: node-b}, ownerReferences: [{apiVersion: longhorn.io/v1beta2, kind: InstanceManager, name: instance-manager-083937bdeb4250aa9fe7bb45b79a0781, uid: f0e71646-f221-5a82-b294-f8a46c9406b2, controller: true}]},
 spec: {nodeName: node-b, containers: [{name: instance-manager, image: 'longhornio/longhorn-instance-manager:v1.12.0', resources: {requests: {cpu: 960m, memory: 128Mi}}}], restartPolicy: Never, volumes: [{name: host, hostPath: {path: /}}]},
 status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: instance-manager-083937bdeb4250aa9fe7bb45b79a0781, namespace: longhorn-system, uid: 7ae30607-b1fd-5d18-8690-4c92cc7629eb},
 spec: {minAvailable: 1, selector: {matchLabels: {longhorn.io/component: instance-manager, longhorn.io/managed-by: longhorn-manager, longhorn.io/instance-manager-type: aio, longhorn.io/data-engine: v1, longhorn.io/instance-manager-image: imi-5c1d7b42, longhorn.io/node: node-b}}},
 status: {expectedPods: 1, currentHealthy: 1, desiredHealthy: 1, disruptionsAllowed: 0}}
---
{apiVersion: longhorn.io/v1beta2, kind: InstanceManager, metadata: {name: instance-manager-32d852a8e0665cacb7d3eaeee499e983, namespace: longhorn-system, uid: e8c8e743-26db-5213-a8a1-30bea206498b, labels: {longhorn.io/component: instance-manager, longhorn.io/managed-by: longhorn-manager, longhorn.io/instance-manager-type: aio, longhorn.io/data-engine: v1, longhorn.io/instance-manager-image: imi-5c1d7b42, longhorn.io/node: node-c}},
 spec: {nodeID: node-c, type: aio, dataEngine: v1, image: 'longhornio/longhorn-instance-manager:v1.12.0'},
 status: {currentState: running, instanceReplicas: {pvc-353bfe57-r-4207fabb: {status: {state: running}}}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: instance-manager-32d852a8e0665cacb7d3eaeee499e983, namespace: longhorn-system, uid: 062eacb3-b606-5de8-9ea9-898e1786460d, labels: {longhorn.io/component: instance-manager, longhorn.io/managed-by: longhorn-manager, longhorn.io/instance-manager-type: aio, longhorn.io/data-engine: v1, longhorn.io/instance-manager-image: imi-5c1d7b42, longhorn.io/node: node-c}, ownerReferences: [{apiVersion: longhorn.io/v1beta2, kind: InstanceManager, name: instance-manager-32d852a8e0665cacb7d3eaeee499e983, uid: e8c8e743-26db-5213-a8a1-30bea206498b, controller: true}]},
 spec: {nodeName: node-c, containers: [{name: instance-manager, image: 'longhornio/longhorn-instance-manager:v1.12.0', resources: {requests: {cpu: 960m, memory: 128Mi}}}], restartPolicy: Never, volumes: [{name: host, hostPath: {path: /}}]},
 status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: instance-manager-32d852a8e0665cacb7d3eaeee499e983, namespace: longhorn-system, uid: 5154ab37-8110-5a19-9ca0-1724370224a8},
 spec: {minAvailable: 1, selector: {matchLabels: {longhorn.io/component: instance-manager, longhorn.io/managed-by: longhorn-manager, longhorn.io/instance-manager-type: aio, longhorn.io/data-engine: v1, longhorn.io/instance-manager-image: imi-5c1d7b42, longhorn.io/node: node-c}}},
 status: {expectedPods: 1, currentHealthy: 1, desiredHealthy: 1, disruptionsAllowed: 0}}
