# Whether Cluster Autoscaler adds a node. The upstream tests are in kubernetes-sigs/cluster-autoscaler;
# those under cluster-autoscaler/cloudprovider/ are in kubernetes/autoscaler.

- says: A group grows for a pod that fits an empty copy of its node.
  upstream: {file: pkg/core/scaleup/orchestrator/orchestrator_test.go, test: TestScaleUpOK}
  objects: [{group-node: {}}, {group-node-2: {}}, {filler: {}}, {filler-2: {}}, {status: {}}, {pending-pod: {}}]
  ask: why web
  expect: {/pods/0/nodeGroups/0/verdict: launches, /pods/0/scaleUp: [work]}

- says: The text status of 1.29 and before gives the same answer.
  upstream: {file: pkg/core/scaleup/orchestrator/orchestrator_test.go, test: TestScaleUpOK}
  objects:
  - group-node: {}
  - group-node-2: {}
  - filler: {}
  - filler-2: {}
  - status:
      data:
        status: |
          Cluster-autoscaler status at 2026-03-04 11:59:55 +0000 UTC:
          Cluster-wide:
            Health:      Healthy (ready=2 unready=0 registered=2)

          NodeGroups:
            Name:        eks-work-1a2b3c4d-0000-4000-8000-00000000abcd
            Health:      Healthy (ready=2 unready=0 registered=2 cloudProviderTarget=2 (minSize=0, maxSize=5))
            ScaleUp:     NoActivity (ready=2 cloudProviderTarget=2)
  - pending-pod: {}
  ask: why web
  expect: {/pods/0/nodeGroups/0/verdict: launches, /pods/0/scaleUp: [work]}

- says: A group does not grow for a pod that is larger than its nodes.
  upstream: {file: pkg/core/scaleup/orchestrator/orchestrator_test.go, test: TestScaleUpNoHelp}
  objects:
  - group-node: {}
  - group-node-2: {}
  - filler: {}
  - filler-2: {}
  - status: {}
  - pending-pod: {spec: {containers: [{name: main, image: "app:1", resources: {requests: {cpu: "3"}}}]}}
  ask: why web
  expect: {/pods/0/scaleUp: [], /pods/0/nodeGroups/0/verdict: refuses}

- says: A group at its maximum does not grow.
  upstream: {file: pkg/core/scaleup/orchestrator/orchestrator_test.go, test: TestScaleUpSimulationForSkippedNodeGroups}
  objects:
  - group-node: {}
  - group-node-2: {}
  - filler: {}
  - filler-2: {}
  - status:
      data:
        status: |
          time: 2026-03-04 11:59:55 +0000 UTC
          autoscalerStatus: Running
          clusterWide: {health: {status: Healthy}}
          nodeGroups:
          - name: eks-work-1a2b3c4d-0000-4000-8000-00000000abcd
            health: {status: Healthy, cloudProviderTarget: 2, minSize: 0, maxSize: 2, nodeCounts: {registered: {total: 2, ready: 2}}}
            scaleUp: {status: NoActivity}
  - pending-pod: {}
  ask: why web
  expect: {/pods/0/scaleUp: [], /pods/0/nodeGroups/0/verdict: atLimit}

- says: A group in backoff does not grow.
  upstream: {file: pkg/clusterstate/clusterstate_test.go, test: TestScaleUpBackoff}
  objects:
  - group-node: {}
  - group-node-2: {}
  - filler: {}
  - filler-2: {}
  - status:
      data:
        status: |
          time: 2026-03-04 11:59:55 +0000 UTC
          autoscalerStatus: Running
          clusterWide: {health: {status: Healthy}}
          nodeGroups:
          - name: eks-work-1a2b3c4d-0000-4000-8000-00000000abcd
            health: {status: Healthy, cloudProviderTarget: 2, minSize: 0, maxSize: 5, nodeCounts: {registered: {total: 2, ready: 2}}}
            scaleUp: {status: Backoff}
  - pending-pod: {}
  ask: why web
  expect: {/pods/0/scaleUp: []}

- says: A backoff is read from the text status too.
  upstream: {file: pkg/clusterstate/clusterstate_test.go, test: TestScaleUpBackoff}
  objects:
  - group-node: {}
  - group-node-2: {}
  - filler: {}
  - filler-2: {}
  - status:
      data:
        status: |
          Cluster-autoscaler status at 2026-03-04 11:59:55 +0000 UTC:
          Cluster-wide:
            Health:      Healthy (ready=2 unready=0 registered=2)

          NodeGroups:
            Name:        eks-work-1a2b3c4d-0000-4000-8000-00000000abcd
            Health:      Healthy (ready=2 unready=0 registered=2 cloudProviderTarget=2 (minSize=0, maxSize=5))
            ScaleUp:     Backoff (ready=2 cloudProviderTarget=2)
  - pending-pod: {}
  ask: why web
  expect: {/pods/0/scaleUp: []}

- says: An unhealthy group does not grow.
  upstream: {file: pkg/core/scaleup/orchestrator/orchestrator_test.go, test: TestScaleUpUnhealthy}
  objects:
  - group-node: {}
  - group-node-2: {}
  - filler: {}
  - filler-2: {}
  - status:
      data:
        status: |
          time: 2026-03-04 11:59:55 +0000 UTC
          autoscalerStatus: Running
          clusterWide: {health: {status: Healthy}}
          nodeGroups:
          - name: eks-work-1a2b3c4d-0000-4000-8000-00000000abcd
            health: {status: Unhealthy, cloudProviderTarget: 2, minSize: 0, maxSize: 5, nodeCounts: {registered: {total: 2, ready: 2}}}
            scaleUp: {status: NoActivity}
  - pending-pod: {}
  ask: why web
  expect: {/pods/0/scaleUp: []}

- says: No group grows while the cluster as a whole is unhealthy.
  upstream: {file: pkg/clusterstate/clusterstate_test.go, test: TestTooManyUnready}
  objects:
  - group-node: {}
  - group-node-2: {}
  - filler: {}
  - filler-2: {}
  - status:
      data:
        status: |
          time: 2026-03-04 11:59:55 +0000 UTC
          autoscalerStatus: Running
          clusterWide: {health: {status: Unhealthy}}
          nodeGroups:
          - name: eks-work-1a2b3c4d-0000-4000-8000-00000000abcd
            health: {status: Healthy, cloudProviderTarget: 2, minSize: 0, maxSize: 5, nodeCounts: {registered: {total: 2, ready: 2}}}
            scaleUp: {status: NoActivity}
  - pending-pod: {}
  ask: why web
  expect: {/pods/0/scaleUp: []}

- says: A node that is on its way stops a second scale-up.
  upstream: {file: pkg/clusterstate/clusterstate_test.go, test: TestUpcomingNodes}
  objects:
  - group-node: {}
  - group-node-2: {}
  - filler: {}
  - filler-2: {}
  - status:
      data:
        status: |
          time: 2026-03-04 11:59:55 +0000 UTC
          autoscalerStatus: Running
          clusterWide: {health: {status: Healthy}}
          nodeGroups:
          - name: eks-work-1a2b3c4d-0000-4000-8000-00000000abcd
            health: {status: Healthy, cloudProviderTarget: 3, minSize: 0, maxSize: 5, nodeCounts: {registered: {total: 2, ready: 2}}}
            scaleUp: {status: InProgress}
  - pending-pod: {}
  ask: why web
  expect: {/pods/0/scaleUp: [], /pods/0/nodeGroups/0/verdict: coming}

- says: The missing node of a group in backoff is not on its way.
  upstream: {file: pkg/clusterstate/clusterstate_test.go, test: TestGetUpcomingNodesSkipsWithoutScaleUpRequestOrBackoff}
  objects:
  - group-node: {}
  - group-node-2: {}
  - filler: {}
  - filler-2: {}
  - status:
      data:
        status: |
          time: 2026-03-04 11:59:55 +0000 UTC
          autoscalerStatus: Running
          clusterWide: {health: {status: Healthy}}
          nodeGroups:
          - name: eks-work-1a2b3c4d-0000-4000-8000-00000000abcd
            health: {status: Healthy, cloudProviderTarget: 3, minSize: 0, maxSize: 5, nodeCounts: {registered: {total: 2, ready: 2}}}
            scaleUp: {status: Backoff}
  - pending-pod: {}
  ask: why web
  expect: {/pods/0/scaleUp: [], /pods/0/nodeGroups/0/verdict: failed}

- says: A target above the node count brings no node when no scale-up is in progress, so the group grows.
  upstream: {file: pkg/clusterstate/clusterstate_test.go, test: TestGetUpcomingNodesSkipsWithoutScaleUpRequestOrBackoff}
  objects:
  - group-node: {}
  - group-node-2: {}
  - filler: {}
  - filler-2: {}
  - status:
      data:
        status: |
          time: 2026-03-04 11:59:55 +0000 UTC
          autoscalerStatus: Running
          clusterWide: {health: {status: Healthy}}
          nodeGroups:
          - name: eks-work-1a2b3c4d-0000-4000-8000-00000000abcd
            health: {status: Healthy, cloudProviderTarget: 3, minSize: 0, maxSize: 5, nodeCounts: {registered: {total: 2, ready: 2}}}
            scaleUp: {status: NoActivity}
  - pending-pod: {}
  ask: why web
  expect: {/pods/0/nodeGroups/0/verdict: launches, /pods/0/scaleUp: [work]}

- says: A pod below the priority cutoff gets no node.
  upstream: {file: pkg/core/podlistprocessor/filter_out_expendable_test.go, test: TestFilterOutExpendable/single expednable pod}
  objects: [{group-node: {}}, {group-node-2: {}}, {filler: {}}, {filler-2: {}}, {status: {}}, {pending-pod: {spec: {priority: -11}}}]
  ask: why web
  expect: {/pods/0/scaleUp: []}

- says: A pod exactly at the priority cutoff gets a node.
  upstream:
    file: pkg/core/podlistprocessor/filter_out_expendable_test.go
    test: TestFilterOutExpendable/non-expendable pods with priority >= to cutoff priority
  objects: [{group-node: {}}, {group-node-2: {}}, {filler: {}}, {filler-2: {}}, {status: {}}, {pending-pod: {spec: {priority: -10}}}]
  ask: why web
  expect: {/pods/0/nodeGroups/0/verdict: launches, /pods/0/scaleUp: [work]}

- says: Nodes outside every group count toward --max-nodes-total.
  upstream: {file: pkg/core/scaleup/orchestrator/orchestrator_test.go, test: TestScaleUpCapToMaxTotalNodesLimitWithNotAutoscaledGroup}
  objects:
  - group-node: {}
  - group-node-2: {}
  - filler: {}
  - filler-2: {}
  - status: {}
  - node: {}
  - cluster-autoscaler:
      {spec: {template: {spec: {containers: [{name: main, image: "cluster-autoscaler:v1.36.0", command: ["./cluster-autoscaler", "--max-nodes-total=3"]}]}}}}
  - pending-pod: {}
  ask: why web
  expect: {/pods/0/scaleUp: [], /pods/0/nodeGroups/0/verdict: atLimit}

- says: A node that would pass --cores-total is not added.
  upstream: {file: pkg/core/scaleup/orchestrator/orchestrator_test.go, test: TestNoScaleUpMaxCoresLimitHit}
  objects:
  - group-node: {}
  - group-node-2: {}
  - filler: {}
  - filler-2: {}
  - status: {}
  - cluster-autoscaler:
      {spec: {template: {spec: {containers: [{name: main, image: "cluster-autoscaler:v1.36.0", command: ["./cluster-autoscaler", "--cores-total=0:5"]}]}}}}
  - pending-pod: {}
  ask: why web
  expect: {/pods/0/scaleUp: [], /pods/0/nodeGroups/0/verdict: atLimit}

- says: A node that would pass --memory-total is not added.
  upstream: {file: pkg/core/scaleup/orchestrator/orchestrator_test.go, test: TestScaleUpMaxMemoryLimitHit}
  objects:
  - group-node: {}
  - group-node-2: {}
  - filler: {}
  - filler-2: {}
  - status: {}
  - cluster-autoscaler:
      {spec: {template: {spec: {containers: [{name: main, image: "cluster-autoscaler:v1.36.0", command: ["./cluster-autoscaler", "--memory-total=0:20"]}]}}}}
  - pending-pod: {}
  ask: why web
  expect: {/pods/0/scaleUp: [], /pods/0/nodeGroups/0/verdict: atLimit}

- says: A new node has the ordinary taints of its group.
  upstream: {file: pkg/utils/taints/taints_test.go, test: TestSanitizeTaints}
  objects:
  - filler: {}
  - filler-2: {}
  - status: {}
  - group-node: {spec: {taints: [{key: batch, effect: NoSchedule}]}}
  - group-node-2: {spec: {taints: [{key: batch, effect: NoSchedule}]}}
  - pending-pod: {}
  ask: why web
  expect: {/pods/0/scaleUp: [], /pods/0/nodeGroups/0/verdict: refuses}

- says: A new node lacks the status taints of its group.
  upstream: {file: pkg/utils/taints/taints_test.go, test: TestSanitizeTaints}
  objects:
  - filler: {}
  - filler-2: {}
  - status: {}
  - group-node: {spec: {taints: [{key: status-taint.cluster-autoscaler.kubernetes.io/repair, effect: NoSchedule}]}}
  - group-node-2: {spec: {taints: [{key: status-taint.cluster-autoscaler.kubernetes.io/repair, effect: NoSchedule}]}}
  - pending-pod: {}
  ask: why web
  expect: {/pods/0/nodeGroups/0/verdict: launches, /pods/0/scaleUp: [work]}

- says: A new node starts with the DaemonSet pods of its group.
  upstream: {file: pkg/simulator/node_info_utils_test.go, test: TestSanitizedTemplateNodeInfoFromNodeInfo}
  objects:
  - group-node: {}
  - group-node-2: {}
  - filler: {}
  - filler-2: {}
  - status: {}
  - daemon-set: {spec: {template: {spec: {containers: [{name: main, image: "app:1", resources: {requests: {cpu: 200m}}}]}}}}
  - daemon-pod: {}
  - daemon-pod: {metadata: {name: agent-2, uid: second}, spec: {nodeName: n2}}
  - pending-pod: {spec: {containers: [{name: main, image: "app:1", resources: {requests: {cpu: 1800m}}}]}}
  ask: why web
  expect: {/pods/0/scaleUp: [], /pods/0/nodeGroups/0/verdict: refuses}

- says: A Cluster API group grows from zero on its capacity annotations.
  upstream: {file: cluster-autoscaler/cloudprovider/clusterapi/clusterapi_unstructured_test.go, test: TestCanScaleFromZero}
  objects:
  - node: {}
  - status:
      data:
        status: |
          time: 2026-03-04 11:59:55 +0000 UTC
          autoscalerStatus: Running
          clusterWide: {health: {status: Healthy}}
          nodeGroups:
          - name: MachineDeployment/default/batch
            health: {status: Healthy, cloudProviderTarget: 0, minSize: 0, maxSize: 5, nodeCounts: {registered: {total: 0, ready: 0}}}
            scaleUp: {status: NoActivity}
  - machine-deployment: {}
  - pending-pod: {}
  ask: why web
  expect: {/pods/0/scaleUp: [batch]}

- says: A Cluster API group at zero does not grow for a pod above its annotated capacity.
  upstream: {file: cluster-autoscaler/cloudprovider/clusterapi/clusterapi_unstructured_test.go, test: TestAnnotations}
  objects:
  - node: {}
  - status:
      data:
        status: |
          time: 2026-03-04 11:59:55 +0000 UTC
          autoscalerStatus: Running
          clusterWide: {health: {status: Healthy}}
          nodeGroups:
          - name: MachineDeployment/default/batch
            health: {status: Healthy, cloudProviderTarget: 0, minSize: 0, maxSize: 5, nodeCounts: {registered: {total: 0, ready: 0}}}
            scaleUp: {status: NoActivity}
  - machine-deployment: {}
  - pending-pod: {spec: {containers: [{name: main, image: "app:1", resources: {requests: {cpu: "5"}}}]}}
  ask: why web
  expect: {/pods/0/scaleUp: [], /pods/0/nodeGroups/0/verdict: refuses}
