# The machine is migratable but its node selector fits only node-a, so the migration never finds a target.
# run: plan drain node-a
# status: 1
# blocking: vms/virt-launcher-ledger-x8d4n
---
{apiVersion: v1, kind: Node, metadata: {name: node-a, labels: {kubernetes.io/hostname: node-a, kubernetes.io/os: linux, kubevirt.io/schedulable: 'true'}},
 status: {allocatable: {cpu: '8', memory: 32Gi, pods: '110', devices.kubevirt.io/kvm: 1k, devices.kubevirt.io/tun: 1k, devices.kubevirt.io/vhost-net: 1k}, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: v1, kind: Node, metadata: {name: node-b, labels: {kubernetes.io/hostname: node-b, kubernetes.io/os: linux, kubevirt.io/schedulable: 'true'}},
 status: {allocatable: {cpu: '8', memory: 32Gi, pods: '110', devices.kubevirt.io/kvm: 1k, devices.kubevirt.io/tun: 1k, devices.kubevirt.io/vhost-net: 1k}, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: v1, kind: Node, metadata: {name: node-c, labels: {kubernetes.io/hostname: node-c, kubernetes.io/os: linux, kubevirt.io/schedulable: 'true'}},
 status: {allocatable: {cpu: '8', memory: 32Gi, pods: '110', devices.kubevirt.io/kvm: 1k, devices.kubevirt.io/tun: 1k, devices.kubevirt.io/vhost-net: 1k}, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: kubevirt.io/v1, kind: KubeVirt, metadata: {name: kubevirt, namespace: kubevirt, uid: 27c3bb13-b2ab-5288-b177-20dd111021ed}, spec: {configuration: {}}, status: {phase: Deployed, observedKubeVirtVersion: v1.9.0}}
---
{apiVersion: kubevirt.io/v1, kind: VirtualMachine, metadata: {name: ledger, namespace: vms, uid: 11baee36-f6d7-534f-9b08-5aeed9a6101e},
 spec: {runStrategy: Always, template: {spec: {evictionStrategy: LiveMigrate, nodeSelector: {kubernetes.io/hostname: node-a}, domain: {memory: {guest: 4Gi}, devices: {disks: [{name: root, disk: {bus: virtio}}], interfaces: [{name: default, masquerade: {}}]}}, networks: [{name: default, pod: {}}], volumes: [{name: root, persistentVolumeClaim: {claimName: ledger-root}}]}}},
 status: {ready: true, printableStatus: Running}}
---
{apiVersion: kubevirt.io/v1, kind: VirtualMachineInstance, metadata: {name: ledger, namespace: vms, uid: 525314b2-a18b-5ae6-8da6-bf6b37a9d52c, labels: {kubevirt.io/nodeName: node-a}, ownerReferences: [{apiVersion: kubevirt.io/v1, kind: VirtualMachine, name: ledger, uid: 11baee36-f6d7-534f-9b08-5aeed9a6101e, controller: true}]},
 spec: {evictionStrategy: LiveMigrate, nodeSelector: {kubernetes.io/hostname: node-a}, domain: {memory: {guest: 4Gi}, devices: {disks: [{name: root, disk: {bus: virtio}}], interfaces: [{name: default, masquerade: {}}]}}, networks: [{name: default, pod: {}}], volumes: [{name: root, persistentVolumeClaim: {claimName: ledger-root}}]},
 status: {phase: Running, nodeName: node-a, activePods: {2e3fb728-6f7a-5004-8230-900ab7e955ca: node-a}, conditions: [{type: Ready, status: 'True'}, {type: LiveMigratable, status: 'True'}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: virt-launcher-ledger-x8d4n, namespace: vms, uid: 2e3fb728-6f7a-5004-8230-900ab7e955ca, labels: {kubevirt.io: virt-launcher, kubevirt.io/created-by: 525314b2-a18b-5ae6-8da6-bf6b37a9d52c, kubevirt.io/nodeName: node-a, vm.kubevirt.io/name: ledger}, annotations: {kubevirt.io/domain: ledger}, ownerReferences: [{apiVersion: kubevirt.io/v1, kind: VirtualMachineInstance, name: ledger, uid: 525314b2-a18b-5ae6-8da6-bf6b37a9d52c, controller: true}]},
 spec: {nodeName: node-a, containers: [{name: compute, image: 'quay.io/kubevirt/virt-launcher:v1.9.0', resources: {requests: {cpu: 100m, memory: 4400Mi, devices.kubevirt.io/kvm: '1', devices.kubevirt.io/tun: '1', devices.kubevirt.io/vhost-net: '1'}, limits: {devices.kubevirt.io/kvm: '1', devices.kubevirt.io/tun: '1', devices.kubevirt.io/vhost-net: '1'}}}], restartPolicy: Never, nodeSelector: {kubevirt.io/schedulable: 'true', kubernetes.io/hostname: node-a}, volumes: [{name: root, persistentVolumeClaim: {claimName: ledger-root}}]},
 status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}}
---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: ledger-root, namespace: vms, uid: e4e1bd6f-378d-52c1-9088-856a21563a6e}, spec: {accessModes: [ReadWriteMany], storageClassName: network, resources: {requests: {storage: 20Gi}}, volumeName: pvc-e4e1bd6f}, status: {phase: Bound}}
---
{apiVersion: v1, kind: PersistentVolume, metadata: {name: pvc-e4e1bd6f, uid: dcd18783-40d1-52f6-870a-f0da14daf6f7},
 spec: {capacity: {storage: 20Gi}, accessModes: [ReadWriteMany], storageClassName: network, claimRef: {namespace: vms, name: ledger-root, uid: e4e1bd6f-378d-52c1-9088-856a21563a6e}, csi: {driver: disk.csi.example.com, volumeHandle: pvc-e4e1bd6f}}, status: {phase: Bound}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: virt-api, namespace: kubevirt, uid: 286ebe75-e4e4-56ff-ba31-d63a414122e7},
 spec: {replicas: 2, selector: {matchLabels: {kubevirt.io: virt-api}}, template: {metadata: {labels: {kubevirt.io: virt-api}}, spec: {containers: [{name: virt-api, image: 'quay.io/kubevirt/virt-api:v1.9.0', resources: {requests: {cpu: 5m, memory: 500Mi}}}]}}}}
---
{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: virt-api-87fc31c9, namespace: kubevirt, uid: a4a1f4bf-4a34-5efe-be15-a3536ce5f205, ownerReferences: [{apiVersion: apps/v1, kind: Deployment, name: virt-api, uid: 286ebe75-e4e4-56ff-ba31-d63a414122e7, controller: true}]},
 spec: {replicas: 2, selector: {matchLabels: {kubevirt.io: virt-api, pod-template-hash: 87fc31c9}}, template: {metadata: {labels: {kubevirt.io: virt-api, pod-template-hash: 87fc31c9}}, spec: {containers: [{name: virt-api, image: 'quay.io/kubevirt/virt-api:v1.9.0', resources: {requests: {cpu: 5m, memory: 500Mi}}}]}}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: virt-api-87fc31c9-k7x2p, namespace: kubevirt, uid: c6393f29-f25a-5563-80e4-e506689276d9, labels: {kubevirt.io: virt-api, pod-template-hash: 87fc31c9}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: virt-api-87fc31c9, uid: a4a1f4bf-4a34-5efe-be15-a3536ce5f205, controller: true}]},
 spec: {nodeName: node-b, containers: [{name: virt-api, image: 'quay.io/kubevirt/virt-api:v1.9.0', resources: {requests: {cpu: 5m, memory: 500Mi}}}]},
 status: {phase: Running, conditions: [{type: Ready, status: 'True'}], podIP: 10.244.1.20}}
---
{apiVersion: v1, kind: Pod, metadata: {name: virt-api-87fc31c9-m4q9z, namespace: kubevirt, uid: ef7d1099-601b-55cd-b658-47a0da7d90eb, labels: {kubevirt.io: virt-api, pod-template-hash: 87fc31c9}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: virt-api-87fc31c9, uid: a4a1f4bf-4a34-5efe-be15-a3536ce5f205, controller: true}]},
 spec: {nodeName: node-c, containers: [{name: virt-api, image: 'quay.io/kubevirt/virt-api:v1.9.0', resources: {requests: {cpu: 5m, memory: 500Mi}}}]},
 status: {phase: Running, conditions: [{type: Ready, status: 'True'}], podIP: 10.244.2.20}}
---
{apiVersion: v1, kind: Service, metadata: {name: virt-api, namespace: kubevirt, uid: 9da65d2a-e5ed-5d23-b794-a61c86781ccb}, spec: {selector: {kubevirt.io: virt-api}, ports: [{port: 443, targetPort: 8443}]}}
---
{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: virt-api-h5t8w, namespace: kubevirt, uid: 1cff3539-ed53-5b9c-9dec-910ba5abfead, labels: {kubernetes.io/service-name: virt-api}},
 addressType: IPv4, ports: [{port: 8443}], endpoints: [{addresses: [10.244.1.20], conditions: {ready: true}, nodeName: node-b, targetRef: {kind: Pod, namespace: kubevirt, name: virt-api-87fc31c9-k7x2p}}, {addresses: [10.244.2.20], conditions: {ready: true}, nodeName: node-c, targetRef: {kind: Pod, namespace: kubevirt, name: virt-api-87fc31c9-m4q9z}}]}
---
{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: virt-api-validator, uid: ad46dac8-a820-5ef8-b621-8ba2954fd53c},
 webhooks: [{name: virt-launcher-eviction-interceptor.kubevirt.io, failurePolicy: Ignore, sideEffects: NoneOnDryRun, admissionReviewVersions: [v1], clientConfig: {service: {namespace: kubevirt, name: virt-api, path: /launcher-eviction-validate, port: 443}}, rules: [{apiGroups: [''], apiVersions: [v1], operations: ['*'], resources: [pods/eviction]}]}]}
