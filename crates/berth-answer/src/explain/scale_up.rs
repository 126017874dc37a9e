//! Words for what an autoscaler does for a pod that waits.

use berth_engine::autoscaler::{
    Autoscaler, Decision, Doubt, Failure, Limit, Misfit, Mismatch, NewNode, Refusal, ScaleUp, ScalingGroup, Shortage,
    TopologyRule, Unknown,
};
use berth_model::api::{Operator, Pod, TimedCondition, resource};
use itertools::Itertools;
use jiff::SignedDuration;

use super::{Explainer, quote};
use crate::words::{amount, count, duration, list, list_all, resource_name};

/// The program's name.
pub fn autoscaler(autoscaler: Autoscaler) -> &'static str {
    match autoscaler {
        Autoscaler::Karpenter => "Karpenter",
        Autoscaler::ClusterAutoscaler => "Cluster Autoscaler",
    }
}

/// The group, as its autoscaler calls it: "pool batch" or "group workers".
pub fn group(group: &ScalingGroup) -> String {
    match group.autoscaler {
        Autoscaler::Karpenter => format!("pool {}", group.name),
        Autoscaler::ClusterAutoscaler => format!("group {}", group.name),
    }
}

/// The type and the zone of a new node in brackets, as far as they are known.
pub fn node(node: &NewNode) -> String {
    let machine = node
        .machine()
        .map(|name| if node.is_estimate { format!("such as {name}, by estimate") } else { format!("such as {name}") });
    let zone = Some(node.template.zone()).filter(|zone| !zone.is_empty()).map(|zone| format!("in {zone}"));
    let both = machine.into_iter().chain(zone).join(", ");
    if both.is_empty() { both } else { format!(" ({both})") }
}

/// The one clause that says whether a node comes. `None` if no autoscaler has a say.
pub fn verdict(pod: &Pod, answer: &ScaleUp) -> Option<String> {
    let Some((nearest, found)) = answer.nearest() else {
        return answer.doubts.first().map(|_| "whether a node comes cannot be told".into());
    };
    let clause = decision(pod, nearest, found);
    Some(match found {
        Decision::Refuses(_) if answer.launching().is_none() => {
            format!("whether a node comes cannot be told, and {clause}")
        }
        Decision::Refuses(_) => format!("no node comes: {clause}"),
        Decision::Launches(_)
        | Decision::Coming(_)
        | Decision::Failed(_)
        | Decision::Outranked(_)
        | Decision::Unknown(_) => clause,
    })
}

/// What one group does, as a clause that names the group.
pub fn decision(pod: &Pod, of: &ScalingGroup, decision: &Decision) -> String {
    let (name, program) = (group(of), autoscaler(of.autoscaler));
    match decision {
        Decision::Launches(new) => format!("{program} would try to launch a node in {name}{}", node(new)),
        Decision::Coming(new) => format!("a node of {name} is on its way{}", node(new)),
        Decision::Outranked(winner) => format!("{name} could hold it, but {winner} comes first"),
        Decision::Failed(found) => format!("{program} has tried in {name} and failed: {}", failure(found)),
        Decision::Refuses(found) => refusal(pod, of, found),
        Decision::Unknown(found) => unknown(of, found),
    }
}

fn condition(condition: &TimedCondition) -> String {
    let reason = if condition.reason.is_empty() { String::new() } else { format!(", {}", condition.reason) };
    let message = if condition.message.is_empty() { String::new() } else { format!(": {}", quote(&condition.message)) };
    format!("{} is {}{reason}{message}", condition.kind, condition.status)
}

fn failure(failure: &Failure) -> String {
    match failure {
        Failure::Event(event) if event.message.is_empty() => format!("it reports {}", event.reason),
        Failure::Event(event) => format!("it reports {}, {}", event.reason, quote(&event.message)),
        Failure::Claim(claim, stage) => format!("NodeClaim {} is stuck ({})", claim.name(), condition(stage)),
        Failure::Condition(health) => format!("its nodes do not join ({})", condition(health)),
        Failure::Backoff(backoff) if backoff.error_message.is_empty() => "the group is in backoff".into(),
        Failure::Backoff(backoff) => format!("the group is in backoff after {}", quote(&backoff.error_message)),
    }
}

pub(super) fn refusal(pod: &Pod, of: &ScalingGroup, refusal: &Refusal) -> String {
    let (name, program) = (group(of), autoscaler(of.autoscaler));
    match refusal {
        Refusal::NotRunning => format!("{program} has no ready pod"),
        Refusal::Deleting => format!("{name} is being deleted"),
        Refusal::Static => format!("{name} has a fixed number of nodes"),
        Refusal::NotReady(cause) => format!("{name} is not ready ({})", condition(cause)),
        Refusal::NoClass { kind, name: class } => format!("{name} refers to {kind} {class}, which does not exist"),
        Refusal::Unhealthy => format!("{name} is unhealthy, since too many of its nodes are not ready"),
        Refusal::ClusterUnhealthy => format!("{program} has stopped, since too many nodes are not ready"),
        Refusal::Expendable { priority, cutoff } => {
            format!("{program} ignores pods with a priority below {cutoff}, and it has {priority}")
        }
        Refusal::Restricted(key) => format!("{program} ignores pods that choose their node by {key}"),
        Refusal::Devices => format!("{program} ignores pods with resource claims"),
        Refusal::Taint(taint) => format!("the nodes of {name} have the taint {taint}, which it does not tolerate"),
        Refusal::Contradiction(key) => format!("its own requirements on {key} contradict each other"),
        Refusal::Label(found) => mismatch(&name, found),
        Refusal::Topology { rule, key, domains } => {
            let rule = match rule {
                TopologyRule::Spread => "its spread constraint",
                TopologyRule::Affinity => "its pod affinity",
                TopologyRule::AntiAffinity => "pod anti-affinity",
            };
            if domains.is_empty() {
                format!("{rule} leaves no value of {key} for a node of {name}")
            } else {
                format!("{rule} leaves only {key} {}, where {name} cannot launch for it", list(domains))
            }
        }
        Refusal::NoMachine => format!("no machine type meets both its requirements and those of {name}"),
        Refusal::TooSmall(found) => shortage(&name, found),
        Refusal::HostPort { port, holder } => {
            let owner = holder.metadata.controller().map_or(holder.name(), |owner| &owner.name);
            format!("on a new node of {name}, DaemonSet {owner} takes host port {}", port.host_port)
        }
        Refusal::MinValues { key, wanted, left } => {
            format!("{name} wants a choice of {wanted} values of {key}, and it leaves {left}")
        }
        Refusal::Misfit(found) => format!("on a new node of {name}, {}", misfit(pod, found)),
        Refusal::AtLimit(found) => limit(&name, found),
    }
}

fn mismatch(name: &str, Mismatch { key, wanted, offered, claim }: &Mismatch) -> String {
    let who = claim.as_ref().map_or("it".into(), |claim| format!("its claim {claim}"));
    let has = if offered.is_empty() { format!("does not set {key}") } else { format!("has {}", list_all(offered)) };
    // The pod's own requirements have narrowed the pool's by then.
    let whose = if claim.is_some() { format!("its node in {name}") } else { name.into() };
    let wanted = wanted.iter().map(|wanted| match wanted.operator {
        Operator::DoesNotExist => format!("a node without {key}"),
        Operator::Exists => format!("a node with {key}"),
        _ => wanted.to_string(),
    });
    format!("{who} needs {}, and {whose} {has}", list_all(wanted))
}

fn shortage(name: &str, found: &Shortage) -> String {
    let Shortage { machine, resource, requested, allocatable, overhead, is_estimate } = found;
    let largest = machine
        .as_ref()
        .map_or(format!("a node of {name}"), |machine| format!("the largest node of {name}, {machine},"));
    let (wanted, about) = (amount(resource, *requested, true), if *is_estimate { "an estimated " } else { "" });
    let daemons = if *overhead > 0 {
        format!(", of which DaemonSets take {}", amount(resource, *overhead, true))
    } else {
        String::new()
    };
    format!(
        "it needs {wanted} {}, and {largest} has {about}{}{daemons}",
        resource_name(resource),
        amount(resource, *allocatable, false)
    )
}

fn misfit(pod: &Pod, Misfit { state, node, reasons }: &Misfit) -> String {
    let explainer = Explainer { state, pod };
    reasons.iter().take(1).map(|reason| explainer.reason(reason, state.node(*node)).message).collect()
}

pub(crate) fn limit(name: &str, Limit { is_cluster_wide, resource, used, most, needed }: &Limit) -> String {
    let whose = if *is_cluster_wide { "the cluster" } else { name };
    let (used, most) = (amount(resource, *used, true), amount(resource, *most, false));
    let unit = match resource.as_str() {
        Limit::NODES => return format!("{whose} is at its limit: {used} of {most} nodes"),
        resource::CPU => "CPUs",
        other => other,
    };
    let next = if *needed > 0 {
        format!(", and the smallest node that fits has {}", amount(resource, *needed, true))
    } else {
        String::new()
    };
    format!("{whose} is at its limit: {used} of {most} {unit}{next}")
}

fn unknown(of: &ScalingGroup, unknown: &Unknown) -> String {
    let why = match unknown {
        Unknown::Machine(machine) => {
            format!("the size of {machine} is not known; the configuration's machines can give it")
        }
        Unknown::OtherMachines => {
            "it may allow machine types that berth does not know; the configuration's machines can describe them".into()
        }
        Unknown::Label(key) => format!("the input does not show which values of {key} it can launch"),
        Unknown::Resource(resource) => format!("the input does not show how much {resource} its nodes have"),
        Unknown::NoNodes => "no node is known to be of it, and only the cloud knows what a new one is like".into(),
        Unknown::Chance => "its nodes differ, and Cluster Autoscaler judges it by any one of them".into(),
    };
    format!("{} cannot be judged: {why}", group(of))
}

/// How long, in words.
pub fn period(period: SignedDuration) -> String {
    match period.as_hours().unsigned_abs() {
        ..48 => duration(period.as_secs().unsigned_abs()),
        hours => count(usize::try_from(hours / 24).unwrap_or(usize::MAX), "day"),
    }
}

/// What cannot be told, as a sentence.
pub fn doubt(doubt: &Doubt) -> String {
    match doubt {
        Doubt::StatusUnreadable => "The status ConfigMap of Cluster Autoscaler cannot be parsed, so its groups are not known.".into(),
        Doubt::StatusMissing => "Cluster Autoscaler is installed, and its groups are not known, since the input lacks its ConfigMap cluster-autoscaler-status.".into(),
        Doubt::StatusStale(age) => format!("The status of Cluster Autoscaler is {} old, so it may have stopped working.", period(*age)),
        Doubt::Initializing => "Cluster Autoscaler is still starting, and has not listed its groups.".into(),
        Doubt::Group(of, found) => format!("The {}.", unknown(of, found)),
        Doubt::LaunchesFail(of) => format!("The cloud has lately had no capacity for a node of {}.", group(of)),
        Doubt::Overdue(waited) => format!("A pod has waited for {} for a node that should have come, so something that berth cannot see may stop the launch.", period(*waited)),
        Doubt::Unread(kind) => format!("Karpenter runs here, and the input lacks its {kind}s."),
        Doubt::GroupUnknown => "The node's name and labels do not show which group of Cluster Autoscaler it is in, if any.".into(),
        Doubt::NoAutoscaler => "No autoscaler is in the input, or --no-autoscaling leaves it out.".into(),
Doubt::Unfinished(rounds) => format!("A rollout still needs more nodes after {rounds} launches, and berth has followed it no further."),
Doubt::Prices => "Karpenter does this only if it saves enough money, and berth knows no prices.".into(),
    }
}
