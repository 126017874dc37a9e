//! Which groups Cluster Autoscaler could grow for a pod.

use std::sync::{Arc, OnceLock};

use berth_model::api::{AutoscalerPhase, ConfigMap, Health, Pod, ScaleUpPhase, resource};
use berth_model::digest::{AutoscalerOptions, ClusterAutoscalerOptions};
use berth_model::{Cluster, Name};
use itertools::Itertools;
use jiff::SignedDuration;

use super::groups::Group;
use crate::autoscaler::controller;
use crate::autoscaler::decision::{Decision, Doubt, Failure, LAUNCHED_FOR, Limit, NewNode, Refusal, ScaleUp, Unknown};
use crate::autoscaler::fit::{foreign_label, try_on, untolerated};
use crate::schedule::{Amounts, State};

/// The status is written every ten seconds. A slow loop of a large cluster takes minutes.
const STALE: SignedDuration = SignedDuration::from_mins(10);
const EXPENDABLE_BELOW: i32 = -10;

/// Cluster Autoscaler, before one state of the cluster.
#[derive(Clone)]
pub(in crate::autoscaler) struct ClusterAutoscaler {
    pub(super) setup: Arc<Setup>,
    /// The capacity of all nodes together.
    total: OnceLock<Amounts>,
}

/// What does not change while nodes come and go.
pub(super) struct Setup {
    pub groups: Vec<Group>,
    pub options: ClusterAutoscalerOptions,
    pub is_running: bool,
    pub is_halted: bool,
    /// Why the status cannot be relied on.
    pub doubt: Option<Doubt>,
    source: Option<Arc<ConfigMap>>,
}

impl ClusterAutoscaler {
    /// `None` if the cluster shows neither its status nor its Deployment.
    pub fn of(state: &State) -> Option<Self> {
        let cluster = state.cluster();
        let found = controller::find(cluster, |options| match options {
            AutoscalerOptions::ClusterAutoscaler(options) => Some(Some(options)),
            AutoscalerOptions::Karpenter(_) => None,
        });
        let source = status_map(cluster);
        let status = source.and_then(|map| map.autoscaler_status.as_ref());
        // One that was scaled to zero and left no status is a leftover, as after a move to Karpenter.
        if status.is_none() && (found.options.is_none() || !found.is_running) {
            return None;
        }

        let doubt = match status.map(|status| (status.autoscaler_status, status.written())) {
            None => Some(Doubt::StatusMissing),
            Some((AutoscalerPhase::Unset, _)) => Some(Doubt::StatusUnreadable),
            Some((AutoscalerPhase::Initializing, _)) => Some(Doubt::Initializing),
            Some((AutoscalerPhase::Running, written)) => {
                age(cluster, written).filter(|age| *age > STALE).map(Doubt::StatusStale)
            }
        };
        let setup = Setup {
            groups: status
                .iter()
                .flat_map(|status| &status.node_groups)
                .map(|group| Group::new(state, group))
                .collect(),
            options: found.options.unwrap_or_default(),
            is_running: found.is_running,
            is_halted: status.is_some_and(|status| status.cluster_wide.health.status == Health::Unhealthy),
            doubt: if found.is_running { doubt } else { None },
            source: source.cloned(),
        };
        Some(Self { setup: Arc::new(setup), total: OnceLock::new() })
    }

    /// Whether the cluster still has the status that this was made from.
    pub fn is_current(&self, cluster: &Cluster) -> bool {
        self.setup.source.as_ref() == status_map(cluster)
    }

    /// The same autoscaler, to be asked about another state.
    pub fn afresh(&self) -> Self {
        Self { setup: self.setup.clone(), total: OnceLock::new() }
    }

    /// What each group does for `pod`. The expander picks one of those that launch.
    pub fn scale_up(&self, state: &State, pod: &Pod) -> ScaleUp {
        let setup = &self.setup;
        if let Some(doubt) = &setup.doubt {
            return ScaleUp { decisions: vec![], doubts: vec![doubt.clone()] };
        }

        let mut decisions =
            setup.groups.iter().map(|group| (group.name.clone(), self.decide(state, group, pod))).collect_vec();
        let coming = decisions.iter().find(|(_, decision)| matches!(decision, Decision::Coming(_)));
        if let Some(winner) = coming.map(|(group, _)| group.name.clone()) {
            let launching = decisions.iter_mut().filter(|(_, decision)| matches!(decision, Decision::Launches(_)));
            launching.for_each(|(_, decision)| *decision = Decision::Outranked(winner.clone()));
        }
        // The default expander wastes least, so the smallest node comes first.
        let size = |node: &NewNode| Amounts::from(&node.template.status.allocatable).get(resource::CPU);
        decisions.sort_by_key(|(_, decision)| decision.node().map_or(i64::MAX, size));
        ScaleUp { decisions, doubts: vec![] }
    }

    fn decide(&self, state: &State, group: &Group, pod: &Pod) -> Decision {
        let (setup, health) = (&self.setup, &group.status.health);
        let cutoff = setup.options.expendable_pods_priority_cutoff.unwrap_or(EXPENDABLE_BELOW);
        if !setup.is_running {
            return Decision::Refuses(Refusal::NotRunning);
        }
        if setup.is_halted {
            return Decision::Refuses(Refusal::ClusterUnhealthy);
        }
        if pod.priority() < cutoff {
            return Decision::Refuses(Refusal::Expendable { priority: pod.priority(), cutoff });
        }

        let (fitting, refusals): (Vec<_>, Vec<_>) =
            group.nodes.iter().map(|node| suit(state, node, pod)).partition_result();
        if fitting.is_empty()
            && let Some(refusal) = refusals.first()
        {
            return Decision::Refuses(refusal.clone());
        }

        let launched = launched(state, &group.name.id);
        let is_growing = group.status.scale_up.status == ScaleUpPhase::InProgress && launched < group.upcoming();
        if let Some(node) = fitting.first()
            && is_growing
            && refusals.is_empty()
        {
            let under_way = Some(format!("{}-{}", group.name.name, launched + 1).into());
            return Decision::Coming(Box::new(NewNode { under_way, ..NewNode::clone(node) }));
        }
        if let Some(limit) = size_limit(state, group).or_else(|| self.cluster_limit(state, fitting.first().copied())) {
            return Decision::Refuses(Refusal::AtLimit(limit));
        }
        if health.status == Health::Unhealthy {
            return Decision::Refuses(Refusal::Unhealthy);
        }
        match fitting.first() {
            None => Decision::Unknown(Unknown::NoNodes),
            Some(_) if group.status.scale_up.status == ScaleUpPhase::Backoff => {
                Decision::Failed(Failure::Backoff(group.status.scale_up.backoff_info.clone()))
            }
            Some(_) if !refusals.is_empty() => Decision::Unknown(Unknown::Chance),
            Some(node) => Decision::Launches(Box::new(NewNode::clone(node))),
        }
    }

    /// The flag that one more node would pass.
    fn cluster_limit(&self, state: &State, node: Option<&NewNode>) -> Option<Limit> {
        let options = &self.setup.options;
        let limit = |resource: &str, used, most, needed| Limit {
            is_cluster_wide: true,
            resource: resource.into(),
            used,
            most,
            needed,
        };
        let count = i64::try_from(state.nodes().count()).unwrap_or(i64::MAX);
        let mut limits = options
            .max_nodes_total
            .filter(|most| *most > 0)
            .map(|most| limit(Limit::NODES, count, most, 1))
            .into_iter()
            .collect_vec();

        let capacity = node.map(|node| Amounts::from(&node.template.status.capacity)).unwrap_or_default();
        for (resource, most, unit) in
            [(resource::CPU, options.cores_total, 1000), (resource::MEMORY, options.memory_total, 1 << 30)]
        {
            if let Some(most) = most {
                limits.push(limit(
                    resource,
                    self.total(state).get(resource),
                    most.saturating_mul(unit),
                    capacity.get(resource),
                ));
            }
        }
        limits.into_iter().find(Limit::is_passed)
    }

    fn total(&self, state: &State) -> &Amounts {
        self.total.get_or_init(|| {
            let mut total = Amounts::default();
            state.nodes().for_each(|node| total.add(&Amounts::from(&node.node.status.capacity), 1));
            total
        })
    }
}

fn status_map(cluster: &Cluster) -> Option<&Arc<ConfigMap>> {
    let maps = cluster.all::<ConfigMap>();
    maps.filter_map(|map| Some((map.autoscaler_status.as_ref()?.written(), map)))
        .max_by_key(|(written, _)| *written)
        .map(|(_, map)| map)
}

fn age(cluster: &Cluster, written: Option<jiff::Timestamp>) -> Option<SignedDuration> {
    Some(cluster.time()?.duration_since(written?))
}

/// The node, if the scheduler would put the pod on it.
fn suit<'a>(state: &State, node: &'a NewNode, pod: &Pod) -> Result<&'a NewNode, Refusal> {
    let template = &node.template;
    let plain = untolerated(template, pod).cloned().map(Refusal::Taint);
    let plain = plain.or_else(|| foreign_label(template, pod).map(|mismatch| Refusal::Label(Box::new(mismatch))));
    plain.or_else(|| try_on(state, template, pod).map(|misfit| Refusal::Misfit(Box::new(misfit)))).map_or(Ok(node), Err)
}

/// How many nodes the simulation has added to the group.
fn launched(state: &State, id: &Name) -> usize {
    state.index().topology(LAUNCHED_FOR).members(id).len()
}

/// The group's target size in `state`. The cloud replaces a node that is destroyed, so that does not lower it.
pub(super) fn size(state: &State, group: &Group) -> usize {
    let added = launched(state, &group.name.id).saturating_sub(group.upcoming());
    group.status.health.cloud_provider_target.saturating_add(added)
}

fn size_limit(state: &State, group: &Group) -> Option<Limit> {
    let number = |count: usize| i64::try_from(count).unwrap_or(i64::MAX);
    let (used, most) = (number(size(state, group)), number(group.status.health.max_size?));
    Some(Limit { is_cluster_wide: false, resource: Limit::NODES.into(), used, most, needed: 1 })
        .filter(Limit::is_passed)
}
