use berth_answer::words::{agree, list};
use berth_engine::owner::KnownOperator;

use crate::{Finding, Severity, context::Context, owner::CheckedOwner};

rule! {
    /// A workload that can run only on nodes that it names.
    ///
    /// An upgrade replaces nodes with ones of other names, and strands it. A `nodeSelector` or a required affinity on
    /// `kubernetes.io/hostname` or on the node's name is a warning. `nodeName` is an error, except in a Job or a CronJob: it
    /// bypasses the scheduler, so each replacement goes straight back to the draining node.
    ///
    /// DaemonSets are not reported, nor are pods that a bound local volume holds in place; `berth plan upgrade` names those.
    /// Neither are Rook's daemons, which are meant to wait for their node.
    ///
    /// There is no fix, since the pin usually stands for something that is on that node.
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
