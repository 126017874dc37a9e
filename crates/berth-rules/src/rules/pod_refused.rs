use std::sync::Arc;

use berth_answer::explain;
use berth_engine::rollout::{Revision, inherit_defaults, inherit_sidecars};
use berth_engine::schedule::{State, creation};
use berth_model::admission::{AdmissionRefusal, Replica};
use berth_model::api::{Phase, Pod, ResourceQuota, Workload};
use berth_model::{Field, Kind};
use rayon::prelude::*;

use crate::context::Context;
use crate::owner::CheckedOwner;
use crate::{Finding, Label, Severity};

rule! {
    /// A workload whose next pod the API server would refuse, even if its current pods are running.
    ///
    /// Running pods are not affected when someone lowers a ResourceQuota, raises a Pod Security level or deletes a
    /// ServiceAccount. The problem appears at the next drain or upgrade, when the pods cannot be replaced.
    ///
    /// For a workload that has all its pods, the rule checks one replacement pod. For any other workload, it checks the
    /// missing replicas. With `--probe`, it also asks the cluster's admission webhooks and policies.
    ///
    /// The finding is an error, with one exception. If a quota requires requests or limits and the input has no nodes,
    /// the finding is a warning. The real cluster may have a LimitRange that supplies the values.
    ///
    /// The rule reports a missing ServiceAccount only if the input holds the cluster's ServiceAccount objects. It does
    /// not report a webhook that is down, because `webhook-lockout` reports that once for all workloads.
    ///
    /// If the input has nodes, `unschedulable` reports some refusals of a manifest instead of this rule. Examples are a
    /// missing PriorityClass, or a container above the maximum of a LimitRange.
    ///
    /// ## Fix
    ///
    /// There is no automatic fix. `berth why` and `berth plan drain` suggest remedies.
    "pod-refused", needs_one_object: false
}

/// More replicas than this are not counted against a quota one by one.
const MAX_REPLICAS: usize = 1000;

fn check(context: &Context<'_>) -> Vec<Finding> {
    context.owners.par_iter().filter_map(|owner| finding(context, owner)).collect()
}

fn finding(context: &Context<'_>, owner: &CheckedOwner) -> Option<Finding> {
    let (state, pod, refusal) = match &owner.workload {
        Some(workload) => first_refused(context.state, owner, workload)?,
        None if owner.pod.is_manifest() => {
            let mut state = context.state.clone();
            state.remove_pod(&owner.pod);
            let refusal = creation::check(&state, &owner.pod).err()?;
            (state, owner.pod.clone(), refusal)
        }
        None => return None,
    };
    let is_rolled_out =
        context.has_nodes() && (owner.is_new() || owner.is_bare() || owner.object.kind == Kind::CronJob);
    let severity = match refusal {
        AdmissionRefusal::WebhookDown(_) | AdmissionRefusal::PredecessorOnDeadNode(_) => return None,
        _ if is_rolled_out && super::unschedulable::reports(&refusal) => return None,
        // Manifests seldom hold every class.
        AdmissionRefusal::UnknownClass { .. } if !context.has_nodes() => return None,
        AdmissionRefusal::QuotaUndeclared { .. } if !context.has_nodes() => Severity::Warning,
        _ => Severity::Error,
    };
    let subject = if owner.is_bare() { "it cannot exist" } else { "a new pod of it cannot exist" };
    let message = format!("{subject}: {}", explain::not_created(&state, &pod, &refusal));
    let runs = owner.pods.iter().any(|pod| pod.metadata.is_stored() && pod.is_ready());
    let target = format!("-n {} {}/{}", owner.object.namespace, owner.object.kind.short_name(), owner.object.name);
    let (consequence, help) = if runs && !owner.is_new() {
        (
            "its pods run on, and are not replaced after a drain or an upgrade",
            "`berth plan drain` on one of its nodes tries remedies".into(),
        )
    } else {
        ("it does not run until that changes", format!("`berth why {target}` tries remedies"))
    };
    let at = Label::new(&owner.object, Field::new("metadata.name"), "refused");
    Some(owner.finding(severity, at, message).consequence(consequence).help(help))
}

fn first_refused(today: &State, owner: &CheckedOwner, workload: &Workload) -> Option<(State, Pod, AdmissionRefusal)> {
    if workload.spec.suspend
        || workload.metadata.is_terminating()
        || (workload.kind.acts_as() != Kind::DaemonSet && workload.replicas() == 0)
    {
        return None;
    }
    let revision = Revision::of(today.cluster(), workload, &owner.pods);
    let twin = owner.pods.iter().find(|pod| revision.surely_includes(pod));
    let mut state = today.clone();
    // Only a quota looks at other pods, and a fork that changes is dear.
    let has_quota = today.cluster().all_in::<ResourceQuota>(&workload.metadata.namespace).next().is_some();
    let (replaced, new) = match workload.wanted_pods().saturating_sub(owner.pods.len()) {
        _ if !has_quota => (0, 1),
        _ if owner.is_new() || workload.kind == Kind::CronJob => {
            (owner.pods.len(), workload.wanted_pods().clamp(1, MAX_REPLICAS))
        }
        0 => (1, 1),
        missing => (0, missing.min(MAX_REPLICAS)),
    };
    for pod in owner.pods.iter().rev().take(replaced) {
        state.remove_pod(pod);
    }
    let first =
        workload.spec.ordinals.start as usize + if has_quota { owner.pods.len().saturating_sub(replaced) } else { 0 };
    for number in first..first + new {
        let replica =
            if workload.kind.acts_as() == Kind::DaemonSet { Replica::Unpinned } else { Replica::Numbered(number) };
        let mut pod = Arc::unwrap_or_clone(state.create_replica(workload, replica, &revision.hash));
        if let Some(twin) = twin
            && creation::probe_of(state.cluster(), &pod).is_none()
        {
            inherit_sidecars(&mut pod, twin);
            inherit_defaults(state.cluster(), &mut pod, twin);
        }
        if let Err(refusal) = creation::check(&state, &pod) {
            return Some((state, pod, refusal));
        }
        if has_quota {
            pod.metadata.name = format!("{}-{number}", pod.name()).into();
            state.put_pod(pod.in_phase(Phase::Pending, false));
        }
    }
    None
}
