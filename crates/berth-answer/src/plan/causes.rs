//! The causes of a rehearsal, as they are told.

use berth_engine::owner::{KnownOperator, Owner, manager_of};
use berth_engine::simulation::{Outcome, Strand, Unplaced};
use berth_model::{Cluster, Kind, ObjectRef, OwnerRef, PodRef};
use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::cause::{Cause, TroubledPod};
use crate::{CauseAnswer, CauseKind, Fate, Harm, explain};

/// Why each of the pods is in trouble, as a clause.
pub(super) fn messages<'a>(outcome: &Outcome, pods: impl IntoIterator<Item = TroubledPod<'a>>) -> Vec<String> {
    let pods = pods.into_iter().collect_vec();
    // A reason takes a look at every node, and replicas have the same one.
    let shape = |Unplaced { pod, .. }: &'a Unplaced| {
        (pod.namespace(), &pod.metadata.labels, &pod.spec, pod.claim_names().collect_vec())
    };
    let stranded = pods.iter().filter(|pod| pod.fate() != Fate::Blocks).filter_map(|pod| pod.unplaced());
    let distinct = stranded.unique_by(|waiting| shape(waiting)).collect_vec();
    let known: FxHashMap<_, _> = distinct
        .into_par_iter()
        .map(|waiting| (shape(waiting), explain::outcome::why_unplaced(outcome, waiting)))
        .collect();
    let message = |pod| match pod {
        TroubledPod::Blocking(blocking) => explain::outcome::blocking(outcome, blocking),
        TroubledPod::NeverReady(failed) => explain::start_failure(&failed.failure),
        TroubledPod::Stranded(stranded, _) => match &stranded.strand {
            Strand::NoNode(waiting) | Strand::Refused(waiting) => {
                known.get(&shape(waiting)).cloned().unwrap_or_default()
            }
            Strand::NotReplaced(hindrance) => explain::outcome::hindrance(hindrance),
        },
    };
    pods.into_par_iter().map(message).collect()
}

pub(super) fn answer(cluster: &Cluster, outcome: &Outcome, cause: &Cause, pods: &[TroubledPod<'_>]) -> CauseAnswer {
    let harms = pods.iter().zip(messages(outcome, pods.iter().copied())).map(|(pod, message)| Harm {
        pod: pod.pod().clone(),
        node: Some(pod.node().clone()),
        fate: pod.fate(),
        message,
    });
    let edited = |owner: &OwnerRef| Some(edited_object(cluster, pods[0].pod()).unwrap_or_else(|| owner.clone()));
    let (kind, object) = match cause {
        Cause::Budgets(budgets) => {
            let edited = |budget: &ObjectRef| manager_of(cluster, budget).unwrap_or_else(|| budget.clone().into());
            (CauseKind::Budget, budgets.first().map(edited))
        }
        Cause::Denied(owner) => (CauseKind::EvictionDenied, edited(owner)),
        Cause::Operator(owner) => (CauseKind::Operator, edited(owner)),
        Cause::Returns(owner) => (CauseKind::Returns, edited(owner)),
        Cause::Lingers(owner) => (CauseKind::Lingers, edited(owner)),
        Cause::Stranded(owner) => (gate_of(pods[0]), edited(owner)),
        Cause::Room => (CauseKind::Room, None),
        Cause::Webhook(configuration) => (CauseKind::Webhook, Some(configuration.clone().into())),
        Cause::Protected(PodRef { namespace, name }) => {
            let pod = ObjectRef { kind: Kind::Pod, namespace: namespace.clone(), name: name.clone() };
            (CauseKind::Protected, Some(pod.into()))
        }
    };
    CauseAnswer::new(kind, object, harms.collect())
}

/// The custom resource, for a pod whose workload an operator writes.
fn edited_object(cluster: &Cluster, pod: &PodRef) -> Option<OwnerRef> {
    let pod = cluster.pod(pod)?;
    KnownOperator::of(pod).and_then(|operator| operator.resource(cluster, pod)).or(Owner::of(cluster, pod).manager)
}

fn gate_of(pod: TroubledPod<'_>) -> CauseKind {
    match pod.unplaced() {
        Some(waiting) if !waiting.pod.is_manifest() => CauseKind::NotPlaced,
        None if pod.fate() == Fate::NeverReady => CauseKind::NotStarted,
        _ => CauseKind::NotCreated,
    }
}
