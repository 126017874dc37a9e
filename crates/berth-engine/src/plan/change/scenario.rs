//! The order in which a change reaches the nodes. Where the tool promises no order, the worst is taken.

use std::cell::Cell;

use berth_model::Name;
use berth_model::api::IntOrPercent;
use berth_model::infrastructure::{GroupAction, Order, RollSettings, Service};
use itertools::Itertools;

use super::matching::{Matched, group_label};
use super::nodes;
use crate::plan::procedure::{self, Roll, Steps};
use crate::platform::{Platform, Strategy};
use crate::schedule::{NodeInfo, State};
use crate::simulation::{Action, Scenario, Seconds};
use crate::supply::{NodeGroup, Zone};

/// How long EKS drains the nodes of a group that is deleted.
const EKS_DELETION: Seconds = 5 * 60;

/// The actions of all groups, by when they happen.
#[derive(Default)]
struct Phases {
    deleted_first: Vec<Action>,
    created: Vec<Action>,
    deleted_last: Vec<Action>,
    rolls: Vec<Steps>,
    edits: Vec<Action>,
}

pub(super) fn of(
    state: &State,
    groups: &[Matched<'_>],
    deletes_last: bool,
    order: &[&NodeInfo],
    turn: usize,
) -> Scenario {
    let mut phases = Phases::default();
    for group in groups {
        let own = order
            .iter()
            .copied()
            .filter(|node| node.labels().get(group_label(group.change.service)) == Some(&group.name));
        phases.add(state, group, own.collect(), deletes_last, turn);
    }

    let Phases { mut deleted_first, created, deleted_last, rolls, edits } = phases;
    // Every group that goes is closed before the first of them is emptied.
    deleted_first.sort_by_key(|action| !matches!(action, Action::Cordon(_)));
    if !deleted_first.is_empty() && !created.is_empty() {
        deleted_first.push(Action::Gap);
    }
    let is_rolled = |group: &&Matched<'_>| group.change.action == GroupAction::Roll;
    let keeps_shape = |group: &Matched<'_>| {
        let shape = nodes::shape(state, group.change);
        matches!(group.change.action, GroupAction::Roll | GroupAction::Resize)
            && shape.machine.is_none()
            && shape.max_pods.is_none()
            && nodes::live_edits(group.change).is_empty()
    };
    Scenario {
        actions: [deleted_first, created, deleted_last, Steps::together(rolls), edits].concat(),
        other_cordon: groups
            .iter()
            .filter(is_rolled)
            .find_map(|group| platform(group.change.service).procedure().other_cordon),
        // Cluster Autoscaler would launch nodes of the old kind.
        closed_groups: groups.iter().filter(|group| !keeps_shape(group)).map(|group| group.name.clone()).collect(),
        ..Scenario::default()
    }
}

fn platform(service: Service) -> Platform {
    match service {
        Service::Eks => Platform::Eks,
        Service::Gke => Platform::Gke,
        Service::Aks => Platform::Aks,
    }
}

fn names(nodes: &[&NodeInfo]) -> Vec<Name> {
    nodes.iter().map(|node| node.name().clone()).collect()
}

/// The settings of the roll are the old ones, since new ones are sent after it.
fn settings(group: &Matched<'_>) -> RollSettings {
    group.change.before.as_ref().map(|before| before.roll).unwrap_or_default()
}

fn drain_limit(group: &Matched<'_>) -> Option<Seconds> {
    settings(group).drain_seconds.or(platform(group.change.service).drain_seconds())
}

/// The nodes go for good. Only AKS gives up at a pod that does not leave.
fn removal(group: &Matched<'_>, nodes: Vec<Name>, is_whole: bool) -> Vec<Action> {
    let (cordon, limit) = (Action::Cordon(nodes.clone()), drain_limit(group));
    match (group.change.service, is_whole) {
        _ if nodes.is_empty() => vec![],
        (Service::Aks, _) => vec![cordon, Action::Drain { nodes: nodes.clone(), limit }, Action::Destroy(nodes)],
        (Service::Eks, true) => vec![cordon, Action::Delete { nodes, limit: EKS_DELETION }],
        (Service::Gke, true) => vec![cordon, Action::Delete { nodes, limit: 0 }],
        (Service::Eks | Service::Gke, false) => {
            vec![cordon, Action::Delete { nodes, limit: limit.unwrap_or_default() }]
        }
    }
}

impl Phases {
    fn add(&mut self, state: &State, group: &Matched<'_>, order: Vec<&NodeInfo>, deletes_last: bool, turn: usize) {
        let (change, zones) = (group.change, nodes::zones(state, group));
        let new_group = || {
            Action::Launch(
                change
                    .after
                    .iter()
                    .flat_map(|after| nodes::launches(state, group, &nodes::new_name(after), &zones))
                    .collect(),
            )
        };
        let deletion = removal(group, names(&order), true);
        match change.action {
            GroupAction::None => {}
            GroupAction::Create => self.created.push(new_group()),
            GroupAction::Delete if deletes_last => self.deleted_last.extend(deletion),
            GroupAction::Delete => self.deleted_first.extend(deletion),
            GroupAction::Replace(Order::DeleteFirst) => {
                self.deleted_first.extend(deletion);
                self.created.push(new_group());
            }
            GroupAction::Replace(Order::CreateFirst) => {
                self.created.push(new_group());
                self.deleted_last.extend(deletion);
            }
            GroupAction::Replace(Order::Rotate) => {
                let temporary =
                    change.after.as_ref().and_then(|after| after.temporary_name.clone()).unwrap_or_default();
                let stand_ins = nodes::launches(state, group, &temporary, &zones);
                let their_removal = removal(group, stand_ins.iter().map(|(name, _)| name.clone()).collect(), true);
                self.created.push(Action::Launch(stand_ins));
                self.deleted_last.extend([deletion, vec![Action::Gap, new_group()], their_removal].concat());
            }
            GroupAction::Roll | GroupAction::Update | GroupAction::Resize => {
                self.update(state, group, order, &zones, turn);
            }
        }
    }

    fn update(&mut self, state: &State, group: &Matched<'_>, mut order: Vec<&NodeInfo>, zones: &[Zone], turn: usize) {
        let change = group.change;
        let sizes = [&change.before, &change.after].map(|spec| spec.as_ref().map(|spec| (spec.size, &spec.zones)));
        if sizes[0] != sizes[1] && change.after.as_ref().is_some_and(|after| after.size.is_some()) {
            let (leaving, coming) = resize(&mut order, zones);
            let phase = if change.action == GroupAction::Roll { &mut self.edits } else { &mut self.created };
            phase.push(Action::Launch(nodes::launches(state, group, &group.name, &coming)));
            self.deleted_last.extend(removal(group, names(&leaving), false));
        }
        if change.action == GroupAction::Roll {
            self.rolls.push(roll(state, group, order, turn));
        }
        let shape = nodes::live_edits(change);
        if !shape.is_empty() {
            let is_first = change.action == GroupAction::Roll && !nodes::is_edited_after_roll(change);
            let phase = if is_first { &mut self.deleted_last } else { &mut self.edits };
            phase.push(Action::Reshape {
                label: (group_label(change.service), group.name.clone()),
                shape: shape.into(),
            });
        }
    }
}

/// Takes the nodes that go out of `order`, and gives them with the zones of those that come.
fn resize<'a>(order: &mut Vec<&'a NodeInfo>, zones: &[Zone]) -> (Vec<&'a NodeInfo>, Vec<Zone>) {
    let zone_of = |node: &NodeInfo| node.node.zone().cloned().unwrap_or_default();
    let mut leaving = order.extract_if(.., |node| !zones.contains(&zone_of(node))).collect_vec();
    leaving.extend(order.drain(..order.len().saturating_sub(zones.len())));

    let mut coming = zones.to_vec();
    for node in order.iter() {
        let position = coming.iter().position(|zone| *zone == zone_of(node));
        coming.remove(position.unwrap_or_default());
    }
    (leaving, coming)
}

fn roll(state: &State, group: &Matched<'_>, order: Vec<&NodeInfo>, turn: usize) -> Steps {
    let (settings, platform) = (settings(group), platform(group.change.service));
    let members = NodeGroup::of(state, group.name.clone(), platform, order.iter().copied().cloned().collect());
    let count = |setting: Option<IntOrPercent>| setting.map(|amount| amount.ceil_of(order.len()));
    let unavailable = count(settings.max_unavailable);
    let surge = match platform {
        Platform::Eks => 0,
        _ => count(settings.max_surge).unwrap_or(usize::from(unavailable.is_none_or(|nodes| nodes == 0))),
    };
    let batch = (surge + unavailable.unwrap_or_default()).max(1);
    let strategy = match (settings.is_minimal, settings.is_blue_green) {
        (true, _) => Strategy::Minimal,
        (false, true) => Strategy::BlueGreen,
        (false, false) => Strategy::Default,
    };

    procedure::steps(&Roll {
        state,
        group: &members,
        shape: &nodes::shape(state, group.change),
        strategy,
        batch,
        surge: surge.min(order.len()),
        spares: vec![],
        surge_zones: members.surge_zones(strategy, batch.min(order.len())),
        limit: drain_limit(group),
        turn,
        launched: Cell::new(0),
        order,
    })
}
