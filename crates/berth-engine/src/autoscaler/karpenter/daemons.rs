//! The DaemonSets' pods that Karpenter makes room for on a new node.

use std::sync::Arc;

use berth_model::api::{Pod, Taint};
use berth_model::{Cluster, Kind};

use super::catalog::{InstanceType, Match};
use super::demand::required_terms;
use super::provider::Provider;
use super::requirements::Requirements;
use crate::rollout::{DaemonProbe, active_pods};
use crate::schedule::Amounts;

#[derive(Clone)]
pub(super) struct Daemon {
    /// A pod that runs, if there is one: admission may have added to the template.
    pub pod: Arc<Pod>,
    pub amounts: Amounts,
    probe: Arc<Pod>,
    /// Where it runs: one of these must be met.
    places: Vec<Requirements>,
}

impl Daemon {
    pub fn all(cluster: &Cluster) -> Vec<Self> {
        let mut all = Vec::new();
        for daemon_set in cluster.workloads_of(Kind::DaemonSet) {
            let probe = Arc::new(DaemonProbe::new(daemon_set).0);
            if !probe.node_name.is_empty() {
                continue;
            }
            let live = active_pods(cluster, &daemon_set.reference())
                .into_iter()
                .max_by_key(|pod| pod.metadata.creation_timestamp);
            let pod = match live {
                Some(live) if daemon_set.is_edited() != Some(true) => live,
                _ => probe.clone(),
            };
            let selected = Requirements::of_labels(&probe.spec.node_selector);
            let mut places = Vec::new();
            for term in required_terms(&probe.spec).iter().filter(|term| term.match_fields.is_empty()) {
                let mut place = selected.clone();
                place.add_term(&term.match_expressions);
                places.push(place);
            }
            if required_terms(&probe.spec).is_empty() {
                places.push(selected);
            }
            all.push(Self { amounts: Amounts::asked_by(&pod).with_slot(), pod, probe, places });
        }
        all
    }

    /// The same with only the places that the pool has. `None` if it runs on no node of the pool.
    pub fn in_pool(&self, taints: &[Taint], is_offered: impl Fn(&Requirements) -> bool) -> Option<Self> {
        let places: Vec<_> = self.places.iter().filter(|place| is_offered(place)).cloned().collect();
        let is_tolerated = taints.iter().all(|taint| !taint.is_hard() || self.probe.spec.tolerates(taint));
        if is_tolerated && !places.is_empty() { Some(Self { places, ..self.clone() }) } else { None }
    }

    pub fn runs_on(&self, provider: Provider, machine: &InstanceType) -> bool {
        self.places.iter().any(|place| machine.meets(provider, place) != Match::No)
    }
}
