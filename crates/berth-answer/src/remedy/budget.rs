//! The ways in which a disruption budget can allow more.

use std::sync::Arc;

use berth_engine::evict::BudgetStatus;
use berth_model::api::{BudgetSpec, IntOrPercent, PodDisruptionBudget, UnhealthyPodEvictionPolicy};
use berth_model::{Edit, Field};

use crate::words::count;

/// One of them.
pub struct Loosening {
    /// The number that it sets. `None` if it only lets unready pods go.
    pub key: Option<&'static str>,
    /// As an instruction.
    pub summary: String,
    /// What protection is lost.
    pub gives_up: String,
    /// The edits of the budget.
    pub edits: Vec<Edit>,
    /// The budget after them.
    pub budget: Arc<PodDisruptionBudget>,
}

/// What might let a budget allow an eviction, the mildest first. None of it has been tried.
pub fn loosenings(status: &BudgetStatus) -> Vec<Loosening> {
    let (budget, name) = (&status.budget, &status.budget.metadata.name);
    let with = |spec: BudgetSpec| Arc::new(PodDisruptionBudget { spec, ..PodDisruptionBudget::clone(budget) });
    let mut found = Vec::new();
    if budget.spec.unhealthy_pod_eviction_policy != UnhealthyPodEvictionPolicy::AlwaysAllow {
        found.push(Loosening {
            key: None,
            summary: format!("set unhealthyPodEvictionPolicy of budget {name} to AlwaysAllow"),
            gives_up: "pods that are not ready are no longer protected".into(),
            edits: vec![Edit::set(
                Field::new("spec.unhealthyPodEvictionPolicy"),
                UnhealthyPodEvictionPolicy::AlwaysAllow,
            )],
            budget: with(BudgetSpec {
                unhealthy_pod_eviction_policy: UnhealthyPodEvictionPolicy::AlwaysAllow,
                ..budget.spec.clone()
            }),
        });
    }
    let ready = status.steady;
    let number = |count: usize| Some(IntOrPercent::Int(count.try_into().unwrap_or(u32::MAX)));
    let gives_up = |left: usize| match left {
        0 if status.pods().next().is_some() => "no replica has to stay ready, so it is down while its pod moves".into(),
        0 => "one pod may be down at a time".into(),
        left => format!("the budget then keeps only {} ready", count(left, "replica")),
    };
    let mut numbers =
        [("maxUnavailable", "minAvailable", 1), ("minAvailable", "maxUnavailable", ready.saturating_sub(1))];
    // Its own key first: an apply that sets the other can leave both, which is refused.
    numbers.rotate_left(usize::from(budget.spec.min_available.is_some()));
    // These numbers allow one eviction, which is no more than it does already.
    if status.allowed() > 0 && ready > status.desired {
        return found;
    }
    for (key, other, value) in numbers {
        let (max_unavailable, min_available) =
            if key == "maxUnavailable" { (number(value), None) } else { (None, number(value)) };
        found.push(Loosening {
            key: Some(key),
            summary: format!("set budget {name} to {key}: {value}"),
            gives_up: gives_up(ready.saturating_sub(1)),
            edits: vec![Edit::set(Field::new("spec").key(key), value), Edit::Remove(Field::new("spec").key(other))],
            budget: with(BudgetSpec { max_unavailable, min_available, ..budget.spec.clone() }),
        });
    }
    found.retain(|loosening| loosening.budget.spec != budget.spec);
    found
}

#[cfg(test)]
mod tests {
    use berth_engine::schedule::State;
    use berth_model::{ClusterBuilder, Kind, Object};
    use serde_json::json;

    use super::*;

    #[test]
    fn numbers_are_offered_only_if_they_protect_fewer_pods() {
        for (minimum, offered) in [(2, 2), (1, 0)] {
            let mut builder = ClusterBuilder::new("default");
            let mut add = |kind: Kind, name: &str, spec| {
                let json = json!({"metadata": {"name": name, "labels": {"app": "web"}}, "spec": spec}).to_string();
                builder.add(Object::decode(kind, kind.api_version(), json.as_bytes()).unwrap());
            };
            add(Kind::Pod, "web-0", json!({"nodeName": "a", "containers": [{"name": "main"}]}));
            add(Kind::Pod, "web-1", json!({"nodeName": "a", "containers": [{"name": "main"}]}));
            add(Kind::PodDisruptionBudget, "web", json!({"minAvailable": minimum, "selector": {}}));
            let state = State::new(&builder.finish());
            let status = BudgetStatus::of(&state, state.cluster().all().next().unwrap());
            assert_eq!(loosenings(&status).iter().filter(|loosening| loosening.key.is_some()).count(), offered);
        }
    }
}
