//! The answer to `berth plan change`. Its JSON is a public interface: add keys, never change them.

use berth_engine::plan::change::{ChangePlan, Matched, rehearse};
use berth_engine::schedule::State;
use berth_engine::simulation::Start;
use berth_model::infrastructure::{GroupAction, Infrastructure};
use berth_model::{Kind, Name, PodRef};
use itertools::Itertools;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::findings::{Batch, Findings, Stranded, sorted, strandings};
use crate::caveat::{Remark, assumed_absent, remarks};
use crate::explain::change;
use crate::{Options, remedy};

/// What a change does.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "ChangeReport")]
pub struct Report {
    /// Whether it can be applied, and no pod blocks or is stranded, never ready, interrupted or latent.
    pub safe: bool,
    /// What it was rehearsed on.
    pub cluster: Rehearsed,
    /// What happens to each group.
    pub groups: Vec<GroupAnswer>,
    /// What happens to pods.
    #[serde(flatten)]
    pub findings: Findings,
    /// The pods that have no node while their group is replaced, sorted.
    pub interrupted: Vec<PodRef>,
    /// Why each of them has none.
    pub interruptions: Vec<Stranded>,
    /// The pods that run on, and would be stranded at their next restart, sorted.
    pub latent: Vec<PodRef>,
    /// Why each of them would be.
    pub latencies: Vec<Stranded>,
    /// The pods that are killed against their budget or within their grace period, sorted.
    pub forced: Vec<PodRef>,
    /// The addresses of changed resources that can touch nodes, and that were not rehearsed.
    pub unmodelled: Vec<Name>,
    /// Whether it goes better in another order.
    pub depends_on_order: bool,
    /// The batches of nodes that are emptied.
    pub timeline: Vec<Batch>,
    /// The kinds of which the input holds none, and that are taken to have none.
    pub assumed_absent: Vec<Kind>,
    /// The kinds that the API server would not list.
    pub unreadable_kinds: Vec<Kind>,
    /// The kinds that could not be read or are not in the input, and without which the answer still stands.
    pub not_checked: Vec<Kind>,
    /// Whether the answer rests on something that berth could not see.
    pub incomplete: bool,
    /// What the answer takes for granted.
    pub caveats: Vec<Remark>,
}

/// The cluster that a change was rehearsed on.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Rehearsed {
    /// Its name, as the change gives it.
    pub name: Option<Name>,
    /// Its version of Kubernetes, if the input has that.
    pub version: Option<String>,
    /// When it was read. For a dump, that is the latest time in it.
    #[schemars(with = "Option<String>")]
    pub time: Option<Timestamp>,
}

/// What happens to one group.
#[derive(Debug, Serialize, JsonSchema)]
pub struct GroupAnswer {
    /// Its name, as its nodes' label has it today.
    pub group: Name,
    /// Its resource's address or logical id.
    pub address: Name,
    /// What happens to its nodes.
    pub action: Action,
    /// The attributes that cause that.
    pub attributes: Vec<Name>,
    /// Whether the change will be refused when it is applied.
    pub refused: bool,
    /// Its nodes.
    pub nodes: Vec<Name>,
    /// All that in words.
    pub summary: String,
}

/// What happens to a group's nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "GroupAction")]
pub enum Action {
    /// Nothing.
    None,
    /// Their labels or taints change while they run.
    Update,
    /// They are replaced a few at a time.
    Roll,
    /// The group is deleted, and made again.
    Replace,
    /// The group is new.
    Create,
    /// Their number changes.
    Resize,
    /// The group goes.
    Delete,
}

/// The nodes that the change touches.
pub fn nodes(state: &State, change: &Infrastructure) -> Vec<Name> {
    let groups = Matched::all(state, change).into_iter().filter(|group| group.change.action != GroupAction::None);
    groups.flat_map(|group| group.members).map(|node| node.name().clone()).collect()
}

/// Rehearses the change.
pub fn answer(state: &State, change: &Infrastructure, options: &Options<'_, Report>) -> Report {
    let ChangePlan { outcome, depends_on_order, caveats } = rehearse(&Start::new(state).with_cordons(&[]), change);
    let groups = Matched::all(state, change);
    let is_forced_out = |node: &Name| {
        groups.iter().any(|group| {
            group.change.action == GroupAction::Roll
                && change::is_forced(group.change)
                && group.members.iter().any(|member| member.name() == node)
        })
    };
    let forced_in_rolls =
        outcome.blocking.iter().filter(|blocking| is_forced_out(&blocking.node)).map(|blocking| &blocking.pod);
    let cluster = state.cluster();

    let mut report = Report {
        safe: !outcome.is_bad_news() && change.groups.iter().all(|group| group.refusal.is_none()),
        cluster: Rehearsed {
            name: groups
                .iter()
                .filter(|group| !group.members.is_empty())
                .map(|group| group.change.cluster.clone())
                .find(|name| !name.is_empty()),
            version: cluster.version().map(ToString::to_string),
            time: cluster.time(),
        },
        groups: groups.iter().map(GroupAnswer::new).collect(),
        findings: Findings::new(cluster, &outcome, options.team_label),
        interrupted: sorted(outcome.interrupted.iter().map(|pod| &pod.pod)),
        interruptions: strandings(&outcome, &outcome.interrupted),
        latent: sorted(outcome.latent.iter().map(|pod| &pod.pod)),
        latencies: strandings(&outcome, &outcome.latent),
        forced: sorted(outcome.forced.iter().chain(forced_in_rolls).unique()),
        unmodelled: change.unmodelled.clone(),
        depends_on_order,
        timeline: Batch::all_of(&outcome),
        assumed_absent: assumed_absent(&caveats),
        unreadable_kinds: cluster.unreadable_kinds(),
        not_checked: caveats.not_checked(),
        incomplete: caveats.is_incomplete(),
        caveats: remarks(&caveats),
    };
    (options.on_verdict)(&report);
    if options.wants_remedies {
        report.findings.add_remedies(remedy::for_change(state, change, &outcome));
    }
    report
}

impl GroupAnswer {
    fn new(Matched { change, name, members, .. }: &Matched<'_>) -> Self {
        Self {
            group: name.clone(),
            address: change.address.clone(),
            action: match change.action {
                GroupAction::None => Action::None,
                GroupAction::Resize => Action::Resize,
                GroupAction::Update => Action::Update,
                GroupAction::Roll => Action::Roll,
                GroupAction::Replace(_) => Action::Replace,
                GroupAction::Create => Action::Create,
                GroupAction::Delete => Action::Delete,
            },
            attributes: change.causes.clone(),
            refused: change.refusal.is_some(),
            nodes: members.iter().map(|node| node.name().clone()).collect(),
            summary: change::action(change),
        }
    }
}
