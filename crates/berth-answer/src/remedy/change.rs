//! Remedies for a change to the infrastructure: in the change itself, or in the cluster before it.

use berth_engine::plan::change::{Matched, group_label, worst_from};
use berth_engine::schedule::State;
use berth_engine::simulation::{Outcome, Start};
use berth_model::api::Pod;
use berth_model::infrastructure::{ApplyRefusal, GroupAction, GroupChange, GroupName, Infrastructure, Order, Service};
use berth_model::{Edit, Field};
use itertools::Itertools;

use super::candidate::Candidate;
use super::editor::Editor;
use super::kind::ProposalKind;
use super::proposal::Proposal;
use super::rehearsal::{Goal, Remedies, for_rehearsal};
use super::report::Remedy;
use super::search::OFFERED;
use crate::explain::change::is_forced;
use crate::words::{count, list};

const SAFE: &str = "the change is safe";

/// A group as it could be planned instead.
#[derive(Clone)]
struct Amendment {
    position: usize,
    group: GroupChange,
    summary: String,
    gives_up: &'static str,
}

pub fn for_change(state: &State, change: &Infrastructure, outcome: &Outcome) -> Remedies {
    let is_applicable = |change: &Infrastructure| change.groups.iter().all(|group| group.refusal.is_none());
    if !outcome.is_bad_news() && is_applicable(change) {
        return Remedies::default();
    }
    let play =
        |state: &State, change: &Infrastructure| worst_from(&Start::after_remedy(state).with_cordons(&[]), change);
    let is_safe = |state: &State, change: &Infrastructure| is_applicable(change) && !play(state, change).is_bad_news();

    let groups = Matched::all(state, change);
    let reordered = groups
        .iter()
        .enumerate()
        .filter_map(|(position, group)| reorder(position, group, change.deletes_last))
        .collect_vec();
    let enlarged = (1..=2).map(|more| {
        groups.iter().enumerate().filter_map(|(position, group)| enlarge(position, group, more)).collect_vec()
    });

    let mut remedies = Vec::new();
    if !reordered.is_empty() && is_safe(state, &amended(change, &reordered)) {
        remedies.push(by_hand(&reordered, format!("then {SAFE}")));
    }
    let is_two_steps = !change.deletes_last
        && [GroupAction::Create, GroupAction::Delete]
            .iter()
            .all(|action| change.groups.iter().any(|group| group.action == *action));
    let namesakes = groups.iter().filter(|old| old.change.action == GroupAction::Delete).cartesian_product(&groups);
    let mut namesakes = namesakes.filter(|(old, new)| new.change.action == GroupAction::Create && old.name == new.name);
    if let Some((old, new)) = namesakes.next() {
        let step = format!("add a moved block from {} to {}, and plan again", old.change.address, new.change.address);
        remedies.push(in_words(vec![step], vec![], "then the group is not deleted for its new address".into()));
    } else if is_two_steps && is_safe(state, &Infrastructure { deletes_last: true, ..change.clone() }) {
        remedies.push(in_words(
            vec!["create the new group in one apply, and delete the old one in the next".into()],
            vec![],
            format!("then {SAFE}"),
        ));
    }
    let helping = enlarged.into_iter().find(|larger| !larger.is_empty() && is_safe(state, &amended(change, larger)));
    remedies.extend(helping.map(|larger| by_hand(&larger, format!("then {SAFE}"))));

    if let Some(candidate) =
        select_by_label(state, &groups, outcome).filter(|candidate| is_safe(&candidate.state, change))
    {
        remedies.push(candidate.into_remedy(state.cluster(), format!("then {SAFE}")));
    }
    let mut in_cluster = Remedies::default();
    if is_applicable(change) && remedies.len() < OFFERED {
        let goal = Goal { play: &|state, _| play(state, change), success: "the change harms no pod", retired: &[] };
        in_cluster = for_rehearsal(state, outcome, goal);
    }
    remedies.append(&mut in_cluster.of_whole);
    remedies.truncate(OFFERED);
    remedies.extend(without_force(&groups, outcome));
    Remedies { of_whole: remedies, ..in_cluster }
}

fn amended(change: &Infrastructure, amendments: &[Amendment]) -> Infrastructure {
    let mut change = change.clone();
    for amendment in amendments {
        change.groups[amendment.position] = amendment.group.clone();
    }
    change
}

fn in_words(steps: Vec<String>, gives_up: Vec<String>, outcome: String) -> Remedy {
    Remedy { summary: steps.join(", and "), gives_up, outcome, by_hand: steps, changes: vec![], commands: vec![] }
}

fn by_hand(amendments: &[Amendment], outcome: String) -> Remedy {
    let gives_up = amendments.iter().map(|amendment| amendment.gives_up.to_owned()).unique();
    in_words(amendments.iter().map(|amendment| amendment.summary.clone()).collect(), gives_up.collect(), outcome)
}

/// Lets the new nodes come before the old ones go.
fn reorder(position: usize, Matched { change, name, .. }: &Matched<'_>, is_cloudformation: bool) -> Option<Amendment> {
    let (mut group, address) = (GroupChange { refusal: None, ..GroupChange::clone(change) }, &change.address);
    let (before, after) = (change.before.as_ref()?, group.after.as_mut()?);
    if change.refusal == Some(ApplyRefusal::NoTemporaryName) {
        after.temporary_name = Some("temporary".into());
        let summary = format!("set temporary_name_for_rotation of {address}");
        return Some(Amendment { position, group, summary, gives_up: "its pods move twice" });
    }
    let deletes_first = change.action == GroupAction::Replace(Order::DeleteFirst) && change.refusal.is_none();
    if !deletes_first && change.refusal != Some(ApplyRefusal::DuplicateName) {
        return None;
    }

    let mut steps = Vec::from_iter(deletes_first.then(|| "create_before_destroy".to_owned()));
    if after.name == before.name && matches!(after.name, GroupName::Fixed(_)) {
        after.name = GroupName::Prefix(format!("{name}-").into());
        steps.push(match change.service {
            Service::Eks if is_cloudformation => "another NodegroupName".into(),
            Service::Eks => "node_group_name_prefix in place of its name".into(),
            Service::Gke => "name_prefix in place of its name".into(),
            Service::Aks => "another name".into(),
        });
    }
    group.action = GroupAction::Replace(Order::CreateFirst);
    Some(Amendment {
        position,
        group,
        summary: format!("give {address} {}", list(steps)),
        gives_up: "both groups run for a while",
    })
}

fn enlarge(position: usize, Matched { change, .. }: &Matched<'_>, more: usize) -> Option<Amendment> {
    if !matches!(change.action, GroupAction::Replace(_) | GroupAction::Create | GroupAction::Resize) {
        return None;
    }
    let mut group = GroupChange::clone(change);
    let size = group.after.as_mut()?.size.as_mut()?;
    *size += more;
    let each = if change.service == Service::Gke { " in each zone" } else { "" };
    let summary = format!("give {} {}{each}", change.address, count(*size, "node"));
    Some(Amendment { position, group, summary, gives_up: "more nodes cost more" })
}

/// For the pods that select a group by a name that it loses: a label that both the old and the new group have.
fn select_by_label(state: &State, groups: &[Matched<'_>], outcome: &Outcome) -> Option<Candidate> {
    let cluster = state.cluster();
    let proposal = |pod: &Pod| {
        let group = groups
            .iter()
            .find(|group| pod.spec.node_selector.get(group_label(group.change.service)) == Some(&group.name))?;
        let (before, after) = group.change.before.as_ref().zip(group.change.after.as_ref())?;
        let (key, value) = before.labels.iter().find(|(key, value)| after.labels.get(key) == Some(value))?;
        let selector = Field::new("nodeSelector");
        let edits =
            [Edit::set(selector.key(key), value), Edit::Remove(selector.key(group_label(group.change.service)))];
        let editor = Editor::of(cluster, pod);
        let proposal = Proposal::spec(
            ProposalKind::ChangeNodeSelector,
            format!("select {key}={value} in place of the group's name"),
            edits,
        );
        editor.resolve(cluster, editor.name_in(proposal))
    };
    let pods =
        outcome.stranded.iter().unique_by(|stranded| &stranded.owner).filter_map(|stranded| cluster.pod(&stranded.pod));
    let candidate = pods
        .filter_map(|pod| proposal(pod))
        .try_fold(Candidate::new(state), |candidate, proposal| candidate.with(&proposal))?;
    if candidate.adopted.is_empty() { None } else { Some(candidate) }
}

/// It does not make the change safe, but it turns a silent kill into a failure.
fn without_force(groups: &[Matched<'_>], outcome: &Outcome) -> Option<Remedy> {
    let is_forced_roll = |group: &&Matched<'_>| {
        group.change.action == GroupAction::Roll && group.change.service == Service::Eks && is_forced(group.change)
    };
    let (addresses, pods): (Vec<_>, Vec<_>) = groups
        .iter()
        .filter(is_forced_roll)
        .flat_map(|group| {
            let blocking = outcome
                .blocking
                .iter()
                .filter(|blocking| group.members.iter().any(|node| *node.name() == blocking.node));
            blocking.map(|blocking| (&group.change.address, &blocking.pod))
        })
        .unzip();
    let step = format!("turn force off for {}", list(addresses.iter().unique()));
    (!pods.is_empty()).then(|| {
        in_words(
            vec![step],
            vec![],
            format!("then the roll fails with PodEvictionFailure, and does not kill {}", list(pods)),
        )
    })
}
