//! Keeps a pod off the nodes whose kubelet does not declare a feature that it uses.

use berth_model::Feature;
use berth_model::api::Pod;

use super::filter::Filter;
use crate::schedule::{NodeInfo, Reason, State};

/// The only one that a pod can need while the feature gates are at their defaults.
const RESTART_ALL: &str = "RestartAllContainersOnContainerExits";

pub struct NodeDeclaredFeatures;

impl NodeDeclaredFeatures {
    pub fn pre_filter(state: &State, pod: &Pod) -> Option<Self> {
        let mut rules = pod.spec.all_containers().flat_map(|container| &container.restart_policy_rules);
        let is_needed = rules.any(|rule| rule.action == "RestartAllContainers");
        if is_needed && state.cluster().features().has(Feature::DeclaredFeatures) { Some(Self) } else { None }
    }
}

impl Filter for NodeDeclaredFeatures {
    fn check(&self, node: &NodeInfo, reasons: &mut Vec<Reason>) {
        if !node.node.status.declared_features.iter().any(|feature| feature == RESTART_ALL) {
            reasons.push(Reason::FeatureMissing(RESTART_ALL));
        }
    }
}
