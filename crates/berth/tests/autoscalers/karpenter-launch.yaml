# Whether Karpenter launches a node, and which. The upstream tests are in kubernetes-sigs/karpenter.

- says: NotIn on a custom label passes a pool that never sets the label.
  upstream:
    file: pkg/controllers/provisioning/scheduling/suite_test.go
    test: should schedule pods that have node selectors with NotIn operator and undefined key
  objects:
  - node: {}
  - class: {}
  - pool: {}
  - pending-pod:
      spec:
        affinity:
          nodeAffinity:
            {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: tier, operator: NotIn, values: [gold]}]}]}}
  ask: why web
  expect: {/pods/0/scaleUp: [default]}

- says: Exists on a custom label fails a pool that never sets the label.
  upstream:
    file: pkg/controllers/provisioning/scheduling/suite_test.go
    test: should not schedule pods that have node selectors with Exists operator and undefined key
  objects:
  - node: {}
  - class: {}
  - pool: {}
  - pending-pod:
      spec:
        {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: tier, operator: Exists}]}]}}}}
  ask: why web
  expect: {/pods/0/scaleUp: [], /pods/0/nodeGroups/0/verdict: refuses}

- says: DoesNotExist fails a pool that sets the label.
  upstream: {file: pkg/controllers/provisioning/scheduling/suite_test.go, test: should not schedule the pod with DoesNotExists operator and defined key}
  objects:
  - node: {}
  - class: {}
  - pool:
      spec:
        template:
          spec:
            requirements:
              [{key: node.kubernetes.io/instance-type, operator: In, values: [m5.large, m5.xlarge, m5.2xlarge]}, {key: tier, operator: In, values: [gold]}]
  - pending-pod:
      spec:
        affinity:
          {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: tier, operator: DoesNotExist}]}]}}}
  ask: why web
  expect: {/pods/0/scaleUp: [], /pods/0/nodeGroups/0/verdict: refuses}

- says: NotIn leaves the other value that the pool offers for a custom label.
  upstream:
    file: pkg/controllers/provisioning/scheduling/suite_test.go
    test: should schedule pods that have node selectors with different value and NotIn operator
  objects:
  - node: {}
  - class: {}
  - pool:
      spec:
        template:
          spec:
            requirements:
              [{key: node.kubernetes.io/instance-type, operator: In, values: [m5.large, m5.xlarge, m5.2xlarge]}, {key: tier, operator: In, values: [gold, tin]}]
  - pending-pod:
      spec:
        affinity:
          nodeAffinity:
            {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: tier, operator: NotIn, values: [gold]}]}]}}
  ask: why web
  expect: {/pods/0/scaleUp: [default], /pods/0/nodeGroups/0/node/labels/tier: tin}

- says: A pod may select a well-known label that the pool does not mention.
  upstream: {file: pkg/controllers/provisioning/scheduling/suite_test.go, test: should use node selectors}
  objects: [{node: {}}, {class: {}}, {pool: {}}, {pending-pod: {spec: {nodeSelector: {topology.kubernetes.io/zone: eu-west-1c}}}}]
  ask: why web
  expect: {/pods/0/scaleUp: [default], "/pods/0/nodeGroups/0/node/labels/topology.kubernetes.io~1zone": eu-west-1c}

- says: A zone in which the class has no subnet gets no node.
  upstream: {file: pkg/controllers/provisioning/scheduling/suite_test.go, test: should not schedule the pod if nodeselector unknown}
  objects: [{node: {}}, {class: {}}, {pool: {}}, {pending-pod: {spec: {nodeSelector: {topology.kubernetes.io/zone: eu-west-1d}}}}]
  ask: why web
  expect: {/pods/0/scaleUp: [], /pods/0/nodeGroups/0/verdict: refuses}

- says: A pool's Gt excludes the bound itself.
  upstream: {file: pkg/controllers/provisioning/scheduling/suite_test.go, test: should schedule compatible requirements with Operator=Gt}
  objects:
  - node: {}
  - class: {}
  - pool:
      spec:
        template:
          spec:
            requirements:
            - {key: node.kubernetes.io/instance-type, operator: In, values: [m5.large, m5.xlarge, m5.2xlarge]}
            - {key: karpenter.k8s.aws/instance-cpu, operator: Gt, values: ["4"]}
  - pending-pod: {}
  ask: why web
  expect: {/pods/0/scaleUp: [default], /pods/0/nodeGroups/0/node/machine: m5.2xlarge}

- says: A pool's Gte includes the bound.
  upstream: {file: pkg/controllers/provisioning/scheduling/suite_test.go, test: should schedule compatible requirements with Operator=Gte}
  objects:
  - node: {}
  - class: {}
  - pool:
      spec:
        template:
          spec:
            requirements:
            - {key: node.kubernetes.io/instance-type, operator: In, values: [m5.large, m5.xlarge, m5.2xlarge]}
            - {key: karpenter.k8s.aws/instance-cpu, operator: Gte, values: ["4"]}
  - pending-pod: {}
  ask: why web
  expect: {/pods/0/scaleUp: [default], /pods/0/nodeGroups/0/node/machine: m5.xlarge}

- says: A pool's Lt excludes the bound, here the only size that would hold the pod.
  upstream: {file: pkg/controllers/provisioning/scheduling/suite_test.go, test: should schedule compatible requirements with Operator=Lt}
  objects:
  - node: {}
  - class: {}
  - pool:
      spec:
        template:
          spec:
            requirements:
            - {key: node.kubernetes.io/instance-type, operator: In, values: [m5.large, m5.xlarge, m5.2xlarge]}
            - {key: karpenter.k8s.aws/instance-cpu, operator: Lt, values: ["4"]}
  - pending-pod: {spec: {containers: [{name: main, image: "app:1", resources: {requests: {cpu: "3"}}}]}}
  ask: why web
  expect: {/pods/0/scaleUp: [], /pods/0/nodeGroups/0/verdict: refuses}

- says: A pod that selects a hostname gets no node.
  upstream: {file: pkg/controllers/provisioning/scheduling/suite_test.go, test: should not schedule nodes with a hostname selector}
  objects: [{node: {}}, {class: {}}, {pool: {}}, {pending-pod: {spec: {nodeSelector: {kubernetes.io/hostname: n9}}}}]
  ask: why web
  expect: {/pods/0/scaleUp: [], /pods/0/nodeGroups/0/verdict: refuses}

- says: Of several required terms, the first that can be met decides.
  upstream: {file: pkg/controllers/provisioning/scheduling/suite_test.go, test: should relax multiple terms}
  objects:
  - node: {}
  - class: {}
  - pool: {}
  - pending-pod:
      spec:
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms:
              - {matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [nowhere]}]}
              - {matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [eu-west-1c]}]}
              - {matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [eu-west-1a]}]}
  ask: why web
  expect: {/pods/0/scaleUp: [default], "/pods/0/nodeGroups/0/node/labels/topology.kubernetes.io~1zone": eu-west-1c}

- says: An impossible preference is dropped, and the next heaviest decides.
  upstream: {file: pkg/controllers/provisioning/scheduling/suite_test.go, test: should relax to use lighter weights}
  objects:
  - node: {}
  - class: {}
  - pool: {}
  - pending-pod:
      spec:
        affinity:
          nodeAffinity:
            preferredDuringSchedulingIgnoredDuringExecution:
            - {weight: 5, preference: {matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [eu-west-1a]}]}}
            - {weight: 90, preference: {matchExpressions: [{key: tier, operator: In, values: [gold]}]}}
            - {weight: 40, preference: {matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [eu-west-1c]}]}}
  ask: why web
  expect: {/pods/0/scaleUp: [default], "/pods/0/nodeGroups/0/node/labels/topology.kubernetes.io~1zone": eu-west-1c}

- says: A pod that does not tolerate the pool's taint gets no node.
  upstream: {file: pkg/controllers/provisioning/scheduling/topology_test.go, test: should schedule pods that tolerate NodePool constraints}
  objects: [{node: {}}, {class: {}}, {pool: {spec: {template: {spec: {taints: [{key: batch, effect: NoSchedule}]}}}}}, {pending-pod: {}}]
  ask: why web
  expect: {/pods/0/scaleUp: [], /pods/0/nodeGroups/0/verdict: refuses}

- says: A pool with a PreferNoSchedule taint loses to a lighter pool without one.
  upstream: {file: pkg/controllers/provisioning/suite_test.go, test: should not match NodePool with PreferNoSchedule taint when other NodePool match}
  objects:
  - node: {}
  - class: {}
  - pool: {}
  - other-pool: {spec: {weight: 50, template: {spec: {taints: [{key: batch, effect: PreferNoSchedule}]}}}}
  - pending-pod: {}
  ask: why web
  expect: {/pods/0/scaleUp: [default]}

- says: A pod that names a pool gets its node there, whatever the weights.
  upstream:
    file: pkg/controllers/provisioning/suite_test.go
    test: should schedule to explicitly selected nodepool even if other nodePools are higher priority
  objects: [{node: {}}, {class: {}}, {pool: {}}, {other-pool: {spec: {weight: 100}}}, {pending-pod: {spec: {nodeSelector: {karpenter.sh/nodepool: default}}}}]
  ask: why web
  expect: {/pods/0/scaleUp: [default]}

- says: A pool that is not ready launches nothing.
  upstream: {file: pkg/controllers/provisioning/scheduling/suite_test.go, test: "should not schedule pods with nodePool which is not ready "}
  objects:
  - node: {}
  - class: {}
  - pool: {status: {conditions: [{type: NodeClassReady, status: "False"}, {type: Ready, status: "False"}]}}
  - pending-pod: {}
  ask: why web
  expect: {/pods/0/scaleUp: []}

- says: A pool that is being deleted is passed over.
  upstream: {file: pkg/controllers/provisioning/suite_test.go, test: should ignore NodePools that are deleting}
  objects: [{node: {}}, {class: {}}, {pool: {}}, {other-pool: {metadata: {deletionTimestamp: "2026-03-04T12:00:00Z"}}}, {pending-pod: {}}]
  ask: why web
  expect: {/pods/0/scaleUp: [default]}

- says: A static pool does not grow for a pod.
  upstream: {file: pkg/controllers/provisioning/suite_test.go, test: should not create NodeClaims for StaticNodePool}
  objects: [{node: {}}, {class: {}}, {pool: {spec: {replicas: 0}}}, {pending-pod: {}}]
  ask: why web
  expect: {/pods/0/scaleUp: []}

- says: A node that takes the pool exactly to its limit is launched.
  upstream: {file: pkg/controllers/provisioning/suite_test.go, test: should schedule if limits would be met}
  objects: [{node: {}}, {class: {}}, {pool: {spec: {limits: {cpu: "2"}}}}, {pending-pod: {}}]
  ask: why web
  expect: {/pods/0/scaleUp: [default], /pods/0/nodeGroups/0/node/machine: m5.large}

- says: A limit on the number of nodes holds.
  upstream: {file: pkg/controllers/provisioning/suite_test.go, test: should not schedule if limits would be exceeded (node)}
  objects: [{node: {}}, {class: {}}, {pool: {spec: {limits: {nodes: "1"}}}}, {karpenter-node: {}}, {claim: {}}, {filler: {}}, {pending-pod: {}}]
  ask: why web
  expect: {/pods/0/scaleUp: [], /pods/0/nodeGroups/0/verdict: atLimit}

- says: A pod that leaves fewer types than minValues gets no node.
  upstream:
    file: pkg/controllers/provisioning/scheduling/instance_selection_test.go
    test: schedule should fail if minimum number of InstanceTypes is not met as per the minValues in the requirement
  objects:
  - node: {}
  - class: {}
  - pool:
      spec: {template: {spec: {requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [m5.large, m5.xlarge, m5.2xlarge], minValues: 2}]}}}
  - pending-pod: {spec: {containers: [{name: main, image: "app:1", resources: {requests: {cpu: "6"}}}]}}
  ask: why web
  expect: {/pods/0/scaleUp: [], /pods/0/nodeGroups/0/verdict: refuses}

- says: Of two minValues on one key, the greater holds.
  upstream:
    file: pkg/controllers/provisioning/scheduling/instance_selection_test.go
    test: should schedule and pick the max of minValues of InstanceTypes if multiple operators are used for the same requirement.
  objects:
  - node: {}
  - class: {}
  - pool:
      spec:
        template:
          spec:
            requirements:
            - {key: node.kubernetes.io/instance-type, operator: In, values: [m5.large, m5.xlarge, m5.2xlarge], minValues: 1}
            - {key: node.kubernetes.io/instance-type, operator: Exists, minValues: 3}
  - pending-pod: {spec: {containers: [{name: main, image: "app:1", resources: {requests: {cpu: "3"}}}]}}
  ask: why web
  expect: {/pods/0/scaleUp: [], /pods/0/nodeGroups/0/verdict: refuses}

- says: A sidecar adds to an init container that starts after it.
  upstream:
    file: pkg/controllers/provisioning/suite_test.go
    test: should schedule based on the max resource requests of containers and initContainers with sidecar containers when sidecar container comes first and
      init container resources are bigger than container resources
  objects:
  - node: {}
  - class: {}
  - pool: {}
  - pending-pod:
      spec:
        initContainers:
        - {name: proxy, image: "app:1", resources: {requests: {cpu: "1"}}, restartPolicy: Always}
        - {name: setup, image: "app:1", resources: {requests: {cpu: "3"}}}
  ask: why web
  expect: {/pods/0/scaleUp: [default], /pods/0/nodeGroups/0/node/machine: m5.2xlarge}

- says: A DaemonSet that does not tolerate the pool's taint takes no room.
  upstream: {file: pkg/controllers/provisioning/suite_test.go, test: should ignore daemonsets without matching tolerations}
  objects:
  - node: {}
  - class: {}
  - pool: {spec: {template: {spec: {taints: [{key: batch, effect: NoSchedule}]}}}}
  - daemon-set: {}
  - pending-pod: {spec: {tolerations: [{key: batch, operator: Exists}]}}
  ask: why web
  expect: {/pods/0/scaleUp: [default], /pods/0/nodeGroups/0/node/machine: m5.large}

- says: A startup taint does not keep a DaemonSet out of the overhead.
  upstream: {file: pkg/controllers/provisioning/suite_test.go, test: should account for daemonsets (with startup taint)}
  objects:
  - node: {}
  - class: {}
  - pool: {spec: {template: {spec: {startupTaints: [{key: warming, effect: NoSchedule}]}}}}
  - daemon-set: {}
  - pending-pod: {}
  ask: why web
  expect: {/pods/0/scaleUp: [default], /pods/0/nodeGroups/0/node/machine: m5.xlarge}

- says: A DaemonSet's init container sets its overhead when it is the larger.
  upstream: {file: pkg/controllers/provisioning/suite_test.go, test: should schedule based on the max resource requests of containers and initContainers}
  objects:
  - node: {}
  - class: {}
  - pool: {}
  - daemon-set: {spec: {template: {spec: {initContainers: [{name: setup, image: "app:1", resources: {requests: {cpu: "3"}}}]}}}}
  - pending-pod: {}
  ask: why web
  expect: {/pods/0/scaleUp: [default], /pods/0/nodeGroups/0/node/machine: m5.2xlarge}

- says: A DaemonSet counts if its second required term suits the pool.
  upstream: {file: pkg/controllers/provisioning/suite_test.go, test: should consider a daemonset schedulable with multiple node affinity terms}
  objects:
  - node: {}
  - class: {}
  - pool: {spec: {template: {metadata: {labels: {tier: tin}}}}}
  - daemon-set:
      spec:
        template:
          spec:
            affinity:
              nodeAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  nodeSelectorTerms:
                    [{matchExpressions: [{key: tier, operator: In, values: [gold]}]}, {matchExpressions: [{key: tier, operator: In, values: [tin]}]}]
  - pending-pod: {}
  ask: why web
  expect: {/pods/0/scaleUp: [default], /pods/0/nodeGroups/0/node/machine: m5.xlarge}

- says: A DaemonSet for one machine type takes no room on the others.
  upstream: {file: pkg/controllers/provisioning/suite_test.go, test: should filter out daemonsets based on instance type requirements}
  objects:
  - node: {}
  - class: {}
  - pool: {}
  - daemon-set: {spec: {template: {spec: {nodeSelector: {node.kubernetes.io/instance-type: m5.2xlarge}}}}}
  - pending-pod: {}
  ask: why web
  expect: {/pods/0/scaleUp: [default], /pods/0/nodeGroups/0/node/machine: m5.large}

- says: A DaemonSet's overhead is that of its live pod, not of its template.
  upstream: {file: pkg/controllers/provisioning/suite_test.go, test: should account for overhead using daemonset pod spec instead of daemonset spec}
  objects: [{node: {}}, {class: {}}, {pool: {}}, {daemon-set: {}}, {daemon-pod: {spec: {nodeName: system}}}, {pending-pod: {}}]
  ask: why web
  expect: {/pods/0/scaleUp: [default], /pods/0/nodeGroups/0/node/machine: m5.large}

- says: A pod whose host port a DaemonSet takes gets no node.
  upstream: {file: pkg/controllers/provisioning/suite_test.go, test: should account for daemonset hostports}
  objects:
  - node: {}
  - class: {}
  - pool: {}
  - daemon-set:
      spec: {template: {spec: {containers: [{name: main, image: "app:1", resources: {requests: {cpu: 100m}}, ports: [{containerPort: 9100, hostPort: 9100}]}]}}}
  - pending-pod: {spec: {containers: [{name: main, image: "app:1", resources: {requests: {cpu: "1"}}, ports: [{containerPort: 9100, hostPort: 9100}]}]}}
  ask: why web
  expect: {/pods/0/scaleUp: [], /pods/0/nodeGroups/0/verdict: refuses}

- says: A claim in flight that holds the pod stops a second launch.
  upstream:
    file: pkg/controllers/provisioning/scheduling/suite_test.go
    test: should not launch a second node if there is an in-flight node that can support the pod
  objects:
  - node: {}
  - class: {}
  - pool: {}
  - claim:
      metadata: {creationTimestamp: "2026-03-04T11:59:30Z"}
      status: {nodeName: null, lastPodEventTime: null, conditions: [{type: Launched, status: "True"}, {type: Registered, status: Unknown}]}
  - pending-pod: {}
  ask: why web
  expect: {/pods/0/scaleUp: [], /pods/0/nodeGroups/0/verdict: coming}

- says: A claim in flight in the wrong zone does not stop a launch.
  upstream:
    file: pkg/controllers/provisioning/scheduling/suite_test.go
    test: should launch a second node if a pod isn't compatible with the existingNodes node (node selector)
  objects:
  - node: {}
  - class: {}
  - pool: {}
  - claim:
      metadata: {creationTimestamp: "2026-03-04T11:59:30Z"}
      status: {nodeName: null, lastPodEventTime: null, conditions: [{type: Launched, status: "True"}, {type: Registered, status: Unknown}]}
  - pending-pod: {spec: {nodeSelector: {topology.kubernetes.io/zone: eu-west-1b}}}
  ask: why web
  expect: {/pods/0/scaleUp: [default], "/pods/0/nodeGroups/0/node/labels/topology.kubernetes.io~1zone": eu-west-1b}

- says: A claim in flight that is being deleted does not stop a launch.
  upstream: {file: pkg/controllers/provisioning/scheduling/suite_test.go, test: should launch a second node if an in-flight node is terminating}
  objects:
  - node: {}
  - class: {}
  - pool: {}
  - claim:
      metadata: {creationTimestamp: "2026-03-04T11:59:30Z", deletionTimestamp: "2026-03-04T12:00:00Z"}
      status: {nodeName: null, lastPodEventTime: null, conditions: [{type: Launched, status: "True"}, {type: Registered, status: Unknown}]}
  - pending-pod: {}
  ask: why web
  expect: {/pods/0/scaleUp: [default]}

- says: A new node that still has its startup taint counts as coming.
  upstream: {file: pkg/controllers/provisioning/scheduling/suite_test.go, test: should assume pod will schedule to a tainted node with a custom startup taint}
  objects:
  - node: {}
  - class: {}
  - pool: {spec: {template: {spec: {startupTaints: [{key: warming, effect: NoSchedule}]}}}}
  - karpenter-node:
      {metadata: {creationTimestamp: "2026-03-04T11:59:30Z", labels: {karpenter.sh/initialized: null}}, spec: {taints: [{key: warming, effect: NoSchedule}]}}
  - claim:
      metadata: {creationTimestamp: "2026-03-04T11:59:00Z"}
      spec: {startupTaints: [{key: warming, effect: NoSchedule}]}
      status: {conditions: [{type: Launched, status: "True"}, {type: Registered, status: "True"}, {type: Initialized, status: Unknown}]}
  - pending-pod: {}
  ask: why web
  expect: {/pods/0/scaleUp: [], /pods/0/nodeGroups/0/verdict: coming}

- says: A startup taint on an initialized node is an ordinary taint, so another node is launched.
  upstream:
    file: pkg/controllers/provisioning/scheduling/suite_test.go
    test: should not assume pod will schedule to a node with startup taints after initialization
  objects:
  - node: {}
  - class: {}
  - pool: {spec: {template: {spec: {startupTaints: [{key: warming, effect: NoSchedule}]}}}}
  - karpenter-node: {spec: {taints: [{key: warming, effect: NoSchedule}]}}
  - claim: {spec: {startupTaints: [{key: warming, effect: NoSchedule}]}}
  - pending-pod: {}
  ask: why web
  expect: {/pods/0/scaleUp: [default]}
