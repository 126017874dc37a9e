routing:
  mode: prefer
  require: {requests: [cpu, memory, ephemeral-storage], limits: [memory]}
  pool:
    label: {key: pool, value: bare}
    taint: {key: bare, value: "yes", effect: NoSchedule}
  exempt:
    namespaces: [kube-system]
    selectors:
    - matchLabels: {app: queue}
      matchExpressions: [{key: tier, operator: DoesNotExist}]
check:
  ignore:
  - {rule: resources-missing, namespace: shop, object: "Deployment/shop/*"}
