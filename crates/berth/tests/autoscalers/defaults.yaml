# The objects that the cases in this directory start from. A case names a template and gives a JSON merge patch on it.

# A node that no autoscaler manages and no pod here tolerates. Its heartbeat sets the time: noon UTC on Wednesday, 4 March 2026.
node:
  apiVersion: v1
  kind: Node
  metadata:
    name: system
    uid: node-system
    creationTimestamp: "2026-03-01T08:00:00Z"
    labels:
      kubernetes.io/hostname: system
      kubernetes.io/arch: amd64
      kubernetes.io/os: linux
      node.kubernetes.io/instance-type: m5.large
      topology.kubernetes.io/zone: eu-west-1a
      topology.kubernetes.io/region: eu-west-1
  spec: {providerID: "aws:///eu-west-1a/i-system", taints: [{key: CriticalAddonsOnly, effect: NoSchedule}]}
  status:
    capacity: {cpu: "2", memory: 7800Mi, ephemeral-storage: 20Gi, pods: "29"}
    allocatable: {cpu: 1930m, memory: 7000Mi, ephemeral-storage: 17Gi, pods: "29"}
    conditions: [{type: Ready, status: "True", lastHeartbeatTime: "2026-03-04T12:00:00Z", lastTransitionTime: "2026-03-01T08:00:00Z"}]
    nodeInfo: {kubeletVersion: v1.36.1}

# A node that no autoscaler manages, with room for moved pods.
spare-node:
  apiVersion: v1
  kind: Node
  metadata:
    name: spare
    uid: node-spare
    creationTimestamp: "2026-03-01T08:00:00Z"
    labels:
      kubernetes.io/hostname: spare
      kubernetes.io/arch: amd64
      kubernetes.io/os: linux
      node.kubernetes.io/instance-type: m5.large
      topology.kubernetes.io/zone: eu-west-1a
      topology.kubernetes.io/region: eu-west-1
  spec: {providerID: "aws:///eu-west-1a/i-spare"}
  status:
    capacity: {cpu: "2", memory: 7800Mi, ephemeral-storage: 20Gi, pods: "29"}
    allocatable: {cpu: 1930m, memory: 7000Mi, ephemeral-storage: 17Gi, pods: "29"}
    conditions: [{type: Ready, status: "True", lastHeartbeatTime: "2026-03-04T12:00:00Z", lastTransitionTime: "2026-03-01T08:00:00Z"}]
    nodeInfo: {kubeletVersion: v1.36.1}

# Subnets in three zones.
class:
  apiVersion: karpenter.k8s.aws/v1
  kind: EC2NodeClass
  metadata: {name: default, uid: ec2nodeclass-default, creationTimestamp: "2026-03-01T08:00:00Z"}
  spec: {amiSelectorTerms: [{alias: "al2023@latest"}]}
  status:
    conditions: [{type: Ready, status: "True"}]
    subnets:
    - {id: subnet-a, zone: eu-west-1a, zoneID: euw1-az1}
    - {id: subnet-b, zone: eu-west-1b, zoneID: euw1-az2}
    - {id: subnet-c, zone: eu-west-1c, zoneID: euw1-az3}

# Machines of 2, 4 and 8 CPUs.
pool:
  apiVersion: karpenter.sh/v1
  kind: NodePool
  metadata: {name: default, uid: nodepool-default, creationTimestamp: "2026-03-01T08:00:00Z"}
  spec:
    template:
      spec:
        nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
        expireAfter: Never
        requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [m5.large, m5.xlarge, m5.2xlarge]}]
    disruption: {consolidationPolicy: WhenEmptyOrUnderutilized, consolidateAfter: 10m, budgets: [{nodes: "100%"}]}
  status: {conditions: [{type: ValidationSucceeded, status: "True"}, {type: NodeClassReady, status: "True"}, {type: Ready, status: "True"}]}

# Wins a tie of weights with `pool`, by its name.
other-pool:
  apiVersion: karpenter.sh/v1
  kind: NodePool
  metadata: {name: other, uid: nodepool-other, creationTimestamp: "2026-03-01T08:00:00Z"}
  spec:
    template:
      spec:
        nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
        expireAfter: Never
        requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [m5.large, m5.xlarge, m5.2xlarge]}]
    disruption: {consolidationPolicy: WhenEmptyOrUnderutilized, consolidateAfter: 10m, budgets: [{nodes: "100%"}]}
  status: {conditions: [{type: ValidationSucceeded, status: "True"}, {type: NodeClassReady, status: "True"}, {type: Ready, status: "True"}]}

# An initialized node of `pool`. It goes with `claim`.
karpenter-node:
  apiVersion: v1
  kind: Node
  metadata:
    name: n1
    uid: node-n1
    creationTimestamp: "2026-03-01T08:00:00Z"
    labels:
      kubernetes.io/hostname: n1
      kubernetes.io/arch: amd64
      kubernetes.io/os: linux
      node.kubernetes.io/instance-type: m5.large
      topology.kubernetes.io/zone: eu-west-1a
      topology.kubernetes.io/region: eu-west-1
      karpenter.sh/nodepool: default
      karpenter.sh/capacity-type: on-demand
      karpenter.k8s.aws/ec2nodeclass: default
      karpenter.sh/registered: "true"
      karpenter.sh/initialized: "true"
  spec: {providerID: "aws:///eu-west-1a/i-n1"}
  status:
    capacity: {cpu: "2", memory: 7800Mi, ephemeral-storage: 20Gi, pods: "29"}
    allocatable: {cpu: 1930m, memory: 7000Mi, ephemeral-storage: 17Gi, pods: "29"}
    conditions: [{type: Ready, status: "True", lastHeartbeatTime: "2026-03-04T12:00:00Z", lastTransitionTime: "2026-03-01T08:00:00Z"}]
    nodeInfo: {kubeletVersion: v1.36.1}

claim:
  apiVersion: karpenter.sh/v1
  kind: NodeClaim
  metadata:
    name: default-n1
    uid: nodeclaim-default-n1
    creationTimestamp: "2026-03-01T08:00:00Z"
    labels:
      kubernetes.io/arch: amd64
      kubernetes.io/os: linux
      node.kubernetes.io/instance-type: m5.large
      topology.kubernetes.io/zone: eu-west-1a
      topology.kubernetes.io/region: eu-west-1
      karpenter.sh/nodepool: default
      karpenter.sh/capacity-type: on-demand
      karpenter.k8s.aws/ec2nodeclass: default
  spec:
    nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
    expireAfter: Never
    requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [m5.large, m5.xlarge, m5.2xlarge]}]
  status:
    nodeName: n1
    providerID: "aws:///eu-west-1a/i-n1"
    capacity: {cpu: "2", memory: 7800Mi, ephemeral-storage: 20Gi, pods: "29"}
    allocatable: {cpu: 1930m, memory: 7000Mi, ephemeral-storage: 17Gi, pods: "29"}
    lastPodEventTime: "2026-03-01T08:00:00Z"
    conditions:
    - {type: Launched, status: "True"}
    - {type: Registered, status: "True"}
    - {type: Initialized, status: "True"}
    - {type: Ready, status: "True"}
    - {type: Consolidatable, status: "True"}

# A second one, in another zone. It goes with `claim-2`.
karpenter-node-2:
  apiVersion: v1
  kind: Node
  metadata:
    name: n2
    uid: node-n2
    creationTimestamp: "2026-03-01T08:00:00Z"
    labels:
      kubernetes.io/hostname: n2
      kubernetes.io/arch: amd64
      kubernetes.io/os: linux
      node.kubernetes.io/instance-type: m5.large
      topology.kubernetes.io/zone: eu-west-1b
      topology.kubernetes.io/region: eu-west-1
      karpenter.sh/nodepool: default
      karpenter.sh/capacity-type: on-demand
      karpenter.k8s.aws/ec2nodeclass: default
      karpenter.sh/registered: "true"
      karpenter.sh/initialized: "true"
  spec: {providerID: "aws:///eu-west-1b/i-n2"}
  status:
    capacity: {cpu: "2", memory: 7800Mi, ephemeral-storage: 20Gi, pods: "29"}
    allocatable: {cpu: 1930m, memory: 7000Mi, ephemeral-storage: 17Gi, pods: "29"}
    conditions: [{type: Ready, status: "True", lastHeartbeatTime: "2026-03-04T12:00:00Z", lastTransitionTime: "2026-03-01T08:00:00Z"}]
    nodeInfo: {kubeletVersion: v1.36.1}

claim-2:
  apiVersion: karpenter.sh/v1
  kind: NodeClaim
  metadata:
    name: default-n2
    uid: nodeclaim-default-n2
    creationTimestamp: "2026-03-01T08:00:00Z"
    labels:
      kubernetes.io/arch: amd64
      kubernetes.io/os: linux
      node.kubernetes.io/instance-type: m5.large
      topology.kubernetes.io/zone: eu-west-1b
      topology.kubernetes.io/region: eu-west-1
      karpenter.sh/nodepool: default
      karpenter.sh/capacity-type: on-demand
      karpenter.k8s.aws/ec2nodeclass: default
  spec:
    nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
    expireAfter: Never
    requirements: [{key: node.kubernetes.io/instance-type, operator: In, values: [m5.large, m5.xlarge, m5.2xlarge]}]
  status:
    nodeName: n2
    providerID: "aws:///eu-west-1b/i-n2"
    capacity: {cpu: "2", memory: 7800Mi, ephemeral-storage: 20Gi, pods: "29"}
    allocatable: {cpu: 1930m, memory: 7000Mi, ephemeral-storage: 17Gi, pods: "29"}
    lastPodEventTime: "2026-03-01T08:00:00Z"
    conditions:
    - {type: Launched, status: "True"}
    - {type: Registered, status: "True"}
    - {type: Initialized, status: "True"}
    - {type: Ready, status: "True"}
    - {type: Consolidatable, status: "True"}

# The two nodes of the group that `status` lists.
group-node:
  apiVersion: v1
  kind: Node
  metadata:
    name: n1
    uid: node-n1
    creationTimestamp: "2026-03-01T08:00:00Z"
    labels:
      kubernetes.io/hostname: n1
      kubernetes.io/arch: amd64
      kubernetes.io/os: linux
      node.kubernetes.io/instance-type: m5.large
      topology.kubernetes.io/zone: eu-west-1a
      topology.kubernetes.io/region: eu-west-1
      eks.amazonaws.com/nodegroup: work
  spec: {providerID: "aws:///eu-west-1a/i-n1"}
  status:
    capacity: {cpu: "2", memory: 7800Mi, ephemeral-storage: 20Gi, pods: "29"}
    allocatable: {cpu: 1930m, memory: 7000Mi, ephemeral-storage: 17Gi, pods: "29"}
    conditions: [{type: Ready, status: "True", lastHeartbeatTime: "2026-03-04T12:00:00Z", lastTransitionTime: "2026-03-01T08:00:00Z"}]
    nodeInfo: {kubeletVersion: v1.36.1}

group-node-2:
  apiVersion: v1
  kind: Node
  metadata:
    name: n2
    uid: node-n2
    creationTimestamp: "2026-03-01T08:00:00Z"
    labels:
      kubernetes.io/hostname: n2
      kubernetes.io/arch: amd64
      kubernetes.io/os: linux
      node.kubernetes.io/instance-type: m5.large
      topology.kubernetes.io/zone: eu-west-1a
      topology.kubernetes.io/region: eu-west-1
      eks.amazonaws.com/nodegroup: work
  spec: {providerID: "aws:///eu-west-1a/i-n2"}
  status:
    capacity: {cpu: "2", memory: 7800Mi, ephemeral-storage: 20Gi, pods: "29"}
    allocatable: {cpu: 1930m, memory: 7000Mi, ephemeral-storage: 17Gi, pods: "29"}
    conditions: [{type: Ready, status: "True", lastHeartbeatTime: "2026-03-04T12:00:00Z", lastTransitionTime: "2026-03-01T08:00:00Z"}]
    nodeInfo: {kubeletVersion: v1.36.1}

status:
  apiVersion: v1
  kind: ConfigMap
  metadata: {name: cluster-autoscaler-status, namespace: kube-system, uid: configmap-cluster-autoscaler-status, creationTimestamp: "2026-03-01T08:00:00Z"}
  data:
    status: |
      time: 2026-03-04 11:59:55 +0000 UTC
      autoscalerStatus: Running
      clusterWide: {health: {status: Healthy}}
      nodeGroups:
      - name: eks-work-1a2b3c4d-0000-4000-8000-00000000abcd
        health: {status: Healthy, cloudProviderTarget: 2, minSize: 0, maxSize: 5, nodeCounts: {registered: {total: 2, ready: 2}}}
        scaleUp: {status: NoActivity}

cluster-autoscaler:
  apiVersion: apps/v1
  kind: Deployment
  metadata: {name: cluster-autoscaler, namespace: kube-system, uid: deployment-cluster-autoscaler, creationTimestamp: "2026-03-01T08:00:00Z"}
  spec:
    replicas: 1
    selector: {matchLabels: {app: cluster-autoscaler}}
    template:
      metadata: {labels: {app: cluster-autoscaler}}
      spec: {containers: [{name: main, image: "cluster-autoscaler:v1.36.0", command: ["./cluster-autoscaler"]}]}

# A Cluster API group at zero.
machine-deployment:
  apiVersion: cluster.x-k8s.io/v1beta1
  kind: MachineDeployment
  metadata:
    name: batch
    namespace: default
    uid: machinedeployment-batch
    creationTimestamp: "2026-03-01T08:00:00Z"
    annotations:
      cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "0"
      cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "5"
      capacity.cluster-autoscaler.kubernetes.io/cpu: "4"
      capacity.cluster-autoscaler.kubernetes.io/memory: 16Gi
  spec: {clusterName: lab, replicas: 0}

pending-pod:
  apiVersion: v1
  kind: Pod
  metadata: {name: web, namespace: default, uid: pod-web, creationTimestamp: "2026-03-04T11:59:40Z", labels: {app: web}}
  spec: {containers: [{name: main, image: "app:1", resources: {requests: {cpu: "1"}}}]}
  status: {phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}

# A manifest that is not yet applied. Each replica needs most of a 2-CPU node.
deployment:
  apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web, namespace: default}
  spec:
    replicas: 3
    selector: {matchLabels: {app: web}}
    template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main, image: "app:1", resources: {requests: {cpu: 1500m}}}]}}

replica-set:
  apiVersion: apps/v1
  kind: ReplicaSet
  metadata: {name: api, namespace: default, uid: replicaset-api, creationTimestamp: "2026-03-01T08:00:00Z"}
  spec:
    replicas: 1
    selector: {matchLabels: {app: api}}
    template: {metadata: {labels: {app: api}}, spec: {containers: [{name: main, image: "app:1", resources: {requests: {cpu: 200m}}}]}}

# The replica of `replica-set`.
pod:
  apiVersion: v1
  kind: Pod
  metadata:
    name: api-1
    namespace: default
    uid: pod-api-1
    creationTimestamp: "2026-03-01T08:00:00Z"
    labels: {app: api}
    ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: api, uid: replicaset-api, controller: true}]
  spec: {nodeName: n1, containers: [{name: main, image: "app:1", resources: {requests: {cpu: 200m}}}]}
  status: {phase: Running, startTime: "2026-03-01T08:00:00Z", conditions: [{type: PodScheduled, status: "True"}, {type: Ready, status: "True"}]}

# A pod without a controller that leaves 230m of its node.
filler:
  apiVersion: v1
  kind: Pod
  metadata: {name: filler, namespace: default, uid: pod-filler, creationTimestamp: "2026-03-01T08:00:00Z", labels: {app: filler}}
  spec: {nodeName: n1, containers: [{name: main, image: "app:1", resources: {requests: {cpu: 1700m}}}]}
  status: {phase: Running, startTime: "2026-03-01T08:00:00Z", conditions: [{type: PodScheduled, status: "True"}, {type: Ready, status: "True"}]}

filler-2:
  apiVersion: v1
  kind: Pod
  metadata: {name: filler-2, namespace: default, uid: pod-filler-2, creationTimestamp: "2026-03-01T08:00:00Z", labels: {app: filler}}
  spec: {nodeName: n2, containers: [{name: main, image: "app:1", resources: {requests: {cpu: 1700m}}}]}
  status: {phase: Running, startTime: "2026-03-01T08:00:00Z", conditions: [{type: PodScheduled, status: "True"}, {type: Ready, status: "True"}]}

# With `pending-pod`, it needs more than a 2-CPU node.
daemon-set:
  apiVersion: apps/v1
  kind: DaemonSet
  metadata: {name: agent, namespace: default, uid: daemonset-agent, creationTimestamp: "2026-03-01T08:00:00Z"}
  spec:
    selector: {matchLabels: {app: agent}}
    template: {metadata: {labels: {app: agent}}, spec: {containers: [{name: main, image: "app:1", resources: {requests: {cpu: "1"}}}]}}

daemon-pod:
  apiVersion: v1
  kind: Pod
  metadata:
    name: agent-1
    namespace: default
    uid: pod-agent-1
    creationTimestamp: "2026-03-01T08:00:00Z"
    labels: {app: agent}
    ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: agent, uid: daemonset-agent, controller: true}]
  spec: {nodeName: n1, containers: [{name: main, image: "app:1", resources: {requests: {cpu: 200m}}}]}
  status: {phase: Running, startTime: "2026-03-01T08:00:00Z", conditions: [{type: PodScheduled, status: "True"}, {type: Ready, status: "True"}]}

# Allows no eviction of `pod`.
budget:
  apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: api, namespace: default, uid: poddisruptionbudget-api, creationTimestamp: "2026-03-01T08:00:00Z"}
  spec: {minAvailable: 1, selector: {matchLabels: {app: api}}}
  status: {disruptionsAllowed: 0, currentHealthy: 1, desiredHealthy: 1, expectedPods: 1}

storage-class:
  apiVersion: storage.k8s.io/v1
  kind: StorageClass
  metadata: {name: disk, uid: storageclass-disk, creationTimestamp: "2026-03-01T08:00:00Z"}
  provisioner: ebs.csi.aws.com
  volumeBindingMode: WaitForFirstConsumer

volume-claim:
  apiVersion: v1
  kind: PersistentVolumeClaim
  metadata: {name: data, namespace: default, uid: persistentvolumeclaim-data, creationTimestamp: "2026-03-01T08:00:00Z"}
  spec: {storageClassName: disk, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
  status: {phase: Pending}

# A disk in the third zone.
volume:
  apiVersion: v1
  kind: PersistentVolume
  metadata: {name: disk-1, uid: persistentvolume-disk-1, creationTimestamp: "2026-03-01T08:00:00Z"}
  spec:
    storageClassName: disk
    accessModes: [ReadWriteOnce]
    capacity: {storage: 1Gi}
    claimRef: {namespace: default, name: data}
    csi: {driver: ebs.csi.aws.com, volumeHandle: vol-1}
    nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [eu-west-1c]}]}]}}
  status: {phase: Bound}
