//! A running `berth webhook serve`.

use std::{
    io::{Read, Write},
    net::{SocketAddr, TcpStream},
};

use base64::prelude::{BASE64_STANDARD, Engine};
use berth_lab::{
    Process, Workspace, free_port,
    tls::{Certificate, Client},
    wait_until,
};
use serde_json::{Value, json};

use super::command;

pub struct Webhook {
    pub process: Process,
    pub client: Client,
    admin: SocketAddr,
}

impl Webhook {
    /// Starts it on loopback, without waiting for it.
    pub fn spawn(workspace: &Workspace, arguments: &[&str]) -> Self {
        let [address, admin] = [(); 2].map(|()| SocketAddr::from(([127, 0, 0, 1], free_port().unwrap())));
        let mut serve = command();
        serve
            .args(["webhook", "serve", &format!("--listen={address}"), &format!("--admin-listen={admin}")])
            .args(arguments);
        let process = workspace.spawn(&format!("webhook-{}", address.port()), &mut serve).unwrap();
        Self { process, client: Client { address, bundle: String::new() }, admin }
    }

    /// Starts it with `tls.crt`, `tls.key` and `berth.yaml` in the workspace, and waits until it is ready.
    pub fn with_files(workspace: &Workspace, config: &str, arguments: &[&str]) -> Self {
        let bundle = write_certificate(workspace);
        workspace.write("berth.yaml", config).unwrap();
        let mut webhook = Self::spawn(
            workspace,
            &[&["--tls-cert=tls.crt", "--tls-key=tls.key", "--config=berth.yaml"], arguments].concat(),
        );
        webhook.client.bundle = bundle;
        webhook.wait_until_ready();
        webhook
    }

    pub fn wait_until_ready(&mut self) {
        wait_until("the webhook", || self.process.check().map(|()| self.get("/readyz").starts_with("HTTP/1.1 200")))
            .unwrap();
    }

    /// The whole answer of the admin port, or nothing if it is closed.
    pub fn get(&self, path: &str) -> String {
        let mut answer = String::new();
        if let Ok(mut stream) = TcpStream::connect(self.admin) {
            write!(stream, "GET {path} HTTP/1.1\r\nhost: berth\r\n\r\n").unwrap();
            stream.read_to_string(&mut answer).unwrap();
        }
        answer
    }

    /// The value of a series, named without the common prefix.
    pub fn metric(&self, series: &str) -> u64 {
        let (metrics, start) = (self.get("/metrics"), format!("berth_webhook_{series} "));
        metrics
            .lines()
            .find_map(|line| line.strip_prefix(&start)?.parse().ok())
            .unwrap_or_else(|| panic!("no {series} in {metrics}"))
    }

    pub fn wait_for_metric(&self, series: &str, at_least: u64) {
        wait_until(series, || Ok(self.metric(series) >= at_least)).unwrap();
    }
}

/// Writes a new pair of files, and returns the certificate.
pub fn write_certificate(workspace: &Workspace) -> String {
    let Certificate { certificate, key } = Certificate::new().unwrap();
    workspace.write("tls.crt", &certificate).unwrap();
    workspace.write("tls.key", key).unwrap();
    certificate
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

pub fn is_routed(pod: &Value) -> bool {
    pod["metadata"]["annotations"].get("berth/missing-resources").is_some()
}
