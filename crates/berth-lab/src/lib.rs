//! Test support: a real Kubernetes control plane on loopback, and random clusters for it to judge.
//!
//! Nothing here uses berth's own crates, so that a fault in the model cannot hide in its judge.

mod api;
mod browser;
mod client_authority;
mod control_plane;
pub mod drill;
mod judge;
mod kubelet;
mod process;
pub mod programs;
mod proxy;
pub mod random;
pub mod real_node;
mod server;
mod tally;
pub mod tls;
pub mod tools;
mod trial;
pub mod webhook;

use std::{
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, bail};
pub use api::Api;
pub use browser::Browser;
pub use client_authority::ClientAuthority;
pub use control_plane::{ControlPlane, Options};
pub use judge::Judge;
pub use kubelet::Kubelet;
pub use process::{Process, Workspace, free_port, run};
pub use proxy::Proxy;
pub use server::Server;
pub use tally::Tally;
pub use trial::{Ruling, Trial};

/// Generous, since it only matters when something is broken.
const PATIENCE: Duration = Duration::from_secs(90);

/// Polls until `probe` finds something.
pub fn wait_for<T>(what: &str, mut probe: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = probe()? {
            return Ok(found);
        }
        if Instant::now() > deadline {
            bail!("gave up waiting for {what}");
        }
        thread::sleep(Duration::from_millis(100));
    }
}

/// Polls until a condition holds.
pub fn wait_until(what: &str, mut holds: impl FnMut() -> Result<bool>) -> Result<()> {
    wait_for(what, || Ok(holds()?.then_some(())))
}

/// A string field, or the empty string.
pub fn text<'a>(object: &'a serde_json::Value, pointer: &str) -> &'a str {
    object.pointer(pointer).and_then(|value| value.as_str()).unwrap_or_default()
}

/// An object's `namespace/name`.
pub fn qualified_name(object: &serde_json::Value) -> String {
    format!("{}/{}", text(object, "/metadata/namespace"), text(object, "/metadata/name"))
}
