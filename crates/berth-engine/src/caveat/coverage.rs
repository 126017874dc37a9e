//! What the input lacks.

use berth_model::api::Pod;
use berth_model::{Cluster, Coverage, Kind, Need, Object, ObjectRef};
use itertools::Itertools;

use super::{Caveat, Caveats};
use crate::scope::Scope;

/// The caveats of an answer that depends on some kinds. Those of every other subject start from these.
pub fn of_kinds(cluster: &Cluster, kinds: impl IntoIterator<Item = Kind>) -> Caveats {
    // Whether the lack of a required kind in files matters is for each subject to tell.
    let required = kinds.into_iter().unique().filter(|kind| kind.need() == Need::Required);
    let mut caveats = Caveats::default();
    caveats.push_about(Caveat::Unreadable, required.filter(|kind| cluster.coverage(*kind) == Coverage::Unreadable));
    caveats
}

/// What the first gate and the third would need, and the input lacks. Manifests alone never claim to be a cluster.
pub(super) fn of_gates(caveats: &mut Caveats, cluster: &Cluster) {
    let is_stored = |object: &Object| object.metadata().is_stored();
    if cluster.listings().next().is_none()
        && !cluster.objects_of(Kind::Pod).chain(cluster.objects_of(Kind::Node)).any(is_stored)
    {
        return;
    }
    let is_first_format = cluster.is_first_format();
    let mut kinds = Kind::optional().filter(|kind| cluster.coverage(*kind) != Coverage::Present).collect_vec();
    for kind in [Kind::Namespace, Kind::LimitRange, Kind::ResourceQuota] {
        if cluster.coverage(kind) == Coverage::Unreadable {
            kinds.push(kind);
        }
    }
    if is_first_format || !kinds.is_empty() {
        caveats.push(Caveat::NotChecked { kinds, is_first_format });
    }
}

/// What the question leaves out, so that "nothing is waiting" is not taken for more than it says.
pub(super) fn of_waiting_pods(caveats: &mut Caveats, cluster: &Cluster, scope: &Scope, short: &[ObjectRef]) {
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
    caveats.push_about(Caveat::ShortOfPods, short.iter().cloned());
    let manifests =
        cluster.workloads().filter(|workload| scope.includes_workload(workload) && workload.is_from_manifest());
    caveats.push_about(Caveat::ManifestsNotPlaced, manifests.map(|workload| workload.reference()));
}
