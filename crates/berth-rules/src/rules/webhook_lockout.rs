use berth_answer::words::count;
use berth_engine::schedule::creation::webhooks::{self, Match, Registration, Request};
use berth_model::api::{Operator, Requirement, Service, label};
use berth_model::{Edit, Field, Kind};
use itertools::Itertools;
use serde_json::json;

use crate::context::Context;
use crate::owner::CheckedOwner;
use crate::{Finding, Fix, Label, Severity};

rule! {
    /// An admission webhook that fails closed, and that must admit its own pods or is down now.
    ///
    /// A webhook fails closed if its `failurePolicy` is `Fail`. While the webhook's Service has no ready pod, the API
    /// server refuses every new pod that the webhook matches. If the webhook matches its own pods, it cannot recover by
    /// itself.
    ///
    /// | Case | Severity |
    /// |---|---|
    /// | The webhook matches its own pods and has one replica, so any drain of its node locks it out | Error |
    /// | The webhook matches its own pods and has more replicas | Warning |
    /// | The webhook is down now, and matches the pods of some workload | Error |
    ///
    /// The rule does not report a webhook that is called by a URL, or whose `matchConditions` may exempt the pods.
    ///
    /// ## Fix
    ///
    /// In the first two cases, `--unsafe` excludes the webhook's own namespace in its `namespaceSelector`.
    "webhook-lockout", needs_one_object: false
}

fn check(context: &Context<'_>) -> Vec<Finding> {
    let closed = webhooks::all(context.cluster).filter(|found| found.webhook.fails_closed());
    let on_pods = closed.filter(|found| found.webhook.rules.iter().any(|rule| rule.covers_creation("")));
    on_pods.filter_map(|found| finding(context, found)).collect()
}

fn finding(context: &Context<'_>, found: Registration<'_>) -> Option<Finding> {
    let (name, service) = (&found.webhook.name, found.service()?);
    let field = Field::new("webhooks").item(found.position);
    let at = Label::new(&found.configuration(), field.at("name"), "fails closed");
    let is_guarded =
        |owner: &&CheckedOwner| found.matches(context.cluster, &owner.pod, Request::Creation) == Match::Yes;
    if found.is_down(context.state) {
        let guarded = context.owners.iter().filter(is_guarded).count();
        if guarded == 0 {
            return None;
        }
        let exists = context.cluster.object(Kind::Service, &service.namespace, &service.name).is_some();
        let lack = if exists { "has no ready pod" } else { "does not exist" };
        let message =
            format!("webhook {name} fails closed, and its Service {}/{} {lack}", service.namespace, service.name);
        let finding = Finding::new(Severity::Error, at, message)
            .subjects([name])
            .consequence(format!("no new pod of {} can be created", count(guarded, "workload")))
            .help("get its pods ready, or delete the configuration if the webhook has been removed");
        return Some(finding);
    }

    let selector = &context.cluster.get_in::<Service>(&service.namespace, &service.name)?.spec.selector;
    let is_behind = |owner: &&CheckedOwner| {
        let labels = &owner.pod.metadata.labels;
        owner.object.namespace == service.namespace
            && !selector.is_empty()
            && selector.iter().all(|(key, value)| labels.get(key) == Some(value))
    };
    let behind = context.owners.iter().filter(is_behind).collect_vec();
    let first = behind.first()?;
    if !behind.iter().all(is_guarded) {
        return None;
    }
    let replicas_of = |owner: &&CheckedOwner| match &owner.workload {
        Some(workload) if workload.kind.acts_as() == Kind::DaemonSet => 2,
        Some(workload) => workload.replicas(),
        None => owner.pods.len(),
    };
    let (severity, consequence) = if behind.iter().map(replicas_of).sum::<usize>() > 1 {
        (
            Severity::Warning,
            "if all its pods are down at once, none can be created again, nor any other pod that it matches",
        )
    } else {
        (
            Severity::Error,
            "once its only pod is evicted, that cannot be created again, nor any other pod that it matches",
        )
    };
    let exemption = Requirement::new(label::NAMESPACE_NAME, Operator::NotIn, service.namespace.clone());
    let edit = Edit::Append(field.at("namespaceSelector.matchExpressions"), json!(exemption));
    let finding = Finding::new(
        severity,
        at,
        format!("webhook {name} fails closed, and must admit the pods of its own {}", first.name),
    )
    .related([Label::new(&first.object, Field::new("metadata.name"), "serves the webhook")])
    .subjects([name])
    .consequence(consequence)
    .help("exempt its namespace or its pods, or set failurePolicy to Ignore")
    .fix(Fix::new(format!("exempt namespace {}", service.namespace), &found.configuration(), vec![edit]));
    Some(finding)
}
