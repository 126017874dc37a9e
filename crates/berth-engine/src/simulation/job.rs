//! Whether an eviction fails a Job.

use std::collections::BTreeMap;

use berth_model::{
    Name, ObjectRef, PodRef,
    api::{Condition, FailureAction, Workload},
};

const DEFAULT_BACKOFF_LIMIT: u32 = 6;

/// An eviction that ends a Job, or one of its indexes.
#[derive(Clone, Debug)]
pub struct JobFailure {
    /// The Job's name.
    pub job: Name,
    /// Whether the Job's other indexes go on.
    pub is_one_index: bool,
    /// The setting that says so.
    pub limit: JobLimit,
}

/// A setting by which a Job fails.
#[derive(Clone, Copy, Debug)]
pub enum JobLimit {
    /// A rule of its `podFailurePolicy` on the pod's conditions.
    FailurePolicy,
    /// Its `backoffLimit`.
    Backoff(u32),
    /// Its `backoffLimitPerIndex`.
    BackoffPerIndex(u32),
}

/// How many evictions each Job, and each pod's index of one, has suffered.
#[derive(Clone, Default)]
pub(super) struct JobFailures {
    by_job: BTreeMap<ObjectRef, u32>,
    by_index: BTreeMap<PodRef, u32>,
}

impl JobFailures {
    /// Counts the eviction of a pod, which goes by its name of today, and tells if that is the end of anything.
    pub fn count(&mut self, job: &Workload, pod: PodRef) -> Option<JobFailure> {
        let failure = |is_one_index, limit| Some(JobFailure { job: job.name().clone(), is_one_index, limit });
        match action_on_eviction(job) {
            FailureAction::Ignore => return None,
            FailureAction::FailIndex => return failure(true, JobLimit::FailurePolicy),
            FailureAction::FailJob => return failure(false, JobLimit::FailurePolicy),
            FailureAction::Count | FailureAction::Unset | FailureAction::Unknown => {}
        }
        if let Some(limit) = job.spec.backoff_limit_per_index {
            let failures = self.by_index.entry(pod).or_default();
            *failures += 1;
            return if *failures > limit { failure(true, JobLimit::BackoffPerIndex(limit)) } else { None };
        }
        let limit = job.spec.backoff_limit.unwrap_or(DEFAULT_BACKOFF_LIMIT);
        let failures = self.by_job.entry(job.reference()).or_insert(job.status.failed);
        *failures = failures.saturating_add(1);
        if *failures > limit { failure(false, JobLimit::Backoff(limit)) } else { None }
    }
}

/// The first rule that matches decides.
fn action_on_eviction(job: &Workload) -> FailureAction {
    for rule in &job.spec.pod_failure_policy.rules {
        if rule.on_pod_conditions.iter().any(|condition| condition.kind == Condition::DISRUPTION_TARGET) {
            return rule.action;
        }
    }
    FailureAction::Count
}
