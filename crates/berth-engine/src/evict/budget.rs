//! The disruption controller's arithmetic.

use std::collections::BTreeMap;
use std::sync::Arc;

use berth_model::api::{IntOrPercent, Pod, PodDisruptionBudget, UnhealthyPodEvictionPolicy, Workload};
use berth_model::{Cluster, Coverage, Kind, Name, OwnerKind, OwnerRef};
use itertools::Itertools;

use crate::owner::Behaviour;
use crate::schedule::{Cohort, State};

/// A budget's status, worked out from the pods as they are now.
#[derive(Clone, Debug)]
pub struct BudgetStatus {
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
    pub failure: Option<ScaleFailure>,
    /// Whether the scale of some controller that berth cannot read was taken from the status, or from its pods.
    pub scale_is_assumed: bool,
}

/// Why the disruption controller cannot tell how many pods there should be.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "each variant's comment covers its fields")]
pub enum ScaleFailure {
    /// The budget counts a `pod` whose controller is of a `kind` that has no scale.
    NoScale { pod: Name, kind: OwnerKind },
    /// The controller of a `pod`, which is of this `kind`, does not exist.
    NoController { pod: Name, kind: Kind },
    /// It has reported this `message` for a `controller` that berth cannot read.
    Reported { controller: Name, message: Name },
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
    Failed(ScaleFailure),
}

impl BudgetStatus {
    /// The status of a budget.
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

    /// Those of them that are not ready, or are terminating.
    pub fn unhealthy_pods(&self) -> impl Iterator<Item = &Arc<Pod>> {
        let troubled = self.cohorts.iter().filter(|cohort| cohort.healthy < cohort.members.len());
        troubled.flat_map(|cohort| &cohort.members).map(|placed| &placed.pod).filter(|pod| !pod.is_healthy())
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
        let mut status = Self {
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
                (status.expected, status.desired) = (heads.iter().map(|head| head.all).sum(), minimum as usize);
            }
            (maximum, minimum) => match status.scale(state.cluster(), heads, &weight) {
                Ok(scale) => {
                    let kept = maximum.map(|maximum| scale.saturating_sub(maximum.ceil_of(scale)));
                    (status.expected, status.desired) =
                        (scale, kept.or(minimum.map(|minimum| minimum.ceil_of(scale))).unwrap_or_default());
                }
                Err(failure) => {
                    (status.healthy, status.desired) = (budget.status.current_healthy, budget.status.desired_healthy);
                    status.failure = Some(failure);
                }
            },
        }
        status
    }

    /// The sum of the replicas of the pods' distinct controllers.
    fn scale(
        &mut self,
        cluster: &Cluster,
        heads: &[Headcount<'_>],
        weight: &impl Fn(&Pod) -> usize,
    ) -> Result<usize, ScaleFailure> {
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
            return Err(ScaleFailure::Reported { controller: unread, message: failed.message.clone() });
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

    /// Whether that many more ready replicas would let one go. They never help under `maxUnavailable`.
    pub fn would_allow_with(&self, more: usize) -> bool {
        let Some(minimum) = self.budget.spec.min_available else { return false };
        self.failure.is_none() && self.healthy + more > minimum.ceil_of(self.expected + more)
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
    let Some(controller) = pod.metadata.controller() else { return Scale::None };
    let OwnerRef { kind, name, .. } = OwnerRef::new(pod.namespace(), controller);
    if !Behaviour::of_kind(&kind).has_scale {
        return Scale::Failed(ScaleFailure::NoScale { pod: pod.name().clone(), kind });
    }
    // A ReplicaSet under a custom controller counts its own replicas, which follow once that has been changed.
    let is_own_scale = |set: &&Arc<Workload>| {
        set.parent().is_some_and(|parent| {
            parent.kind != Kind::Deployment && cluster.workload(&parent).is_none_or(|top| top.is_edited().is_none())
        })
    };
    let controller = cluster.controller_of(pod);
    match (kind, controller.filter(is_own_scale).or_else(|| cluster.workload_of(pod)).or(controller)) {
        (_, Some(workload)) => Scale::Known(workload.kind, workload.name().clone(), workload.replicas()),
        (OwnerKind::Known(kind), None) if cluster.coverage(kind) == Coverage::Present => {
            Scale::Failed(ScaleFailure::NoController { pod: pod.name().clone(), kind })
        }
        (_, None) => Scale::Unread(name),
    }
}
