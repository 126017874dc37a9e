//! Recognises the captures that hold only a part of a cluster.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use berth_model::{Cluster, Coverage, Kind, Name};

use crate::documents::Tally;
use crate::tool_output::{Line, ToolOutput};

/// `kubectl cluster-info dump` prints these for each namespace, with or without items. `kubectl get` prints none.
const CLUSTER_INFO_LISTS: [&str; 4] = ["EventList", "ReplicationControllerList", "ServiceList", "PodList"];
/// Every cluster has these. The last two have no pods, so nobody dumps them by name.
const BUILT_IN_NAMESPACES: [&str; 4] = ["default", "kube-system", "kube-node-lease", "kube-public"];

/// Kinds of which the input is known to lack objects.
#[derive(Debug, PartialEq, Eq)]
pub struct Gap {
    /// The input that shows it.
    pub path: PathBuf,
    /// The kinds.
    pub kinds: Vec<Kind>,
    /// How it shows.
    pub cause: GapCause,
}

/// How a [`Gap`] shows.
#[derive(Debug, PartialEq, Eq)]
pub enum GapCause {
    /// kubectl printed this error.
    Refused(Line),
    /// A list has a `continue` token.
    OnePage,
    /// It is a `kubectl cluster-info dump` without `--all-namespaces`, or one that stopped at an error.
    ClusterInfoOfSomeNamespaces,
    /// It is a `kubectl cluster-info dump`, which never holds these kinds.
    ClusterInfo,
    /// It is from `oc adm must-gather` or `oc adm inspect`, which take only some namespaces.
    MustGather,
}

/// The signs in all inputs so far. They count together, since a shell may name the files of one capture singly.
#[derive(Default)]
pub(crate) struct Captures {
    gaps: Vec<Gap>,
    /// The first argument with a file of each sort.
    must_gather: Option<PathBuf>,
    with_pod_list: Option<PathBuf>,
    list_kinds: BTreeSet<Name>,
    pod_lists: usize,
    empty_pod_lists: usize,
    /// The names of the folders that have a `pods.json` or a `pods.yaml`.
    pod_folders: BTreeSet<String>,
    has_refusal: bool,
}

impl Captures {
    /// Takes note of a file, which was found in `argument` or is that itself.
    pub fn add(&mut self, argument: &Path, path: &Path, tally: &Tally, tool_output: &ToolOutput) {
        for (kind, line) in &tool_output.refusals {
            self.has_refusal = true;
            if let Some(kind) = kind {
                self.gaps.push(Gap { path: path.into(), kinds: vec![*kind], cause: GapCause::Refused(line.clone()) });
            }
        }
        if !tally.unfinished_lists.is_empty() {
            let kinds = tally.unfinished_lists.iter().copied().collect();
            self.gaps.push(Gap { path: path.into(), kinds, cause: GapCause::OnePage });
        }
        if tally.has_stored && is_laid_out_as_must_gather(path) {
            self.must_gather.get_or_insert_with(|| argument.into());
        }
        for list in &tally.typed_lists {
            self.list_kinds.insert(list.kind.clone());
            if list.kind == "PodList" {
                self.add_pod_list(argument, path, list.is_empty);
            }
        }
    }

    fn add_pod_list(&mut self, argument: &Path, path: &Path, is_empty: bool) {
        self.with_pod_list.get_or_insert_with(|| argument.into());
        self.pod_lists += 1;
        self.empty_pod_lists += usize::from(is_empty);
        if path.file_stem().is_some_and(|stem| stem == "pods")
            && let Some(folder) = path.parent().and_then(Path::file_name)
        {
            self.pod_folders.insert(folder.to_string_lossy().into_owned());
        }
    }

    /// The gaps in `cluster`, into which the inputs were read, but for those that a snapshot or a listing has filled.
    pub fn gaps(mut self, cluster: &Cluster) -> Vec<Gap> {
        let is_cluster_info = CLUSTER_INFO_LISTS.iter().all(|kind| self.list_kinds.contains(*kind));
        let has_every_namespace = self.has_every_namespace();
        if let Some(path) = self.must_gather {
            self.gaps.push(Gap { path, kinds: kinds_of_namespaces(cluster), cause: GapCause::MustGather });
        } else if is_cluster_info && let Some(path) = self.with_pod_list {
            if !has_every_namespace {
                let cause = GapCause::ClusterInfoOfSomeNamespaces;
                self.gaps.push(Gap { path, kinds: kinds_of_namespaces(cluster), cause });
            } else if !cluster.objects_of(Kind::PodDisruptionBudget).any(|budget| budget.metadata().is_stored()) {
                // The other kinds that it lacks are missed by whatever refers to them. Nothing refers to a budget.
                self.gaps.push(Gap { path, kinds: vec![Kind::PodDisruptionBudget], cause: GapCause::ClusterInfo });
            }
        }
        for gap in &mut self.gaps {
            gap.kinds.retain(|kind| !cluster.listings().any(|(listed, answered)| listed == *kind && answered));
        }
        self.gaps.retain(|gap| !gap.kinds.is_empty());
        self.gaps
    }

    fn has_every_namespace(&self) -> bool {
        if self.has_refusal {
            return false;
        }
        if !self.pod_folders.is_empty() {
            return BUILT_IN_NAMESPACES.iter().all(|name| self.pod_folders.contains(*name));
        }
        // In one stream, an empty list does not name its namespace.
        self.pod_lists >= BUILT_IN_NAMESPACES.len() && self.empty_pod_lists >= 2
    }
}

fn is_laid_out_as_must_gather(path: &Path) -> bool {
    let parts: Vec<_> = path.iter().collect();
    parts.iter().any(|part| *part == "cluster-scoped-resources")
        || matches!(parts[..], [.., top, _, group, file] if top == "namespaces" && group == "core" && file == "pods.yaml")
}

/// What is incomplete if namespaces are missing: pods, budgets, and each other kind that would pass for whole.
fn kinds_of_namespaces(cluster: &Cluster) -> Vec<Kind> {
    let is_incomplete = |kind: &Kind| match kind {
        Kind::Pod | Kind::PodDisruptionBudget => true,
        _ => (kind.is_namespaced() || *kind == Kind::Namespace) && cluster.coverage(*kind) == Coverage::Present,
    };
    Kind::all().filter(is_incomplete).collect()
}
