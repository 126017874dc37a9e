//! A cause as it is told. Its JSON is a public interface: add keys, never change them.

use berth_model::api::Namespace;
use berth_model::{Cluster, Name, OwnerRef, PodRef};
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use crate::cause::Fate;
use crate::remedy::Remedy;
use crate::words::kubectl_name;

/// One thing to change, with the pods that it holds up.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct CauseAnswer {
    /// What kind of thing it is.
    pub kind: CauseKind,
    /// The object to change. It is null for a lack of room.
    pub object: Option<OwnerRef>,
    /// The pods, sorted.
    pub pods: Vec<PodRef>,
    /// Why it holds up one of them, as a clause.
    pub message: String,
    /// With `--team-label`, the value of that label on the object's namespace.
    pub team: Option<Name>,
    /// What removes this cause, the one to take first.
    pub remedies: Vec<Remedy>,
    /// What it does to each pod.
    #[serde(skip)]
    pub harms: Vec<Harm>,
}

/// What kind of thing a cause is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum CauseKind {
    /// A disruption budget refuses an eviction.
    Budget,
    /// Something else refuses it.
    EvictionDenied,
    /// An operator keeps its pods.
    Operator,
    /// Replacements go back to their node.
    Returns,
    /// Pods do not end.
    Lingers,
    /// Pods are not created.
    NotCreated,
    /// Pods find no node.
    NotPlaced,
    /// Pods do not start on their node.
    NotStarted,
    /// The nodes that remain are too full for the pods of several workloads.
    Room,
    /// An admission webhook is down.
    Webhook,
    /// A pod has Karpenter's `do-not-disrupt`.
    Protected,
}

/// What a cause does to one pod.
#[derive(Clone, Debug)]
pub struct Harm {
    /// The pod.
    pub pod: PodRef,
    /// Its node today, if that matters.
    pub node: Option<Name>,
    /// What happens to it.
    pub fate: Fate,
    /// Why, as a clause.
    pub message: String,
}

impl CauseAnswer {
    /// Without a team, and without remedies.
    pub(crate) fn new(kind: CauseKind, object: Option<OwnerRef>, harms: Vec<Harm>) -> Self {
        Self {
            kind,
            object,
            pods: harms.iter().map(|harm| harm.pod.clone()).sorted_by_cached_key(ToString::to_string).dedup().collect(),
            message: harms.first().map(|harm| harm.message.clone()).unwrap_or_default(),
            team: None,
            remedies: vec![],
            harms,
        }
    }

    /// Takes its team from this label of its namespace.
    #[must_use]
    pub(crate) fn with_team(self, cluster: &Cluster, label: Option<&str>) -> Self {
        let namespace = self.object.as_ref().and_then(|object| cluster.get::<Namespace>(&object.namespace));
        let team = namespace.zip(label).and_then(|(namespace, label)| namespace.metadata.labels.get(label));
        Self { team: team.cloned(), ..self }
    }

    /// What a sentence calls it.
    pub fn title(&self) -> String {
        match &self.object {
            None => "a lack of room on the nodes that remain".into(),
            Some(object) if object.namespace.is_empty() => kubectl_name(object),
            Some(object) => format!("{} in namespace {}", kubectl_name(object), object.namespace),
        }
    }
}
