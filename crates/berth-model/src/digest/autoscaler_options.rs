//! The few flags and variables of an autoscaler's Deployment that bear on an answer. All are numbers or switches.

use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::items;
use crate::api::{Container, ObjectMeta, annotation};

/// How an autoscaler is set up.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[allow(missing_docs, reason = "named after the programs")]
pub enum AutoscalerOptions {
    Karpenter(KarpenterOptions),
    ClusterAutoscaler(ClusterAutoscalerOptions),
}

/// Karpenter's settings. The default is Karpenter's own.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[expect(clippy::struct_excessive_bools, reason = "independent settings")]
pub struct KarpenterOptions {
    /// `PREFERENCE_POLICY` is `Ignore`.
    pub ignores_preferences: bool,
    /// `MIN_VALUES_POLICY` is `BestEffort`.
    pub relaxes_min_values: bool,
    /// The gate `SpotToSpotConsolidation` is on.
    pub consolidates_spot: bool,
    /// The gate `NodeOverlay` is on, so a machine may have resources that nothing here shows.
    pub has_overlays: bool,
}

/// Cluster Autoscaler's flags, where they are given.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[allow(missing_docs, reason = "named as the flags")]
pub struct ClusterAutoscalerOptions {
    pub max_nodes_total: Option<i64>,
    /// The upper bound only.
    pub cores_total: Option<i64>,
    /// The upper bound only, in GiB.
    pub memory_total: Option<i64>,
    pub expendable_pods_priority_cutoff: Option<i32>,
    pub scale_down_enabled: Option<bool>,
    pub scale_down_utilization_threshold: Option<f64>,
    pub scale_down_gpu_utilization_threshold: Option<f64>,
    pub ignore_daemonsets_utilization: Option<bool>,
    pub ignore_mirror_pods_utilization: Option<bool>,
    pub min_replica_count: Option<usize>,
    pub skip_nodes_with_custom_controller_pods: Option<bool>,
    pub skip_nodes_with_local_storage: Option<bool>,
    pub skip_nodes_with_system_pods: Option<bool>,
    /// The 34 of an image that is tagged v1.34.3.
    pub minor_version: Option<u32>,
}

impl AutoscalerOptions {
    /// Those of a workload, if it is an autoscaler.
    pub fn of(metadata: &ObjectMeta) -> Option<Self> {
        super::load(metadata, annotation::AUTOSCALER_OPTIONS)
    }

    /// `written` gives the container's JSON, which is parsed only for an autoscaler.
    pub(super) fn digest(container: &Container, written: impl FnOnce() -> Value) -> Option<Self> {
        let image = container.image.split('@').next()?;
        let (repository, tag) = image.rsplit_once(':').unwrap_or((image, ""));
        let mut path = repository.rsplit('/');
        match (path.next()?, path.next()) {
            ("controller", Some("karpenter")) | ("karpenter", _) => Some(Self::Karpenter(karpenter(&written()))),
            ("cluster-autoscaler" | "cluster-autoscaler-amd64" | "cluster-autoscaler-arm64", _) => {
                Some(Self::ClusterAutoscaler(cluster_autoscaler(&written(), tag)))
            }
            _ => None,
        }
    }
}

fn karpenter(container: &Value) -> KarpenterOptions {
    let variable = |name: &str| {
        let found = items(&container["env"]).find(|variable| variable["name"] == name);
        found.and_then(|variable| variable["value"].as_str()).unwrap_or_default()
    };
    let is_on =
        |gate: &str| variable("FEATURE_GATES").split(',').any(|set| set.trim().split_once('=') == Some((gate, "true")));
    KarpenterOptions {
        ignores_preferences: variable("PREFERENCE_POLICY") == "Ignore",
        relaxes_min_values: variable("MIN_VALUES_POLICY") == "BestEffort",
        consolidates_spot: is_on("SpotToSpotConsolidation"),
        has_overlays: is_on("NodeOverlay"),
    }
}

fn cluster_autoscaler(container: &Value, tag: &str) -> ClusterAutoscalerOptions {
    let lines = items(&container["command"]).chain(items(&container["args"])).filter_map(Value::as_str);
    // A shell may be given the whole line as one argument.
    let flags = Flags(lines.flat_map(str::split_whitespace).collect());
    ClusterAutoscalerOptions {
        max_nodes_total: flags.number("max-nodes-total"),
        cores_total: flags.upper_bound("cores-total"),
        memory_total: flags.upper_bound("memory-total"),
        expendable_pods_priority_cutoff: flags.number("expendable-pods-priority-cutoff"),
        scale_down_enabled: flags.switch("scale-down-enabled"),
        scale_down_utilization_threshold: flags.number("scale-down-utilization-threshold"),
        scale_down_gpu_utilization_threshold: flags.number("scale-down-gpu-utilization-threshold"),
        ignore_daemonsets_utilization: flags.switch("ignore-daemonsets-utilization"),
        ignore_mirror_pods_utilization: flags.switch("ignore-mirror-pods-utilization"),
        min_replica_count: flags.number("min-replica-count"),
        skip_nodes_with_custom_controller_pods: flags.switch("skip-nodes-with-custom-controller-pods"),
        skip_nodes_with_local_storage: flags.switch("skip-nodes-with-local-storage"),
        skip_nodes_with_system_pods: flags.switch("skip-nodes-with-system-pods"),
        minor_version: tag.parse::<crate::Version>().ok().map(|version| version.minor),
    }
}

/// The words of a command line. Of a flag that is repeated, the last counts.
struct Flags<'a>(Vec<&'a str>);

impl Flags<'_> {
    /// The text after its `=`, if it has one, and the next word.
    fn find(&self, name: &str) -> Option<(Option<&str>, Option<&str>)> {
        self.0.iter().enumerate().rev().find_map(|(position, word)| {
            let rest = word.strip_prefix('-')?.trim_start_matches('-').strip_prefix(name)?;
            let value = if rest.is_empty() { None } else { Some(rest.strip_prefix('=')?.trim_matches(['"', '\''])) };
            Some((value, self.0.get(position + 1).copied()))
        })
    }

    fn value(&self, name: &str) -> Option<&str> {
        let (value, next) = self.find(name)?;
        value.or(next)
    }

    fn number<T: FromStr>(&self, name: &str) -> Option<T> {
        self.value(name)?.parse().ok()
    }

    /// Of `MIN:MAX`.
    fn upper_bound(&self, name: &str) -> Option<i64> {
        self.value(name)?.split_once(':')?.1.parse().ok()
    }

    fn switch(&self, name: &str) -> Option<bool> {
        match self.find(name)?.0 {
            None | Some("true" | "True" | "TRUE" | "t" | "T" | "1") => Some(true),
            Some("false" | "False" | "FALSE" | "f" | "F" | "0") => Some(false),
            Some(_) => None,
        }
    }
}
