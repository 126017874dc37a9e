//! Test support: a real Kubernetes control plane on loopback, and random clusters for it to judge.
//!
//! Nothing here uses berth's own crates, so that a fault in the model cannot hide in its judge.

mod api;
mod attacher;
mod browser;
mod client_authority;
mod control_plane;
mod database;
mod fields;
mod judge;
mod kubelet;
mod mock_webhook;
mod plain_http;
mod private_network;
mod process;
pub mod programs;
mod prometheus;
mod proxy;
pub mod random;
mod real_change;
pub mod real_drain;
pub mod real_node;
mod server;
mod tally;
pub mod tls;
pub mod tools;
mod trial;
mod verdict;
mod wait;
mod watch;
pub mod webhook;

pub use api::Api;
pub use browser::Browser;
pub use client_authority::ClientAuthority;
pub use control_plane::{ControlPlane, Options};
pub use database::Database;
pub use fields::{qualified_name, text};
pub use judge::Judge;
pub use kubelet::Kubelet;
pub use process::{Process, Workspace, free_port, run};
pub use prometheus::Prometheus;
pub use proxy::Proxy;
pub use server::Server;
pub use tally::Tally;
pub use trial::{Ruling, Trial};
pub use verdict::Verdict;
pub use wait::{wait_for, wait_until};
pub use watch::Watch;
