//! A node that does not exist yet.

use std::sync::Arc;

use berth_model::admission::Replica;
use berth_model::api::{CsiNode, Node, NodeSpec, NodeStatus, ObjectMeta, Pod, ResourceSlice, Taint, label};
use berth_model::{Kind, Labels, Name};

use crate::platform;
use crate::rollout::{DaemonProbe, inherit_defaults};
use crate::schedule::{NodeId, NodeInfo, State};

/// A node's zone, empty if it has none.
pub type Zone = Name;

/// What a new node will be like.
#[derive(Clone, Debug, Default)]
pub struct NodeTemplate {
    /// Its labels.
    pub labels: Labels,
    /// The keys of the labels whose value is the node's own name.
    pub name_labels: Vec<Name>,
    /// Its taints.
    pub taints: Vec<Taint>,
    /// Its capacity and its allocatable resources.
    pub status: NodeStatus,
    /// Its attach limits.
    pub csi: Option<Arc<CsiNode>>,
    /// The devices that its drivers will publish.
    pub slices: Vec<Arc<ResourceSlice>>,
    /// The pods that come with the machine, and that no DaemonSet in the input explains.
    pub agents: Vec<Arc<Pod>>,
    /// The DaemonSets' pods that are ready on its model.
    pub daemons: Vec<Arc<Pod>>,
    /// The node that it was copied from, if any.
    pub model: Option<Name>,
}

/// A node that has just been added.
pub struct Launched {
    /// The node.
    pub id: NodeId,
    /// The DaemonSets' pods that it did not get.
    pub missing: Vec<MissingDaemon>,
}

/// A DaemonSet's pod that a new node did not get, although its model has one.
#[derive(Clone)]
pub struct MissingDaemon {
    /// The one on the model.
    pub counterpart: Arc<Pod>,
    /// The new one.
    pub pod: Arc<Pod>,
}

impl NodeTemplate {
    /// A fresh, healthy copy of a node. [`super::NodeGroup::template_like`] knows what to leave out of that.
    pub(crate) fn copy_of(state: &State, model: &NodeInfo) -> Self {
        let cluster = state.cluster();
        let is_its_name = |value: &Name| value == model.name() || Some(value) == model.labels().get(label::HOSTNAME);
        let name_labels = model.labels().iter().filter(|(_, value)| is_its_name(value));
        let on_model = model.pods.iter().filter(|pod| pod.is_active() && pod.is_node_agent()).cloned();
        let (agents, mut daemons): (Vec<_>, Vec<_>) = on_model.partition(|pod| cluster.workload_of(pod).is_none());
        daemons.retain(|pod| pod.is_ready());
        Self {
            labels: model.labels().clone(),
            name_labels: name_labels.map(|(key, _)| key.clone()).collect(),
            taints: model.node.spec.taints.iter().filter(|taint| platform::is_lasting(taint)).cloned().collect(),
            status: NodeStatus { conditions: vec![], ..model.node.status.clone() },
            csi: model.csi.clone(),
            slices: state.slices_of(model.name()).to_vec(),
            agents,
            daemons,
            model: Some(model.name().clone()),
        }
    }

    /// The same, with the node image that an upgrade brings.
    #[must_use]
    pub fn upgraded(mut self) -> Self {
        for key in platform::VERSION_LABELS {
            if self.labels.contains(key) {
                self.labels.insert(*key, "upgraded");
            }
        }
        self
    }

    /// Its group, by the platforms' own labels.
    pub fn group(&self) -> Option<&Name> {
        platform::group_of(&self.labels)
    }

    /// Its zone.
    pub fn zone(&self) -> Zone {
        label::zone_in(&self.labels).cloned().unwrap_or_default()
    }

    /// Adds such a node under a new name, and starts the DaemonSets' pods on it.
    pub fn launch(&self, state: &mut State, name: &Name) -> Launched {
        let labels = self.labels.iter().map(|(key, value)| {
            let value = if self.name_labels.contains(key) { name } else { value };
            (key.clone(), value.clone())
        });
        let node = Node {
            metadata: ObjectMeta { name: name.clone(), labels: labels.collect(), ..ObjectMeta::default() },
            spec: NodeSpec { unschedulable: false, taints: self.taints.clone() },
            status: self.status.clone(),
        };
        let mut csi = self.csi.as_deref().cloned();
        if let Some(csi) = &mut csi {
            csi.metadata.name = name.clone();
        }
        let id = state.add_node(node, csi);
        for slice in &self.slices {
            let mut slice = ResourceSlice::clone(slice);
            slice.metadata.name = format!("{}-on-{name}", slice.metadata.name).into();
            slice.spec.pool.name = format!("{}-on-{name}", slice.spec.pool.name).into();
            slice.spec.node_name = name.clone();
            state.add_slice(slice);
        }
        let missing = self.start_daemons(state, id, name);
        for agent in &self.agents {
            let metadata = ObjectMeta { name: format!("{}-on-{name}", agent.name()).into(), ..agent.metadata.clone() };
            state.place(&Pod { metadata, ..Pod::clone(agent) }, id);
        }
        Launched { id, missing }
    }

    fn start_daemons(&self, state: &mut State, id: NodeId, name: &Name) -> Vec<MissingDaemon> {
        let (cluster, mut missing) = (state.cluster().clone(), Vec::new());
        for daemon_set in cluster.workloads_of(Kind::DaemonSet).chain(cluster.workloads_of(Kind::AdvancedDaemonSet)) {
            if !DaemonProbe::new(daemon_set).wants(state, state.node(id)) {
                continue;
            }
            let mut pod = state.create_replica(daemon_set, Replica::OnNode(name), &Name::default());
            let counterpart = self.daemons.iter().find(|old| cluster.top_owner(old) == Some(daemon_set.reference()));
            if let Some(counterpart) = counterpart
                && daemon_set.is_edited() != Some(true)
            {
                inherit_defaults(&cluster, Arc::make_mut(&mut pod), counterpart);
            }
            if state.schedule(&pod).is_none()
                && let Some(counterpart) = counterpart
            {
                missing.push(MissingDaemon { counterpart: counterpart.clone(), pod });
            }
        }
        missing
    }
}
