//! Turns edits of a pod's spec into changes of whatever makes that pod.

use std::sync::Arc;

use berth_engine::owner::Owner;
use berth_engine::rollout::active_pods;
use berth_engine::schedule::State;
use berth_model::api::{Pod, PodSpec, StrategyType, WirePod, Workload};
use berth_model::{Change, Cluster, Edit, Field, Kind, ObjectRef, OwnerRef};
use itertools::Itertools;

use super::proposal::{Proposal, Step};
use crate::words::{agree, count, list};

/// What it adds to a proposal's cost that a bare pod must be made anew.
const RECREATION: u32 = 5;

/// A pod, and what makes it.
pub(super) struct Editor {
    pub pod: Pod,
    owner: Owner,
    /// The workload whose template makes the pod now. `None` for a bare pod, and where berth may not edit one.
    workload: Option<ObjectRef>,
    /// The cluster in which a remedy will be used, if it is looked for in a later one.
    today: Option<Cluster>,
}

impl Editor {
    pub fn of(cluster: &Cluster, pod: &Pod) -> Self {
        let owner = Owner::of(cluster, pod);
        let workload = match cluster.controller_of(pod) {
            _ if owner.manager.is_some() => None,
            // A CronJob's template is only for its later Jobs.
            Some(job) if job.kind == Kind::Job => Some(job.reference()),
            _ => owner.reference.workload(),
        };
        Self { pod: pod.clone(), owner, workload, today: None }
    }

    /// The same, for a remedy that is used before a rehearsal has evicted anything.
    pub fn starting_from(self, today: &Cluster) -> Self {
        Self { today: Some(today.clone()), ..self }
    }

    /// The cluster in which a remedy is used that is looked for in `cluster`.
    pub fn today<'a>(&'a self, cluster: &'a Cluster) -> &'a Cluster {
        self.today.as_ref().unwrap_or(cluster)
    }

    pub fn workload<'a>(&self, cluster: &'a Cluster) -> Option<&'a Arc<Workload>> {
        cluster.workload(self.workload.as_ref()?)
    }

    fn pod_reference(&self) -> ObjectRef {
        ObjectRef::new(Kind::Pod, &self.pod.metadata)
    }

    /// The object in which the spec is written.
    fn target(&self) -> OwnerRef {
        match (&self.owner.manager, &self.workload) {
            (Some(manager), _) => manager.clone(),
            (None, Some(workload)) => workload.clone().into(),
            (None, None) => self.pod_reference().into(),
        }
    }

    pub fn current_pod(&self, cluster: &Cluster) -> Pod {
        cluster.pod(&self.pod.reference()).map_or_else(|| self.pod.clone(), |pod| Pod::clone(pod))
    }

    /// The spec that edits are made to.
    pub fn spec(&self, cluster: &Cluster) -> PodSpec {
        match self.workload(cluster) {
            Some(workload) => workload.template().spec.clone(),
            None => WirePod::from(self.current_pod(cluster)).spec,
        }
    }

    /// Says whose spec a proposal edits, for a remedy that may be about several workloads.
    pub fn name_in(&self, mut proposal: Proposal) -> Proposal {
        // A manager is named in any case.
        if self.owner.manager.is_none() && matches!(proposal.steps.first(), Some(Step::Spec(_))) {
            let OwnerRef { kind, name, .. } = self.target();
            proposal.summary = format!("in {kind} {name}, {}", proposal.summary);
        }
        proposal
    }

    /// Turns edits of the spec into changes of objects. `None` if the spec is not the user's to edit.
    pub fn resolve(&self, cluster: &Cluster, mut proposal: Proposal) -> Option<Proposal> {
        let Some(Step::Spec(edits)) = proposal.steps.first().cloned() else { return Some(proposal) };
        let workload = self.workload(cluster);
        if self.pod.is_from_daemon_set() && workload.is_none_or(|daemon_set| is_add_on(daemon_set)) {
            return None;
        }
        proposal.subject.object = Some(self.target());
        if let Some(workload) = workload {
            return Some(self.through_workload(cluster, workload, &edits, proposal));
        }
        let change = Change::Patch(self.pod_reference(), under(&Field::new("spec"), &edits));
        if let Some(manager) = &self.owner.manager {
            let pod = self.current_pod(cluster);
            // A replacement is made from the template, which the manager would change too.
            let of_template = Owner::template_of(cluster, &pod).map(|workload| {
                Change::Patch(workload.reference(), under(&workload.template_field().at("spec"), &edits))
            });
            proposal.summary = format!("in {} {}, {}", manager.kind, manager.name, proposal.summary);
            proposal.steps = vec![Step::Suppose(Arc::new(move |state: &mut State| {
                state.put_pod(pod.clone());
                // A change that does not apply leaves the pod as stuck as it was.
                for change in of_template.iter().chain([&change]) {
                    let _ = state.apply(change);
                }
            }))];
            return Some(proposal);
        }
        if change.needs_recreation(cluster) {
            proposal = proposal.dearer_by(RECREATION).giving_up("the pod is recreated");
        }
        proposal.steps = vec![Step::Change(change)];
        Some(proposal)
    }

    fn through_workload(
        &self,
        cluster: &Cluster,
        workload: &Workload,
        edits: &[Edit],
        mut proposal: Proposal,
    ) -> Proposal {
        let patch = |workload: &Workload| {
            Change::Patch(workload.reference(), under(&workload.template_field().at("spec"), edits))
        };
        let mut changes = Vec::new();
        if let Some(cron_job) = &self.owner.workload
            && cron_job.reference() != workload.reference()
        {
            changes.push(patch(cron_job));
        }
        changes.push(patch(workload));
        if workload.spec.paused {
            changes.push(Change::Patch(workload.reference(), vec![Edit::Remove(Field::new("spec.paused"))]));
            proposal = proposal.giving_up("its paused rollout is resumed");
        }
        let pods = active_pods(self.today(cluster), &workload.reference());
        let (placed, waiting): (Vec<_>, Vec<_>) = pods.into_iter().partition(|pod| !pod.node_name.is_empty());
        // These controllers leave a waiting pod as it is, whatever becomes of their template.
        if matches!(workload.kind.acts_as(), Kind::StatefulSet | Kind::ReplicaSet | Kind::ReplicationController)
            || workload.spec.update_strategy.kind == StrategyType::OnDelete
        {
            let stored = waiting.iter().filter(|pod| pod.metadata.is_stored());
            changes.extend(stored.map(|pod| Change::Delete(ObjectRef::new(Kind::Pod, &pod.metadata))));
        }
        proposal.steps = changes.into_iter().map(Step::Change).collect();
        match workload.kind {
            Kind::Job if workload.metadata.is_stored() => proposal.giving_up("the Job is recreated, and starts over"),
            kind if kind.rolls() && !placed.is_empty() => {
                let (pods, are) = (count(placed.len(), "running pod"), agree(placed.len(), "is", "are"));
                with_loss(proposal, workload).giving_up(format!("{pods} {are} replaced"))
            }
            _ => proposal,
        }
    }
}

fn under(spec: &Field, edits: &[Edit]) -> Vec<Edit> {
    edits.iter().map(|edit| edit.under(spec)).collect()
}

/// Whether a platform or an add-on manager owns a DaemonSet, and would undo an edit.
fn is_add_on(daemon_set: &Workload) -> bool {
    let labels = &daemon_set.metadata.labels;
    let namespace = daemon_set.metadata.namespace.as_str();
    ["kube-system", "gke-managed", "openshift"].iter().any(|start| namespace.starts_with(start))
        || ["addonmanager.kubernetes.io/mode", "eks.amazonaws.com/component", "kubernetes.azure.com/managedby"]
            .iter()
            .any(|key| labels.contains(key))
        || labels.get("app.kubernetes.io/managed-by").is_some_and(|manager| manager.eq_ignore_ascii_case("eks"))
}

/// A replaced pod's emptyDir goes with it.
fn with_loss(proposal: Proposal, workload: &Workload) -> Proposal {
    let scratch = workload.template().spec.volumes.iter().filter(|volume| volume.empty_dir.is_some()).collect_vec();
    if scratch.is_empty() {
        return proposal;
    }
    proposal
        .losing(&format!("what its running pods keep in emptyDir {}", list(scratch.iter().map(|volume| &volume.name))))
}
