# The volume has healthy replicas on all three nodes, so the budget of the instance manager on node-a goes once the workload has left.
# run: plan drain node-a
# status: 0
---
{apiVersion: v1, kind: Node, metadata: {name: node-a, labels: {kubernetes.io/hostname: node-a, kubernetes.io/os: linux}}, status: {allocatable: {cpu: '8', memory: 32Gi, pods: '110'}, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: v1, kind: Node, metadata: {name: node-b, labels: {kubernetes.io/hostname: node-b, kubernetes.io/os: linux}}, status: {allocatable: {cpu: '8', memory: 32Gi, pods: '110'}, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: v1, kind: Node, metadata: {name: node-c, labels: {kubernetes.io/hostname: node-c, kubernetes.io/os: linux}}, status: {allocatable: {cpu: '8', memory: 32Gi, pods: '110'}, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: longhorn.io/v1beta2, kind: Setting, metadata: {name: node-drain-policy, namespace: longhorn-system, uid: 6c03950b-3e8e-50d5-a373-0d2831806e09}, value: block-if-contains-last-replica}
---
{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: wiki, namespace: wiki, uid: 4eccf0ec-5de7-5ce0-9a0d-c6dbc89dd598},
 spec: {replicas: 1, serviceName: wiki, selector: {matchLabels: {app: wiki}}, template: {metadata: {labels: {app: wiki}}, spec: {containers: [{name: wiki, image: 'registry.example.com/wiki:2.4', resources: {requests: {cpu: 500m, memory: 1Gi}}}]}}, volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], storageClassName: longhorn, resources: {requests: {storage: 20Gi}}}}]},
 status: {replicas: 1, readyReplicas: 1}}
---
{apiVersion: v1, kind: Pod, metadata: {name: wiki-0, namespace: wiki, uid: dce88918-d8a0-508d-b79f-e3bd4ecee1f2, labels: {app: wiki, statefulset.kubernetes.io/pod-name: wiki-0}, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: wiki, uid: 4eccf0ec-5de7-5ce0-9a0d-c6dbc89dd598, controller: true}]},
 spec: {nodeName: node-a, containers: [{name: wiki, image: 'registry.example.com/wiki:2.4', resources: {requests: {cpu: 500m, memory: 1Gi}}}], volumes: [{name: data, persistentVolumeClaim: {claimName: data-wiki-0}}]},
 status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-wiki-0, namespace: wiki, uid: 4449fc04-8064-55fe-80f1-664895810fec}, spec: {accessModes: [ReadWriteOnce], storageClassName: longhorn, resources: {requests: {storage: 20Gi}}, volumeName: pvc-4449fc04}, status: {phase: Bound}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: pvc-4449fc04, uid: 5baadb16-656d-578a-acd7-ccb6307b9af3},
 spec: {capacity: {storage: 20Gi}, accessModes: [ReadWriteOnce], storageClassName: longhorn, claimRef: {namespace: wiki, name: data-wiki-0, uid: 4449fc04-8064-55fe-80f1-664895810fec}, csi: {driver: driver.longhorn.io, volumeHandle: pvc-4449fc04}}, status: {phase: Bound}}
---
{apiVersion: longhorn.io/v1beta2, kind: Volume, metadata: {name: pvc-4449fc04, namespace: longhorn-system, uid: 389541e8-2ba1-57da-9af4-3cca8090040d},
 spec: {numberOfReplicas: 3, nodeID: node-a, dataEngine: v1, accessMode: rwo},
 status: {state: attached, robustness: healthy, currentNodeID: node-a, kubernetesStatus: {namespace: wiki, pvName: pvc-4449fc04, pvcName: data-wiki-0, workloadsStatus: [{podName: wiki-0, podStatus: Running, workloadName: wiki, workloadType: StatefulSet}]}}}
---
{apiVersion: longhorn.io/v1beta2, kind: VolumeAttachment, metadata: {name: pvc-4449fc04, namespace: longhorn-system, uid: c78405b0-e8bb-502d-8581-e0c2573384c4, labels: {longhornvolume: pvc-4449fc04}, ownerReferences: [{apiVersion: longhorn.io/v1beta2, kind: Volume, name: pvc-4449fc04, uid: 389541e8-2ba1-57da-9af4-3cca8090040d}]},
 spec: {volume: pvc-4449fc04, attachmentTickets: {csi-571b9a8e: {id: csi-571b9a8e, type: csi-attacher, nodeID: node-a}}}}
---
{apiVersion: longhorn.io/v1beta2, kind: Replica, metadata: {name: pvc-4449fc04-r-842ba5dc, namespace: longhorn-system, uid: 3d500412-e0a3-5b6e-ad5e-2cc7ef8dcdab, labels: {longhornvolume: pvc-4449fc04, longhornnode: node-a}, ownerReferences: [{apiVersion: longhorn.io/v1beta2, kind: Volume, name: pvc-4449fc04, uid: 389541e8-2ba1-57da-9af4-3cca8090040d}]},
 spec: {volumeName: pvc-4449fc04, nodeID: node-a, active: true, desireState: running, healthyAt: '2026-08-03T09:00:00Z', failedAt: ''},
 status: {currentState: running, instanceManagerName: instance-manager-bb697ef2705e5b3780720b0db4f4d088}}
---
{apiVersion: longhorn.io/v1beta2, kind: Replica, metadata: {name: pvc-4449fc04-r-42aebe0c, namespace: longhorn-system, uid: e06bff67-cf09-5ca9-a9ee-084b7147b526, labels: {longhornvolume: pvc-4449fc04, longhornnode: node-b}, ownerReferences: [{apiVersion: longhorn.io/v1beta2, kind: Volume, name: pvc-4449fc04, uid: 389541e8-2ba1-57da-9af4-3cca8090040d}]},
 spec: {volumeName: pvc-4449fc04, nodeID: node-b, active: true, desireState: running, healthyAt: '2026-08-03T09:00:00Z', failedAt: ''},
 status: {currentState: running, instanceManagerName: instance-manager-083937bdeb4250aa9fe7bb45b79a0781}}
---
{apiVersion: longhorn.io/v1beta2, kind: Replica, metadata: {name: pvc-4449fc04-r-820af0ff, namespace: longhorn-system, uid: 8cce7c31-5fd2-5832-8d4c-3cd2e45dc021, labels: {longhornvolume: pvc-4449fc04, longhornnode: node-c}, ownerReferences: [{apiVersion: longhorn.io/v1beta2, kind: Volume, name: pvc-4449fc04, uid: 389541e8-2ba1-57da-9af4-3cca8090040d}]},
 spec: {volumeName: pvc-4449fc04, nodeID: node-c, active: true, desireState: running, healthyAt: '2026-08-03T09:00:00Z', failedAt: ''},
 status: {currentState: running, instanceManagerName: instance-manager-32d852a8e0665cacb7d3eaeee499e983}}
---
{apiVersion: longhorn.io/v1beta2, kind: InstanceManager, metadata: {name: instance-manager-bb697ef2705e5b3780720b0db4f4d088, namespace: longhorn-system, uid: bf32f79b-3f33-51ca-96db-22e98b3bb640, labels: {longhorn.io/component: instance-manager, longhorn.io/managed-by: longhorn-manager, longhorn.io/instance-manager-type: aio, longhorn.io/data-engine: v1, longhorn.io/instance-manager-image: imi-5c1d7b42, longhorn.io/node: node-a}},
 spec: {nodeID: node-a, type: aio, dataEngine: v1, image: 'longhornio/longhorn-instance-manager:v1.12.0'},
 status: {currentState: running, instanceEngines: {pvc-4449fc04-e-0: {status: {state: running}}}, instanceReplicas: {pvc-4449fc04-r-842ba5dc: {status: {state: running}}}}}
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
 status: {currentState: running, instanceReplicas: {pvc-4449fc04-r-42aebe0c: {status: {state: running}}}}}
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
 status: {currentState: running, instanceReplicas: {pvc-4449fc04-r-820af0ff: {status: {state: running}}}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: instance-manager-32d852a8e0665cacb7d3eaeee499e983, namespace: longhorn-system, uid: 062eacb3-b606-5de8-9ea9-898e1786460d, labels: {longhorn.io/component: instance-manager, longhorn.io/managed-by: longhorn-manager, longhorn.io/instance-manager-type: aio, longhorn.io/data-engine: v1, longhorn.io/instance-manager-image: imi-5c1d7b42, longhorn.io/node: node-c}, ownerReferences: [{apiVersion: longhorn.io/v1beta2, kind: InstanceManager, name: instance-manager-32d852a8e0665cacb7d3eaeee499e983, uid: e8c8e743-26db-5213-a8a1-30bea206498b, controller: true}]},
 spec: {nodeName: node-c, containers: [{name: instance-manager, image: 'longhornio/longhorn-instance-manager:v1.12.0', resources: {requests: {cpu: 960m, memory: 128Mi}}}], restartPolicy: Never, volumes: [{name: host, hostPath: {path: /}}]},
 status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: instance-manager-32d852a8e0665cacb7d3eaeee499e983, namespace: longhorn-system, uid: 5154ab37-8110-5a19-9ca0-1724370224a8},
 spec: {minAvailable: 1, selector: {matchLabels: {longhorn.io/component: instance-manager, longhorn.io/managed-by: longhorn-manager, longhorn.io/instance-manager-type: aio, longhorn.io/data-engine: v1, longhorn.io/instance-manager-image: imi-5c1d7b42, longhorn.io/node: node-c}}},
 status: {expectedPods: 1, currentHealthy: 1, desiredHealthy: 1, disruptionsAllowed: 0}}
