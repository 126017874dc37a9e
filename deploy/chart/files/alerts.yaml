# Alerts on the metrics of `berth watch`. This is a rule file for Prometheus; the chart wraps it in a PrometheusRule.
# The wait of half an hour lets a rollout pass, during which a budget may allow no eviction.
# Each rule drops the labels that can change while a trouble lasts, because a new label would start the wait again.
groups:
- name: berth
  rules:
  - alert: BerthUpgradeBlocked
    expr: max without (instance, pod, cause) (berth_upgrade_blockers) > 0
    for: 30m
    labels: {severity: warning}
    annotations:
      summary: '{{ or $labels.object "A lack of room" }} would fail the upgrade of node group {{ $labels.group }}.'
      description: >-
        It holds up {{ $value }} pods{{ with $labels.namespace }} in namespace {{ . }}{{ end }}.
        `berth plan upgrade {{ $labels.group }}` gives the remedies.
  - alert: BerthUpgradeNotReady
    expr: >-
      max without (instance, pod) (berth_upgrade_ready) == 0
      unless ignoring (namespace, object, cause) max without (instance, pod) (berth_upgrade_blockers)
    for: 30m
    labels: {severity: warning}
    annotations:
      summary: berth cannot confirm that node group {{ $labels.group }} can be upgraded.
      description: No single object is in the way. `berth plan upgrade {{ $labels.group }}` gives the reason.
  - alert: BerthNoNodeGroups
    expr: max without (instance, pod) (berth_upgrade_groups) == 0
    for: 30m
    labels: {severity: warning}
    annotations:
      summary: berth finds no node groups, so it rehearses no upgrade.
      description: Give `berth watch` the label that holds a node's group, with --group-label.
  - alert: BerthWorkloadNeedsOneZone
    expr: max without (instance, pod) (berth_zone_workloads_at_risk{harm="downForGood"}) > 0
    for: 30m
    labels: {severity: info}
    annotations:
      summary: '{{ $labels.object }} in namespace {{ $labels.namespace }} would stay down without zone {{ $labels.zone }}.'
      description: '`berth plan outage --zone {{ $labels.zone }}` gives the remedies.'
  - alert: BerthPodsStuck
    expr: max without (instance, pod, cause, reason) (berth_stuck_pods) > 0
    for: 30m
    labels: {severity: warning}
    annotations:
      summary: Pods of {{ $labels.object }} in namespace {{ $labels.namespace }} are stuck.
      description: '`berth why -n {{ $labels.namespace }} {{ $labels.object }}` gives the remedies.'
  - alert: BerthWatchFailing
    expr: max without (instance, pod) (berth_watch_failed + berth_watch_stale) > 0
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: berth cannot read the cluster, so a new blocker would go unseen.
      description: The route /readyz of `berth watch` gives the cause.
  - alert: BerthWatchAbsent
    expr: absent(berth_watch_stale)
    for: 15m
    labels: {severity: warning}
    annotations:
      summary: Prometheus gets no metrics from `berth watch`, so a new blocker would go unseen.
      description: Check that its pod runs, and that Prometheus scrapes it.
