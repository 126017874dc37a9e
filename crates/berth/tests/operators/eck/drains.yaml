# A green cluster of three pods with every role allows one eviction.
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
{apiVersion: elasticsearch.k8s.elastic.co/v1, kind: Elasticsearch, metadata: {name: logs, namespace: search, uid: 1fab790c-2242-502b-806b-29bd9596d34f}, spec: {version: 9.1.0, nodeSets: [{name: default, count: 3, config: {node.roles: [master, data, ingest]}}]}, status: {health: green, phase: Ready, availableNodes: 3}}
---
{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: logs-es-default, namespace: search, uid: 7d030346-8d82-5479-a7cf-76fcc326b24e, ownerReferences: [{apiVersion: elasticsearch.k8s.elastic.co/v1, kind: Elasticsearch, name: logs, uid: 1fab790c-2242-502b-806b-29bd9596d34f, controller: true}]},
 spec: {replicas: 3, serviceName: logs-es-default, podManagementPolicy: Parallel, updateStrategy: {type: OnDelete}, selector: {matchLabels: {common.k8s.elastic.co/type: elasticsearch, elasticsearch.k8s.elastic.co/cluster-name: logs, elasticsearch.k8s.elastic.co/statefulset-name: logs-es-default}}, template: {metadata: {labels: {common.k8s.elastic.co/type: elasticsearch, elasticsearch.k8s.elastic.co/cluster-name: logs, elasticsearch.k8s.elastic.co/statefulset-name: logs-es-default, elasticsearch.k8s.elastic.co/node-master: 'true', elasticsearch.k8s.elastic.co/node-data: 'true', elasticsearch.k8s.elastic.co/node-ingest: 'true'}}, spec: {containers: [{name: elasticsearch, image: 'docker.elastic.co/elasticsearch/elasticsearch:9.1.0', resources: {requests: {cpu: '1', memory: 4Gi}}}], terminationGracePeriodSeconds: 180, affinity: {podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100, podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {elasticsearch.k8s.elastic.co/cluster-name: logs}}}}]}}}}, volumeClaimTemplates: [{metadata: {name: elasticsearch-data}, spec: {accessModes: [ReadWriteOnce], storageClassName: network, resources: {requests: {storage: 20Gi}}}}]},
 status: {replicas: 3, readyReplicas: 3}}
---
{apiVersion: v1, kind: Pod, metadata: {name: logs-es-default-0, namespace: search, uid: 83a4e34d-5b73-583f-b5b4-ac5f2333b866, labels: {common.k8s.elastic.co/type: elasticsearch, elasticsearch.k8s.elastic.co/cluster-name: logs, elasticsearch.k8s.elastic.co/statefulset-name: logs-es-default, elasticsearch.k8s.elastic.co/node-master: 'true', elasticsearch.k8s.elastic.co/node-data: 'true', elasticsearch.k8s.elastic.co/node-ingest: 'true', statefulset.kubernetes.io/pod-name: logs-es-default-0}, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: logs-es-default, uid: 7d030346-8d82-5479-a7cf-76fcc326b24e, controller: true}]},
 spec: {nodeName: node-a, containers: [{name: elasticsearch, image: 'docker.elastic.co/elasticsearch/elasticsearch:9.1.0', resources: {requests: {cpu: '1', memory: 4Gi}}}], terminationGracePeriodSeconds: 180, affinity: {podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100, podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {elasticsearch.k8s.elastic.co/cluster-name: logs}}}}]}}, volumes: [{name: elasticsearch-data, persistentVolumeClaim: {claimName: elasticsearch-data-logs-es-default-0}}]},
 status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: elasticsearch-data-logs-es-default-0, namespace: search, uid: aacfce56-d9ba-59bd-af27-cdf9489a826f}, spec: {accessModes: [ReadWriteOnce], storageClassName: network, resources: {requests: {storage: 20Gi}}, volumeName: pvc-aacfce56}, status: {phase: Bound}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: pvc-aacfce56, uid: 19fb0efa-4667-5e45-b0ce-4fdc396bbecc},
 spec: {capacity: {storage: 20Gi}, accessModes: [ReadWriteOnce], storageClassName: network, claimRef: {namespace: search, name: elasticsearch-data-logs-es-default-0, uid: aacfce56-d9ba-59bd-af27-cdf9489a826f}, csi: {driver: disk.csi.example.com, volumeHandle: pvc-aacfce56}}, status: {phase: Bound}}
---
{apiVersion: v1, kind: Pod, metadata: {name: logs-es-default-1, namespace: search, uid: 8663963c-5d25-5001-a02d-6ee7ac2db2a0, labels: {common.k8s.elastic.co/type: elasticsearch, elasticsearch.k8s.elastic.co/cluster-name: logs, elasticsearch.k8s.elastic.co/statefulset-name: logs-es-default, elasticsearch.k8s.elastic.co/node-master: 'true', elasticsearch.k8s.elastic.co/node-data: 'true', elasticsearch.k8s.elastic.co/node-ingest: 'true', statefulset.kubernetes.io/pod-name: logs-es-default-1}, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: logs-es-default, uid: 7d030346-8d82-5479-a7cf-76fcc326b24e, controller: true}]},
 spec: {nodeName: node-b, containers: [{name: elasticsearch, image: 'docker.elastic.co/elasticsearch/elasticsearch:9.1.0', resources: {requests: {cpu: '1', memory: 4Gi}}}], terminationGracePeriodSeconds: 180, affinity: {podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100, podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {elasticsearch.k8s.elastic.co/cluster-name: logs}}}}]}}, volumes: [{name: elasticsearch-data, persistentVolumeClaim: {claimName: elasticsearch-data-logs-es-default-1}}]},
 status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: elasticsearch-data-logs-es-default-1, namespace: search, uid: 15e2a961-6b78-5761-9b04-73caa1853b97}, spec: {accessModes: [ReadWriteOnce], storageClassName: network, resources: {requests: {storage: 20Gi}}, volumeName: pvc-15e2a961}, status: {phase: Bound}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: pvc-15e2a961, uid: 5912416c-4b7d-5e60-8096-be49c42f95f7},
 spec: {capacity: {storage: 20Gi}, accessModes: [ReadWriteOnce], storageClassName: network, claimRef: {namespace: search, name: elasticsearch-data-logs-es-default-1, uid: 15e2a961-6b78-5761-9b04-73caa1853b97}, csi: {driver: disk.csi.example.com, volumeHandle: pvc-15e2a961}}, status: {phase: Bound}}
---
{apiVersion: v1, kind: Pod, metadata: {name: logs-es-default-2, namespace: search, uid: d6e6b028-eb7e-5f32-a201-3a5404286481, labels: {common.k8s.elastic.co/type: elasticsearch, elasticsearch.k8s.elastic.co/cluster-name: logs, elasticsearch.k8s.elastic.co/statefulset-name: logs-es-default, elasticsearch.k8s.elastic.co/node-master: 'true', elasticsearch.k8s.elastic.co/node-data: 'true', elasticsearch.k8s.elastic.co/node-ingest: 'true', statefulset.kubernetes.io/pod-name: logs-es-default-2}, ownerReferences: [{apiVersion: apps/v1, kind: StatefulSet, name: logs-es-default, uid: 7d030346-8d82-5479-a7cf-76fcc326b24e, controller: true}]},
 spec: {nodeName: node-c, containers: [{name: elasticsearch, image: 'docker.elastic.co/elasticsearch/elasticsearch:9.1.0', resources: {requests: {cpu: '1', memory: 4Gi}}}], terminationGracePeriodSeconds: 180, affinity: {podAntiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100, podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {elasticsearch.k8s.elastic.co/cluster-name: logs}}}}]}}, volumes: [{name: elasticsearch-data, persistentVolumeClaim: {claimName: elasticsearch-data-logs-es-default-2}}]},
 status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: elasticsearch-data-logs-es-default-2, namespace: search, uid: eace51df-a277-54c5-b712-abf59309a336}, spec: {accessModes: [ReadWriteOnce], storageClassName: network, resources: {requests: {storage: 20Gi}}, volumeName: pvc-eace51df}, status: {phase: Bound}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: pvc-eace51df, uid: 5d3b11a5-6e9d-5000-be69-9ce7aa4da804},
 spec: {capacity: {storage: 20Gi}, accessModes: [ReadWriteOnce], storageClassName: network, claimRef: {namespace: search, name: elasticsearch-data-logs-es-default-2, uid: eace51df-a277-54c5-b712-abf59309a336}, csi: {driver: disk.csi.example.com, volumeHandle: pvc-eace51df}}, status: {phase: Bound}}
---
{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: logs-es-default, namespace: search, uid: 33fb3acd-c06c-5ef0-b5df-0effee51b1b2, labels: {common.k8s.elastic.co/type: elasticsearch, elasticsearch.k8s.elastic.co/cluster-name: logs}, ownerReferences: [{apiVersion: elasticsearch.k8s.elastic.co/v1, kind: Elasticsearch, name: logs, uid: 1fab790c-2242-502b-806b-29bd9596d34f, controller: true}]},
 spec: {minAvailable: 2, selector: {matchLabels: {elasticsearch.k8s.elastic.co/cluster-name: logs}}},
 status: {expectedPods: 3, currentHealthy: 3, desiredHealthy: 2, disruptionsAllowed: 1}}
