//! What an answer rests on that berth could not see or does not model. Every answer starts from [`gather`].

mod admission;
mod coverage;
mod facts;
mod nodes;
mod pod;
mod surge;
mod workload;

use berth_model::api::{Pod, Workload};
use berth_model::{Coverage, Features, Kind, Name, ObjectRef};
pub use coverage::of_kinds;
pub use facts::{Caveat, Caveats, ChangeGap, Level};

use crate::autoscaler::Removal;
use crate::evict::{DrainPolicy, DrainSettings};
use crate::rollout::Rollout;
use crate::schedule::{State, Verdict};
use crate::scope::Scope;
use crate::simulation::Outcome;
use crate::supply::{NewMachine, NodeGroup};

/// What an answer is about.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    /// Which pods are waiting, with the workloads that are short of pods for no visible reason.
    WaitingPods(&'a Scope, &'a [ObjectRef]),
    /// Anything else that takes pods through the gates, and depends on these kinds.
    Gates(&'a [Kind]),
    /// One pod, with the verdict on it if there is one.
    Pod(&'a Pod, Option<&'a Verdict>),
    /// How far a workload gets. Its pods have their own caveats.
    Workload(&'a Workload, &'a Rollout),
    /// A drain.
    Drain {
        /// The nodes.
        nodes: &'a [Name],
        /// How they are emptied.
        settings: &'a DrainSettings,
        /// The run that is told.
        outcome: &'a Outcome,
        /// The same run if today's unready pods never get ready, where that can matter.
        pessimistic: Option<&'a Outcome>,
    },
    /// An upgrade.
    Upgrade {
        /// The group.
        group: &'a NodeGroup,
        /// The new nodes are copies of the old ones.
        is_copied: bool,
        /// Their machine type, if that changes.
        machine: Option<&'a NewMachine>,
        /// As for a drain.
        outcome: &'a Outcome,
        /// As for a drain.
        pessimistic: Option<&'a Outcome>,
    },
    /// Routing, with one pod of each owner that is routed.
    Routing(&'a [&'a Pod]),
    /// A change to the infrastructure.
    Change {
        /// The nodes that it touches.
        nodes: &'a [Name],
        /// What is told.
        outcome: &'a Outcome,
        /// The machine types that it brings.
        machines: &'a [NewMachine],
        /// What it leaves open.
        gaps: &'a [ChangeGap],
    },
    /// An outage.
    Outage {
        /// The nodes that fail.
        nodes: &'a [Name],
        /// What is told.
        outcome: &'a Outcome,
    },
    /// Whether an autoscaler removes a node.
    Removal(&'a Removal),
}

/// The caveats of an answer, in the order in which they are told.
pub fn gather(state: &State, subject: Subject<'_>) -> Caveats {
    let mut caveats = Caveats::default();
    match subject {
        Subject::WaitingPods(scope, short) => coverage::of_waiting_pods(&mut caveats, state.cluster(), scope, short),
        Subject::Gates(kinds) => caveats = of_kinds(state.cluster(), kinds.iter().copied()),
        Subject::Pod(pod, verdict) => caveats = pod::of_one(state, pod, verdict),
        Subject::Workload(workload, rollout) => workload::add(&mut caveats, state, workload, rollout),
        Subject::Drain { nodes, settings, outcome, pessimistic } => {
            nodes::of_their_pods(&mut caveats, state, nodes, outcome);
            if settings.policy == DrainPolicy::Surge {
                surge::add(&mut caveats, state, outcome);
            }
            nodes::of_unready_pods(&mut caveats, outcome, pessimistic);
        }
        Subject::Upgrade { group, is_copied, machine, outcome, pessimistic } => {
            nodes::of_their_pods(&mut caveats, state, &group.member_names(), outcome);
            nodes::of_unready_pods(&mut caveats, outcome, pessimistic);
            nodes::of_machines(&mut caveats, machine);
            if is_copied {
                nodes::of_new_nodes(&mut caveats, state.cluster(), group);
            }
        }
        Subject::Change { nodes, outcome, machines, gaps } => {
            if !nodes.is_empty() {
                nodes::of_their_pods(&mut caveats, state, nodes, outcome);
            }
            nodes::of_machines(&mut caveats, machines);
            gaps.iter().for_each(|gap| caveats.push(Caveat::Change(gap.clone())));
        }
        Subject::Outage { nodes, outcome } => {
            nodes::of_their_pods(&mut caveats, state, nodes, outcome);
            caveats.drop_those_of_eviction();
        }
        Subject::Routing(pods) => of_routing(&mut caveats, state, pods),
        Subject::Removal(removal) => nodes::of_removal(&mut caveats, state.cluster(), removal),
    }
    // A pod or a workload is only a part of an answer, and routing does not look at these gates.
    if !matches!(subject, Subject::Pod(..) | Subject::Workload(..) | Subject::Routing(_) | Subject::Removal(_)) {
        admission::of_probes(&mut caveats, state.cluster());
        coverage::of_gates(&mut caveats, state.cluster());
        let minor = state.cluster().features().minor();
        if !(Features::OLDEST..=Features::NEWEST).contains(&minor) {
            caveats.push(Caveat::UnknownVersion(minor));
        }
    }
    caveats
}

fn of_routing(caveats: &mut Caveats, state: &State, pods: &[&Pod]) {
    let cluster = state.cluster();
    *caveats = of_kinds(cluster, Kind::required().filter(|kind| *kind != Kind::PodDisruptionBudget));
    if cluster.coverage(Kind::Node) == Coverage::Absent {
        caveats.push(Caveat::NoNodes);
    }
    if cluster.coverage(Kind::DaemonSet) == Coverage::Absent && cluster.all::<Pod>().any(|pod| pod.is_from_daemon_set())
    {
        caveats.push(Caveat::NoDaemonSets);
    }
    // Without nodes nothing is placed, so nothing rests on what a pod needs.
    if cluster.coverage(Kind::Node) != Coverage::Absent {
        pod::of_several(caveats, state, pods.iter().copied());
    }
}
