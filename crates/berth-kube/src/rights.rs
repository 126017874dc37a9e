//! Asks the API server whether the user may do something.

use berth_model::Name;
use http::Method;
use serde_json::json;

use crate::connection::Connection;
use crate::error::Error;

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Right {
    pub verb: &'static str,
    pub group: &'static str,
    /// With any subresource.
    pub resource: &'static str,
    /// Empty for all.
    pub namespace: Name,
}

impl Connection {
    pub(crate) async fn is_allowed(&self, right: &Right) -> Result<bool, Error> {
        let (resource, subresource) = right.resource.split_once('/').unwrap_or((right.resource, ""));
        let review = json!({
            "apiVersion": "authorization.k8s.io/v1", "kind": "SelfSubjectAccessReview",
            "spec": {"resourceAttributes": {
                "verb": right.verb, "group": right.group, "resource": resource, "subresource": subresource,
                "namespace": right.namespace,
            }},
        });
        let path = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews";
        let answer = self.write(Method::POST, path, &review).await?;
        if !answer.status.is_success() {
            return Err(self.refused("check your rights", &answer));
        }
        Ok(answer.body["status"]["allowed"] == true)
    }
}
