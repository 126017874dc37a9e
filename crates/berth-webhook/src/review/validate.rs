//! Tells whoever applies an object of the findings that need only that object.

use berth_engine::{route::Routing, schedule::State, scope::Scope};
use berth_model::{ClusterBuilder, Kind, Object};
use berth_rules::{Question, RULES, Settings, Severity};

use serde_json::value::RawValue;

use super::{Answer, Outcome, Request, Review, bounded};

/// Each finding takes two warnings, and the API server passes on 4,096 characters of them.
const MAX_FINDINGS: usize = 8;

/// Answers a review of any object, or says why it is none.
pub fn warn(routing: &Routing, body: &[u8]) -> Result<Answer, String> {
    let review = Review::<&RawValue>::parse(body)?;
    let (outcome, warnings) = match read_object(&review.request) {
        Ok(None) => (Outcome::Ignored, vec![]),
        Err(cause) => (Outcome::NotUnderstood, vec![format!("not checked, since it could not be read: {cause}")]),
        Ok(Some(object)) => {
            match warnings_about(object, routing, review.request.namespace.as_deref().unwrap_or_default()) {
                none if none.is_empty() => (Outcome::Clean, none),
                warnings => (Outcome::Warned, warnings),
            }
        }
    };
    Ok(review.allow(outcome, vec![], &warnings))
}

/// `None` unless a person could be writing an object of a kind that berth reads.
fn read_object(request: &Request<&RawValue>) -> Result<Option<Object>, String> {
    let is_write = matches!(request.operation.as_str(), "CREATE" | "UPDATE")
        && request.sub_resource.as_ref().is_none_or(String::is_empty);
    let kind = request.kind.as_ref().and_then(|kind| Kind::of(&format!("{}/v1", kind.group), &kind.kind));
    let Some(kind) = kind.filter(|_| is_write) else { return Ok(None) };
    let object = Object::decode(kind, kind.api_version(), bounded(request.object)?.as_bytes())
        .map_err(|error| error.to_string())?;
    Ok(Some(object).filter(|object| object.metadata().controller().is_none() && !object.metadata().is_terminating()))
}

fn warnings_about(object: Object, routing: &Routing, namespace: &str) -> Vec<String> {
    let mut builder = ClusterBuilder::new(namespace);
    builder.add(object);
    let rules: Vec<_> = RULES.iter().copied().filter(|rule| rule.needs_one_object).collect();
    let question = Question { rules: &rules, scope: &Scope::default(), routing, settings: &Settings::default() };
    let findings = berth_rules::check(&State::new(&builder.finish()), question).findings.into_iter();
    let findings = findings.filter(|finding| finding.severity > Severity::Note).take(MAX_FINDINGS);
    findings
        .flat_map(|finding| [finding.message, finding.help].map(|text| format!("{}: {text}", finding.rule)))
        .collect()
}
