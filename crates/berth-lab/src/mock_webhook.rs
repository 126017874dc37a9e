//! A stand-in for the pods behind an admission webhook's Service.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::tls::Certificate;
use crate::{Api, Server, text};

/// Registers a configuration of one webhook, and admits every request for as long as its Service has a ready endpoint.
///
/// The lab's Services have loopback addresses, so the API server's calls arrive here.
pub(crate) fn serve(api: &Api, mut configuration: Value) -> Result<Server> {
    let client = &mut configuration["webhooks"][0]["clientConfig"];
    let (namespace, name) = (text(client, "/service/namespace").to_owned(), text(client, "/service/name").to_owned());
    let path = format!("/api/v1/namespaces/{namespace}/services/{name}");
    let address = text(&api.get(&path)?, "/spec/clusterIP").parse()?;
    let (certificate, reader) = (Certificate::of(&format!("{name}.{namespace}.svc"))?, api.clone());
    let server = Server::start_on(address, Some(&certificate), move |_, review| {
        if !has_ready_endpoint(&reader, &namespace, &name).unwrap_or_default() {
            return (503, String::new());
        }
        let response = json!({"uid": review["request"]["uid"], "allowed": true});
        (200, json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}).to_string())
    })?;
    let port = server.address.port();
    api.patch(&path, &json!({"spec": {"ports": [{"port": port}]}}))?;
    client["service"]["port"] = port.into();
    client["caBundle"] = BASE64_STANDARD.encode(certificate.certificate).into();
    api.create(&configuration)?;
    Ok(server)
}

fn has_ready_endpoint(api: &Api, namespace: &str, service: &str) -> Result<bool> {
    let slices = api.list_in(namespace, "discovery.k8s.io/v1", "EndpointSlice")?;
    let slices = slices.iter().filter(|slice| slice["metadata"]["labels"]["kubernetes.io/service-name"] == service);
    let mut endpoints = slices.flat_map(|slice| slice["endpoints"].as_array().into_iter().flatten());
    // A slice lags behind an eviction, and whether a replacement slips through meanwhile is chance. Here none does.
    let is_serving = |name: &str| {
        let pod = api.get(&format!("/api/v1/namespaces/{namespace}/pods/{name}"));
        pod.is_ok_and(|pod| pod["metadata"].get("deletionTimestamp").is_none())
    };
    Ok(endpoints
        .any(|endpoint| endpoint["conditions"]["ready"] == true && is_serving(text(endpoint, "/targetRef/name"))))
}
