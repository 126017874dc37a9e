//! The dry run of one new pod.

use std::sync::Arc;

use berth_engine::schedule::{State, creation};
use berth_model::api::Message;
use berth_model::{CreationProbe, Kind, ProbeRefusal, decode_json};
use http::{Method, Request, StatusCode, header};
use kube::client::Body;
use serde_json::{Value, json};

use super::request::Source;
use crate::answer::Answer;
use crate::connection::{Connection, REQUEST_TIMEOUT};
use crate::error::Error;
use crate::objects::collection_path;
use crate::rights::Right;

/// Policies can go by who asks. So it asks in the controller's name where the user may, and otherwise knows the user's.
pub(super) struct Asker<'a> {
    connection: &'a Connection,
    may_impersonate: bool,
    /// Empty if the API server does not tell.
    user: String,
}

impl<'a> Asker<'a> {
    pub async fn new(connection: &'a Connection) -> Result<Self, Error> {
        let right =
            Right { verb: "impersonate", group: "", resource: "serviceaccounts", namespace: "kube-system".into() };
        let review = json!({"apiVersion": "authentication.k8s.io/v1", "kind": "SelfSubjectReview"});
        let review =
            connection.write(Method::POST, "/apis/authentication.k8s.io/v1/selfsubjectreviews", &review).await?;
        Ok(Self {
            connection,
            // A request has only one name to go by, and `--as` has chosen it.
            may_impersonate: !connection.is_impersonating && connection.is_allowed(&right).await?,
            user: review.body["status"]["userInfo"]["username"].as_str().unwrap_or_default().into(),
        })
    }

    /// `None` if the answer says nothing of the controller's own request.
    pub async fn ask(&self, state: &State, source: &Source) -> Result<Option<CreationProbe>, Error> {
        let template = match source {
            // The API server has only the earlier template, and berth only a part of the new one.
            Source::Template(workload) if workload.is_from_manifest() && workload.is_edited() != Some(false) => {
                return Ok(None);
            }
            Source::Template(workload) => Some(workload.template().clone()),
            Source::Copy(_) => None,
        };
        let Some(body) = self.body_of(source).await? else { return Ok(None) };
        let account = if self.may_impersonate { source.controller_account() } else { None };
        let answer = self.create(&source.object().namespace, &body, account).await?;
        if answer.status.is_success() {
            let Ok(pod) = decode_json(answer.body.to_string().as_bytes()) else { return Ok(None) };
            return Ok(Some(CreationProbe { template, answer: Ok(Arc::new(pod)) }));
        }
        let message = Message(answer.message().into());
        let is_as_user = account.is_none();
        let is_about_user = is_as_user && !self.user.is_empty() && message.gist().contains(&self.user);
        if is_about_user || !is_refusal_by_admission(&answer, &message) {
            return Ok(None);
        }
        let is_modelled = creation::is_refused_by_objects(state, &source.modelled());
        Ok(Some(CreationProbe { template, answer: Err(ProbeRefusal { message, is_modelled, is_as_user }) }))
    }

    /// By a listing, since the role has no other right to read.
    async fn body_of(&self, source: &Source) -> Result<Option<Value>, Error> {
        let object = source.object();
        let collection = collection_path(object.kind, Some(&object.namespace));
        let answer = Answer::of(
            &self.connection.get(&format!("{collection}?fieldSelector=metadata.name%3D{}", object.name)).await?,
        );
        let mut items = answer.body["items"].as_array().into_iter().flatten();
        Ok(items.find(|item| item["metadata"]["name"] == object.name.as_str()).and_then(|stored| source.body(stored)))
    }

    async fn create(&self, namespace: &str, body: &Value, account: Option<&str>) -> Result<Answer, Error> {
        let path = format!("{}?dryRun=All", collection_path(Kind::Pod, Some(namespace)));
        let mut request = Request::post(path).header(header::CONTENT_TYPE, "application/json");
        if let Some(account) = account {
            request = request.header("Impersonate-User", format!("system:serviceaccount:kube-system:{account}"));
        }
        let request = request.body(Body::from(body.to_string().into_bytes()));
        Ok(Answer::of(&self.connection.exchange(request, REQUEST_TIMEOUT).await?))
    }
}

/// As opposed to a lack of rights, a busy server, or a webhook that takes no dry runs.
fn is_refusal_by_admission(answer: &Answer, message: &Message) -> bool {
    if answer.is_denial() || message.is_of_failed_call() {
        return true;
    }
    let is_of_rights = message.gist().starts_with("User \"");
    !is_of_rights && matches!(answer.status, StatusCode::FORBIDDEN | StatusCode::UNPROCESSABLE_ENTITY)
}
