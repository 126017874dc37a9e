//! What has happened to each pod, and to each owner's availability.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use berth_model::api::{PersistentVolume, PersistentVolumeClaim, Pod, Volume};
use berth_model::{Cluster, Name, OwnerRef, PodRef};
use rustc_hash::FxHashMap;

use super::{
    Block, Blocking, Hindrance, LocalData, Loss, Lost, Move, NeverReady, Outage, Outcome, Seconds, Strand, Stranded,
    Unplaced,
};
use crate::gates::StartFailure;
use crate::owner::{Owner, is_data_in_empty_dir};
use crate::schedule::State;

/// One of today's pods, and its line of replacements.
#[derive(Clone)]
pub(super) struct PodHistory {
    pub pod: Arc<Pod>,
    /// Its latest replacement, unless that is still to be made.
    pub replacement: Option<PodRef>,
    /// What its controller last waited for.
    pub hindrance: Option<Hindrance>,
    pub blocking: Option<Blocking>,
    /// Why it is not replaced.
    pub loss: Option<Loss>,
    pub is_preempted: bool,
    /// So far it has only made way for a pod that was waiting before, which is not the scenario's doing.
    pub is_bystander: bool,
}

#[derive(Clone, Default)]
struct Availability {
    ready: i64,
    down_since: Option<Seconds>,
    down_for: Option<Seconds>,
}

#[derive(Clone)]
pub(super) struct History {
    /// Only the pods to which something has happened.
    pods: BTreeMap<PodRef, PodHistory>,
    /// From each replacement to today's pod.
    origins: FxHashMap<PodRef, PodRef>,
    today: Cluster,
    /// The ready replicas of each owner, counted when its namespace is first touched.
    ready_today: Arc<FxHashMap<Name, OnceLock<FxHashMap<OwnerRef, usize>>>>,
    availability: BTreeMap<OwnerRef, Availability>,
    blocked_nodes: BTreeSet<Name>,
    /// Whether a pod that is not ready today, or its replacement, has been given a node.
    pub has_started_unready: bool,
}

/// The owner for which a pod is a ready replica.
fn served_by(cluster: &Cluster, pod: &Pod) -> Option<OwnerRef> {
    if pod.is_healthy() { Owner::served_by(cluster, pod) } else { None }
}

fn count_ready(today: &Cluster, namespace: &Name) -> FxHashMap<OwnerRef, usize> {
    let mut counts = FxHashMap::default();
    let healthy: Vec<_> = today.all_in::<Pod>(namespace).filter(|pod| pod.is_healthy()).collect();
    // Replicas are neighbours, so their owner is looked up once.
    for run in healthy
        .chunk_by(|a, b| Arc::ptr_eq(&a.spec, &b.spec) && a.metadata.owner_references == b.metadata.owner_references)
    {
        if let Some(owner) = served_by(today, run[0]) {
            *counts.entry(owner).or_default() += run.len();
        }
    }
    counts
}

impl History {
    pub fn new(state: &State) -> Self {
        let ready_today = state.pod_namespaces().map(|namespace| (namespace.clone(), OnceLock::new())).collect();
        Self {
            pods: BTreeMap::new(),
            origins: FxHashMap::default(),
            today: state.cluster().clone(),
            ready_today: Arc::new(ready_today),
            availability: BTreeMap::new(),
            blocked_nodes: BTreeSet::new(),
            has_started_unready: false,
        }
    }

    fn ready_today(&self, owner: &OwnerRef) -> Option<usize> {
        let counts = self.ready_today.get(&owner.namespace)?.get_or_init(|| count_ready(&self.today, &owner.namespace));
        counts.get(owner).copied()
    }

    /// The pods that something has happened to, as they are today.
    pub fn pods(&self) -> impl Iterator<Item = &Arc<Pod>> {
        self.pods.values().map(|history| &history.pod)
    }

    /// The cluster before the run.
    pub fn today(&self) -> &Cluster {
        &self.today
    }

    /// Whether some pod blocks a node.
    pub fn is_blocked(&self, node: &Name) -> bool {
        self.blocked_nodes.contains(node)
    }

    /// Today's pod that a pod is, or replaces.
    pub fn origin(&self, pod: &PodRef) -> PodRef {
        self.origins.get(pod).unwrap_or(pod).clone()
    }

    /// Whether a pod, or the one that it replaces, is ready today.
    pub fn was_ready(&self, pod: &PodRef) -> bool {
        self.today.pod(&self.origin(pod)).is_some_and(|pod| pod.is_ready())
    }

    /// The history that a pod has, or continues.
    pub fn of(&self, pod: &PodRef) -> Option<&PodHistory> {
        self.pods.get(&self.origin(pod))
    }

    /// Starts a pod's history, unless it is part of one.
    pub fn open(&mut self, pod: &Arc<Pod>) {
        let origin = self.origin(&pod.reference());
        let pod = self.today.pod(&origin).unwrap_or(pod);
        self.pods.entry(origin).or_insert_with(|| PodHistory {
            pod: pod.clone(),
            replacement: None,
            hindrance: None,
            blocking: None,
            loss: None,
            is_preempted: false,
            is_bystander: false,
        });
    }

    /// Changes a pod's history, if it has one.
    pub fn edit(&mut self, pod: &Pod, edit: impl FnOnce(&mut PodHistory)) {
        if let Some(history) = self.pods.get_mut(&self.origin(&pod.reference())) {
            edit(history);
        }
    }

    pub fn record_replacement(&mut self, pod: &Pod, replacement: &Pod) {
        self.origins.insert(replacement.reference(), self.origin(&pod.reference()));
        self.edit(pod, |history| {
            history.replacement = Some(replacement.reference());
            history.hindrance = None;
        });
    }

    /// Records the loss of every pod so far that has the same controller as this one.
    pub fn lose_siblings(&mut self, pod: &Pod, loss: &Loss) {
        let controller = |pod: &Pod| pod.metadata.controller().map(|owner| OwnerRef::new(pod.namespace(), owner));
        for history in self.pods.values_mut().filter(|history| controller(&history.pod) == controller(pod)) {
            history.loss = Some(loss.clone());
        }
    }

    /// Records that a pod blocks a node. Only the first time counts, since that is where a real run would stop.
    pub fn record_block(&mut self, pod: &Pod, node: &Name, block: Block) {
        let Some(history) = self.pods.get_mut(&self.origin(&pod.reference())) else { return };
        if history.blocking.is_none() {
            let (pod, owner) = (history.pod.reference(), self.today.owner_of(&history.pod));
            let blocking = history.blocking.insert(Blocking { pod, owner, node: node.clone(), block });
            if !blocking.is_accepted(&self.today) {
                self.blocked_nodes.insert(node.clone());
            }
        }
    }

    /// Counts a pod, if it is ready, as arriving (`delta` 1) or leaving (-1).
    pub fn count_readiness(&mut self, pod: &Pod, delta: i64, now: Seconds) {
        let Some(owner) = served_by(&self.today, pod) else { return };
        let ready = self.ready_today(&owner).and_then(|ready| i64::try_from(ready).ok()).unwrap_or_default();
        let availability = self.availability.entry(owner).or_insert(Availability { ready, ..Availability::default() });
        availability.ready += delta;
        if availability.ready == 0 {
            availability.down_since = Some(now);
        } else if let Some(since) = availability.down_since.take() {
            *availability.down_for.get_or_insert(0) += now - since;
        }
    }

    /// What has become of the pods, once nothing more will happen in `end`.
    pub fn outcome(&self, end: &Arc<State>, unstarted: &BTreeMap<PodRef, StartFailure>) -> Outcome {
        let mut outcome = Outcome {
            blocking: self.pods.values().filter_map(|history| history.blocking.clone()).collect(),
            outages: self.outages(),
            relies_on_unready: self.has_started_unready,
            work: self.pods.len(),
            ..Outcome::default()
        };
        if self.pods.values().any(|history| history.is_bystander) {
            let touched = self.pods.values().filter(|history| !history.is_bystander);
            let owners: BTreeSet<_> = touched.map(|history| self.today.owner_of(&history.pod)).collect();
            outcome.outages.retain(|outage| owners.contains(&outage.owner));
        }
        // A pod without a node today has nothing to lose, although it can come to block.
        for history in self.pods.values().filter(|history| !history.pod.node_name.is_empty() && !history.is_bystander) {
            history.add_losses_to(&mut outcome, &self.today, end.cluster());
            if history.loss.is_none() {
                history.add_fate_to(&mut outcome, end, unstarted);
            }
        }
        outcome
    }

    fn outages(&self) -> Vec<Outage> {
        let mut outages = Vec::new();
        for (owner, availability) in &self.availability {
            let seconds = match (availability.down_since, availability.down_for) {
                (None, None) => continue,
                (None, Some(seconds)) => Some(seconds),
                (Some(_), _) => None,
            };
            if let Some(replicas) = self.ready_today(owner) {
                outages.push(Outage { owner: owner.clone(), replicas, seconds });
            }
        }
        outages
    }
}

impl PodHistory {
    fn add_losses_to(&self, outcome: &mut Outcome, today: &Cluster, end: &Cluster) {
        let (pod, mut losses) = (&self.pod, Vec::from_iter(self.loss.clone()));
        if self.is_preempted {
            outcome.preempted.push(pod.reference());
        }
        let has_left =
            self.replacement.is_some() || self.hindrance.as_ref().is_some_and(|hindrance| !hindrance.is_of_outage());
        let data: Vec<_> = pod.spec.volumes.iter().filter_map(|volume| local_data(end, pod, volume)).collect();
        if has_left && self.loss.is_none() && !data.is_empty() {
            losses.push(Loss::Data(data));
        }
        for claim in pod.claim_names().filter_map(|name| today.get_in::<PersistentVolumeClaim>(pod.namespace(), &name))
        {
            if claim.metadata.is_terminating() && (has_left || self.loss.is_some()) {
                losses
                    .push(Loss::Claim(claim.clone(), today.get::<PersistentVolume>(&claim.spec.volume_name).cloned()));
            }
        }
        outcome.lost.extend(losses.into_iter().map(|loss| Lost {
            pod: pod.reference(),
            node: pod.node_name.clone(),
            loss,
        }));
    }

    fn add_fate_to(&self, outcome: &mut Outcome, end: &Arc<State>, unstarted: &BTreeMap<PodRef, StartFailure>) {
        let (cluster, pod, node) = (end.cluster(), self.pod.reference(), self.pod.node_name.clone());
        let replacement = self.replacement.as_ref().and_then(|replacement| cluster.pod(replacement));
        let strand = match (replacement, &self.hindrance) {
            (Some(new), _) if end.node_named(&new.node_name).is_some() => {
                // A pod that is down today loses nothing.
                if let Some(failure) = unstarted.get(&new.reference())
                    && self.pod.is_ready()
                {
                    let (owner, replacement, failure) = (cluster.owner_of(&self.pod), new.clone(), failure.clone());
                    outcome.never_ready.push(NeverReady {
                        pod: pod.clone(),
                        owner,
                        node: node.clone(),
                        replacement,
                        failure,
                    });
                }
                return outcome.moves.push(Move { pod, from: node, to: new.node_name.clone() });
            }
            (Some(new), _) if new.is_manifest() => Strand::Refused(Unplaced { state: end.clone(), pod: new.clone() }),
            (Some(new), _) => Strand::NoNode(Unplaced { state: end.clone(), pod: new.clone() }),
            (None, Some(hindrance)) if hindrance.is_of_outage() || cluster.pod(&pod).is_none() => {
                Strand::NotReplaced(hindrance.clone())
            }
            // A pod that has not ended is told as blocking.
            (None, _) => return,
        };
        outcome.stranded.push(Stranded { pod, owner: cluster.owner_of(&self.pod), node, strand });
    }
}

fn local_data(cluster: &Cluster, pod: &Pod, volume: &Volume) -> Option<LocalData> {
    if is_data_in_empty_dir(pod, volume) {
        return Some(LocalData::EmptyDir(volume.name.clone()));
    }
    if let Some(source) = &volume.host_path {
        return Some(LocalData::HostPath(source.path.clone()));
    }
    let claim = cluster.get_in::<PersistentVolumeClaim>(pod.namespace(), &pod.claim_name(volume)?)?;
    let bound = cluster.get::<PersistentVolume>(&claim.spec.volume_name)?;
    let is_local = bound.spec.local.is_some() || bound.spec.host_path.is_some();
    if is_local { Some(LocalData::Volume(bound.name().clone())) } else { None }
}
