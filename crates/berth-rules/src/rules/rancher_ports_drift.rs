use berth_answer::words::list_all;
use berth_model::api::Workload;
use itertools::Itertools;

use super::shadowed_field;
use crate::context::Context;
use crate::owner::CheckedOwner;
use crate::rancher::{self, Copy, Drift, Generation};
use crate::{Finding, Fix, Label, Severity};

rule! {
    /// A port that will return, vanish or change, because Rancher's annotation and the pod template disagree.
    ///
    /// Rancher keeps a second copy of the ports in the annotation `field.cattle.io/ports` on the pod template.
    /// `kubectl` and Rancher's current dashboard change the ports in the template, but do not update the annotation.
    ///
    /// The next save through Rancher's v3 API writes the ports from the annotation back into the template. This often
    /// happens weeks later. The older UI saves in this way, and so do an image upgrade, a redeploy, a pause and a
    /// resume.
    ///
    /// | Rancher version | What a save does |
    /// |---|---|
    /// | Up to 2.3.2 | The annotation's entries for a container replace all ports of that container |
    /// | 2.3.3 and later | Each entry replaces the ports that have the same name |
    /// | 2.3.4 and later | Also, a `hostPort` key that is left in an entry of any kind sets a host port |
    ///
    /// The finding is an error if the difference affects a host port, or affects Rancher 2.3.3 and later. Otherwise it
    /// is a warning. An outdated annotation in the workload's own `metadata` is also a warning, because Rancher does
    /// not read it there.
    ///
    /// With `--live -f`, a manifest without the annotation is checked against the annotation in the cluster, because
    /// `kubectl apply` would keep that annotation.
    ///
    /// ## Fix
    ///
    /// **Do not delete the annotation.** Rancher creates Services from its entries, and deletes each Service that no
    /// entry asks for.
    ///
    /// `berth fix` rewrites the annotation to match the template. This is a safe fix, so it needs no `--unsafe`, but it
    /// does start a rollout. It never removes a Service, or a port of a Service.
    ///
    /// - If you have removed a host port, its entry loses `hostPort`, `hostIp` and `sourcePort`. The entry's kind
    ///   becomes `ClusterIP`, so that the workload's own Service has the port.
    /// - Sometimes a new `ClusterIP` entry would duplicate a port of a Service, or remove a Service or one of its
    ///   ports. The entry then keeps the kind `HostPort`, but has no host port. Rancher creates nothing from such an
    ///   entry.
    /// - berth keeps an entry that creates a Service, even if the template no longer has the port. Rancher up to 2.3.2
    ///   would add that port to the template again, so `berth check` still shows a note.
    ///
    /// This behaviour is taken from Rancher's source, and tested against an imitation of its save. Rancher itself was
    /// not run.
    "rancher-ports-drift", needs_one_object: true
}

fn check(context: &Context<'_>) -> Vec<Finding> {
    let copies = context
        .workloads()
        .flat_map(|(owner, workload)| Copy::all_of(workload).map(move |copy| (owner, workload, copy)));
    copies.filter_map(|(owner, workload, copy)| finding(owner, workload, &copy)).collect()
}

fn finding(owner: &CheckedOwner, workload: &Workload, copy: &Copy<'_>) -> Option<Finding> {
    let entries = copy.entries().ok()?;
    let drifts = rancher::drift(owner.spec(), &entries);
    let repaired = rancher::repaired(workload, &entries);
    let harm = |drifts: &[Drift]| {
        (
            drifts.iter().filter(|drift| drift.generations.contains(&Generation::ByName)).count(),
            drifts.iter().filter(|drift| drift.is_about_host_port).count(),
            drifts.len(),
        )
    };
    let is_repairable = harm(&rancher::drift(owner.spec(), &repaired)) < harm(&drifts);
    let is_grave =
        drifts.iter().any(|drift| drift.is_about_host_port || drift.generations.contains(&Generation::ByName));
    let severity = match (is_repairable, copy.is_read && is_grave) {
        _ if drifts.is_empty() => return None,
        (false, _) if drifts.iter().all(|drift| drift.generations == [Generation::Replacing]) => Severity::Note,
        (_, true) => Severity::Error,
        (_, false) => Severity::Warning,
    };
    let effects = drifts.iter().chunk_by(|drift| versions(&drift.generations));
    let effects = effects
        .into_iter()
        .map(|(versions, drifts)| format!("{} ({versions})", list_all(drifts.map(|drift| &drift.effect))));
    let effects = { effects }.join("; ");
    let (message, consequence) = if copy.is_read {
        (
            format!("on the next save in Rancher, {effects}"),
            "an image upgrade, a redeploy or an edit through Rancher's v3 API writes the annotation back into the template",
        )
    } else {
        (
            format!(
                "the copy of Rancher's ports in its own metadata is stale; once it is on the pod template, {effects}"
            ),
            "Rancher reads the annotation only on the pod template, so this copy misleads, and does harm if it is moved there",
        )
    };
    let help = if is_repairable {
        "make the annotation match the template; do not delete it, or Rancher deletes the Services that it asks for"
    } else {
        "the entry keeps a Service alive; if that is no longer wanted, remove the entry by hand"
    };
    let edit = copy.rewrite(&repaired);
    let fix = Fix::new("make Rancher's annotation match the template", &owner.object, vec![edit]).safe();
    let at = Label::new(&owner.object, copy.field.clone(), "Rancher's copy of the ports");
    let disagreeing =
        drifts.iter().unique_by(|drift| &drift.field).map(|drift| owner.label(&drift.field, "the template disagrees"));
    let finding =
        owner.finding(severity, at, message).related(disagreeing).subjects(drifts.iter().map(|drift| &drift.subject));
    Some(
        finding
            .consequence(consequence)
            .help(help)
            .fix(if is_repairable && !shadowed_field::keeps_host_port(owner, workload) { Some(fix) } else { None }),
    )
}

fn versions(generations: &[Generation]) -> &'static str {
    match (generations.contains(&Generation::Replacing), generations.contains(&Generation::ByName)) {
        (true, true) => "every Rancher version",
        (true, false) => "Rancher up to 2.3.2",
        (false, _) => "Rancher 2.3.3 and later",
    }
}
