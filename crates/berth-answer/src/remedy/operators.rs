//! Proposals for the pods of operators. They change the custom resource, and never what the operator makes of it.

use std::sync::Arc;

use berth_engine::owner::KnownOperator;
use berth_engine::owner::operators::{Adjustment, Measure, Obstacle, Price};
use berth_engine::schedule::State;
use berth_model::api::Pod;
use berth_model::{Edit, Field, Kind, ObjectRef, OwnerRef};
use itertools::Itertools;
use serde_json::json;

use super::command;
use super::kind::ProposalKind;
use super::proposal::{Proposal, Step};
use super::unready::mend;

/// What a pod's operator offers, if berth knows it.
pub(super) fn proposals(state: &State, pod: &Arc<Pod>) -> Vec<Proposal> {
    let adjustments = KnownOperator::of(pod).map(|operator| operator.adjustments(state, pod));
    adjustments.into_iter().flatten().map(proposal).collect()
}

/// What lifts an obstacle without any change to the custom resource.
pub(super) fn for_obstacle(state: &State, pod: &Pod, obstacle: &Obstacle) -> Vec<Proposal> {
    match obstacle {
        Obstacle::OperatorDown(pods) | Obstacle::Unready(pods) | Obstacle::OtherDomainDown(pods) => {
            Vec::from_iter(mend(pods.iter().filter_map(|other| state.cluster().pod(&other.reference()))))
        }
        Obstacle::CordonSpent => {
            let node = ObjectRef { kind: Kind::Node, namespace: "".into(), name: pod.node_name.clone() };
            let summary = format!("uncordon {}, so that the drain's own cordon starts a switchover", node.name);
            vec![Proposal::patch(
                ProposalKind::Uncordon,
                summary,
                node,
                [Edit::set(Field::new("spec.unschedulable"), false)],
            )]
        }
        _ => vec![],
    }
}

/// The same change, made by an operator that berth does not know. Only its documentation can tell how.
pub(super) fn through_manager(manager: &OwnerRef, proposal: Proposal) -> Proposal {
    let changes = proposal.changes().cloned().collect_vec();
    let effect = move |state: &mut State| changes.iter().for_each(|change| _ = state.apply(change));
    let summary = format!("change {} {} so that its operator will {}", manager.kind, manager.name, proposal.summary);
    Proposal { summary, steps: vec![Step::Suppose(Arc::new(effect))], ..proposal }
}

fn proposal(Adjustment { resource, measure, price, effect }: Adjustment) -> Proposal {
    let whose = format!("{} {}", resource.kind, resource.name);
    let mut steps = Vec::new();
    let (summary, term) = match &measure {
        Measure::Set(fields) => {
            let mut patch = json!({});
            for (field, value) in fields {
                *field.split('.').fold(&mut patch, |inner, key| &mut inner[key]) = value.clone();
            }
            steps.push(Step::Command(command::merge_patch(&resource, &patch)));
            let (field, value) = &fields[0];
            let change = if value.is_array() { format!("narrow {field}") } else { format!("set {field} to {value}") };
            (format!("in {whose}, {change}"), *field)
        }
        Measure::TurnOff(option) => {
            (format!("turn off {option} in the operator's configuration, for all of its clusters"), *option)
        }
        Measure::AddRole(role) => (format!("in {whose}, add another {role} node"), *role),
        Measure::Heal => (format!("get {whose} healthy again"), ""),
    };
    steps.push(Step::Suppose(effect));
    let (kind, loss) = match price {
        Price::Time => (ProposalKind::MendPods, None),
        Price::Room => (ProposalKind::ScaleUp, Some("one more instance needs room and storage")),
        Price::Copy => (ProposalKind::CopyReplicas, Some("each drain waits until the data is copied to another node")),
        Price::Restart => {
            (ProposalKind::NarrowTolerations, Some("its pods restart, and stay off nodes with any new taint"))
        }
        Price::OneDown => (ProposalKind::LoosenBudget, Some("one pod may be down at a time")),
        Price::Downtime => (ProposalKind::AllowDowntime, Some("what it serves is down for a while")),
    };
    let mut proposal = Proposal::new(kind, summary, steps).about([term]);
    proposal.subject.object = Some(resource);
    proposal.gives_up.extend(loss.map(String::from));
    proposal
}
