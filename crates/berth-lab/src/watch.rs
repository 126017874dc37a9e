//! A running `berth watch`.

use std::net::SocketAddr;
use std::process::Command;

use anyhow::Result;

use crate::{Process, Workspace, free_port, plain_http, wait_until};

/// The server, on loopback.
pub struct Watch {
    /// Its process.
    pub process: Process,
    /// Where it listens.
    pub address: SocketAddr,
}

impl Watch {
    /// Starts it with the shortest interval, and waits until it listens. `berth` is the program and its kubeconfig.
    pub fn start(mut berth: Command, workspace: &Workspace, flags: &[&str]) -> Result<Self> {
        let address = SocketAddr::from(([127, 0, 0, 1], free_port()?));
        berth.args(["watch", "--interval=1s", &format!("--listen={address}")]).args(flags);
        let mut watch = Self { process: workspace.spawn(&format!("watch-{}", address.port()), &mut berth)?, address };
        wait_until("watch to listen", || watch.process.check().map(|()| watch.status("/healthz") == Some(200)))?;
        Ok(watch)
    }

    /// The whole answer, or nothing if the port is closed.
    pub fn get(&self, path: &str) -> String {
        plain_http::get(self.address, path, "1.1")
    }

    /// The status of that answer.
    pub fn status(&self, path: &str) -> Option<u16> {
        self.get(path).split(' ').nth(1)?.parse().ok()
    }

    /// The value of a series, named with its labels.
    pub fn metric(&self, series: &str) -> Option<u64> {
        self.get("/metrics").lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' ')?.parse().ok())
    }

    /// Polls until a series has a value, or with `None` is gone.
    pub fn wait_for_metric(&self, series: &str, value: Option<u64>) -> Result<()> {
        wait_until(&format!("{series} to be {value:?}"), || Ok(self.metric(series) == value))
            .map_err(|error| error.context(self.get("/metrics") + &self.process.log()))
    }
}
