use std::collections::HashMap;

use berth_model::{
    Edit, Field, Kind, ObjectRef,
    api::{BindingMode, NO_PROVISIONER, PersistentVolume, StorageClass},
};

use crate::{Finding, Fix, Label, Severity, context::Context};

rule! {
    /// A class of local volumes without `volumeBindingMode: WaitForFirstConsumer`.
    ///
    /// Its claims are bound before any pod is scheduled, to a volume on any node, and the pod must then go there whether or
    /// not it fits. It is a warning.
    ///
    /// A class counts as local if it has a local volume, if its provisioner is a known one for local disks, or if it has no
    /// provisioner and the input shows none of its volumes.
    ///
    /// ## Fix
    ///
    /// Unsafe: the mode is set. It is immutable, so a class that exists must be recreated, which does not touch its volumes.
    "local-volume-binds-early", needs_one_object: true
}

const LOCAL_PROVISIONERS: [&str; 5] =
    ["rancher.io/local-path", "openebs.io/local", "local.csi.openebs.io", "zfs.csi.openebs.io", "topolvm.io"];

fn check(context: &Context<'_>) -> Vec<Finding> {
    let mut has_local = HashMap::new();
    for volume in context.cluster.all::<PersistentVolume>() {
        *has_local.entry(volume.class_name()).or_default() |= volume.spec.local.is_some();
    }
    let is_local = |class: &StorageClass| {
        LOCAL_PROVISIONERS.contains(&class.provisioner.as_str())
            || has_local.get(&class.metadata.name).copied().unwrap_or(class.provisioner == NO_PROVISIONER)
    };
    let early = context.cluster.all::<StorageClass>().filter(|class| !class.waits_for_consumer() && is_local(class));
    early.map(|class| finding(&ObjectRef::new(Kind::StorageClass, &class.metadata))).collect()
}

fn finding(class: &ObjectRef) -> Finding {
    let field = Field::new("volumeBindingMode");
    let fix = Fix::new(
        "bind claims only once their pod is scheduled",
        class,
        vec![Edit::set(field.clone(), BindingMode::WaitForFirstConsumer)],
    );
    let at = Label::new(class, field, "Immediate, which is the default");
    Finding::new(Severity::Warning, at, "it binds claims to local volumes before their pods are scheduled")
        .consequence("a pod is tied to whichever node its claim was given, also if it does not fit there")
        .help("set volumeBindingMode to WaitForFirstConsumer; it is immutable, so recreate the class")
        .fix(fix)
}
