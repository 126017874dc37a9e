//! From what the user accepts to the objects that a plan can name.

use berth_engine::owner::names_of;
use berth_model::api::Pod;
use berth_model::{Cluster, Kind, Object, OwnerRef};
use itertools::Itertools;

/// The pods, owners and budgets that `NAMESPACE/POD`, `KIND/NAME` or `KIND/NAMESPACE/NAME` can stand for.
pub fn named_by(cluster: &Cluster, argument: &str) -> Vec<OwnerRef> {
    let has_kind = |object: &OwnerRef, word: &str| {
        Kind::from_argument(word).is_some_and(|kind| object.kind == kind)
            || object.kind.name().eq_ignore_ascii_case(word)
    };
    let parts = argument.split('/').collect_vec();
    let is_named = |object: &OwnerRef| match parts[..] {
        [first, name] => {
            object.name == name && (has_kind(object, first) || (object.kind == Kind::Pod && object.namespace == first))
        }
        [kind, namespace, name] => object.name == name && object.namespace == namespace && has_kind(object, kind),
        _ => false,
    };
    let of_pods = cluster.all::<Pod>().flat_map(|pod| names_of(cluster, pod));
    let workloads = cluster.workloads().map(|workload| workload.reference());
    let others =
        cluster.objects_of(Kind::PodDisruptionBudget).map(Object::reference).chain(workloads).map(OwnerRef::from);
    of_pods.chain(others).filter(is_named).unique().collect()
}
