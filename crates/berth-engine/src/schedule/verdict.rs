//! The outcome of filtering, and the scheduler's sentence about it.

use std::{borrow::Cow, collections::BTreeMap};

use berth_model::api::Pod;
use itertools::Itertools;

use super::{Blocker, NodeId, Plugin, Reason};

/// Everything that stands between a pod and each node.
#[derive(Clone, Debug)]
pub struct Verdict {
    /// What stops the pod on every node. The first is the one that the scheduler reports.
    pub blockers: Vec<Blocker>,
    /// Each node's own reasons, by [`NodeId`], in the filters' order.
    pub reasons: Vec<Vec<Reason>>,
    pub(super) nominated: Option<NodeId>,
}

impl Verdict {
    /// The nodes that have no objection of their own.
    pub fn willing_nodes(&self) -> impl Iterator<Item = NodeId> {
        self.reasons.iter().positions(Vec::is_empty)
    }

    /// Whether some node would take the pod now.
    pub fn is_schedulable(&self) -> bool {
        self.blockers.is_empty() && self.willing_nodes().next().is_some()
    }

    /// What the scheduler would write into the pod's condition, without its remarks on preemption.
    pub fn scheduler_message(&self, pod: &Pod) -> Option<String> {
        if self.is_schedulable() || !pod.node_name.is_empty() {
            return None;
        }
        let causes = match self.blockers.first() {
            Some(blocker) if blocker.plugin().is_none() => return blocker.message(pod),
            _ if self.reasons.is_empty() => return Some("no nodes available to schedule pods".into()),
            Some(blocker) => blocker.message(pod)?,
            None => {
                let mut counts: BTreeMap<Cow<'_, str>, usize> = BTreeMap::new();
                for reason in self.reasons.iter().flat_map(|reasons| Reason::reported(reasons)) {
                    *counts.entry(self.wording(reason)).or_default() += 1;
                }
                // Sorted as text, so that 10 comes before 2.
                counts.iter().map(|(message, count)| format!("{count} {message}")).sorted().join(", ")
            }
        };
        Some(format!("0/{} nodes are available: {causes}.", self.reasons.len()))
    }

    /// The nodes that were not looked at are blamed on every filter that has failed so far, and the nominated node
    /// comes before them.
    fn wording(&self, reason: &Reason) -> Cow<'static, str> {
        let earlier = self.nominated.and_then(|node| self.reasons[node].first()).map(Reason::plugin);
        match (reason, earlier) {
            (Reason::NotNamed, Some(earlier)) => {
                let plugins = [earlier, Plugin::NodeAffinity].map(|plugin| format!("{plugin:?}"));
                format!("node(s) didn't satisfy plugin(s) [{}]", plugins.iter().sorted().dedup().join(" ")).into()
            }
            _ => reason.message(),
        }
    }
}
