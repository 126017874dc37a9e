//! What the pods of today show about their successors: which templates are broken, and on what machines they run.

use std::collections::BTreeSet;
use std::sync::Arc;

use berth_model::api::{Pod, Waiting, label};
use berth_model::{Cluster, Labels, Name, OwnerRef};
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::schedule::State;

/// The waiting reasons of a container that was tried and has failed, beside those of [`FailingContainer::is_of_setup`].
const CRASHES: &[&str] = &["CrashLoopBackOff", "CreateContainerError", "RunContainerError"];
const OF_SETUP: &[&str] =
    &["CreateContainerConfigError", "ErrImageNeverPull", "ErrImagePull", "ImagePullBackOff", "InvalidImageName"];

/// That of a container whose volumes are not there yet.
const CREATING: &str = "ContainerCreating";

/// The labels of a node that an image must agree with.
const MACHINE_LABELS: [&str; 2] = [label::OS, label::ARCH];

/// A container that does not run.
#[derive(Clone, Debug)]
pub struct FailingContainer {
    /// Its pod.
    pub pod: Arc<Pod>,
    /// Its name.
    pub container: Name,
    /// What the kubelet says.
    pub waiting: Waiting,
}

impl FailingContainer {
    /// The first of a pod, if it has any.
    pub fn of(state: &State, pod: &Arc<Pod>) -> Option<Self> {
        if !pod.is_active() || pod.is_ready() {
            return None;
        }
        if let Some(said) = state.evidence().about_start(pod)
            && said.is_of_missing_secret()
        {
            let waiting = Waiting { reason: CREATING.into(), message: said.0.clone() };
            return Some(Self { pod: pod.clone(), container: pod.spec.all_containers().next()?.name.clone(), waiting });
        }
        pod.status.containers().find_map(|status| {
            let waiting = status.state.waiting.as_ref()?;
            let has_failed = CRASHES.iter().chain(OF_SETUP).any(|reason| waiting.reason == *reason);
            if has_failed {
                Some(Self { pod: pod.clone(), container: status.name.clone(), waiting: waiting.clone() })
            } else {
                None
            }
        })
    }

    /// Whether it lacks its image or its configuration, so that a fresh start would not help.
    pub fn is_of_setup(&self) -> bool {
        self.waiting.reason == CREATING || OF_SETUP.contains(&self.waiting.reason.as_str())
    }
}

/// An owner, and the hash of one of its templates.
type Revision = (OwnerRef, Name);

/// It is nearly empty for a healthy cluster with one kind of machine.
#[derive(Debug, Default)]
pub struct TrackRecord {
    /// The templates of which no pod is ready.
    broken: FxHashMap<Revision, FailingContainer>,
    /// Those whose older pods run, and whose newest cannot be set up.
    failing_lately: FxHashMap<Revision, FailingContainer>,
    /// The labels and values of the nodes on which each owner has ready pods.
    machines: FxHashMap<OwnerRef, BTreeSet<(&'static str, Name)>>,
}

fn revision_of(cluster: &Cluster, pod: &Pod) -> Option<Revision> {
    let hash = pod.revision()?.clone();
    Some((cluster.owner_of(pod), hash))
}

fn is_mixed(state: &State) -> bool {
    MACHINE_LABELS.iter().any(|key| state.index().topology(key).domains.len() > 1)
}

impl TrackRecord {
    /// That of some pods.
    pub fn of<'a>(state: &State, pods: impl IntoIterator<Item = &'a Arc<Pod>>) -> Self {
        Self::new(state, pods, is_mixed(state))
    }

    /// That of every pod.
    pub fn of_all(state: &State) -> Self {
        if is_mixed(state) {
            return Self::new(state, state.cluster().all::<Pod>(), true);
        }
        // With one kind of machine, a ready pod matters only beside a failing one.
        let failing =
            state.unhealthy_or_unplaced_pods().into_iter().filter(|pod| FailingContainer::of(state, pod).is_some());
        let namespaces = failing.map(|pod| pod.namespace()).dedup();
        Self::new(state, namespaces.flat_map(|namespace| state.cluster().all_in::<Pod>(namespace)), false)
    }

    /// That of all pods, if a node with these labels brings the cluster a new architecture or operating system.
    pub(crate) fn before<'a>(state: &State, coming: impl IntoIterator<Item = &'a Labels>) -> Option<Self> {
        let is_new = |labels: &Labels| {
            MACHINE_LABELS
                .iter()
                .any(|key| labels.get(key).is_some_and(|value| state.index().topology(key).members(value).is_empty()))
        };
        coming.into_iter().any(is_new).then(|| Self::new(state, state.cluster().all::<Pod>(), true))
    }

    fn new<'a>(state: &State, pods: impl IntoIterator<Item = &'a Arc<Pod>>, is_mixed: bool) -> Self {
        let (cluster, mut record) = (state.cluster(), Self::default());
        let pods = pods.into_iter().filter(|pod| pod.metadata.is_stored()).collect_vec();
        let failing = pods.iter().filter_map(|pod| FailingContainer::of(state, pod));
        for failing in failing.sorted_by_key(|failing| failing.pod.metadata.creation_timestamp) {
            if let Some(revision) = revision_of(cluster, &failing.pod) {
                record.broken.insert(revision, failing);
            }
        }
        if record.broken.is_empty() && !is_mixed {
            return record;
        }
        for pod in pods.into_iter().filter(|pod| pod.is_ready()) {
            record.note_ready(cluster, pod);
            if is_mixed && let Some(node) = state.node_named(&pod.node_name) {
                let machine = MACHINE_LABELS.into_iter().filter_map(|key| Some((key, node.labels().get(key)?.clone())));
                record.machines.entry(cluster.owner_of(pod)).or_default().extend(machine);
            }
        }
        record
    }

    fn note_ready(&mut self, cluster: &Cluster, pod: &Pod) {
        let Some(revision) = revision_of(cluster, pod) else { return };
        let Some(failing) = self.broken.remove(&revision).or_else(|| self.failing_lately.remove(&revision)) else {
            return;
        };
        if failing.is_of_setup() && failing.pod.metadata.creation_timestamp > pod.metadata.creation_timestamp {
            self.failing_lately.insert(revision, failing);
        }
    }

    /// The pod that shows a new pod's template to be broken.
    pub fn broken_like(&self, cluster: &Cluster, pod: &Pod) -> Option<&FailingContainer> {
        if self.broken.is_empty() { None } else { self.broken.get(&revision_of(cluster, pod)?) }
    }

    /// The newest pod of a pod's template, if that cannot be set up although older ones run.
    pub fn failing_lately_like(&self, cluster: &Cluster, pod: &Pod) -> Option<&FailingContainer> {
        if self.failing_lately.is_empty() { None } else { self.failing_lately.get(&revision_of(cluster, pod)?) }
    }

    pub(super) fn has_run(&self, cluster: &Cluster, pod: &Pod) -> bool {
        self.machines.contains_key(&cluster.owner_of(pod))
    }

    /// A value of a node's label with which a pod's owner runs, if it is not known to run with `value` too.
    pub fn other_than(&self, cluster: &Cluster, pod: &Pod, key: &str, value: &Name) -> Option<&Name> {
        if self.machines.is_empty() {
            return None;
        }
        let known = self.machines.get(&cluster.owner_of(pod))?.iter().filter(|(known, _)| *known == key);
        let values = known.map(|(_, value)| value).collect_vec();
        if values.contains(&value) { None } else { values.first().copied() }
    }
}
