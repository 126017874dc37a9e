//! The answer to `berth plan route`.

use berth_engine::plan::route::{self, Fate, Undeclared};
use berth_engine::route::{Exemption, Installation, Mode, Required, Router, Routing};
use berth_engine::schedule::State;
use berth_engine::scope::Scope;
use berth_engine::simulation::Unplaced;
use berth_model::{Kind, Name, OwnerRef, PodRef};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use crate::caveat::{Remark, remarks};
use crate::explain::{cause_among, scale_up};
use crate::launched::Launched;

/// The whole answer. Objects are `Kind/namespace/name`.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// The mode of the configuration that was previewed. `audit` is previewed as `enforce`, which is what it leads up to.
    pub mode: Mode,
    /// The routing that is in force. It is null if there is none, or if it could not be read.
    pub installed: Option<Installed>,
    /// The pods that it should have routed and did not, as happens while the webhook is down.
    pub slipped: Vec<PodRef>,
    /// Where missing limits alone cause most of the routing, what requiring only requests would give.
    pub requests_only: Option<RequestsOnly>,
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

/// The routing that is in force in the cluster.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Installed {
    /// What routes pods.
    pub router: Router,
    /// The name of the webhook configuration or of the policy.
    pub name: Name,
    /// Its mode.
    pub mode: Mode,
    /// When it was installed, or its settings last changed.
    #[schemars(with = "Option<String>")]
    pub since: Option<Timestamp>,
    /// Whether its settings are the ones that were previewed, and not those of `--config`.
    pub previewed: bool,
}

/// What routing would do if no limit were required.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RequestsOnly {
    /// How many workloads and bare pods would be routed.
    pub workloads: usize,
    /// How many pods those have.
    pub pods: usize,
    /// How many of those workloads would be stranded.
    pub stranded: usize,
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
    /// How many of them are routed already.
    pub routed_pods: usize,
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

/// Previews the routing that the user has `configured`, or else the one that is `installed`, or else the default.
pub fn answer(state: &State, configured: Option<&Routing>, installed: Option<&Installation>, scope: &Scope) -> Report {
    let routing = &configured.or(installed.map(|installed| &installed.routing)).cloned().unwrap_or_default();
    let plan = route::rehearse(state, routing, installed, scope);
    let requests_only = requests_only(state, routing, scope, &plan.owners);
    let workloads: Vec<_> = plan.owners.into_iter().map(|undeclared| Entry::new(undeclared, routing)).collect();
    let having = |outcomes: &[Outcome]| {
        let entries = workloads.iter().filter(|entry| outcomes.contains(&entry.outcome));
        entries.map(|entry| entry.object.clone()).collect()
    };
    Report {
        mode: routing.mode,
        installed: installed.map(|installed| Installed {
            router: installed.router,
            name: installed.name.clone(),
            mode: installed.routing.mode,
            since: installed.since,
            previewed: configured.is_none(),
        }),
        slipped: plan.slipped,
        requests_only,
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

/// Many teams leave limits out on purpose, and would fill the pool with pods that ask for what they use.
fn requests_only(state: &State, routing: &Routing, scope: &Scope, owners: &[Undeclared]) -> Option<RequestsOnly> {
    let is_routed = |owner: &&Undeclared| !matches!(owner.fate, Fate::Exempt(_));
    let lacks_only_limits = |owner: &&Undeclared| owner.missing.0.iter().all(|gaps| gaps.requests.is_empty());
    let routed = owners.iter().filter(is_routed);
    let for_limits: usize = routed.clone().filter(lacks_only_limits).map(|owner| owner.pods).sum();
    if for_limits * 2 <= routed.map(|owner| owner.pods).sum() {
        return None;
    }
    let lenient = Routing { require: Required { limits: vec![], ..routing.require.clone() }, ..routing.clone() };
    let owners = route::rehearse(state, &lenient, None, scope).owners;
    let routed = owners.iter().filter(is_routed);
    Some(RequestsOnly {
        workloads: routed.clone().count(),
        pods: routed.clone().map(|owner| owner.pods).sum(),
        stranded: routed.filter(|owner| owner.stranded_pods > 0).count(),
    })
}

impl Entry {
    fn new(undeclared: Undeclared, routing: &Routing) -> Self {
        let Undeclared { owner, missing, pods, routed_pods, stranded_pods, fate, unserved } = undeclared;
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
        Self { object: owner, outcome, missing: missing.to_string(), pods, routed_pods, stranded_pods, message }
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
