# What routes pods: `webhook` runs berth's server, and `policy` installs a MutatingAdmissionPolicy and runs nothing.
# `none` routes no pod, for a release that only watches.
admission: webhook

# What the API server does with a pod when routing fails: `Ignore` admits it unrouted, and `Fail` refuses it.
failurePolicy: Ignore

# The `routing` of berth.yaml; see docs/configuration.md. The release's namespace is always exempt too.
routing:
  mode: enforce
  require:
    requests: [cpu, memory]
    limits: [cpu, memory]
  pool:
    label: {key: pool-type, value: unset-resource}
    taint: {key: resource-unset, value: "yes", effect: NoSchedule}
  exempt:
    namespaces: [kube-system, berth-system]
    selectors: []

policy:
  # v1 or v1beta1; empty for the one that the cluster serves. 1.34 and 1.35 have only v1beta1, behind a feature gate.
  apiVersion: ""

watch:
  # Run `berth watch`, which serves metrics and reports on whether the cluster can be upgraded; see docs/watch.md.
  # The reports name every workload, and any pod that can reach the Service can read them.
  enabled: false
  # How often the cluster is read.
  interval: 5m
  # More flags, such as --group-label=pool.
  args: []
  # The keys of berth.yaml other than `routing`, such as `accept` and `check`.
  config: {}
  # An existing ClusterRole to bind. By default the chart makes one with the rules of deploy/rbac/read.yaml.
  clusterRole: ""
  resources:
    requests: {cpu: 100m, memory: 128Mi}
    limits: {cpu: "2", memory: 1Gi}
  alerts:
    # Install the rules of files/alerts.yaml as a PrometheusRule. They need serviceMonitor.enabled, or your own scraping.
    enabled: false
    # The labels by which your Prometheus selects rules.
    labels: {}

# The image and the pods' placement, labels and security context hold for the webhook and for watch.
# So does serviceMonitor. The other values below are for `admission: webhook`.

image:
  # No image is published, and this default cannot be pulled; see docs/routing.md for how to build one.
  repository: registry.invalid/berth
  # By default, the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

warnings:
  # Have `kubectl apply` print the findings of `berth check` that need only the one object. Nothing is ever denied.
  enabled: false
  # Also warn of a budget that needs every replica. The server may then list Deployments, StatefulSets,
  # HorizontalPodAutoscalers and PodDisruptionBudgets in every namespace.
  lookUpReplicas: false

# The pods' port for the API server. The control plane of a private GKE cluster reaches only 443 and 10250.
port: 10250
# The pods' port for health and metrics. The Service offers it as 8080 in any case.
adminPort: 8080
# Use the nodes' network, for a control plane that cannot reach pods, as on EKS with another CNI than Amazon's.
# Both ports must then be free on the nodes, and 10250 is the kubelet's. Each replica needs a node of its own.
hostNetwork: false
# On AKS, keep its admissions enforcer from editing the webhook configurations, which makes `helm upgrade` fail.
# AKS then no longer exempts its own namespaces, so keep kube-system in routing.exempt.namespaces.
disableAdmissionsEnforcer: false

replicas: 2
timeoutSeconds: 5
resources:
  requests: {cpu: 50m, memory: 64Mi}
  # The memory limit leaves room for the server's stated limits on bodies and connections.
  limits: {cpu: "1", memory: 512Mi}
priorityClassName: ""
nodeSelector: {kubernetes.io/os: linux}
tolerations: []
podAnnotations: {}
podLabels: {}
# Laid over the pods' securityContext. That names no user, so the image's holds, or the one that OpenShift assigns.
podSecurityContext: {}

certManager:
  # Have cert-manager issue the certificate. The server then has no access to the cluster.
  enabled: false
  # An existing issuer whose Secrets carry a ca.crt. By default the chart makes its own.
  issuerRef: {}

serviceMonitor:
  enabled: false
  interval: 30s
  labels: {}
