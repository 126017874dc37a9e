//! From an `AdmissionReview` to its answer. Nothing here ever denies a request.

mod validate;

use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};
use berth_engine::route::{Decision, Layout, Routing};
use berth_model::api::Pod;
use serde::{Deserialize, Deserializer as _, de};
use serde_json::{Value, json, value::RawValue};
pub use validate::warn;

const API_VERSIONS: [&str; 2] = ["admission.k8s.io/v1", "admission.k8s.io/v1beta1"];
/// The API server may cut a warning that is longer.
const MAX_WARNING_LENGTH: usize = 256;
/// A few bytes of JSON can become a few hundred in memory, so the values in a pod are limited as well as its size.
const MAX_VALUES: usize = 100_000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Review<'a> {
    api_version: String,
    kind: String,
    #[serde(borrow)]
    request: Request<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request<'a> {
    uid: String,
    operation: String,
    kind: Option<GroupKind>,
    sub_resource: Option<String>,
    namespace: Option<String>,
    #[serde(borrow)]
    object: Option<&'a RawValue>,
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

impl<'a> Review<'a> {
    fn parse(body: &'a [u8]) -> Result<Self, String> {
        let review: Self = serde_json::from_slice(body)
            .map_err(|error| printable(&format!("the body is not an AdmissionReview: {error}")))?;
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
            response["patch"] = BASE64_STANDARD.encode(Value::from(patch).to_string()).into();
        }
        if !warnings.is_empty() {
            response["warnings"] = warnings.iter().map(|warning| printable(&format!("berth: {warning}"))).collect();
        }
        let body = json!({"apiVersion": api_version, "kind": kind, "response": response});
        Answer { body, outcome, uid: request.uid, namespace: request.namespace.unwrap_or_default() }
    }
}

/// Answers a review of a pod, or says why it is none.
pub fn answer(routing: &Routing, body: &[u8]) -> Result<Answer, String> {
    let review = Review::parse(body)?;
    let request = &review.request;
    let creates_pod = request.operation == "CREATE"
        && request.sub_resource.as_ref().is_none_or(String::is_empty)
        && request.kind.as_ref().is_none_or(|kind| kind.group.is_empty() && kind.kind == "Pod");
    let namespace = request.namespace.as_deref().unwrap_or_default();
    let (outcome, patch, warning) = match creates_pod.then(|| read_pod(request.object, namespace)) {
        None => (Outcome::Ignored, vec![], None),
        Some(Err(cause)) => {
            (Outcome::NotUnderstood, vec![], Some(format!("admitted unchanged, since it could not be read: {cause}")))
        }
        Some(Ok((pod, layout))) => {
            let decision = routing.decide(&pod);
            let outcome = match decision {
                Decision::Declared => Outcome::Declared,
                Decision::Route(_) => Outcome::Routed,
                Decision::Exempt(..) => Outcome::Exempt,
            };
            let patch = routing.patch(&pod, &layout, &decision);
            let taken_back = (outcome == Outcome::Declared && !patch.is_empty())
                .then(|| "declares its resources after all, and is not routed".into());
            (outcome, patch, routing.warning(&decision).or(taken_back))
        }
    };
    Ok(review.allow(outcome, patch, warning.map(|warning| format!("pod {warning}")).as_slice()))
}

/// The object's JSON, unless it is too large to decode.
fn bounded(object: Option<&RawValue>) -> Result<&str, String> {
    let json = object.ok_or("the request has no object")?.get();
    // Every value but the first takes at least two bytes.
    if json.len() > 2 * MAX_VALUES {
        let counted = serde_json::Deserializer::from_str(json).deserialize_any(Counter(&mut 0));
        counted.map_err(|error| error.to_string())?;
    }
    Ok(json)
}

fn read_pod(object: Option<&RawValue>, namespace: &str) -> Result<(Pod, Layout), String> {
    let json = bounded(object)?;
    let mut pod: Pod = berth_model::decode_json(json.as_bytes()).map_err(|error| error.to_string())?;
    let layout = serde_json::from_str(json).map_err(|error| error.to_string())?;
    if pod.spec.containers.is_empty() {
        return Err("it has no containers".into());
    }
    if !namespace.is_empty() {
        pod.metadata.namespace = namespace.into();
    }
    Ok((pod, layout))
}

/// Short, and on one line: the API server drops a warning with a control character in it.
fn printable(text: &str) -> String {
    let mut characters = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    let kept: String = characters.by_ref().take(MAX_WARNING_LENGTH - 3).collect();
    if characters.next().is_some() { kept + "..." } else { kept }
}

/// Fails once it has seen more than [`MAX_VALUES`] entries of maps and lists.
struct Counter<'a>(&'a mut usize);

impl<'de> de::DeserializeSeed<'de> for Counter<'_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        *self.0 += 1;
        if *self.0 > MAX_VALUES {
            return Err(de::Error::custom(format!("it has more than {MAX_VALUES} values")));
        }
        deserializer.deserialize_any(self)
    }
}

macro_rules! accept_scalars {
    ($($method:ident($($type:ty)?)),*) => {$(
        fn $method<E>(self $(, _: $type)?) -> Result<(), E> {
            Ok(())
        }
    )*};
}

impl<'de> de::Visitor<'de> for Counter<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    accept_scalars!(visit_unit(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(Counter(self.0))?.is_some() {}
        Ok(())
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        while entries.next_key::<de::IgnoredAny>()?.is_some() {
            entries.next_value_seed(Counter(self.0))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests;
