//! The objects in which the webhook's replicas keep their certificate and the API server's trust in it.
//!
//! Every write names the version that was read, so of two replicas that race, one loses and reads again. Every call
//! names its object, so that RBAC can be narrowed to these.

use std::collections::BTreeMap;

use http::StatusCode;
use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::Secret;
use kube::Api;
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::connection::Connection;
use crate::error::Error;

const FIELD_MANAGER: &str = "berth";

/// A Secret, and the webhook configurations of one name.
pub struct TrustStore {
    /// The cluster.
    pub connection: Connection,
    /// The Secret's namespace.
    pub namespace: String,
    /// The Secret's name.
    pub secret: String,
    /// The configuration's name.
    pub configuration: String,
    /// Whether there is a validating configuration beside the mutating one.
    pub is_validating: bool,
}

/// A kind of webhook configuration.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "named as in the API")]
pub enum ConfigurationKind {
    Mutating,
    Validating,
}

impl ConfigurationKind {
    fn name(self) -> &'static str {
        match self {
            Self::Mutating => "MutatingWebhookConfiguration",
            Self::Validating => "ValidatingWebhookConfiguration",
        }
    }
}

/// A Secret's data at one version.
pub struct StoredSecret {
    /// By key.
    pub data: BTreeMap<String, Vec<u8>>,
    version: Option<String>,
}

/// The `caBundle` of each of a configuration's webhooks, at one version.
pub struct Bundles {
    /// In the webhooks' order.
    pub each: Vec<Vec<u8>>,
    kind: ConfigurationKind,
    names: Vec<Value>,
    version: Option<String>,
}

impl From<Secret> for StoredSecret {
    fn from(secret: Secret) -> Self {
        let data = secret.data.unwrap_or_default().into_iter().map(|(key, value)| (key, value.0)).collect();
        Self { data, version: secret.metadata.resource_version }
    }
}

impl TrustStore {
    fn secrets(&self) -> Api<Secret> {
        Api::namespaced(self.connection.client(), &self.namespace)
    }

    fn configurations(&self, kind: ConfigurationKind) -> Api<DynamicObject> {
        let resource = ApiResource::from_gvk(&GroupVersionKind::gvk("admissionregistration.k8s.io", "v1", kind.name()));
        Api::all_with(self.connection.client(), &resource)
    }

    /// The kinds of configuration to keep.
    pub fn kinds(&self) -> &'static [ConfigurationKind] {
        if self.is_validating {
            &[ConfigurationKind::Mutating, ConfigurationKind::Validating]
        } else {
            &[ConfigurationKind::Mutating]
        }
    }

    fn parameters() -> PatchParams {
        PatchParams { field_manager: Some(FIELD_MANAGER.into()), ..PatchParams::default() }
    }

    /// The Secret, which is created empty if it is missing. `None` if another replica got in the way.
    pub async fn read_secret(&self) -> Result<Option<StoredSecret>, Error> {
        let (api, name) = (self.secrets(), &self.secret);
        let found = self.connection.call(&format!("read Secret {name}"), StatusCode::NOT_FOUND, api.get(name)).await?;
        if found.is_some() {
            return Ok(found.map(Into::into));
        }
        // RBAC sees the name in an apply, and not in a plain create.
        let empty = Patch::Apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}}));
        let parameters = Self::parameters();
        let created = api.patch(name, &parameters, &empty);
        Ok(self.connection.call(&format!("create Secret {name}"), StatusCode::CONFLICT, created).await?.map(Into::into))
    }

    /// Sets keys of the Secret. False if it has changed since it was `read`.
    pub async fn write_secret(&self, read: &StoredSecret, data: &[(&str, &[u8])]) -> Result<bool, Error> {
        let data: BTreeMap<_, _> = data.iter().map(|(key, value)| (*key, ByteString(value.to_vec()))).collect();
        let patch = Patch::Merge(json!({"metadata": {"resourceVersion": read.version}, "data": data}));
        let (api, name, parameters) = (self.secrets(), &self.secret, Self::parameters());
        let written = api.patch(name, &parameters, &patch);
        Ok(self.connection.call(&format!("write Secret {name}"), StatusCode::CONFLICT, written).await?.is_some())
    }

    /// The configuration's bundles, if it exists.
    pub async fn read_bundles(&self, kind: ConfigurationKind) -> Result<Option<Bundles>, Error> {
        let (api, name) = (self.configurations(kind), &self.configuration);
        let action = format!("read {} {name}", kind.name());
        let Some(found) = self.connection.call(&action, StatusCode::NOT_FOUND, api.get(name)).await? else {
            return Ok(None);
        };
        let mut bundles = Bundles { each: vec![], kind, names: vec![], version: found.metadata.resource_version };
        for webhook in found.data["webhooks"].as_array().into_iter().flatten() {
            bundles.names.push(webhook["name"].clone());
            bundles.each.push(ByteString::deserialize(&webhook["clientConfig"]["caBundle"]).unwrap_or_default().0);
        }
        Ok(Some(bundles))
    }

    /// Gives every webhook this bundle. False if the configuration has changed since it was `read`.
    pub async fn write_bundles(&self, read: &Bundles, bundle: &[u8]) -> Result<bool, Error> {
        let bundle = ByteString(bundle.to_vec());
        let webhooks: Vec<_> =
            read.names.iter().map(|name| json!({"name": name, "clientConfig": {"caBundle": bundle}})).collect();
        let patch = Patch::Strategic(json!({"metadata": {"resourceVersion": read.version}, "webhooks": webhooks}));
        let (api, name, parameters) = (self.configurations(read.kind), &self.configuration, Self::parameters());
        let action = format!("write {} {name}", read.kind.name());
        Ok(self.connection.call(&action, StatusCode::CONFLICT, api.patch(name, &parameters, &patch)).await?.is_some())
    }
}
