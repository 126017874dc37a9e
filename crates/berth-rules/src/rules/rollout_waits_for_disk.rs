use berth_engine::gates::attaches_to_one_node;
use berth_engine::rollout::update_limits;
use berth_model::admission::ASSUMED_VOLUME_PREFIX;
use berth_model::api::{AccessMode, CsiDriver, PersistentVolume, PersistentVolumeClaim, StorageClass, Workload, label};
use berth_model::{Coverage, Edit, Field, Kind};
use serde_json::json;

use crate::context::Context;
use crate::owner::CheckedOwner;
use crate::{Finding, Fix, Severity};

rule! {
    /// A Deployment whose rolling update can wait for ever for the disk of its old pod.
    ///
    /// If `maxUnavailable` comes to 0, the old pod stays until the new pod is ready. The default strategy does this for
    /// up to three replicas. If the new pod lands on another node, it cannot attach a `ReadWriteOnce` disk that the old
    /// pod still uses. With `ReadWriteOncePod`, the new pod cannot use the disk on any node.
    ///
    /// The finding is an error if the claim is `ReadWriteOncePod`, or if the input shows that the volume attaches to
    /// only one node. It is a warning if the claim uses the default StorageClass and the input does not show that
    /// class.
    ///
    /// The rule does not report a `ReadWriteOnce` claim if the pods always share a node. Their volume, a node selector
    /// or pod affinity can ensure that.
    ///
    /// ## Fix
    ///
    /// With `--unsafe`, berth sets the strategy to `Recreate`. The old pods then stop before the new pods start.
    "rollout-waits-for-disk", needs_one_object: false
}

fn check(context: &Context<'_>) -> Vec<Finding> {
    let keeps_old_pods = |workload: &Workload| {
        workload.kind.acts_as() == Kind::Deployment && workload.replicas() > 0 && update_limits(workload).1 == 0
    };
    let candidates = context.workloads().filter(|(_, workload)| keeps_old_pods(workload));
    candidates.filter_map(|(owner, _)| finding(context, owner)).collect()
}

fn finding(context: &Context<'_>, owner: &CheckedOwner) -> Option<Finding> {
    let (position, claim, severity) = owner.spec().volumes.iter().enumerate().find_map(|(position, volume)| {
        let name = &volume.persistent_volume_claim.as_ref()?.claim_name;
        let claim = context.cluster.get_in::<PersistentVolumeClaim>(&owner.object.namespace, name)?;
        Some((position, claim, severity(context, owner, claim)?))
    })?;
    let at =
        owner.label(&Field::new("volumes").item(position).at("persistentVolumeClaim.claimName"), "serves one node");
    let message = format!(
        "its rollout keeps the old pod until the new one is ready, and both need the disk of claim {}",
        claim.name()
    );
    let consequence = match severity {
        Severity::Error => {
            "a new pod that cannot use the disk beside the old one never starts, and the rollout never finishes"
        }
        _ => "if the volume is a disk that attaches to one node, a new pod on another node never starts",
    };
    let fix = Fix::new(
        "use the strategy Recreate",
        &owner.object,
        vec![Edit::Set(Field::new("spec.strategy"), json!({"type": "Recreate"}))],
    );
    let finding = owner.finding(severity, at, message).consequence(consequence);
    if owner.object.kind != Kind::Deployment {
        return Some(finding.help("let an old pod go before a new one comes, or use a StatefulSet"));
    }
    Some(finding.help("use the strategy Recreate, or a StatefulSet").fix(fix))
}

/// `None` if the new pod can use the claim beside the old one.
fn severity(context: &Context<'_>, owner: &CheckedOwner, claim: &PersistentVolumeClaim) -> Option<Severity> {
    match claim.spec.access_modes[..] {
        [AccessMode::ReadWriteOncePod] => return Some(Severity::Error),
        [AccessMode::ReadWriteOnce] if !is_kept_on_one_node(context, owner) => {}
        _ => return None,
    }
    let cluster = context.cluster;
    let volume = cluster.get::<PersistentVolume>(&claim.spec.volume_name);
    if let Some(volume) = volume
        && !volume.name().starts_with(ASSUMED_VOLUME_PREFIX)
    {
        let reach = context.state.index().reaching(volume.spec.node_affinity.required.as_ref());
        let is_local = context.has_nodes() && reach.count_ones(..) < 2;
        return if attaches_to_one_node(cluster, volume) && !is_local { Some(Severity::Error) } else { None };
    }
    match cluster.get::<StorageClass>(&claim.class_name()) {
        Some(class) => {
            let driver = cluster.get::<CsiDriver>(&class.driver())?;
            if driver.spec.attach_required == Some(true) { Some(Severity::Error) } else { None }
        }
        None if cluster.coverage(Kind::Node) == Coverage::Present || !claim.spec.volume_name.is_empty() => None,
        // A class that is named may be for anything, but the default one is nearly always for disks.
        None if claim.named_class().is_none() => Some(Severity::Warning),
        None => None,
    }
}

fn is_kept_on_one_node(context: &Context<'_>, owner: &CheckedOwner) -> bool {
    let spec = &owner.pod.spec;
    let follows_pods = spec.affinity.pod_affinity.required.iter().any(|term| term.topology_key == label::HOSTNAME);
    let has_one_node = context.has_nodes() && context.state.index().selected_by(spec).count_ones(..) < 2;
    follows_pods || has_one_node || owner.spec().named_nodes().is_some_and(|(_, names)| names.len() == 1)
}
