//! What every object has.

use jiff::Timestamp;
use serde::Deserializer;

use crate::{Kind, Labels, Name};

/// The annotations that are kept. Any other may hold a secret, or a whole copy of its object.
pub mod annotation {
    pub const APP_ARMOR_PREFIX: &str = "container.apparmor.security.beta.kubernetes.io/";
    pub const ARGO_CD_TRACKING: &str = "argocd.argoproj.io/tracking-id";
    /// Set by berth as it reads an autoscaler's Deployment: see [`crate::digest`].
    pub const AUTOSCALER_OPTIONS: &str = "berth/autoscaler-options";
    /// Starts the keys by which Cluster API describes the nodes of a group.
    pub const CAPACITY_PREFIX: &str = "capacity.cluster-autoscaler.kubernetes.io/";
    pub const BIND_COMPLETED: &str = "pv.kubernetes.io/bind-completed";
    pub const DAEMON_SET_GENERATION: &str = "deprecated.daemonset.template.generation";
    pub const DEFAULT_CLASS: &str = "storageclass.kubernetes.io/is-default-class";
    pub const DEFAULT_CLASS_BETA: &str = "storageclass.beta.kubernetes.io/is-default-class";
    pub const DO_NOT_DISRUPT: &str = "karpenter.sh/do-not-disrupt";
    /// Set by `berth drain` on a node while it has that node.
    pub const DRAIN: &str = "berth/drain";
    /// Set by berth as it reads an object: see [`crate::digest`].
    pub const FIELD_HISTORY: &str = "berth/field-history";
    /// Set by berth as it reads a node: see [`crate::digest`].
    pub const HAND_LABELS: &str = "berth/hand-labels";
    pub const HELM_HOOK: &str = "helm.sh/hook";
    /// Set by berth as it reads an object: see [`crate::digest`].
    pub const HOST_FILES: &str = "berth/host-files";
    /// Set by users: the ids of the rules whose findings they accept.
    pub const IGNORE: &str = "berth/ignore";
    /// Not kept, since it is a whole copy of its object.
    pub const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
    /// It marks Cluster Autoscaler's status, whatever that is named.
    pub const LAST_UPDATED: &str = "cluster-autoscaler.kubernetes.io/last-updated";
    /// On a node of Cluster API: the namespace, the name and the kind of its MachineSet or MachinePool.
    pub const MACHINE_NAMESPACE: &str = "cluster.x-k8s.io/cluster-namespace";
    pub const MACHINE_OWNER: &str = "cluster.x-k8s.io/owner-name";
    pub const MACHINE_OWNER_KIND: &str = "cluster.x-k8s.io/owner-kind";
    pub const MIGRATED_PLUGINS: &str = "storage.alpha.kubernetes.io/migrated-plugins";
    pub const MIRROR: &str = "kubernetes.io/config.mirror";
    pub const RANCHER_PORTS: &str = "field.cattle.io/ports";
    pub const REVISION: &str = "deployment.kubernetes.io/revision";
    /// Set by berth on a routed pod: which requests and limits it lacked.
    pub const ROUTED_MISSING: &str = "berth/missing-resources";
    /// Set by berth on a routed pod: what was added to its spec, so that it can be taken back.
    pub const ROUTED_ADDED: &str = "berth/added";
    pub const SAFE_TO_EVICT: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict";
    pub const SAFE_TO_EVICT_VOLUMES: &str = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes";
    pub const SCALE_DOWN_DISABLED: &str = "cluster-autoscaler.kubernetes.io/scale-down-disabled";
    pub const SECCOMP_PREFIXES: [&str; 2] =
        ["seccomp.security.alpha.kubernetes.io/pod", "container.seccomp.security.alpha.kubernetes.io/"];
    pub const SELECTED_NODE: &str = "volume.kubernetes.io/selected-node";
    pub const STORAGE_CLASS_BETA: &str = "volume.beta.kubernetes.io/storage-class";
    /// Set by berth on a workload that a later input replaced: `true` if its template differs in what berth reads,
    /// so that its pods are all out of date, and otherwise `false`. A NodePool has it if its spec differs.
    pub const TEMPLATE_EDITED: &str = "berth/template-edited";

    pub(super) const KEPT: &[&str] = &[
        ARGO_CD_TRACKING,
        AUTOSCALER_OPTIONS,
        BIND_COMPLETED,
        DAEMON_SET_GENERATION,
        DEFAULT_CLASS,
        DEFAULT_CLASS_BETA,
        DO_NOT_DISRUPT,
        DRAIN,
        FIELD_HISTORY,
        HAND_LABELS,
        HELM_HOOK,
        HOST_FILES,
        IGNORE,
        LAST_UPDATED,
        MACHINE_NAMESPACE,
        MACHINE_OWNER,
        MACHINE_OWNER_KIND,
        MIGRATED_PLUGINS,
        MIRROR,
        RANCHER_PORTS,
        REVISION,
        ROUTED_ADDED,
        ROUTED_MISSING,
        SAFE_TO_EVICT,
        SAFE_TO_EVICT_VOLUMES,
        SCALE_DOWN_DISABLED,
        SELECTED_NODE,
        STORAGE_CLASS_BETA,
        TEMPLATE_EDITED,
    ];

    /// Whether an annotation bears on Pod Security.
    pub(crate) fn is_security_profile(key: &str) -> bool {
        key.starts_with(APP_ARMOR_PREFIX) || SECCOMP_PREFIXES.iter().any(|prefix| key.starts_with(prefix))
    }
}

/// Labels with a meaning in Kubernetes.
pub mod label {
    pub const ARCH: &str = "kubernetes.io/arch";
    pub const CONTROLLER_REVISION_HASH: &str = "controller-revision-hash";
    pub const HOSTNAME: &str = "kubernetes.io/hostname";
    pub const INSTANCE_TYPE: &str = "node.kubernetes.io/instance-type";
    pub const NAMESPACE_NAME: &str = "kubernetes.io/metadata.name";
    pub const OS: &str = "kubernetes.io/os";
    pub const POD_TEMPLATE_GENERATION: &str = "pod-template-generation";
    pub const POD_TEMPLATE_HASH: &str = "pod-template-hash";
    pub const REGION: &str = "topology.kubernetes.io/region";
    pub const REGION_BETA: &str = "failure-domain.beta.kubernetes.io/region";
    pub const ROLLOUT_TEMPLATE_HASH: &str = "rollouts-pod-template-hash";
    /// Set by berth on a routed pod: the mode in which it was routed.
    pub const ROUTED: &str = "berth/routed";
    /// Set by `berth drain` while it has raised a count: `1-to-2`, and the uid of the node that it is for.
    pub const SURGED: &str = "berth/surged";
    pub const SURGED_FOR: &str = "berth/surged-for";
    pub const ZONE: &str = "topology.kubernetes.io/zone";
    pub const ZONE_BETA: &str = "failure-domain.beta.kubernetes.io/zone";

    /// The label in which a workload's pods have the hash of their template.
    pub fn revision_of(kind: crate::Kind) -> &'static str {
        match kind {
            crate::Kind::Deployment => POD_TEMPLATE_HASH,
            crate::Kind::Rollout => ROLLOUT_TEMPLATE_HASH,
            _ => CONTROLLER_REVISION_HASH,
        }
    }

    /// The zone that a node's labels name.
    pub fn zone_in(labels: &crate::Labels) -> Option<&crate::Name> {
        labels.get(ZONE).or_else(|| labels.get(ZONE_BETA))
    }
}

api_structs! {
    pub struct ObjectMeta {
        pub name: Name,
        pub generate_name: Name,
        pub namespace: Name,
        pub uid: Name,
        pub labels: Labels,
        #[serde(deserialize_with = "kept_annotations")]
        pub annotations: Labels,
        pub owner_references: Vec<OwnerReference>,
        pub creation_timestamp: Option<Timestamp>,
        pub deletion_timestamp: Option<Timestamp>,
        pub finalizers: Vec<Name>,
    }

    pub struct OwnerReference {
        pub api_version: Name,
        pub kind: Name,
        pub name: Name,
        pub uid: Name,
        pub controller: bool,
    }

    /// Something of which only the name matters.
    pub struct Named {
        pub name: Name,
    }

    pub struct Namespace {
        pub metadata: ObjectMeta,
    }
}

fn kept_annotations<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Labels, D::Error> {
    Labels::deserialize_only(deserializer, |key| {
        annotation::KEPT.contains(&key)
            || annotation::is_security_profile(key)
            || key.starts_with(annotation::CAPACITY_PREFIX)
    })
}

impl ObjectMeta {
    /// Whether the object comes from an API server. One that does not is a manifest, still to be admitted.
    pub fn is_stored(&self) -> bool {
        !self.uid.is_empty() || self.creation_timestamp.is_some()
    }

    /// Drops all but what says which object it is.
    pub(crate) fn keep_identity(&mut self) {
        let Self { name, namespace, uid, creation_timestamp, .. } = std::mem::take(self);
        *self = Self { name, namespace, uid, creation_timestamp, ..Self::default() };
    }

    pub fn is_terminating(&self) -> bool {
        self.deletion_timestamp.is_some()
    }

    /// Marks a simulated deletion. When it began is of no account.
    pub fn begin_deletion(&mut self) {
        self.deletion_timestamp.get_or_insert(Timestamp::UNIX_EPOCH);
    }

    pub fn controller(&self) -> Option<&OwnerReference> {
        self.owner_references.iter().find(|owner| owner.controller)
    }

    /// What would put the object back after an edit. Some operators own their objects without controlling them.
    pub fn keeper(&self) -> Option<&OwnerReference> {
        self.controller().or_else(|| self.owner_references.iter().find(|owner| owner.known_kind().is_none()))
    }

    /// `namespace/name`, or the name alone outside a namespace.
    pub fn qualified_name(&self) -> String {
        if self.namespace.is_empty() { self.name.to_string() } else { format!("{}/{}", self.namespace, self.name) }
    }

    /// The reference by which this object controls another.
    pub fn as_controller(&self, kind: Kind) -> OwnerReference {
        OwnerReference {
            api_version: Name::new_static(kind.api_version()),
            kind: Name::new_static(kind.name()),
            name: self.name.clone(),
            uid: self.uid.clone(),
            controller: true,
        }
    }
}

impl OwnerReference {
    /// The owner's kind, unless it is a custom one.
    pub fn known_kind(&self) -> Option<Kind> {
        Kind::of(&self.api_version, &self.kind)
    }
}
