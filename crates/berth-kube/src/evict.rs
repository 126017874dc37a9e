//! The request to the Eviction API.

use berth_model::api::Pod;
use http::Method;
use serde_json::json;

use crate::answer::Answer;
use crate::connection::Connection;
use crate::error::Error;

impl Connection {
    pub(crate) async fn post_eviction(
        &self,
        pod: &Pod,
        grace_period: Option<u64>,
        is_dry_run: bool,
    ) -> Result<Answer, Error> {
        let mut eviction = json!({
            "apiVersion": "policy/v1", "kind": "Eviction",
            "metadata": {"name": pod.name(), "namespace": pod.namespace()},
            // A StatefulSet's next pod has the same name.
            "deleteOptions": {"preconditions": {"uid": pod.metadata.uid}, "gracePeriodSeconds": grace_period},
        });
        let mut path = format!("/api/v1/namespaces/{}/pods/{}/eviction", pod.namespace(), pod.name());
        if is_dry_run {
            // Only the URL sets `dryRun` in a webhook's review. Some webhooks look into the Eviction instead.
            path.push_str("?dryRun=All");
            eviction["deleteOptions"]["dryRun"] = json!(["All"]);
        }
        self.write(Method::POST, &path, &eviction).await
    }
}
