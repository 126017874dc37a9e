//! Proposals for a webhook that fails closed and has no ready pod.

use berth_engine::owner::Owner;
use berth_engine::schedule::State;
use berth_engine::schedule::creation::webhooks::{self, Registration};
use berth_model::admission::WebhookDown;
use berth_model::api::{Operator, Requirement, label};
use berth_model::{Change, Cluster, Edit, Field, Kind};
use serde_json::json;

use super::kind::ProposalKind;
use super::proposal::Proposal;
use super::unready::mend;

/// `state` is the cluster in which it is down, and `today` the one in which the remedy is used.
pub(super) fn proposals(state: &State, today: &Cluster, down: &WebhookDown) -> Vec<Proposal> {
    let WebhookDown { configuration, position, webhook: name, service } = down;
    let is_it = |found: &Registration<'_>| found.configuration() == *configuration && found.position == *position;
    let Some(found) = webhooks::all(state.cluster()).find(is_it) else { return vec![] };
    let field = Field::new("webhooks").item(*position);
    if today.object(Kind::Service, &service.namespace, &service.name).is_none() {
        let summary = format!("delete {} {}, whose Service is gone", configuration.kind, configuration.name);
        let deletion = Proposal::change(ProposalKind::DeleteWebhook, summary, Change::Delete(configuration.clone()));
        return vec![deletion.giving_up("none of its webhooks is called until it is installed again")];
    }
    let pods = found.pods(state).unwrap_or_default();
    let mut proposals = Vec::from_iter(mend(pods.iter().copied().filter(|pod| pod.metadata.is_stored())));

    let namespace = &service.namespace;
    let exemption = Requirement::new(label::NAMESPACE_NAME, Operator::NotIn, namespace.clone());
    let edit = Edit::Append(field.at("namespaceSelector.matchExpressions"), json!(exemption));
    let summary = format!("exempt its own namespace {namespace} from webhook {name}");
    let exempting = Proposal::patch(ProposalKind::ExemptWebhookNamespace, summary, configuration.clone(), [edit]);
    proposals.push(exempting.about([name]).giving_up(format!("the pods in {namespace} are not checked")));

    if let Some(deployment) = pods.first().and_then(|pod| Owner::of(today, pod).deployment().cloned())
        && deployment.replicas() == 1
        && deployment.metadata.controller().is_none()
    {
        let summary = format!("scale {} {} of webhook {name} from 1 to 2 replicas", deployment.kind, deployment.name());
        let scale = Proposal::patch(
            ProposalKind::ScaleUp,
            summary,
            deployment.reference(),
            [Edit::set(Field::new("spec.replicas"), 2)],
        );
        proposals.push(scale.about([2]).giving_up("it must be able to run with that many replicas"));
    }

    let summary = format!("set the failurePolicy of webhook {name} to Ignore");
    let open = Proposal::patch(
        ProposalKind::IgnoreWebhookFailures,
        summary,
        configuration.clone(),
        [Edit::set(field.at("failurePolicy"), "Ignore")],
    );
    proposals.push(open.about([name]).giving_up("while it is down, requests pass unchecked"));
    proposals
}
