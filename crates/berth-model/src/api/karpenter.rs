//! Karpenter's pools, its claims for nodes, and the node classes of its providers.

use jiff::{SignedDuration, Timestamp};

use super::{Condition, Message, ObjectMeta, Requirement, Taint, annotation};
use crate::{Kind, Labels, Name, ObjectRef, Quantity, ResourceList};

api_enums! {
    pub enum PoolOperator { In, NotIn, Exists, DoesNotExist, Gt, Lt, Gte, Lte }

    pub enum ConsolidationPolicy {
        #[serde(alias = "WhenUnderutilized")]
        WhenEmptyOrUnderutilized,
        WhenEmpty,
        Balanced,
        #[serde(other)]
        Unknown,
    }

    pub enum DisruptionReason {
        Empty,
        Drifted,
        Underutilized,
        #[serde(other)]
        Unknown,
    }
}

api_structs! {
    pub struct NodePool {
        pub metadata: ObjectMeta,
        pub spec: NodePoolSpec,
        pub status: NodePoolStatus,
    }

    pub struct NodePoolSpec {
        pub template: NodeClaimTemplate,
        pub limits: ResourceList,
        pub weight: i32,
        /// Set for a static pool.
        pub replicas: Option<u32>,
        pub disruption: Disruption,
    }

    pub struct NodePoolStatus {
        pub conditions: Vec<TimedCondition>,
    }

    pub struct NodeClaimTemplate {
        pub metadata: NodeClaimTemplateMeta,
        pub spec: NodeClaimSpec,
    }

    pub struct NodeClaimTemplateMeta {
        pub labels: Labels,
    }

    pub struct Disruption {
        pub consolidation_policy: ConsolidationPolicy,
        pub consolidate_after: Period,
        /// Absent stands for one budget of 10%.
        pub budgets: Option<Vec<NodeBudget>>,
    }

    /// How many of a pool's nodes may be disrupted at a time.
    pub struct NodeBudget {
        pub nodes: Name,
        pub schedule: Name,
        pub duration: Period,
        pub reasons: Vec<DisruptionReason>,
    }

    pub struct NodeClaim {
        pub metadata: ObjectMeta,
        pub spec: NodeClaimSpec,
        pub status: NodeClaimStatus,
    }

    pub struct NodeClaimSpec {
        pub requirements: Vec<PoolRequirement>,
        pub taints: Vec<Taint>,
        pub node_class_ref: NodeClassRef,
        pub expire_after: Period,
        pub termination_grace_period: Period,
    }

    pub struct PoolRequirement {
        pub key: Name,
        pub operator: PoolOperator,
        pub values: Vec<Name>,
        pub min_values: Option<usize>,
    }

    pub struct NodeClassRef {
        pub group: Name,
        pub kind: Name,
        pub name: Name,
    }

    pub struct NodeClaimStatus {
        pub node_name: Name,
        pub capacity: ResourceList,
        pub allocatable: ResourceList,
        pub last_pod_event_time: Option<Timestamp>,
        pub conditions: Vec<TimedCondition>,
    }

    pub struct TimedCondition {
        #[serde(rename = "type")]
        pub kind: Name,
        pub status: Name,
        pub reason: Name,
        pub message: Message,
        pub last_transition_time: Option<Timestamp>,
    }

    pub struct Ec2NodeClass {
        pub metadata: ObjectMeta,
        pub spec: NodeClassSpec,
        pub status: NodeClassStatus,
    }

    pub struct AutoModeNodeClass {
        pub metadata: ObjectMeta,
        pub spec: NodeClassSpec,
        pub status: NodeClassStatus,
    }

    pub struct AksNodeClass {
        pub metadata: ObjectMeta,
        pub spec: NodeClassSpec,
        pub status: NodeClassStatus,
    }

    /// The union of the providers' specs; each sets its own fields. User data and roles are never read.
    pub struct NodeClassSpec {
        pub kubelet: KubeletSettings,
        pub ami_family: Name,
        pub ami_selector_terms: Vec<ImageSelector>,
        pub block_device_mappings: Vec<BlockDevice>,
        pub instance_store_policy: Name,
        pub ephemeral_storage: EphemeralStorage,
        pub max_pods: Option<i64>,
        #[serde(rename = "osDiskSizeGB")]
        pub os_disk_size_gb: Option<i64>,
    }

    pub struct KubeletSettings {
        pub max_pods: Option<i64>,
        pub pods_per_core: Option<i64>,
        pub kube_reserved: ResourceList,
        pub system_reserved: ResourceList,
        pub eviction_hard: Labels,
    }

    pub struct ImageSelector {
        pub alias: Name,
    }

    pub struct BlockDevice {
        pub device_name: Name,
        pub root_volume: bool,
        pub ebs: BlockVolume,
    }

    pub struct BlockVolume {
        pub volume_size: Option<Quantity>,
    }

    pub struct EphemeralStorage {
        pub size: Option<Quantity>,
    }

    pub struct NodeClassStatus {
        pub subnets: Vec<Subnet>,
        pub amis: Vec<Image>,
        pub conditions: Vec<TimedCondition>,
    }

    pub struct Subnet {
        pub zone: Name,
        #[serde(rename = "zoneID")]
        pub zone_id: Name,
    }

    pub struct Image {
        pub requirements: Vec<Requirement>,
    }
}

/// A length of time as Go writes it, such as `1h30m`, or `Never`. It is empty if it is not set.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
#[serde(transparent)]
pub struct Period(pub Name);

impl Period {
    pub fn is_never(&self) -> bool {
        self.0 == "Never"
    }

    pub fn duration(&self) -> Option<SignedDuration> {
        self.0.parse().ok()
    }
}

impl TimedCondition {
    pub const CONSOLIDATABLE: &str = "Consolidatable";
    pub const DRIFTED: &str = "Drifted";
    pub const INITIALIZED: &str = "Initialized";
    pub const LAUNCHED: &str = "Launched";
    pub const REGISTERED: &str = "Registered";
    pub const REGISTRATION_HEALTHY: &str = "NodeRegistrationHealthy";

    pub fn is_true(&self) -> bool {
        self.status == "True"
    }

    pub fn is_false(&self) -> bool {
        self.status == "False"
    }

    /// What a condition says while all is well is of no use.
    pub(crate) fn normalize_all(conditions: &mut [Self]) {
        for condition in conditions.iter_mut().filter(|condition| condition.is_true()) {
            condition.message = Message::default();
        }
    }
}

impl NodePool {
    /// The label that names a node's pool, and a claim's.
    pub const LABEL: &str = "karpenter.sh/nodepool";

    pub fn name(&self) -> &Name {
        &self.metadata.name
    }

    pub fn reference(&self) -> ObjectRef {
        ObjectRef::new(Kind::NodePool, &self.metadata)
    }

    pub fn condition(&self, kind: &str) -> Option<&TimedCondition> {
        self.status.conditions.iter().find(|condition| condition.kind == kind)
    }

    /// Whether Karpenter has yet to see this spec, so that nothing which it has said is about it.
    pub fn is_from_manifest(&self) -> bool {
        !self.metadata.is_stored() || self.metadata.annotations.contains(annotation::TEMPLATE_EDITED)
    }

    /// Records whether it differs from the version that Karpenter has seen.
    pub fn mark_as_replacing(&mut self, earlier: &Self) {
        if self.spec.with_defaults() != earlier.spec.with_defaults() {
            self.metadata.annotations.insert(annotation::TEMPLATE_EDITED, "true");
        }
        let keeps_class = self.spec.template.spec.node_class_ref == earlier.spec.template.spec.node_class_ref;
        self.status = earlier.status.clone();
        if !keeps_class {
            self.status.conditions.retain(|condition| condition.kind == Condition::READY && condition.is_true());
        }
    }
}

impl NodePoolSpec {
    /// Its budgets, or the one that the API server gives a pool without any.
    pub fn budgets(&self) -> Vec<NodeBudget> {
        let default = || vec![NodeBudget { nodes: "10%".into(), ..NodeBudget::default() }];
        self.disruption.budgets.clone().unwrap_or_else(default)
    }

    fn with_defaults(&self) -> Self {
        let mut spec = self.clone();
        spec.disruption.budgets = Some(self.budgets());
        for (period, default) in
            [(&mut spec.disruption.consolidate_after, "0s"), (&mut spec.template.spec.expire_after, "720h")]
        {
            if period.0.is_empty() {
                period.0 = default.into();
            }
        }
        spec
    }
}

impl NodeClaim {
    pub fn name(&self) -> &Name {
        &self.metadata.name
    }

    pub fn pool(&self) -> Option<&Name> {
        self.metadata.labels.get(NodePool::LABEL)
    }

    pub fn condition(&self, kind: &str) -> Option<&TimedCondition> {
        self.status.conditions.iter().find(|condition| condition.kind == kind)
    }

    /// Whether the condition of this type holds.
    pub fn is(&self, kind: &str) -> bool {
        self.condition(kind).is_some_and(TimedCondition::is_true)
    }
}
