//! The objects in which the webhook's replicas keep their certificate and the API server's trust in it.
//!
//! Every write names the version that was read, so of two replicas that race, one loses and reads again. Every call
//! names its object, so that RBAC can be narrowed to these.

use std::collections::BTreeMap;

use http::StatusCode;
use k8s_openapi::{ByteString, api::core::v1::Secret};
use kube::{
    Api,
    api::{ApiResource, DynamicObject, GroupVersionKind, Patch, PatchParams},
};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Connection, Error};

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
    kind: &'static str,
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

    fn configurations(&self, kind: &str) -> Api<DynamicObject> {
        let resource = ApiResource::from_gvk(&GroupVersionKind::gvk("admissionregistration.k8s.io", "v1", kind));
        Api::all_with(self.connection.client(), &resource)
    }

    /// The kinds of configuration to keep.
    pub fn kinds(&self) -> impl Iterator<Item = &'static str> {
        ["MutatingWebhookConfiguration"]
            .into_iter()
            .chain(self.is_validating.then_some("ValidatingWebhookConfiguration"))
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
        let (empty, parameters) = (
            Patch::Apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}})),
            Self::parameters(),
        );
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
    pub async fn read_bundles(&self, kind: &'static str) -> Result<Option<Bundles>, Error> {
        let (api, name) = (self.configurations(kind), &self.configuration);
        Ok(self.connection.call(&format!("read {kind} {name}"), StatusCode::NOT_FOUND, api.get(name)).await?.map(
            |found| {
                let read = |hook: &Value| {
                    let bundle = ByteString::deserialize(&hook["clientConfig"]["caBundle"]).unwrap_or_default();
                    (hook["name"].clone(), bundle.0)
                };
                let (names, each) = found.data["webhooks"].as_array().into_iter().flatten().map(read).unzip();
                Bundles { each, kind, names, version: found.metadata.resource_version }
            },
        ))
    }

    /// Gives every webhook this bundle. False if the configuration has changed since it was `read`.
    pub async fn write_bundles(&self, read: &Bundles, bundle: &[u8]) -> Result<bool, Error> {
        let bundle = ByteString(bundle.to_vec());
        let webhooks: Vec<_> =
            read.names.iter().map(|name| json!({"name": name, "clientConfig": {"caBundle": bundle}})).collect();
        let patch = Patch::Strategic(json!({"metadata": {"resourceVersion": read.version}, "webhooks": webhooks}));
        let (api, name, parameters) = (self.configurations(read.kind), &self.configuration, Self::parameters());
        let action = format!("write {} {name}", read.kind);
        Ok(self.connection.call(&action, StatusCode::CONFLICT, api.patch(name, &parameters, &patch)).await?.is_some())
    }
}
