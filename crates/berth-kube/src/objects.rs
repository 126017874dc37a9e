//! Reads and writes single objects, as plain JSON.

use std::time::Duration;

use berth_model::ObjectRef;
use http::{Method, Response, StatusCode, header};
use kube::client::Body;
use serde_json::{Value, json};

use crate::{
    Connection, Error,
    connection::{REQUEST_TIMEOUT, is_busy, retry_after},
    list::collection_path,
};

/// What the API server said to a write.
pub struct Answer {
    /// Its status.
    pub status: StatusCode,
    /// The object, or a `Status`.
    pub body: Value,
    /// How long it asks the client to wait.
    pub retry_after: Option<Duration>,
}

impl Answer {
    pub(crate) fn of(response: &Response<Vec<u8>>) -> Self {
        let body = serde_json::from_slice(response.body()).unwrap_or_default();
        Self { status: response.status(), body, retry_after: retry_after(response) }
    }

    /// Why it refused.
    pub fn message(&self) -> String {
        self.body["message"].as_str().map_or_else(|| self.status.to_string(), Into::into)
    }
}

/// An object's path on the API server.
pub fn path_of(object: &ObjectRef) -> String {
    let namespace = Some(object.namespace.as_str()).filter(|_| object.kind.is_namespaced());
    format!("{}/{}", collection_path(object.kind, namespace), object.name)
}

impl Connection {
    /// The object at a path, if there is one.
    pub async fn read(&self, path: &str) -> Result<Option<Value>, Error> {
        let answer = Answer::of(&self.get(path).await?);
        match answer.status {
            StatusCode::OK => Ok(Some(answer.body)),
            StatusCode::NOT_FOUND => Ok(None),
            _ => Err(self.refused(&format!("read {path}"), &answer)),
        }
    }

    /// Sends a write once. A PATCH is a JSON Patch if its body is a list, and otherwise a merge patch.
    pub async fn write(&self, method: Method, path: &str, body: &Value) -> Result<Answer, Error> {
        let content_type = match body {
            _ if method != Method::PATCH => "application/json",
            Value::Array(_) => "application/json-patch+json",
            _ => "application/merge-patch+json",
        };
        let request = http::Request::builder().method(method).uri(path).header(header::CONTENT_TYPE, content_type);
        let response = self.exchange(request.body(Body::from(body.to_string().into_bytes())), REQUEST_TIMEOUT).await?;
        Ok(Answer::of(&response))
    }

    /// Patches an object, or in a dry run only asks what would become of it.
    pub async fn patch(&self, object: &ObjectRef, patch: &Value, is_dry_run: bool) -> Result<Value, Error> {
        let path = format!("{}?fieldManager=berth{}", path_of(object), if is_dry_run { "&dryRun=All" } else { "" });
        let answer = self.write(Method::PATCH, &path, patch).await?;
        if answer.status.is_success() {
            Ok(answer.body)
        } else {
            Err(self.refused(&format!("patch {object}"), &answer))
        }
    }

    pub(crate) fn refused(&self, action: &str, answer: &Answer) -> Error {
        let (cluster, cause) = (self.description.clone(), answer.message());
        // The Eviction API gives this lasting refusal the status of a passing fault.
        let is_lasting = cause.contains("more than one PodDisruptionBudget");
        if is_busy(answer.status) && !is_lasting {
            Error::Unavailable { cluster, cause: format!("cannot {action}: {cause}") }
        } else {
            Error::Request { action: action.into(), cluster, cause }
        }
    }
}

/// The JSON Patch from one value to another. It fails unless all that it replaces or removes is still as in `from`.
pub fn guarded_diff(from: &Value, to: &Value) -> Vec<Value> {
    let (mut current, mut patch) = (from.clone(), Vec::new());
    for operation in json_patch::diff(from, to).0 {
        let path = operation.path().as_str();
        patch.extend(current.pointer(path).map(|value| json!({"op": "test", "path": path, "value": value})));
        patch.push(json!(operation));
        // An operation of a diff fits the value that it was made from.
        let _ = json_patch::patch(&mut current, &[operation]);
    }
    patch
}
