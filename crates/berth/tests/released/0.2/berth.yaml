routing:
  mode: audit
  require: {limits: [memory]}
check:
  ignore:
  - {rule: resources-missing}
machines:
  p5.48xlarge: {cpu: 192, memory: 2Ti, arch: amd64, pods: 100, resources: {nvidia.com/gpu: 8}, allocatable: {cpu: 190}}
workloads:
- {apiVersion: example.com/v1, kind: Worker, plural: workers, template: spec.worker.template, replicas: spec.count}
accept: [sts/shop/db]
