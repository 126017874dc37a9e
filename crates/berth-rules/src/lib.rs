//! Placement faults, and their fixes.
//!
//! A rule names fields of objects, and knows nothing of files or of output formats. Nothing here does I/O.

mod baseline;
mod context;
mod finding;
mod healthy_cluster;
mod ignore;
mod owner;
mod placement;
mod rancher;
mod repair;
mod rules;

use std::collections::HashMap;

pub use baseline::Baseline;
use berth_engine::autoscaler::Provisioned;
use berth_engine::route::Routing;
use berth_engine::schedule::State;
use berth_engine::scope::Scope;
use berth_model::Object;
use context::Context;
pub use finding::{Finding, Fix, Label, Severity};
pub use ignore::{Ignore, Settings};
use rayon::prelude::*;
pub use repair::repairs;
pub use rules::{RULES, Rule};

/// What to look for.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    /// The rules to run.
    pub rules: &'a [&'static Rule],
    /// The objects to report on.
    pub scope: &'a Scope,
    /// Which requests and limits are required.
    pub routing: &'a Routing,
    /// What the configuration ignores.
    pub settings: &'a Settings,
}

/// What was found.
pub struct Report {
    /// By object, then in the order of [`RULES`].
    pub findings: Vec<Finding>,
    /// Those that an annotation or the configuration ignores.
    pub ignored: Vec<Finding>,
    /// The nodes that autoscalers would launch for the pods in scope, and the pods that get none.
    pub provisioned: Provisioned,
}

/// Runs the rules.
pub fn check(state: &State, question: Question<'_>) -> Report {
    let context = Context::new(state, question.routing);
    let run =
        |rule: &&'static Rule| (rule.check)(&context).into_iter().map(|finding| Finding { rule: rule.id, ..finding });
    let mut findings: Vec<_> = question.rules.par_iter().flat_map_iter(run).collect();
    let object_of = |finding: &Finding| {
        let place = &finding.at.object;
        state.cluster().object(place.kind, &place.namespace, &place.name)
    };
    findings.retain(|finding| match object_of(finding) {
        Some(Object::Workload(workload)) => question.scope.includes_workload(workload),
        other => other.is_some_and(|object| question.scope.includes(object.metadata())),
    });
    let is_ignored =
        |finding: &mut Finding| object_of(finding).is_some_and(|object| question.settings.ignores(finding, object));
    let ignored = findings.extract_if(.., is_ignored).collect();
    findings.iter_mut().for_each(|finding| finding.leave_to_manager(state.cluster()));
    fold_into_causes(&mut findings);
    findings.sort_by(|a, b| a.at.object.cmp(&b.at.object));

    let mut provisioned = context.placement.into_inner().map(|placement| placement.provisioned).unwrap_or_default();
    provisioned
        .launches
        .retain(|launch| launch.pods.iter().any(|pod| question.scope.includes_pod(state.cluster(), pod)));
    provisioned.unserved.retain(|(pod, _)| question.scope.includes_pod(state.cluster(), pod));
    if provisioned.launches.is_empty() {
        provisioned.doubts.clear();
    }
    Report { findings, ignored, provisioned }
}

/// Drops each finding whose cause is reported too. The cause then lists it, so that a baseline notices a new victim.
fn fold_into_causes(findings: &mut Vec<Finding>) {
    let positions: HashMap<_, _> = findings
        .iter()
        .enumerate()
        .map(|(position, finding)| ((finding.rule, finding.at.object.clone()), position))
        .collect();
    let mut is_folded = Vec::new();
    for position in 0..findings.len() {
        let effect = &findings[position];
        let mut causes = effect.causes.iter().filter_map(|cause| positions.get(cause).copied());
        let cause = causes.find(|cause| findings[*cause].severity >= effect.severity);
        if let Some(cause) = cause {
            let victim = format!("holds up {}", effect.object);
            findings[cause].subjects.push(victim);
        }
        is_folded.push(cause.is_some());
    }
    let mut is_folded = is_folded.into_iter();
    findings.retain(|_| is_folded.next() == Some(false));
}
