use berth_answer::remedy::{drain_taint_tolerated_by, narrowed_tolerations};
use berth_model::Field;

use crate::context::Context;
use crate::owner::CheckedOwner;
use crate::{Finding, Fix, Severity};

rule! {
    /// A workload whose pods can return to a node that is being drained.
    ///
    /// A cordon does not keep out a pod that tolerates every taint, or that tolerates
    /// `node.kubernetes.io/unschedulable`. The scheduler prefers the emptiest node, which is the node being drained. So
    /// the replacement pod goes straight back. `kubectl drain` still reports success, and an EKS upgrade fails with
    /// `PodEvictionFailure`.
    ///
    /// The rule also reports a toleration for `eks.amazonaws.com/nodegroup=unschedulable`, a taint that EKS has used to
    /// mark old nodes. The finding is an error, or a warning for a Job or a CronJob.
    ///
    /// The rule never reports DaemonSets, because a drain does not evict their pods. It is correct that `aws-node` and
    /// `kube-proxy` tolerate every taint.
    ///
    /// ## Fix
    ///
    /// With `--unsafe`, berth replaces the broad toleration with one toleration for each taint that the workload needs.
    /// Those are the taints that the broad toleration covered, on the nodes that the workload can use. Temporary
    /// taints, such as `node.kubernetes.io/not-ready`, are left out.
    ///
    /// If the input has no nodes, berth knows no taints and only removes the toleration. Add `--live` to keep the
    /// tolerations that the workload needs.
    "tolerates-drain", needs_one_object: true
}

fn check(context: &Context<'_>) -> Vec<Finding> {
    // A template with a nodeName returns whatever it tolerates, and has its own rule.
    let candidates = context.owners.iter().filter(|owner| owner.is_moved_by_drain() && owner.pod.node_name.is_empty());
    candidates.filter_map(|owner| finding(context, owner)).collect()
}

fn finding(context: &Context<'_>, owner: &CheckedOwner) -> Option<Finding> {
    let tolerations = &owner.spec().tolerations;
    let (index, taint) = tolerations
        .iter()
        .enumerate()
        .find_map(|(index, toleration)| Some((index, drain_taint_tolerated_by(toleration)?)))?;
    let what =
        if tolerations[index].key.is_empty() { "every taint, the cordon's too".into() } else { taint.to_string() };
    let at = owner.label(&Field::new("tolerations").item(index), "passes a cordon");
    let (summary, edits) = narrowed_tolerations(context.state, owner.spec(), &owner.spec_field());
    let severity = if owner.is_batch() { Severity::Warning } else { Severity::Error };
    Some(
        (owner.finding(severity, at, format!("it tolerates {what}, so its pods can return to a draining node")))
            .consequence("the node never empties, and a node-group upgrade fails with PodEvictionFailure")
            .help("tolerate only the taints that it needs, each by its key")
            .fix(Fix::new(summary, &owner.object, edits)),
    )
}
