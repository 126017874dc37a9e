//! Whether a refusal that a controller has reported, or a dry run has met, still holds.

use berth_model::{
    Coverage, Kind,
    admission::{self, AdmissionRefusal, SecurityPolicy},
    api::{Message, Pod, ResourceQuota, Topic},
};

use super::{
    probe_of,
    webhooks::{self, Registration},
};
use crate::schedule::State;

/// What the API server last said to a pod like this, unless the input shows that the cause has been mended. A
/// controller pauses for up to 17 minutes before it tries again, and reports its old failure meanwhile.
pub fn standing_report<'a>(state: &'a State, pod: &Pod) -> Option<&'a Message> {
    let (message, is_modelled) = match probe_of(state.cluster(), pod) {
        Some(Ok(_)) => return None,
        Some(Err(refusal)) => (&refusal.message, refusal.is_modelled),
        None => (state.evidence().about_creation(state.cluster(), pod)?, true),
    };
    let topic = message.topic();
    // A dry run meets a quota that an eviction would have freed, so that is always counted again.
    let can_tell = is_modelled || !matches!(topic, Topic::QuotaFailed | Topic::Resources | Topic::ServiceAccount);
    if can_tell && is_mended(state, pod, &topic) { None } else { Some(message) }
}

fn is_mended(state: &State, pod: &Pod, topic: &Topic<'_>) -> bool {
    let (cluster, namespace) = (state.cluster(), pod.namespace());
    let is_read = |kind| cluster.coverage(kind) == Coverage::Present;
    let webhook_is = |name: &str, is_harmless: &dyn Fn(Registration<'_>) -> bool| match webhooks::all(cluster)
        .find(|found| found.webhook.name == name)
    {
        Some(found) => is_harmless(found),
        None => is_read(Kind::ValidatingWebhookConfiguration) && is_read(Kind::MutatingWebhookConfiguration),
    };
    match topic {
        // Its own numbers count, since they include whatever a webhook had added to the pod.
        Topic::QuotaExceeded { quota, requested } => match cluster.get_in::<ResourceQuota>(namespace, &(*quota).into())
        {
            Some(quota) => requested.iter().all(|(key, amount)| {
                quota.spec.hard.get(key).is_none_or(|hard| state.quota_used(quota, key) + *amount <= *hard)
            }),
            None => is_read(Kind::ResourceQuota),
        },
        Topic::QuotaFailed => {
            let mut covering = cluster.all_in::<ResourceQuota>(namespace).filter(|quota| quota.covers(pod));
            is_read(Kind::ResourceQuota) && covering.all(|quota| quota.undeclared_by(pod).is_empty())
        }
        Topic::Resources => {
            let refusal = admission::admit_pod(cluster, &mut pod.clone());
            is_read(Kind::LimitRange)
                && !matches!(
                    refusal,
                    Err(AdmissionRefusal::OutsideLimitRange(_) | AdmissionRefusal::RequestAboveLimit { .. })
                )
        }
        // Without a label, it may be the API server's own default that has refused the pod.
        Topic::PodSecurity(then) => SecurityPolicy::of(cluster, namespace).is_some_and(|now| now.to_string() != *then),
        Topic::ServiceAccount => {
            let name = &pod.spec.service_account_name;
            let name = if name.is_empty() { &"default".into() } else { name };
            cluster.object(Kind::ServiceAccount, namespace, name).is_some()
        }
        Topic::WebhookDown(name) => webhook_is(name, &|found| {
            !found.webhook.fails_closed() || (found.pods(state).is_some() && !found.is_down(state))
        }),
        Topic::WebhookFailed(name) => webhook_is(name, &|found| !found.webhook.fails_closed()),
        Topic::WebhookDenied(name) => webhook_is(name, &|_| false),
        Topic::Other => false,
    }
}
