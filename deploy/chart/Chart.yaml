apiVersion: v2
name: berth
description: Sends pods that declare no resources to their own node pool
type: application
version: 0.1.0
appVersion: 0.1.0
# The first release in which a webhook's matchConditions are on by default.
kubeVersion: ">=1.28.0-0"
