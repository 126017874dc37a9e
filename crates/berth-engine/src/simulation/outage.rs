//! Nodes fail, and the node lifecycle controller reacts.

use berth_model::Name;
use berth_model::api::{Condition, Effect, Pod, Taint, label};
use itertools::Itertools;

use super::clock::{Event, Seconds};
use super::outcome::Hindrance;
use super::rehearsal::is_of;
use super::taints::stay;
use super::world::World;
use crate::schedule::NodeInfo;

/// How long a node may be silent before it counts as down.
const GRACE: Seconds = 50;

/// A zone is unhealthy with at least this many unready nodes, if they are at least this share of it.
const UNHEALTHY_NODES: usize = 3;
const UNHEALTHY_PERCENT: usize = 55;
/// An unhealthy zone of more nodes than this is still evicted from, slowly.
const LARGE_ZONE: usize = 50;

/// The time between two nodes of a zone getting their taint.
const PACE: Seconds = 10;
const SLOW_PACE: Seconds = 100;

fn unreachable(effect: Effect) -> Taint {
    Taint { key: Taint::UNREACHABLE.into(), value: Name::default(), effect }
}

/// How fast the controller evicts from a zone's nodes. `None` is not at all.
fn pace(zone: &[&NodeInfo], is_any_ready: bool) -> Option<Seconds> {
    let unready = zone.iter().filter(|node| node.node.is_unready()).count();
    let is_unhealthy = unready >= UNHEALTHY_NODES && unready * 100 >= zone.len() * UNHEALTHY_PERCENT;
    match (unready == zone.len(), is_unhealthy) {
        // With every node silent, the controller takes the fault to be its own.
        _ if !is_any_ready => None,
        (true, _) | (false, false) => Some(PACE),
        (false, true) if zone.len() > LARGE_ZONE => Some(SLOW_PACE),
        (false, true) => None,
    }
}

impl World {
    pub(super) fn fail(&mut self, nodes: &[Name]) {
        for name in nodes {
            self.drain.failed.insert(name.clone());
            self.state.update_node(name, |node| {
                node.status.conditions =
                    vec![Condition { kind: Condition::READY.into(), status: "Unknown".into(), ..Condition::default() }];
                node.spec.taints.push(unreachable(Effect::NoSchedule));
            });
            let pods = self.state.node_named(name).map(|node| node.pods.clone()).unwrap_or_default();
            for pod in pods.iter().filter(|pod| pod.is_active() && self.follows(pod)).collect_vec() {
                if !pod.is_node_agent() {
                    self.history.open(pod);
                    self.history.count_readiness(pod, -1, self.clock.now);
                }
                self.state.put_pod(pod.in_phase(pod.status.phase, false));
            }
        }

        let state = self.state.clone();
        let is_any_ready = state.nodes().any(|node| !node.node.is_unready());
        let zones = state.nodes().into_group_map_by(|node| (node.labels().get(label::REGION), node.node.zone()));
        for (_, zone) in zones.iter().sorted_by_key(|(key, _)| *key) {
            let pace = pace(zone, is_any_ready);
            for (turn, node) in (0..).zip(zone.iter().filter(|node| nodes.contains(node.name()))) {
                self.await_expulsion(node, pace.map(|pace| GRACE + turn * pace));
            }
        }
        self.settle();
    }

    fn follows(&self, pod: &Pod) -> bool {
        self.conditions.followed.is_empty() || is_of(&self.conditions.followed, &self.state, pod)
    }

    fn await_expulsion(&mut self, node: &NodeInfo, tainted: Option<Seconds>) {
        for pod in
            node.pods.iter().filter(|pod| pod.is_active() && !pod.is_node_agent() && self.follows(pod)).collect_vec()
        {
            let hindrance = match (tainted, stay(pod, &[unreachable(Effect::NoExecute)])) {
                (None, _) => Hindrance::EvictionsPaused,
                (Some(_), None) => Hindrance::ToleratesFailure,
                (Some(tainted), Some(stay)) => {
                    self.clock.after(tainted.saturating_add(stay), Event::Expelled(pod.reference()));
                    continue;
                }
            };
            self.history.edit(pod, |history| history.hindrance = Some(hindrance));
        }
    }
}
