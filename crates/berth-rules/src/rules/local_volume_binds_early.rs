use std::collections::HashMap;

use berth_model::api::{BindingMode, NO_PROVISIONER, PersistentVolume, StorageClass};
use berth_model::{Edit, Field, Kind, ObjectRef};

use crate::context::Context;
use crate::{Finding, Fix, Label, Severity};

rule! {
    /// A StorageClass for local volumes that lacks `volumeBindingMode: WaitForFirstConsumer`.
    ///
    /// Without that mode, Kubernetes binds a claim before its pod is scheduled, and may choose a volume on any node.
    /// The pod can then run only on that node, and stays Pending if it does not fit there. The finding is a warning.
    ///
    /// The rule takes a class to be for local volumes in these cases:
    ///
    /// - The input holds a local volume of the class.
    /// - Its provisioner is a known provisioner of local disks, such as `rancher.io/local-path`.
    /// - Its provisioner is `kubernetes.io/no-provisioner`, and the input holds no volume of the class.
    ///
    /// ## Fix
    ///
    /// With `--unsafe`, berth sets the mode. The field is immutable, so you must delete and recreate a class that
    /// already exists. That does not affect the volumes of the class.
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
