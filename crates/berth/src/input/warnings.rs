//! Tells on stderr what an input lacks, and what was passed over in it.

use std::path::Path;

use berth_answer::words::{count, list, list_all};
use berth_kube::Unreadable;
use berth_manifest::{Gap, GapCause, Loaded};
use berth_model::{Kind, Need};
use itertools::Itertools;

use crate::output;
use crate::render::printable;

/// The commands that capture all that berth reads.
pub fn how_to_capture() -> String {
    // kubectl would write out what ConfigMaps hold, and fails on a kind that the cluster lacks.
    let kinds = Kind::all()
        .filter(|kind| *kind != Kind::ConfigMap && kind.need() != Need::AddOn)
        .map(Kind::short_name)
        .join(",");
    format!("  berth snapshot > cluster.json\nor, with kubectl alone:\n  kubectl get {kinds} -A -o json > cluster.json")
}

pub fn about_cluster(unreadable: &[Unreadable]) {
    for (forbidden, why) in [(true, "RBAC forbids listing"), (false, "the API server serves only another version of")] {
        // The answer itself names the others, as not checked.
        let required = unreadable.iter().filter(|found| found.kind.need() == Need::Required);
        let kinds = list_all(required.filter(|found| found.forbidden == forbidden).map(|found| found.kind.plural()));
        if !kinds.is_empty() {
            output::warning(&format!("{why} {kinds}; answers that depend on them are marked incomplete"));
        }
    }
}

pub fn about_files(loaded: &Loaded) {
    if !loaded.skipped.is_empty() {
        let files = list(loaded.skipped.iter().map(|file| format!("{} ({})", name_of(&file.path), file.reason)));
        output::warning(&format!("skipped {}: {files}", count(loaded.skipped.len(), "file")));
    }
    for (path, line) in &loaded.remarks {
        output::warning(&format!("{}:{}: passed over this stray text: {}", name_of(path), line.number, line.text));
    }
    for failure in &loaded.passed_over {
        output::warning(&format!("{failure}; this object was passed over"));
    }
    for refusal in &loaded.refusals {
        output::warning(&refusal.to_string());
    }
    if !loaded.gaps.is_empty() {
        output::warning(&format!(
            "{}\nAnswers that depend on what is missing are marked incomplete. To capture the whole cluster:\n{}",
            loaded.gaps.iter().map(describe).join("\n"),
            how_to_capture()
        ));
    }
}

/// The name of a file in an archive may hold a line break.
fn name_of(path: &Path) -> String {
    printable(&path.to_string_lossy()).into_owned()
}

fn describe(gap: &Gap) -> String {
    let path = name_of(&gap.path);
    let kinds = list_all(gap.kinds.iter().map(|kind| kind.plural()));
    match &gap.cause {
        GapCause::Refused(line) => {
            format!("{path}:{}: {kinds} are missing, since kubectl said: {}", line.number, line.text)
        }
        GapCause::OnePage => format!("{path} holds only the first page of {kinds}."),
        GapCause::ClusterInfoOfSomeNamespaces => format!(
            "{path} is a `kubectl cluster-info dump` of only some namespaces. \
             Even with --all-namespaces, that command leaves out PodDisruptionBudgets."
        ),
        GapCause::ClusterInfo => format!("{path} is a `kubectl cluster-info dump`, which never holds {kinds}."),
        GapCause::MustGather => format!("{path} is a must-gather, which holds only the namespaces that it chose."),
    }
}
