//! An `AdmissionReview` as it is sent, and its answer.

use base64::prelude::{BASE64_STANDARD, Engine};
use json_patch::Patch;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub(super) const API_VERSIONS: [&str; 2] = ["admission.k8s.io/v1", "admission.k8s.io/v1beta1"];
/// The API server may cut a warning that is longer.
const MAX_WARNING_LENGTH: usize = 256;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Review<Object> {
    api_version: String,
    kind: String,
    pub request: Request<Object>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Request<Object> {
    uid: String,
    pub operation: Operation,
    pub kind: Option<GroupKind>,
    sub_resource: Option<String>,
    namespace: Option<String>,
    pub object: Option<Object>,
}

#[derive(Deserialize)]
pub(super) struct GroupKind {
    #[serde(default)]
    pub group: String,
    pub kind: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(super) enum Operation {
    Create,
    Update,
    #[serde(other)]
    Other,
}

impl<Object> Request<Object> {
    pub fn namespace(&self) -> &str {
        self.namespace.as_deref().unwrap_or_default()
    }

    pub fn is_for_subresource(&self) -> bool {
        self.sub_resource.as_ref().is_some_and(|name| !name.is_empty())
    }
}

/// What became of a review, as metrics and logs name it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    /// Not the creation of a pod.
    Ignored,
    Declared,
    Exempt,
    /// In `audit` mode, only annotated.
    Routed,
    NotUnderstood,
    /// On `/validate`, without and with findings.
    Clean,
    Warned,
}

impl Outcome {
    pub const ALL: [Self; 7] =
        [Self::Ignored, Self::Declared, Self::Exempt, Self::Routed, Self::NotUnderstood, Self::Clean, Self::Warned];

    pub fn name(self) -> &'static str {
        match self {
            Self::Ignored => "ignored",
            Self::Declared => "declared",
            Self::Exempt => "exempt",
            Self::Routed => "routed",
            Self::NotUnderstood => "not_understood",
            Self::Clean => "clean",
            Self::Warned => "warned",
        }
    }
}

/// An answered review.
pub struct Answer {
    /// The `AdmissionReview` to send back.
    pub body: Value,
    pub(crate) outcome: Outcome,
    pub(crate) uid: String,
    pub(crate) namespace: String,
}

impl<'a, Object: Deserialize<'a>> Review<Object> {
    pub fn parse(body: &'a [u8]) -> Result<Self, String> {
        let review: Self =
            from_json(body).map_err(|error| printable(&format!("the body is not an AdmissionReview: {error}")))?;
        if review.kind != "AdmissionReview"
            || !API_VERSIONS.contains(&review.api_version.as_str())
            || review.request.uid.is_empty()
        {
            return Err(format!("expected an AdmissionReview of {} with a request.uid", API_VERSIONS[0]));
        }
        Ok(review)
    }

    /// Allows the request.
    pub fn allow(self, outcome: Outcome, patch: &Patch, warnings: &[String]) -> Answer {
        let Self { api_version, kind, request } = self;
        let mut response = json!({"uid": request.uid, "allowed": true});
        if !patch.is_empty() {
            response["patchType"] = "JSONPatch".into();
            response["patch"] = BASE64_STANDARD.encode(to_bytes(patch)).into();
        }
        if !warnings.is_empty() {
            response["warnings"] = warnings.iter().map(|warning| printable(&format!("berth: {warning}"))).collect();
        }
        let body =
            Value::from_iter([("apiVersion", api_version.into()), ("kind", kind.into()), ("response", response)]);
        Answer { body, outcome, uid: request.uid, namespace: request.namespace.unwrap_or_default() }
    }
}

/// Checking the whole text at once is quicker than checking each string.
pub(super) fn from_json<'a, T: Deserialize<'a>>(body: &'a [u8]) -> serde_json::Result<T> {
    match str::from_utf8(body) {
        Ok(text) => serde_json::from_str(text),
        Err(_) => serde_json::from_slice(body),
    }
}

/// Quicker than through `Display`. A value always has a text.
pub(crate) fn to_bytes(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).unwrap_or_default()
}

/// Short, and on one line: the API server drops a warning with a control character in it.
fn printable(text: &str) -> String {
    let mut characters = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    let kept: String = characters.by_ref().take(MAX_WARNING_LENGTH - 3).collect();
    if characters.next().is_some() { kept + "..." } else { kept }
}
