//! What has happened to each pod, and to each workload's availability.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use berth_model::{
    Cluster, Kind, Name, ObjectRef,
    api::{PersistentVolume, PersistentVolumeClaim, Pod, PodDisruptionBudget},
};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Key, Seconds, key_of};
use crate::{
    plan::{Blocking, BlockingKind, Findings, Loss, Move, Outage, Stranded},
    schedule::State,
    words::list_all,
};

/// One of today's pods, and its line of replacements.
#[derive(Clone)]
pub(super) struct Story {
    pub pod: Arc<Pod>,
    /// Its latest replacement, unless that is still to be made.
    pub successor: Option<Key>,
    /// What its controller last waited for.
    pub hindrance: Option<String>,
    pub blocking: Option<Blocking>,
    /// Why it is not replaced.
    pub loss: Option<String>,
    pub preempted: bool,
}

#[derive(Clone, Default)]
struct Availability {
    ready: i64,
    down_since: Option<Seconds>,
    down_for: Option<Seconds>,
}

#[derive(Clone)]
pub(super) struct Ledger {
    stories: BTreeMap<Key, Story>,
    /// From each replacement to today's pod.
    origins: FxHashMap<Key, Key>,
    ready_today: Arc<FxHashMap<ObjectRef, usize>>,
    today: Cluster,
    blocked_nodes: BTreeSet<Name>,
    availability: BTreeMap<ObjectRef, Availability>,
}

/// The workload for which a ready pod is serving.
fn service_of(state: &State, pod: &Pod) -> Option<ObjectRef> {
    let is_service = |owner: &ObjectRef| !matches!(owner.kind, Kind::Job | Kind::CronJob | Kind::DaemonSet);
    pod.is_healthy().then(|| state.cluster().top_owner(pod)).flatten().filter(is_service)
}

impl Ledger {
    pub fn new(state: &State) -> Self {
        let mut ready_today = FxHashMap::default();
        for owner in state.cluster().all::<Pod>().filter_map(|pod| service_of(state, pod)) {
            *ready_today.entry(owner).or_default() += 1;
        }
        Self {
            stories: BTreeMap::new(),
            origins: FxHashMap::default(),
            ready_today: Arc::new(ready_today),
            today: state.cluster().clone(),
            blocked_nodes: BTreeSet::new(),
            availability: BTreeMap::new(),
        }
    }

    /// Whether some pod blocks a node.
    pub fn is_blocked(&self, node: &Name) -> bool {
        self.blocked_nodes.contains(node)
    }

    fn origin(&self, key: &Key) -> Key {
        self.origins.get(key).unwrap_or(key).clone()
    }

    fn as_today(&self, key: &Key) -> Option<&Arc<Pod>> {
        let (namespace, name) = self.origin(key);
        self.today.get_in::<Pod>(&namespace, &name)
    }

    /// Whether a pod, or the one that it replaces, is ready today.
    pub fn was_ready(&self, key: &Key) -> bool {
        self.as_today(key).is_some_and(|pod| pod.is_ready())
    }

    /// Records the loss of every pod so far that has the same controller as this one.
    pub fn lose_siblings(&mut self, pod: &Pod, message: &str) {
        let owner = |pod: &Pod| {
            pod.metadata.controller().map(|owner| (pod.namespace().clone(), owner.kind.clone(), owner.name.clone()))
        };
        let siblings = self.stories.values_mut().filter(|story| owner(&story.pod) == owner(pod));
        siblings.for_each(|story| story.loss = Some(message.into()));
    }

    /// The story that a pod is, or continues.
    pub fn story_of(&self, key: &Key) -> Option<&Story> {
        self.stories.get(&self.origin(key))
    }

    /// Starts a pod's story, unless it is part of one.
    pub fn open(&mut self, pod: &Arc<Pod>) {
        let pod = self.as_today(&key_of(pod)).unwrap_or(pod).clone();
        let new = || Story {
            pod: pod.clone(),
            successor: None,
            hindrance: None,
            blocking: None,
            loss: None,
            preempted: false,
        };
        self.stories.entry(self.origin(&key_of(&pod))).or_insert_with(new);
    }

    pub fn edit(&mut self, pod: &Pod, edit: impl FnOnce(&mut Story)) {
        if let Some(story) = self.stories.get_mut(&self.origin(&key_of(pod))) {
            edit(story);
        }
    }

    pub fn succeed(&mut self, pod: &Pod, successor: &Pod) {
        self.origins.insert(key_of(successor), self.origin(&key_of(pod)));
        self.edit(pod, |story| (story.successor, story.hindrance) = (Some(key_of(successor)), None));
    }

    /// Records that a pod blocks a node. Only the first time counts, since that is where a real run would stop.
    pub fn block(
        &mut self,
        state: &State,
        pod: &Pod,
        node: &Name,
        kind: BlockingKind,
        message: String,
        budgets: &[Arc<PodDisruptionBudget>],
    ) {
        if self.story_of(&key_of(pod)).is_some_and(|story| story.blocking.is_none()) {
            self.blocked_nodes.insert(node.clone());
        }
        self.edit(pod, |story| {
            story.blocking.get_or_insert_with(|| Blocking {
                pod: story.pod.metadata.qualified_name(),
                owner: state.cluster().top_owner(&story.pod),
                node: node.clone(),
                kind,
                budgets: budgets
                    .iter()
                    .map(|budget| ObjectRef::new(Kind::PodDisruptionBudget, &budget.metadata))
                    .collect(),
                message,
            });
        });
    }

    /// Counts a pod, if it is ready, as arriving (`delta` 1) or leaving (-1).
    pub fn count_readiness(&mut self, state: &State, pod: &Pod, delta: i64, now: Seconds) {
        let Some(owner) = service_of(state, pod) else { return };
        let ready = self.ready_today.get(&owner).and_then(|ready| i64::try_from(*ready).ok()).unwrap_or_default();
        let own = self.availability.entry(owner).or_insert(Availability { ready, ..Availability::default() });
        own.ready += delta;
        if own.ready == 0 {
            own.down_since = Some(now);
        } else if let Some(since) = own.down_since.take() {
            *own.down_for.get_or_insert(0) += now - since;
        }
    }

    /// The outcome, once nothing more will happen.
    pub fn findings(&self, state: &State, cause: impl Fn(&Pod) -> String) -> Findings {
        let mut findings = Findings::default();
        let mut causes = FxHashMap::default();
        // A pod without a node today has nothing to lose, but it can still come to block.
        findings.blockers = self.stories.values().filter_map(|story| story.blocking.clone()).collect();
        for story in self.stories.values().filter(|story| !story.pod.node_name.is_empty()) {
            let (pod, name) = (&story.pod, story.pod.metadata.qualified_name());
            findings.preempted.extend(story.preempted.then(|| name.clone()));
            let has_left = story.successor.is_some() || story.hindrance.is_some();
            let data = || local_data(state, pod).filter(|_| has_left);
            findings.lost.extend(story.loss.clone().or_else(data).map(|message| Loss {
                pod: name.clone(),
                node: pod.node_name.clone(),
                whole: story.loss.is_some(),
                message,
            }));

            let successor =
                story.successor.as_ref().map(|(namespace, name)| state.cluster().get_in::<Pod>(namespace, name));
            let stranded = match successor.flatten().filter(|_| story.loss.is_none()) {
                Some(new) if state.node_named(&new.node_name).is_some() => {
                    findings.moves.push(Move {
                        pod: name.clone(),
                        from: pod.node_name.clone(),
                        to: new.node_name.clone(),
                    });
                    None
                }
                Some(new) => {
                    let shape = (new.namespace(), &new.metadata.labels, &new.spec, new.claim_names().collect_vec());
                    Some(causes.entry(shape).or_insert_with(|| cause(new)).clone())
                }
                // A pod that has not ended is told as blocking.
                None => story.hindrance.clone().filter(|_| {
                    story.loss.is_none() && state.cluster().get_in::<Pod>(pod.namespace(), pod.name()).is_none()
                }),
            };
            findings.strandings.extend(stranded.map(|message| Stranded {
                pod: name,
                owner: state.cluster().top_owner(pod),
                node: pod.node_name.clone(),
                message,
                replacement: successor.flatten().cloned(),
            }));
        }
        findings.blocking_pods = findings.blockers.iter().map(|blocking| blocking.pod.clone()).sorted().collect();
        findings.stranded = findings.strandings.iter().map(|stranded| stranded.pod.clone()).sorted().collect();
        findings.end = (!findings.stranded.is_empty()).then(|| state.clone());
        findings.outages = self.outages().collect();
        findings
    }

    fn outages(&self) -> impl Iterator<Item = Outage> {
        let interrupted = self.availability.iter().filter(|(_, own)| own.down_since.or(own.down_for).is_some());
        interrupted.filter_map(|(object, own)| {
            let seconds = own.down_for.filter(|_| own.down_since.is_none());
            Some(Outage { object: object.clone(), replicas: *self.ready_today.get(object)?, seconds })
        })
    }
}

/// What a pod keeps on its node, as a clause.
fn local_data(state: &State, pod: &Pod) -> Option<String> {
    let cluster = state.cluster();
    let places = pod.spec.volumes.iter().filter_map(|volume| {
        let local = || {
            let claim = cluster.get_in::<PersistentVolumeClaim>(pod.namespace(), &pod.claim_name(volume)?)?;
            let bound = cluster.get::<PersistentVolume>(&claim.spec.volume_name)?;
            (bound.spec.local.is_some() || bound.spec.host_path.is_some())
                .then(|| format!("local volume {}", bound.name()))
        };
        (volume.empty_dir.as_ref().map(|_| format!("emptyDir {}", volume.name)))
            .or_else(|| volume.host_path.as_ref().map(|source| format!("hostPath {}", source.path)))
            .or_else(local)
    });
    let places = list_all(places);
    (!places.is_empty()).then(|| format!("what it keeps in {places} does not leave the node with it"))
}
