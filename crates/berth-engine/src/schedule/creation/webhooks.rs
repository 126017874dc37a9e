//! Admission webhooks as things that a pod depends on. What one would say is not known, but that it is down is.

use std::sync::Arc;

use berth_model::admission::WebhookDown;
use berth_model::api::{
    LabelSelector, MutatingWebhookConfiguration, Namespace, ObjectMeta, Phase, Pod, Service,
    ValidatingWebhookConfiguration, Webhook, label,
};
use berth_model::{Cluster, Coverage, Kind, Labels, ObjectRef};

use crate::schedule::State;

/// What is asked of the API server about a pod.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Request {
    /// To create it.
    Creation,
    /// To evict it.
    Eviction,
}

/// Whether a request is sent to a webhook.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Match {
    /// It is not.
    No,
    /// That rests on its `matchConditions`, or on the labels of a namespace that the input lacks.
    Maybe,
    /// It is.
    Yes,
}

/// One webhook, and where it is configured.
#[derive(Clone, Copy)]
pub struct Registration<'a> {
    /// The kind of its configuration.
    pub kind: Kind,
    /// The metadata of that.
    pub metadata: &'a ObjectMeta,
    /// Its position there.
    pub position: usize,
    /// The webhook.
    pub webhook: &'a Webhook,
}

/// Every webhook, in the order in which the API server calls them.
pub fn all(cluster: &Cluster) -> impl Iterator<Item = Registration<'_>> {
    let mutating = cluster.all::<MutatingWebhookConfiguration>();
    let mutating = mutating.map(|found| (Kind::MutatingWebhookConfiguration, &found.metadata, &found.webhooks));
    let validating = cluster.all::<ValidatingWebhookConfiguration>();
    let validating = validating.map(|found| (Kind::ValidatingWebhookConfiguration, &found.metadata, &found.webhooks));
    mutating.chain(validating).flat_map(|(kind, metadata, webhooks)| {
        webhooks.iter().enumerate().map(move |(position, webhook)| Registration { kind, metadata, position, webhook })
    })
}

/// The first webhook that is sure to fail a request because it is down.
pub fn refusal(state: &State, pod: &Pod, request: Request) -> Option<Box<WebhookDown>> {
    let mut closed = all(state.cluster()).filter(|found| found.webhook.fails_closed());
    let down =
        closed.find(|found| found.matches(state.cluster(), pod, request) == Match::Yes && found.is_down(state))?;
    Some(Box::new(WebhookDown {
        configuration: down.configuration(),
        position: down.position,
        webhook: down.webhook.name.clone(),
        service: down.service()?,
    }))
}

/// Whether some webhook may change a new pod.
pub fn may_mutate(cluster: &Cluster, pod: &Pod) -> bool {
    let mut mutating = all(cluster).filter(|found| found.kind == Kind::MutatingWebhookConfiguration);
    cluster.coverage(Kind::MutatingWebhookConfiguration) != Coverage::Present
        || mutating.any(|found| found.matches(cluster, pod, Request::Creation) != Match::No)
}

impl Registration<'_> {
    /// Its configuration.
    pub fn configuration(self) -> ObjectRef {
        ObjectRef::new(self.kind, self.metadata)
    }

    /// The Service behind it, unless it is called by a URL.
    pub fn service(self) -> Option<ObjectRef> {
        let service = self.webhook.client_config.service.as_ref()?;
        Some(ObjectRef { kind: Kind::Service, namespace: service.namespace.clone(), name: service.name.clone() })
    }

    /// Whether a request about a pod is sent to it.
    pub fn matches(self, cluster: &Cluster, pod: &Pod, request: Request) -> Match {
        let webhook = self.webhook;
        // The object of an eviction is not the pod, and has no labels.
        let (subresource, labels) = match request {
            Request::Creation => ("", &pod.metadata.labels),
            Request::Eviction => ("eviction", &Labels::default()),
        };
        if !webhook.rules.iter().any(|rule| rule.covers_creation(subresource))
            || !webhook.object_selector.matches(labels)
        {
            return Match::No;
        }
        let (known, mut is_certain) = (cluster.namespace_labels(pod.namespace()), webhook.match_conditions.is_empty());
        for wanted in webhook.namespace_selector.requirements() {
            if wanted.key != label::NAMESPACE_NAME && cluster.get::<Namespace>(pod.namespace()).is_none() {
                is_certain = false;
            } else if !wanted.matches(&known) {
                return Match::No;
            }
        }
        if is_certain { Match::Yes } else { Match::Maybe }
    }

    /// The pods that its Service selects, in any state. `None` if the input does not tell what is behind it.
    pub fn pods(self, state: &State) -> Option<Vec<&Arc<Pod>>> {
        let (cluster, reference) = (state.cluster(), self.service()?);
        let Some(service) = cluster.get_in::<Service>(&reference.namespace, &reference.name) else {
            return if cluster.lacks(Kind::Service, &reference.namespace, &reference.name) {
                Some(vec![])
            } else {
                None
            };
        };
        if service.spec.selector.is_empty() {
            return None;
        }
        let selector = LabelSelector { match_labels: service.spec.selector.clone(), ..LabelSelector::default() };
        let pods: Vec<_> = state.select_pods(&reference.namespace, &selector).collect();
        let is_whole = cluster.coverage(Kind::Pod) == Coverage::Present && service.metadata.is_stored();
        if is_whole || !pods.is_empty() { Some(pods) } else { None }
    }

    /// Whether it is known that nothing would answer. One that is only a manifest is not called yet.
    pub fn is_down(self, state: &State) -> bool {
        let service =
            self.service().and_then(|service| state.cluster().get_in::<Service>(&service.namespace, &service.name));
        let takes_unready = service.is_some_and(|service| service.spec.publish_not_ready_addresses);
        let answers = |pod: &&Arc<Pod>| {
            pod.is_healthy() || (takes_unready && pod.is_active() && pod.status.phase == Phase::Running)
        };
        self.metadata.is_stored() && self.pods(state).is_some_and(|pods| !pods.iter().any(answers))
    }
}
