# The master is on node-a and a ready replica on node-b, so the cordon makes the operator switch over.
# run: plan drain node-a
# status: 0
---
{apiVersion: v1, kind: Node, metadata: {name: node-a, labels: {kubernetes.io/hostname: node-a, kubernetes.io/os: linux}}, status: {allocatable: {cpu: '8', memory: 32Gi, pods: '110'}, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: v1, kind: Node, metadata: {name: node-b, labels: {kubernetes.io/hostname: node-b, kubernetes.io/os: linux}}, status: {allocatable: {cpu: '8', memory: 32Gi, pods: '110'}, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: v1, kind: Node, metadata: {name: node-c, labels: {kubernetes.io/hostname: node-c, kubernetes.io/os: linux}}, status: {allocatable: {cpu: '8', memory: 32Gi, pods: '110'}, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: acid.zalan.do/v1, kind: postgresql, metadata: {name: acid-billing, namespace: billing, uid: 8bff31e3-393e-5caf-9f14-af48ee8ea417}, spec: {teamId: acid, numberOfInstances: 2, postgresql: {version: '17'}, volume: {size: 20Gi, storageClass: network}}, status: {PostgresClusterStatus: Running}}
---
{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: acid-billing, namespace: billing, uid: 2ff3b935-90f8-568b-bbf1-c18f65d64c99},
 spec: {replicas: 2, serviceName: acid-billing, podManagementPolicy: OrderedReady, updateStrategy: {type: OnDelete}, selector: {matchLabels: {application: spilo, cluster-name: acid-billing}}, template: {metadata: {labels: {application: spilo, cluster-name: acid-billing, team: acid}}, spec: {containers: [{name: postgres, image: 'ghcr.io/zalando/spilo-17:4.0-p3', resources: {requests: {cpu: 500m, memory: 1Gi}}}], terminationGracePeriodSeconds: 300, volumes: [{name: dshm, emptyDir: {medium: Memory}}]}}, volumeClaimTemplates: [{metadata: {name: pgdata}, spec: {accessModes: [ReadWriteOnce], storageClassName: network, resources: {requests: {storage: 20Gi}}}}]},
 status: {replicas: 2, readyReplicas: 2}}
---
{apiVersion: v1, kind: Pod, metadata: {name: acid-billing-0, namespace: billing, uid: fe6db492-6174-5089-be7d-d34cb6dcfa02, labels: {application: spilo, cluster-name: acid-billing, team: acid, statefulset.kubernetes.io/pod-name: acid-billing-0, spilo-role: master}, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: acid-billing, uid: 2ff3b935-90f8-568b-bbf1-c18f65d64c99, controller: true}]},
 spec: {nodeName: node-a, containers: [{name: postgres, image: 'ghcr.io/zalando/spilo-17:4.0-p3', resources: {requests: {cpu: 500m, memory: 1Gi}}}], terminationGracePeriodSeconds: 300, volumes: [{name: pgdata, persistentVolumeClaim: {claimName: pgdata-acid-billing-0}}, {name: dshm, emptyDir: {medium: Memory}}]},
 status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: pgdata-acid-billing-0, namespace: billing, uid: 27622d17-f307-5977-bee4-b8d48b74db6b}, spec: {accessModes: [ReadWriteOnce], storageClassName: network, resources: {requests: {storage: 20Gi}}, volumeName: pvc-27622d17}, status: {phase: Bound}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: pvc-27622d17, uid: 38569e86-6b50-5fcc-88eb-dd9db7f5ec42},
 spec: {capacity: {storage: 20Gi}, accessModes: [ReadWriteOnce], storageClassName: network, claimRef: {namespace: billing, name: pgdata-acid-billing-0, uid: 27622d17-f307-5977-bee4-b8d48b74db6b}, csi: {driver: disk.csi.example.com, volumeHandle: pvc-27622d17}}, status: {phase: Bound}}
---
{apiVersion: v1, kind: Pod, metadata: {name: acid-billing-1, namespace: billing, uid: 4a4df4b7-f0d4-57fd-ba3b-fd2bcb444c34, labels: {application: spilo, cluster-name: acid-billing, team: acid, statefulset.kubernetes.io/pod-name: acid-billing-1, spilo-role: replica}, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: acid-billing, uid: 2ff3b935-90f8-568b-bbf1-c18f65d64c99, controller: true}]},
 spec: {nodeName: node-b, containers: [{name: postgres, image: 'ghcr.io/zalando/spilo-17:4.0-p3', resources: {requests: {cpu: 500m, memory: 1Gi}}}], terminationGracePeriodSeconds: 300, volumes: [{name: pgdata, persistentVolumeClaim: {claimName: pgdata-acid-billing-1}}, {name: dshm, emptyDir: {medium: Memory}}]},
 status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: pgdata-acid-billing-1, namespace: billing, uid: d4facad7-cdc0-5acc-85a9-d0cd18c27bf9}, spec: {accessModes: [ReadWriteOnce], storageClassName: network, resources: {requests: {storage: 20Gi}}, volumeName: pvc-d4facad7}, status: {phase: Bound}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: pvc-d4facad7, uid: eeff835c-cb0f-5977-aba7-7c863f00892e},
 spec: {capacity: {storage: 20Gi}, accessModes: [ReadWriteOnce], storageClassName: network, claimRef: {namespace: billing, name: pgdata-acid-billing-1, uid: d4facad7-cdc0-5acc-85a9-d0cd18c27bf9}, csi: {driver: disk.csi.example.com, volumeHandle: pvc-d4facad7}}, status: {phase: Bound}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: postgres-acid-billing-pdb, namespace: billing, uid: 8a6c9738-0657-5d29-b9ac-235e7957befe, labels: {application: spilo, cluster-name: acid-billing, team: acid}},
 spec: {minAvailable: 1, selector: {matchLabels: {application: spilo, cluster-name: acid-billing, spilo-role: master}}},
 status: {expectedPods: 1, currentHealthy: 1, desiredHealthy: 1, disruptionsAllowed: 0}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: postgres-acid-billing-critical-op-pdb, namespace: billing, uid: 203b2019-ff65-5e89-9305-79a012b8c6e5, labels: {application: spilo, cluster-name: acid-billing, team: acid}},
 spec: {maxUnavailable: 0, selector: {matchLabels: {application: spilo, cluster-name: acid-billing, critical-operation: 'true'}}},
 status: {expectedPods: 0, currentHealthy: 0, desiredHealthy: 0, disruptionsAllowed: 0}}
