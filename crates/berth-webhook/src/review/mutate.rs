//! Routes a pod that is being created, and tells its author.

use berth_engine::route::{Decision, Exemption, Layout, Mode, Routing};
use berth_model::api::Pod;
use berth_model::decode_json;
use json_patch::Patch;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::size::{bounded, is_small};
use super::wire::{Answer, Operation, Outcome, Request, Review, from_json};

/// Answers a review of a pod, or says why it is none.
pub fn answer(routing: &Routing, body: &[u8]) -> Result<Answer, String> {
    // One pass reads a usual review. Any other is read in steps, which can tell what is wrong.
    if is_small(body)
        && let Ok(mut review) = Review::<Pod>::parse(body)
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
    read_pod: impl FnOnce() -> Result<Pod, String>,
) -> Answer {
    if !creates_pod(&review.request) {
        return review.allow(Outcome::Ignored, &Patch::default(), &[]);
    }
    let (decision, patch) = match read_pod().and_then(|pod| decide(routing, body, pod, review.request.namespace())) {
        Ok(decided) => decided,
        Err(cause) => {
            let warning = format!("pod admitted unchanged, since it could not be read: {cause}");
            return review.allow(Outcome::NotUnderstood, &Patch::default(), &[warning]);
        }
    };
    let outcome = match decision {
        Decision::Declared => Outcome::Declared,
        Decision::Route(_) => Outcome::Routed,
        Decision::Exempt(..) => Outcome::Exempt,
    };
    review.allow(outcome, &patch, warning(routing, &decision, &patch).as_slice())
}

fn creates_pod<Object>(request: &Request<Object>) -> bool {
    request.operation == Operation::Create
        && !request.is_for_subresource()
        && request.kind.as_ref().is_none_or(|kind| kind.group.is_empty() && kind.kind == "Pod")
}

fn decide(routing: &Routing, body: &[u8], mut pod: Pod, namespace: &str) -> Result<(Decision, Patch), String> {
    if pod.spec.containers.is_empty() {
        return Err("it has no containers".into());
    }
    if !namespace.is_empty() {
        pod.metadata.namespace = namespace.into();
    }
    let decision = routing.decide(&pod);
    // The layout takes another pass, and decides only how a patch is written.
    if !matches!(decision, Decision::Route(_)) && routing.patch(&pod, &Layout::default(), &decision).is_empty() {
        return Ok((decision, Patch::default()));
    }
    let review: Review<Layout> = from_json(body).map_err(|error| error.to_string())?;
    let patch = routing.patch(&pod, &review.request.object.unwrap_or_default(), &decision);
    Ok((decision, patch))
}

/// What the pod's author should be told, if anything.
fn warning(routing: &Routing, decision: &Decision, patch: &Patch) -> Option<String> {
    match decision {
        Decision::Route(missing) => {
            let action = match routing.mode {
                Mode::Enforce => "sent",
                Mode::Prefer => "steered",
                Mode::Audit => "would be sent",
            };
            let pool = routing.pool.requirement();
            Some(format!("pod {action} to the node pool {pool} for lack of resources ({missing})"))
        }
        Decision::Exempt(missing, Exemption::OtherPool) => Some(format!(
            "pod not sent to the node pool {}, which its own selector rules out, but it lacks resources ({missing})",
            routing.pool.requirement()
        )),
        Decision::Declared if !patch.is_empty() => {
            Some("pod declares its resources after all, and is not routed".into())
        }
        Decision::Declared | Decision::Exempt(..) => None,
    }
}
