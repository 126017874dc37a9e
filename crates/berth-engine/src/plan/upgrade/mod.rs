//! The rehearsal of a node group's upgrade, and the settings that would make it go well.

mod batch_size;
mod drift;
pub(super) mod orders;
mod scenario;
mod spares;

use batch_size::Harm;
use berth_model::Name;
pub use drift::Drift;
pub use scenario::{BatchSettings, Upgrade};
pub use spares::Spares;

use crate::caveat::{self, Caveats, Subject};
use crate::platform::Strategy;
use crate::schedule::{NodeInfo, State};
use crate::simulation::{Effort, Extent, Gravity, Outcome, Start};
use crate::supply::NodeGroup;

/// How an upgrade would go.
pub struct UpgradePlan {
    /// The worst order, with every blocked node forced out.
    pub outcome: Outcome,
    /// How many orders were tried.
    pub orders_tried: usize,
    /// How many of them block or strand.
    pub orders_troubled: usize,
    /// Whether some order brings a better kind of news than the worst.
    pub depends_on_order: bool,
    /// The batches of the order that went best.
    pub best_batches: Vec<Vec<Name>>,
    /// What all that rests on.
    pub caveats: Caveats,
    /// `None` if some order blocks.
    harm: Option<Harm>,
}

impl UpgradePlan {
    /// The most nodes at a time that do no more harm than one at a time. `None` if even that blocks. `progress` is told
    /// of each size that is tried.
    pub fn safe_batch(&self, upgrade: &Upgrade<'_>, progress: &dyn Fn(usize)) -> Option<usize> {
        batch_size::largest_safe(upgrade, self.harm.as_ref(), progress)
    }

    /// The nodes to add first.
    pub fn spares(&self, upgrade: &Upgrade<'_>) -> Spares {
        // Karpenter launches what it needs, and would remove a spare node as empty.
        if upgrade.drift.is_some() { Spares::default() } else { spares::search(upgrade, &self.outcome) }
    }
}

/// Rehearses an upgrade.
pub fn rehearse(upgrade: &Upgrade<'_>) -> UpgradePlan {
    let (start, trials) = (upgrade.start, upgrade.trials());
    let rehearsal = start.play_worst(&trials, Gravity::Count, Effort::Whole);
    let pessimistic = start.play_pessimistic(&trials, &rehearsal);
    let subject = Subject::Upgrade {
        group: upgrade.group,
        is_copied: upgrade.drift.is_none() && upgrade.strategy != Strategy::InPlace,
        machine: upgrade.shape.machine.as_ref(),
        outcome: rehearsal.worst(),
        pessimistic: pessimistic.as_ref(),
    };
    let mut plan = UpgradePlan {
        orders_tried: trials.len(),
        orders_troubled: rehearsal.runs.iter().filter(|run| run.is_bad_news()).count(),
        depends_on_order: rehearsal.depends_on_order(),
        best_batches: trials.get(rehearsal.best).map(|trial| trial.scenario.batches()).unwrap_or_default(),
        harm: Harm::of(&rehearsal),
        caveats: caveat::gather(start.state(), subject),
        outcome: rehearsal.into_worst(),
    };
    // The last batch on AKS is its surge nodes.
    plan.best_batches.retain(|batch| batch.iter().any(|node| start.state().node_named(node).is_some()));
    plan
}

/// The worst run of the same upgrade on the cluster after a remedy, which may have added nodes to the group. `label`
/// is the one by which the group was found.
pub fn worst_after_remedy(upgrade: &Upgrade<'_>, state: &State, label: Option<&str>, extent: Extent<'_>) -> Outcome {
    let (start, old) = (Start::after_remedy(state).with_cordons(&[]), upgrade.group);
    let is_member = |node: &&NodeInfo| {
        let is_added = upgrade.start.state().node_named(node.name()).is_none();
        node.group_by(label) == Some(&old.name) && (is_added || old.members.iter().any(|old| old.name() == node.name()))
    };
    let members = start.state().nodes().filter(is_member).cloned().collect();
    let group = NodeGroup::of(start.state(), old.name.clone(), old.platform, members);
    let names = extent.nodes(start.state(), &group.member_names());
    let nodes: Vec<_> = names.iter().filter_map(|name| start.state().node_named(name)).cloned().collect();
    let trials = Upgrade { start: &start, group: &group, ..upgrade.clone() }.trials_for(&nodes);
    start.play_extent(&trials, Gravity::Count, extent)
}
