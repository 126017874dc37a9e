//! KubeVirt. A webhook denies the eviction of a machine that is to migrate, until it has. No budget shows that.

use std::sync::Arc;

use berth_model::api::{EvictionStrategy, KubeVirt, Pod, VirtualMachineInstance};
use berth_model::{Cluster, Kind, OwnerRef};
use serde_json::Value;

use super::conduct::{self, Conduct, Scene};
use super::facts::{Act, Adjustment, Assumption, Measure, Obstacle, Price, Response};
use crate::schedule::State;

/// It stands for the copying of the machine's memory.
const MIGRATION_SECONDS: u64 = 60;

pub(super) struct KubeVirtOperator;

impl Conduct for KubeVirtOperator {
    fn runs(&self, pod: &Pod) -> bool {
        conduct::is_controlled_by(pod, "kubevirt.io", "VirtualMachineInstance")
    }

    fn own_labels(&self) -> &'static [(&'static str, &'static str)] {
        &[("kubevirt.io", "virt-controller")]
    }

    fn webhook(&self) -> Option<&'static str> {
        Some("virt-launcher-eviction-interceptor.kubevirt.io")
    }

    fn intercepts(&self, scene: Scene<'_>, pod: &Pod) -> bool {
        response(scene.state.cluster(), pod).is_some()
    }

    fn respond(&self, scene: Scene<'_>, pod: &Arc<Pod>) -> Option<Response> {
        response(scene.state.cluster(), pod)
    }

    /// Only a `VirtualMachine` makes a new instance.
    fn replaces(&self, cluster: &Cluster, pod: &Pod) -> bool {
        machine(cluster, pod).is_none_or(|machine| machine.metadata.controller().is_some())
    }

    /// A migration takes along what the machine keeps there.
    fn is_scratch(&self, _: &str) -> bool {
        true
    }

    fn assumption(&self, state: &State, pod: &Pod) -> Option<Assumption> {
        if machine(state.cluster(), pod).is_none() {
            return Some(Assumption::Unread(Kind::VirtualMachineInstance));
        }
        if response(state.cluster(), pod).is_none() { Some(Assumption::MachineStops) } else { None }
    }

    /// A new strategy reaches a machine only when that restarts.
    fn adjustments(&self, state: &State, pod: &Arc<Pod>, _: &OwnerRef) -> Vec<Adjustment> {
        let Some(owner) = machine(state.cluster(), pod).and_then(|machine| machine.metadata.controller()) else {
            return vec![];
        };
        let stopped = pod.clone();
        vec![Adjustment {
            resource: OwnerRef::new(pod.namespace(), owner),
            measure: Measure::Set(vec![("spec.runStrategy", "Halted".into()), ("spec.running", Value::Null)]),
            price: Price::Downtime,
            effect: Arc::new(move |state| state.remove_pod(&stopped)),
        }]
    }
}

fn machine<'a>(cluster: &'a Cluster, pod: &Pod) -> Option<&'a Arc<VirtualMachineInstance>> {
    cluster.get_in(pod.namespace(), &pod.metadata.controller()?.name)
}

/// `None` if the machine is simply shut down.
fn response(cluster: &Cluster, pod: &Pod) -> Option<Response> {
    let machine = machine(cluster, pod)?;
    let default =
        || cluster.all::<KubeVirt>().find_map(|installation| installation.spec.configuration.eviction_strategy);
    let condition = machine.migratable().cloned().unwrap_or_default();
    match machine.spec.eviction_strategy.or_else(default)? {
        EvictionStrategy::LiveMigrate | EvictionStrategy::LiveMigrateIfPossible if condition.is_true() => {
            Some(Response::Acts(Act::Migrate, MIGRATION_SECONDS))
        }
        EvictionStrategy::LiveMigrate => Some(Response::Waits(Obstacle::NotMigratable(condition.reason))),
        EvictionStrategy::External => Some(Response::Waits(Obstacle::LeftToOthers)),
        EvictionStrategy::None | EvictionStrategy::LiveMigrateIfPossible => None,
    }
}
