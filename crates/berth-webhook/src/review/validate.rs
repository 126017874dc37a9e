//! Tells whoever applies an object of the findings that need only that object.

use berth_engine::{route::Routing, schedule::State, scope::Scope};
use berth_model::{ClusterBuilder, Kind, Object};
use berth_rules::{Question, RULES, Settings, Severity};
use json_patch::Patch;
use serde_json::value::RawValue;

use super::{
    size::bounded,
    wire::{Answer, Operation, Outcome, Request, Review},
};

/// Each finding takes two warnings, and the API server passes on 4,096 characters of them.
const MAX_FINDINGS: usize = 8;

/// Answers a review of any object, or says why it is none.
pub fn warn(routing: &Routing, body: &[u8]) -> Result<Answer, String> {
    let review = Review::<&RawValue>::parse(body)?;
    let (outcome, warnings) = match read_object(&review.request) {
        Ok(None) => (Outcome::Ignored, vec![]),
        Err(cause) => (Outcome::NotUnderstood, vec![format!("not checked, since it could not be read: {cause}")]),
        Ok(Some(object)) => {
            let warnings = warnings_about(object, routing, review.request.namespace());
            (if warnings.is_empty() { Outcome::Clean } else { Outcome::Warned }, warnings)
        }
    };
    Ok(review.allow(outcome, &Patch::default(), &warnings))
}

/// `None` unless a person could be writing an object of a kind that berth reads.
fn read_object(request: &Request<&RawValue>) -> Result<Option<Object>, String> {
    if request.operation == Operation::Other || request.is_for_subresource() {
        return Ok(None);
    }
    let Some(kind) = request.kind.as_ref().and_then(|kind| Kind::of(&format!("{}/v1", kind.group), &kind.kind)) else {
        return Ok(None);
    };
    let object = Object::decode(kind, kind.api_version(), bounded(request.object)?.as_bytes())
        .map_err(|error| error.to_string())?;
    if object.metadata().controller().is_some() || object.metadata().is_terminating() {
        return Ok(None);
    }
    Ok(Some(object))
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
