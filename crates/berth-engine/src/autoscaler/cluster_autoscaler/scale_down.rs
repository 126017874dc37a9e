//! Why Cluster Autoscaler keeps a node.

use std::sync::Arc;

use berth_model::api::{Effect, Node, NodeStatus, Taint, annotation, resource};
use itertools::Itertools;

use super::drainability::Rules;
use super::scale_up::{ClusterAutoscaler, size};
use crate::autoscaler::decision::Doubt;
use crate::autoscaler::relocate::{movable, without};
use crate::autoscaler::removal::{Hold, Homeless, Method, PodHold, Removal};
use crate::machine::GPU;
use crate::platform;
use crate::platform::Platform;
use crate::rollout::recreated;
use crate::schedule::{Amounts, NodeInfo, State};

const THRESHOLD: f64 = 0.5;

impl ClusterAutoscaler {
    /// Everything that keeps the node.
    pub fn removal(&self, state: &State, node: &NodeInfo) -> Removal {
        let setup = &self.setup;
        let group = setup.groups.iter().find(|group| group.members.contains(node.name()));
        let mut removal = Removal {
            group: group.map(|group| group.name.clone()),
            doubts: setup.doubt.iter().cloned().collect(),
            ..Removal::default()
        };

        let has_stray_group = setup
            .groups
            .iter()
            .any(|group| group.members.is_empty() && group.status.health.node_counts.registered.total > 0);
        if group.is_none() && setup.doubt.is_none() {
            if !has_stray_group {
                return Removal { holds: vec![Hold::Unmanaged], ..removal };
            }
            removal.doubts.push(Doubt::GroupUnknown);
        }
        removal.method = Some(Method::ScaleDown);

        let rules = Rules {
            state,
            options: &setup.options,
            minds_local_storage: !matches!(Platform::of(node.labels()), Platform::Aks | Platform::Gke),
            minor_version: setup.options.minor_version.or(state.cluster().version().map(|version| version.minor)),
        };
        let is_annotated =
            node.node.metadata.annotations.get(annotation::SCALE_DOWN_DISABLED).is_some_and(|value| value == "true");
        let least = group
            .filter(|group| size(state, group) <= group.status.health.min_size)
            .map(|group| group.status.health.min_size);
        let holds = [
            (!setup.is_running).then_some(Hold::NotRunning),
            (setup.options.scale_down_enabled == Some(false)).then_some(Hold::Disabled),
            setup.is_halted.then_some(Hold::ClusterUnhealthy),
            is_annotated.then_some(Hold::Annotated(annotation::SCALE_DOWN_DISABLED)),
            least.map(Hold::AtMinimum),
            utilized(&rules, node),
        ];
        removal.holds = holds.into_iter().flatten().collect();

        for pod in node.pods.iter().sorted_by_key(|pod| pod.key()) {
            removal.pods.extend(rules.holds(pod).into_iter().map(|hold| (pod.clone(), hold)));
        }
        // No node is launched for them: they must fit on those that are there.
        let mut rest = without(state, node);
        rest.add_node(husk(node), None);
        for pod in movable(node) {
            let successor = recreated(&rest, &pod);
            if rest.schedule(&successor).is_none() {
                removal.pods.push((
                    pod,
                    PodHold::NoPlace(Box::new(Homeless {
                        state: rest.clone(),
                        successor: successor.into(),
                        scale_up: Arc::default(),
                    })),
                ));
            }
        }
        removal
    }
}

/// The resource that the node's pods ask most of, if that is more than the threshold.
fn utilized(rules: &Rules<'_>, node: &NodeInfo) -> Option<Hold> {
    let options = rules.options;
    let (mut requested, mut allocatable) = (Amounts::default(), node.allocatable.clone());
    for pod in node.pods.iter().filter(|pod| !pod.is_finished()) {
        let is_ignored = (pod.is_from_daemon_set() && options.ignore_daemonsets_utilization == Some(true))
            || (pod.is_mirror() && options.ignore_mirror_pods_utilization == Some(true));
        if is_ignored {
            allocatable.add(&node.held_by(pod), -1);
        } else {
            requested.add(&node.held_by(pod), 1);
        }
    }

    let (resources, threshold): (&[&str], _) = if allocatable.get(GPU) > 0 {
        (&[GPU], options.scale_down_gpu_utilization_threshold)
    } else {
        (&[resource::CPU, resource::MEMORY], options.scale_down_utilization_threshold)
    };
    let threshold = threshold.unwrap_or(THRESHOLD);
    #[expect(clippy::cast_precision_loss, reason = "Cluster Autoscaler divides in floating point too")]
    let share = |name: &str| requested.get(name) as f64 / allocatable.get(name).max(1) as f64;
    let resource = resources.iter().copied().max_by(|a, b| share(a).total_cmp(&share(b)))?;

    let is_above = if rules.is_at_least(35) { share(resource) > threshold } else { share(resource) >= threshold };
    is_above.then(|| Hold::Utilized {
        resource: resource.into(),
        requested: requested.get(resource),
        allocatable: allocatable.get(resource),
        threshold,
    })
}

/// What Cluster Autoscaler leaves of the node while it tries the pods: it takes none, and is still a domain of a spread.
fn husk(node: &NodeInfo) -> Node {
    let mut husk = Node { status: NodeStatus::default(), ..Node::clone(&node.node) };
    husk.spec.taints.push(Taint {
        key: platform::TO_BE_DELETED.into(),
        effect: Effect::NoSchedule,
        ..Taint::default()
    });
    husk
}
