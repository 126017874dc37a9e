//! Operators at work on the pods of cordoned nodes.

use std::sync::Arc;

use berth_model::api::{Phase, Pod};

use super::clock::Event;
use super::outcome::{Block, OperatorHold};
use super::world::World;
use crate::evict::{self, DrainPolicy};
use crate::owner::KnownOperator;
use crate::owner::operators::{Act, Obstacle, Response};

/// An operator that has acted this often for one pod on one node is going round in circles.
const MAX_ACTS: usize = 4;

impl World {
    /// True if the pod's operator decides, so that asking for the eviction would change nothing.
    pub(super) fn leave_to_operator(&mut self, pod: &Arc<Pod>) -> bool {
        if KnownOperator::of(pod).is_none() {
            return false;
        }
        // The operator may have changed it for the sake of another pod.
        if self.pod(&pod.reference()).as_ref() != Some(pod) {
            return true;
        }
        if let Some(target) = self.migration_target(pod) {
            if target.is_healthy() && pod.is_active() {
                self.terminate_unreplaced(pod);
                self.history.record_replacement(pod, &target);
            }
            return true;
        }
        match evict::operator_response(&self.operators.all, &self.state, pod) {
            None => return false,
            Some(Response::Acts(act, seconds)) => self.act_when_due(pod, act, seconds),
            Some(Response::Waits(_)) => self.move_replica_first(pod),
        }
        true
    }

    pub(super) fn migration_target(&self, pod: &Pod) -> Option<Arc<Pod>> {
        self.pod(self.operators.migrations.get(&pod.reference())?)
    }

    fn act_when_due(&mut self, pod: &Arc<Pod>, act: Act, seconds: u64) {
        let (due, acts) = self.operators.due.entry((pod.reference(), pod.node_name.clone())).or_default();
        match *due {
            None if *acts < MAX_ACTS => {
                (*due, *acts) = (Some(self.clock.now.saturating_add(seconds)), *acts + 1);
                self.clock.after(seconds, Event::Wake);
            }
            Some(time) if time <= self.clock.now => {
                *due = None;
                self.act(pod, act);
                // So that the drain asks again.
                self.clock.after(0, Event::Wake);
            }
            None | Some(_) => {}
        }
    }

    fn act(&mut self, pod: &Arc<Pod>, act: Act) {
        match act {
            Act::SwitchOver(successor, keys) => {
                for (changed, model) in [(pod, &successor), (&successor, pod)] {
                    let mut changed = Pod::clone(changed);
                    for key in keys {
                        match model.metadata.labels.get(key) {
                            Some(value) => changed.metadata.labels.insert(*key, value.clone()),
                            None => changed.metadata.labels.remove(key),
                        }
                    }
                    self.state.put_pod(changed);
                }
            }
            Act::Delete(deleted) => self.terminate(&deleted),
            Act::Shed(surplus) => {
                self.terminate_unreplaced(&surplus);
                if let Some(deployment) = self.state.cluster().top_owner(&surplus) {
                    self.scale_by(&deployment, -1);
                }
            }
            Act::Migrate => self.migrate(pod),
        }
    }

    fn migrate(&mut self, pod: &Arc<Pod>) {
        let serial = self.clock.next_serial();
        let mut target = self.copy(pod, serial).in_phase(Phase::Pending, false);
        target.metadata.name = format!("{}-target-{serial}", pod.name()).into();
        self.history.open(pod);
        self.operators.migrations.insert(pod.reference(), target.reference());
        self.submit(pod, target);
        // The machine runs on while its target finds no node, and so is not stranded.
        self.history.edit(pod, |history| history.replacement = None);
    }

    /// A careful drain does not wait for the turn of a node whose replica a primary needs elsewhere.
    fn move_replica_first(&mut self, primary: &Arc<Pod>) {
        if self.conditions.settings.policy != DrainPolicy::Kubectl
            && let Some(replica) = self.operators.all.replica_to_move_first(&self.state, primary, &self.conditions.nodes)
            // One that has come back to a cordoned node would do so again.
            && self.history.of(&replica.reference()).is_none()
        {
            self.evict(&replica);
        }
    }

    /// How its operator keeps a pod that is still there when the drain gives up.
    pub(super) fn operator_block(&self, pod: &Arc<Pod>) -> Option<Block> {
        let mut obstacle = match evict::operator_response(&self.operators.all, &self.state, pod)? {
            Response::Waits(obstacle) => obstacle,
            Response::Acts(..) => Obstacle::TooSlow,
        };
        // Pods go by their names of today.
        if let Obstacle::OperatorDown(pods) | Obstacle::Unready(pods) | Obstacle::OtherDomainDown(pods) = &mut obstacle
        {
            for other in pods {
                *other = self.history.of(&other.reference()).map_or(other.clone(), |history| history.pod.clone());
            }
        }
        let budgets = self.state.budgets_of(pod).cloned().collect();
        let operator = KnownOperator::of(pod)?;
        let resource = operator.resource(self.state.cluster(), pod);
        Some(Block::Operator(OperatorHold { operator, resource, obstacle, budgets }))
    }
}
