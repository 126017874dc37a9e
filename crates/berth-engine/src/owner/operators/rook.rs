//! Rook. One failure domain of OSDs may be down at a time, and the operator rewrites its budgets to that end.

use std::sync::Arc;

use berth_model::api::{Pod, label};
use berth_model::{Kind, Labels, Name, ObjectRef, OwnerRef};

use super::conduct::{self, Conduct, Scene};
use super::facts::{Act, Adjustment, Assumption, Measure, Obstacle, Price, Response};
use crate::schedule::State;

/// The OSDs' label, and the name of their budget while Ceph is healthy.
const OSD: &str = "rook-ceph-osd";
const MONITOR: &str = "rook-ceph-mon";
/// The operator removes these from a node that has no daemon of Ceph.
const HELPERS: [&str; 2] = ["rook-ceph-crashcollector", "rook-ceph-exporter"];
const REWRITE_SECONDS: u64 = 30;

pub(super) struct Rook;

impl Conduct for Rook {
    fn runs(&self, pod: &Pod) -> bool {
        matches!(app(pod), OSD | MONITOR) || HELPERS.contains(&app(pod))
    }

    fn maker_of(&self, object: &ObjectRef, _: &Labels) -> Option<OwnerRef> {
        if object.kind != Kind::PodDisruptionBudget
            || !["rook-ceph-mon-pdb", "rook-ceph-mgr-pdb"].contains(&object.name.as_str())
        {
            return None;
        }
        Some(ObjectRef { kind: Kind::Deployment, name: "rook-ceph-operator".into(), ..object.clone() }.into())
    }

    fn own_labels(&self) -> &'static [(&'static str, &'static str)] {
        &[("app", "rook-ceph-operator")]
    }

    fn respond(&self, Scene { state, .. }: Scene<'_>, pod: &Arc<Pod>) -> Option<Response> {
        if app(pod) != OSD {
            return None;
        }
        let (same, others): (Vec<_>, Vec<_>) = conduct::unhealthy(&conduct::siblings(state, pod, &["app"]))
            .into_iter()
            .partition(|down| domain(down) == domain(pod));
        if !others.is_empty() {
            return Some(Response::Waits(Obstacle::OtherDomainDown(others)));
        }
        if is_held_for_recovery(state, pod) {
            return Some(Response::Waits(Obstacle::Unhealthy));
        }
        if same.is_empty() { None } else { Some(Response::Acts(Act::Delete(pod.clone()), REWRITE_SECONDS)) }
    }

    /// Without a budget, nothing keeps all of them from waiting at once.
    fn waits_for_node(&self, state: &State, pod: &Pod) -> bool {
        pod.spec.node_selector.contains(label::HOSTNAME)
            && (HELPERS.contains(&app(pod)) || state.budgets_of(pod).next().is_some())
    }

    fn is_scratch(&self, volume: &str) -> bool {
        matches!(volume, "rook-config" | "rook-binaries" | "activate-osd")
    }

    fn assumption(&self, _: &State, pod: &Pod) -> Option<Assumption> {
        if app(pod) == OSD { Some(Assumption::CephClean) } else { None }
    }

    fn adjustments(&self, state: &State, pod: &Arc<Pod>, resource: &OwnerRef) -> Vec<Adjustment> {
        if app(pod) != OSD || !is_held_for_recovery(state, pod) {
            return vec![];
        }
        // The usual budget then comes back, and all OSDs run.
        let (usual_budget, down) =
            (conduct::allowing_one(state, pod), conduct::unhealthy(&conduct::siblings(state, pod, &["app"])));
        let effect = move |state: &mut State| {
            usual_budget(state);
            down.iter().for_each(|osd| state.remove_pod(osd));
        };
        vec![Adjustment {
            resource: resource.clone(),
            measure: Measure::Heal,
            price: Price::Time,
            effect: Arc::new(effect),
        }]
    }
}

fn app(pod: &Pod) -> &str {
    pod.metadata.labels.get("app").map_or("", Name::as_str)
}

/// The pools' failure domains are not read. The host is the usual one, and the zone for OSDs that can move.
fn domain(pod: &Pod) -> Option<&Name> {
    let labels = &pod.metadata.labels;
    let zone = if conduct::has_label(labels, "portable", "true") { labels.get("topology-location-zone") } else { None };
    zone.or_else(|| labels.get("topology-location-host"))
}

/// Such a budget exists only while placement groups are not clean.
fn is_held_for_recovery(state: &State, osd: &Pod) -> bool {
    conduct::has_closed_budget(state, osd) && state.budgets_of(osd).any(|budget| budget.metadata.name != OSD)
}
