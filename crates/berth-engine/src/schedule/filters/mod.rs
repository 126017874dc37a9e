//! The default filters, one a file, under their upstream names.
//!
//! Each has a `pre_filter` that does the work that is the same for every node. It returns `None` if the filter has
//! nothing to check for this pod, and adds a [`Blocker`] if no node can help.

pub(super) mod dynamic_resources;
mod filter;
pub(super) mod inter_pod_affinity;
pub(super) mod node_affinity;
pub(super) mod node_declared_features;
pub(super) mod node_name;
pub(super) mod node_ports;
pub(super) mod node_resources_fit;
pub(super) mod node_unschedulable;
pub(super) mod node_volume_limits;
pub(super) mod pod_topology_spread;
pub(super) mod taint_toleration;
pub(super) mod volume_binding;
pub(super) mod volume_restrictions;
pub(super) mod volume_zone;

use berth_model::api::Pod;
pub(super) use filter::Filter;
pub(super) use volume_binding::VolumeBinding;

use super::{Blocker, NodeId, NodeInfo, NodeSet, Reason, State};

type Filters<'a> = Vec<Box<dyn Filter + 'a>>;

fn boxed<'a>(filter: Option<impl Filter + 'a>) -> Option<Box<dyn Filter + 'a>> {
    filter.map(|filter| Box::new(filter) as _)
}

pub(super) fn of_scheduler<'a>(state: &'a State, pod: &'a Pod, blockers: &mut Vec<Blocker>) -> Filters<'a> {
    let filters = [
        boxed(node_unschedulable::NodeUnschedulable::pre_filter(pod)),
        boxed(Some(taint_toleration::TaintToleration::of_scheduler(pod))),
        boxed(node_affinity::NodeAffinity::pre_filter(state, pod)),
        boxed(node_ports::NodePorts::pre_filter(pod, state.cluster().features())),
        boxed(Some(node_resources_fit::NodeResourcesFit::pre_filter(state, pod))),
        boxed(volume_restrictions::VolumeRestrictions::pre_filter(state, pod, blockers)),
        boxed(node_volume_limits::NodeVolumeLimits::pre_filter(state, pod)),
        boxed(VolumeBinding::pre_filter(state, pod, blockers)),
        boxed(volume_zone::VolumeZone::pre_filter(state, pod, blockers)),
        boxed(pod_topology_spread::PodTopologySpread::pre_filter(state, pod)),
        boxed(inter_pod_affinity::InterPodAffinity::pre_filter(state, pod)),
        boxed(dynamic_resources::DynamicResources::pre_filter(state, pod, blockers)),
        boxed(node_declared_features::NodeDeclaredFeatures::pre_filter(state, pod)),
    ];
    filters.into_iter().flatten().collect()
}

/// A pod created with a `nodeName` skips the scheduler, and meets only the checks of that node's kubelet.
pub(super) fn of_kubelet<'a>(state: &'a State, pod: &'a Pod, blockers: &mut Vec<Blocker>) -> Filters<'a> {
    volume_restrictions::VolumeRestrictions::pre_filter(state, pod, blockers);
    let filters = [
        boxed(Some(node_name::NodeName(&pod.node_name))),
        boxed(Some(taint_toleration::TaintToleration::of_kubelet(pod))),
        boxed(node_affinity::NodeAffinity::pre_filter(state, pod)),
        boxed(node_ports::NodePorts::pre_filter(pod, state.cluster().features())),
        boxed(Some(node_resources_fit::NodeResourcesFit::pre_filter(state, pod))),
        boxed(VolumeBinding::pre_filter(state, pod, blockers)),
        boxed(dynamic_resources::DynamicResources::pre_filter(state, pod, blockers)),
    ];
    filters.into_iter().flatten().collect()
}
