//! Runs a credential plugin.
//!
//! kube can too, but it runs one three times for each client, and renews neither a certificate nor a refused token.

use std::io::{self, IsTerminal};
use std::process::{Command, Stdio};
use std::sync::{Mutex, PoisonError};

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use kube::config::ExecInteractiveMode;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::kubeconfig::{Cluster, Plugin, non_empty};

/// The extension of a cluster that holds settings for its plugin.
const EXTENSION: &str = "client.authentication.k8s.io/exec";

/// Held by a plugin that may ask the user to log in, since several clusters can be read at once.
static TERMINAL: Mutex<()> = Mutex::new(());

#[derive(Deserialize)]
struct ExecCredential {
    status: Status,
}

/// What a plugin gives: a token, a certificate with its key in PEM form, or both.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Status {
    #[serde(default, deserialize_with = "non_empty")]
    pub token: Option<String>,
    #[serde(default, deserialize_with = "non_empty")]
    pub client_certificate_data: Option<Vec<u8>>,
    #[serde(default, deserialize_with = "non_empty")]
    pub client_key_data: Option<Vec<u8>>,
    pub expiration_timestamp: Option<Timestamp>,
}

/// Blocks until the plugin ends, which may be after the user has logged in. No error shows its arguments or its
/// output, since both can hold secrets.
pub(crate) fn run(plugin: &Plugin, cluster: &Cluster) -> Result<Status, String> {
    let name = &plugin.command;
    if name.is_empty() {
        return Err("the credential plugin has no command".into());
    }
    let is_interactive = plugin.interactive_mode != Some(ExecInteractiveMode::Never) && io::stdin().is_terminal();
    if plugin.interactive_mode == Some(ExecInteractiveMode::Always) && !is_interactive {
        return Err(format!("the credential plugin {name} needs a terminal, and standard input is not one"));
    }
    let mut spec = json!({"interactive": is_interactive});
    if plugin.provide_cluster_info {
        spec["cluster"] = cluster_info(cluster)?;
    }
    let request = json!({"apiVersion": plugin.api_version, "kind": "ExecCredential", "spec": spec});
    let _terminal = if is_interactive { Some(TERMINAL.lock().unwrap_or_else(PoisonError::into_inner)) } else { None };
    let output = Command::new(name)
        .args(&plugin.args)
        .envs(plugin.env.iter().map(|variable| (&variable.name, &variable.value)))
        .env("KUBERNETES_EXEC_INFO", request.to_string())
        // Input that is not a terminal may be the manifests of `-f -`.
        .stdin(if is_interactive { Stdio::inherit() } else { Stdio::null() })
        .stderr(Stdio::inherit())
        .output()
        .map_err(|error| not_started(plugin, &error))?;
    if !output.status.success() {
        return Err(format!("the credential plugin {name} failed with {}", output.status));
    }
    match serde_saphyr::from_slice(&output.stdout) {
        Ok(ExecCredential { status }) if status.token.is_some() || status.client_certificate_data.is_some() => {
            Ok(status)
        }
        _ => Err(format!("the credential plugin {name} did not print an ExecCredential with a token or a certificate")),
    }
}

fn not_started(plugin: &Plugin, error: &io::Error) -> String {
    let name = &plugin.command;
    match (error.kind(), &plugin.install_hint) {
        (io::ErrorKind::NotFound, None) => format!("the credential plugin {name} is not installed"),
        (io::ErrorKind::NotFound, Some(hint)) => {
            format!("the credential plugin {name} is not installed\n{}", hint.trim_end())
        }
        _ => format!("the credential plugin {name} cannot be started: {error}"),
    }
}

/// The cluster as a plugin is told of it, without what is not set.
fn cluster_info(cluster: &Cluster) -> Result<Value, String> {
    let settings = cluster.extensions.iter().find(|extension| extension.name.as_deref() == Some(EXTENSION));
    let fields = [
        ("server", json!(cluster.server)),
        ("tls-server-name", json!(cluster.tls_server_name)),
        ("insecure-skip-tls-verify", json!(cluster.insecure_skip_tls_verify)),
        ("certificate-authority-data", json!(cluster.authorities()?.map(|pem| BASE64_STANDARD.encode(pem)))),
        ("proxy-url", json!(cluster.proxy_url)),
        ("disable-compression", json!(cluster.disable_compression)),
        ("config", json!(settings.map(|found| &found.extension))),
    ];
    Ok(fields.into_iter().filter(|(_, value)| !matches!(value, Value::Null | Value::Bool(false))).collect())
}
