//! Cluster API's node groups, which describe their nodes in annotations and so can be judged at size zero.

use berth_model::api::{
    MachineDeployment, MachinePool, MachineSet, NodeStatus, ObjectMeta, annotation, label, resource,
};
use berth_model::{Cluster, Labels, Name, Quantity, ResourceList};

use crate::supply::NodeTemplate;

const DEFAULT_PODS: i64 = 110;

/// A group's id is `KIND/NAMESPACE/NAME`.
fn parts(id: &str) -> Option<(&str, &str, &str)> {
    let (kind, rest) = id.split_once('/')?;
    let (namespace, name) = rest.split_once('/')?;
    Some((kind, namespace, name))
}

/// Whether the group is, or owns, the owner of a node's Machine.
pub(super) fn owns(id: &str, namespace: Option<&Name>, owner: &str) -> bool {
    let Some((kind, own_namespace, name)) = parts(id) else { return false };
    // A MachineDeployment names its MachineSets after itself.
    let owner =
        if kind == "MachineDeployment" { owner.rsplit_once('-').map_or(owner, |(start, _)| start) } else { owner };
    owner == name && namespace.is_none_or(|namespace| namespace == own_namespace)
}

fn metadata<'a>(cluster: &'a Cluster, id: &str) -> Option<&'a ObjectMeta> {
    let (kind, namespace, name) = parts(id)?;
    let (namespace, name) = (&Name::from(namespace), &Name::from(name));
    match kind {
        "MachineDeployment" => Some(&cluster.get_in::<MachineDeployment>(namespace, name)?.metadata),
        "MachineSet" => Some(&cluster.get_in::<MachineSet>(namespace, name)?.metadata),
        "MachinePool" => Some(&cluster.get_in::<MachinePool>(namespace, name)?.metadata),
        _ => None,
    }
}

/// The node that the group's annotations describe. They must give CPU and memory.
pub(super) fn template(cluster: &Cluster, id: &str) -> Option<NodeTemplate> {
    let annotations = &metadata(cluster, id)?.annotations;
    let text = |key: &str| annotations.get(&[annotation::CAPACITY_PREFIX, key].concat());
    let amount = |key: &str| text(key)?.parse::<Quantity>().ok();

    let mut capacity = ResourceList::default();
    capacity.insert(resource::CPU, amount("cpu")?);
    capacity.insert(resource::MEMORY, amount("memory")?);
    capacity.insert(resource::PODS, amount("maxPods").unwrap_or(Quantity::from_value(DEFAULT_PODS)));
    let optional =
        [(Some(resource::EPHEMERAL_STORAGE.into()), "ephemeral-disk"), (text("gpu-type").cloned(), "gpu-count")];
    for (name, amount) in optional.into_iter().filter_map(|(name, key)| name.zip(amount(key))) {
        capacity.insert(name, amount);
    }

    let list = |key| text(key).into_iter().flat_map(|list| list.split(',')).map(str::trim);
    let usual = [(label::OS, "linux"), (label::ARCH, "amd64"), (label::HOSTNAME, "")];
    let mut labels = Labels::default();
    for (key, value) in usual.into_iter().chain(list("labels").filter_map(|pair| pair.split_once('='))) {
        labels.insert(key, value);
    }

    Some(NodeTemplate {
        labels,
        name_labels: vec![label::HOSTNAME.into()],
        taints: list("taints").filter_map(|taint| taint.parse().ok()).collect(),
        status: NodeStatus { allocatable: capacity.clone(), capacity, ..NodeStatus::default() },
        ..NodeTemplate::default()
    })
}
