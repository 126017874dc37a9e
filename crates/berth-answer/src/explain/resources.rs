//! Words for a lack of room: resources, pod slots and host ports.

use berth_engine::schedule::{Amounts, NodeInfo};
use berth_model::Name;
use berth_model::api::{ContainerPort, Pod, resource};
use itertools::Itertools;

use super::Explainer;
use crate::words::{amount, list, list_all, resource_name};

impl Explainer<'_> {
    pub(super) fn insufficient(self, name: &Name, requested: i64, free: i64, node: &NodeInfo) -> String {
        let needs = format!(
            "it needs {} {}{}",
            amount(name, requested, true),
            resource_name(name),
            self.source_of_request(name)
        );
        let (node_name, allocatable) = (node.name(), node.allocatable.get(name));
        if allocatable == 0 {
            let offered = self.state.nodes().any(|other| other.allocatable.get(name) > 0);
            return if offered {
                format!("{needs}; {node_name} has none")
            } else {
                format!("{needs}; no node offers any")
            };
        }
        let has = format!("{node_name} has {} free", amount(name, free.max(0), false));
        if free == allocatable {
            return format!("{needs}; {node_name} has only {} in all", amount(name, allocatable, false));
        }
        if requested > allocatable {
            return format!("{needs}; {has}, and would have only {} if empty", amount(name, allocatable, false));
        }
        format!("{needs}; {has}{}", self.passing_holders(name, node))
    }

    /// Why the request is not simply the containers' sum.
    fn source_of_request(self, name: &str) -> String {
        let spec = &self.pod.spec;
        let overhead = Amounts::from(&spec.overhead).get(name);
        let overhead = if overhead > 0 {
            Some(format!(" (with {} of runtime overhead)", amount(name, overhead, true)))
        } else {
            None
        };
        let source = if spec.resources.requests.contains(name) {
            " as a whole pod".into()
        } else if let (_, Some(peak)) = spec.peak_request(name, |container| container.request(name)) {
            let earlier = spec.init_containers.iter().take_while(|container| container.name != peak.name);
            let sidecars = earlier.filter(|container| container.is_sidecar() && !container.request(name).is_zero());
            let sidecars = list(sidecars.map(|sidecar| &sidecar.name));
            let beside = if sidecars.is_empty() { sidecars } else { format!(" beside sidecar {sidecars}") };
            format!(" while init container {} runs{beside}", peak.name)
        } else {
            String::new()
        };
        source + &overhead.unwrap_or_default()
    }

    /// Room that a look at the node's running pods would not explain.
    fn passing_holders(self, name: &str, node: &NodeInfo) -> String {
        let held = |pod: &Pod| node.held_by(pod).get(name);
        let leaving = node.pods.iter().filter(|other| other.metadata.is_terminating());
        let waiting = leaving.chain(node.nominated_ahead_of(self.pod)).filter(|other| held(other) > 0);
        let waiting = waiting.map(|other| format!("{} holds {}", self.other(other), amount(name, held(other), true)));
        let resizing = node.pods.iter().filter(|other| held(other) > Amounts::asked_by(other).get(name)).map(|other| {
            format!("{} holds {} until its resize completes", self.other(other), amount(name, held(other), true))
        });
        let holders = waiting.chain(resizing).take(2).collect_vec();
        if holders.is_empty() { String::new() } else { format!(", while {}", list_all(holders)) }
    }

    pub(super) fn too_many_pods(node: &NodeInfo) -> String {
        match node.allocatable.get(resource::PODS) {
            0 => format!("{} reports no room for any pod in status.allocatable", node.name()),
            slots => format!("all {slots} pod slots of {} are taken", node.name()),
        }
    }

    pub(super) fn host_port(self, port: &ContainerPort, holder: &Pod, node: &NodeInfo) -> String {
        let address = if port.is_on_all_addresses() { String::new() } else { format!(" on {}", port.host_ip) };
        let source = if self.pod.spec.host_network { " (hostNetwork makes every containerPort one)" } else { "" };
        let (number, protocol) = (port.host_port, port.protocol);
        format!(
            "it needs host port {number}/{protocol}{address}{source}; {} holds it on {}",
            self.other(holder),
            node.name()
        )
    }
}
