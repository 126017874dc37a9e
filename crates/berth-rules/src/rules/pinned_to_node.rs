use berth_answer::words::{agree, list};
use berth_engine::owner::KnownOperator;

use crate::context::Context;
use crate::owner::CheckedOwner;
use crate::{Finding, Severity};

rule! {
    /// A workload that can run only on nodes that it names.
    ///
    /// An upgrade replaces the nodes with new nodes that have other names. The workload's pods then have no node to run
    /// on.
    ///
    /// | The workload names its nodes with | Severity |
    /// |---|---|
    /// | A `nodeSelector` or a required node affinity, on `kubernetes.io/hostname` or on the node's name | Warning |
    /// | `nodeName` | Error, or a warning for a Job or a CronJob |
    ///
    /// `nodeName` is worse because it bypasses the scheduler. During a drain, each replacement pod goes straight back
    /// to the same node.
    ///
    /// The rule does not report DaemonSets, or the daemons of Rook, which are meant to wait for their node. It also
    /// does not report a pod that is tied to a node only by a bound local volume. `berth plan upgrade` lists such pods.
    ///
    /// ## Fix
    ///
    /// There is no automatic fix, because the workload usually needs something on that node. Select the nodes by a
    /// label that their replacements will also have.
    "pinned-to-node", needs_one_object: true
}

fn check(context: &Context<'_>) -> Vec<Finding> {
    let is_intended = |owner: &CheckedOwner| {
        KnownOperator::of(&owner.pod).is_some_and(|operator| operator.waits_for_node(context.state, &owner.pod))
    };
    context.owners.iter().filter(|owner| owner.is_moved_by_drain() && !is_intended(owner)).filter_map(finding).collect()
}

fn finding(owner: &CheckedOwner) -> Option<Finding> {
    let (field, nodes) = owner.spec().named_nodes()?;
    let returns = !owner.spec().node_name.is_empty();
    let consequence = if returns {
        "each replacement goes straight back to the node, so its drain never ends; once the node is gone, the pod is too"
    } else {
        "it is stranded when an upgrade replaces the node with one of another name"
    };
    let severity = if returns && !owner.is_batch() { Severity::Error } else { Severity::Warning };
    let message = format!("it can run only on {} {}", agree(nodes.len(), "node", "nodes"), list(&nodes));
    let finding = owner.finding(severity, owner.label(&field, "names the node"), message);
    Some(finding.consequence(consequence).help("select nodes by a label that their successors will have too"))
}
