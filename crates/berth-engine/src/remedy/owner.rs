//! Whose spec is edited in order to change a pod, and how the outcome is judged.

use std::sync::Arc;

use berth_model::{
    Change, Cluster, Edit, Field, Kind, ObjectRef, admission,
    api::{Pod, PodSpec, StrategyType, WirePod, Workload},
};
use itertools::Itertools;

use super::course::{LOSING, Proposal, Step};
use crate::{
    rollout::{Rollout, active_pods, inherit_admission, pinned_node, update_limits},
    schedule::{Cycle, NodeSet, State},
    words::{agree, count, list},
};

/// A pod, and what makes it.
pub(crate) struct Owner {
    pod: Pod,
    /// The workload whose template makes the pod now. `None` for a bare pod, and where berth may not edit one.
    workload: Option<ObjectRef>,
    /// In words, if it is something that berth cannot write a change for.
    foreign: Option<String>,
    /// The cluster in which a remedy will be used, if it is looked for in a later one.
    today: Option<Cluster>,
}

/// A pod that still finds no node.
pub(crate) struct Scene {
    pub state: State,
    pub pod: Arc<Pod>,
    /// How many replicas are still to be placed.
    pub missing: usize,
    /// Whether old pods stay only because the rolling update may take none away.
    pub is_deadlocked: bool,
    /// Whether the pod is of an earlier template, and its controller will not replace it.
    pub is_held_back: bool,
}

impl Owner {
    pub fn of(cluster: &Cluster, pod: &Pod) -> Self {
        let top = cluster.workload_of(pod);
        let operator = top.map_or(pod.metadata.controller(), |top| top.metadata.controller());
        let foreign = operator.map(|owner| {
            cluster
                .top_owner(pod)
                .filter(|_| top.is_none())
                .map_or_else(|| format!("{} {}", owner.kind, owner.name), |top| format!("{} {}", top.kind, top.name))
        });
        let job = cluster.controller_of(pod).filter(|controller| controller.kind == Kind::Job);
        let workload = job.or(top).filter(|_| foreign.is_none()).map(|workload| workload.reference());
        Self { pod: pod.clone(), workload, foreign, today: None }
    }

    /// The same, for a remedy that is used before a rehearsal has evicted anything.
    pub fn starting_from(self, today: &Cluster) -> Self {
        Self { today: Some(today.clone()), ..self }
    }

    pub fn workload<'a>(&self, cluster: &'a Cluster) -> Option<&'a Arc<Workload>> {
        cluster.workload(self.workload.as_ref()?)
    }

    fn pod_reference(&self) -> ObjectRef {
        ObjectRef::new(Kind::Pod, &self.pod.metadata)
    }

    fn current_pod(&self, cluster: &Cluster) -> Pod {
        cluster
            .get_in::<Pod>(self.pod.namespace(), self.pod.name())
            .map_or_else(|| self.pod.clone(), |pod| Pod::clone(pod))
    }

    /// The spec that edits are made to.
    pub fn spec(&self, cluster: &Cluster) -> PodSpec {
        self.workload(cluster)
            .map_or_else(|| WirePod::from(self.current_pod(cluster)).spec, |workload| workload.template().spec.clone())
    }

    /// Says whose spec a proposal edits, for a remedy that may be about several workloads.
    pub fn name_in(&self, mut proposal: Proposal) -> Proposal {
        if self.foreign.is_none() && matches!(proposal.steps.first(), Some(Step::Spec(_))) {
            let ObjectRef { kind, name, .. } = self.workload.clone().unwrap_or_else(|| self.pod_reference());
            proposal.summary = format!("in {kind} {name}, {}", proposal.summary);
        }
        proposal
    }

    /// Turns edits of the spec into changes of objects. `None` if the spec is not the user's to edit.
    pub fn resolve(&self, cluster: &Cluster, mut proposal: Proposal) -> Option<Proposal> {
        let Some(Step::Spec(edits)) = proposal.steps.first().cloned() else { return Some(proposal) };
        let under = |spec: &Field| edits.iter().map(|edit| edit.under(spec)).collect_vec();
        let of_pod = Change::Patch(self.pod_reference(), under(&Field::new("spec")));
        if self.pod.is_from_daemon_set() && self.workload(cluster).is_none_or(|daemon_set| is_managed(daemon_set)) {
            return None;
        }
        if let Some(foreign) = &self.foreign {
            let pod = self.current_pod(cluster);
            let effect = move |state: &mut State| {
                state.put_pod(pod.clone());
                // A change that does not apply leaves the pod as stuck as it was.
                let _ = state.apply(&of_pod);
            };
            return Some(Proposal {
                gives_up: proposal.gives_up,
                ..Proposal::suppose(proposal.cost, format!("in {foreign}, {}", proposal.summary), effect)
            });
        }
        let Some(workload) = self.workload(cluster) else {
            if of_pod.needs_recreation(cluster) {
                proposal = Proposal { cost: proposal.cost + 5, ..proposal }.giving_up("the pod is recreated");
            }
            return Some(Proposal { steps: vec![Step::Change(of_pod)], ..proposal });
        };
        let cron_job = cluster
            .top_owner(&self.pod)
            .filter(|top| *top != workload.reference())
            .and_then(|top| cluster.workload(&top));
        let patch = |workload: &Arc<Workload>| {
            Change::Patch(workload.reference(), under(&workload.template_field().at("spec")))
        };
        let (placed, waiting): (Vec<_>, Vec<_>) =
            active_pods(self.today.as_ref().unwrap_or(cluster), &workload.reference())
                .into_iter()
                .partition(|pod| !pod.node_name.is_empty());
        // These controllers leave a waiting pod as it is, whatever becomes of their template.
        let keeps_waiting = matches!(workload.kind, Kind::StatefulSet | Kind::ReplicaSet | Kind::ReplicationController)
            || workload.spec.update_strategy.kind == StrategyType::OnDelete;
        let deletions = waiting
            .iter()
            .filter(|pod| keeps_waiting && pod.metadata.is_stored())
            .map(|pod| Change::Delete(ObjectRef::new(Kind::Pod, &pod.metadata)));
        let resume = workload
            .spec
            .paused
            .then(|| Change::Patch(workload.reference(), vec![Edit::Remove(Field::new("spec.paused"))]));
        proposal.gives_up.extend(resume.as_ref().map(|_| "its paused rollout is resumed".into()));
        proposal.steps = cron_job
            .into_iter()
            .chain([workload])
            .map(patch)
            .chain(resume)
            .chain(deletions)
            .map(Step::Change)
            .collect();
        Some(match workload.kind {
            Kind::Job if workload.metadata.is_stored() => proposal.giving_up("the Job is recreated, and starts over"),
            Kind::Deployment | Kind::StatefulSet | Kind::DaemonSet if !placed.is_empty() => with_loss(
                proposal, workload,
            )
            .giving_up(format!("{} {} replaced", count(placed.len(), "running pod"), agree(placed.len(), "is", "are"))),
            _ => proposal,
        })
    }

    /// Asks again: the outcome in words, or what is still stuck.
    pub fn trial(&self, state: &State) -> Result<String, Box<Scene>> {
        match self.workload(state.cluster()) {
            Some(workload) => self.roll_out(state, workload),
            None => self.schedule(state),
        }
    }

    fn schedule(&self, state: &State) -> Result<String, Box<Scene>> {
        let (mut state, mut pod) = (state.clone(), self.current_pod(state.cluster()));
        state.remove_pod(&pod);
        if pod.spec != self.pod.spec && admission::admit_pod(state.cluster(), &mut pod.clone()).is_err() {
            // As a manifest, it is judged by admission too.
            (pod.metadata.uid, pod.metadata.creation_timestamp, pod.status) = Default::default();
        }
        let feasible = Cycle::new(&state, &pod).feasible_nodes();
        if feasible.is_clear() {
            return Err(Box::new(Scene {
                state,
                pod: Arc::new(pod),
                missing: 1,
                is_deadlocked: false,
                is_held_back: false,
            }));
        }
        Ok(fits_on(&state, &feasible))
    }

    fn roll_out(&self, state: &State, workload: &Workload) -> Result<String, Box<Scene>> {
        let mut workload = workload.clone();
        if workload.is_edited() == Some(true) {
            // What webhooks did to this pod, they will do to the next.
            let mut next = Pod { spec: Arc::new(workload.template().spec.clone()), ..Pod::default() };
            inherit_admission(&mut next, &self.pod);
            workload.template_mut().spec = Arc::unwrap_or_clone(next.spec);
        }
        let rollout = Rollout::play(state, &workload);
        // Each of a DaemonSet's pods has its own node, and its own troubles.
        let is_relevant = |pod: &Pod| workload.kind != Kind::DaemonSet || pinned_node(pod) == pinned_node(&self.pod);
        if let Some(pod) = rollout.stuck.iter().find(|pod| is_relevant(pod)).cloned() {
            let is_rolling = matches!(workload.kind, Kind::Deployment | Kind::DaemonSet) && rollout.outdated > 0;
            return Err(Box::new(Scene {
                missing: rollout.desired.saturating_sub(rollout.fitting()),
                is_deadlocked: is_rolling && (workload.kind == Kind::DaemonSet || update_limits(&workload).1 == 0),
                is_held_back: rollout.held_back.contains(&pod),
                state: rollout.state,
                pod,
            }));
        }
        let placed = rollout.placed.iter().filter(|placement| is_relevant(&placement.pod)).collect_vec();
        Ok(match placed.as_slice() {
            [] => "then no pod of it waits".into(),
            [only] => fits_on(state, &only.feasible),
            all => format!(
                "then {} fit, on {}",
                count(all.len(), "pod"),
                list(all.iter().map(|one| state.index().name(one.node)).sorted().dedup())
            ),
        })
    }
}

fn fits_on(state: &State, nodes: &NodeSet) -> String {
    format!("then fits on {}", list(nodes.ones().map(|id| state.index().name(id)).sorted()))
}

/// Whether a platform or an add-on manager owns a DaemonSet, and would undo an edit.
fn is_managed(daemon_set: &Workload) -> bool {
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
    match list(
        workload.template().spec.volumes.iter().filter(|volume| volume.empty_dir.is_some()).map(|volume| &volume.name),
    ) {
        none if none.is_empty() => proposal,
        scratch => Proposal {
            summary: format!("{LOSING} what its running pods keep in emptyDir {scratch}, {}", proposal.summary),
            ..proposal
        },
    }
}
