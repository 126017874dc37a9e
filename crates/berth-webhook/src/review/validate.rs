//! Tells whoever applies an object of the findings that need only that object, or also its neighbours.

use berth_engine::route::Routing;
use berth_engine::schedule::State;
use berth_engine::scope::Scope;
use berth_model::{ClusterBuilder, Kind, Name, Object};
use berth_rules::{Finding, Question, RULES, Rule, Settings, Severity};
use json_patch::Patch;
use serde_json::value::RawValue;

use super::size::bounded;
use super::wire::{Answer, Operation, Outcome, Request, Review};

/// Each finding takes two warnings, and the API server passes on 4,096 characters of them.
const MAX_FINDINGS: usize = 8;

/// The only rule for which an object's neighbours are enough. Others would miss what was not looked up.
const BUDGET_RULE: &str = "budget-blocks-eviction";

/// The namespace to look into, if the review is of a budget or of a workload that a budget can block.
pub(crate) fn namespace_to_look_into(body: &[u8]) -> Option<Name> {
    let request = Review::<&RawValue>::parse(body).ok()?.request;
    let kind = read_object(&request).ok()??.kind();
    // The name goes into a path.
    let namespace = request.namespace();
    let is_name = !namespace.is_empty() && namespace.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    let matters = matches!(kind, Kind::PodDisruptionBudget | Kind::Deployment | Kind::StatefulSet);
    if is_name && matters { Some(namespace.into()) } else { None }
}

/// Answers a review of any object, or says why it is none. `neighbours` are of its namespace, and may be none.
pub fn warn(routing: &Routing, body: &[u8], neighbours: &[Object]) -> Result<Answer, String> {
    let review = Review::<&RawValue>::parse(body)?;
    let (outcome, warnings) = match read_object(&review.request) {
        Ok(None) => (Outcome::Ignored, vec![]),
        Err(cause) => (Outcome::NotUnderstood, vec![format!("not checked, since it could not be read: {cause}")]),
        Ok(Some(object)) => {
            let warnings = warnings_about(&object, neighbours, routing, review.request.namespace());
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

fn warnings_about(object: &Object, neighbours: &[Object], routing: &Routing, namespace: &str) -> Vec<String> {
    let check = |neighbours: &[Object], rules: &[&'static Rule]| {
        let mut builder = ClusterBuilder::new(namespace);
        neighbours.iter().for_each(|neighbour| _ = builder.add(neighbour.clone()));
        let applied = builder.add(object.clone()).reference();
        let question = Question { rules, scope: &Scope::default(), routing, settings: &Settings::default() };
        let mut findings = berth_rules::check(&State::new(&builder.finish()), question).findings;
        // The namespace's other faults are not this author's.
        findings
            .retain(|finding| [&finding.at].into_iter().chain(&finding.related).any(|label| label.object == applied));
        findings
    };
    let (with_neighbours, alone): (Vec<_>, Vec<_>) =
        RULES.iter().copied().filter(|rule| rule.needs_one_object).partition(|rule| rule.id == BUDGET_RULE);
    let findings = check(neighbours, &with_neighbours).into_iter().chain(check(&[], &alone));
    let findings = findings.filter(|finding| finding.severity > Severity::Note).take(MAX_FINDINGS);
    findings.flat_map(|finding| in_words(finding, object)).collect()
}

fn in_words(finding: Finding, applied: &Object) -> [String; 2] {
    let at = &finding.at.object;
    let message =
        if at.kind == applied.kind() { finding.message } else { format!("pdb/{}: {}", at.name, finding.message) };
    [message, finding.help].map(|text| format!("{}: {text}", finding.rule))
}
