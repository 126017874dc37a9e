# Whether Cluster Autoscaler removes a node. The upstream tests are in kubernetes-sigs/cluster-autoscaler.

- says: A lightly used node goes when its pod fits on another.
  upstream: {file: pkg/simulator/cluster_test.go, test: "TestSimulateNodeRemoval/drainable node, and a mostly empty node that can take its pods"}
  objects: [{group-node: {}}, {group-node-2: {}}, {status: {}}, {replica-set: {}}, {pod: {}}]
  ask: why node/n1
  expect: {/nodes/0/removable: true}

- says: A node stays when its pod fits on no other, though the group could grow.
  upstream: {file: pkg/simulator/cluster_test.go, test: "TestSimulateNodeRemoval/drainable node, and a full node that cannot fit anymore pods"}
  objects:
  - group-node: {}
  - group-node-2: {}
  - status: {}
  - filler-2: {}
  - replica-set: {}
  - pod: {spec: {containers: [{name: main, image: "app:1", resources: {requests: {cpu: 500m}}}]}}
  ask: why node/n1
  expect: {/nodes/0/removable: false}

- says: A group at its minimum keeps an empty node.
  upstream: {file: pkg/processors/nodes/pre_filtering_processor_test.go, test: TestPreFilteringScaleDownNodeProcessor_GetScaleDownCandidateNodes}
  objects:
  - group-node: {}
  - group-node-2: {}
  - status:
      data:
        status: |
          time: 2026-03-04 11:59:55 +0000 UTC
          autoscalerStatus: Running
          clusterWide: {health: {status: Healthy}}
          nodeGroups:
          - name: eks-work-1a2b3c4d-0000-4000-8000-00000000abcd
            health: {status: Healthy, cloudProviderTarget: 2, minSize: 2, maxSize: 5, nodeCounts: {registered: {total: 2, ready: 2}}}
            scaleUp: {status: NoActivity}
  ask: why node/n1
  expect: {/nodes/0/removable: false, /nodes/0/blockingPods: []}

- says: A node annotated scale-down-disabled stays.
  upstream: {file: pkg/core/scaledown/eligibility/eligibility_test.go, test: TestFilterOutUnremovable/marked no scale down is filtered out}
  objects: [{group-node-2: {}}, {status: {}}, {group-node: {metadata: {annotations: {cluster-autoscaler.kubernetes.io/scale-down-disabled: "true"}}}}]
  ask: why node/n1
  expect: {/nodes/0/removable: false, /nodes/0/blockingPods: []}

- says: A node just over half used stays.
  upstream: {file: pkg/core/scaledown/eligibility/eligibility_test.go, test: TestFilterOutUnremovable/highly utilized node is filtered out}
  objects:
  - group-node: {}
  - group-node-2: {}
  - status: {}
  - replica-set: {}
  - pod: {spec: {containers: [{name: main, image: "app:1", resources: {requests: {cpu: 966m}}}]}}
  ask: why node/n1
  expect: {/nodes/0/removable: false, /nodes/0/blockingPods: []}

- says: DaemonSet pods count toward utilization.
  upstream:
    file: pkg/core/scaledown/eligibility/eligibility_test.go
    test: "TestFilterOutUnremovable/high utilization daemonsets node is filtered out, when IgnoreDaemonSets is disabled"
  objects:
  - group-node: {}
  - group-node-2: {}
  - status: {}
  - daemon-set: {}
  - daemon-pod: {spec: {containers: [{name: main, image: "app:1", resources: {requests: {cpu: "1"}}}]}}
  ask: why node/n1
  expect: {/nodes/0/removable: false, /nodes/0/blockingPods: []}

- says: With --ignore-daemonsets-utilization, DaemonSet pods do not count.
  upstream: {file: pkg/core/scaledown/eligibility/eligibility_test.go, test: TestFilterOutUnremovable/high utilization daemonsets node stays}
  objects:
  - group-node: {}
  - group-node-2: {}
  - status: {}
  - daemon-set: {}
  - daemon-pod: {spec: {containers: [{name: main, image: "app:1", resources: {requests: {cpu: "1"}}}]}}
  - cluster-autoscaler:
      spec:
        template:
          {spec: {containers: [{name: main, image: "cluster-autoscaler:v1.36.0", command: ["./cluster-autoscaler", "--ignore-daemonsets-utilization"]}]}}
  ask: why node/n1
  expect: {/nodes/0/removable: true}

- says: A pod without a controller holds the node.
  upstream: {file: pkg/simulator/drainability/rules/replicated/rule_test.go, test: TestDrainable/naked pod}
  objects: [{group-node: {}}, {group-node-2: {}}, {status: {}}, {replica-set: {}}, {pod: {metadata: {ownerReferences: null}}}]
  ask: why node/n1
  expect: {/nodes/0/removable: false, /nodes/0/blockingPods: [default/api-1]}

- says: A pod whose ReplicaSet is gone holds the node, even if it is marked safe to evict.
  upstream: {file: pkg/simulator/drainability/rules/replicacount/rule_test.go, test: TestDrainable/RS-managed pod with missing reference}
  objects:
  - group-node: {}
  - group-node-2: {}
  - status: {}
  - replica-set: {}
  - pod:
      metadata:
        annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "true"}
        ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: gone, uid: replicaset-gone, controller: true}]
  ask: why node/n1
  expect: {/nodes/0/removable: false, /nodes/0/blockingPods: [default/api-1]}

- says: A pod without a controller may go if it is marked safe to evict.
  upstream: {file: pkg/simulator/drain_test.go, test: TestGetPodsToMove/pod with PodSafeToEvict annotation}
  objects:
  - group-node: {}
  - group-node-2: {}
  - status: {}
  - pod: {metadata: {ownerReferences: null, annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "true"}}}
  ask: why node/n1
  expect: {/nodes/0/removable: true}

- says: A pod marked not safe to evict holds the node.
  upstream: {file: pkg/simulator/drainability/rules/notsafetoevict/rule_test.go, test: TestDrainable/RC-managed pod with PodSafeToEvict=false annotation}
  objects:
  - group-node: {}
  - group-node-2: {}
  - status: {}
  - replica-set: {}
  - pod: {metadata: {annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: "false"}}}
  ask: why node/n1
  expect: {/nodes/0/removable: false, /nodes/0/blockingPods: [default/api-1]}

- says: A pod marked on-completion holds the node while it runs.
  upstream: {file: pkg/simulator/drainability/rules/oncompletion/rule_test.go, test: TestDrainable/safe to evict on-completion pod}
  objects:
  - group-node: {}
  - group-node-2: {}
  - status: {}
  - replica-set: {}
  - pod: {metadata: {annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict: on-completion}}}
  ask: why node/n1
  expect: {/nodes/0/removable: false, /nodes/0/blockingPods: [default/api-1]}

- says: A mirror pod does not hold the node.
  upstream: {file: pkg/simulator/drainability/rules/mirror/rule_test.go, test: TestDrainable/mirror pod}
  objects: [{group-node: {}}, {group-node-2: {}}, {status: {}}, {pod: {metadata: {ownerReferences: null, annotations: {kubernetes.io/config.mirror: a1}}}}]
  ask: why node/n1
  expect: {/nodes/0/removable: true}

- says: A failed pod without a controller does not hold the node.
  upstream: {file: pkg/simulator/drainability/rules/terminal/rule_test.go, test: TestDrainable/failed pod}
  objects: [{group-node: {}}, {group-node-2: {}}, {status: {}}, {pod: {metadata: {ownerReferences: null}, status: {phase: Failed}}}]
  ask: why node/n1
  expect: {/nodes/0/removable: true}

- says: A pod long past its grace period does not hold the node.
  upstream: {file: pkg/simulator/drainability/rules/longterminating/rule_test.go, test: TestDrainable/expired long terminating pod with 0 grace period}
  objects:
  - group-node: {}
  - group-node-2: {}
  - status: {}
  - pod: {metadata: {ownerReferences: null, deletionTimestamp: "2026-03-04T11:00:00Z"}, spec: {terminationGracePeriodSeconds: 0}}
  ask: why node/n1
  expect: {/nodes/0/removable: true}

- says: A PDB that allows nothing holds the node.
  upstream: {file: pkg/simulator/drainability/rules/pdb/rule_test.go, test: TestDrainable/pdb prevents scale-down}
  objects: [{group-node: {}}, {group-node-2: {}}, {status: {}}, {replica-set: {}}, {pod: {}}, {budget: {}}]
  ask: why node/n1
  expect: {/nodes/0/removable: false, /nodes/0/blockingPods: [default/api-1]}

- says: A young kube-system pod without a PDB holds the node.
  upstream:
    file: pkg/simulator/drainability/rules/system/rule_test.go
    test: TestDrainable/block non-pdb system pod existing for less than BspDisruptionTimeout
  objects:
  - group-node: {}
  - group-node-2: {}
  - status: {}
  - replica-set: {metadata: {namespace: kube-system}}
  - pod: {metadata: {namespace: kube-system, creationTimestamp: "2026-03-04T11:30:00Z"}}
  ask: why node/n1
  expect: {/nodes/0/removable: false, /nodes/0/blockingPods: [kube-system/api-1]}

- says: A kube-system pod without a PDB may go once it is an hour old.
  upstream:
    file: pkg/simulator/drainability/rules/system/rule_test.go
    test: TestDrainable/allow non-pdb system pod existing for more than BspDisruptionTimeout
  objects:
  - group-node: {}
  - group-node-2: {}
  - status: {}
  - replica-set: {metadata: {namespace: kube-system}}
  - pod: {metadata: {namespace: kube-system}}
  ask: why node/n1
  expect: {/nodes/0/removable: true}

- says: The emptyDir of an hour-old kube-system pod without a PDB is not looked at.
  upstream:
    file: pkg/simulator/drainability/rules/system/rule_test.go
    test: TestDrainable/allow non-pdb system pod existing for more than BspDisruptionTimeout
  objects:
  - group-node: {}
  - group-node-2: {}
  - status: {}
  - replica-set: {metadata: {namespace: kube-system}}
  - pod: {metadata: {namespace: kube-system}, spec: {volumes: [{name: tmp, emptyDir: {}}]}}
  ask: why node/n1
  expect: {/nodes/0/removable: true}

- says: A young kube-system pod may go if a PDB covers it and allows the eviction.
  upstream: {file: pkg/simulator/drainability/rules/system/rule_test.go, test: TestDrainable/kube-system PDB with matching kube-system pod}
  objects:
  - group-node: {}
  - group-node-2: {}
  - status: {}
  - replica-set: {metadata: {namespace: kube-system}}
  - pod: {metadata: {namespace: kube-system, creationTimestamp: "2026-03-04T11:30:00Z"}}
  - budget: {metadata: {namespace: kube-system}, spec: {minAvailable: 0}, status: {disruptionsAllowed: 1, desiredHealthy: 0}}
  ask: why node/n1
  expect: {/nodes/0/removable: true}

- says: A pod may go when all its local volumes are listed as safe.
  upstream:
    file: pkg/simulator/drainability/rules/localstorage/rule_test.go
    test: TestDrainable/pod with EmptyDir and SafeToEvictLocalVolumesKey annotation with matching values
  objects:
  - group-node: {}
  - group-node-2: {}
  - status: {}
  - replica-set: {}
  - pod:
      metadata: {annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: "tmp,cache"}}
      spec: {volumes: [{name: tmp, emptyDir: {}}, {name: cache, emptyDir: {}}]}
  ask: why node/n1
  expect: {/nodes/0/removable: true}

- says: One local volume that is not listed as safe holds the node.
  upstream:
    file: pkg/simulator/drainability/rules/localstorage/rule_test.go
    test: TestDrainable/pod with EmptyDir and SafeToEvictLocalVolumesKey annotation with some matching values
  objects:
  - group-node: {}
  - group-node-2: {}
  - status: {}
  - replica-set: {}
  - pod:
      metadata: {annotations: {cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes: tmp}}
      spec: {volumes: [{name: tmp, emptyDir: {}}, {name: cache, emptyDir: {}}]}
  ask: why node/n1
  expect: {/nodes/0/removable: false, /nodes/0/blockingPods: [default/api-1]}

- says: With --skip-nodes-with-local-storage=false, an emptyDir holds nothing.
  upstream: {file: pkg/simulator/drainability/rules/localstorage/rule_test.go, test: TestDrainable/pod with EmptyDir}
  objects:
  - group-node: {}
  - group-node-2: {}
  - status: {}
  - replica-set: {}
  - pod: {spec: {volumes: [{name: tmp, emptyDir: {}}, {name: cache, emptyDir: {}}]}}
  - cluster-autoscaler:
      spec:
        template:
          {spec: {containers: [{name: main, image: "cluster-autoscaler:v1.36.0", command: ["./cluster-autoscaler", "--skip-nodes-with-local-storage=false"]}]}}
  ask: why node/n1
  expect: {/nodes/0/removable: true}

- says: The node being removed still counts as an empty domain, so a hostname spread keeps it.
  upstream: {file: pkg/simulator/cluster_test.go, test: TestSimulateNodeRemoval/topology spread constraint test - node unremovable due to phantom zone}
  objects:
  - group-node: {}
  - group-node-2: {}
  - status: {}
  - filler-2:
      metadata: {labels: {app: web}}
      spec:
        containers: [{name: main, image: "app:1", resources: {requests: {cpu: 200m}}}]
        topologySpreadConstraints:
          [{maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]
  - replica-set: {}
  - pod:
      metadata: {labels: {app: web}}
      spec:
        containers: [{name: main, image: "app:1", resources: {requests: {cpu: 200m}}}]
        topologySpreadConstraints:
          [{maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]
  ask: why node/n1
  expect: {/nodes/0/removable: false}

- says: With nodeTaintsPolicy Honor, the node being removed is no domain and may go.
  upstream: {file: pkg/simulator/cluster_test.go, test: TestSimulateNodeRemoval/topology spread constraint test - node removable with nodeTaintsPolicy Honor}
  objects:
  - group-node: {}
  - group-node-2: {}
  - status: {}
  - filler-2:
      metadata: {labels: {app: web}}
      spec:
        containers: [{name: main, image: "app:1", resources: {requests: {cpu: 200m}}}]
        topologySpreadConstraints:
          [{maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]
  - replica-set: {}
  - pod:
      metadata: {labels: {app: web}}
      spec:
        containers: [{name: main, image: "app:1", resources: {requests: {cpu: 200m}}}]
        topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}, nodeTaintsPolicy: Honor}
  ask: why node/n1
  expect: {/nodes/0/removable: true}
