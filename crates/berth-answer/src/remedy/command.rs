//! A change as lines to paste into a shell.

use std::sync::Arc;

use berth_model::api::{PersistentVolume, ReclaimPolicy, annotation};
use berth_model::{Change, Cluster, Edit, Field, Kind, Object, ObjectRef, OwnerRef, PathStep, Quantity};
use itertools::Itertools;
use json_patch::{PatchOperation, TestOperation};
use serde_json::{Value, json};

use super::{Action, ObjectChange};
use crate::words::kubectl_name;

/// The labels that tie a Job to its own uid.
const JOB_LABELS: [&str; 2] = ["batch.kubernetes.io/controller-uid", "controller-uid"];

/// Joins the steps of one command.
pub const AND_THEN: &str = " &&\n  ";

/// Words as one line for a POSIX shell.
pub fn shell<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let quote = |word: &str| {
        let is_plain = !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./=:,".contains(c));
        if is_plain { word.into() } else { format!("'{}'", word.replace('\'', r"'\''")) }
    };
    words.into_iter().map(quote).join(" ")
}

/// The `berth local-pv` line for volumes of a class.
pub fn local_pv_command(class: &str, path: &str, size: Quantity) -> String {
    let class = if class.is_empty() { "local" } else { class };
    shell(["berth", "local-pv", "--class", class, "--path", path, "--size", &size.to_string()])
}

fn kubectl(object: &ObjectRef, verb: &str, rest: &[&str]) -> String {
    kubectl_on(&object.clone().into(), verb, rest)
}

/// For a custom resource, of which berth has no copy to make a JSON Patch against.
pub(super) fn merge_patch(resource: &OwnerRef, patch: &Value) -> String {
    kubectl_on(resource, "patch", &["--type=merge", "-p", &patch.to_string()])
}

fn kubectl_on(object: &OwnerRef, verb: &str, rest: &[&str]) -> String {
    let target = kubectl_name(object);
    let namespace = if object.namespace.is_empty() { vec![] } else { vec!["-n", &object.namespace] };
    shell(
        ["kubectl"]
            .into_iter()
            .chain(namespace)
            .chain(verb.split(' '))
            .chain([target.as_str()])
            .chain(rest.iter().copied()),
    )
}

/// The JSON Patch that makes edits to an object. It first tests the name of each list item that it edits by position.
fn guarded_patch(object: &Object, edits: &[Edit]) -> Vec<PatchOperation> {
    let mut json = json!(object);
    // berth keeps few annotations, and a patch that added the whole map would wipe out the others.
    if edits.iter().any(|edit| annotation_key(edit).is_some()) && json["metadata"].get("annotations").is_none() {
        json["metadata"]["annotations"] = json!({});
    }
    let around =
        edits.iter().flat_map(|edit| (1..=edit.field().0.len()).map(|length| Field(edit.field().0[..length].to_vec())));
    let names =
        around.filter(|field| matches!(field.0.last(), Some(PathStep::Index(_)))).unique().map(|item| item.at("name"));
    let tests = names.filter_map(|name| {
        Some(PatchOperation::Test(TestOperation { path: name.pointer(), value: name.get(&json)?.clone() }))
    });
    let tests = tests.collect_vec();
    tests.into_iter().chain(Edit::apply_all(edits, &mut json).unwrap_or_default()).collect()
}

/// The commands that make a change to `cluster`. Where a field is immutable, they recreate the object.
pub fn commands(cluster: &Cluster, change: &Change) -> Vec<String> {
    let reference = change.object();
    if let Some(words) = as_annotations(change) {
        let words = ["--overwrite"].into_iter().chain(words.iter().map(String::as_str));
        return vec![kubectl(reference, "annotate", &words.collect_vec())];
    }
    match (change, cluster.object(reference.kind, &reference.namespace, &reference.name)) {
        // A StatefulSet makes these again at once, under their names, and kubectl can then wait for ever for them to go.
        (Change::Delete(_), Some(object @ Object::PersistentVolumeClaim(_))) => {
            vec![
                keep_data(cluster, object)
                    .into_iter()
                    .chain([kubectl(reference, "delete", &["--wait=false"])])
                    .join(AND_THEN),
            ]
        }
        (Change::Delete(_), Some(Object::Pod(pod))) if pod.node_name.is_empty() => {
            vec![kubectl(reference, "delete", &["--wait=false"])]
        }
        (Change::Patch(_, edits), Some(Object::Node(_)))
            if matches!(edits.as_slice(), [Edit::Set(_, Value::Bool(_))]) =>
        {
            let is_on = matches!(edits.as_slice(), [Edit::Set(_, Value::Bool(true))]);
            vec![shell(["kubectl", if is_on { "cordon" } else { "uncordon" }, &reference.name])]
        }
        (Change::Delete(_), _) => vec![kubectl(reference, "delete", &[])],
        (Change::Patch(_, edits), Some(object)) if change.needs_recreation(cluster) => recreate(cluster, object, edits),
        (Change::Patch(_, edits), object) => {
            let patch = json!(object.map(|object| guarded_patch(object, edits)).unwrap_or_default());
            vec![kubectl(reference, "patch", &["--type=json", "-p", &patch.to_string()])]
        }
    }
}

/// The same change for a program.
pub(super) fn describe(cluster: &Cluster, change: &Change) -> ObjectChange {
    let reference = change.object();
    let (action, patch) = match (change, cluster.object(reference.kind, &reference.namespace, &reference.name)) {
        (Change::Patch(_, edits), Some(object)) if change.needs_recreation(cluster) => {
            (Action::Recreate, guarded_patch(object, &for_new_life(object, edits)))
        }
        (Change::Patch(_, edits), object) => {
            (Action::Patch, object.map(|object| guarded_patch(object, edits)).unwrap_or_default())
        }
        (Change::Delete(_), _) => (Action::Delete, vec![]),
    };
    ObjectChange { action, object: reference.clone(), patch }
}

pub fn await_rollout(workload: &ObjectRef) -> String {
    kubectl(workload, "rollout status", &[])
}

/// For a workload whose unready pods stay, and would keep `rollout status` waiting.
pub fn await_ready(workload: &ObjectRef, replicas: usize) -> String {
    kubectl(workload, "wait", &[&format!("--for=jsonpath={{.status.readyReplicas}}={replicas}"), "--timeout=10m"])
}

/// Makes the controller count a budget's pods again, and leaves nothing behind.
pub fn recount(budget: &ObjectRef) -> String {
    [&["--overwrite", "berth/recount=now"][..], &["berth/recount-"]]
        .map(|rest| kubectl(budget, "annotate", rest))
        .join(AND_THEN)
}

pub(super) fn await_node(pod: &ObjectRef) -> String {
    kubectl(pod, "wait", &["--for=condition=PodScheduled", "--timeout=2m"])
}

fn volume_of<'a>(cluster: &'a Cluster, object: &'a Object) -> Option<&'a Arc<PersistentVolume>> {
    match object {
        Object::PersistentVolume(volume) => Some(volume),
        Object::PersistentVolumeClaim(claim) if claim.is_bound() => {
            cluster.get::<PersistentVolume>(&claim.spec.volume_name)
        }
        _ => None,
    }
}

fn patch_volume(volume: &PersistentVolume, spec: &Value) -> String {
    kubectl(
        &ObjectRef::new(Kind::PersistentVolume, &volume.metadata),
        "patch",
        &["-p", &json!({"spec": spec}).to_string()],
    )
}

/// Keeps a volume's data from going with the volume or its claim.
fn keep_data(cluster: &Cluster, object: &Object) -> Option<String> {
    let volume = volume_of(cluster, object)
        .filter(|volume| volume.spec.persistent_volume_reclaim_policy != ReclaimPolicy::Retain)?;
    Some(patch_volume(volume, &json!({"persistentVolumeReclaimPolicy": ReclaimPolicy::Retain})))
}

/// The edits, and then those that take out what the cluster wrote and would not accept in a new object.
fn for_new_life(object: &Object, edits: &[Edit]) -> Vec<Edit> {
    let mut edited = json!(object);
    // Edits that do not apply have been ruled out by their trial.
    let _ = Edit::apply_all(edits, &mut edited);
    let stale = match object {
        Object::Workload(job) if job.kind == Kind::Job => {
            let labels = [Field::new("metadata.labels"), Field::new("spec.template.metadata.labels")];
            labels
                .iter()
                .cartesian_product(JOB_LABELS)
                .map(|(labels, key)| labels.key(key))
                .chain([Field::new("spec.selector")])
                .collect()
        }
        Object::PersistentVolumeClaim(_) => vec![Field::annotation(annotation::BIND_COMPLETED)],
        Object::Pod(_) => merged_keys(&edited["spec"], &Field::new("spec")),
        _ => vec![],
    };
    edits.iter().cloned().chain(stale.into_iter().map(Edit::Remove)).collect()
}

/// A stored pod has these keys merged into its selectors, and a new one may not have them in both places.
fn merged_keys(value: &Value, field: &Field) -> Vec<Field> {
    let inner = |(key, value): (&String, &Value)| match key.as_str() {
        "matchLabelKeys" | "mismatchLabelKeys" => vec![field.key(key)],
        _ => merged_keys(value, &field.key(key)),
    };
    let items = value
        .as_array()
        .into_iter()
        .flatten()
        .enumerate()
        .flat_map(|(index, item)| merged_keys(item, &field.item(index)));
    value.as_object().into_iter().flatten().flat_map(inner).chain(items).collect()
}

/// Data is made safe first, and both versions of the object are on disk before anything is deleted. It is one
/// command, which stops at the first failure and overwrites no earlier copy.
fn recreate(cluster: &Cluster, object: &Object, edits: &[Edit]) -> Vec<String> {
    let reference = object.reference();
    let (mut remark, mut after) = (Vec::new(), Vec::new());
    let [old, new] = ["old", "new"].map(|age| format!("{}-{}.{age}.json", reference.kind.short_name(), reference.name));
    let cascade =
        if reference.kind.acts_as() == Kind::StatefulSet { "--cascade=orphan" } else { "--cascade=background" };
    let mut replace = vec![shell(["kubectl", "replace", "--force", cascade, "-f", &new])];
    match object {
        Object::PersistentVolumeClaim(claim)
            if claim.is_bound() && !edits.contains(&Edit::Remove(Field::new("spec.volumeName"))) =>
        {
            remark.push(format!(
                "# Stop the pods that use claim {}, or its deletion waits for them.",
                claim.name().escape_debug()
            ));
            after.extend(
                volume_of(cluster, object)
                    .map(|volume| patch_volume(volume, &json!({"claimRef": {"uid": null, "resourceVersion": null}}))),
            );
        }
        // Its finalizer would hold it for as long as its claim exists. The claim finds the new one by its name.
        Object::PersistentVolume(volume) if volume.spec.claim_ref.is_some() => {
            replace = vec![
                kubectl(&reference, "delete", &["--wait=false"]),
                kubectl(&reference, "patch", &["--type=merge", "-p", r#"{"metadata":{"finalizers":null}}"#]),
                shell(["kubectl", "create", "-f", &new]),
            ];
        }
        _ => {}
    }
    let patch = json!(guarded_patch(object, &for_new_life(object, edits))).to_string();
    let prepare = [
        format!("(set -C; {} > {})", kubectl(&reference, "get", &["-o", "json"]), shell([old.as_str()])),
        format!(
            "{} > {}",
            shell(["kubectl", "patch", "--local", "-f", &old, "--type=json", "-p", &patch, "-o", "json"]),
            shell([new.as_str()])
        ),
    ];
    [remark, vec![[Vec::from_iter(keep_data(cluster, object)), prepare.into(), replace, after].concat().join(AND_THEN)]]
        .concat()
}

fn annotation_key(edit: &Edit) -> Option<String> {
    match edit.field().split_last()? {
        (parent, PathStep::Key(key)) if parent == Field::new("metadata.annotations") => Some(key.clone()),
        _ => None,
    }
}

/// The words of `kubectl annotate`, if the change is only to annotations of a pod or a node.
fn as_annotations(change: &Change) -> Option<Vec<String>> {
    let Change::Patch(ObjectRef { kind: Kind::Pod | Kind::Node, .. }, edits) = change else { return None };
    let words = edits.iter().map(|edit| match edit {
        Edit::Set(_, value) => Some(format!("{}={}", annotation_key(edit)?, value.as_str()?)),
        Edit::Remove(_) => Some(format!("{}-", annotation_key(edit)?)),
        Edit::Append(..) | Edit::Move(..) => None,
    });
    words.collect()
}
