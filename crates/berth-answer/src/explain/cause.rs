//! The one clause that says why a pod fits nowhere.

use berth_engine::route;
use berth_engine::schedule::{Cycle, NodeSet, Reason, State, Verdict};
use berth_model::api::Pod;
use itertools::Itertools;

use super::Explainer;
use super::ranking::{self, Group};

/// How many of the nearest node's reasons it gives.
const LEADING_REASONS: usize = 2;

/// Why a pod fits nowhere, as the first sentence of `why` puts it.
pub fn cause(state: &State, pod: &Pod) -> String {
    cause_among(state, pod, &state.index().all())
}

/// The same, as seen from some nodes only, unless there are none.
pub fn cause_among(state: &State, pod: &Pod, nodes: &NodeSet) -> String {
    let verdict = Cycle::new(state, pod).verdict();
    let mut groups = ranking::group(state, &verdict);
    groups.retain(|group| nodes.is_clear() || nodes.contains(group.nearest));
    Explainer { state, pod }.leading_cause(&verdict, &groups)
}

impl Explainer<'_> {
    /// The first blocker; else what stops the pod on the nearest node, after whatever keeps it to that node.
    pub(crate) fn leading_cause(self, verdict: &Verdict, groups: &[Group<'_>]) -> String {
        if let Some(blocker) = verdict.blockers.first() {
            return self.blocker(blocker).message;
        }
        let Some(nearest) = groups.first() else { return "the cluster has no nodes".into() };
        let clauses =
            nearest.reasons.iter().map(|reason| self.reason(reason, self.state.node(nearest.nearest)).message);
        let reasons = clauses.unique().take(LEADING_REASONS).join("; also, ");
        match ranking::confinement(groups) {
            Some((Reason::NodeSelector(wanted) | Reason::NodeAffinity(Some(wanted)), _)) => {
                format!("on the nodes with {wanted}, {reasons}")
            }
            Some((reason, node)) => format!("{}, and {reasons}", self.reason(reason, self.state.node(node)).message),
            None => reasons,
        }
    }
}

/// To follow the cause of a pod that did not choose its nodes itself. Otherwise it is empty.
pub(crate) fn of_routing(pod: &Pod) -> String {
    let clause = |missing| format!("; berth's routing keeps it in the pool, since it lacks resources ({missing})");
    route::routed_for(pod).map(clause).unwrap_or_default()
}
