//! Reads and writes single objects, as plain JSON.

use berth_model::{Kind, ObjectRef};
use http::{Method, StatusCode, header};
use kube::client::Body;
use serde_json::Value;

use crate::answer::Answer;
use crate::connection::{Connection, REQUEST_TIMEOUT, is_busy};
use crate::error::Error;

pub(crate) fn collection_path(kind: Kind, namespace: Option<&str>) -> String {
    let root = if kind.group().is_empty() { "api" } else { "apis" };
    let scope = namespace.map(|namespace| format!("/namespaces/{namespace}")).unwrap_or_default();
    format!("/{root}/{}{scope}/{}", kind.api_version(), kind.plural())
}

/// An object's path on the API server.
pub(crate) fn path_of(object: &ObjectRef) -> String {
    let namespace = if object.kind.is_namespaced() { Some(object.namespace.as_str()) } else { None };
    format!("{}/{}", collection_path(object.kind, namespace), object.name)
}

impl Connection {
    /// Whether a Secret exists.
    pub async fn has_secret(&self, namespace: &str, name: &str) -> Result<bool, Error> {
        Ok(self.read(&format!("/api/v1/namespaces/{namespace}/secrets/{name}")).await?.is_some())
    }

    /// The items of the list at a path, whole. A kind that is not served has none.
    pub async fn items_at(&self, path: &str) -> Result<Vec<Value>, Error> {
        let list = self.read(path).await?.unwrap_or_default();
        Ok(list["items"].as_array().cloned().unwrap_or_default())
    }

    /// The object at a path, if there is one.
    pub(crate) async fn read(&self, path: &str) -> Result<Option<Value>, Error> {
        let answer = Answer::of(&self.get(path).await?);
        match answer.status {
            StatusCode::OK => Ok(Some(answer.body)),
            StatusCode::NOT_FOUND => Ok(None),
            _ => Err(self.refused(&format!("read {path}"), &answer)),
        }
    }

    /// Sends a write once. A PATCH is a JSON Patch if its body is a list, and otherwise a merge patch.
    pub(crate) async fn write(&self, method: Method, path: &str, body: &Value) -> Result<Answer, Error> {
        let content_type = match body {
            _ if method != Method::PATCH => "application/json",
            Value::Array(_) => "application/json-patch+json",
            _ => "application/merge-patch+json",
        };
        let request = http::Request::builder().method(method).uri(path).header(header::CONTENT_TYPE, content_type);
        let response = self.exchange(request.body(Body::from(body.to_string().into_bytes())), REQUEST_TIMEOUT).await?;
        Ok(Answer::of(&response))
    }

    pub(crate) fn refused(&self, action: &str, answer: &Answer) -> Error {
        let (cluster, cause) = (self.description.clone(), answer.message());
        if answer.is_denial() {
            return Error::Denied { action: action.into(), cluster, cause };
        }
        // The Eviction API gives this lasting refusal the status of a passing fault.
        let is_lasting = answer.is_of_several_budgets();
        if is_busy(answer.status) && !is_lasting {
            Error::Unavailable { cluster, cause: format!("cannot {action}: {cause}") }
        } else {
            Error::Request { action: action.into(), cluster, cause }
        }
    }
}
