use berth_answer::words::list_all;
use berth_model::api::Workload;
use itertools::Itertools;

use super::shadowed_field;
use crate::{
    Finding, Fix, Label, Severity,
    context::Context,
    owner::CheckedOwner,
    rancher::{self, Copy, Drift, Generation},
};

rule! {
    /// A port that will return, vanish or change, because Rancher's annotation and the template disagree.
    ///
    /// Rancher keeps a second copy of the ports in `field.cattle.io/ports` on the pod template. `kubectl` and Rancher's
    /// current dashboard change the template and leave that copy alone. The next save through Rancher's v3 API (the older
    /// UI, an image upgrade, redeploy, pause or resume) writes the copy back, often weeks later.
    ///
    /// | Rancher | On a save |
    /// |---|---|
    /// | Up to 2.3.2 | A container's entries replace all of its ports |
    /// | 2.3.3 and later | An entry replaces the ports of its name. From 2.3.4, a leftover `hostPort` key counts in any entry |
    ///
    /// It is an error if it affects current versions or a host port. Rancher does not read a copy in the workload's own
    /// metadata, so a stale one there is a warning. With `--live -f`, a manifest without the annotation is judged with the
    /// cluster's, as `kubectl apply` would leave it.
    ///
    /// ## Fix
    ///
    /// Safe: the annotation is rewritten to match the template, which starts a rollout. A removed host port's entry loses
    /// `hostPort`, `hostIp` and `sourcePort`, and becomes a `ClusterIP` entry, so the workload's own Service has the port.
    ///
    /// Do not delete the annotation instead: Rancher deletes each Service that no entry asks for. The fix takes no Service
    /// down, and no port out of one. So where a `ClusterIP` entry would do that, the entry stays a `HostPort` one without a
    /// port, which makes nothing; and what an entry that makes a Service still causes on old versions remains as a note.
    ///
    /// All of this is taken from Rancher's source, and tested against a model of its save. Rancher itself was not run.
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
