use berth_model::{Field, api::annotation};

use crate::{Finding, Label, Severity, context::Context, owner::CheckedOwner};

rule! {
    /// A pod without a controller, which nothing replaces once it is evicted.
    ///
    /// `kubectl drain` stops at it unless it is forced, and an upgrade ends it for good. It is a warning. Finished pods,
    /// static pods and Helm's hooks and tests are not reported.
    ///
    /// There is no fix, since a Deployment, a StatefulSet and a Job each mean something else.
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
