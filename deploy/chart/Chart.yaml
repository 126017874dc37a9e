apiVersion: v2
name: berth
description: Sends pods that declare no resources to their own node pool
type: application
version: 0.1.0
appVersion: 0.1.0
# The first release that takes CEL's optional fields (`.?`) in a new webhook configuration's matchConditions.
kubeVersion: ">=1.29.0-0"
