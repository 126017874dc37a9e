//! Containers, without their commands, their arguments and the values of their environment.

use std::fmt;

use super::{ConfigMapRef, EnvFrom, EnvVar, SecurityContext};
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
        pub restart_policy_rules: Vec<RestartRule>,
        pub startup_probe: Probe,
        pub readiness_probe: Probe,
        pub liveness_probe: Hook,
        pub lifecycle: Lifecycle,
        pub security_context: Option<Box<SecurityContext>>,
        pub env: Vec<EnvVar>,
        pub env_from: Vec<EnvFrom>,
    }

    pub struct RestartRule {
        pub action: Name,
    }

    /// Only its timing and its host: the rest can hold commands and credentials.
    pub struct Probe {
        pub initial_delay_seconds: u32,
        pub http_get: Option<Box<Address>>,
        pub tcp_socket: Option<Box<Address>>,
    }

    /// The same, where the timing does not matter.
    pub struct Hook {
        pub http_get: Option<Box<Address>>,
        pub tcp_socket: Option<Box<Address>>,
    }

    pub struct Lifecycle {
        pub post_start: Hook,
        pub pre_stop: Hook,
    }

    /// Kept only if it names a host other than the pod.
    pub struct Address {
        pub host: Name,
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

/// Requests or limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Side {
    Requests,
    Limits,
}

impl Side {
    /// Its key under `resources`.
    pub fn key(self) -> &'static str {
        match self {
            Self::Requests => "requests",
            Self::Limits => "limits",
        }
    }
}

impl Resources {
    pub fn of(&self, side: Side) -> &ResourceList {
        match side {
            Side::Requests => &self.requests,
            Side::Limits => &self.limits,
        }
    }

    /// Zero if there is none.
    pub fn amount(&self, side: Side, resource: &str) -> Quantity {
        self.of(side).get(resource).copied().unwrap_or_default()
    }
}

impl Container {
    /// The request for a resource, zero if there is none.
    pub fn request(&self, resource: &str) -> Quantity {
        self.resources.amount(Side::Requests, resource)
    }

    /// For an init container: whether it keeps running beside the others.
    pub fn is_sidecar(&self) -> bool {
        self.restart_policy == "Always"
    }

    pub fn security(&self) -> &SecurityContext {
        SecurityContext::or_empty(self.security_context.as_deref())
    }

    /// Whether a probe or a hook has the kubelet call another host than the pod.
    pub fn probes_other_host(&self) -> bool {
        let of_probes = [&self.startup_probe, &self.readiness_probe].map(|probe| [&probe.http_get, &probe.tcp_socket]);
        let hooks = [&self.liveness_probe, &self.lifecycle.post_start, &self.lifecycle.pre_stop];
        let of_hooks = hooks.map(|hook| [&hook.http_get, &hook.tcp_socket]);
        of_probes.into_iter().chain(of_hooks).flatten().any(Option::is_some)
    }

    pub(super) fn config_maps(&self) -> impl Iterator<Item = &ConfigMapRef> {
        let single = self.env.iter().flat_map(|variable| &variable.value_from.config_map_key_ref);
        single.chain(self.env_from.iter().flat_map(|source| &source.config_map_ref))
    }

    /// Drops what was read only to be looked at.
    pub(super) fn normalize(&mut self) {
        self.env.retain(|variable| variable.value_from.config_map_key_ref.is_some());
        self.env.dedup();
        self.env.shrink_to_fit();
        self.env_from.retain(|source| source.config_map_ref.is_some());
        let probes = [&mut self.startup_probe, &mut self.readiness_probe];
        let hooks = [&mut self.liveness_probe, &mut self.lifecycle.post_start, &mut self.lifecycle.pre_stop];
        let of_probes = probes.map(|probe| [&mut probe.http_get, &mut probe.tcp_socket]);
        let of_hooks = hooks.map(|hook| [&mut hook.http_get, &mut hook.tcp_socket]);
        for address in of_probes.into_iter().chain(of_hooks).flatten() {
            address.take_if(|address| address.host.is_empty());
        }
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
