# What `berth drain` needs beside berth-read.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: berth-drain
rules:
- {apiGroups: [""], resources: [nodes], verbs: [get, patch]}
- {apiGroups: [""], resources: [pods], verbs: [watch]}
- {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
# Only for --surge.
- {apiGroups: [apps], resources: [deployments], verbs: [get, patch]}
- {apiGroups: [argoproj.io], resources: [rollouts], verbs: [get, patch]}
- {apiGroups: [apps.kruise.io], resources: [clonesets], verbs: [get, patch]}
- {apiGroups: [autoscaling], resources: [horizontalpodautoscalers], verbs: [get, patch]}
# To have webhooks and policies asked about the replacements, by dry runs, grant `create` on pods too. It is left out
# because it also allows real pods.
# Without this, the nodes get no Events.
- {apiGroups: [""], resources: [events], verbs: [create]}
