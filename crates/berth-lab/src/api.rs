//! A small blocking client for the lab's API server, in plain JSON.

use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use ureq::Agent;
use ureq::http::Request;
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};

use crate::text;

/// Long enough for a pod to stay terminating for a whole test.
const LONG_GRACE_SECONDS: u32 = 3600;

/// The API server, as its administrator.
#[derive(Clone)]
pub struct Api {
    agent: Agent,
    server: String,
    token: String,
}

impl Api {
    /// A client of any server that has a certificate from `authority`. It keeps its connections open.
    pub fn new(server: &str, authority: &[u8], token: &str) -> Self {
        let certificates = parse_pem(authority).filter_map(|item| match item {
            Ok(PemItem::Certificate(certificate)) => Some(certificate),
            _ => None,
        });
        let tls = TlsConfig::builder().root_certs(RootCerts::from(certificates));
        let tls = tls.unversioned_rustls_crypto_provider(crate::tls::provider()).build();
        let config = Agent::config_builder().tls_config(tls).proxy(None).http_status_as_error(false);
        let agent = config.timeout_global(Some(Duration::from_mins(1))).build().into();
        Self { agent, server: server.into(), token: token.into() }
    }

    /// Sends a request, and returns any status with its body. A PATCH is a merge patch, or a JSON Patch if it is a list.
    pub fn send(&self, method: &str, path: &str, body: &Value) -> Result<(u16, Value)> {
        let content_type = match (method, body) {
            ("PATCH", Value::Array(_)) => "application/json-patch+json",
            ("PATCH", _) => "application/merge-patch+json",
            _ => "application/json",
        };
        let request = Request::builder().method(method).uri(format!("{}{path}", self.server));
        let request =
            request.header("authorization", format!("Bearer {}", self.token)).header("content-type", content_type);
        let mut response = if body.is_null() {
            self.agent.run(request.body(())?)?
        } else {
            self.agent.run(request.body(body.to_string())?)?
        };
        let bytes = response.body_mut().with_config().limit(u64::MAX).read_to_vec()?;
        let body = serde_json::from_slice(&bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into());
        Ok((response.status().as_u16(), body))
    }

    pub(crate) fn succeed(&self, method: &str, path: &str, body: &Value) -> Result<Value> {
        let (status, answer) = self.send(method, path, body)?;
        ensure!(status < 300, "{method} {path}: {status} {}\n{body}", answer.get("message").unwrap_or(&answer));
        Ok(answer)
    }

    /// The path of the collection that an object belongs to.
    pub fn collection_of(object: &Value) -> String {
        let (version, kind) = (text(object, "/apiVersion"), text(object, "/kind").to_lowercase());
        let plural = match kind.strip_suffix('y') {
            Some(stem) => format!("{stem}ies"),
            None if kind.ends_with('s') => format!("{kind}es"),
            None => format!("{kind}s"),
        };
        let root = if version == "v1" { "api" } else { "apis" };
        match text(object, "/metadata/namespace") {
            "" => format!("/{root}/{version}/{plural}"),
            namespace => format!("/{root}/{version}/namespaces/{namespace}/{plural}"),
        }
    }

    /// An object's own path.
    pub fn path_of(object: &Value) -> String {
        format!("{}/{}", Self::collection_of(object), text(object, "/metadata/name"))
    }

    /// The object at a path.
    pub fn get(&self, path: &str) -> Result<Value> {
        self.succeed("GET", path, &Value::Null)
    }

    /// Every object of a kind, each with its `apiVersion` and `kind`.
    /// The empty namespace stands for all.
    pub fn list_in(&self, namespace: &str, api_version: &str, kind: &str) -> Result<Vec<Value>> {
        let mut list = self.get(&Self::collection_of(
            &json!({"apiVersion": api_version, "kind": kind, "metadata": {"namespace": namespace}}),
        ))?;
        let mut items: Vec<Value> = serde_json::from_value(list["items"].take())?;
        for item in &mut items {
            (item["apiVersion"], item["kind"]) = (api_version.into(), kind.into());
        }
        Ok(items)
    }

    /// Every pod.
    pub fn pods(&self) -> Result<Vec<Value>> {
        self.list_in("", "v1", "Pod")
    }

    /// Creates an object.
    pub fn create(&self, object: &Value) -> Result<Value> {
        self.succeed("POST", &Self::collection_of(object), object)
    }

    /// What admission would make of an object, without storing it.
    pub fn dry_run(&self, object: &Value) -> Result<Value> {
        self.succeed("POST", &format!("{}?dryRun=All", Self::collection_of(object)), object)
    }

    /// Patches the object or subresource at a path.
    pub fn patch(&self, path: &str, patch: &Value) -> Result<Value> {
        self.succeed("PATCH", path, patch)
    }

    /// Creates an object with its `status`, and leaves it terminating if it has a `deletionTimestamp`.
    pub fn install(&self, object: &Value) -> Result<Value> {
        let mut created = self.create(object)?;
        let path = Self::path_of(&created);
        if let Some(status) = object.get("status") {
            created = self.patch(&format!("{path}/status"), &json!({"status": status}))?;
        }
        if object["metadata"].get("deletionTimestamp").is_some() {
            self.succeed("DELETE", &path, &json!({"gracePeriodSeconds": LONG_GRACE_SECONDS}))?;
        }
        Ok(created)
    }

    /// Deletes an object at once, whatever its finalizers. It may be gone already.
    pub fn purge(&self, object: &Value) -> Result<()> {
        let path = Self::path_of(object);
        if object["metadata"].get("finalizers").is_some() {
            self.send("PATCH", &path, &json!({"metadata": {"finalizers": null}}))?;
        }
        let (status, answer) = self.send("DELETE", &path, &json!({"gracePeriodSeconds": 0}))?;
        ensure!(status < 300 || status == 404, "DELETE {path}: {answer}");
        Ok(())
    }
}
