# Whether Karpenter removes or replaces a node. The upstream tests are in kubernetes-sigs/karpenter.

- says: A node with only a DaemonSet pod is empty.
  upstream: {file: pkg/controllers/disruption/emptiness_test.go, test: will consider a node with a DaemonSet pod as empty}
  objects: [{class: {}}, {pool: {}}, {karpenter-node: {}}, {claim: {}}, {daemon-set: {}}, {daemon-pod: {}}]
  ask: why node/n1
  expect: {/nodes/0/removable: true, /nodes/0/method: empty}

- says: A node annotated do-not-disrupt stays though it is empty.
  upstream: {file: pkg/controllers/disruption/emptiness_test.go, test: should ignore nodes with the karpenter.sh/do-not-disrupt annotation}
  objects: [{class: {}}, {pool: {}}, {claim: {}}, {karpenter-node: {metadata: {annotations: {karpenter.sh/do-not-disrupt: "true"}}}}]
  ask: why node/n1
  expect: {/nodes/0/removable: false, /nodes/0/blockingPods: []}

- says: An empty node stays until consolidateAfter has passed since its last pod left.
  upstream:
    file: pkg/controllers/nodeclaim/disruption/consolidation_test.go
    test: should remove the status condition from the nodeClaim when lastPodEvent is too recent
  objects:
  - class: {}
  - pool: {}
  - karpenter-node: {}
  - claim:
      status:
        lastPodEventTime: "2026-03-04T11:58:00Z"
        conditions: [{type: Launched, status: "True"}, {type: Registered, status: "True"}, {type: Initialized, status: "True"}, {type: Ready, status: "True"}]
  ask: why node/n1
  expect: {/nodes/0/removable: false, /nodes/0/blockingPods: []}

- says: With consolidateAfter Never, an empty node stays.
  upstream:
    file: pkg/controllers/nodeclaim/disruption/consolidation_test.go
    test: should remove the status condition from the nodeClaim when consolidateAfter is never
  objects:
  - class: {}
  - karpenter-node: {}
  - pool: {spec: {disruption: {consolidateAfter: Never}}}
  - claim:
      status:
        {conditions: [{type: Launched, status: "True"}, {type: Registered, status: "True"}, {type: Initialized, status: "True"}, {type: Ready, status: "True"}]}
  ask: why node/n1
  expect: {/nodes/0/removable: false, /nodes/0/blockingPods: []}

- says: A node that is not initialized stays.
  upstream: {file: pkg/controllers/disruption/suite_test.go, test: should not consider candidates that aren't yet initialized}
  objects:
  - class: {}
  - pool: {}
  - karpenter-node: {metadata: {labels: {karpenter.sh/initialized: null}}}
  - claim: {status: {conditions: [{type: Launched, status: "True"}, {type: Registered, status: "True"}, {type: Initialized, status: Unknown}]}}
  ask: why node/n1
  expect: {/nodes/0/removable: false, /nodes/0/blockingPods: []}

- says: A node goes when its pod fits on a node that is not Karpenter's.
  upstream: {file: pkg/controllers/disruption/consolidation_test.go, test: "can delete nodes, when non-Karpenter capacity can fit pods"}
  objects: [{class: {}}, {pool: {}}, {karpenter-node: {}}, {claim: {}}, {spare-node: {}}, {replica-set: {}}, {pod: {}}]
  ask: why node/n1
  expect: {/nodes/0/removable: true, /nodes/0/method: underutilized, /nodes/0/launched: []}

- says: Under WhenEmpty, a node with a pod stays.
  upstream:
    file: pkg/controllers/disruption/consolidation_test.go
    test: should fire an event for ConsolidationDisabled when the NodePool has consolidation set to WhenEmpty
  objects:
  - class: {}
  - karpenter-node: {}
  - claim: {}
  - pool: {spec: {disruption: {consolidationPolicy: WhenEmpty}}}
  - spare-node: {}
  - replica-set: {}
  - pod: {}
  ask: why node/n1
  expect: {/nodes/0/removable: false, /nodes/0/blockingPods: []}

- says: A DaemonSet pod annotated do-not-disrupt holds the node.
  upstream: {file: pkg/controllers/disruption/suite_test.go, test: should not consider candidates that have do-not-disrupt daemonset pods scheduled}
  objects:
  - class: {}
  - pool: {}
  - karpenter-node: {}
  - claim: {}
  - daemon-set: {}
  - daemon-pod: {metadata: {annotations: {karpenter.sh/do-not-disrupt: "true"}}}
  ask: why node/n1
  expect: {/nodes/0/removable: false, /nodes/0/blockingPods: [default/agent-1]}

- says: A do-not-disrupt duration holds the node while it runs.
  upstream:
    file: pkg/controllers/disruption/consolidation_test.go
    test: does not consolidate nodes with pods that have a duration-based do-not-disrupt annotation that is still active
  objects:
  - class: {}
  - pool: {}
  - karpenter-node: {}
  - claim: {}
  - spare-node: {}
  - replica-set: {}
  - pod: {metadata: {annotations: {karpenter.sh/do-not-disrupt: 90m}}, status: {startTime: "2026-03-04T11:00:00Z"}}
  ask: why node/n1
  expect: {/nodes/0/removable: false, /nodes/0/blockingPods: [default/api-1]}

- says: A do-not-disrupt duration that has run out holds nothing.
  upstream: {file: pkg/controllers/disruption/consolidation_test.go, test: can consolidate nodes after duration-based do-not-disrupt annotation expires}
  objects:
  - class: {}
  - pool: {}
  - karpenter-node: {}
  - claim: {}
  - spare-node: {}
  - replica-set: {}
  - pod: {metadata: {annotations: {karpenter.sh/do-not-disrupt: 30m}}, status: {startTime: "2026-03-04T11:00:00Z"}}
  ask: why node/n1
  expect: {/nodes/0/removable: true, /nodes/0/method: underutilized}

- says: A do-not-disrupt value that is neither true nor a duration holds nothing.
  upstream:
    file: pkg/controllers/disruption/consolidation_test.go
    test: "can delete nodes, considers invalid do-not-disrupt annotation format as not blocking"
  objects:
  - class: {}
  - pool: {}
  - karpenter-node: {}
  - claim: {}
  - spare-node: {}
  - replica-set: {}
  - pod: {metadata: {annotations: {karpenter.sh/do-not-disrupt: always}}}
  ask: why node/n1
  expect: {/nodes/0/removable: true, /nodes/0/method: underutilized}

- says: A finished pod annotated do-not-disrupt holds nothing.
  upstream: {file: pkg/controllers/disruption/suite_test.go, test: should consider candidates that have do-not-disrupt terminal pods}
  objects:
  - class: {}
  - pool: {}
  - karpenter-node: {}
  - claim: {}
  - spare-node: {}
  - replica-set: {}
  - pod: {metadata: {annotations: {karpenter.sh/do-not-disrupt: "true"}}, status: {phase: Succeeded}}
  ask: why node/n1
  expect: {/nodes/0/removable: true, /nodes/0/method: empty}

- says: A PDB that allows nothing holds the node even over a DaemonSet's pod.
  upstream: {file: pkg/controllers/disruption/suite_test.go, test: should not consider candidates that have fully blocking PDBs on daemonset pods}
  objects:
  - class: {}
  - pool: {}
  - karpenter-node: {}
  - claim: {}
  - daemon-set: {}
  - daemon-pod: {}
  - budget: {spec: {selector: {matchLabels: {app: agent}}}}
  ask: why node/n1
  expect: {/nodes/0/removable: false, /nodes/0/blockingPods: [default/agent-1]}

- says: Two PDBs over one pod hold the node though each allows the eviction.
  upstream: {file: pkg/controllers/disruption/suite_test.go, test: should not consider candidates that have multiple PDBs on the same pod}
  objects:
  - class: {}
  - pool: {}
  - karpenter-node: {}
  - claim: {}
  - spare-node: {}
  - replica-set: {}
  - pod: {}
  - budget: {spec: {minAvailable: 0}, status: {disruptionsAllowed: 1, desiredHealthy: 0}}
  - budget: {metadata: {name: api-2, uid: second}, spec: {minAvailable: 0}, status: {disruptionsAllowed: 1, desiredHealthy: 0}}
  ask: why node/n1
  expect: {/nodes/0/removable: false, /nodes/0/blockingPods: [default/api-1]}

- says: AlwaysAllow lets an unready pod go from under a PDB that allows nothing.
  upstream: {file: pkg/utils/pdb/suite_test.go, test: can evict unhealthy pods when UnhealthyPodEvictionPolicy is set to always allow}
  objects:
  - class: {}
  - pool: {}
  - karpenter-node: {}
  - claim: {}
  - spare-node: {}
  - replica-set: {}
  - pod: {status: {conditions: [{type: Ready, status: "False"}]}}
  - budget: {spec: {unhealthyPodEvictionPolicy: AlwaysAllow}, status: {currentHealthy: 0}}
  ask: why node/n1
  expect: {/nodes/0/removable: true, /nodes/0/method: underutilized}

- says: Without AlwaysAllow, an unready pod under a PDB that allows nothing holds the node.
  upstream: {file: pkg/utils/pdb/suite_test.go, test: can't evict unhealthy pods when UnhealthyPodEvictionPolicy is not set}
  objects:
  - class: {}
  - pool: {}
  - karpenter-node: {}
  - claim: {}
  - spare-node: {}
  - replica-set: {}
  - pod: {status: {conditions: [{type: Ready, status: "False"}]}}
  - budget: {status: {currentHealthy: 0}}
  ask: why node/n1
  expect: {/nodes/0/removable: false, /nodes/0/blockingPods: [default/api-1]}

- says: The claim's terminationGracePeriod does not lift a PDB for consolidation.
  upstream:
    file: pkg/controllers/disruption/suite_test.go
    test: should not consider candidates that have PDB-blocked pods scheduled with a terminationGracePeriod set for graceful disruption
  objects:
  - class: {}
  - pool: {}
  - karpenter-node: {}
  - claim: {spec: {terminationGracePeriod: 1h}}
  - spare-node: {}
  - replica-set: {}
  - pod: {}
  - budget: {}
  ask: why node/n1
  expect: {/nodes/0/removable: false, /nodes/0/blockingPods: [default/api-1]}

- says: A budget of zero for drift does not keep an empty node.
  upstream: {file: pkg/apis/v1/nodepool_budgets_test.go, test: should get the minimum budget for each reason}
  objects: [{class: {}}, {karpenter-node: {}}, {claim: {}}, {pool: {spec: {disruption: {budgets: [{nodes: "0", reasons: [Drifted]}, {nodes: "1"}]}}}}]
  ask: why node/n1
  expect: {/nodes/0/removable: true, /nodes/0/method: empty}

- says: A scheduled budget of zero keeps the node until its duration ends.
  upstream: {file: pkg/apis/v1/nodepool_budgets_test.go, test: should return that a schedule is active when the schedule hit is in the middle of the duration}
  objects: [{class: {}}, {karpenter-node: {}}, {claim: {}}, {pool: {spec: {disruption: {budgets: [{nodes: "0", schedule: "0 9 * * mon-fri", duration: 8h}]}}}}]
  ask: why node/n1
  expect: {/nodes/0/removable: false, /nodes/0/blockingPods: [], /nodes/0/windowOpens: "2026-03-04T17:00:00Z"}

- says: A scheduled budget of zero keeps nothing outside its hours.
  upstream: {file: pkg/apis/v1/nodepool_budgets_test.go, test: should return that a schedule is inactive when the schedule hit is after the duration}
  objects: [{class: {}}, {karpenter-node: {}}, {claim: {}}, {pool: {spec: {disruption: {budgets: [{nodes: "0", schedule: "@daily", duration: 11h}]}}}}]
  ask: why node/n1
  expect: {/nodes/0/removable: true, /nodes/0/method: empty}

- says: A percentage rounds up, so 10% of one node lets it go.
  upstream: {file: pkg/apis/v1/nodepool_budgets_test.go, test: should return the string value when a budget is active}
  objects: [{class: {}}, {karpenter-node: {}}, {claim: {}}, {pool: {spec: {disruption: {budgets: [{nodes: "10%"}]}}}}]
  ask: why node/n1
  expect: {/nodes/0/removable: true, /nodes/0/method: empty}

- says: A node that is not Ready uses up a budget of one.
  upstream: {file: pkg/controllers/disruption/suite_test.go, test: should consider not ready nodes to the disruption count}
  objects:
  - class: {}
  - karpenter-node: {}
  - claim: {}
  - pool: {spec: {disruption: {budgets: [{nodes: "1"}]}}}
  - karpenter-node-2: {status: {conditions: [{type: Ready, status: "False"}]}}
  - claim-2: {}
  ask: why node/n1
  expect: {/nodes/0/removable: false, /nodes/0/blockingPods: []}

- says: A node that is being deleted uses up a budget of one.
  upstream:
    file: pkg/controllers/disruption/suite_test.go
    test: should consider nodes with a deletion timestamp set and MarkedForDeletion to the disruption count
  objects:
  - class: {}
  - karpenter-node: {}
  - claim: {}
  - pool: {spec: {disruption: {budgets: [{nodes: "1"}]}}}
  - karpenter-node-2: {metadata: {deletionTimestamp: "2026-03-04T12:00:00Z"}}
  - claim-2: {metadata: {deletionTimestamp: "2026-03-04T12:00:00Z"}}
  ask: why node/n1
  expect: {/nodes/0/removable: false, /nodes/0/blockingPods: []}

- says: Consolidation moves no pod to a node that is within its consolidateAfter.
  upstream:
    file: pkg/controllers/disruption/consolidation_test.go
    test: should not consolidate pods onto a destination node that is under its consolidateAfter window
  objects:
  - class: {}
  - karpenter-node: {}
  - claim: {}
  - pool: {spec: {limits: {cpu: "0"}}}
  - karpenter-node-2: {}
  - claim-2:
      status:
        lastPodEventTime: "2026-03-04T11:58:00Z"
        conditions: [{type: Launched, status: "True"}, {type: Registered, status: "True"}, {type: Initialized, status: "True"}, {type: Ready, status: "True"}]
  - replica-set: {}
  - pod: {}
  ask: why node/n1
  expect: {/nodes/0/removable: false}

- says: Consolidation moves no pod to a node that is not initialized.
  upstream: {file: pkg/controllers/disruption/consolidation_test.go, test: won't delete node if it would require pods to schedule on an uninitialized node}
  objects:
  - class: {}
  - karpenter-node: {}
  - claim: {}
  - pool: {spec: {limits: {cpu: "0"}}}
  - karpenter-node-2: {metadata: {labels: {karpenter.sh/initialized: null}}}
  - claim-2: {status: {conditions: [{type: Launched, status: "True"}, {type: Registered, status: "True"}, {type: Initialized, status: Unknown}]}}
  - replica-set: {}
  - pod: {}
  ask: why node/n1
  expect: {/nodes/0/removable: false}

- says: A node stays if anti-affinity keeps its pod off the other node and the pool can launch none.
  upstream: {file: pkg/controllers/disruption/consolidation_test.go, test: won't delete node if it would violate pod anti-affinity}
  objects:
  - class: {}
  - karpenter-node: {}
  - claim: {}
  - pool: {spec: {limits: {cpu: "0"}}}
  - spare-node: {}
  - filler: {spec: {nodeName: spare}}
  - replica-set: {}
  - pod:
      spec:
        affinity:
          podAntiAffinity:
            {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: filler}}}]}
  ask: why node/n1
  expect: {/nodes/0/removable: false}

- says: An empty drifted node goes though consolidation is off.
  upstream: {file: pkg/controllers/disruption/drift_test.go, test: should delete drifted nodes when they are empty and consolidation is disabled}
  objects:
  - class: {}
  - karpenter-node: {}
  - pool: {spec: {disruption: {consolidateAfter: Never}}}
  - claim:
      status:
        conditions:
        - {type: Launched, status: "True"}
        - {type: Registered, status: "True"}
        - {type: Initialized, status: "True"}
        - {type: Ready, status: "True"}
        - {type: Drifted, status: "True"}
  ask: why node/n1
  expect: {/nodes/0/removable: true, /nodes/0/method: drifted}

- says: A drifted node without a terminationGracePeriod waits for a do-not-disrupt pod.
  upstream:
    file: pkg/controllers/disruption/suite_test.go
    test: should not consider candidates that have do-not-disrupt pods scheduled without a terminationGracePeriod set for eventual disruption
  objects:
  - class: {}
  - pool: {}
  - karpenter-node: {}
  - claim:
      status:
        conditions:
        - {type: Launched, status: "True"}
        - {type: Registered, status: "True"}
        - {type: Initialized, status: "True"}
        - {type: Ready, status: "True"}
        - {type: Drifted, status: "True"}
  - spare-node: {}
  - replica-set: {}
  - pod: {metadata: {annotations: {karpenter.sh/do-not-disrupt: "true"}}}
  ask: why node/n1
  expect: {/nodes/0/removable: false, /nodes/0/blockingPods: [default/api-1]}

- says: The claim's terminationGracePeriod lets drift pass a do-not-disrupt pod.
  upstream:
    file: pkg/controllers/disruption/suite_test.go
    test: should consider candidates that have do-not-disrupt pods scheduled with a terminationGracePeriod set for eventual disruption
  objects:
  - class: {}
  - pool: {}
  - karpenter-node: {}
  - claim:
      status:
        conditions:
        - {type: Launched, status: "True"}
        - {type: Registered, status: "True"}
        - {type: Initialized, status: "True"}
        - {type: Ready, status: "True"}
        - {type: Drifted, status: "True"}
      spec: {terminationGracePeriod: 1h}
  - spare-node: {}
  - replica-set: {}
  - pod: {metadata: {annotations: {karpenter.sh/do-not-disrupt: "true"}}}
  ask: why node/n1
  expect: {/nodes/0/removable: true, /nodes/0/method: drifted}

- says: A terminationGracePeriod on the pool alone does not let drift pass a PDB.
  upstream:
    file: pkg/controllers/disruption/suite_test.go
    test: should not consider candidates that have PDB-blocked pods scheduled without a terminationGracePeriod set for eventual disruption
  objects:
  - class: {}
  - karpenter-node: {}
  - pool: {spec: {template: {spec: {terminationGracePeriod: 1h}}}}
  - claim:
      status:
        conditions:
        - {type: Launched, status: "True"}
        - {type: Registered, status: "True"}
        - {type: Initialized, status: "True"}
        - {type: Ready, status: "True"}
        - {type: Drifted, status: "True"}
  - spare-node: {}
  - replica-set: {}
  - pod: {}
  - budget: {}
  ask: why node/n1
  expect: {/nodes/0/removable: false, /nodes/0/blockingPods: [default/api-1]}

- says: No replacement is launched ahead for a do-not-disrupt pod of a drifted node.
  upstream:
    file: pkg/controllers/disruption/drift_test.go
    test: should not create replacements for drifted nodes that have pods with the karpenter.sh/do-not-disrupt annotation set to true when the NodePool's
      TerminationGracePeriod is not nil
  objects:
  - class: {}
  - pool: {}
  - karpenter-node: {}
  - claim:
      status:
        conditions:
        - {type: Launched, status: "True"}
        - {type: Registered, status: "True"}
        - {type: Initialized, status: "True"}
        - {type: Ready, status: "True"}
        - {type: Drifted, status: "True"}
      spec: {terminationGracePeriod: 1h}
  - replica-set: {}
  - pod: {metadata: {annotations: {karpenter.sh/do-not-disrupt: "true"}}}
  ask: why node/n1
  expect: {/nodes/0/launched: []}

- says: A drifted node stays if its pod would have no place.
  upstream: {file: pkg/controllers/disruption/drift_test.go, test: should continue to the next drifted node if the first cannot reschedule all pods}
  objects:
  - class: {}
  - pool: {}
  - karpenter-node: {}
  - claim:
      status:
        conditions:
        - {type: Launched, status: "True"}
        - {type: Registered, status: "True"}
        - {type: Initialized, status: "True"}
        - {type: Ready, status: "True"}
        - {type: Drifted, status: "True"}
  - replica-set: {}
  - pod: {spec: {nodeSelector: {kubernetes.io/hostname: n1}}}
  ask: why node/n1
  expect: {/nodes/0/removable: false}

- says: A drifted node may be replaced by two.
  upstream: {file: pkg/controllers/disruption/drift_test.go, test: can replace drifted nodes with multiple nodes}
  objects:
  - class: {}
  - karpenter-node: {}
  - pool: {spec: {template: {spec: {requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [m5.large]}]}}}}
  - claim:
      status:
        conditions:
        - {type: Launched, status: "True"}
        - {type: Registered, status: "True"}
        - {type: Initialized, status: "True"}
        - {type: Ready, status: "True"}
        - {type: Drifted, status: "True"}
  - replica-set: {}
  - pod: {spec: {containers: [{name: main, image: "app:1", resources: {requests: {cpu: 950m}}}]}}
  - filler: {spec: {containers: [{name: main, image: "app:1", resources: {requests: {cpu: 950m}}}]}}
  - daemon-set: {spec: {template: {spec: {containers: [{name: main, image: "app:1", resources: {requests: {cpu: 100m}}}]}}}}
  ask: why node/n1
  expect: {/nodes/0/removable: true, /nodes/0/method: drifted, /nodes/0/launched/1/group: default}

- says: An upgrade replaces as many nodes at once as the pool's budget for drift allows.
  upstream: {file: pkg/controllers/disruption/drift_test.go, test: should only consider 3 nodes allowed to be disrupted because of budgets}
  objects:
  - class: {}
  - karpenter-node: {}
  - claim: {}
  - pool: {spec: {disruption: {budgets: [{nodes: "100%"}, {nodes: "1", reasons: [Drifted]}]}}}
  - karpenter-node-2: {}
  - claim-2: {}
  - replica-set: {}
  - pod: {}
  ask: plan upgrade default
  expect: {/groups/0/succeeds: true, /groups/0/rehearsedMaxUnavailable: 1}

- says: An upgrade never ends while a pod is annotated do-not-disrupt.
  upstream:
    file: pkg/controllers/disruption/drift_test.go
    test: should not create replacements for drifted nodes that have pods with the karpenter.sh/do-not-disrupt annotation set to true
  objects:
  - class: {}
  - pool: {}
  - karpenter-node: {}
  - claim: {}
  - replica-set: {}
  - pod: {metadata: {annotations: {karpenter.sh/do-not-disrupt: "true"}}}
  ask: plan upgrade default
  expect: {/groups/0/succeeds: false, /groups/0/blockingPods: [default/api-1]}

- says: A drain counts on a new node for a pod that fits no other.
  upstream: {file: pkg/controllers/provisioning/scheduling/suite_test.go, test: should re-schedule pods from a deleting node when pods are active}
  objects: [{class: {}}, {pool: {}}, {karpenter-node: {}}, {claim: {}}, {replica-set: {}}, {pod: {}}]
  ask: plan drain n1
  expect: {/drains: true, /stranded: [], /launched/0/group: default}

- says: A drained node still counts toward the limit, so no node comes for its pod.
  upstream: {file: pkg/controllers/provisioning/suite_test.go, test: should not schedule to a nodepool after a scheduling round if limits would be exceeded}
  objects: [{class: {}}, {karpenter-node: {}}, {claim: {}}, {pool: {spec: {limits: {cpu: "2"}}}}, {replica-set: {}}, {pod: {}}]
  ask: plan drain n1
  expect: {/stranded: [default/api-1], /launched: []}
