//! Makes fixes in a cluster: dry run, diff, consent, undo file, patch, and a second look.

use std::path::Path;

use anyhow::Result;
use berth_answer::remedy;
use berth_kube::Connection;
use berth_kube::fix::{FixError, ObjectPatch, UndoFile};
use berth_model::{Change, Cluster, Edit, ObjectRef};
use berth_rules::{Finding, Fix};
use indexmap::IndexMap;

use super::repair::{Leftovers, Repair, fixes};
use super::review::{Review, report_success};
use super::undo;
use crate::cluster_flags::ClusterFlags;
use crate::output;

pub(super) async fn run<'a>(
    repairs: &'a [Repair<'a>],
    cluster: &Cluster,
    review: Review,
    undo_file: Option<&Path>,
    target: &ClusterFlags,
    connection: &Connection,
) -> Result<Leftovers<'a>> {
    let mut leftovers = Leftovers::default();
    let mut wanted: IndexMap<&ObjectRef, (Vec<Edit>, Vec<&Finding>)> = IndexMap::new();
    for (finding, fix, _) in fixes(repairs) {
        if let Some(reason) = hindrance(connection, cluster, finding, fix).await {
            leftovers.decline(finding, &reason);
            continue;
        }
        for change in &fix.changes {
            let Change::Patch(object, edits) = change else { continue };
            let (all_edits, findings) = wanted.entry(object).or_default();
            all_edits.extend(edits.iter().cloned());
            findings.push(finding);
        }
    }
    let mut patches = Vec::new();
    for (object, (edits, findings)) in &wanted {
        match ObjectPatch::for_edits(connection, cluster, object, edits).await {
            Ok(patch) => patches.push(patch),
            Err(error) => fail(&mut leftovers, findings, &error),
        }
    }
    if !review.approves("Change", &patches, connection)? {
        return Ok(leftovers);
    }
    let saved = undo::save(undo_file, &UndoFile::new(&patches))?;
    output::note(&format!("to take this back: {}", target.command(&["fix", "--undo", &saved.to_string_lossy()])));
    let mut refused = Vec::new();
    for patch in &patches {
        match patch.apply(connection).await {
            Ok(()) => report_success(patch)?,
            Err(error) => {
                fail(&mut leftovers, &wanted[&patch.object].1, &error);
                if matches!(error, FixError::Refused(_)) {
                    refused.push(&patch.object);
                }
            }
        }
    }
    // Whatever becomes of those objects, an undo has nothing to say about them.
    if !refused.is_empty() {
        let rest = UndoFile::new(patches.iter().filter(|patch| !refused.contains(&&patch.object)));
        if let Err(error) = undo::replace(&saved, &rest) {
            output::warning(&format!("{} still names objects that were not patched: {error}", saved.display()));
        }
    }
    Ok(leftovers)
}

fn fail<'a>(leftovers: &mut Leftovers<'a>, findings: &[&'a Finding], error: &FixError) {
    leftovers.has_failed = true;
    for finding in findings {
        if matches!(error, FixError::Unverified(_)) {
            output::warning(&format!("{}: {} may be fixed: {error}", finding.object, finding.rule));
            leftovers.findings.push(finding);
        } else {
            leftovers.decline(finding, &error.to_string());
        }
    }
}

/// Why a fix cannot be made as a patch, with what to do instead.
async fn hindrance(connection: &Connection, cluster: &Cluster, finding: &Finding, fix: &Fix) -> Option<String> {
    if let Some((object, field)) =
        fix.changes.iter().find_map(|change| Some((change.object(), change.immutable_field()?)))
    {
        let steps: Vec<_> = fix.changes.iter().flat_map(|change| remedy::commands(cluster, change)).collect();
        let steps = if fix.secrets.is_empty() {
            steps.join("\n  ")
        } else {
            "save it to a file, run `berth fix --unsafe -f` on that, and recreate it".into()
        };
        return Some(format!(
            "{field} of {object} is immutable, and berth deletes nothing. To {}:\n  {steps}",
            fix.summary
        ));
    }
    for (name, command) in &fix.secrets {
        match connection.has_secret(&finding.at.object.namespace, name).await {
            Ok(true) => {}
            Ok(false) => {
                return Some(format!("it needs Secret {name} first. Where its certificates are, run:\n  {command}"));
            }
            Err(error) => return Some(error.to_string()),
        }
    }
    None
}
