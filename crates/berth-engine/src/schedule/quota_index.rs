//! How much of each quota the pods use, kept right as they come and go.

use std::collections::BTreeMap;
use std::sync::Arc;

use berth_model::admission::pod_usage;
use berth_model::api::{Pod, ResourceQuota};
use berth_model::{Cluster, Name, Quantity};
use rustc_hash::FxHashMap;

/// By the name of a quota, and by its key.
type Usage = BTreeMap<(Name, Name), Quantity>;

/// Only the namespaces that have a quota are in it.
#[derive(Clone, Debug, Default)]
pub(super) struct QuotaIndex(Arc<FxHashMap<Name, Arc<Usage>>>);

/// A manifest without a node is still to be created, and may be refused.
fn exists(pod: &Pod) -> bool {
    !pod.is_manifest() || !pod.node_name.is_empty()
}

impl QuotaIndex {
    pub fn new(cluster: &Cluster) -> Self {
        let mut namespaces: FxHashMap<Name, Arc<Usage>> = FxHashMap::default();
        for quota in cluster.all::<ResourceQuota>() {
            let namespace = &quota.metadata.namespace;
            let pods: Vec<_> =
                cluster.all_in::<Pod>(namespace).filter(|pod| exists(pod) && quota.covers(pod)).collect();
            let usage = Arc::make_mut(namespaces.entry(namespace.clone()).or_default());
            for key in quota.spec.hard.keys() {
                let sum = |is_counted: fn(&Pod) -> bool| -> Quantity {
                    pods.iter().filter(|pod| is_counted(pod)).filter_map(|pod| pod_usage(pod, key)).sum()
                };
                // The status also knows of pods that the input lacks, and of those that are past their grace period.
                let stored = match quota.status.used.get(key) {
                    Some(reported) => {
                        sum(|pod| pod.metadata.is_stored() && !pod.metadata.is_terminating()).max(*reported)
                    }
                    None => sum(|pod| pod.metadata.is_stored()),
                };
                usage.insert((quota.metadata.name.clone(), key.clone()), stored + sum(|pod| !pod.metadata.is_stored()));
            }
        }
        Self(Arc::new(namespaces))
    }

    pub fn used(&self, quota: &ResourceQuota, key: &Name) -> Quantity {
        let usage = self.0.get(&quota.metadata.namespace);
        usage.and_then(|usage| usage.get(&(quota.metadata.name.clone(), key.clone()))).copied().unwrap_or_default()
    }

    /// Adds a pod's share to what is used, or takes it away.
    pub fn count(&mut self, cluster: &Cluster, pod: &Pod, change: fn(Quantity, Quantity) -> Quantity) {
        if !self.0.contains_key(pod.namespace()) || !exists(pod) {
            return;
        }
        let usage = Arc::make_mut(Arc::make_mut(&mut self.0).entry(pod.namespace().clone()).or_default());
        for quota in cluster.all_in::<ResourceQuota>(pod.namespace()).filter(|quota| quota.covers(pod)) {
            for key in quota.spec.hard.keys() {
                let Some(amount) = pod_usage(pod, key) else { continue };
                let used = usage.entry((quota.metadata.name.clone(), key.clone())).or_default();
                *used = change(*used, amount);
            }
        }
    }
}
