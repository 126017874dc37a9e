use std::sync::Arc;

use berth_answer::why::{self, PodVerdict};
use berth_answer::words::count;
use berth_engine::autoscaler::Autoscalers;
use berth_engine::schedule::{Cycle, Plugin, Reason, State, creation};
use berth_model::admission::{AdmissionRefusal, Bound, Limited, Mismatch};
use berth_model::api::{Condition, PersistentVolume, PersistentVolumeClaim, Pod};
use berth_model::{Field, Kind, ObjectRef};
use itertools::Itertools;
use rayon::prelude::*;

use super::{claim_cannot_bind, host_port_limits_replicas, local_volume_node_missing, local_volume_without_affinity};
use crate::context::Context;
use crate::owner::CheckedOwner;
use crate::placement::{Placement, Waiting};
use crate::{Finding, Label, Severity};

rule! {
    /// A pod or a workload that fits on no node.
    ///
    /// The finding is an error. The rule gives the same verdict as `berth why`, for:
    ///
    /// - pods that are waiting for a node now;
    /// - the next run of each CronJob;
    /// - workloads from manifests. berth places these one after another, so they compete for room.
    ///
    /// If the input has no nodes, the rule reports nothing. It also does not report a pod that:
    ///
    /// - has a scheduling gate, or uses another scheduler;
    /// - would get room by preemption, or a new node from an autoscaler;
    /// - depends on an object that the input lacks. If no node has the room or the labels for it anyway, it gets a note.
    ///
    /// If another rule reports the cause, such as `claim-cannot-bind`, berth shows only the finding of that rule.
    ///
    /// ## Fix
    ///
    /// There is no automatic fix. `berth why` suggests remedies.
    "unschedulable", needs_one_object: false
}

fn check(context: &Context<'_>) -> Vec<Finding> {
    if !context.has_nodes() {
        return vec![];
    }
    let placement = context.placement.get_or_init(|| Placement::new(context.state, &context.owners));
    let judge = |Waiting { owner, pods, state }: &Waiting| {
        finding(state, &placement.autoscalers.afresh(), &context.owners[*owner], pods)
    };
    placement.waiting.par_iter().filter_map(judge).collect()
}

fn finding(state: &State, autoscalers: &Autoscalers, owner: &CheckedOwner, waiting: &[Arc<Pod>]) -> Option<Finding> {
    let (pod, diagnosis, severity) = waiting.iter().unique_by(|pod| &pod.spec).find_map(|pod| {
        let refusal = if pod.is_manifest() { creation::check(state, pod).err() } else { None };
        let is_confirmed = match refusal {
            Some(refusal) if !reports(&refusal) => return None,
            // Only a missing class can be mended by an object that the input lacks.
            Some(refusal) => !matches!(refusal, AdmissionRefusal::UnknownClass { .. }),
            None => pod.status.condition(Condition::SCHEDULED).is_some(),
        };
        let diagnosis = why::diagnose(state, autoscalers, pod);
        let is_stuck = matches!(diagnosis.verdict, PodVerdict::Unschedulable | PodVerdict::Refused)
            && diagnosis.scaling.expected_node().is_none()
            && !diagnosis.preemption.as_ref().is_some_and(|preemption| preemption.helps);
        if !is_stuck {
            None
        } else if is_confirmed || !diagnosis.incomplete {
            Some((pod, diagnosis, Severity::Error))
        } else if suits_no_node(state, pod) {
            Some((pod, diagnosis, Severity::Note))
        } else {
            None
        }
    })?;
    let subject = if owner.is_bare() { "it" } else { "a pod of it" };
    let at = Label::new(
        &owner.object,
        Field::new("metadata.name"),
        format!("{} without a node", count(waiting.len(), "pod")),
    );
    let target = if owner.workload.is_some() { owner.object.kind } else { Kind::Pod };
    let command = format!("berth why -n {} {}/{}", owner.object.namespace, target.short_name(), owner.object.name);
    let consequence = if severity == Severity::Error {
        "it does not run until that changes"
    } else {
        "it may not run, but berth cannot see everything that this depends on"
    };
    let finding = (owner.finding(severity, at, format!("{subject} {}", diagnosis.summary)))
        .consequence(consequence)
        .help(format!("`{command}` gives every node's reasons, and remedies"));
    Some(Finding { causes: causes(state, owner, pod), ..finding })
}

/// Whether each node lacks the room or the labels for a pod, which no claim or class would change.
fn suits_no_node(state: &State, pod: &Pod) -> bool {
    let mut cycle = Cycle::new(state, pod);
    let is_of_node = |reason: &Reason| matches!(reason.plugin(), Plugin::NodeResourcesFit | Plugin::NodeAffinity);
    state.nodes().all(|node| cycle.reasons(node).iter().any(is_of_node))
}

/// Baselines and configurations know these refusals under this rule's id. Any other is `pod-refused`.
pub(super) fn reports(refusal: &AdmissionRefusal) -> bool {
    match refusal {
        AdmissionRefusal::OutsideLimitRange(breach) => {
            matches!(breach.limited, Limited::Container(_)) && breach.bound != Bound::Ratio
        }
        AdmissionRefusal::NoContainers
        | AdmissionRefusal::UnknownClass { .. }
        | AdmissionRefusal::RuntimeSelectorConflict { .. }
        | AdmissionRefusal::RequestAboveLimit { .. }
        | AdmissionRefusal::ContainersAbovePod { .. } => true,
        _ => false,
    }
}

fn causes(state: &State, owner: &CheckedOwner, pod: &Pod) -> Vec<(&'static str, ObjectRef)> {
    let mut causes = [host_port_limits_replicas::RULE.id, claim_cannot_bind::RULE.id]
        .map(|rule| (rule, owner.object.clone()))
        .to_vec();
    for claim in
        pod.claim_names().filter_map(|name| state.cluster().get_in::<PersistentVolumeClaim>(pod.namespace(), &name))
    {
        let volume =
            ObjectRef { kind: Kind::PersistentVolume, namespace: "".into(), name: claim.spec.volume_name.clone() };
        causes.push((claim_cannot_bind::RULE.id, ObjectRef::new(Kind::PersistentVolumeClaim, &claim.metadata)));
        causes.push((local_volume_node_missing::RULE.id, volume));
        if claim.is_bound() {
            continue;
        }
        let would_serve = |volume: &&Arc<PersistentVolume>| Mismatch::between(claim, volume).eq([Mismatch::Refused]);
        let refused = state.cluster().all::<PersistentVolume>().filter(would_serve);
        causes.extend(refused.map(|volume| {
            (local_volume_without_affinity::RULE.id, ObjectRef::new(Kind::PersistentVolume, &volume.metadata))
        }));
    }
    causes
}
