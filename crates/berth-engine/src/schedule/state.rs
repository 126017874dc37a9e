//! A cluster as the scheduler sees it.

use std::ops::{Add, Sub};
use std::sync::{Arc, OnceLock};

use berth_model::admission::{self, Replica};
use berth_model::api::{
    CsiNode, LabelSelector, Node, NodeSpec, Pod, PodDisruptionBudget, ResourceQuota, ResourceSlice, Taint,
    VolumeAttachment, Workload,
};
use berth_model::{Change, Cluster, Kind, Misfit, Name, Object, ObjectRef, Quantity};
use itertools::Itertools;

use super::budget_index::BudgetIndex;
use super::devices::{self, DeviceIndex};
use super::pod_index::PodIndex;
use super::quota_index::QuotaIndex;
use super::{Cohort, Evidence, NodeId, NodeIndex, NodeInfo, NodeSet, Placed, probed};

/// A [`Cluster`] with the indexes that the filters need, kept right as pods come and go.
///
/// A clone is a cheap fork: each part is copied only when it changes.
#[derive(Clone, Debug)]
pub struct State {
    cluster: Cluster,
    nodes: Arc<Vec<Arc<NodeInfo>>>,
    index: Arc<NodeIndex>,
    pods: PodIndex,
    /// The pods that hold no place: waiting, finished, or on a node that is gone. Their `node` means nothing.
    unplaced: PodIndex,
    cordoned: NodeSet,
    /// The nodes that may have come to take more pods since someone last asked.
    changed: NodeSet,
    /// Built when it is first needed.
    budgets: Arc<OnceLock<BudgetIndex>>,
    quotas: QuotaIndex,
    devices: DeviceIndex,
    /// That of the cluster as it was read.
    evidence: Arc<Evidence>,
}

impl State {
    /// Indexes a cluster.
    pub fn new(cluster: &Cluster) -> Self {
        let nodes: Vec<_> = cluster.all::<Node>().cloned().collect();
        let info = |(id, node): (NodeId, &Arc<Node>)| {
            Arc::new(NodeInfo::new(id, node.clone(), cluster.get::<CsiNode>(node.name()).cloned(), cluster.features()))
        };
        let mut state = Self {
            cluster: cluster.clone(),
            nodes: Arc::new(nodes.iter().enumerate().map(info).collect()),
            cordoned: nodes.iter().positions(|node| node.spec.unschedulable).collect(),
            changed: (0..nodes.len()).collect(),
            budgets: Arc::default(),
            quotas: QuotaIndex::new(cluster),
            devices: DeviceIndex::default(),
            evidence: Arc::new(Evidence::new(cluster)),
            index: Arc::new(NodeIndex::new(nodes)),
            pods: PodIndex::default(),
            unplaced: PodIndex::default(),
        };
        for attachment in cluster.all::<VolumeAttachment>() {
            if let Some(node) = state.node_mut(&attachment.spec.node_name) {
                node.attachments.push(attachment.clone());
            }
        }
        cluster.all::<Pod>().for_each(|pod| state.index_pod(pod));
        state
    }

    /// The objects.
    pub fn cluster(&self) -> &Cluster {
        &self.cluster
    }

    /// Every node.
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = &NodeInfo> {
        self.nodes.iter().map(Arc::as_ref)
    }

    /// One node.
    pub fn node(&self, id: NodeId) -> &NodeInfo {
        &self.nodes[id]
    }

    /// The node of this name.
    pub fn node_named(&self, name: &str) -> Option<&NodeInfo> {
        self.index.id(name).map(|id| self.node(id))
    }

    /// The nodes by name and label.
    pub fn index(&self) -> &Arc<NodeIndex> {
        &self.index
    }

    /// The pods that are on nodes.
    pub fn pods(&self) -> &PodIndex {
        &self.pods
    }

    /// Every pod of a namespace that a selector matches, with or without a place.
    pub fn select_pods<'a>(&'a self, namespace: &Name, selector: &LabelSelector) -> impl Iterator<Item = &'a Arc<Pod>> {
        self.select_cohorts(namespace, selector).flat_map(|cohort| &cohort.members).map(|placed| &placed.pod)
    }

    /// The same, by cohort.
    pub fn select_cohorts<'a>(
        &'a self,
        namespace: &Name,
        selector: &LabelSelector,
    ) -> impl Iterator<Item = &'a Arc<Cohort>> {
        self.pods.select_cohorts(namespace, selector).chain(self.unplaced.select_cohorts(namespace, selector))
    }

    /// The pods that are not healthy or hold no place, by name. Most pods are neither, and are not looked at.
    pub fn unhealthy_or_unplaced_pods(&self) -> Vec<&Arc<Pod>> {
        let troubled = self.pods.cohorts().filter(|cohort| cohort.healthy < cohort.members.len());
        let unhealthy = troubled.flat_map(|cohort| &cohort.members).filter(|placed| !placed.pod.is_healthy());
        let unplaced = self.unplaced.cohorts().flat_map(|cohort| &cohort.members);
        unhealthy.chain(unplaced).map(|placed| &placed.pod).sorted_by_key(|pod| pod.key()).collect()
    }

    /// The namespaces that have, or have had, a pod. One may be named twice.
    pub fn pod_namespaces(&self) -> impl Iterator<Item = &Name> {
        self.pods.namespaces().chain(self.unplaced.namespaces())
    }

    /// The budgets that select a pod.
    pub fn budgets_of(&self, pod: &Pod) -> impl Iterator<Item = &Arc<PodDisruptionBudget>> + use<'_> {
        self.budgets.get_or_init(|| BudgetIndex::new(&self.cluster)).selecting(pod)
    }

    /// How much the pods use of one key of a quota.
    pub fn quota_used(&self, quota: &ResourceQuota, key: &Name) -> Quantity {
        self.quotas.used(quota, key)
    }

    /// The ResourceSlices that are tied to one node.
    pub fn slices_of(&self, node: &Name) -> &[Arc<ResourceSlice>] {
        self.devices.local_slices(&self.cluster, node)
    }

    /// Publishes more devices.
    pub fn add_slice(&mut self, slice: ResourceSlice) {
        self.cluster.insert(slice);
        self.devices.forget_slices();
    }

    pub(super) fn devices(&self) -> &DeviceIndex {
        &self.devices
    }

    /// What the cluster has said of its own troubles.
    pub fn evidence(&self) -> &Evidence {
        &self.evidence
    }

    /// Whether a pod is terminating on a node whose kubelet will not confirm its end.
    pub fn is_held_by_node(&self, pod: &Pod) -> bool {
        let is_node_down = || self.node_named(&pod.node_name).is_some_and(|node| node.node.is_unready());
        pod.metadata.is_terminating() && !pod.is_finished() && is_node_down()
    }

    /// It may have another length than other sets.
    pub(super) fn cordoned(&self) -> &NodeSet {
        &self.cordoned
    }

    /// The nodes that have lost a pod since the last call, or are new or edited.
    pub(crate) fn take_changed(&mut self) -> Vec<NodeId> {
        let changed = self.changed.ones().filter(|id| *id < self.nodes.len()).collect();
        self.changed.clear();
        changed
    }

    fn index_cordon(&mut self, id: NodeId) {
        self.changed.grow_and_insert(id);
        self.cordoned.grow(id + 1);
        self.cordoned.set(id, self.nodes.get(id).is_some_and(|info| info.node.spec.unschedulable));
    }

    /// Cordons a node, with the taint that the node controller then adds.
    pub fn cordon(&mut self, id: NodeId) {
        self.edit_node(&self.node(id).name().clone(), |spec| {
            spec.unschedulable = true;
            if !spec.taints.contains(&Taint::CORDON) {
                spec.taints.push(Taint::CORDON);
            }
        });
    }

    /// Changes a node's taints or cordon.
    pub fn edit_node(&mut self, name: &str, edit: impl FnOnce(&mut NodeSpec)) {
        let Some(info) = self.node_mut(name) else { return };
        edit(&mut Arc::make_mut(&mut info.node).spec);
        let (id, node) = (info.id, info.node.clone());
        self.cluster.insert(Object::Node(node));
        self.index_cordon(id);
    }

    /// Supposes that a node is ready again.
    pub fn revive_node(&mut self, name: &str) {
        let Some(info) = self.node_mut(name) else { return };
        Arc::make_mut(&mut info.node).status.conditions.clear();
        self.edit_node(name, |spec| {
            spec.taints.retain(|taint| ![Taint::NOT_READY, Taint::UNREACHABLE].contains(&taint.key.as_str()));
        });
    }

    /// Changes anything of a node but its name.
    pub fn update_node(&mut self, name: &str, edit: impl FnOnce(&mut Node)) {
        if let Some(mut node) = self.node_named(name).map(|info| Node::clone(&info.node)) {
            edit(&mut node);
            self.replace_node(node);
        }
    }

    /// Changes objects on which no index depends: any but nodes, pods, attachments, budgets, quotas and slices.
    pub fn edit_unindexed(&mut self, edit: impl FnOnce(&mut Cluster)) {
        edit(&mut self.cluster);
    }

    /// The same, with a node to look at.
    pub(super) fn edit_beside(&mut self, node: NodeId, edit: impl FnOnce(&mut Cluster, &NodeInfo)) {
        edit(&mut self.cluster, &self.nodes[node]);
    }

    /// Makes a change, with what the volume and node controllers would do about it.
    pub fn apply(&mut self, change: &Change) -> Result<(), Misfit> {
        let (reference, mut changed) = (change.object(), self.cluster.clone());
        let look_up =
            |cluster: &Cluster| cluster.object(reference.kind, &reference.namespace, &reference.name).cloned();
        change.apply(&mut changed)?;
        if reference.kind == Kind::PodDisruptionBudget {
            self.budgets = Arc::default();
        }
        match (look_up(&self.cluster), look_up(&changed)) {
            (_, Some(Object::Pod(pod))) => _ = self.put_pod(Arc::unwrap_or_clone(pod)),
            (Some(Object::Pod(pod)), None) => self.remove_pod(&pod),
            (_, Some(Object::Node(node))) => self.replace_node(Arc::unwrap_or_clone(node)),
            (Some(Object::Node(node)), None) => {
                if let Some(id) = self.index.id(node.name()) {
                    self.remove_node(id);
                }
            }
            // Each node holds copies of these. They seldom change, so everything is simply indexed again.
            (Some(Object::CSINode(_) | Object::VolumeAttachment(_)), _) => {
                *self = Self { quotas: self.quotas.clone(), evidence: self.evidence.clone(), ..Self::new(&changed) };
            }
            (Some(Object::Workload(old)), Some(Object::Workload(mut new))) => {
                Arc::make_mut(&mut new).mark_as_replacing(&old);
                self.cluster.insert(Object::Workload(new));
                self.cluster.follow_template_references();
            }
            (Some(Object::NodePool(old)), Some(Object::NodePool(mut new))) => {
                Arc::make_mut(&mut new).mark_as_replacing(&old);
                self.cluster.insert(Object::NodePool(new));
            }
            (_, Some(mut claim @ Object::PersistentVolumeClaim(_))) if change.needs_recreation(&self.cluster) => {
                // A volume that was bound to the old claim does not take the new one for it.
                claim.metadata_mut().uid = "recreated".into();
                self.cluster.insert(claim);
                admission::follow_up(&mut self.cluster, reference);
            }
            _ => {
                self.cluster = changed;
                admission::follow_up(&mut self.cluster, reference);
            }
        }
        Ok(())
    }

    /// Puts a node in the place of the one of its name, whose pods it keeps.
    fn replace_node(&mut self, mut node: Node) {
        if !node.spec.unschedulable {
            node.spec.taints.retain(|taint| *taint != Taint::CORDON);
        }
        let node = Arc::new(node);
        let Some(info) = self.node_mut(node.name()) else { return };
        let (id, has_new_labels) = (info.id, *info.labels() != node.metadata.labels);
        info.set_node(node.clone());
        if has_new_labels {
            self.index = Arc::new(NodeIndex::new(self.nodes().map(|info| info.node.clone()).collect()));
        }
        self.cluster.insert(Object::Node(node));
        self.index_cordon(id);
    }

    /// Deletes a node with the pods that hold a place on it. The last node takes over its [`NodeId`].
    pub fn remove_node(&mut self, id: NodeId) {
        let gone = self.nodes[id].clone();
        gone.pods.iter().for_each(|pod| self.remove_pod(pod));
        for slice in self.slices_of(gone.name()).to_vec() {
            self.cluster.remove(&ObjectRef::new(Kind::ResourceSlice, &slice.metadata));
            self.devices.forget_slices();
        }
        self.cluster.remove(&ObjectRef::new(Kind::Node, &gone.node.metadata));
        Arc::make_mut(&mut self.index).swap_remove(id);
        Arc::make_mut(&mut self.nodes).swap_remove(id);
        self.index_cordon(id);
        if let Some(moved) = Arc::make_mut(&mut self.nodes).get_mut(id) {
            Arc::make_mut(moved).id = id;
            for pod in &moved.pods {
                self.pods.remove(pod);
                self.pods.add(&Placed { pod: pod.clone(), node: id });
            }
        }
    }

    /// Adds a pod, or replaces the one of its name.
    pub fn put_pod(&mut self, pod: Pod) -> Arc<Pod> {
        self.take_pod_out(&pod);
        let pod = Arc::new(pod);
        self.cluster.insert(Object::Pod(pod.clone()));
        self.quotas.count(&self.cluster, &pod, Quantity::add);
        self.index_pod(&pod);
        pod
    }

    /// Adds an empty node. Its name must be new.
    pub fn add_node(&mut self, node: Node, csi: Option<CsiNode>) -> NodeId {
        let (id, node, csi) = (self.nodes.len(), Arc::new(node), csi.map(Arc::new));
        self.cluster.insert(Object::Node(node.clone()));
        if let Some(csi) = &csi {
            self.cluster.insert(Object::CSINode(csi.clone()));
        }
        Arc::make_mut(&mut self.index).push(&node);
        Arc::make_mut(&mut self.nodes).push(Arc::new(NodeInfo::new(id, node, csi, self.cluster.features())));
        self.index_cordon(id);
        id
    }

    /// The pod that a workload's controller would create, as admitted. Its missing claims are created too.
    pub fn create_replica(&mut self, workload: &Workload, replica: Replica<'_>, revision: &Name) -> Arc<Pod> {
        let mut pod = admission::instantiate(workload, replica, revision);
        probed::apply_mutations(&self.cluster, &mut pod);
        // A refusal comes up again, as a blocker, when the pod is judged.
        let _ = admission::admit_pod(&self.cluster, &mut pod);
        self.renew_ephemeral_claims(&pod);
        admission::create_claims_of(&mut self.cluster, &pod, Some(workload));
        Arc::new(pod)
    }

    /// Gives a new pod fresh ephemeral claims: those of an earlier pod of its name went with that pod.
    pub fn renew_ephemeral_claims(&mut self, pod: &Pod) {
        for name in pod
            .spec
            .volumes
            .iter()
            .filter(|volume| volume.ephemeral.is_some())
            .filter_map(|volume| pod.claim_name(volume))
        {
            self.cluster.remove(&ObjectRef {
                kind: Kind::PersistentVolumeClaim,
                namespace: pod.namespace().clone(),
                name,
            });
        }
        admission::create_claims_of(&mut self.cluster, pod, None);
    }

    /// Deletes the pod of this name, if there is one. The devices that only it has used are free again.
    pub fn remove_pod(&mut self, pod: &Pod) {
        devices::release(&mut self.cluster, pod);
        self.take_pod_out(pod);
    }

    /// The same, for a pod that is put back at once.
    pub(super) fn take_pod_out(&mut self, pod: &Pod) {
        let Some(Object::Pod(pod)) = self.cluster.remove(&ObjectRef::new(Kind::Pod, &pod.metadata)) else { return };
        self.quotas.count(&self.cluster, &pod, Quantity::sub);
        if !pod.is_finished()
            && let Some(node) = self.node_mut(&pod.node_name)
        {
            node.remove_pod(&pod);
            let id = node.id;
            self.changed.grow_and_insert(id);
            return self.pods.remove(&pod);
        }
        self.unplaced.remove(&pod);
        if let Some(node) = self.node_mut(&pod.status.nominated_node_name) {
            node.nominated.retain(|other| !Arc::ptr_eq(other, &pod));
        }
    }

    fn index_pod(&mut self, pod: &Arc<Pod>) {
        if !pod.is_finished()
            && let Some(node) = self.node_mut(&pod.node_name)
        {
            node.add_pod(pod, node.share_of(pod));
            let placed = Placed { pod: pod.clone(), node: node.id };
            return self.pods.add(&placed);
        }
        self.unplaced.add(&Placed { pod: pod.clone(), node: 0 });
        if pod.is_unscheduled()
            && !pod.spec.has_foreign_scheduler()
            && let Some(node) = self.node_mut(&pod.status.nominated_node_name)
        {
            node.nominated.push(pod.clone());
        }
    }

    fn node_mut(&mut self, name: &str) -> Option<&mut NodeInfo> {
        let id = self.index.id(name)?;
        Some(Arc::make_mut(&mut Arc::make_mut(&mut self.nodes)[id]))
    }
}

#[cfg(test)]
mod tests {
    use berth_model::{Edit, Field};

    use super::*;

    fn two_nodes() -> (State, ObjectRef) {
        let mut cluster = Cluster::default();
        for name in ["a", "b"] {
            let mut node = Node::default();
            node.metadata.name = name.into();
            node.metadata.labels.insert("agentpool", "old");
            cluster.insert(node);
        }
        (State::new(&cluster), ObjectRef { kind: Kind::Node, namespace: Name::default(), name: "a".into() })
    }

    #[test]
    fn a_patch_of_a_node_reaches_every_index() {
        let (mut state, node) = two_nodes();
        assert_eq!(state.index().topology("agentpool").members(&"old".into()), [0, 1]);
        let edits = vec![
            Edit::set(Field::new("metadata.labels.agentpool"), "new"),
            Edit::set(Field::new("status.allocatable.pods"), "7"),
        ];
        state.apply(&Change::Patch(node, edits)).unwrap();
        assert_eq!(state.index().topology("agentpool").members(&"new".into()), [0]);
        assert_eq!((state.node(0).group.as_deref(), state.node(0).slots), (Some("new"), 7));
    }

    #[test]
    fn a_deleted_node_leaves_every_index() {
        let (mut state, node) = two_nodes();
        state.apply(&Change::Delete(node)).unwrap();
        assert_eq!((state.nodes().len(), state.index().id("a"), state.index().id("b")), (1, None, Some(0)));
    }
}
