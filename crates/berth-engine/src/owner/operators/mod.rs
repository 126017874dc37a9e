//! The operators that berth knows, one a file. None of them was run: all of this follows their sources.

mod cloud_native_pg;
mod conduct;
mod eck;
mod facts;
mod kubevirt;
mod longhorn;
mod prometheus;
mod rook;
mod strimzi;
mod tigera;
mod zalando;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use berth_model::api::{LabelSelector, Pod};
use berth_model::{Cluster, Labels, Name, ObjectRef, OwnerRef};
use conduct::{Conduct, Scene};
pub use facts::{Act, Adjustment, Assumption, Effect, Measure, Obstacle, Price, Response, SWITCHOVER_SECONDS};

use crate::schedule::State;

/// Declares each operator once, so that none can be missing from `ALL`.
macro_rules! known_operators {
    ($($name:ident => $conduct:path,)*) => {
        /// An operator that berth knows.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[allow(missing_docs, reason = "named as their projects")]
        pub enum KnownOperator {
            $($name,)*
        }

        impl KnownOperator {
            /// Every one.
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            fn conduct(self) -> &'static dyn Conduct {
                match self {
                    $(Self::$name => &$conduct,)*
                }
            }
        }
    };
}

known_operators! {
    CloudNativePg => cloud_native_pg::CloudNativePg,
    Eck => eck::Eck,
    KubeVirt => kubevirt::KubeVirtOperator,
    Longhorn => longhorn::Longhorn,
    Prometheus => prometheus::Prometheus,
    Rook => rook::Rook,
    Strimzi => strimzi::Strimzi,
    Tigera => tigera::Tigera,
    Zalando => zalando::Zalando,
}

impl KnownOperator {
    /// The one that runs a pod.
    pub fn of(pod: &Pod) -> Option<Self> {
        Self::ALL.iter().copied().find(|operator| operator.conduct().runs(pod))
    }

    /// Whether a webhook on evictions is an operator's, so that berth knows what it will say.
    pub fn has_webhook(name: &str) -> bool {
        Self::ALL.iter().any(|operator| operator.conduct().webhook() == Some(name))
    }

    pub(super) fn maker_of(object: &ObjectRef, labels: &Labels) -> Option<OwnerRef> {
        Self::ALL.iter().find_map(|operator| operator.conduct().maker_of(object, labels))
    }

    /// Whether its pods belong to their nodes, so that none is replaced elsewhere.
    pub(super) fn has_pod_on_each_node(self) -> bool {
        self == Self::Longhorn
    }

    /// The custom resource that one of its pods belongs to.
    pub fn resource(self, cluster: &Cluster, pod: &Pod) -> Option<OwnerRef> {
        self.conduct().resource(cluster, pod)
    }

    /// Whether only one of a database's instances may be down at a time.
    pub fn spares_one_instance(self) -> bool {
        self.conduct().spares_one_instance()
    }

    /// Whether one of its pods can leave only once another has taken over from it.
    pub fn is_primary(self, pod: &Pod) -> bool {
        self.conduct().is_primary(pod)
    }

    /// Whether a pod's replacement is meant to wait until its node is back.
    pub fn waits_for_node(self, state: &State, pod: &Pod) -> bool {
        self.conduct().waits_for_node(state, pod)
    }

    /// Whether it starts one of its pods again once that has ended.
    pub fn replaces(self, cluster: &Cluster, pod: &Pod) -> bool {
        self.conduct().replaces(cluster, pod)
    }

    pub(super) fn is_scratch(self, volume: &str) -> bool {
        self.conduct().is_scratch(volume)
    }

    /// What a rehearsal takes for granted when it moves one of its pods.
    pub fn assumption(self, state: &State, pod: &Pod) -> Option<Assumption> {
        self.conduct().assumption(state, pod)
    }

    /// What might let one of its pods go.
    pub fn adjustments(self, state: &State, pod: &Arc<Pod>) -> Vec<Adjustment> {
        let resource = self.resource(state.cluster(), pod);
        resource.map(|resource| self.conduct().adjustments(state, pod, &resource)).unwrap_or_default()
    }
}

/// The time that a pod takes to end, at most. Some operators set a grace period far above that.
pub fn seconds_to_end(pod: &Pod) -> u64 {
    KnownOperator::of(pod).map_or(pod.spec.grace_seconds(), |operator| operator.conduct().seconds_to_end(pod))
}

/// The operators of one cluster.
pub struct Operators {
    today: Cluster,
    /// The namespaces in which each has pods of its own. They are looked for when they are first needed.
    homes: OnceLock<BTreeMap<KnownOperator, BTreeSet<Name>>>,
}

impl Operators {
    /// Those of a cluster in which the drain has not begun.
    pub fn of(today: &Cluster) -> Self {
        Self { today: today.clone(), homes: OnceLock::new() }
    }

    /// Whether a pod's operator has a say even where no budget refuses the eviction.
    pub fn intercepts(&self, state: &State, pod: &Pod) -> bool {
        KnownOperator::of(pod)
            .is_some_and(|operator| operator.conduct().intercepts(Scene { state, today: &self.today }, pod))
    }

    /// What a pod's operator does once the pod's node is cordoned.
    pub fn respond(&self, state: &State, pod: &Arc<Pod>) -> Option<Response> {
        let operator = KnownOperator::of(pod)?;
        let response = operator.conduct().respond(Scene { state, today: &self.today }, pod)?;
        if matches!(response, Response::Acts(..))
            && let Some(pods) = self.pods_if_down(state, operator)
        {
            return Some(Response::Waits(Obstacle::OperatorDown(pods)));
        }
        Some(response)
    }

    /// For a primary whose replicas are all on cordoned nodes: one on `nodes` that could move, and then take over.
    pub fn replica_to_move_first(&self, state: &State, pod: &Arc<Pod>, nodes: &[Name]) -> Option<Arc<Pod>> {
        let Response::Waits(Obstacle::NoSuccessor(replicas)) = self.respond(state, pod)? else { return None };
        replicas.into_iter().find(|replica| nodes.contains(&replica.node_name))
    }

    /// An operator of which the input shows no pod is taken to be running.
    fn pods_if_down(&self, state: &State, operator: KnownOperator) -> Option<Vec<Arc<Pod>>> {
        let mut pods = Vec::new();
        for namespace in self.homes.get_or_init(|| self.find_homes()).get(&operator)? {
            for (key, value) in operator.conduct().own_labels() {
                let match_labels = [((*key).into(), (*value).into())].into_iter().collect();
                pods.extend(
                    state.select_pods(namespace, &LabelSelector { match_labels, ..LabelSelector::default() }).cloned(),
                );
            }
        }
        if pods.iter().any(|pod| pod.is_healthy()) { None } else { Some(pods) }
    }

    fn find_homes(&self) -> BTreeMap<KnownOperator, BTreeSet<Name>> {
        let mut homes = BTreeMap::<_, BTreeSet<_>>::new();
        let of_pods = self.today.all::<Pod>().map(|pod| (pod.namespace(), &pod.metadata.labels));
        // One that is scaled to zero has no pod.
        let of_templates =
            self.today.workloads().map(|found| (&found.metadata.namespace, &found.template().metadata.labels));
        for (namespace, labels) in of_pods.chain(of_templates) {
            for &operator in KnownOperator::ALL {
                if operator.conduct().own_labels().iter().any(|(key, value)| conduct::has_label(labels, key, value)) {
                    homes.entry(operator).or_default().insert(namespace.clone());
                }
            }
        }
        homes
    }
}
