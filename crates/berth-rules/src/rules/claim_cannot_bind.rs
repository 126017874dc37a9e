use std::collections::{HashMap, HashSet};

use berth_answer::explain::unserved_claim;
use berth_model::admission::Mismatch;
use berth_model::api::{ClaimPhase, PersistentVolume, PersistentVolumeClaim, StorageClass};
use berth_model::{Coverage, Field, Kind, Name, ObjectRef};
use itertools::Itertools;

use crate::context::{Context, on_volume};
use crate::{Finding, Label, Severity};

rule! {
    /// A `PersistentVolumeClaim` that matches no volume, and for which no provisioner will create one.
    ///
    /// Every pod that uses the claim stays Pending, so the finding is an error. The rule also checks the
    /// `volumeClaimTemplates` of a StatefulSet.
    ///
    /// The finding lists the volumes that come closest to matching, and says why each does not match. The reason can be
    /// the volume's size, modes, class, labels or phase, or that another claim needs the volume. Two causes are easy to
    /// miss:
    ///
    /// - Kubernetes compares access modes by name. A volume that offers only `ReadWriteMany` does not match a claim for
    ///   `ReadWriteOnce`.
    /// - A StorageClass with the provisioner `kubernetes.io/no-provisioner` never creates a volume.
    ///
    /// If the input has no nodes, the real cluster may have volumes and classes that berth cannot see. The rule then
    /// reports a claim only if the input holds volumes of the claim's class, or the volume in its `volumeName`.
    ///
    /// ## Fix
    ///
    /// There is no automatic fix. Run `berth why` on the pod that uses the claim to get remedies.
    "claim-cannot-bind", needs_one_object: false
}

/// The volumes by class, and those that earlier claims have been given.
struct Stock<'a> {
    by_class: HashMap<&'a Name, Vec<&'a PersistentVolume>>,
    promised: HashSet<&'a Name>,
}

fn check(context: &Context<'_>) -> Vec<Finding> {
    let cluster = context.cluster;
    if [Kind::PersistentVolume, Kind::StorageClass].iter().any(|kind| cluster.coverage(*kind) == Coverage::Unreadable) {
        return vec![];
    }
    let volumes = cluster.all::<PersistentVolume>().map(AsRef::as_ref).sorted_by_key(|volume| volume.size());
    let mut stock =
        Stock { by_class: volumes.into_group_map_by(|volume| volume.class_name()), promised: HashSet::new() };
    let existing =
        cluster.all::<PersistentVolumeClaim>().filter(|claim| !claim.is_bound() && !claim.metadata.is_terminating());
    let existing = existing.filter(|claim| claim.status.phase != ClaimPhase::Lost).map(|claim| {
        let object = ObjectRef::new(Kind::PersistentVolumeClaim, &claim.metadata);
        (PersistentVolumeClaim::clone(claim), Label::new(&object, Field::new("spec"), "finds no volume"))
    });
    // The choosiest first. Like Kubernetes, this gives each the smallest volume, and looks for no better pairing.
    let claims = existing.chain(still_to_be_made(context));
    let claims = claims.sorted_by_key(|(claim, _)| {
        std::cmp::Reverse((claim.spec.selector.is_some(), claim.spec.access_modes.len(), claim.size()))
    });
    let unserved =
        claims.filter(|(claim, _)| !stock.serves(context, claim) && stock.can_tell(context, claim)).collect_vec();
    let distinct = unserved.into_iter().unique_by(|(_, at)| (at.object.clone(), at.field.clone()));
    distinct.map(|(claim, at)| finding(context, &claim, at)).collect()
}

/// The claims that StatefulSets will make.
fn still_to_be_made<'a>(context: &'a Context<'_>) -> impl Iterator<Item = (PersistentVolumeClaim, Label)> + 'a {
    // With one more claim than there are volumes, one is left without.
    let enough = context.cluster.all::<PersistentVolume>().count() + 1;
    context.workloads().flat_map(move |(owner, workload)| {
        let templates = workload.spec.volume_claim_templates.iter().enumerate();
        let ordinals = (workload.spec.ordinals.start as usize..).take(workload.replicas().min(enough));
        templates.cartesian_product(ordinals).filter_map(move |((index, template), ordinal)| {
            let mut claim = template.clone();
            claim.metadata.name = format!("{}-{}-{ordinal}", template.name(), workload.name()).into();
            claim.metadata.namespace = workload.metadata.namespace.clone();
            context.cluster.apply_default_class(&mut claim);
            let at = Label::new(&owner.object, Field::new("spec.volumeClaimTemplates").item(index), "finds no volume");
            let is_known = !workload.metadata.is_stored()
                || context.cluster.coverage(Kind::PersistentVolumeClaim) == Coverage::Present;
            let exists =
                context.cluster.get_in::<PersistentVolumeClaim>(&claim.metadata.namespace, claim.name()).is_some();
            if is_known && !exists { Some((claim, at)) } else { None }
        })
    })
}

impl Stock<'_> {
    fn serves(&mut self, context: &Context<'_>, claim: &PersistentVolumeClaim) -> bool {
        let (class, named) = (claim.class_name(), &claim.spec.volume_name);
        if named.is_empty() && context.cluster.get::<StorageClass>(&class).is_some_and(|class| class.can_provision()) {
            return true;
        }
        let mut candidates =
            self.by_class.get(&class).into_iter().flatten().filter(|volume| named.is_empty() || volume.name() == named);
        // A volume that would be refused has a finding of its own.
        let suits = |volume| Mismatch::between(claim, volume).all(|mismatch| mismatch == Mismatch::Refused);
        let found = candidates.find(|volume| !self.promised.contains(volume.name()) && suits(volume));
        found.is_some_and(|volume| self.promised.insert(volume.name()))
    }

    /// Whether the input shows everything that could serve the claim.
    fn can_tell(&self, context: &Context<'_>, claim: &PersistentVolumeClaim) -> bool {
        let (cluster, class) = (context.cluster, claim.class_name());
        let has = |kind| context.has_nodes() && cluster.coverage(kind) == Coverage::Present;
        match &claim.spec.volume_name {
            name if !name.is_empty() => has(Kind::PersistentVolume) || cluster.get::<PersistentVolume>(name).is_some(),
            _ if claim.named_class().is_none() => has(Kind::StorageClass),
            _ if class.is_empty() => has(Kind::PersistentVolume),
            _ => has(Kind::StorageClass) || self.by_class.contains_key(&class),
        }
    }
}

fn finding(context: &Context<'_>, claim: &PersistentVolumeClaim, at: Label) -> Finding {
    let explanation = unserved_claim(context.state, claim);
    let misses = explanation.volumes.iter().filter_map(|miss| {
        Some(on_volume(context.cluster.get::<PersistentVolume>(&miss.volume)?, "spec", &miss.message))
    });
    let help = match context.cluster.get::<StorageClass>(&claim.class_name()) {
        _ if !claim.spec.volume_name.is_empty() => "make that volume match, or recreate the claim without volumeName",
        Some(_) => "make a volume that matches, as `berth local-pv` does for local disks; the class will not",
        None => "name a class that exists, or make a volume that matches",
    };
    Finding::new(Severity::Error, at, explanation.message)
        .related(misses)
        .consequence("every pod that uses it stays Pending")
        .help(help)
}
