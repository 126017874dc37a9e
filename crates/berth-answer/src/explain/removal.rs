//! Words for what keeps an autoscaler from removing a node.

use berth_engine::autoscaler::{Allowance, Autoscaler, Hold, Homeless, PodHold, ScalingGroup};
use berth_engine::evict::BudgetStatus;
use berth_engine::schedule::State;
use berth_model::api::{Pod, annotation};
use jiff::Timestamp;

use super::{budget_arithmetic, cause_among, quote, scale_up};
use crate::words::{agree, amount, count, list, list_all, resource_name, time};

fn until(end: Option<Timestamp>) -> String {
    end.map(|end| format!(" until {}", time(end))).unwrap_or_default()
}

/// A clause in which "it" is the node.
pub fn hold(group: Option<&ScalingGroup>, hold: &Hold) -> String {
    let name = group.map_or("its group".into(), scale_up::group);
    let program = scale_up::autoscaler(group.map_or(Autoscaler::ClusterAutoscaler, |group| group.autoscaler));
    match hold {
        Hold::Unmanaged => "no autoscaler manages it".into(),
        Hold::NotRunning => format!("{program} has no ready pod"),
        Hold::Disabled => format!("{program} runs with --scale-down-enabled=false"),
        Hold::ClusterUnhealthy => format!("{program} has stopped, since too many nodes are not ready"),
        Hold::Annotated(key) => format!("it is annotated {key}"),
        Hold::AtMinimum(least) => format!("{name} is at its minimum of {}", count(*least, "node")),
        Hold::Utilized { resource, requested, allocatable, threshold } => format!(
            "its pods request {}% of its {} ({} of {}), and the threshold is {:.0}%",
            i128::from(*requested) * 100 / i128::from(*allocatable).max(1),
            resource_name(resource),
            amount(resource, *requested, true),
            amount(resource, *allocatable, false),
            threshold * 100.0
        ),
        Hold::Uninitialized => "its NodeClaim is not initialized".into(),
        Hold::Static => format!("{name} has a fixed number of nodes"),
        Hold::NoReplacement(found) => {
            let why = group.map(|group| scale_up::refusal(&Pod::default(), group, found)).unwrap_or_default();
            format!("a new node must come first, and {why}")
        }
        Hold::OnlyWhenEmpty => format!("{name} has consolidationPolicy WhenEmpty, and it is not empty"),
        Hold::Never => format!("{name} has consolidateAfter: Never"),
        Hold::Settling(end) => {
            format!("a pod came or went within the consolidateAfter of {name}, so it is left alone{}", until(*end))
        }
        Hold::Budget(found) => allowance(&name, found),
        Hold::Replacements(nodes) => {
            format!("its pods would need {nodes} new nodes, and consolidation launches one at most")
        }
        Hold::NothingCheaper(event) => {
            format!("its pods need a new node, and Karpenter reports {}", quote(&event.message))
        }
    }
}

/// Why a pool's budgets allow no more nodes to go.
pub fn allowance(pool: &str, Allowance { budget, allowed, disrupted, opens, .. }: &Allowance) -> String {
    let window = if budget.schedule.is_empty() {
        String::new()
    } else {
        format!(" for {} from \"{}\"", budget.duration.0, budget.schedule)
    };
    let taken = if disrupted.is_empty() || *allowed == 0 {
        String::new()
    } else {
        format!(", and {} {} not ready or being deleted", list(disrupted), agree(disrupted.len(), "is", "are"))
    };
    let next = match opens {
        Some(opens) => format!("; the next window opens at {}", time(*opens)),
        None if budget.schedule.is_empty() => String::new(),
        None => "; no window opens in the next five weeks".into(),
    };
    format!("a disruption budget of {pool} allows {} at a time{window}{taken}{next}", count(*allowed, "node"))
}

/// A clause in which "it" is the pod.
pub fn pod_hold(state: &State, pod: &Pod, hold: &PodHold) -> String {
    let controller =
        || pod.metadata.controller().map(|owner| format!("{} {}", owner.kind, owner.name)).unwrap_or_default();
    match hold {
        PodHold::DoNotDisrupt(end) => format!("it is protected by {}{}", annotation::DO_NOT_DISRUPT, until(*end)),
        PodHold::NotSafeToEvict => format!("it is annotated {}: \"false\"", annotation::SAFE_TO_EVICT),
        PodHold::OnCompletion => {
            format!("it is annotated {}: on-completion, and still runs", annotation::SAFE_TO_EVICT)
        }
        PodHold::NoController => "it has no controller".into(),
        PodHold::ControllerMissing => format!("its {} no longer exists", controller()),
        PodHold::CustomController(kind) => {
            format!("its controller is a {kind}, which Cluster Autoscaler does not know")
        }
        PodHold::TooFewReplicas(least) => {
            format!("its {} has fewer replicas than --min-replica-count={least}", controller())
        }
        PodHold::System(end) => {
            format!("it is in kube-system with no disruption budget, which protects it{}", until(*end))
        }
        PodHold::LocalStorage(volume) => format!("its volume {volume} is on the node's disk"),
        PodHold::Budget(budget) => budget_arithmetic(&BudgetStatus::of(state, budget)),
        PodHold::Overlap(budgets) => {
            format!("budgets {} select it together", list_all(budgets.iter().map(|budget| &budget.metadata.name)))
        }
        PodHold::Unsettled(node) => format!(
            "it fits only on {node}, which is not initialized or has had a pod come or go within its consolidateAfter"
        ),
        PodHold::NoPlace(homeless) => {
            let Homeless { state, successor, scale_up } = homeless.as_ref();
            let launch = scale_up::verdict(successor, scale_up).map(|clause| format!("; {clause}")).unwrap_or_default();
            let others =
                state.index().set_of(state.nodes().filter(|node| *node.name() != pod.node_name).map(|node| node.id));
            if others.is_clear() {
                return format!("the cluster has no other node for it{launch}");
            }
            format!("it fits on no other node: {}{launch}", cause_among(state, successor, &others))
        }
    }
}
