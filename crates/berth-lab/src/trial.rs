//! One cluster, and what the real scheduler said of each of its unscheduled pods.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// A judged cluster. It can be stored, and compared with berth later.
#[derive(Serialize, Deserialize)]
pub struct Trial {
    /// The seed that made it.
    pub seed: u64,
    /// That of the API server and the scheduler.
    pub version: String,
    /// Every object, as the API server stored it.
    pub stored: Vec<Value>,
    /// Judged pods as their author wrote them, before admission.
    pub written: Vec<Value>,
    /// By `namespace/name`.
    pub rulings: BTreeMap<String, Ruling>,
}

/// The scheduler's word on one pod.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ruling {
    /// The nodes that passed every filter.
    pub feasible: BTreeSet<String>,
    /// Its sentence, if there were none.
    pub message: Option<String>,
    /// The victims on each node where preemption would work, if it was asked.
    pub victims: Option<BTreeMap<String, BTreeSet<String>>>,
}

impl Trial {
    /// A `List` of objects.
    pub fn list(items: &[Value]) -> String {
        json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string()
    }

    /// Where the output of `berth why -o json` differs from the rulings.
    pub fn differences(&self, answer: &Value) -> Vec<String> {
        let names = |list: &Value| serde_json::from_value(list.clone()).unwrap_or_default();
        let differences = self.rulings.iter().filter_map(|(pod, real)| {
            let found = answer["pods"].as_array().into_iter().flatten().find(|found| found["pod"] == **pod);
            let Some(found) = found else { return Some(format!("seed {}, {pod}: berth gave no answer", self.seed)) };
            let candidates = found["preemption"]["candidates"].as_array().into_iter().flatten();
            let victims = candidates.map(|found| (crate::text(found, "/node").to_owned(), names(&found["victims"])));
            let predicted = Ruling {
                feasible: names(&found["feasibleNodes"]),
                message: found["schedulerMessage"].as_str().map(Into::into),
                victims: real.victims.as_ref().map(|_| victims.collect()),
            };
            if predicted == *real && found["schedulable"] == real.message.is_none() {
                return None;
            }
            Some(format!(
                "{}, seed {}, {pod}:\n  scheduler {real:?}\n  berth     {predicted:?}",
                self.version, self.seed
            ))
        });
        differences.collect()
    }
}
