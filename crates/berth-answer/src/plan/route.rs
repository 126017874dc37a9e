//! The answer to `berth plan route`.

use berth_engine::{
    plan::route::{self, Fate, Undeclared},
    route::{Exemption, Mode, Routing},
    schedule::State,
    scope::Scope,
    simulation::Unplaced,
};
use berth_model::{Kind, Name, OwnerRef};
use schemars::JsonSchema;
use serde::Serialize;

use crate::explain::scale_up;
use crate::launched::Launched;
use crate::{
    caveat::{Remark, remarks},
    explain::cause_among,
};

/// The whole answer. Objects are `Kind/namespace/name`.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// The configured mode. `audit` is previewed as `enforce`, which is what it leads up to.
    pub mode: Mode,
    /// The workloads and bare pods whose new pods would be routed.
    pub routed: Vec<OwnerRef>,
    /// Those of them that have a node today, or would get one, and would then not.
    pub stranded: Vec<OwnerRef>,
    /// Those that lack resources and would be left alone.
    pub exempt: Vec<OwnerRef>,
    /// Each of the above, with the reasons.
    pub workloads: Vec<Entry>,
    /// The pool as it is.
    pub pool: PoolReport,
    /// The nodes that an autoscaler would launch for the routed pods. The answer holds only if they come.
    pub launched: Vec<Launched>,
    /// DaemonSets that select the pool's nodes but do not tolerate its taint.
    pub missing_daemon_sets: Vec<OwnerRef>,
    /// Workloads that declare everything and could still land in the pool.
    pub strays: Vec<OwnerRef>,
    /// The kinds that the API server would not list.
    pub unreadable_kinds: Vec<Kind>,
    /// Whether the answer rests on something that berth could not see.
    pub incomplete: bool,
    /// Those things, and whatever else bears on the answer.
    pub caveats: Vec<Remark>,
}

/// One workload or bare pod that lacks resources.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    /// Which one.
    pub object: OwnerRef,
    /// What would become of it.
    pub outcome: Outcome,
    /// What it lacks, as the annotation would say.
    pub missing: String,
    /// How many pods it has.
    pub pods: usize,
    /// How many of them would be stranded.
    pub stranded_pods: usize,
    /// Why it would be stranded or left alone.
    pub message: Option<String>,
}

/// What routing would do to a workload.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Outcome {
    /// Its pods would go to the pool.
    Routed,
    /// Some would find no node there.
    Stranded,
    /// It would be left alone.
    Exempt,
}

/// The state of the pool.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PoolReport {
    /// Its label, as `key=value`.
    pub label: String,
    /// Its taint, as `key=value:effect`.
    pub taint: String,
    /// The nodes with the label.
    pub nodes: Vec<Name>,
    /// Those of them without the taint, on which any pod can land.
    pub untainted: Vec<Name>,
    /// Nodes with the taint and not the label, which routed pods are not drawn to.
    pub unlabelled: Vec<Name>,
    /// How many nodes it needs in all: those it has, and one more wherever a routed pod lacked only room.
    pub nodes_needed: usize,
    /// The node on which further ones were modelled, if any are needed.
    pub new_nodes_like: Option<Name>,
}

/// Previews routing.
pub fn answer(state: &State, routing: &Routing, scope: &Scope) -> Report {
    let plan = route::rehearse(state, routing, scope);
    let workloads: Vec<_> = plan.owners.into_iter().map(|undeclared| Entry::new(undeclared, routing)).collect();
    let having = |outcomes: &[Outcome]| {
        let entries = workloads.iter().filter(|entry| outcomes.contains(&entry.outcome));
        entries.map(|entry| entry.object.clone()).collect()
    };
    Report {
        mode: routing.mode,
        routed: having(&[Outcome::Routed, Outcome::Stranded]),
        stranded: having(&[Outcome::Stranded]),
        exempt: having(&[Outcome::Exempt]),
        workloads,
        pool: PoolReport {
            label: routing.pool.requirement().to_string(),
            taint: routing.pool.to_taint().to_string(),
            nodes_needed: plan.pool.labelled.len() + plan.launched.len() + plan.added_nodes,
            nodes: plan.pool.labelled,
            untainted: plan.pool.untainted,
            unlabelled: plan.pool.unlabelled,
            new_nodes_like: plan.new_nodes_like,
        },
        launched: Launched::all_of(&plan.launched),
        missing_daemon_sets: plan.missing_daemon_sets,
        strays: plan.intruders,
        unreadable_kinds: state.cluster().unreadable_kinds(),
        incomplete: plan.caveats.is_incomplete(),
        caveats: remarks(&plan.caveats),
    }
}

impl Entry {
    fn new(Undeclared { owner, missing, pods, stranded_pods, fate, unserved }: Undeclared, routing: &Routing) -> Self {
        let cause_in_pool = |Unplaced { state, pod }: &Unplaced| {
            cause_among(state, pod, &state.index().matching(&routing.pool.requirement()))
        };
        let (outcome, message) = match &fate {
            Fate::Routed => (Outcome::Routed, None),
            Fate::Exempt(exemption) => (Outcome::Exempt, Some(why_exempt(exemption).into())),
            Fate::PoolIsEmpty => (Outcome::Stranded, Some("the pool has no nodes".into())),
            Fate::Stranded(unplaced) => (Outcome::Stranded, Some(cause_in_pool(unplaced))),
            Fate::StrandedInNewPool(unplaced) => {
                (Outcome::Stranded, Some(format!("even once the pool has nodes, {}", cause_in_pool(unplaced))))
            }
        };
        let no_launch = unserved.and_then(|(pod, answer)| scale_up::verdict(&pod, &answer));
        let message = message.map(|message| [message].into_iter().chain(no_launch).collect::<Vec<_>>().join("; "));
        Self { object: owner, outcome, missing: missing.to_string(), pods, stranded_pods, message }
    }
}

fn why_exempt(exemption: &Exemption) -> &'static str {
    match exemption {
        Exemption::Namespace => "its namespace is exempt",
        Exemption::Selector => "its labels are exempt",
        Exemption::DaemonSet => "it is a DaemonSet",
        Exemption::Mirror => "it is a static pod",
        Exemption::NodeName => "it names its node",
        Exemption::OtherPool => "its own selector rules the pool out",
    }
}
