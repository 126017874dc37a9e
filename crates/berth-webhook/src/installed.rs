//! Reads back the routing that the chart or `berth webhook policy` has installed.

use berth_engine::route::{Installation, Router, Routing};
use berth_kube::Connection;
use berth_model::Cluster;
use berth_model::api::MutatingWebhookConfiguration;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use crate::policy;

/// The versions under which policies are served, the newest first.
const POLICY_VERSIONS: [&str; 2] = ["v1", "v1beta1"];

/// Why it is not known what is installed.
#[derive(Debug, thiserror::Error)]
pub enum Unknown {
    /// A list is forbidden, or the cluster fails.
    #[error(transparent)]
    Cluster(#[from] berth_kube::Error),
    /// Something of berth's is there, and is not as berth wrote it.
    #[error("the routing settings in {0} cannot be read")]
    Settings(String),
}

/// The part of `berth.yaml` that the chart writes.
#[derive(Default, Deserialize)]
struct Settings {
    #[serde(default)]
    routing: Routing,
}

/// The chart's webhook, or else a policy. `cluster` is what has been read through `connection`.
pub async fn find(connection: &Connection, cluster: &Cluster) -> Result<Option<Installation>, Unknown> {
    for configuration in cluster.all::<MutatingWebhookConfiguration>() {
        let is_of_chart =
            configuration.metadata.labels.get("app.kubernetes.io/name").is_some_and(|name| name == "berth");
        let service = configuration.webhooks.iter().find_map(|webhook| webhook.client_config.service.as_ref());
        if let Some(service) = service
            && is_of_chart
        {
            let (routing, changed) = settings_of_webhook(connection, &service.namespace, &service.name).await?;
            let (name, since) = (configuration.metadata.name.clone(), configuration.metadata.creation_timestamp);
            return Ok(Some(Installation { router: Router::Webhook, name, routing, since: since.max(changed) }));
        }
    }
    for version in POLICY_VERSIONS {
        if let Some(installation) = bound_policy(connection, version).await? {
            return Ok(Some(installation));
        }
    }
    Ok(None)
}

/// The chart gives its ConfigMap the name of its Service. It is listed, since the read role allows nothing else.
async fn settings_of_webhook(
    connection: &Connection,
    namespace: &str,
    name: &str,
) -> Result<(Routing, Option<Timestamp>), Unknown> {
    let path = format!("/api/v1/namespaces/{namespace}/configmaps?fieldSelector=metadata.name%3D{name}");
    let unreadable = || Unknown::Settings(format!("ConfigMap {namespace}/{name}"));
    let config_map = connection.items_at(&path).await?.pop().ok_or_else(unreadable)?;
    let file = config_map["data"]["berth.yaml"].as_str().ok_or_else(unreadable)?;
    let Settings { mut routing } = berth_manifest::read_config(file.as_bytes()).map_err(|_| unreadable())?;
    routing.exempt.namespaces.push(namespace.into());
    Ok((routing, last_change(&config_map)))
}

async fn bound_policy(connection: &Connection, version: &str) -> Result<Option<Installation>, Unknown> {
    let group = format!("/apis/admissionregistration.k8s.io/{version}");
    let policies = connection.items_at(&format!("{group}/mutatingadmissionpolicies")).await?;
    for policy in policies.iter().filter(|policy| policy::is_of_berth(policy)) {
        let name = policy["metadata"]["name"].as_str().unwrap_or_default();
        let bindings = connection.items_at(&format!("{group}/mutatingadmissionpolicybindings")).await?;
        // Without a binding, a policy does nothing.
        let Some(binding) = bindings.iter().find(|binding| binding["spec"]["policyName"] == name) else { continue };
        let routing = policy::routing_of(policy).ok_or_else(|| Unknown::Settings(format!("the policy {name}")))?;
        let since = last_change(policy).max(last_change(binding));
        return Ok(Some(Installation { router: Router::Policy, name: name.into(), routing, since }));
    }
    Ok(None)
}

fn last_change(object: &Value) -> Option<Timestamp> {
    let metadata = &object["metadata"];
    let writes = metadata["managedFields"].as_array().into_iter().flatten().map(|entry| &entry["time"]);
    writes.chain([&metadata["creationTimestamp"]]).filter_map(|time| time.as_str()?.parse().ok()).max()
}
