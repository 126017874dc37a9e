//! Keeps pods that want the same host port apart.

use berth_model::api::{ContainerPort, Pod};

use super::{Filter, NodeInfo, Reason};

pub struct NodePorts<'a>(Vec<&'a ContainerPort>);

impl<'a> NodePorts<'a> {
    pub fn pre_filter(pod: &'a Pod) -> Option<Self> {
        let ports: Vec<_> = pod.spec.host_ports().collect();
        if ports.is_empty() { None } else { Some(Self(ports)) }
    }
}

impl Filter for NodePorts<'_> {
    fn check(&self, node: &NodeInfo, reasons: &mut Vec<Reason>) {
        for &port in &self.0 {
            let holder =
                node.port_holders.iter().find(|other| other.spec.host_ports().any(|held| held.clashes_with(port)));
            reasons.extend(holder.map(|holder| Reason::HostPort { port: port.clone(), holder: holder.clone() }));
        }
    }
}
