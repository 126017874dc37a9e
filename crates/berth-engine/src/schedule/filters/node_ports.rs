//! Keeps pods that want the same host port apart.

use berth_model::api::{ContainerPort, Pod};
use berth_model::{Feature, Features};

use super::filter::Filter;
use crate::schedule::{NodeInfo, Reason};

pub struct NodePorts<'a> {
    wanted: Vec<&'a ContainerPort>,
    features: Features,
}

impl<'a> NodePorts<'a> {
    pub fn pre_filter(pod: &'a Pod, features: Features) -> Option<Self> {
        let wanted: Vec<_> = counted_ports(pod, features).collect();
        if wanted.is_empty() { None } else { Some(Self { wanted, features }) }
    }
}

impl Filter for NodePorts<'_> {
    fn check(&self, node: &NodeInfo, reasons: &mut Vec<Reason>) {
        for &port in &self.wanted {
            let holds = |other: &Pod| counted_ports(other, self.features).any(|held| held.clashes_with(port));
            let holder = node.port_holders.iter().find(|other| holds(other));
            reasons.extend(holder.map(|holder| Reason::HostPort { port: port.clone(), holder: holder.clone() }));
        }
    }
}

fn counted_ports(pod: &Pod, features: Features) -> impl Iterator<Item = &ContainerPort> {
    let of_sidecars = pod.spec.init_containers.iter().filter(|container| container.is_sidecar());
    let of_sidecars = of_sidecars.take(if features.has(Feature::SidecarPorts) { usize::MAX } else { 0 });
    let ports = of_sidecars.chain(&pod.spec.containers).flat_map(|container| &container.ports);
    ports.filter(|port| port.host_port > 0)
}
