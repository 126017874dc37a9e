apiVersion: v2
name: berth
description: Sends pods that declare no resources to their own node pool, and watches whether the cluster can be upgraded
type: application
version: 0.2.0
appVersion: 0.2.0
# The first release that takes CEL's optional fields (`.?`) in a new webhook configuration's matchConditions.
kubeVersion: ">=1.29.0-0"
