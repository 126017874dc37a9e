//! Tigera's operator. Typha's replicas follow the number of uncordoned nodes, and before 1.43 tolerate every taint.

use std::sync::Arc;

use berth_model::api::{Effect, Pod, Taint, Toleration};
use berth_model::{Change, Cluster, Edit, Name, OwnerRef};
use itertools::Itertools;
use serde_json::{Value, json};

use super::conduct::{self, Conduct, Scene};
use super::facts::{Act, Adjustment, Measure, Price, Response};
use crate::platform;
use crate::schedule::State;

const APP: &str = "k8s-app";
const PASS_SECONDS: u64 = 10;
/// Typha must start before the network does.
const START_UP_TAINTS: [&str; 3] =
    [Taint::NOT_READY, "node.kubernetes.io/network-unavailable", "node.cloudprovider.kubernetes.io/uninitialized"];

pub(super) struct Tigera;

impl Conduct for Tigera {
    /// Without the operator, Typha is in `kube-system`.
    fn runs(&self, pod: &Pod) -> bool {
        pod.namespace() == "calico-system" && conduct::has_label(&pod.metadata.labels, APP, "calico-typha")
    }

    fn resource(&self, _: &Cluster, _: &Pod) -> Option<OwnerRef> {
        Some(conduct::custom_resource("operator.tigera.io", "Installation", &Name::default(), &"default".into()))
    }

    fn intercepts(&self, scene: Scene<'_>, pod: &Pod) -> bool {
        surplus(scene.state, pod).is_some()
    }

    fn respond(&self, scene: Scene<'_>, pod: &Arc<Pod>) -> Option<Response> {
        Some(Response::Acts(Act::Shed(surplus(scene.state, pod)?), PASS_SECONDS))
    }

    fn adjustments(&self, state: &State, pod: &Arc<Pod>, resource: &OwnerRef) -> Vec<Adjustment> {
        let mut adjustments = Vec::new();
        if conduct::has_closed_budget(state, pod) {
            let fields = vec![
                ("spec.typhaPodDisruptionBudget.spec.maxUnavailable", 1.into()),
                ("spec.typhaPodDisruptionBudget.spec.minAvailable", Value::Null),
            ];
            let effect = conduct::allowing_one(state, pod);
            adjustments.push(Adjustment {
                resource: resource.clone(),
                measure: Measure::Set(fields),
                price: Price::OneDown,
                effect,
            });
        }
        if pod.spec.tolerates(&Taint::CORDON) {
            let (cluster, tolerations) = (state.cluster(), narrow_tolerations(state, pod));
            let templates = cluster.controller_of(pod).or(cluster.workload_of(pod)).into_iter().map(|workload| {
                Change::Patch(
                    workload.reference(),
                    vec![Edit::Set(workload.template_field().at("spec.tolerations"), tolerations.clone())],
                )
            });
            adjustments.push(Adjustment {
                resource: resource.clone(),
                effect: conduct::changing(templates.collect()),
                measure: Measure::Set(vec![("spec.typhaDeployment.spec.template.spec.tolerations", tolerations)]),
                price: Price::Restart,
            });
        }
        adjustments
    }
}

/// A replica that the operator takes away. The controller chooses it, so at worst it is not the one that must leave.
fn surplus(state: &State, pod: &Pod) -> Option<Arc<Pod>> {
    let wanted = match state.nodes().filter(|node| !node.node.spec.unschedulable).count() {
        0..=2 => 1,
        3..=4 => 2,
        _ => return None,
    };
    if state.cluster().workload_of(pod)?.replicas() <= wanted {
        return None;
    }
    conduct::siblings(state, pod, &[APP]).into_iter().find(|other| other.is_active())
}

fn narrow_tolerations(state: &State, pod: &Pod) -> Value {
    let present = state.index().selected_by(&pod.spec).into_ones().flat_map(|id| &state.node(id).node.spec.taints);
    let lasting = present.filter(|taint| platform::is_lasting(taint) && pod.spec.tolerates(taint)).sorted().dedup();
    let of_start_up = START_UP_TAINTS.map(|key| Toleration::exists(key, Effect::NoSchedule));
    json!(of_start_up.into_iter().chain(lasting.map(Toleration::of)).collect_vec())
}
