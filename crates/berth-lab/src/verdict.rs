//! What became of a drain or an upgrade, judged by the pods before and after it.

use serde_json::Value;

use crate::text;

/// Nothing else is judged unless it finishes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[expect(clippy::struct_excessive_bools, reason = "each is a fact of its own")]
pub struct Verdict {
    /// Whether every node was emptied.
    pub finishes: bool,
    /// Whether a workload ended with fewer pods on nodes than it began with.
    pub strands: bool,
    /// Whether such a workload has fewer pods at all.
    pub never_created: bool,
    /// Whether the replacement of a ready pod has a node, and has not started.
    pub never_ready: bool,
}

impl Verdict {
    /// Whether all went well.
    pub fn is_clear(self) -> bool {
        self.finishes && !self.strands && !self.never_ready
    }

    /// That of a procedure that has finished.
    pub(crate) fn of(before: &[Value], after: &[Value]) -> Self {
        let mut verdict = Self { finishes: true, ..Self::default() };
        let owners = before.iter().filter(|pod| is_movable(pod)).map(owner_of).filter(|owner| !owner.is_empty());
        for owner in owners {
            let (before, after) = (active_pods(before, owner), active_pods(after, owner));
            let placed = |pods: &[&Value]| pods.iter().filter(|pod| has_node(pod)).count();
            if placed(&after) < placed(&before) {
                verdict.strands = true;
                verdict.never_created |= after.len() < before.len();
            }
            let lost = before.iter().filter(|pod| is_ready(pod) && !is_among(pod, &after)).count();
            let (started, waiting): (Vec<&Value>, Vec<&Value>) = (after.iter().copied())
                .filter(|pod| has_node(pod) && !is_among(pod, &before))
                .partition(|pod| pod["status"]["phase"] == "Running");
            verdict.never_ready |= !waiting.is_empty() && started.len() < lost;
        }
        verdict
    }
}

pub(crate) fn is_movable(pod: &Value) -> bool {
    pod["metadata"]["ownerReferences"][0]["kind"] != "DaemonSet"
}

pub(crate) fn is_active(pod: &Value) -> bool {
    ["Pending", "Running"].contains(&text(pod, "/status/phase")) && pod["metadata"].get("deletionTimestamp").is_none()
}

fn owner_of(pod: &Value) -> &str {
    text(pod, "/metadata/ownerReferences/0/uid")
}

fn active_pods<'a>(pods: &'a [Value], owner: &str) -> Vec<&'a Value> {
    pods.iter().filter(|pod| is_active(pod) && owner_of(pod) == owner).collect()
}

fn has_node(pod: &Value) -> bool {
    pod["spec"].get("nodeName").is_some()
}

pub(crate) fn is_ready(pod: &Value) -> bool {
    let mut conditions = pod["status"]["conditions"].as_array().into_iter().flatten();
    conditions.any(|condition| condition["type"] == "Ready" && condition["status"] == "True")
}

fn is_among(pod: &Value, pods: &[&Value]) -> bool {
    pods.iter().any(|other| other["metadata"]["uid"] == pod["metadata"]["uid"])
}
