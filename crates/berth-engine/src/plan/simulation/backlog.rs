//! The pods that wait outside the scheduler's queue, and are tried again only when that might help.

use std::collections::{BTreeMap, VecDeque};

use berth_model::{
    Cluster,
    api::{NodeSelector, PersistentVolume, PersistentVolumeClaim, Pod},
};
use itertools::Itertools;

use super::{Key, Simulation, key_of};
use crate::schedule::{Cycle, NodeId};

#[derive(Clone, Default)]
pub(super) struct Backlog {
    /// The pods that have been waiting from the start: the first of each run that is placed alike.
    leaders: Vec<Key>,
    /// The rest of each run, also of those in the queue.
    followers: BTreeMap<Key, VecDeque<Key>>,
    /// The replacements that only a new node can take, each with the affinity that it must meet.
    pub parked: Vec<(Key, NodeSelector)>,
}

impl Backlog {
    pub fn of(cluster: &Cluster) -> Self {
        let (waiting, mut backlog) =
            (cluster.all::<Pod>().filter(|pod| pod.is_unscheduled()).collect_vec(), Self::default());
        for run in waiting.chunk_by(|a, b| a.is_placed_like(b)) {
            backlog.leaders.push(key_of(run[0]));
            backlog.followers.insert(key_of(run[0]), run[1..].iter().map(|pod| key_of(pod)).collect());
        }
        backlog
    }

    /// Puts a pod, with its own followers, at the end of another's run.
    pub fn follow(&mut self, leader: Key, pod: Key) {
        let rest = self.followers.remove(&pod).unwrap_or_default();
        self.followers.entry(leader).or_default().extend([pod].into_iter().chain(rest));
    }

    /// The pod that now leads the run that `leader` has left.
    pub fn follower_of(&mut self, leader: &Key) -> Option<Key> {
        let mut rest = self.followers.remove(leader)?;
        let next = rest.pop_front()?;
        self.followers.insert(next.clone(), rest);
        Some(next)
    }
}

impl Simulation {
    /// Lets the pods that have been waiting from the start try again, as they would when room appears.
    pub fn retry_backlog(&mut self) {
        self.queue.splice(0..0, self.backlog.leaders.drain(..));
        self.react();
        let (ledger, queue) = (&self.ledger, std::mem::take(&mut self.queue));
        (self.queue, self.backlog.leaders) = queue.into_iter().partition(|key| ledger.story_of(key).is_some());
    }

    /// The same for new nodes. Most waiting pods fit none of them, and are spared a look at every other node.
    pub fn offer_to_backlog(&mut self, nodes: &[NodeId]) {
        let (hopeful, rest) = std::mem::take(&mut self.backlog.leaders).into_iter().partition(|key| {
            let Some(pod) = self.pod(key) else { return false };
            let is_selected = |node: &&NodeId| {
                let labels = self.state.node(**node).labels();
                pod.spec.node_selector.iter().all(|(key, value)| labels.get(key) == Some(value))
            };
            let mut candidates = nodes.iter().filter(is_selected).peekable();
            candidates.peek().is_some() && {
                let mut cycle = Cycle::new(&self.state, &pod);
                candidates.any(|node| cycle.fits(self.state.node(*node)))
            }
        });
        self.backlog.leaders = hopeful;
        let is_met = |(_, affinity): &mut (Key, NodeSelector)| {
            let reach = self.state.index().reaching(Some(affinity));
            nodes.iter().any(|id| reach.contains(*id))
        };
        self.queue.splice(0..0, self.backlog.parked.extract_if(.., is_met).map(|(key, _)| key));
        self.retry_backlog();
        self.backlog.leaders.extend::<Vec<_>>(rest);
    }

    /// The affinity of a volume that ties a replacement to nodes that are all cordoned or gone.
    pub(super) fn tether(&self, pod: &Pod) -> Option<NodeSelector> {
        let (state, cluster) = (&self.state, self.state.cluster());
        self.ledger.story_of(&key_of(pod))?;
        pod.claim_names().find_map(|name| {
            let claim =
                cluster.get_in::<PersistentVolumeClaim>(pod.namespace(), &name).filter(|claim| claim.is_bound())?;
            let volume = cluster.get::<PersistentVolume>(&claim.spec.volume_name)?;
            let affinity = volume.spec.node_affinity.required.as_ref().filter(|_| volume.migrated_disk().is_none())?;
            let is_closed =
                state.index().reaching(Some(affinity)).ones().all(|id| state.node(id).node.spec.unschedulable);
            is_closed.then(|| affinity.clone())
        })
    }
}
