use berth_model::admission::Mismatch;
use berth_model::api::{AccessMode, PersistentVolume, PersistentVolumeClaim};
use berth_model::{Change, Edit, Field, Kind, ObjectRef};
use itertools::Itertools;

use crate::context::{Context, on_volume};
use crate::{Finding, Fix, Label, Severity};

rule! {
    /// A local volume that offers `ReadWriteMany`.
    ///
    /// Kubernetes accepts such a volume and binds it, but does not share it between nodes. Every pod that uses the
    /// volume must run on the volume's node. `ReadWriteOnce` already lets any number of pods on one node use a volume.
    /// The finding is a warning.
    ///
    /// To share storage between nodes, use NFS or a CSI driver that supports `ReadWriteMany`.
    ///
    /// ## Fix
    ///
    /// With `--unsafe`, berth changes the mode to `ReadWriteOnce`, in the volume and in the claims that match it. The
    /// access modes of a claim are immutable, so you must delete and recreate a claim that already exists.
    ///
    /// There is no fix if a StatefulSet creates `ReadWriteMany` claims of the volume's class, because its next claim
    /// would find no volume. There is also no fix if one of the claims matches a volume that is not local, because that
    /// claim may really need shared storage.
    "local-volume-shared-access", needs_one_object: true
}

fn check(context: &Context<'_>) -> Vec<Finding> {
    let claims = context.cluster.all::<PersistentVolumeClaim>().filter(|claim| is_shared(&claim.spec.access_modes));
    let claims = claims.map(AsRef::as_ref).collect_vec();
    context
        .local_volumes()
        .filter(|volume| is_shared(&volume.spec.access_modes))
        .map(|volume| finding(context, volume, &claims))
        .collect()
}

fn is_shared(modes: &[AccessMode]) -> bool {
    modes.contains(&AccessMode::ReadWriteMany)
}

fn unshare(modes: &[AccessMode]) -> Vec<Edit> {
    let field = Field::new("spec.accessModes");
    let positions = modes.iter().positions(|mode| *mode == AccessMode::ReadWriteMany).rev();
    let has_once = modes.contains(&AccessMode::ReadWriteOnce);
    positions
        .map(|index| {
            if has_once {
                Edit::Remove(field.item(index))
            } else {
                Edit::set(field.item(index), AccessMode::ReadWriteOnce)
            }
        })
        .collect()
}

fn could_serve(volume: &PersistentVolume, claim: &PersistentVolumeClaim) -> bool {
    match claim.spec.volume_name.as_str() {
        "" => Mismatch::between(claim, volume).all(|mismatch| mismatch == Mismatch::Refused),
        name => name == volume.name(),
    }
}

fn finding(context: &Context<'_>, volume: &PersistentVolume, claims: &[&PersistentVolumeClaim]) -> Finding {
    let claims = claims.iter().filter(|claim| could_serve(volume, claim));
    let claims =
        claims.map(|claim| (ObjectRef::new(Kind::PersistentVolumeClaim, &claim.metadata), claim)).collect_vec();
    let at = on_volume(volume, "spec.accessModes", "on one node's disk");
    let mut fix = Fix::new("use ReadWriteOnce", &at.object, unshare(&volume.spec.access_modes));
    fix.changes
        .extend(claims.iter().map(|(object, claim)| Change::Patch(object.clone(), unshare(&claim.spec.access_modes))));
    // The claims that a StatefulSet has yet to make would find no volume.
    let mut templates = context.workloads().flat_map(|(_, workload)| &workload.spec.volume_claim_templates);
    let has_template = templates.any(|template| {
        let mut claim = template.clone();
        context.cluster.apply_default_class(&mut claim);
        claim.class_name() == *volume.class_name() && is_shared(&claim.spec.access_modes)
    });
    // Nor would a claim that is meant for storage that really is shared.
    let has_other_volume = claims.iter().any(|(_, claim)| {
        context.cluster.all::<PersistentVolume>().any(|other| other.spec.local.is_none() && could_serve(other, claim))
    });
    Finding::new(Severity::Warning, at, "it is a local volume that offers ReadWriteMany")
        .related(claims.iter().map(|(object, _)| Label::new(object, Field::new("spec.accessModes"), "asks for it")))
        .consequence("it binds, but every pod that uses it is pinned to its one node")
        .help(
            "use ReadWriteOnce on the volume and its claim, or network storage if pods on several nodes need the data",
        )
        .fix(if has_template || has_other_volume { None } else { Some(fix) })
}
