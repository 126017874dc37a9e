//! New nodes as the answers list them. The JSON is a public interface: add keys, never change them.

use berth_engine::autoscaler::{self, Autoscaler, LAUNCHED_FOR, Launch};
use berth_model::api::Taint;
use berth_model::{Labels, Name, PodRef, ResourceList};
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use crate::explain::scale_up;
use crate::words::{count, list_all};

/// A node that does not exist yet, as berth predicts it. The autoscaler may choose another type that fits too.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NewNode {
    /// Its machine type, if that is known.
    pub machine: Option<Name>,
    /// Whether its size is worked out, and not read from a node of that type.
    pub estimated: bool,
    /// Its labels, without those that hold its name.
    #[schemars(with = "std::collections::BTreeMap<String, String>")]
    pub labels: Labels,
    /// Its lasting taints.
    #[schemars(with = "Vec<serde_json::Value>")]
    pub taints: Vec<Taint>,
    /// What it offers to pods.
    #[schemars(with = "std::collections::BTreeMap<String, String>")]
    pub allocatable: ResourceList,
}

/// A node that an autoscaler would launch, and that the answer counts on.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Launched {
    /// The name that the rest of the answer gives it.
    pub name: Name,
    /// The autoscaler.
    pub autoscaler: Autoscaler,
    /// The pool or group.
    pub group: Name,
    /// Whether it has been asked for already, and is on its way.
    pub under_way: bool,
    /// The pods that go to it.
    pub pods: Vec<PodRef>,
    /// What it is like.
    #[serde(flatten)]
    pub node: NewNode,
    /// Its group, type and zone in words.
    #[serde(skip)]
    pub description: String,
}

impl NewNode {
    pub(crate) fn new(node: &autoscaler::NewNode) -> Self {
        let template = &node.template;
        let lasting =
            template.labels.iter().filter(|(key, _)| *key != LAUNCHED_FOR && !template.name_labels.contains(key));
        Self {
            machine: node.machine().cloned(),
            estimated: node.is_estimate,
            labels: lasting.map(|(key, value)| (key.clone(), value.clone())).collect(),
            taints: template.taints.clone(),
            allocatable: template.status.allocatable.clone(),
        }
    }
}

impl Launched {
    /// Each of the launches, as it is told.
    pub fn all_of(launches: &[Launch]) -> Vec<Self> {
        let told = launches.iter().map(|launch| Self {
            name: launch.node.clone(),
            autoscaler: launch.group.autoscaler,
            group: launch.group.name.clone(),
            under_way: launch.new.under_way.is_some(),
            pods: launch.pods.iter().map(|pod| pod.reference()).collect(),
            node: NewNode::new(&launch.new),
            description: format!("in {}{}", scale_up::group(&launch.group), scale_up::node(&launch.new)),
        });
        told.collect()
    }

    /// "Karpenter launches 2 nodes", to follow an "if".
    pub fn condition(launched: &[Self]) -> String {
        let each = launched.iter().map(|node| scale_up::autoscaler(node.autoscaler)).sorted().dedup_with_count();
        list_all(each.map(|(nodes, program)| format!("{program} launches {}", count(nodes, "node"))))
    }
}
