//! Finds the disruption budgets that select a pod.

use std::sync::Arc;

use berth_model::api::{Pod, PodDisruptionBudget};
use berth_model::{Cluster, Name};
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// A namespace, and a label that a budget requires, if it requires any.
type Key = (Name, Option<(Name, Name)>);

#[derive(Debug)]
pub(super) struct BudgetIndex(FxHashMap<Key, Vec<Arc<PodDisruptionBudget>>>);

impl BudgetIndex {
    pub fn new(cluster: &Cluster) -> Self {
        let mut lists: FxHashMap<Key, Vec<_>> = FxHashMap::default();
        for budget in cluster.all::<PodDisruptionBudget>() {
            let namespace = &budget.metadata.namespace;
            let required = budget.spec.selector.iter().flat_map(|selector| selector.match_labels.iter());
            let keys = required.map(|(key, value)| (namespace.clone(), Some((key.clone(), value.clone()))));
            let rarest = keys.min_by_key(|key| lists.get(key).map_or(0, Vec::len));
            lists.entry(rarest.unwrap_or_else(|| (namespace.clone(), None))).or_default().push(budget.clone());
        }
        Self(lists)
    }

    /// By name.
    pub fn selecting(&self, pod: &Pod) -> impl Iterator<Item = &Arc<PodDisruptionBudget>> + use<'_> {
        let labels = pod.metadata.labels.iter().map(|(key, value)| Some((key.clone(), value.clone())));
        let lists = labels.chain([None]).filter_map(|label| self.0.get(&(pod.namespace().clone(), label)));
        lists.flatten().filter(|budget| budget.selects(pod)).sorted_by_key(|budget| &budget.metadata.name)
    }
}
