//! From an `AdmissionReview` to its answer. Nothing here ever denies a request.

mod size;
mod validate;

use base64::prelude::{BASE64_STANDARD, Engine};
use berth_engine::route::{Decision, Layout, Routing};
use berth_model::{api::Pod, decode_json};
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};
use size::{bounded, is_small};
pub use validate::warn;

const API_VERSIONS: [&str; 2] = ["admission.k8s.io/v1", "admission.k8s.io/v1beta1"];
/// The API server may cut a warning that is longer.
const MAX_WARNING_LENGTH: usize = 256;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Review<Object> {
    api_version: String,
    kind: String,
    request: Request<Object>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request<Object> {
    uid: String,
    operation: String,
    kind: Option<GroupKind>,
    sub_resource: Option<String>,
    namespace: Option<String>,
    object: Option<Object>,
}

#[derive(Deserialize)]
struct GroupKind {
    #[serde(default)]
    group: String,
    kind: String,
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
    fn parse(body: &'a [u8]) -> Result<Self, String> {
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
    fn allow(self, outcome: Outcome, patch: Vec<Value>, warnings: &[String]) -> Answer {
        let Self { api_version, kind, request } = self;
        let mut response = json!({"uid": request.uid, "allowed": true});
        if !patch.is_empty() {
            response["patchType"] = "JSONPatch".into();
            response["patch"] = BASE64_STANDARD.encode(to_bytes(&patch.into())).into();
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
fn from_json<'a, T: Deserialize<'a>>(body: &'a [u8]) -> serde_json::Result<T> {
    str::from_utf8(body).map_or_else(|_| serde_json::from_slice(body), serde_json::from_str)
}

/// Answers a review of a pod, or says why it is none.
pub fn answer(routing: &Routing, body: &[u8]) -> Result<Answer, String> {
    // One pass reads a usual review. Any other is read in steps, which can tell what is wrong.
    if let Some(Ok(mut review)) = is_small(body).then(|| Review::<Pod>::parse(body))
        && let Some(pod) = review.request.object.take()
    {
        return Ok(route(routing, body, review, || Ok(pod)));
    }
    let review = Review::<&RawValue>::parse(body)?;
    let object = review.request.object;
    Ok(route(routing, body, review, || decode_json(bounded(object)?.as_bytes()).map_err(|error| error.to_string())))
}

fn route<'a>(
    routing: &Routing,
    body: &[u8],
    review: Review<impl Deserialize<'a>>,
    pod: impl FnOnce() -> Result<Pod, String>,
) -> Answer {
    let request = &review.request;
    let creates_pod = request.operation == "CREATE"
        && request.sub_resource.as_ref().is_none_or(String::is_empty)
        && request.kind.as_ref().is_none_or(|kind| kind.group.is_empty() && kind.kind == "Pod");
    let namespace = request.namespace.as_deref().unwrap_or_default();
    let (outcome, patch, warning) = match creates_pod.then(|| decide(routing, body, pod()?, namespace)) {
        None => (Outcome::Ignored, vec![], None),
        Some(Err(cause)) => {
            (Outcome::NotUnderstood, vec![], Some(format!("admitted unchanged, since it could not be read: {cause}")))
        }
        Some(Ok((decision, patch))) => {
            let outcome = match decision {
                Decision::Declared => Outcome::Declared,
                Decision::Route(_) => Outcome::Routed,
                Decision::Exempt(..) => Outcome::Exempt,
            };
            let taken_back = (outcome == Outcome::Declared && !patch.is_empty())
                .then(|| "declares its resources after all, and is not routed".into());
            (outcome, patch, routing.warning(&decision).or(taken_back))
        }
    };
    review.allow(outcome, patch, warning.map(|warning| format!("pod {warning}")).as_slice())
}

fn decide(routing: &Routing, body: &[u8], mut pod: Pod, namespace: &str) -> Result<(Decision, Vec<Value>), String> {
    if pod.spec.containers.is_empty() {
        return Err("it has no containers".into());
    }
    if !namespace.is_empty() {
        pod.metadata.namespace = namespace.into();
    }
    let decision = routing.decide(&pod);
    // The layout takes another pass, and decides only how a patch is written.
    if !matches!(decision, Decision::Route(_)) && routing.patch(&pod, &Layout::default(), &decision).is_empty() {
        return Ok((decision, vec![]));
    }
    let review: Review<Layout> = from_json(body).map_err(|error| error.to_string())?;
    let patch = routing.patch(&pod, &review.request.object.unwrap_or_default(), &decision);
    Ok((decision, patch))
}

/// Quicker than through `Display`. A value always has a text.
pub(crate) fn to_bytes(value: &Value) -> Vec<u8> {
    serde_json::to_vec(value).unwrap_or_default()
}

/// Short, and on one line: the API server drops a warning with a control character in it.
fn printable(text: &str) -> String {
    let mut characters = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    let kept: String = characters.by_ref().take(MAX_WARNING_LENGTH - 3).collect();
    if characters.next().is_some() { kept + "..." } else { kept }
}

#[cfg(test)]
mod tests;
