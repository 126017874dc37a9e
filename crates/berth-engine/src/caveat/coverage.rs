//! What the input lacks.

use berth_model::{Cluster, Coverage, Kind, Need, api::Pod};
use itertools::Itertools;

use super::{Caveat, Caveats};
use crate::scope::Scope;

/// The caveats of an answer that depends on some kinds. Those of every other subject start from these.
pub fn of_kinds(cluster: &Cluster, kinds: impl IntoIterator<Item = Kind>) -> Caveats {
    let (mut unreadable, mut unchecked) = (Vec::new(), Vec::new());
    for kind in kinds.into_iter().unique() {
        match (kind.need(), cluster.coverage(kind)) {
            (Need::Required, Coverage::Unreadable) => unreadable.push(kind),
            (Need::Optional, Coverage::Unreadable | Coverage::Absent) => unchecked.push(kind),
            // Whether the lack of a required kind in files matters is for each subject to tell.
            (_, Coverage::Present) | (Need::Required, Coverage::Absent) => {}
        }
    }
    let mut caveats = Caveats::default();
    caveats.push_about(Caveat::Unreadable, unreadable);
    caveats.push_about(Caveat::NotChecked, unchecked);
    caveats
}

/// What the question leaves out, so that "nothing is waiting" is not taken for more than it says.
pub(super) fn of_waiting_pods(caveats: &mut Caveats, cluster: &Cluster, scope: &Scope) {
    match cluster.coverage(Kind::Pod) {
        Coverage::Present => {}
        Coverage::Absent => caveats.push(Caveat::NoPods),
        Coverage::Unreadable => caveats.push(Caveat::PodsUnreadable),
    }
    let elsewhere =
        cluster.all::<Pod>().filter(|pod| pod.is_unscheduled() && !scope.includes_namespace(pod.namespace())).count();
    if elsewhere > 0 {
        caveats.push(Caveat::WaitingElsewhere(elsewhere));
    }
    let manifests =
        cluster.workloads().filter(|workload| scope.includes_workload(workload) && workload.is_from_manifest());
    caveats.push_about(Caveat::ManifestsNotPlaced, manifests.map(|workload| workload.reference()));
}
