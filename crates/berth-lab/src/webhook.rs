//! A running `berth webhook serve`.

use std::net::SocketAddr;
use std::process::Command;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::tls::{Certificate, Client};
use crate::{Process, Workspace, free_port, plain_http, wait_until};

/// The server, on loopback.
pub struct Webhook {
    /// Its process.
    pub process: Process,
    /// A client of its admission port.
    pub client: Client,
    admin: SocketAddr,
}

impl Webhook {
    /// Starts it, without waiting for it. `berth` is the program, without arguments.
    pub fn spawn(mut berth: Command, workspace: &Workspace, arguments: &[&str]) -> Result<Self> {
        let [address, admin] = [free_port()?, free_port()?].map(|port| SocketAddr::from(([127, 0, 0, 1], port)));
        berth.args(["webhook", "serve", &format!("--listen={address}"), &format!("--admin-listen={admin}")]);
        let process = workspace.spawn(&format!("webhook-{}", address.port()), berth.args(arguments))?;
        Ok(Self { process, client: Client { address, bundle: String::new() }, admin })
    }

    /// Starts it with `tls.crt`, `tls.key` and `berth.yaml` in the workspace, and waits until it is ready.
    pub fn with_files(berth: Command, workspace: &Workspace, config: &str, arguments: &[&str]) -> Result<Self> {
        let bundle = write_certificate(workspace)?;
        workspace.write("berth.yaml", config)?;
        let files = ["--tls-cert=tls.crt", "--tls-key=tls.key", "--config=berth.yaml"];
        let mut webhook = Self::spawn(berth, workspace, &[&files, arguments].concat())?;
        webhook.client.bundle = bundle;
        webhook.wait_until_ready()?;
        Ok(webhook)
    }

    /// Fails if it ends first.
    pub fn wait_until_ready(&mut self) -> Result<()> {
        wait_until("the webhook", || self.process.check().map(|()| self.get("/readyz").starts_with("HTTP/1.1 200")))
    }

    /// The whole answer of the admin port, or nothing if it is closed.
    pub fn get(&self, path: &str) -> String {
        plain_http::get(self.admin, path, "1.1")
    }

    /// The value of a series, named without the common prefix.
    pub fn metric(&self, series: &str) -> Result<u64> {
        let (metrics, start) = (self.get("/metrics"), format!("berth_webhook_{series} "));
        let value = metrics.lines().find_map(|line| line.strip_prefix(&start)?.parse().ok());
        value.with_context(|| format!("no {series} in {metrics}"))
    }

    /// Polls a series.
    pub fn wait_for_metric(&self, series: &str, at_least: u64) -> Result<()> {
        wait_until(series, || Ok(self.metric(series)? >= at_least))
    }
}

/// Writes a new pair of files, and returns the certificate.
pub fn write_certificate(workspace: &Workspace) -> Result<String> {
    let Certificate { certificate, key } = Certificate::new()?;
    workspace.write("tls.crt", &certificate)?;
    workspace.write("tls.key", key)?;
    Ok(certificate)
}

/// A configuration that sends new pods to a server on loopback.
pub fn registration(name: &str, address: SocketAddr, bundle: &str) -> Value {
    json!({
        "apiVersion": "admissionregistration.k8s.io/v1", "kind": "MutatingWebhookConfiguration", "metadata": {"name": name},
        "webhooks": [{
            "name": format!("{name}.lab.invalid"), "admissionReviewVersions": ["v1"], "sideEffects": "None",
            "failurePolicy": "Fail", "reinvocationPolicy": "IfNeeded",
            "clientConfig": {"url": format!("https://{address}/mutate"), "caBundle": BASE64_STANDARD.encode(bundle)},
            "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}],
        }],
    })
}

/// Whether admission has routed a pod.
pub fn is_routed(pod: &Value) -> bool {
    pod["metadata"]["annotations"].get("berth/missing-resources").is_some()
}
