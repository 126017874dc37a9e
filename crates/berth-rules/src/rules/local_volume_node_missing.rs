use berth_answer::explain::reach;
use berth_answer::remedy::affinity_by_hostname;
use berth_model::api::{PersistentVolume, VolumePhase};
use berth_model::{Edit, Field};

use crate::context::{Context, on_volume};
use crate::{Finding, Fix, Severity};

rule! {
    /// A local volume whose node affinity matches no node.
    ///
    /// No pod can use the volume. There are two usual causes:
    ///
    /// - The node is gone, and the data with it.
    /// - The affinity has the node's name where it needs the value of the node's `kubernetes.io/hostname` label. On
    ///   some clouds the name and the label differ.
    ///
    /// The finding is an error. It is only a note if the volume's phase is `Released` or `Failed`. If the input has no
    /// nodes, the rule reports nothing.
    ///
    /// ## Fix
    ///
    /// For the second cause, `--unsafe` replaces the node's name with the value of its label. The affinity of a volume
    /// is immutable, so you must delete and recreate a volume that already exists.
    "local-volume-node-missing", needs_one_object: false
}

fn check(context: &Context<'_>) -> Vec<Finding> {
    let volumes = context.local_volumes().filter(|volume| context.has_nodes() && volume.has_node_terms());
    volumes.filter_map(|volume| finding(context, volume)).collect()
}

fn finding(context: &Context<'_>, volume: &PersistentVolume) -> Option<Finding> {
    let state = context.state;
    let affinity = state.index().unmet_affinity(volume)?;
    let (severity, consequence) = match (volume.status.phase, &volume.spec.claim_ref) {
        (VolumePhase::Released | VolumePhase::Failed, _) => (Severity::Note, "nothing uses it any more".into()),
        (_, Some(claim)) => {
            (Severity::Error, format!("no pod that uses claim {}/{} can be scheduled", claim.namespace, claim.name))
        }
        (_, None) => (Severity::Error, "no pod can use it".into()),
    };
    let at = on_volume(volume, "spec.nodeAffinity", "matches no node");
    let fix = affinity_by_hostname(state, affinity).map(|corrected| {
        let field = Field::new("spec.nodeAffinity.required.nodeSelectorTerms");
        let terms = affinity.node_selector_terms.iter().zip(&corrected.node_selector_terms).enumerate();
        let edits = terms.flat_map(|(term, (old, new))| {
            let expressions = old.match_expressions.iter().zip(&new.match_expressions).enumerate();
            let field = field.item(term).at("matchExpressions");
            expressions
                .filter(|(_, (old, new))| old != new)
                .map(move |(index, (_, new))| Edit::set(field.item(index).at("values"), &new.values))
        });
        Fix::new("use the node's hostname label instead of its name", &at.object, edits.collect())
    });
    let help = if fix.is_some() {
        "use the label's value; the affinity is immutable, so recreate the volume"
    } else {
        "bring the node back; or, if its data is lost, delete the claim and the volume, and make a volume on another node"
    };
    let message = format!("it {}", reach(state, affinity));
    Some(Finding::new(severity, at, message).consequence(consequence).help(help).fix(fix))
}
