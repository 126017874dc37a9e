//! Containers, without their commands, arguments and environment.

use std::fmt;

use crate::{Name, Quantity, ResourceList};

/// The resources that Kubernetes itself knows.
pub mod resource {
    pub const CPU: &str = "cpu";
    pub const EPHEMERAL_STORAGE: &str = "ephemeral-storage";
    pub const MEMORY: &str = "memory";
    pub const PODS: &str = "pods";
    pub const STORAGE: &str = "storage";

    /// Whether a resource may be declared for a whole pod.
    pub fn is_pod_level(name: &str) -> bool {
        name == CPU || name == MEMORY || name.starts_with("hugepages-")
    }

    /// Whether a resource is one that a device plugin or an operator advertises.
    pub fn is_extended(name: &str) -> bool {
        name.contains('/')
    }
}

api_enums! {
    #[serde(rename_all = "UPPERCASE")]
    pub enum Protocol {
        // Old manifests write these in lower case, and their meaning is not in doubt.
        #[serde(alias = "", alias = "tcp")]
        Tcp,
        #[serde(alias = "udp")]
        Udp,
        #[serde(alias = "sctp")]
        Sctp,
    }
}

api_structs! {
    pub struct Container {
        pub name: Name,
        pub image: Name,
        pub resources: Resources,
        pub ports: Vec<ContainerPort>,
        pub restart_policy: Name,
        pub startup_probe: Probe,
        pub readiness_probe: Probe,
    }

    /// Only its timing: the rest can hold commands and credentials.
    pub struct Probe {
        pub initial_delay_seconds: u32,
    }

    pub struct Resources {
        pub requests: ResourceList,
        pub limits: ResourceList,
    }

    pub struct ContainerPort {
        pub name: Name,
        pub container_port: i32,
        pub host_port: i32,
        #[serde(rename = "hostIP")]
        pub host_ip: Name,
        pub protocol: Protocol,
    }
}

impl Container {
    /// The request for a resource, zero if there is none.
    pub fn request(&self, resource: &str) -> Quantity {
        self.resources.requests.get(resource).copied().unwrap_or_default()
    }

    /// For an init container: whether it keeps running beside the others.
    pub fn is_sidecar(&self) -> bool {
        self.restart_policy == "Always"
    }
}

impl ContainerPort {
    /// Whether the host port is taken on every address. To the scheduler, `::` is just one address.
    pub fn is_on_all_addresses(&self) -> bool {
        self.host_ip.is_empty() || self.host_ip == "0.0.0.0"
    }

    /// Whether two host ports cannot share a node.
    pub fn clashes_with(&self, other: &Self) -> bool {
        self.host_port == other.host_port
            && self.protocol == other.protocol
            && (self.is_on_all_addresses() || other.is_on_all_addresses() || self.host_ip == other.host_ip)
    }
}

impl fmt::Display for Protocol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Tcp => "TCP",
            Self::Udp => "UDP",
            Self::Sctp => "SCTP",
        })
    }
}
