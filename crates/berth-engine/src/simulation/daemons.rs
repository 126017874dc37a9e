//! The pods of DaemonSets that new nodes never get.

use std::sync::Arc;

use itertools::Itertools;

use super::outcome::{Strand, Stranded, Unplaced};
use crate::rollout::pinned_node;
use crate::schedule::{Cycle, Plugin, State, creation};
use crate::supply::MissingDaemon;

/// A DaemonSet tries again, so only those count that are still refused, or still without room, at the `end`.
pub(super) fn stranded(mut missing: Vec<MissingDaemon>, end: &Arc<State>) -> Vec<Stranded> {
    let node_of = |missing: &MissingDaemon| end.node_named(pinned_node(&missing.pod)?);
    // A remedy is tried on the pod's node, so one that is still there is told.
    missing.sort_by_key(|missing| node_of(missing).is_none());
    let judge = |missing: MissingDaemon| {
        let lacks_room = node_of(&missing).is_some_and(|node| {
            let reasons = Cycle::new(end, &missing.pod).reasons(node);
            reasons.iter().any(|reason| reason.plugin() == Plugin::NodeResourcesFit)
        });
        let MissingDaemon { counterpart, pod } = missing;
        let strand = if creation::check(end, &pod).is_err() {
            Strand::Refused(Unplaced { state: end.clone(), pod })
        } else if lacks_room {
            Strand::NoNode(Unplaced { state: end.clone(), pod })
        } else {
            return None;
        };
        let owner = end.cluster().owner_of(&counterpart);
        Some(Stranded { pod: counterpart.reference(), owner, node: counterpart.node_name.clone(), strand })
    };
    missing.into_iter().unique_by(|missing| missing.counterpart.reference()).filter_map(judge).collect()
}
