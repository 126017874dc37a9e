# Where volumes, spread constraints and pod affinity put a new node. The upstream tests are in kubernetes-sigs/karpenter.

- says: The node is launched in the zone of the bound volume.
  upstream: {file: pkg/controllers/provisioning/suite_test.go, test: should schedule to volume zones if volume already bound}
  objects:
  - node: {}
  - class: {}
  - pool: {}
  - storage-class: {}
  - volume: {}
  - volume-claim: {metadata: {annotations: {pv.kubernetes.io/bind-completed: "yes"}}, spec: {volumeName: disk-1}, status: {phase: Bound}}
  - pending-pod: {spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}}
  ask: why web
  expect: {/pods/0/scaleUp: [default], "/pods/0/nodeGroups/0/node/labels/topology.kubernetes.io~1zone": eu-west-1c}

- says: A pod that selects another zone than that of its volume gets no node.
  upstream: {file: pkg/controllers/provisioning/suite_test.go, test: should not schedule if volume zones are incompatible}
  objects:
  - node: {}
  - class: {}
  - pool: {}
  - storage-class: {}
  - volume: {}
  - volume-claim: {metadata: {annotations: {pv.kubernetes.io/bind-completed: "yes"}}, spec: {volumeName: disk-1}, status: {phase: Bound}}
  - pending-pod: {spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}], nodeSelector: {topology.kubernetes.io/zone: eu-west-1a}}}
  ask: why web
  expect: {/pods/0/scaleUp: [], /pods/0/nodeGroups/0/verdict: refuses}

- says: An unbound claim puts the node in a zone that its storage class allows.
  upstream: {file: pkg/controllers/provisioning/suite_test.go, test: should schedule to storage class zones if volume does not exist}
  objects:
  - node: {}
  - class: {}
  - pool: {}
  - storage-class: {allowedTopologies: [{matchLabelExpressions: [{key: topology.kubernetes.io/zone, values: [eu-west-1b]}]}]}
  - volume-claim: {}
  - pending-pod: {spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}}
  ask: why web
  expect: {/pods/0/scaleUp: [default], "/pods/0/nodeGroups/0/node/labels/topology.kubernetes.io~1zone": eu-west-1b}

- says: An unbound claim of an Immediate class gets no node.
  upstream:
    file: pkg/controllers/provisioning/scheduling/suite_test.go
    test: should not launch nodes for pod with unbound volume for volumeBindingMode immediate
  objects:
  - node: {}
  - class: {}
  - pool: {}
  - storage-class: {volumeBindingMode: Immediate}
  - volume-claim: {}
  - pending-pod: {spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}}
  ask: why web
  expect: {/pods/0/scaleUp: []}

- says: A claim that is being deleted gets no node.
  upstream: {file: pkg/controllers/provisioning/scheduling/suite_test.go, test: should not launch nodes for pod with deleting persistentVolumeClaim}
  objects:
  - node: {}
  - class: {}
  - pool: {}
  - storage-class: {}
  - volume-claim: {metadata: {deletionTimestamp: "2026-03-04T12:00:00Z"}}
  - pending-pod: {spec: {volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}}
  ask: why web
  expect: {/pods/0/scaleUp: []}

- says: Spreading over a key that no pool or node has gets no node.
  upstream: {file: pkg/controllers/provisioning/scheduling/topology_test.go, test: should ignore unknown topology keys}
  objects:
  - node: {}
  - class: {}
  - pool: {}
  - pending-pod:
      {spec: {topologySpreadConstraints: [{maxSkew: 1, topologyKey: rack, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]}}
  ask: why web
  expect: {/pods/0/scaleUp: [], /pods/0/nodeGroups/0/verdict: refuses}

- says: With a replica in each of two zones, the next node goes to the third.
  upstream: {file: pkg/controllers/provisioning/scheduling/topology_test.go, test: should balance pods across zones (match labels)}
  objects:
  - node: {}
  - class: {}
  - pool: {}
  - karpenter-node: {}
  - claim: {}
  - karpenter-node-2: {}
  - claim-2: {}
  - filler: {metadata: {labels: {app: web}}}
  - filler-2: {metadata: {labels: {app: web}}}
  - pending-pod:
      spec:
        topologySpreadConstraints:
          [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]
  ask: why web
  expect: {/pods/0/scaleUp: [default], "/pods/0/nodeGroups/0/node/labels/topology.kubernetes.io~1zone": eu-west-1c}

- says: With fewer zones than minDomains, a zone takes no more than maxSkew replicas.
  upstream: {file: pkg/controllers/provisioning/scheduling/topology_test.go, test: should respect minDomains constraints}
  objects:
  - node: {}
  - class: {}
  - pool:
      spec:
        template:
          spec:
            requirements:
            - {key: node.kubernetes.io/instance-type, operator: In, values: [m5.large, m5.xlarge, m5.2xlarge]}
            - {key: topology.kubernetes.io/zone, operator: In, values: [eu-west-1a, eu-west-1b]}
  - karpenter-node: {}
  - claim: {}
  - karpenter-node-2: {}
  - claim-2: {}
  - filler: {metadata: {labels: {app: web}}}
  - filler-2: {metadata: {labels: {app: web}}}
  - pending-pod:
      spec:
        topologySpreadConstraints:
          [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}, minDomains: 3}]
  ask: why web
  expect: {/pods/0/scaleUp: [], /pods/0/nodeGroups/0/verdict: refuses}

- says: The empty zones of a pool that the pod does not tolerate still count in the spread.
  upstream:
    file: pkg/controllers/provisioning/scheduling/topology_test.go
    test: should balance pods across a label when discovered from the nodepool (NodeTaintsPolicy=ignore)
  objects:
  - node: {}
  - class: {}
  - pool:
      spec:
        template:
          spec:
            requirements:
            - {key: node.kubernetes.io/instance-type, operator: In, values: [m5.large, m5.xlarge, m5.2xlarge]}
            - {key: topology.kubernetes.io/zone, operator: In, values: [eu-west-1a]}
  - other-pool: {spec: {template: {spec: {taints: [{key: batch, effect: NoSchedule}]}}}}
  - karpenter-node: {}
  - claim: {}
  - filler: {metadata: {labels: {app: web}}}
  - pending-pod:
      spec:
        topologySpreadConstraints:
          [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]
  ask: why web
  expect: {/pods/0/scaleUp: []}

- says: With nodeTaintsPolicy Honor, the zones of a pool that the pod does not tolerate do not count.
  upstream:
    file: pkg/controllers/provisioning/scheduling/topology_test.go
    test: should balance pods across a label when discovered from the nodepool (NodeTaintsPolicy=honor)
  objects:
  - node: {}
  - class: {}
  - pool:
      spec:
        template:
          spec:
            requirements:
            - {key: node.kubernetes.io/instance-type, operator: In, values: [m5.large, m5.xlarge, m5.2xlarge]}
            - {key: topology.kubernetes.io/zone, operator: In, values: [eu-west-1a]}
  - other-pool: {spec: {template: {spec: {taints: [{key: batch, effect: NoSchedule}]}}}}
  - karpenter-node: {}
  - claim: {}
  - filler: {metadata: {labels: {app: web}}}
  - pending-pod:
      spec:
        topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: DoNotSchedule
          labelSelector: {matchLabels: {app: web}}
          nodeTaintsPolicy: Honor
  ask: why web
  expect: {/pods/0/scaleUp: [default], "/pods/0/nodeGroups/0/node/labels/topology.kubernetes.io~1zone": eu-west-1a}

- says: The pod's own zone selector removes the other zones from its spread.
  upstream: {file: pkg/controllers/provisioning/scheduling/topology_test.go, test: should limit spread options by nodeSelector}
  objects:
  - node: {}
  - class: {}
  - pool: {}
  - karpenter-node: {}
  - claim: {}
  - filler: {metadata: {labels: {app: web}}}
  - pending-pod:
      spec:
        topologySpreadConstraints:
          [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]
        nodeSelector: {topology.kubernetes.io/zone: eu-west-1a}
  ask: why web
  expect: {/pods/0/scaleUp: [default], "/pods/0/nodeGroups/0/node/labels/topology.kubernetes.io~1zone": eu-west-1a}

- says: A ScheduleAnyway spread that cannot be met is dropped.
  upstream: {file: pkg/controllers/provisioning/scheduling/topology_test.go, test: should violate max-skew when unsat = schedule anyway (capacity type)}
  objects:
  - node: {}
  - class: {}
  - pool:
      spec:
        template:
          spec:
            requirements:
            - {key: node.kubernetes.io/instance-type, operator: In, values: [m5.large, m5.xlarge, m5.2xlarge]}
            - {key: topology.kubernetes.io/zone, operator: In, values: [eu-west-1a]}
  - other-pool: {spec: {template: {spec: {taints: [{key: batch, effect: NoSchedule}]}}}}
  - karpenter-node: {}
  - claim: {}
  - filler: {metadata: {labels: {app: web}}}
  - pending-pod:
      spec:
        topologySpreadConstraints:
          [{maxSkew: 1, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: web}}}]
  ask: why web
  expect: {/pods/0/scaleUp: [default]}

- says: Affinity to a pod that does not exist gets no node.
  upstream: {file: pkg/controllers/provisioning/scheduling/topology_test.go, test: should not schedule pods with affinity to a non-existent pod}
  objects:
  - node: {}
  - class: {}
  - pool: {}
  - pending-pod:
      spec:
        affinity:
          podAffinity:
            {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: cache}}}]}
  ask: why web
  expect: {/pods/0/scaleUp: [], /pods/0/nodeGroups/0/verdict: refuses}

- says: The first pod of a group with affinity to itself gets a node.
  upstream: {file: pkg/controllers/provisioning/scheduling/topology_test.go, test: should respect self pod affinity (zone)}
  objects:
  - node: {}
  - class: {}
  - pool: {}
  - pending-pod:
      spec:
        affinity:
          podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: web}}}]}
  ask: why web
  expect: {/pods/0/scaleUp: [default]}

- says: Zone affinity puts the node in the zone of the target.
  upstream: {file: pkg/controllers/provisioning/scheduling/topology_test.go, test: should support pod affinity with zone topology (constrained target)}
  objects:
  - node: {}
  - class: {}
  - pool: {}
  - karpenter-node-2: {}
  - claim-2: {}
  - filler-2: {}
  - pending-pod:
      spec:
        affinity:
          podAffinity:
            {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: filler}}}]}
  ask: why web
  expect: {/pods/0/scaleUp: [default], "/pods/0/nodeGroups/0/node/labels/topology.kubernetes.io~1zone": eu-west-1b}

- says: An affinity target in another namespace does not count.
  upstream: {file: pkg/controllers/provisioning/scheduling/topology_test.go, test: "should filter pod affinity topologies by namespace, no matching pods"}
  objects:
  - node: {}
  - class: {}
  - pool: {}
  - karpenter-node-2: {}
  - claim-2: {}
  - filler-2: {metadata: {namespace: other}}
  - pending-pod:
      spec:
        affinity:
          podAffinity:
            {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: filler}}}]}
  ask: why web
  expect: {/pods/0/scaleUp: [], /pods/0/nodeGroups/0/verdict: refuses}

- says: A running pod's anti-affinity closes its zone to a pod that has none of its own.
  upstream: {file: pkg/controllers/provisioning/scheduling/topology_test.go, test: should not violate pod anti-affinity on zone (inverse w/existing nodes)}
  objects:
  - node: {}
  - class: {}
  - pool:
      spec:
        template:
          spec:
            requirements:
            - {key: node.kubernetes.io/instance-type, operator: In, values: [m5.large, m5.xlarge, m5.2xlarge]}
            - {key: topology.kubernetes.io/zone, operator: In, values: [eu-west-1a]}
  - karpenter-node: {}
  - claim: {}
  - filler:
      spec:
        affinity:
          podAntiAffinity:
            {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: web}}}]}
  - pending-pod: {}
  ask: why web
  expect: {/pods/0/scaleUp: [], /pods/0/nodeGroups/0/verdict: refuses}

- says: Small replicas that spread over hostnames get a node each.
  upstream: {file: pkg/controllers/provisioning/scheduling/topology_test.go, test: should balance pods across nodes}
  objects:
  - node: {}
  - class: {}
  - pool: {}
  - deployment:
      spec:
        template:
          spec:
            containers: [{name: main, image: "app:1", resources: {requests: {cpu: 100m}}}]
            topologySpreadConstraints:
              [{maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]
  ask: why deploy/web
  expect: {/workloads/0/launched/0/group: default, /workloads/0/launched/1/group: default, /workloads/0/launched/2/group: default}
