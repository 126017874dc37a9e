use berth_model::Field;
use berth_model::api::annotation;

use crate::context::Context;
use crate::owner::CheckedOwner;
use crate::{Finding, Label, Severity};

rule! {
    /// A pod without a controller, which nothing replaces once it is evicted.
    ///
    /// `kubectl drain` refuses to evict such a pod without `--force`. An upgrade deletes the pod, and it does not come
    /// back. The finding is a warning. The rule does not report finished pods, static pods, or Helm's hooks and tests.
    ///
    /// ## Fix
    ///
    /// There is no automatic fix, because only you know whether the pod should belong to a Deployment, a StatefulSet or
    /// a Job.
    "unmanaged-pod", needs_one_object: false
}

fn check(context: &Context<'_>) -> Vec<Finding> {
    let finding = |owner: &CheckedOwner| {
        (owner.finding(
            Severity::Warning,
            Label::new(&owner.object, Field::new("kind"), "not replaced"),
            "it has no controller",
        ))
        .consequence("a drain or an upgrade ends it for good")
        .help("run it from a Deployment, a StatefulSet or a Job")
    };
    let bare = context.owners.iter().filter(|owner| owner.is_bare());
    bare.filter(|owner| !owner.metadata().annotations.contains(annotation::HELM_HOOK)).map(finding).collect()
}
