use berth_model::api::PersistentVolume;

use crate::context::{Context, on_volume};
use crate::{Finding, Severity};

rule! {
    /// A local volume without node affinity, which the API server refuses.
    ///
    /// The finding is an error. Removing `nodeSelectorTerms` does not let Kubernetes choose a node. The data is on the
    /// disk of one node, and the affinity tells the scheduler which node that is.
    ///
    /// To let the scheduler choose, create one volume on each node. `berth local-pv` prints those volumes.
    ///
    /// ## Fix
    ///
    /// There is no automatic fix, because only you know which node has the directory.
    "local-volume-without-affinity", needs_one_object: false
}

fn check(context: &Context<'_>) -> Vec<Finding> {
    context.local_volumes().filter(|volume| !volume.has_node_terms()).map(|volume| finding(volume)).collect()
}

fn finding(volume: &PersistentVolume) -> Finding {
    let path = volume.spec.local.as_ref().map(|local| local.path.as_str()).unwrap_or_default();
    let command = berth_answer::remedy::local_pv_command(volume.class_name(), path, volume.size());
    Finding::new(
        Severity::Error,
        on_volume(volume, "spec.local", "on which node?"),
        "it is a local volume without node affinity",
    )
    .consequence("the API server refuses it, so its claim finds no volume and its pod stays Pending")
    .help(format!(
        "name its node in nodeAffinity, or to let the scheduler choose, replace it with the output of `{command}`"
    ))
}
