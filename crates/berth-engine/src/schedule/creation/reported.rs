//! Whether a refusal that a controller has reported, or a dry run has met, still holds.

use std::sync::Arc;

use berth_model::admission::{self, AdmissionRefusal, SecurityPolicy};
use berth_model::api::{Container, LimitRange, Message, Pod, ResourceQuota, Topic};
use berth_model::{Cluster, Coverage, Kind, Quantity};

use super::probe_of;
use super::webhooks::{self, Match, Registration, Request};
use crate::schedule::State;

/// What the API server last said to a pod like this, unless the input shows that the cause has been mended. A
/// controller pauses for up to 17 minutes before it tries again, and reports its old failure meanwhile.
pub fn standing_report<'a>(state: &'a State, pod: &Pod) -> Option<&'a Message> {
    let (message, is_modelled) = match probe_of(state.cluster(), pod) {
        Some(Ok(_)) => return None,
        Some(Err(refusal)) => (&refusal.message, refusal.is_modelled),
        None => (state.evidence().about_creation(state.cluster(), pod)?, true),
    };
    // Where a dry run has met what the objects do not show, they cannot show that it is mended either. A quota is
    // always counted again, since an eviction would have freed some of it.
    let topic = match message.topic() {
        Topic::QuotaFailed(_) | Topic::Resources(_) | Topic::ServiceAccount if !is_modelled => Topic::Other,
        Topic::WebhookDown(name) | Topic::WebhookUnreachable(name) if !is_modelled => Topic::WebhookFailed(name),
        topic => topic,
    };
    if is_mended(state, pod, &topic) { None } else { Some(message) }
}

fn is_read(cluster: &Cluster, kind: Kind) -> bool {
    cluster.coverage(kind) == Coverage::Present
}

fn is_mended(state: &State, pod: &Pod, topic: &Topic<'_>) -> bool {
    let (cluster, namespace) = (state.cluster(), pod.namespace());
    let webhook_is = |name: &str, is_harmless: &dyn Fn(Registration<'_>) -> bool| match webhooks::all(cluster)
        .find(|found| found.webhook.name == name)
    {
        Some(found) => found.matches(cluster, pod, Request::Creation) == Match::No || is_harmless(found),
        None => {
            is_read(cluster, Kind::ValidatingWebhookConfiguration)
                && is_read(cluster, Kind::MutatingWebhookConfiguration)
        }
    };
    match topic {
        // Its own numbers count, since they include whatever a webhook had added to the pod.
        Topic::QuotaExceeded { quota, requested } => match cluster.get_in::<ResourceQuota>(namespace, &(*quota).into())
        {
            Some(quota) => requested.iter().all(|(key, amount)| {
                quota.spec.hard.get(key).is_none_or(|hard| state.quota_used(quota, key) + *amount <= *hard)
            }),
            None => is_read(cluster, Kind::ResourceQuota),
        },
        Topic::QuotaFailed(containers) => declares_enough(cluster, pod, containers),
        Topic::Resources(bound) => is_within_limits(cluster, pod, *bound),
        Topic::UnknownClass(kind, name) => cluster.object(*kind, &"".into(), &(*name).into()).is_some(),
        // Without a label, it may be the API server's own default that has refused the pod.
        Topic::PodSecurity(then) => SecurityPolicy::of(cluster, namespace).is_some_and(|now| now.to_string() != *then),
        Topic::ServiceAccount => {
            let name = &pod.spec.service_account_name;
            let name = if name.is_empty() { &"default".into() } else { name };
            cluster.object(Kind::ServiceAccount, namespace, name).is_some()
        }
        Topic::WebhookDown(name) | Topic::WebhookUnreachable(name) => {
            webhook_is(name, &|found| !found.webhook.fails_closed() || is_back(state, found))
        }
        Topic::WebhookFailed(name) => webhook_is(name, &|found| !found.webhook.fails_closed()),
        Topic::WebhookDenied(name) => webhook_is(name, &|_| false),
        Topic::Other => false,
    }
}

/// Of the `blamed` containers, one that the pod lacks is injected by a webhook, and declares nothing.
fn declares_enough(cluster: &Cluster, pod: &Pod, blamed: &[&str]) -> bool {
    let mut whole = pod.clone();
    if webhooks::may_mutate(cluster, pod) {
        let injected = blamed.iter().filter(|name| pod.spec.all_containers().all(|known| known.name != **name));
        let injected = injected.map(|name| Container { name: (*name).into(), ..Container::default() });
        Arc::make_mut(&mut whole.spec).containers.extend(injected);
        // Only the defaults of a LimitRange matter here.
        let _ = admission::admit_pod(cluster, &mut whole);
    }
    let mut covering = cluster.all_in::<ResourceQuota>(pod.namespace()).filter(|quota| quota.covers(&whole));
    is_read(cluster, Kind::ResourceQuota) && covering.all(|quota| quota.undeclared_by(&whole).is_empty())
}

/// The message names no container. So where a webhook may have injected one, only another `bound` shows a change.
fn is_within_limits(cluster: &Cluster, pod: &Pod, bound: Option<Quantity>) -> bool {
    let items = cluster.all_in::<LimitRange>(pod.namespace()).flat_map(|range| &range.spec.limits);
    let mut bounds = items.flat_map(|item| [&item.min, &item.max, &item.max_limit_request_ratio]);
    let has_mutator = is_read(cluster, Kind::MutatingWebhookConfiguration) && webhooks::may_mutate(cluster, pod);
    if has_mutator && bounds.any(|amounts| amounts.iter().any(|(_, amount)| Some(*amount) == bound)) {
        return false;
    }
    let verdict = admission::admit_pod(cluster, &mut pod.clone());
    is_read(cluster, Kind::LimitRange)
        && !matches!(verdict, Err(AdmissionRefusal::OutsideLimitRange(_) | AdmissionRefusal::RequestAboveLimit { .. }))
}

fn is_back(state: &State, found: Registration<'_>) -> bool {
    let Some(pods) = found.pods(state) else { return false };
    let has_failed = |pod: &Pod| pod.is_ready() && state.evidence().was_refused_despite(&found.webhook.name, pod);
    !found.is_down(state) && !pods.iter().any(|pod| has_failed(pod))
}
