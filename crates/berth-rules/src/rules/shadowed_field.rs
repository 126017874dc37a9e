use berth_answer::words::list_all;
use berth_model::api::{Workload, annotation};
use berth_model::digest::{FieldHistory, FieldRecord, PlacementField};
use berth_model::{Edit, Field};

use crate::context::Context;
use crate::owner::CheckedOwner;
use crate::{Finding, Fix, Label, Severity};

rule! {
    /// A host port or placement field that `kubectl apply` will bring back, or will fail to remove.
    ///
    /// If you delete a field from a manifest, the field may stay in the cluster. If you remove the field with a patch,
    /// it may come back. The rule gives a warning in three cases:
    ///
    /// | The workload in the cluster | Result |
    /// |---|---|
    /// | Lacks the field, but the last applied manifest has it | Applying that manifest brings the field back |
    /// | Has the field, but the last applied manifest lacks it | No `kubectl apply` removes the field |
    /// | Uses server-side apply, and another field manager owns the field | The field stays when you drop it |
    ///
    /// With `--live -f`, the finding is an error if your manifest drops a field that will stay in the cluster.
    ///
    /// The rule covers host ports, `hostNetwork`, `nodeName`, `nodeSelector`, required affinities, tolerations and
    /// topology spread constraints. berth sees field managers in a live cluster, in the output of `berth snapshot`, and
    /// in the output of `kubectl get --show-managed-fields`.
    ///
    /// ## Fix
    ///
    /// In the second case, `--unsafe` removes the field with a JSON Patch. After that, no field manager owns the field.
    /// There is no automatic fix for the other cases.
    "shadowed-field", needs_one_object: true
}

fn check(context: &Context<'_>) -> Vec<Finding> {
    context.workloads().flat_map(|(owner, workload)| findings(owner, workload)).collect()
}

fn findings(owner: &CheckedOwner, workload: &Workload) -> Vec<Finding> {
    let Some(history) = FieldHistory::of(&workload.metadata) else { return vec![] };
    let present = PlacementField::all_of(owner.spec());
    let judge = |record: &FieldRecord| {
        let finding = match present.iter().find(|field| field.name == record.name) {
            None if record.is_stored => workload.is_edited().and_then(|_| survives(owner, &history, record)),
            // A manifest is itself the next file to be applied.
            _ if workload.is_edited().is_some() => None,
            None => Some(returns(owner, record)),
            Some(field) => is_kept(owner, &history, record, &field.field),
        };
        Some(finding?.subjects([&record.name]))
    };
    history.fields.iter().filter_map(judge).collect()
}

fn last_applied(owner: &CheckedOwner, text: &str) -> Label {
    Label::new(&owner.object, Field::annotation(annotation::LAST_APPLIED), text)
}

fn returns(owner: &CheckedOwner, record: &FieldRecord) -> Finding {
    let message = format!("{} was removed, but the file that was last applied still has it", record.name);
    (owner.finding(Severity::Warning, last_applied(owner, "that file"), message))
        .consequence("the next `kubectl apply` of that file brings it back")
        .help("remove it from the file too, and apply that")
}

/// The managers other than the one that applies the workload, if one does.
fn other_managers<'a>(history: &FieldHistory, record: &'a FieldRecord) -> Vec<&'a str> {
    let owners = record.managers.iter().map(|manager| manager.name.as_str());
    let is_own = matches!(record.managers.as_slice(), [only] if only.applies && history.appliers.contains(&only.name));
    // kubectl hands over what its own client-side apply has set.
    owners.filter(|name| !is_own && !history.appliers.is_empty() && *name != "kubectl-client-side-apply").collect()
}

fn is_kept(owner: &CheckedOwner, history: &FieldHistory, record: &FieldRecord, field: &Field) -> Option<Finding> {
    let (name, others) = (&record.name, other_managers(history, record));
    if !others.is_empty() {
        let message = format!("{name} is owned by {}, so it stays when an applied file drops it", list_all(&others));
        return Some(
            (owner.finding(Severity::Warning, owner.label(field, "kept"), message))
                .consequence("server-side apply removes only what no other manager owns, even with --force-conflicts")
                .help("to remove it, drop it from every manager's file, and then remove it with a JSON Patch"),
        );
    }
    if !history.has_last_applied || record.was_applied || !history.appliers.is_empty() {
        return None;
    }
    let fix = Fix::new(format!("remove {name}"), &owner.object, vec![Edit::Remove(owner.spec_field().join(field))]);
    let message = format!("{name} is set, but not by the file that was last applied");
    let finding = owner
        .finding(Severity::Warning, owner.label(field, "kept"), message)
        .related([last_applied(owner, "lacks it")])
        .consequence(
            "`kubectl apply` removes only what an earlier apply has set, so it stays however often the file is applied",
        )
        .help("add it to the file if it is meant, or else remove it with a JSON Patch")
        .fix(fix);
    Some(finding)
}

/// A manifest lacks a field that the stored workload has.
fn survives(owner: &CheckedOwner, history: &FieldHistory, record: &FieldRecord) -> Option<Finding> {
    let others = other_managers(history, record);
    let is_created = |name: &str| matches!(name, "kubectl-create" | "kubectl-patch" | "kubectl-edit" | "rancher");
    let why = match () {
        () if !others.is_empty() => format!("it is owned by {}", list_all(others)),
        () if record.was_applied || !history.appliers.is_empty() => return None,
        () if history.has_last_applied || record.managers.iter().any(|manager| is_created(&manager.name)) => {
            "no apply has set it".into()
        }
        // Helm, for one, keeps its own record of what it has set.
        () => return None,
    };
    let message = format!("the manifest drops {}, but applying it will not remove that: {why}", record.name);
    Some(
        (owner.finding(Severity::Error, owner.label(&Field::default(), "lacks it"), message))
            .consequence("the pods go on being placed as before")
            .help("remove it from the cluster with a JSON Patch, or use `kubectl replace` once"),
    )
}

/// Whether the cluster will keep a host port that a manifest lacks, so that its template is not yet the truth.
pub(super) fn keeps_host_port(owner: &CheckedOwner, workload: &Workload) -> bool {
    let Some(history) = FieldHistory::of(&workload.metadata) else { return false };
    let present = PlacementField::all_of(owner.spec());
    let is_dropped = |record: &FieldRecord| record.is_stored && present.iter().all(|field| field.name != record.name);
    let is_kept = |record: &FieldRecord| is_dropped(record) && survives(owner, &history, record).is_some();
    workload.is_edited().is_some() && history.fields.iter().any(|record| record.is_host_port() && is_kept(record))
}
