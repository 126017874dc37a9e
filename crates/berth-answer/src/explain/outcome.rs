//! Words for what a rehearsal does to a pod.

use berth_engine::evict::EvictionRefusal;
use berth_engine::evict::surge::SurgeObstacle;
use berth_engine::simulation::{
    Absence, Block, Blocking, Hindrance, JobFailure, JobLimit, LocalData, Loss, Outcome, Stuck, Unplaced,
};
use berth_model::api::{Pod, Taint, annotation};

use super::{budget, cause_among, data_of_deleted_claim, of_routing, operators, scale_up, start_failure};
use crate::words::{agree, duration, list, list_all};

pub(crate) fn blocking(outcome: &Outcome, Blocking { block, node, .. }: &Blocking) -> String {
    match block {
        Block::Refused { refusal, absence: absent, no_surge } => {
            let mut clauses = vec![budget::refusal(refusal)];
            clauses.extend(absent.as_deref().map(|absent| absence(outcome, absent)));
            if let EvictionRefusal::Budget(status) = refusal
                && let Some(keeper) = status.budget.metadata.keeper()
            {
                clauses.push(format!("{} {} owns that budget", keeper.kind, keeper.name));
            }
            if let Some(obstacle) = no_surge {
                clauses.push(format!("it gets no further replica, because {}", surge_obstacle(obstacle)));
            }
            clauses.join("; ")
        }
        Block::Operator(hold) => operators::obstacle(hold.operator, &hold.obstacle),
        Block::SurgeUnplaced(further) => {
            format!("the replica that is to take over {}", unplaced(outcome, further))
        }
        Block::LastReady => "it is the last ready replica, and the one that is to take over never comes".into(),
        Block::DoNotDisrupt => format!("it is protected by {}", annotation::DO_NOT_DISRUPT),
        Block::NoPlace(successor) => {
            format!("Karpenter leaves the node alone, since its replacement {}", unplaced(outcome, successor))
        }
        Block::NamesNode => format!("its template has nodeName: {node}, so each replacement goes straight back"),
        Block::PassesCordon { taint, tolerates_all, is_certain } => {
            let what = match taint {
                _ if *tolerates_all => "every taint, the cordon's too".into(),
                cordon if *cordon == Taint::CORDON => "the cordon's taint".into(),
                other => format!("{other}, with which old nodes may be marked"),
            };
            if *is_certain {
                format!("it tolerates {what}, and its replacement will return to {node}, which scores best")
            } else {
                format!("it tolerates {what}, so its replacement may return to {node}")
            }
        }
        Block::NeverEnds(Stuck::Finalizer(name)) => {
            format!("its finalizer {name} keeps it terminating until something removes that")
        }
        Block::NeverEnds(Stuck::NodeNotReady(name)) => {
            format!("{name} is not ready, so no kubelet will confirm that the pod has ended")
        }
        Block::EndsLate { grace, limit } if grace >= limit => {
            let (grace, limit) = (duration(*grace), duration(*limit));
            format!("its grace period of {grace} is longer than the {limit} allowed, should it use all of it")
        }
        Block::EndsLate { grace, limit } => {
            let (grace, limit) = (duration(*grace), duration(*limit));
            format!("its turn comes so late that, with its grace period of {grace}, it has not ended after {limit}")
        }
    }
}

fn unplaced(outcome: &Outcome, waiting: &Unplaced) -> String {
    let fate = if waiting.pod.is_manifest() { "is never created" } else { "finds no node" };
    format!("{fate}: {}", why_unplaced(outcome, waiting))
}

/// What keeps a pod from the nodes that remain. That the others are cordoned is no news.
pub(crate) fn why_unplaced(outcome: &Outcome, Unplaced { state, pod }: &Unplaced) -> String {
    let remaining = state.index().set_of(state.nodes().filter(|node| outcome.is_remaining(node)).map(|node| node.id));
    let cause = if remaining.is_clear() && !pod.is_manifest() {
        "no other node remains".into()
    } else {
        cause_among(state, pod, &remaining) + &of_routing(pod)
    };
    cause + &no_launch(outcome, pod)
}

/// Why no autoscaler helps the pod, to follow the cause of its waiting.
fn no_launch(outcome: &Outcome, pod: &Pod) -> String {
    let verdict = outcome.unserved.get(&pod.reference()).and_then(|answer| scale_up::verdict(pod, answer));
    verdict.map(|clause| format!("; {clause}")).unwrap_or_default()
}

fn absence(outcome: &Outcome, absence: &Absence) -> String {
    match absence {
        Absence::Unplaced { name, is_replacement, waiting } => {
            let subject = if *is_replacement { "the replacement of " } else { "" };
            format!("{subject}{name} {}", unplaced(outcome, waiting))
        }
        Absence::Unstarted(name, failure) => {
            format!("the replacement of {name} does not start: {}", start_failure(failure))
        }
        Absence::TooSlow(limit) => {
            format!("its pods leave one after another, which takes longer than the {} allowed", duration(*limit))
        }
        Absence::Unready(names) => format!("{} {} not", list(names), agree(names.len(), "is", "are")),
    }
}

pub(crate) fn surge_obstacle(obstacle: &SurgeObstacle) -> String {
    match obstacle {
        SurgeObstacle::UnsharedClaim(claim) => format!("two nodes cannot use its claim {claim}"),
        SurgeObstacle::AtMaximum(autoscaler) => format!("it is at the maximum of autoscaler {autoscaler}"),
        SurgeObstacle::Managed { object, controller } => {
            format!(
                "{} {} owns {} {}, and would overwrite its count",
                controller.kind, controller.name, object.kind, object.name
            )
        }
        SurgeObstacle::Recreate => "its strategy is Recreate, so its pods may not be meant to overlap".into(),
        SurgeObstacle::MidRollout => "it is in the middle of a rollout".into(),
    }
}

pub(crate) fn hindrance(hindrance: &Hindrance) -> String {
    match hindrance {
        Hindrance::NotEnded => "its controller replaces it only once it has ended".into(),
        Hindrance::EarlierReplica(name) => format!("its StatefulSet starts replicas in order, and {name} is not ready"),
        Hindrance::NodeDown => "its node cannot confirm its end, and it is replaced only after that. Shut the machine \
            down, and taint the node node.kubernetes.io/out-of-service. The pod then moves, if another node can reach \
            its volumes"
            .into(),
        Hindrance::ToleratesFailure => {
            "it tolerates an unreachable node with no time limit, so it is never replaced".into()
        }
        Hindrance::EvictionsPaused => {
            "so many nodes are down that Kubernetes stops deleting their pods, so it is never replaced".into()
        }
        Hindrance::BelongsToNode => "it is preempted, and belongs to that node".into(),
    }
}

pub(crate) fn loss(loss: &Loss) -> String {
    match loss {
        Loss::NoController => "it has no controller, so nothing replaces it".into(),
        Loss::Daemon => "its DaemonSet may no longer run on that node".into(),
        Loss::JobFails(failure) => job_failure(failure),
        Loss::Claim(claim, volume) => {
            let data =
                volume.as_ref().map(|volume| format!(", and {}", data_of_deleted_claim(volume))).unwrap_or_default();
            format!("its claim {} has been deleted, and goes as soon as the pod has ended{data}", claim.name())
        }
        Loss::Data(places) => {
            let places = list_all(places.iter().map(|place| match place {
                LocalData::EmptyDir(name) => format!("emptyDir {name}"),
                LocalData::HostPath(path) => format!("hostPath {path}"),
                LocalData::Volume(name) => format!("local volume {name}"),
            }));
            format!("what it keeps in {places} does not leave the node with it")
        }
    }
}

fn job_failure(JobFailure { job, is_one_index, limit }: &JobFailure) -> String {
    let setting = match limit {
        JobLimit::FailurePolicy => "podFailurePolicy".into(),
        JobLimit::ExitCode(code) => format!("podFailurePolicy, if the signal ends it with exit code {code}"),
        JobLimit::Backoff(limit) => format!("backoffLimit {limit}"),
        JobLimit::BackoffPerIndex(limit) => format!("backoffLimitPerIndex {limit}"),
    };
    if *is_one_index {
        format!("its eviction fails its index of Job {job} ({setting})")
    } else {
        format!("eviction counts as a failure, and fails Job {job} ({setting})")
    }
}
