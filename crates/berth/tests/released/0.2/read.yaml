# Just enough for check, why, plan, watch, snapshot and local-pv.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: berth-read
rules:
- apiGroups: [""]
  resources:
  - limitranges
  - namespaces
  - nodes
  - persistentvolumeclaims
  - persistentvolumes
  - pods
  - replicationcontrollers
  - resourcequotas
  verbs: [list]
- {apiGroups: [apps], resources: [daemonsets, deployments, replicasets, statefulsets], verbs: [list]}
- {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [list]}
- {apiGroups: [batch], resources: [cronjobs, jobs], verbs: [list]}
- {apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: [list]}
- {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list]}
- {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [list]}
- apiGroups: [storage.k8s.io]
  resources: [csidrivers, csinodes, csistoragecapacities, storageclasses, volumeattachments]
  verbs: [list]
# Without any of the rest, answers say what was not checked.
- {apiGroups: [""], resources: [events, serviceaccounts, services], verbs: [list]}
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
  verbs: [list]
# For `plan route`, which reads the settings of the installed policy.
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingadmissionpolicies, mutatingadmissionpolicybindings]
  verbs: [list]
- {apiGroups: [karpenter.sh], resources: [nodeclaims, nodepools], verbs: [list]}
- {apiGroups: [karpenter.k8s.aws], resources: [ec2nodeclasses], verbs: [list]}
- {apiGroups: [karpenter.azure.com], resources: [aksnodeclasses], verbs: [list]}
- {apiGroups: [eks.amazonaws.com], resources: [nodeclasses], verbs: [list]}
- {apiGroups: [cluster.x-k8s.io], resources: [machinedeployments, machinepools, machinesets], verbs: [list]}
- apiGroups: [resource.k8s.io]
  resources: [deviceclasses, devicetaintrules, resourceclaims, resourceclaimtemplates, resourceslices]
  verbs: [list]
- {apiGroups: [argoproj.io], resources: [rollouts], verbs: [list]}
- {apiGroups: [apps.kruise.io], resources: [clonesets, daemonsets, statefulsets], verbs: [list]}
- {apiGroups: [acid.zalan.do], resources: [postgresqls], verbs: [list]}
- {apiGroups: [kubevirt.io], resources: [kubevirts, virtualmachineinstances], verbs: [list]}
- {apiGroups: [longhorn.io], resources: [replicas, settings, volumes], verbs: [list]}
# berth asks only for their names, for Cluster Autoscaler's status and for its own webhook's settings.
# This right also shows what the others hold.
- {apiGroups: [""], resources: [configmaps], verbs: [list]}
