//! A real Prometheus on loopback.

use std::net::SocketAddr;
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::programs::search_path;
use crate::{Process, Workspace, free_port, plain_http, wait_until};

/// It scrapes and evaluates its rules every second.
pub struct Prometheus {
    address: SocketAddr,
    _process: Process,
}

impl Prometheus {
    /// Starts it with one target and one file of rules.
    pub fn start(workspace: &Workspace, target: SocketAddr, rules: &Value) -> Result<Self> {
        let program = search_path("prometheus").context("this test needs Debian's package prometheus")?;
        let config = json!({
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [workspace.write("rules.json", rules.to_string())?],
            "scrape_configs": [{"job_name": "berth", "honor_labels": true, "static_configs": [{"targets": [target]}]}],
        });
        let address = SocketAddr::from(([127, 0, 0, 1], free_port()?));
        let mut command = Command::new(program);
        command.env_clear().arg("--config.file").arg(workspace.write("prometheus.json", config.to_string())?);
        command.args(["--storage.tsdb.path=samples", &format!("--web.listen-address={address}")]);
        let mut process = workspace.spawn("prometheus", &mut command)?;
        let is_ready = || plain_http::get(address, "/-/ready", "1.0").contains(" 200 ");
        wait_until("Prometheus", || process.check().map(|()| is_ready()))?;
        Ok(Self { address, _process: process })
    }

    /// The alerts of one name that fire, with their labels and annotations.
    pub fn firing(&self, name: &str) -> Result<Vec<Value>> {
        // In HTTP/1.0 the body comes in one piece.
        let answer = plain_http::get(self.address, "/api/v1/alerts", "1.0");
        let (_, body) = answer.split_once("\r\n\r\n").context("Prometheus gave no answer")?;
        let mut alerts: Vec<Value> =
            serde_json::from_value(serde_json::from_str::<Value>(body)?["data"]["alerts"].take())?;
        alerts.retain(|alert| alert["state"] == "firing" && alert["labels"]["alertname"] == name);
        Ok(alerts)
    }

    /// Polls until so many of them fire.
    pub fn wait_for_alerts(&self, name: &str, count: usize) -> Result<()> {
        wait_until(&format!("{count} of {name}"), || Ok(self.firing(name)?.len() == count))
    }
}
