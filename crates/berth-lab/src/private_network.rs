//! The addresses in the network namespace of a real kubelet, which has no route out.

use std::net::Ipv4Addr;

pub(crate) const ADDRESS: Ipv4Addr = Ipv4Addr::new(10, 244, 0, 1);
pub(crate) const PODS: &str = "10.244.0.0/24";
pub(crate) const SERVICES: &str = "10.96.0.0/16";
