# The Kafka resource sets maxUnavailable to 0 and no Drain Cleaner is installed to roll the broker.
# run: plan drain node-a
# status: 1
# blocking: kafka/events-mixed-0
---
{apiVersion: v1, kind: Node, metadata: {name: node-a, labels: {kubernetes.io/hostname: node-a, kubernetes.io/os: linux}}, status: {allocatable: {cpu: '8', memory: 32Gi, pods: '110'}, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: v1, kind: Node, metadata: {name: node-b, labels: {kubernetes.io/hostname: node-b, kubernetes.io/os: linux}}, status: {allocatable: {cpu: '8', memory: 32Gi, pods: '110'}, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: v1, kind: Node, metadata: {name: node-c, labels: {kubernetes.io/hostname: node-c, kubernetes.io/os: linux}}, status: {allocatable: {cpu: '8', memory: 32Gi, pods: '110'}, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: v1, kind: Node, metadata: {name: node-d, labels: {kubernetes.io/hostname: node-d, kubernetes.io/os: linux}}, status: {allocatable: {cpu: '8', memory: 32Gi, pods: '110'}, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: kafka.strimzi.io/v1, kind: Kafka, metadata: {name: events, namespace: kafka, uid: c47293d4-69f2-512b-a3d1-e1f0de70fa10},
 spec: {kafka: {listeners: [{name: tls, port: 9093, type: internal, tls: true}], config: {default.replication.factor: 3, min.insync.replicas: 2}, template: {podDisruptionBudget: {maxUnavailable: 0}}}},
 status: {conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: kafka.strimzi.io/v1, kind: KafkaNodePool, metadata: {name: mixed, namespace: kafka, uid: 46161228-4a0a-5a0c-8056-7572c698c4cc, labels: {strimzi.io/cluster: events}},
 spec: {replicas: 3, roles: [controller, broker], storage: {type: persistent-claim, size: 20Gi, class: network}},
 status: {nodeIds: [0, 1, 2], replicas: 3}}
---
{apiVersion: core.strimzi.io/v1, kind: StrimziPodSet, metadata: {name: events-mixed, namespace: kafka, uid: f786d3ff-ed59-538f-96c1-38267fb929ff, labels: {strimzi.io/cluster: events, strimzi.io/kind: Kafka, strimzi.io/name: events-kafka, strimzi.io/pool-name: mixed}, ownerReferences: [{apiVersion: kafka.strimzi.io/v1, kind: KafkaNodePool, name: mixed, uid: 46161228-4a0a-5a0c-8056-7572c698c4cc, controller: false}]},
 spec: {selector: {matchLabels: {strimzi.io/cluster: events, strimzi.io/kind: Kafka, strimzi.io/name: events-kafka, strimzi.io/pool-name: mixed}}, pods: [{apiVersion: v1, kind: Pod, metadata: {name: events-mixed-0, namespace: kafka, labels: {strimzi.io/cluster: events, strimzi.io/kind: Kafka, strimzi.io/name: events-kafka, strimzi.io/pool-name: mixed, strimzi.io/controller: strimzipodset, strimzi.io/controller-name: events-mixed, strimzi.io/pod-name: events-mixed-0, strimzi.io/broker-role: 'true', strimzi.io/controller-role: 'true'}}, spec: {containers: [{name: kafka, image: 'quay.io/strimzi/kafka:1.2.0-kafka-4.2.0', resources: {requests: {cpu: '1', memory: 4Gi}}}], volumes: [{name: data, persistentVolumeClaim: {claimName: data-events-mixed-0}}]}}, {apiVersion: v1, kind: Pod, metadata: {name: events-mixed-1, namespace: kafka, labels: {strimzi.io/cluster: events, strimzi.io/kind: Kafka, strimzi.io/name: events-kafka, strimzi.io/pool-name: mixed, strimzi.io/controller: strimzipodset, strimzi.io/controller-name: events-mixed, strimzi.io/pod-name: events-mixed-1, strimzi.io/broker-role: 'true', strimzi.io/controller-role: 'true'}}, spec: {containers: [{name: kafka, image: 'quay.io/strimzi/kafka:1.2.0-kafka-4.2.0', resources: {requests: {cpu: '1', memory: 4Gi}}}], volumes: [{name: data, persistentVolumeClaim: {claimName: data-events-mixed-1}}]}}, {apiVersion: v1, kind: Pod, metadata: {name: events-mixed-2, namespace: kafka, labels: {strimzi.io/cluster: events, strimzi.io/kind: Kafka, strimzi.io/name: events-kafka, strimzi.io/pool-name: mixed, strimzi.io/controller: strimzipodset, strimzi.io/controller-name: events-mixed, strimzi.io/pod-name: events-mixed-2, strimzi.io/broker-role: 'true', strimzi.io/controller-role: 'true'}}, spec: {containers: [{name: kafka, image: 'quay.io/strimzi/kafka:1.2.0-kafka-4.2.0', resources: {requests: {cpu: '1', memory: 4Gi}}}], volumes: [{name: data, persistentVolumeClaim: {claimName: data-events-mixed-2}}]}}]},
 status: {pods: 3, currentPods: 3, readyPods: 3}}
---
{apiVersion: v1, kind: Pod, metadata: {name: events-mixed-0, namespace: kafka, uid: 45d762e3-9d6a-5c68-a3d1-7e6b0ad598d3, labels: {strimzi.io/cluster: events, strimzi.io/kind: Kafka, strimzi.io/name: events-kafka, strimzi.io/pool-name: mixed, strimzi.io/controller: strimzipodset, strimzi.io/controller-name: events-mixed, strimzi.io/pod-name: events-mixed-0, strimzi.io/broker-role: 'true', strimzi.io/controller-role: 'true'}, ownerReferences: [{apiVersion: core.strimzi.io/v1, kind: StrimziPodSet, name: events-mixed, uid: f786d3ff-ed59-538f-96c1-38267fb929ff, controller: true}]},
 spec: {nodeName: node-a, containers: [{name: kafka, image: 'quay.io/strimzi/kafka:1.2.0-kafka-4.2.0', resources: {requests: {cpu: '1', memory: 4Gi}}}], volumes: [{name: data, persistentVolumeClaim: {claimName: data-events-mixed-0}}]},
 status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-events-mixed-0, namespace: kafka, uid: c49dca79-6249-586b-8ed4-798edb70f57a}, spec: {accessModes: [ReadWriteOnce], storageClassName: network, resources: {requests: {storage: 20Gi}}, volumeName: pvc-c49dca79}, status: {phase: Bound}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: pvc-c49dca79, uid: dca9fff4-d224-5f0b-8b9f-196ff0028051},
 spec: {capacity: {storage: 20Gi}, accessModes: [ReadWriteOnce], storageClassName: network, claimRef: {namespace: kafka, name: data-events-mixed-0, uid: c49dca79-6249-586b-8ed4-798edb70f57a}, csi: {driver: disk.csi.example.com, volumeHandle: pvc-c49dca79}}, status: {phase: Bound}}
---
{apiVersion: v1, kind: Pod, metadata: {name: events-mixed-1, namespace: kafka, uid: 8e31d251-dc59-57eb-920f-57fbbf56f105, labels: {strimzi.io/cluster: events, strimzi.io/kind: Kafka, strimzi.io/name: events-kafka, strimzi.io/pool-name: mixed, strimzi.io/controller: strimzipodset, strimzi.io/controller-name: events-mixed, strimzi.io/pod-name: events-mixed-1, strimzi.io/broker-role: 'true', strimzi.io/controller-role: 'true'}, ownerReferences: [{apiVersion: core.strimzi.io/v1, kind: StrimziPodSet, name: events-mixed, uid: f786d3ff-ed59-538f-96c1-38267fb929ff, controller: true}]},
 spec: {nodeName: node-b, containers: [{name: kafka, image: 'quay.io/strimzi/kafka:1.2.0-kafka-4.2.0', resources: {requests: {cpu: '1', memory: 4Gi}}}], volumes: [{name: data, persistentVolumeClaim: {claimName: data-events-mixed-1}}]},
 status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-events-mixed-1, namespace: kafka, uid: fa4573fb-d6a1-552c-9b5e-7488d7f24e60}, spec: {accessModes: [ReadWriteOnce], storageClassName: network, resources: {requests: {storage: 20Gi}}, volumeName: pvc-fa4573fb}, status: {phase: Bound}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: pvc-fa4573fb, uid: b0784a96-3760-57f9-b729-ffdea8238286},
 spec: {capacity: {storage: 20Gi}, accessModes: [ReadWriteOnce], storageClassName: network, claimRef: {namespace: kafka, name: data-events-mixed-1, uid: fa4573fb-d6a1-552c-9b5e-7488d7f24e60}, csi: {driver: disk.csi.example.com, volumeHandle: pvc-fa4573fb}}, status: {phase: Bound}}
---
{apiVersion: v1, kind: Pod, metadata: {name: events-mixed-2, namespace: kafka, uid: 761645c9-8e9a-501b-b413-855385665f84, labels: {strimzi.io/cluster: events, strimzi.io/kind: Kafka, strimzi.io/name: events-kafka, strimzi.io/pool-name: mixed, strimzi.io/controller: strimzipodset, strimzi.io/controller-name: events-mixed, strimzi.io/pod-name: events-mixed-2, strimzi.io/broker-role: 'true', strimzi.io/controller-role: 'true'}, ownerReferences: [{apiVersion: core.strimzi.io/v1, kind: StrimziPodSet, name: events-mixed, uid: f786d3ff-ed59-538f-96c1-38267fb929ff, controller: true}]},
 spec: {nodeName: node-c, containers: [{name: kafka, image: 'quay.io/strimzi/kafka:1.2.0-kafka-4.2.0', resources: {requests: {cpu: '1', memory: 4Gi}}}], volumes: [{name: data, persistentVolumeClaim: {claimName: data-events-mixed-2}}]},
 status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data-events-mixed-2, namespace: kafka, uid: d4ad062b-2742-54c8-9ca1-0805460651bb}, spec: {accessModes: [ReadWriteOnce], storageClassName: network, resources: {requests: {storage: 20Gi}}, volumeName: pvc-d4ad062b}, status: {phase: Bound}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: pvc-d4ad062b, uid: 9cb42bfd-d8ad-5f40-9570-60f850f88fd3},
 spec: {capacity: {storage: 20Gi}, accessModes: [ReadWriteOnce], storageClassName: network, claimRef: {namespace: kafka, name: data-events-mixed-2, uid: d4ad062b-2742-54c8-9ca1-0805460651bb}, csi: {driver: disk.csi.example.com, volumeHandle: pvc-d4ad062b}}, status: {phase: Bound}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: events-kafka, namespace: kafka, uid: dc0a9a22-ce6e-5483-a76b-8341774d5f1f, labels: {strimzi.io/cluster: events, strimzi.io/kind: Kafka, strimzi.io/name: events-kafka}, ownerReferences: [{apiVersion: kafka.strimzi.io/v1, kind: Kafka, name: events, uid: c47293d4-69f2-512b-a3d1-e1f0de70fa10, controller: false}]},
 spec: {minAvailable: 3, selector: {matchLabels: {strimzi.io/cluster: events, strimzi.io/kind: Kafka, strimzi.io/name: events-kafka}}},
 status: {expectedPods: 3, currentHealthy: 3, desiredHealthy: 3, disruptionsAllowed: 0}}
