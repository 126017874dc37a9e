//! The table of the kinds that berth reads. Everything that lists kinds is made from it.

/// Hands every row to another macro, in the order of a snapshot.
///
/// A row has the kind, its type in [`crate::api`], its API version, its plural and short names, its scope, and whether
/// it is required. A kind in the form `Kind as Workload` shares that type with the other workloads.
/// `named` gives the name in the API, where several groups use the same one.
///
/// **A new kind must be `Optional` or an `AddOn`.** Holders of an earlier role may not list it, and earlier snapshots lack it.
macro_rules! kind_table {
    ($reader:ident) => {
        $reader! {
            Namespace(Namespace), "v1", "namespaces", ["ns"], Cluster, Required;
            Node(Node), "v1", "nodes", ["no"], Cluster, Required;
            Pod(Pod), "v1", "pods", ["po"], Namespaced, Required;
            Deployment as Workload, "apps/v1", "deployments", ["deploy"], Namespaced, Required;
            ReplicaSet as Workload, "apps/v1", "replicasets", ["rs"], Namespaced, Required;
            StatefulSet as Workload, "apps/v1", "statefulsets", ["sts"], Namespaced, Required;
            DaemonSet as Workload, "apps/v1", "daemonsets", ["ds"], Namespaced, Required;
            ReplicationController as Workload, "v1", "replicationcontrollers", ["rc"], Namespaced, Required;
            Job as Workload, "batch/v1", "jobs", [], Namespaced, Required;
            CronJob as Workload, "batch/v1", "cronjobs", ["cj"], Namespaced, Required;
            PodDisruptionBudget(PodDisruptionBudget), "policy/v1", "poddisruptionbudgets", ["pdb"], Namespaced, Required;
            HorizontalPodAutoscaler(HorizontalPodAutoscaler), "autoscaling/v2", "horizontalpodautoscalers", ["hpa"], Namespaced, Required;
            PersistentVolumeClaim(PersistentVolumeClaim), "v1", "persistentvolumeclaims", ["pvc"], Namespaced, Required;
            PersistentVolume(PersistentVolume), "v1", "persistentvolumes", ["pv"], Cluster, Required;
            StorageClass(StorageClass), "storage.k8s.io/v1", "storageclasses", ["sc"], Cluster, Required;
            CSINode(CsiNode), "storage.k8s.io/v1", "csinodes", [], Cluster, Required;
            CSIDriver(CsiDriver), "storage.k8s.io/v1", "csidrivers", [], Cluster, Required;
            CSIStorageCapacity(CsiStorageCapacity), "storage.k8s.io/v1", "csistoragecapacities", [], Namespaced, Required;
            VolumeAttachment(VolumeAttachment), "storage.k8s.io/v1", "volumeattachments", [], Cluster, Required;
            LimitRange(LimitRange), "v1", "limitranges", ["limits"], Namespaced, Required;
            ResourceQuota(ResourceQuota), "v1", "resourcequotas", ["quota"], Namespaced, Required;
            PriorityClass(PriorityClass), "scheduling.k8s.io/v1", "priorityclasses", ["pc"], Cluster, Required;
            RuntimeClass(RuntimeClass), "node.k8s.io/v1", "runtimeclasses", [], Cluster, Required;
            ServiceAccount(ServiceAccount), "v1", "serviceaccounts", ["sa"], Namespaced, Optional;
            ConfigMap(ConfigMap), "v1", "configmaps", ["cm"], Namespaced, Optional;
            Service(Service), "v1", "services", ["svc"], Namespaced, Optional;
            MutatingWebhookConfiguration(MutatingWebhookConfiguration), "admissionregistration.k8s.io/v1", "mutatingwebhookconfigurations", [], Cluster, Optional;
            ValidatingWebhookConfiguration(ValidatingWebhookConfiguration), "admissionregistration.k8s.io/v1", "validatingwebhookconfigurations", [], Cluster, Optional;
            Event(Event), "v1", "events", ["ev"], Namespaced, Optional;
            NodePool(NodePool), "karpenter.sh/v1", "nodepools", [], Cluster, AddOn;
            NodeClaim(NodeClaim), "karpenter.sh/v1", "nodeclaims", [], Cluster, AddOn;
            EC2NodeClass(Ec2NodeClass), "karpenter.k8s.aws/v1", "ec2nodeclasses", [], Cluster, AddOn;
            NodeClass(AutoModeNodeClass), "eks.amazonaws.com/v1", "nodeclasses", [], Cluster, AddOn;
            AKSNodeClass(AksNodeClass), "karpenter.azure.com/v1beta1", "aksnodeclasses", [], Cluster, AddOn;
            MachineDeployment(MachineDeployment), "cluster.x-k8s.io/v1beta1", "machinedeployments", [], Namespaced, AddOn;
            MachineSet(MachineSet), "cluster.x-k8s.io/v1beta1", "machinesets", [], Namespaced, AddOn;
            MachinePool(MachinePool), "cluster.x-k8s.io/v1beta1", "machinepools", [], Namespaced, AddOn;
            DeviceClass(DeviceClass), "resource.k8s.io/v1", "deviceclasses", [], Cluster, AddOn;
            ResourceSlice(ResourceSlice), "resource.k8s.io/v1", "resourceslices", [], Cluster, AddOn;
            ResourceClaim(ResourceClaim), "resource.k8s.io/v1", "resourceclaims", [], Namespaced, AddOn;
            ResourceClaimTemplate(ResourceClaimTemplate), "resource.k8s.io/v1", "resourceclaimtemplates", [], Namespaced, AddOn;
            DeviceTaintRule(DeviceTaintRule), "resource.k8s.io/v1", "devicetaintrules", [], Cluster, AddOn;
            Rollout as Workload, "argoproj.io/v1alpha1", "rollouts", ["rollout.argoproj.io", "ro"], Namespaced, AddOn;
            CloneSet as Workload, "apps.kruise.io/v1alpha1", "clonesets", ["cloneset", "clone"], Namespaced, AddOn;
            AdvancedStatefulSet as Workload named "StatefulSet", "apps.kruise.io/v1beta1", "statefulsets", ["asts"], Namespaced, AddOn;
            AdvancedDaemonSet as Workload named "DaemonSet", "apps.kruise.io/v1alpha1", "daemonsets", ["ads"], Namespaced, AddOn;
            LonghornReplica(LonghornReplica) named "Replica", "longhorn.io/v1beta2", "replicas", ["replica.longhorn.io"], Namespaced, AddOn;
            LonghornVolume(LonghornVolume) named "Volume", "longhorn.io/v1beta2", "volumes", ["volume.longhorn.io"], Namespaced, AddOn;
            LonghornSetting(LonghornSetting) named "Setting", "longhorn.io/v1beta2", "settings", ["setting.longhorn.io"], Namespaced, AddOn;
            KubeVirt(KubeVirt), "kubevirt.io/v1", "kubevirts", [], Namespaced, AddOn;
            VirtualMachineInstance(VirtualMachineInstance), "kubevirt.io/v1", "virtualmachineinstances", ["vmi"], Namespaced, AddOn;
            Postgresql(Postgresql) named "postgresql", "acid.zalan.do/v1", "postgresqls", [], Namespaced, AddOn;
        }
    };
}

pub(crate) use kind_table;
