//! Why an autoscaler keeps a node. The JSON is a public interface: add keys, never change them.

use std::sync::Arc;

use berth_engine::autoscaler::{Autoscaler, Autoscalers, Hold, Method, PodHold, Removal};
use berth_engine::caveat::{self, Subject};
use berth_engine::schedule::{NodeInfo, State};
use berth_model::api::Pod;
use berth_model::{Name, PodRef};
use itertools::Itertools;
use jiff::Timestamp;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use crate::caveat::{Remark, remarks};
use crate::explain::{removal, scale_up};
use crate::launched::Launched;
use crate::remedy::{self, Remedy};
use crate::words::{count, list};

/// Whether an autoscaler would remove a node.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NodeAnswer {
    /// The node.
    pub node: Name,
    /// The autoscaler that manages it.
    pub autoscaler: Option<Autoscaler>,
    /// Its pool or group.
    pub group: Option<Name>,
    /// Whether the autoscaler would remove it. It is null if that cannot be told, or if the cluster has no autoscaler.
    pub removable: Option<bool>,
    /// The way in which it would go.
    pub method: Option<Method>,
    /// The answer, as a clause whose subject is the node.
    pub summary: String,
    /// The pods that keep it, sorted.
    pub blocking_pods: Vec<PodRef>,
    /// Everything that keeps it.
    pub reasons: Vec<NodeReason>,
    /// The pods that are deleted when the node's `terminationGracePeriod` ends, although something protects them.
    pub overruled: Vec<NodeReason>,
    /// When a disruption budget that keeps it next opens.
    #[schemars(with = "Option<String>")]
    pub window_opens: Option<Timestamp>,
    /// The nodes that would be launched for its pods.
    pub launched: Vec<Launched>,
    /// Changes after which nothing keeps it, the least invasive first.
    pub remedies: Vec<Remedy>,
    /// Whether the answer rests on something that berth could not see.
    pub incomplete: bool,
    /// What the answer takes for granted.
    pub caveats: Vec<Remark>,
    /// Whether an autoscaler manages it and keeps it.
    #[serde(skip)]
    pub is_kept: bool,
}

/// One thing that keeps a node.
#[derive(Debug, Serialize, JsonSchema)]
pub struct NodeReason {
    /// The pod that it is about. Without one, it is about the node or its group.
    pub pod: Option<PodRef>,
    /// The reason, as a clause.
    pub message: String,
}

/// Of more nodes than this, only the first that stay get remedies, since each search plays the node's removal again.
const WITH_REMEDIES: usize = 20;

pub(super) fn answers(
    state: &State,
    autoscalers: &Autoscalers,
    nodes: &[&NodeInfo],
    wants_remedies: bool,
) -> Vec<NodeAnswer> {
    let removals: Vec<_> = nodes.par_iter().map(|node| autoscalers.removal(state, node)).collect();
    let last = removals.iter().positions(is_kept).take(WITH_REMEDIES).last();
    let told = nodes.par_iter().zip(&removals).enumerate().map(|(position, (node, found))| {
        let wants_remedies = wants_remedies && is_kept(found) && Some(position) <= last;
        let remedies = if wants_remedies { remedy::for_node(state, autoscalers, node.name(), found) } else { vec![] };
        answer(state, node, found, remedies)
    });
    told.collect()
}

fn is_kept(found: &Removal) -> bool {
    found.is_removable() == Some(false) && found.method.is_some()
}

fn answer(state: &State, node: &NodeInfo, found: &Removal, remedies: Vec<Remedy>) -> NodeAnswer {
    let caveats = caveat::gather(state, Subject::Removal(found));
    let of_pods = |holds: &[(Arc<Pod>, PodHold)]| {
        let told = holds
            .iter()
            .map(|(pod, hold)| NodeReason { pod: Some(pod.reference()), message: removal::pod_hold(state, pod, hold) });
        told.collect_vec()
    };
    let of_node =
        found.holds.iter().map(|hold| NodeReason { pod: None, message: removal::hold(found.group.as_ref(), hold) });

    NodeAnswer {
        node: node.name().clone(),
        autoscaler: found.group.as_ref().map(|group| group.autoscaler),
        group: found.group.as_ref().map(|group| group.name.clone()),
        removable: found.is_removable(),
        method: found.method,
        summary: summary(found),
        blocking_pods: blocking_pods(found),
        reasons: of_node.chain(of_pods(&found.pods)).collect(),
        overruled: of_pods(&found.overruled),
        window_opens: found
            .holds
            .iter()
            .find_map(|hold| if let Hold::Budget(allowance) = hold { allowance.opens } else { None }),
        launched: Launched::all_of(&found.replacements),
        remedies,
        incomplete: caveats.is_incomplete(),
        caveats: remarks(&caveats),
        is_kept: is_kept(found),
    }
}

fn blocking_pods(found: &Removal) -> Vec<PodRef> {
    found.pods.iter().map(|(pod, _)| pod.reference()).sorted_by_cached_key(ToString::to_string).dedup().collect()
}

fn summary(found: &Removal) -> String {
    let Some(method) = found.method else {
        return match found.is_removable() {
            Some(_) => "belongs to no group of an autoscaler, so nothing removes it".into(),

            None => "cannot be judged".into(),
        };
    };
    let program = scale_up::autoscaler(if method == Method::ScaleDown {
        Autoscaler::ClusterAutoscaler
    } else {
        Autoscaler::Karpenter
    });
    let fate = match method {
        Method::ScaleDown => "removed",
        Method::Empty => "removed as empty",
        Method::Drifted => "removed as drifted",
        Method::Underutilized => "consolidated",
        Method::Deleting => "drained",
    };

    let pods = blocking_pods(found);
    let first = found.holds.first().map(|hold| removal::hold(found.group.as_ref(), hold));
    let by_pods = (!pods.is_empty()).then(|| format!("{} cannot be moved", list(&pods)));
    let more = found.holds.len().saturating_sub(1);
    let more =
        (more > 0).then(|| format!("there {} {}", if more == 1 { "is" } else { "are" }, count(more, "more reason")));
    let why = first.into_iter().chain(by_pods).chain(more).join("; also, ");

    match (found.is_removable(), method) {
        (Some(false), Method::Deleting) => format!("is being deleted, and {program} cannot finish: {why}"),
        (Some(false), _) => format!("is not {fate} by {program}: {why}"),
        (_, Method::Deleting) => {
            let deadline = if found.overruled.is_empty() { None } else { found.deadline };
            let at_last =
                deadline.map(|deadline| format!(", by force at {}", crate::words::time(deadline))).unwrap_or_default();
            format!("is being deleted, and {program} can finish{at_last}")
        }
        (Some(true), Method::ScaleDown) => {
            format!("would be {fate} by {program}, once it has been unneeded for some minutes")
        }
        (Some(true), _) => format!("would be {fate} by {program}"),
        (None, _) => format!("may be {fate} by {program}: nothing that berth can see keeps it"),
    }
}
