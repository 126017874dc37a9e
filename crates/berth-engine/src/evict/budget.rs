//! The disruption controller's arithmetic.

use std::{collections::BTreeMap, sync::Arc};

use berth_model::{
    Cluster, Coverage, Kind, Name,
    api::{IntOrPercent, Pod, PodDisruptionBudget, UnhealthyPodEvictionPolicy, Workload},
};
use itertools::Itertools;

use crate::{
    schedule::{Cohort, State},
    words::{agree, count},
};

/// A budget's status, worked out from the pods as they are now.
#[derive(Clone, Debug)]
pub struct Standing {
    /// The budget.
    pub budget: Arc<PodDisruptionBudget>,
    cohorts: Vec<Arc<Cohort>>,
    /// How many pods there should be.
    pub expected: usize,
    /// How many must be healthy.
    pub desired: usize,
    /// How many are ready and not terminating.
    pub healthy: usize,
    /// How many of those are there to stay, unlike a Job's.
    pub steady: usize,
    /// Why the controller cannot compute it. The numbers are then the last that it stored.
    pub failure: Option<String>,
    /// Whether the scale of some controller that berth cannot read was taken from the status, or from its pods.
    pub scale_is_assumed: bool,
}

/// Replicas with one controller.
struct Headcount<'a> {
    sample: &'a Pod,
    all: usize,
    healthy: usize,
}

/// What the controller finds behind one pod.
enum Scale {
    /// The pod has no controller, and adds nothing.
    None,
    /// The replicas of the controller of this kind and name.
    Known(Kind, Name, usize),
    /// The controller of this name is not in the input.
    Unread(Name),
    Failed(String),
}

impl Standing {
    /// The standing of a budget.
    pub fn of(state: &State, budget: &Arc<PodDisruptionBudget>) -> Self {
        let cohorts = selected(state, budget);
        let heads = cohorts.iter().filter_map(|cohort| {
            Some(Headcount { sample: &cohort.members.first()?.pod, all: cohort.members.len(), healthy: cohort.healthy })
        });
        Self::count(state, budget, &cohorts, &heads.collect_vec(), |_| 1)
    }

    /// The same, where each pod stands for `weight` replicas.
    pub fn weighted(state: &State, budget: &Arc<PodDisruptionBudget>, weight: impl Fn(&Pod) -> usize) -> Self {
        let cohorts = selected(state, budget);
        let heads = members(&cohorts).map(|pod| Headcount {
            sample: pod,
            all: weight(pod),
            healthy: if pod.is_healthy() { weight(pod) } else { 0 },
        });
        Self::count(state, budget, &cohorts, &heads.collect_vec(), weight)
    }

    /// The pods that it selects.
    pub fn pods(&self) -> impl Iterator<Item = &Arc<Pod>> {
        members(&self.cohorts)
    }

    fn count(
        state: &State,
        budget: &Arc<PodDisruptionBudget>,
        cohorts: &[Arc<Cohort>],
        heads: &[Headcount<'_>],
        weight: impl Fn(&Pod) -> usize,
    ) -> Self {
        let is_batch = |pod: &Pod| {
            pod.metadata
                .controller()
                .is_some_and(|owner| [Kind::Job, Kind::CronJob].iter().any(|kind| owner.kind == kind.name()))
        };
        let mut standing = Self {
            budget: budget.clone(),
            cohorts: cohorts.into(),
            expected: 0,
            desired: 0,
            healthy: heads.iter().map(|head| head.healthy).sum(),
            steady: heads.iter().filter(|head| !is_batch(head.sample)).map(|head| head.healthy).sum(),
            failure: None,
            scale_is_assumed: false,
        };
        match (budget.spec.max_unavailable, budget.spec.min_available) {
            (None, None) => {}
            (None, Some(IntOrPercent::Int(minimum))) => {
                (standing.expected, standing.desired) = (heads.iter().map(|head| head.all).sum(), minimum as usize);
            }
            (maximum, minimum) => match standing.scale(state.cluster(), heads, &weight) {
                Ok(scale) => {
                    let kept = maximum.map(|maximum| scale.saturating_sub(maximum.ceil_of(scale)));
                    (standing.expected, standing.desired) =
                        (scale, kept.or(minimum.map(|minimum| minimum.ceil_of(scale))).unwrap_or_default());
                }
                Err(failure) => {
                    (standing.healthy, standing.desired) =
                        (budget.status.current_healthy, budget.status.desired_healthy);
                    standing.failure = Some(failure);
                }
            },
        }
        standing
    }

    /// The sum of the replicas of the pods' distinct controllers.
    fn scale(
        &mut self,
        cluster: &Cluster,
        heads: &[Headcount<'_>],
        weight: &impl Fn(&Pod) -> usize,
    ) -> Result<usize, String> {
        let (mut known, mut unread) = (BTreeMap::new(), None);
        for pod in heads
            .iter()
            .map(|head| head.sample)
            .dedup_by(|a, b| a.metadata.owner_references == b.metadata.owner_references)
        {
            match scale_behind(cluster, pod) {
                Scale::None => {}
                Scale::Known(kind, name, replicas) => _ = known.insert((kind, name), replicas),
                Scale::Unread(name) => unread = Some(name),
                Scale::Failed(why) => return Err(why),
            }
        }
        let known: usize = known.into_values().sum();
        let Some(unread) = unread else { return Ok(known) };
        let status = &self.budget.status;
        if let Some(failed) = status.conditions.iter().find(|condition| condition.reason == "SyncFailed") {
            return Err(format!("its controller cannot get the scale of {unread} ({})", failed.message));
        }
        self.scale_is_assumed = true;
        // A custom controller replaces a pod only when it is gone, so its terminating pods still stand for replicas.
        let is_counted = |pod: &&Arc<Pod>| !pod.is_finished() && matches!(scale_behind(cluster, pod), Scale::Unread(_));
        Ok(if status.expected_pods > 0 {
            status.expected_pods
        } else {
            known + self.pods().filter(is_counted).map(|pod| weight(pod)).sum::<usize>()
        })
    }

    /// How many healthy pods may be evicted now.
    pub fn allowed(&self) -> usize {
        if self.failure.is_some() || self.expected == 0 { 0 } else { self.healthy.saturating_sub(self.desired) }
    }

    /// Whether it would let one of its pods be evicted now.
    pub fn lets_go(&self, pod: &Pod) -> bool {
        let is_met = self.healthy >= self.desired && self.desired > 0;
        let frees_unready =
            self.budget.spec.unhealthy_pod_eviction_policy == UnhealthyPodEvictionPolicy::AlwaysAllow || is_met;
        self.allowed() > 0 || (!pod.is_ready() && frees_unready)
    }

    /// Why it allows nothing, with its numbers.
    pub fn arithmetic(&self) -> String {
        let (name, spec, expected) = (&self.budget.metadata.name, &self.budget.spec, self.expected);
        if let Some(failure) = &self.failure {
            return format!("budget {name} allows nothing, because {failure}");
        }
        let rule = match (spec.max_unavailable, spec.min_available) {
            (None, None) => {
                return format!("budget {name} sets neither minAvailable nor maxUnavailable, and so allows nothing");
            }
            _ if expected == 0 => {
                return format!(
                    "budget {name} allows nothing, because its pods have no controller with replicas to count"
                );
            }
            (Some(maximum), _) => format!("maxUnavailable {maximum} of {expected}"),
            (_, Some(IntOrPercent::Percent(share))) if !(expected * share as usize).is_multiple_of(100) => {
                format!("minAvailable {share}% of {expected}, rounded up")
            }
            (_, Some(minimum)) => format!("minAvailable {minimum} of {expected}"),
        };
        match (self.desired, self.healthy) {
            (0, 0) => format!(
                "budget {name} ({rule}) has no ready pod, and then protects even unready ones unless its unhealthyPodEvictionPolicy is AlwaysAllow"
            ),
            (desired, healthy) => {
                format!(
                    "budget {name} needs {} ({rule}), and {healthy} {} ready",
                    count(desired, "ready pod"),
                    agree(healthy, "is", "are")
                )
            }
        }
    }
}

fn selected(state: &State, budget: &PodDisruptionBudget) -> Vec<Arc<Cohort>> {
    let selector = budget.spec.selector.iter();
    selector.flat_map(|selector| state.select_cohorts(&budget.metadata.namespace, selector)).cloned().collect()
}

fn members(cohorts: &[Arc<Cohort>]) -> impl Iterator<Item = &Arc<Pod>> {
    cohorts.iter().flat_map(|cohort| &cohort.members).map(|placed| &placed.pod)
}

fn scale_behind(cluster: &Cluster, pod: &Pod) -> Scale {
    let Some(owner) = pod.metadata.controller() else { return Scale::None };
    let known = |workload: &Workload| Scale::Known(workload.kind, workload.name().clone(), workload.replicas());
    let deployment =
        cluster.top_owner(pod).filter(|top| top.kind == Kind::Deployment).and_then(|top| cluster.workload(&top));
    match (owner.known_kind(), deployment.or_else(|| cluster.controller_of(pod))) {
        (Some(kind @ (Kind::Job | Kind::CronJob | Kind::DaemonSet | Kind::Node)), _) => {
            Scale::Failed(format!("it also counts pod {}, whose {kind} has no scale", pod.name()))
        }
        // A ReplicaSet under a custom controller, such as a rollout's, counts as that controller.
        (_, Some(workload)) if workload.kind == Kind::ReplicaSet && workload.metadata.controller().is_some() => {
            Scale::Unread(owner.name.clone())
        }
        (_, Some(workload)) => known(workload),
        (Some(kind), None) if cluster.coverage(kind) == Coverage::Present => {
            Scale::Failed(format!("the {kind} of its pod {} does not exist", pod.name()))
        }
        _ => Scale::Unread(owner.name.clone()),
    }
}
