//! The answer to `berth plan upgrade` for many clusters. Its JSON is a public interface: add keys, never change them.

use schemars::JsonSchema;
use serde::Serialize;

use super::upgrade::{self, GroupReport};

/// The answers for many clusters.
#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "ClustersReport")]
pub struct Report {
    /// In the order in which the contexts were given, or else sorted.
    pub clusters: Vec<ClusterReport>,
}

/// The answer for one cluster.
#[derive(Debug, Serialize, JsonSchema)]
pub struct ClusterReport {
    /// The kubeconfig's context.
    pub context: String,
    /// The API server's version, if it told.
    pub version: Option<String>,
    /// The worst of its groups' verdicts.
    pub verdict: Verdict,
    /// Why there is no answer.
    pub error: Option<String>,
    /// The answer, as for this cluster alone. It is null if there is an error.
    pub upgrade: Option<upgrade::Report>,
}

/// Whether a cluster can be upgraded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Verdict {
    /// Every group can.
    Ready,
    /// Some group's upgrade does not finish, or strands a pod.
    Blocked,
    /// Nothing is known to be in the way, but the answer rests on something that berth could not see.
    Incomplete,
    /// The cluster could not be reached, read or rehearsed.
    Unknown,
}

impl ClusterReport {
    /// `answer` has the cause of a failure, in words.
    pub fn new(context: &str, version: Option<String>, answer: Result<upgrade::Report, String>) -> Self {
        let verdict = match &answer {
            Err(_) => Verdict::Unknown,
            Ok(report) if report.groups.iter().any(GroupReport::is_bad_news) => Verdict::Blocked,
            Ok(report) if report.incomplete => Verdict::Incomplete,
            Ok(_) => Verdict::Ready,
        };
        let error = answer.as_ref().err().cloned();
        Self { context: context.into(), version, verdict, error, upgrade: answer.ok() }
    }
}

impl Report {
    /// How many clusters have a verdict.
    pub fn count(&self, verdict: Verdict) -> usize {
        self.clusters.iter().filter(|cluster| cluster.verdict == verdict).count()
    }
}
