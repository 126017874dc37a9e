//! The controllers that make pods from a template, as one type.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    IntOrPercent, LabelSelector, Message, Named, ObjectMeta, PersistentVolumeClaim, PodSpec, ScaleTarget, annotation,
};
use crate::{DeclaredKind, Edit, Field, Kind, Labels, Name, ObjectRef};

api_enums! {
    pub enum StrategyType {
        #[serde(rename = "")]
        Unset,
        RollingUpdate,
        Recreate,
        OnDelete,
        #[serde(other)]
        Unknown,
    }

    pub enum PodManagementPolicy {
        #[serde(rename = "")]
        Unset,
        OrderedReady,
        Parallel,
        #[serde(other)]
        Unknown,
    }

    pub enum ExitCodeOperator {
        #[serde(rename = "")]
        Unset,
        In,
        NotIn,
        #[serde(other)]
        Unknown,
    }

    pub enum FailureAction {
        #[serde(rename = "")]
        Unset,
        Count,
        Ignore,
        FailIndex,
        FailJob,
        #[serde(other)]
        Unknown,
    }
}

api_structs! {
    /// An object of any of [`Kind::workloads`].
    pub struct Workload {
        #[serde(skip)]
        pub kind: Kind,
        pub metadata: ObjectMeta,
        pub spec: WorkloadSpec,
        pub status: WorkloadStatus,
    }

    /// The union of the workloads' specs; each kind sets its own fields.
    pub struct WorkloadSpec {
        pub replicas: Option<u32>,
        pub selector: Option<WorkloadSelector>,
        pub template: PodTemplate,
        pub strategy: Strategy,
        pub update_strategy: Strategy,
        pub volume_claim_templates: Vec<PersistentVolumeClaim>,
        pub pod_management_policy: PodManagementPolicy,
        pub ordinals: Ordinals,
        pub parallelism: Option<u32>,
        pub completions: Option<u32>,
        pub backoff_limit: Option<u32>,
        pub backoff_limit_per_index: Option<u32>,
        pub pod_failure_policy: FailurePolicy,
        pub suspend: bool,
        pub paused: bool,
        pub job_template: Option<Box<JobTemplate>>,
        /// A Rollout can take its template from a Deployment.
        pub workload_ref: Option<Box<ScaleTarget>>,
        /// The ordinals that OpenKruise's StatefulSet leaves out.
        pub reserve_ordinals: Vec<usize>,
    }

    pub struct FailurePolicy {
        pub rules: Vec<FailureRule>,
    }

    pub struct FailureRule {
        pub action: FailureAction,
        pub on_pod_conditions: Vec<WorkloadCondition>,
        pub on_exit_codes: ExitCodes,
    }

    pub struct ExitCodes {
        pub container_name: Name,
        pub operator: ExitCodeOperator,
        pub values: Vec<i32>,
    }

    pub struct JobTemplate {
        pub spec: WorkloadSpec,
    }

    pub struct PodTemplate {
        pub metadata: ObjectMeta,
        pub spec: PodSpec,
    }

    pub struct Strategy {
        #[serde(rename = "type")]
        pub kind: StrategyType,
        pub rolling_update: RollingUpdate,
        /// A Rollout has one of these two.
        pub canary: Option<RollingUpdate>,
        pub blue_green: Option<Named>,
        /// A CloneSet has its limits here.
        pub max_surge: Option<IntOrPercent>,
        pub max_unavailable: Option<IntOrPercent>,
    }

    pub struct RollingUpdate {
        pub max_surge: Option<IntOrPercent>,
        pub max_unavailable: Option<IntOrPercent>,
        pub partition: Option<u32>,
    }

    pub struct Ordinals {
        pub start: u32,
    }

    pub struct WorkloadStatus {
        pub update_revision: Name,
        pub desired_number_scheduled: usize,
        pub succeeded: u32,
        pub failed: u32,
        pub conditions: Vec<WorkloadCondition>,
    }

    pub struct WorkloadCondition {
        #[serde(rename = "type")]
        pub kind: Name,
        pub status: Name,
        pub reason: Name,
        /// Kept only where it tells what could not be created.
        pub message: Message,
    }
}

impl WorkloadCondition {
    /// Whether it says that a pod or a ReplicaSet was refused.
    pub fn is_of_creation(&self) -> bool {
        (self.status == "True" && self.reason == "FailedCreate") || self.reason == "ReplicaSetCreateError"
    }
}

/// A ReplicationController selects by a plain map, the others by a label selector.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(untagged, expecting = "expected a label selector")]
pub enum WorkloadSelector {
    Map(Labels),
    Selector(LabelSelector),
}

impl Workload {
    /// The condition of a controller whose pods are refused.
    pub const REPLICA_FAILURE: &str = "ReplicaFailure";

    pub fn name(&self) -> &Name {
        &self.metadata.name
    }

    pub fn reference(&self) -> ObjectRef {
        ObjectRef::new(self.kind, &self.metadata)
    }

    /// The spec that holds the pod template: a CronJob's is one level down.
    pub fn pod_owner_spec(&self) -> &WorkloadSpec {
        self.spec.job_template.as_ref().map_or(&self.spec, |job| &job.spec)
    }

    pub fn template(&self) -> &PodTemplate {
        &self.pod_owner_spec().template
    }

    /// Where the pod template is.
    pub fn template_field(&self) -> Field {
        Field::new(match self.kind {
            Kind::Declared(declared) => &declared.declaration().template,
            _ if self.spec.job_template.is_some() => "spec.jobTemplate.spec.template",
            _ => "spec.template",
        })
    }

    /// Where the number of replicas is.
    pub fn replicas_field(&self) -> Field {
        Field::new(match self.kind {
            Kind::Declared(declared) => &declared.declaration().replicas,
            _ => "spec.replicas",
        })
    }

    /// The Deployment in which a Rollout's template is written, if it is not in the Rollout.
    pub fn template_source(&self) -> Option<ObjectRef> {
        let name = self.spec.workload_ref.as_ref()?.name.clone();
        Some(ObjectRef { kind: Kind::Deployment, namespace: self.metadata.namespace.clone(), name })
    }

    pub(crate) fn with_template_of(&self, source: &Self) -> Self {
        let mut follower = self.clone();
        follower.spec.template = source.template().clone();
        follower.spec.selector = self.spec.selector.clone().or_else(|| source.spec.selector.clone());
        if source.is_edited() == Some(true) {
            follower.metadata.annotations.insert(annotation::TEMPLATE_EDITED, "true");
        }
        follower
    }

    /// The fields of a declared workload, each where its own kind has it.
    pub(crate) fn in_layout_of(&self, declared: DeclaredKind) -> Value {
        let mut object = json!({"metadata": self.metadata});
        let mut edits = vec![Edit::set(Field::new(&declared.declaration().template), self.template())];
        edits.extend(self.spec.replicas.map(|replicas| Edit::set(self.replicas_field(), replicas)));
        // Both were read from such fields, so they fit.
        let _ = Edit::apply_all(&edits, &mut object);
        object
    }

    /// For a StatefulSet, the ordinals of its replicas, in rising order.
    pub fn ordinals(&self) -> impl Iterator<Item = usize> {
        let all = self.spec.ordinals.start as usize..;
        all.filter(|ordinal| !self.spec.reserve_ordinals.contains(ordinal)).take(self.replicas())
    }

    /// Whether one is among them.
    pub fn has_ordinal(&self, ordinal: usize) -> bool {
        let (start, reserved) = (self.spec.ordinals.start as usize, &self.spec.reserve_ordinals);
        let earlier =
            (start..ordinal).len().saturating_sub(reserved.iter().filter(|n| (start..ordinal).contains(n)).count());
        ordinal >= start && !reserved.contains(&ordinal) && earlier < self.replicas()
    }

    pub fn template_mut(&mut self) -> &mut PodTemplate {
        match &mut self.spec.job_template {
            Some(job) => &mut job.spec.template,
            None => &mut self.spec.template,
        }
    }

    /// `None` unless a later input replaced the workload; then, whether its template is seen to differ.
    pub fn is_edited(&self) -> Option<bool> {
        self.metadata.annotations.get(annotation::TEMPLATE_EDITED).map(|value| value == "true")
    }

    /// The Deployment or its like that has made this ReplicaSet, or the CronJob that has made this Job.
    /// Any other owner is an operator, whose own template says nothing of these pods.
    pub fn parent(&self) -> Option<ObjectRef> {
        let owner = self.metadata.controller()?;
        let kind = owner.known_kind()?;
        if matches!((self.kind, kind.acts_as()), (Kind::ReplicaSet, Kind::Deployment) | (Kind::Job, Kind::CronJob)) {
            Some(ObjectRef { kind, namespace: self.metadata.namespace.clone(), name: owner.name.clone() })
        } else {
            None
        }
    }

    /// Whether the pods that an earlier version has made are out of date under this one.
    pub fn is_edit_of(&self, earlier: &Self) -> bool {
        self.template() != earlier.template() || earlier.is_edited() == Some(true)
    }

    /// Records what [`Self::is_edited`] tells.
    pub fn mark_as_replacing(&mut self, earlier: &Self) {
        let is_edited = self.is_edit_of(earlier);
        self.metadata.annotations.insert(annotation::TEMPLATE_EDITED, is_edited.to_string());
    }

    /// Whether it is new or was replaced by a later input, so that its controller has yet to act on it.
    pub fn is_from_manifest(&self) -> bool {
        self.is_edited().is_some() || !self.metadata.is_stored()
    }

    /// For a StatefulSet, the lowest ordinal that a rolling update reaches.
    pub fn first_updated_ordinal(&self) -> usize {
        self.spec.ordinals.start as usize
            + self.spec.update_strategy.rolling_update.partition.unwrap_or_default() as usize
    }

    /// For a Job that has ended, its `Complete` or `Failed` condition.
    pub fn ending(&self) -> Option<&WorkloadCondition> {
        self.condition("Complete").or(self.condition("Failed"))
    }

    /// The condition of this type, if it holds.
    pub fn condition(&self, kind: &str) -> Option<&WorkloadCondition> {
        self.status.conditions.iter().find(|condition| condition.kind == kind && condition.status == "True")
    }

    /// How many pods the workload wants at once; for a CronJob, in each run. Meaningless for a DaemonSet.
    pub fn replicas(&self) -> usize {
        let spec = self.pod_owner_spec();
        let count = match self.kind {
            Kind::Job if self.ending().is_some() => 0,
            Kind::Job | Kind::CronJob => {
                let remaining = spec.completions.map_or(u32::MAX, |all| all.saturating_sub(self.status.succeeded));
                spec.parallelism.unwrap_or(1).min(remaining)
            }
            _ => spec.replicas.unwrap_or(1),
        };
        count as usize
    }

    /// The same, but for a DaemonSet what its controller has last reported.
    pub fn wanted_pods(&self) -> usize {
        if self.kind.acts_as() == Kind::DaemonSet { self.status.desired_number_scheduled } else { self.replicas() }
    }

    pub(crate) fn normalize(&mut self, kind: Kind) {
        self.kind = kind;
        for condition in self.status.conditions.iter_mut().filter(|condition| !condition.is_of_creation()) {
            condition.message = Message::default();
        }
        self.template_mut().spec.normalize();
    }
}
