//! Longhorn. The budget of a node's instance manager allows nothing, and is deleted once no volume needs the node.

use std::sync::Arc;

use berth_model::api::{
    LonghornReplica, LonghornSetting, LonghornVolume, Node, PersistentVolume, PersistentVolumeClaim, Pod,
};
use berth_model::{Cluster, Coverage, Kind, Labels, Name, ObjectRef, OwnerRef};
use itertools::Itertools;

use super::conduct::{self, Conduct, Scene};
use super::facts::{Act, Adjustment, Assumption, Measure, Obstacle, Price, Response};
use crate::schedule::State;

const DRIVER: &str = "driver.longhorn.io";
const COPY_LAST: &str = "block-for-eviction-if-contains-last-replica";
const RELEASE_SECONDS: u64 = 10;

pub(super) struct Longhorn;

impl Conduct for Longhorn {
    fn runs(&self, pod: &Pod) -> bool {
        conduct::is_controlled_by(pod, "longhorn.io", "InstanceManager")
    }

    fn maker_of(&self, object: &ObjectRef, labels: &Labels) -> Option<OwnerRef> {
        if conduct::has_label(labels, "longhorn.io/component", "instance-manager") {
            return Some(conduct::custom_resource("longhorn.io", "InstanceManager", &object.namespace, &object.name));
        }
        if object.namespace != "longhorn-system" || !["csi-attacher", "csi-provisioner"].contains(&object.name.as_str())
        {
            return None;
        }
        Some(ObjectRef { kind: Kind::DaemonSet, name: "longhorn-manager".into(), ..object.clone() }.into())
    }

    fn own_labels(&self) -> &'static [(&'static str, &'static str)] {
        &[("app", "longhorn-manager")]
    }

    fn respond(&self, scene: Scene<'_>, pod: &Arc<Pod>) -> Option<Response> {
        // What lasts is told before what the drain itself will end.
        let obstacle = needed_replica(scene, pod).or_else(|| attached_by_hand(scene, pod)).or_else(|| {
            let users = &scene.state.node_named(&pod.node_name)?.pods;
            users.iter().flat_map(|user| volumes_of(scene.state.cluster(), user)).next().map(Obstacle::VolumeInUse)
        });
        Some(obstacle.map_or(Response::Acts(Act::Delete(pod.clone()), RELEASE_SECONDS), Response::Waits))
    }

    fn assumption(&self, state: &State, pod: &Pod) -> Option<Assumption> {
        let cluster = state.cluster();
        if cluster.coverage(Kind::LonghornReplica) != Coverage::Present {
            let has_volumes = cluster.all::<PersistentVolume>().any(|volume| handle_of(volume).is_some());
            return if has_volumes { Some(Assumption::Unread(Kind::LonghornReplica)) } else { None };
        }
        let has_replica =
            cluster.all_in::<LonghornReplica>(pod.namespace()).any(|replica| replica.spec.node_id == pod.node_name);
        if has_replica { Some(Assumption::ReplicasRebuilt) } else { None }
    }

    fn adjustments(&self, _: &State, pod: &Arc<Pod>, _: &OwnerRef) -> Vec<Adjustment> {
        let changed = |name: &str, value: &str, price| {
            let mut setting = LonghornSetting { value: value.into(), ..LonghornSetting::default() };
            (setting.metadata.namespace, setting.metadata.name) = (pod.namespace().clone(), name.into());
            Adjustment {
                resource: ObjectRef::new(Kind::LonghornSetting, &setting.metadata).into(),
                measure: Measure::Set(vec![("value", value.into())]),
                price,
                effect: Arc::new(move |state| state.edit_unindexed(|cluster| _ = cluster.insert(setting.clone()))),
            }
        };
        vec![
            changed(LonghornSetting::DRAIN_POLICY, COPY_LAST, Price::Copy),
            changed(LonghornSetting::DETACH_WHEN_CORDONED, "true", Price::Downtime),
        ]
    }
}

fn setting<'a>(cluster: &'a Cluster, manager: &Pod, name: &str) -> &'a str {
    cluster.get_in::<LonghornSetting>(manager.namespace(), &name.into()).map_or("", |setting| &setting.value)
}

fn handle_of(volume: &PersistentVolume) -> Option<&Name> {
    volume.spec.csi.as_ref().filter(|csi| csi.driver == DRIVER).map(|csi| &csi.volume_handle)
}

/// A volume that many nodes share is attached where its share manager runs, and is named in that pod's name.
fn volumes_of(cluster: &Cluster, pod: &Pod) -> impl Iterator<Item = Name> {
    let claims = pod.claim_names().filter_map(|name| cluster.get_in::<PersistentVolumeClaim>(pod.namespace(), &name));
    let mounted =
        claims.filter_map(|claim| handle_of(cluster.get::<PersistentVolume>(&claim.spec.volume_name)?).cloned());
    mounted.chain(pod.name().strip_prefix("share-manager-").map(Name::from))
}

fn attached_by_hand(Scene { state, today }: Scene<'_>, manager: &Pod) -> Option<Obstacle> {
    let mut attached = today
        .all_in::<LonghornVolume>(manager.namespace())
        .filter(|volume| volume.status.current_node_id == manager.node_name)
        .peekable();
    if attached.peek().is_none() || setting(state.cluster(), manager, LonghornSetting::DETACH_WHEN_CORDONED) == "true" {
        return None;
    }
    let used = today
        .all::<Pod>()
        .filter(|pod| pod.node_name == manager.node_name)
        .flat_map(|pod| volumes_of(today, pod))
        .collect_vec();
    attached
        .find(|volume| !used.contains(&volume.metadata.name))
        .map(|volume| Obstacle::AttachedByHand(volume.metadata.name.clone()))
}

/// A replica on the node that the drain policy keeps there.
fn needed_replica(Scene { state, today }: Scene<'_>, manager: &Pod) -> Option<Obstacle> {
    let policy = setting(state.cluster(), manager, LonghornSetting::DRAIN_POLICY);
    let healthy =
        today.all_in::<LonghornReplica>(manager.namespace()).filter(|replica| replica.is_healthy()).collect_vec();
    // One whose node the rehearsal has removed is taken to have been rebuilt.
    let is_safe = |node: &Name| {
        state.node_named(node).map_or(today.get::<Node>(node).is_some(), |node| conduct::is_open(node, manager))
    };
    healthy.iter().filter(|replica| replica.spec.node_id == manager.node_name).find_map(|replica| {
        let volume = &replica.spec.volume_name;
        let holders = healthy
            .iter()
            .filter(|other| other.spec.volume_name == *volume)
            .map(|other| &other.spec.node_id)
            .collect_vec();
        let is_last = !holders.iter().any(|node| is_safe(node));
        let can_copy = || state.nodes().any(|node| conduct::is_open(node, manager) && !holders.contains(&node.name()));
        let is_kept = match policy {
            "always-allow" => false,
            "allow-if-replica-is-stopped" => is_last && replica.status.current_state == "running",
            "block-for-eviction" | COPY_LAST if (is_last || policy != COPY_LAST) && !can_copy() => {
                return Some(Obstacle::NoNodeForCopy(volume.clone()));
            }
            "block-for-eviction" | COPY_LAST => return None,
            _ => is_last,
        };
        if is_kept { Some(Obstacle::LastReplica(volume.clone())) } else { None }
    })
}
