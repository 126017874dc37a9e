//! The troubles that are no bad news, since the user has accepted them or an operator intends them.

use std::sync::Arc;

use berth_model::api::{Pod, PodDisruptionBudget};
use berth_model::{Cluster, Name, PodRef};

use super::outcome::{Blocking, Outcome, Strand, Stranded};
use super::world::World;
use crate::autoscaler::PodHold;
use crate::owner::{self, KnownOperator};
use crate::schedule::State;

fn is_accepted(today: &Cluster, pod: &PodRef) -> bool {
    today.pod(pod).is_some_and(|pod| owner::is_accepted(today, pod))
}

fn is_any_accepted(today: &Cluster, budgets: &[Arc<PodDisruptionBudget>]) -> bool {
    budgets.iter().any(|budget| today.accepted().contains(&budget.reference().into()))
}

impl Blocking {
    pub(super) fn is_accepted(&self, today: &Cluster) -> bool {
        is_accepted(today, &self.pod) || is_any_accepted(today, self.block.budgets())
    }
}

impl World {
    pub(super) fn is_hold_accepted(&self, pod: &Pod, hold: &PodHold) -> bool {
        let today = self.history.today();
        let budgets = match hold {
            PodHold::Budget(budget) => std::slice::from_ref(budget),
            PodHold::Overlap(budgets) => budgets.as_slice(),
            _ => &[],
        };
        is_accepted(today, &self.history.origin(&pod.reference())) || is_any_accepted(today, budgets)
    }

    /// Someone will let an accepted blocker go, and its replacement must then find a node like any other.
    pub(super) fn release_accepted(&mut self, nodes: &[Name]) {
        if self.history.today().accepted().is_empty() {
            return;
        }
        for pod in self.remaining(nodes) {
            let blocking = self.history.of(&pod.reference()).and_then(|history| history.blocking.as_ref());
            if blocking.is_some_and(|blocking| blocking.is_accepted(self.history.today())) {
                self.terminate(&pod);
            }
        }
        self.react();
    }
}

impl Outcome {
    pub(super) fn excuse(&mut self, today: &Cluster, end: &State) {
        let is_intended = |stranded: &mut Stranded| {
            let is_cordoned = end.node_named(&stranded.node).is_some_and(|node| node.node.spec.unschedulable);
            let waits = today
                .pod(&stranded.pod)
                .is_some_and(|pod| KnownOperator::of(pod).is_some_and(|operator| operator.waits_for_node(end, pod)));
            is_cordoned && waits && matches!(stranded.strand, Strand::NoNode(_))
        };
        for stranded in self.stranded.extract_if(.., is_intended) {
            self.outages.retain(|outage| outage.owner != stranded.owner);
            self.lost.retain(|lost| lost.pod != stranded.pod);
            self.awaiting_node.push(stranded.pod);
        }
        if today.accepted().is_empty() {
            return;
        }
        let accepted = &mut self.accepted;
        accepted.blocking.extend(self.blocking.extract_if(.., |blocking| blocking.is_accepted(today)));
        accepted.never_ready.extend(self.never_ready.extract_if(.., |failed| is_accepted(today, &failed.pod)));
        for pods in [&mut self.stranded, &mut self.interrupted, &mut self.latent] {
            accepted.stranded.extend(pods.extract_if(.., |stranded| is_accepted(today, &stranded.pod)));
        }
    }
}
