//! The cluster's autoscalers, asked as one.

use std::sync::Arc;

use berth_model::api::{NodePool, Operator, Pod, Requirement, Scaling, Workload, label};
use berth_model::{Coverage, Kind, Name, ObjectRef};
use jiff::SignedDuration;

use super::cluster_autoscaler::ClusterAutoscaler;
use super::controller;
use super::decision::{Autoscaler, Decision, Doubt, Failure, Refusal, ScaleUp, ScalingGroup};
use super::karpenter::{Karpenter, Relocation, Terms};
use super::provision::{Provisioned, provision};
use super::removal::{Hold, Removal};
use crate::rollout::Rollout;
use crate::schedule::{Cycle, NodeInfo, State};

/// A pod that has waited for this long has had its node, if one was to come.
const OVERDUE: SignedDuration = SignedDuration::from_mins(15);

/// How often a rollout may ask for more nodes. A StatefulSet asks once for each replica.
const ROUNDS: usize = 200;

/// The autoscalers of a cluster. They remember what they count in a state, so ask [`Self::afresh`] about another.
#[derive(Clone, Default)]
pub struct Autoscalers {
    karpenter: Option<Karpenter>,
    cluster_autoscaler: Option<ClusterAutoscaler>,
    /// Karpenter is there, but its pools were not read.
    lacks_pools: bool,
    /// A pool or a group has been changed since the pods' Events were written.
    is_changed: bool,
    closed_groups: Vec<Name>,
    /// Their own workloads, where those run in the cluster.
    controllers: Vec<ObjectRef>,
    closed_zone: Option<Name>,
}

impl Autoscalers {
    /// Those that the cluster shows. There are none if autoscaling is to be left out of the answer.
    pub fn of(state: &State) -> Self {
        let cluster = state.cluster();
        if cluster.autoscaling().is_off {
            return Self::default();
        }
        let has_nodes = !state.index().topology(NodePool::LABEL).domains.is_empty();
        Self {
            karpenter: Karpenter::of(state, None),
            cluster_autoscaler: ClusterAutoscaler::of(state),
            lacks_pools: match cluster.coverage(Kind::NodePool) {
                Coverage::Present => false,
                Coverage::Absent => has_nodes && !cluster.is_first_format(),
                Coverage::Unreadable => true,
            },
            is_changed: cluster.all::<NodePool>().any(|pool| pool.is_from_manifest()),
            controllers: controller::running(cluster),
            ..Self::default()
        }
    }

    /// The same autoscalers, for a state in which nodes have come or gone.
    #[must_use]
    pub fn afresh(&self) -> Self {
        Self {
            karpenter: self.karpenter.as_ref().map(Karpenter::afresh),
            cluster_autoscaler: self.cluster_autoscaler.as_ref().map(ClusterAutoscaler::afresh),
            closed_groups: self.closed_groups.clone(),
            closed_zone: self.closed_zone.clone(),
            controllers: self.controllers.clone(),
            ..*self
        }
    }

    /// The autoscalers after a remedy, which may have changed a pool or a group.
    #[must_use]
    pub fn after(&self, state: &State) -> Self {
        let mut next = self.afresh();
        if self.karpenter.as_ref().is_some_and(|karpenter| !karpenter.is_current(state.cluster())) {
            (next.karpenter, next.is_changed) = (Karpenter::of(state, self.karpenter.as_ref()), true);
        }
        if self.cluster_autoscaler.as_ref().is_some_and(|autoscaler| !autoscaler.is_current(state.cluster())) {
            (next.cluster_autoscaler, next.is_changed) = (ClusterAutoscaler::of(state), true);
        }
        next
    }

    /// From now on, no node is launched in these groups or in this zone.
    pub fn close(&mut self, groups: &[Name], zone: Option<&Name>) {
        (self.closed_groups, self.closed_zone) = (groups.into(), zone.cloned());
    }

    fn is_closed(&self, group: &ScalingGroup, decision: &Decision) -> bool {
        // It is `avoiding` that contradicts a pod which needs the closed zone.
        let needs_zone = matches!(decision, Decision::Refuses(Refusal::Contradiction(key)) if key == label::ZONE);
        self.closed_groups.contains(&group.name) || (needs_zone && self.closed_zone.is_some())
    }

    /// The answer for every pod, if an autoscaler has lost its own last pod in `state`.
    pub fn stopped(&self, state: &State, pod: &Pod) -> Option<ScaleUp> {
        if self.controllers.iter().all(|workload| controller::is_up(state.cluster(), workload)) {
            return None;
        }
        let groups = self.afresh().scale_up(state, pod).decisions.into_iter();
        Some(ScaleUp {
            decisions: groups.map(|(group, _)| (group, Decision::Refuses(Refusal::NotRunning))).collect(),
            doubts: vec![],
        })
    }

    /// Whether the cluster has no autoscaler.
    pub fn is_empty(&self) -> bool {
        self.karpenter.is_none() && self.cluster_autoscaler.is_none() && !self.lacks_pools
    }

    /// What each group does for a pod that fits on no node.
    pub fn scale_up(&self, state: &State, pod: &Pod) -> ScaleUp {
        self.ask(state, pod, &[])
    }

    /// Adds the nodes that `pods` would get to `state`, and puts the pods on them.
    pub fn provision(&self, state: &mut State, pods: &[Arc<Pod>]) -> Provisioned {
        provision(state, pods, |state, pod, mates| self.afresh().ask(state, pod, mates))
    }

    /// Plays the workload's rollout, and launches nodes for it for as long as that helps.
    pub fn roll_out(&self, state: &State, workload: &Workload) -> (Rollout, Provisioned) {
        let (mut grown, mut all) = (state.clone(), Provisioned::default());
        let mut rollout = Rollout::play(state, workload);
        for round in 1..=if self.is_empty() { 0 } else { ROUNDS } {
            let more = self.provision(&mut rollout.state.clone(), &rollout.stuck);
            (all.unserved, all.doubts) = (more.unserved, Doubt::distinct(all.doubts.into_iter().chain(more.doubts)));
            if more.launches.is_empty() {
                break;
            }
            for launch in &more.launches {
                launch.new.template.launch(&mut grown, &launch.node);
            }
            all.launches.extend(more.launches);
            rollout = Rollout::play(&grown, workload);
            if round == ROUNDS && !rollout.stuck.is_empty() {
                all.doubts.push(Doubt::Unfinished(ROUNDS));
            }
        }

        for launch in &mut all.launches {
            let placed = rollout.placed.iter().filter(|placed| *rollout.state.index().name(placed.node) == launch.node);
            launch.pods = placed.map(|placed| placed.pod.clone()).collect();
        }
        all.launches.retain(|launch| !launch.pods.is_empty());
        (rollout, all)
    }

    /// The nodes that Karpenter launches before it drains the node, and the pods for which it finds no place.
    pub fn relocate(&self, state: &State, node: &NodeInfo, has_grace: bool) -> Relocation {
        let terms = Terms { has_grace, ..Terms::default() };
        self.karpenter.as_ref().map(|karpenter| karpenter.relocate(state, node, &terms)).unwrap_or_default()
    }

    /// What keeps Karpenter from replacing any node of the pool, apart from the pool's budgets.
    pub fn pool_holds(&self, state: &State, pool: &NodePool) -> Vec<Hold> {
        self.karpenter.iter().flat_map(|karpenter| karpenter.pool_holds(state, pool)).collect()
    }

    /// Gives nodes to those of `pods` that wait and fit on none.
    pub fn serve_waiting<'a>(&self, state: &mut State, pods: impl IntoIterator<Item = &'a Arc<Pod>>) -> Provisioned {
        if self.is_empty() {
            return Provisioned::default();
        }
        let stuck =
            pods.into_iter().filter(|pod| pod.is_unscheduled() && Cycle::new(state, pod).feasible_nodes().is_clear());
        let stuck: Vec<_> = stuck.cloned().collect();
        self.provision(state, &stuck)
    }

    /// Why the node is not removed.
    pub fn removal(&self, state: &State, node: &NodeInfo) -> Removal {
        if self.lacks_pools && node.labels().contains(NodePool::LABEL) {
            return Removal { doubts: vec![Doubt::Unread(Kind::NodePool)], ..Removal::default() };
        }
        let of_karpenter = self.karpenter.as_ref().and_then(|karpenter| karpenter.removal(state, node));
        let found = of_karpenter.or_else(|| Some(self.cluster_autoscaler.as_ref()?.removal(state, node)));
        match found {
            Some(found) => found,
            None if self.is_empty() => Removal { doubts: vec![Doubt::NoAutoscaler], ..Removal::default() },
            None => Removal { holds: vec![Hold::Unmanaged], ..Removal::default() },
        }
    }

    fn ask(&self, state: &State, pod: &Pod, mates: &[Arc<Pod>]) -> ScaleUp {
        let mut answer = ScaleUp::default();
        // Such a pod has its node, and no other would do.
        if pod.is_from_daemon_set() || !pod.node_name.is_empty() {
            return answer;
        }
        if self.lacks_pools {
            answer.doubts.push(Doubt::Unread(Kind::NodePool));
        }
        let elsewhere = self.closed_zone.as_ref().map(|zone| avoiding(pod, zone));
        let asked = elsewhere.as_ref().unwrap_or(pod);
        let of_karpenter = self.karpenter.iter().map(|karpenter| karpenter.scale_up(state, asked, mates));
        for part in of_karpenter.chain(self.cluster_autoscaler.iter().map(|other| other.scale_up(state, asked))) {
            answer
                .decisions
                .extend(part.decisions.into_iter().filter(|(group, decision)| !self.is_closed(group, decision)));
            answer.doubts.extend(part.doubts);
        }
        // One autoscaler's trouble does not matter to a pod that the other serves.
        if answer.node().is_some() {
            answer.doubts.retain(|doubt| matches!(doubt, Doubt::LaunchesFail(_)));
        }
        if !self.is_changed {
            hold_against_history(state, pod, &mut answer);
        }
        answer
    }
}

/// A launch is only a prediction, so what has happened to a waiting pod counts for more.
fn hold_against_history(state: &State, pod: &Pod, answer: &mut ScaleUp) {
    let cluster = state.cluster();
    let is_as_stored =
        cluster.pod(&pod.reference()).is_some_and(|stored| stored.is_unscheduled() && stored.spec == pod.spec);
    if !pod.metadata.is_stored() || !is_as_stored {
        return;
    }

    let said = state.evidence().last_scaling_event(&ObjectRef::new(Kind::Pod, &pod.metadata));
    if let Some(event) = said.filter(|event| event.scaling() == Some(Scaling::Refuses)) {
        let author =
            if event.message.is_of_karpenter() { Autoscaler::Karpenter } else { Autoscaler::ClusterAutoscaler };
        for (group, decision) in &mut answer.decisions {
            if group.autoscaler == author && matches!(decision, Decision::Launches(_)) {
                *decision = Decision::Failed(Failure::Event(event.clone()));
            }
        }
    }

    let waited = cluster.time().zip(pod.metadata.creation_timestamp).map(|(now, created)| now.duration_since(created));
    let is_promised = answer.decisions.iter().any(|(_, decision)| matches!(decision, Decision::Launches(_)));
    answer.doubts.extend(waited.filter(|waited| is_promised && *waited > OVERDUE).map(Doubt::Overdue));
}

/// The same pod, but kept out of a zone.
fn avoiding(pod: &Pod, zone: &Name) -> Pod {
    let mut pod = pod.clone();
    let terms =
        &mut Arc::make_mut(&mut pod.spec).affinity.node_affinity.required.get_or_insert_default().node_selector_terms;
    terms.resize_with(terms.len().max(1), Default::default);
    for term in terms {
        term.match_expressions.push(Requirement::new(label::ZONE, Operator::NotIn, zone.clone()));
    }
    pod
}
