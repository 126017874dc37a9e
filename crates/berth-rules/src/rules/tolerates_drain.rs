use berth_answer::remedy::{drain_taint_tolerated_by, narrowed_tolerations};
use berth_model::Field;

use crate::{Finding, Fix, Severity, context::Context, owner::CheckedOwner};

rule! {
    /// A workload whose pods can return to a node that is being drained.
    ///
    /// A pod that tolerates every taint, or the cordon's own, passes a cordon. The draining node is the emptiest, so the
    /// replacement goes straight back: `kubectl drain` reports success, and an EKS upgrade ends in `PodEvictionFailure`. The
    /// taint with which EKS has marked old nodes counts too. It is an error, and for a Job or a CronJob a warning.
    ///
    /// DaemonSets are never reported. They are not evicted, and it is right that `aws-node` and `kube-proxy` tolerate
    /// everything.
    ///
    /// ## Fix
    ///
    /// Unsafe: the toleration is replaced by one for each lasting taint that it covers on the nodes that the workload may
    /// use. Without nodes in the input no taint is known, and it is just removed; add `--live` to keep those that it needs.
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
