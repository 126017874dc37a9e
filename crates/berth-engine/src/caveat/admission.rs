//! What berth cannot tell of the first gate and the third.

use std::sync::Arc;

use berth_model::admission::AdmissionRefusal;
use berth_model::api::{Pod, ResourceQuota, Topic};
use berth_model::{Cluster, Coverage, EvictionProbe, Kind, ProbeRefusal};
use itertools::Itertools;

use super::{Caveat, Caveats};
use crate::gates::TrackRecord;
use crate::owner::KnownOperator;
use crate::schedule::creation::standing_report;
use crate::schedule::creation::webhooks::{self, Match, Registration, Request};
use crate::schedule::{Blocker, State, Verdict};
use crate::simulation::Outcome;

/// For a pod that is still to be created.
pub(super) fn of_new_pod(caveats: &mut Caveats, state: &State, pod: &Pod, verdict: Option<&Verdict>) {
    let cluster = state.cluster();
    of_unread_quotas(caveats, cluster, [pod]);
    let is_unsure = |found: &Registration<'_>| {
        found.webhook.fails_closed()
            && found.matches(cluster, pod, Request::Creation) == Match::Maybe
            && found.is_down(state)
    };
    caveats.push_about(
        Caveat::WebhooksMayMatch,
        webhooks::all(cluster).filter(is_unsure).map(|found| found.webhook.name.clone()),
    );

    let is_reported = standing_report(state, pod).is_some();
    if !is_reported && let Some(message) = state.evidence().about_creation(cluster, pod) {
        caveats.push(Caveat::Mended(message.clone()));
    }
    let could_be_filled_in = matches!(
        verdict.and_then(|verdict| verdict.blockers.first()),
        Some(Blocker::Refused(AdmissionRefusal::PodSecurity { .. } | AdmissionRefusal::QuotaUndeclared { .. }))
    );
    let has_mutators = cluster.coverage(Kind::MutatingWebhookConfiguration) == Coverage::Present;
    if could_be_filled_in && !is_reported && has_mutators && webhooks::may_mutate(cluster, pod) {
        caveats.push(Caveat::MayBeMutated);
    }
}

/// The first format of a snapshot has only the names of quotas.
pub(super) fn of_unread_quotas<'a>(caveats: &mut Caveats, cluster: &Cluster, pods: impl IntoIterator<Item = &'a Pod>) {
    if cluster.is_first_format() {
        let quotas = pods
            .into_iter()
            .map(Pod::namespace)
            .unique()
            .flat_map(|namespace| cluster.all_in::<ResourceQuota>(namespace));
        caveats.push_about(Caveat::Quotas, quotas.map(|quota| quota.metadata.name.clone()));
    }
}

/// For the pods that a rehearsal evicts.
pub(super) fn of_evicted(caveats: &mut Caveats, state: &State, pods: &[&Arc<Pod>], outcome: &Outcome) {
    let cluster = state.cluster();
    let distinct = pods.iter().unique_by(|pod| (pod.namespace(), &pod.metadata.labels)).collect_vec();
    let mut unsure = Vec::new();
    for found in webhooks::all(cluster) {
        let unasked =
            pods.iter().filter(|pod| pod.is_active() && !cluster.probes().evictions.contains_key(&pod.reference()));
        let mut evictions = unasked.filter(|pod| found.matches(cluster, pod, Request::Eviction) != Match::No);
        if let Some(pod) = evictions.next()
            && !KnownOperator::has_webhook(&found.webhook.name)
        {
            let (webhook, is_dedicated) = (found.webhook.name.clone(), is_only_for_evictions(found));
            caveats.push(Caveat::EvictionWebhook { webhook, pod: pod.reference(), is_dedicated });
        }
        let may_match = || distinct.iter().any(|pod| found.matches(cluster, pod, Request::Creation) == Match::Maybe);
        if found.webhook.fails_closed() && may_match() && (found.is_down(state) || goes_down(state, found, outcome)) {
            unsure.push(found.webhook.name.clone());
        }
    }
    caveats.push_about(Caveat::WebhooksMayMatch, unsure);
    let deferred = cluster.probes().evictions.iter().find_map(|(pod, probe)| match probe {
        EvictionProbe::Deferred(said) => Some(Caveat::EvictionDeferred(pod.clone(), said.clone())),
        EvictionProbe::Allowed | EvictionProbe::Denied(_) => None,
    });
    deferred.into_iter().for_each(|caveat| caveats.push(caveat));

    let record = TrackRecord::of_all(state);
    let failing = pods.iter().filter(|pod| pod.is_ready()).filter_map(|pod| record.failing_lately_like(cluster, pod));
    for failing in failing.unique_by(|failing| failing.pod.reference()) {
        caveats.push(Caveat::FailingLately(failing.clone()));
    }
    let moved = outcome.other_architectures.iter().cloned().map(|(owner, architecture)| (architecture, owner));
    for (architecture, owners) in moved.into_group_map().into_iter().sorted() {
        caveats.push(Caveat::OtherArchitecture(architecture, owners));
    }
}

/// What a probing has left open.
pub(super) fn of_probes(caveats: &mut Caveats, cluster: &Cluster) {
    let probes = cluster.probes();
    caveats.push_about(Caveat::ProbesForbidden, probes.forbidden.iter().cloned());
    caveats.push_about(Caveat::ProbesUnanswered, probes.unanswered.iter().cloned());
    let is_policy_on_user = |refusal: &ProbeRefusal| {
        refusal.is_as_user && matches!(refusal.message.topic(), Topic::WebhookDenied(_) | Topic::Other)
    };
    let as_user = probes.creations.iter().filter(|(_, probe)| probe.answer.as_ref().is_err_and(is_policy_on_user));
    caveats.push_about(Caveat::ProbedAsUser, as_user.map(|(controller, _)| controller.clone()));
}

/// A policy engine asks to see nearly everything, and seldom has a rule on evictions.
fn is_only_for_evictions(found: Registration<'_>) -> bool {
    let resources =
        found.webhook.rules.iter().filter(|rule| rule.covers_creation("eviction")).flat_map(|rule| &rule.resources);
    resources.into_iter().all(|resource| resource == "pods/eviction")
}

/// Whether the rehearsal leaves it without a ready pod for any time.
fn goes_down(state: &State, found: Registration<'_>, outcome: &Outcome) -> bool {
    let pods = found.pods(state).unwrap_or_default();
    let has_outage = |pod: &&Arc<Pod>| {
        let owner = state.cluster().owner_of(pod);
        outcome.outages.iter().any(|outage| outage.owner == owner)
    };
    !pods.is_empty() && pods.iter().all(has_outage)
}
