//! The answer to `berth plan upgrade`.

use std::collections::BTreeMap;

use berth_engine::autoscaler::{Allowance, Autoscaler, ScalingGroup};
use berth_engine::plan::upgrade::{self, Drift, Spares, Upgrade, UpgradePlan};
use berth_engine::platform::{Platform, Procedure, Strategy};
use berth_engine::schedule::State;
use berth_engine::simulation::{Extent, Start};
use berth_engine::supply::{NodeGroup, Shape};
use berth_model::api::{IntOrPercent, annotation};
use berth_model::{Kind, Name};
use jiff::Timestamp;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use super::nodes::{self, SelectionError};
use super::{Batch, Findings};
use crate::Options;
use crate::caveat::{Remark, assumed_absent, remarks};
use crate::explain::removal;
use crate::remedy::{self, Goal};
use crate::words::{agree, list};

/// What to rehearse.
#[derive(Clone, Debug)]
pub struct Question {
    /// With none, every group.
    pub groups: Vec<String>,
    /// The label that holds a node's group, instead of the platforms' own.
    pub group_label: Option<String>,
    /// Instead of the one that the nodes' labels show.
    pub platform: Option<Platform>,
    /// Whether new nodes come first.
    pub strategy: Strategy,
    /// How many nodes are emptied at a time.
    pub batch: Option<IntOrPercent>,
    /// How many nodes get their new node before they are emptied. They are emptied beside `batch`.
    pub max_surge: Option<IntOrPercent>,
    /// How the new nodes differ from the old.
    pub shape: Shape,
}

/// The whole answer.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// Each group, rehearsed as if it were the only one to be upgraded.
    pub groups: Vec<GroupReport>,
    /// When every group is asked for, the nodes that are in none.
    pub ungrouped: Vec<Name>,
    /// Kinds of which the input holds none, and of which the cluster is assumed to have none.
    pub assumed_absent: Vec<Kind>,
    /// The kinds that the API server would not list.
    pub unreadable_kinds: Vec<Kind>,
    /// The kinds that could not be read or are not in the input, and without which the answer still stands.
    pub not_checked: Vec<Kind>,
    /// Whether any group's answer rests on something that berth could not see.
    pub incomplete: bool,
}

/// The answer for one group.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[expect(clippy::struct_excessive_bools, reason = "independent keys of the JSON")]
pub struct GroupReport {
    /// Its name.
    pub group: Name,
    /// Its nodes today.
    pub nodes: Vec<Name>,
    /// Whose procedure was followed.
    pub platform: Platform,
    /// For a pool of Karpenter, which replaces the nodes itself.
    pub drift: Option<DriftReport>,
    /// How the nodes are replaced.
    #[serde(skip)]
    pub procedure: Procedure,
    /// Whether new nodes come first.
    pub strategy: Strategy,
    /// How many nodes were emptied at a time.
    pub rehearsed_max_unavailable: usize,
    /// How many nodes EKS adds before it starts.
    pub surge_nodes: usize,
    /// Whether the platform would finish without force, in every order that was tried.
    pub succeeds: bool,
    /// What happens to the pods in the worst order, with every blocked node forced out.
    #[serde(flatten)]
    pub findings: Findings,
    /// The batches of that order.
    pub timeline: Vec<Batch>,
    /// How many orders were tried.
    pub orders_tried: usize,
    /// How many of them block or strand.
    pub orders_troubled: usize,
    /// Whether some order goes better than the worst.
    pub depends_on_order: bool,
    /// The platform's setting for the largest batch that succeeds, and that strands or interrupts nothing that one node
    /// at a time does not. It is 0 where `maxSurge` sets the batch, and null if even one node at a time fails.
    pub max_unavailable: Option<usize>,
    /// The setting that goes with `maxUnavailable`. Null where that is null, and on EKS, which has none.
    pub max_surge: Option<usize>,
    /// The batches of the order that went best.
    pub batches: Vec<Vec<Name>>,
    /// The nodes to add to the group first, by zone, for fewer pods to block or be stranded.
    pub spare_nodes: BTreeMap<Name, usize>,
    /// Whether nothing blocks or is stranded with them.
    pub spares_suffice: bool,
    /// Whether the answer rests on something that berth could not see.
    pub incomplete: bool,
    /// Those things, and whatever else is assumed.
    pub caveats: Vec<Remark>,
}

impl Question {
    /// The nodes of the groups that it is about.
    pub fn nodes(&self, state: &State) -> Result<Vec<Name>, SelectionError> {
        let label = self.group_label.as_deref();
        let groups = NodeGroup::all(state, label, self.platform);
        Ok(nodes::groups_named(&groups, &self.groups, label)?.into_iter().flat_map(NodeGroup::member_names).collect())
    }

    fn upgrade<'a>(&self, start: &'a Start, group: &'a NodeGroup) -> Upgrade<'a> {
        let mut upgrade = Upgrade::new(start, group, self.strategy, self.batch.unwrap_or(IntOrPercent::Int(1)));
        upgrade.shape = self.shape.clone();
        // EKS has no such setting.
        if let Some(surge) = self.max_surge
            && group.platform != Platform::Eks
        {
            upgrade = upgrade.with_surge(surge, self.batch);
        }
        // Karpenter takes its nodes' shape from the pool.
        if self.platform.is_none()
            && self.shape.is_empty()
            && self.strategy == Strategy::Default
            && let Some(drift) = Drift::of(start.state(), group)
        {
            upgrade = upgrade.by_drift(drift, self.batch);
        }
        upgrade
    }
}

/// Rehearses the upgrade of each group. `progress` is told of each group, and of what is being done for it.
pub fn answer(
    state: &State,
    question: &Question,
    options: &Options<'_, Report>,
    progress: &(dyn Fn(&Name, &str) + Sync),
) -> Result<Report, SelectionError> {
    let (start, label) = (Start::new(state).with_cordons(&[]), question.group_label.as_deref());
    let groups = NodeGroup::all(start.state(), label, question.platform);
    let asked = nodes::groups_named(&groups, &question.groups, label)?;
    let upgrades: Vec<_> = asked.into_iter().map(|group| question.upgrade(&start, group)).collect();
    let plans: Vec<_> = upgrades.par_iter().map(upgrade::rehearse).collect();
    let ungrouped = state.nodes().filter(|node| question.groups.is_empty() && node.group_by(label).is_none());
    let groups = upgrades.iter().zip(&plans).map(|(upgrade, plan)| GroupReport::new(upgrade, plan, options.team_label));
    let mut report = Report {
        groups: groups.collect(),
        ungrouped: ungrouped.map(|node| node.name().clone()).collect(),
        assumed_absent: plans.last().map(|plan| assumed_absent(&plan.caveats)).unwrap_or_default(),
        unreadable_kinds: state.cluster().unreadable_kinds(),
        not_checked: plans.last().map(|plan| plan.caveats.not_checked()).unwrap_or_default(),
        incomplete: plans.iter().any(|plan| plan.caveats.is_incomplete()),
    };
    (options.on_verdict)(&report);
    let wants_remedies = options.wants_remedies;
    report.groups.par_iter_mut().zip(&upgrades).zip(&plans).for_each(|((group, upgrade), plan)| {
        let name = &upgrade.group.name;
        let safe = plan.safe_batch(upgrade, &|size| progress(name, &format!("trying {size} at a time")));
        let safe = safe.map(|batch| upgrade.settings_for(batch));
        (group.max_unavailable, group.max_surge) =
            (safe.map(|safe| safe.max_unavailable), safe.and_then(|safe| safe.max_surge));
        if wants_remedies {
            progress(name, "trying remedies");
            Spares { nodes: group.spare_nodes, suffice: group.spares_suffice } = plan.spares(upgrade);
            let play = |state: &State, extent: Extent<'_>| upgrade::worst_after_remedy(upgrade, state, label, extent);
            let goal = Goal { play: &play, success: "the upgrade succeeds", retired: &[] };
            group.findings.add_remedies(remedy::for_rehearsal(state, &plan.outcome, goal));
        }
    });
    Ok(report)
}

impl GroupReport {
    /// Its verdict, without the advice that takes a search.
    fn new(upgrade: &Upgrade<'_>, plan: &UpgradePlan, team_label: Option<&str>) -> Self {
        Self {
            group: upgrade.group.name.clone(),
            nodes: upgrade.group.member_names(),
            platform: upgrade.group.platform,
            drift: upgrade.drift.as_ref().map(DriftReport::new),
            procedure: upgrade
                .procedure(&plan.outcome.blocking.iter().map(|blocking| &blocking.node).collect::<Vec<_>>()),
            strategy: upgrade.strategy,
            rehearsed_max_unavailable: upgrade.batch,
            surge_nodes: upgrade.surge_zones().len(),
            succeeds: plan.outcome.blocking.is_empty() && !upgrade.drift.as_ref().is_some_and(Drift::is_held),
            findings: Findings::new(upgrade.start.state().cluster(), &plan.outcome, team_label),
            timeline: Batch::all_of(&plan.outcome),
            orders_tried: plan.orders_tried,
            orders_troubled: plan.orders_troubled,
            depends_on_order: plan.depends_on_order,
            max_unavailable: None,
            max_surge: None,
            batches: plan.best_batches.clone(),
            spare_nodes: BTreeMap::new(),
            spares_suffice: false,
            incomplete: plan.caveats.is_incomplete(),
            caveats: remarks(&plan.caveats),
        }
    }
}

/// What a NodePool says about the replacement of its nodes.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct DriftReport {
    /// How many nodes its disruption budgets let go at a time. It is null if they set no limit.
    pub allowed: Option<usize>,
    /// When they let Karpenter begin, if that is not now.
    #[schemars(with = "Option<String>")]
    pub begins: Option<Timestamp>,
    /// The nodes that have `karpenter.sh/do-not-disrupt`, and so are never replaced.
    pub protected_nodes: Vec<Name>,
    /// What keeps Karpenter from replacing every node, apart from pods. Each is a clause.
    pub holds: Vec<String>,
}

impl DriftReport {
    fn new(drift: &Drift) -> Self {
        let spent = drift.allowance.as_ref().filter(|allowance| allowance.left() == 0);
        let mut holds =
            Vec::from_iter(spent.map(|spent| removal::allowance(&format!("pool {}", drift.pool.name()), spent)));
        let pool = ScalingGroup {
            autoscaler: Autoscaler::Karpenter,
            name: drift.pool.name().clone(),
            id: drift.pool.name().clone(),
        };
        holds.extend(drift.holds.iter().map(|hold| removal::hold(Some(&pool), hold)));
        if !drift.protected.is_empty() {
            let are = agree(drift.protected.len(), "is", "are");
            holds.push(format!("{} {are} annotated {}", list(&drift.protected), annotation::DO_NOT_DISRUPT));
        }
        Self {
            allowed: drift.allowance.as_ref().map(Allowance::left),
            begins: drift.begins,
            protected_nodes: drift.protected.clone(),
            holds,
        }
    }
}

impl GroupReport {
    /// Whether the upgrade does not finish, or harms a pod for good.
    pub fn is_bad_news(&self) -> bool {
        !self.succeeds || self.findings.is_bad_news()
    }
}
