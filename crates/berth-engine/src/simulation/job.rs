//! Whether an eviction fails a Job.

use std::collections::BTreeMap;

use berth_model::api::{Condition, ExitCodeOperator, FailureAction, FailureRule, Workload};
use berth_model::{Name, ObjectRef, PodRef};

const DEFAULT_BACKOFF_LIMIT: u32 = 6;

/// How an evicted container ends, unless it handles the signal: by SIGTERM, or by SIGKILL after its grace period.
const EXIT_CODES: [i32; 2] = [143, 137];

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
    /// A rule of its `podFailurePolicy` that matches this exit code.
    ExitCode(i32),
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
        // Nothing tells which code it will be, so the worse one counts.
        let actions = EXIT_CODES.map(|code| action_on_eviction(job, code));
        for (fatal, is_one_index) in [(FailureAction::FailJob, false), (FailureAction::FailIndex, true)] {
            if let Some((_, limit)) = actions.iter().find(|(action, _)| *action == fatal) {
                return failure(is_one_index, *limit);
            }
        }
        if actions.iter().all(|(action, _)| *action == FailureAction::Ignore) {
            return None;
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
fn action_on_eviction(job: &Workload, code: i32) -> (FailureAction, JobLimit) {
    for rule in &job.spec.pod_failure_policy.rules {
        if matches_disruption(rule) {
            return (rule.action, JobLimit::FailurePolicy);
        }
        if matches_exit_code(job, rule, code) {
            return (rule.action, JobLimit::ExitCode(code));
        }
    }
    (FailureAction::Count, JobLimit::FailurePolicy)
}

fn matches_disruption(rule: &FailureRule) -> bool {
    let mut patterns = rule.on_pod_conditions.iter();
    patterns
        .any(|pattern| pattern.kind == Condition::DISRUPTION_TARGET && matches!(pattern.status.as_str(), "" | "True"))
}

fn matches_exit_code(job: &Workload, rule: &FailureRule, code: i32) -> bool {
    let wanted = &rule.on_exit_codes;
    // An init container has ended with 0 by then, which no rule matches.
    let mut running = job.template().spec.lasting_containers();
    if !wanted.container_name.is_empty() && running.all(|container| container.name != wanted.container_name) {
        return false;
    }
    match wanted.operator {
        ExitCodeOperator::In => wanted.values.contains(&code),
        ExitCodeOperator::NotIn => !wanted.values.contains(&code),
        ExitCodeOperator::Unset | ExitCodeOperator::Unknown => false,
    }
}
