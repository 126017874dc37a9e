//! Words for a claim that gets no volume.

use berth_engine::schedule::{NodeInfo, State};
use berth_model::admission::Mismatch;
use berth_model::api::{PersistentVolume, PersistentVolumeClaim, StorageClass, VolumePhase};
use berth_model::{Name, Quantity};
use itertools::Itertools;

use super::{Explainer, Explanation, NearMiss, reach};
use crate::words::{count, list, list_all, near};

/// How many candidate volumes are explained, the nearest first.
const NEAR_MISSES: usize = 5;

impl Explainer<'_> {
    pub(super) fn claim_not_found(self, name: &Name) -> String {
        let (cluster, namespace) = (self.state.cluster(), self.pod.namespace());
        let elsewhere = cluster.all::<PersistentVolumeClaim>().find(|claim| claim.name() == name);
        let similar = near(name, cluster.all_in::<PersistentVolumeClaim>(namespace).map(|claim| claim.name().as_str()));
        let hint = match (elsewhere, similar.first()) {
            (Some(claim), _) => format!(" (namespace {} has one of that name)", claim.metadata.namespace),
            (None, Some(similar)) => format!(" (the nearest name is {similar})"),
            (None, None) => String::new(),
        };
        format!("its claim {name} does not exist in namespace {namespace}{hint}")
    }

    pub(super) fn claim_reserved(self, claim: &PersistentVolumeClaim) -> String {
        let node = self.node_or_missing(claim.selected_node().map_or("", Name::as_str));
        format!("the selected-node annotation on its unbound claim {} reserves it for {node}", claim.name())
    }

    pub(super) fn no_capacity(claim: &PersistentVolumeClaim, largest: Option<Quantity>, node: &NodeInfo) -> String {
        let room = largest.map_or("publishes no capacity".into(), |largest| format!("has room for {largest} at most"));
        format!(
            "its claim {} needs {}; class {} {room} on {}",
            claim.name(),
            claim.size(),
            claim.class_name(),
            node.name()
        )
    }

    /// A claim that waits for the pod, and cannot be served on this node.
    pub(super) fn no_volume(self, claim: &PersistentVolumeClaim, node: &NodeInfo) -> Explanation {
        let class = self.state.cluster().get::<StorageClass>(&claim.class_name());
        let limit = class.filter(|class| class.can_provision()).map_or("creates none".into(), |class| {
            let wanted = class.allowed_topologies.iter().flat_map(|term| &term.match_label_expressions);
            format!(
                "creates volumes only for {}",
                list(wanted.map(|wanted| format!("{}={}", wanted.key, wanted.values.join("|"))))
            )
        });
        let (name, class_name) = (claim.name(), claim.class_name());
        with_near_misses(
            self.state,
            format!("its claim {name} finds no volume on {}, and class {class_name} {limit}", node.name()),
            claim,
            Some(node),
            "is needed for another of its claims",
        )
    }

    /// A claim that should have been bound without a pod.
    pub(super) fn claim_unbound(self, claim: &PersistentVolumeClaim) -> Explanation {
        unbound(self.state, claim, &format!("its claim {}", claim.name()), "would serve, but is not bound yet")
    }
}

/// A claim that nothing can serve, whatever its pod.
pub fn unserved_claim(state: &State, claim: &PersistentVolumeClaim) -> Explanation {
    unbound(state, claim, &format!("claim {}", claim.name()), "is needed for another claim")
}

/// `subject` names the claim. `if_fitting` is said of a volume that has no fault.
fn unbound(state: &State, claim: &PersistentVolumeClaim, subject: &str, if_fitting: &str) -> Explanation {
    let (cluster, class_name) = (state.cluster(), claim.class_name());
    let wanted = &claim.spec.volume_name;
    if !wanted.is_empty() {
        let fault = cluster.get::<PersistentVolume>(wanted).map_or("does not exist".into(), |volume| {
            let faults = faults(state, claim, volume, None);
            if faults.is_empty() { "the volume controller has not bound yet".into() } else { list_all(faults) }
        });
        return format!("{subject} asks for volume {wanted}, which {fault}").into();
    }
    let classes = match list(cluster.all::<StorageClass>().map(|class| &class.metadata.name)) {
        names if names.is_empty() => names,
        names => format!(" (the cluster has {names})"),
    };
    let cause = match (claim.named_class(), cluster.get::<StorageClass>(&class_name)) {
        (None, _) => match cluster.default_storage_class() {
            Some(default) => format!("has not been given the default class {} yet", default.metadata.name),
            None => format!("names no storage class, and none is the default{classes}"),
        },
        (Some(_), None) if class_name.is_empty() => "asks for an existing volume without a class".into(),
        (Some(_), None) => format!("names the storage class {class_name}, which does not exist{classes}"),
        (Some(_), Some(class)) if class.can_provision() => {
            return format!(
                "{subject} waits for provisioner {} to create a volume of class {class_name}",
                class.provisioner
            )
            .into();
        }
        (Some(_), Some(_)) => format!("is unbound, and class {class_name} creates no volumes"),
    };
    with_near_misses(state, format!("{subject} {cause}"), claim, None, if_fitting)
}

fn with_near_misses(
    state: &State,
    message: String,
    claim: &PersistentVolumeClaim,
    node: Option<&NodeInfo>,
    if_fitting: &str,
) -> Explanation {
    let class = claim.class_name();
    // A volume that is both in use and of another class is nobody's candidate.
    let candidates = (state.cluster().all::<PersistentVolume>())
        .filter(|volume| *volume.class_name() == class || volume.status.phase != VolumePhase::Bound)
        .collect_vec();
    let distance = |volume: &PersistentVolume| {
        let in_use = volume.status.phase == VolumePhase::Bound;
        (in_use, Mismatch::between(claim, volume).count() + usize::from(!is_reachable(state, volume, node)))
    };
    let ranked = candidates.iter().map(|volume| (distance(volume), volume.name(), volume));
    let volumes = (ranked.k_smallest_by_key(NEAR_MISSES, |(distance, name, _)| (*distance, *name)))
        .map(|(_, name, volume)| {
            let faults = faults(state, claim, volume, node);
            NearMiss {
                volume: name.clone(),
                message: if faults.is_empty() { if_fitting.into() } else { list_all(faults) },
            }
        })
        .collect_vec();
    let message = match (volumes.first(), candidates.len()) {
        (Some(nearest), 1) => format!("{message}; volume {} {}", nearest.volume, nearest.message),
        (Some(nearest), all) => {
            format!("{message}; the nearest of {}, {}, {}", count(all, "volume"), nearest.volume, nearest.message)
        }
        (None, _) if class.is_empty() && claim.named_class().is_none() => message,
        (None, _) => format!("{message}; no volume of that class exists"),
    };
    Explanation { message, volumes }
}

fn is_reachable(state: &State, volume: &PersistentVolume, node: Option<&NodeInfo>) -> bool {
    node.is_none_or(|node| state.index().reaching(volume.spec.node_affinity.required.as_ref()).contains(node.id))
}

fn faults(
    state: &State,
    claim: &PersistentVolumeClaim,
    volume: &PersistentVolume,
    node: Option<&NodeInfo>,
) -> Vec<String> {
    let mut faults = Mismatch::between(claim, volume).map(|mismatch| describe(mismatch, claim, volume)).collect_vec();
    // That a volume is on another node is worth saying only if it would otherwise serve, or is on none.
    if let Some(affinity) = &volume.spec.node_affinity.required
        && !is_reachable(state, volume, node)
        && (faults.is_empty() || state.index().reaching(Some(affinity)).is_clear())
    {
        faults.push(reach(state, affinity));
    }
    faults
}

fn describe(mismatch: Mismatch, claim: &PersistentVolumeClaim, volume: &PersistentVolume) -> String {
    let or_none = |name: &Name| if name.is_empty() { "\"\"".to_owned() } else { name.to_string() };
    let (wanted, offered) = (&claim.spec, &volume.spec);
    match mismatch {
        Mismatch::Taken => {
            let owner = offered.claim_ref.clone().unwrap_or_default();
            let owner = format!("{}/{}", owner.namespace, owner.name);
            match volume.status.phase {
                VolumePhase::Bound if owner != claim.metadata.qualified_name() => format!("is bound to claim {owner}"),
                VolumePhase::Available | VolumePhase::Pending => format!("is reserved for claim {owner}"),
                phase => format!("is {phase:?} (its claimRef still holds the deleted claim {owner})"),
            }
        }
        Mismatch::TooSmall => format!("holds {} of the {} requested", volume.size(), claim.size()),
        Mismatch::VolumeMode => format!("has volumeMode {:?} instead of {:?}", offered.volume_mode, wanted.volume_mode),
        Mismatch::AttributesClass => format!(
            "has volumeAttributesClassName {} instead of {}",
            or_none(&offered.volume_attributes_class_name),
            or_none(&wanted.volume_attributes_class_name)
        ),
        Mismatch::Refused => "would be refused by the API server, as a local volume without node affinity".into(),
        Mismatch::Terminating => "is being deleted".into(),
        Mismatch::Class => {
            format!("has class {} instead of {}", or_none(volume.class_name()), or_none(&claim.class_name()))
        }
        Mismatch::Unavailable => format!("is {:?} instead of Available", volume.status.phase),
        Mismatch::Selector => {
            format!("does not match the claim's selector {}", wanted.selector.clone().unwrap_or_default())
        }
        Mismatch::AccessMode(mode) => {
            format!("offers {} but not {mode:?}", list_all(offered.access_modes.iter().map(|mode| format!("{mode:?}"))))
        }
    }
}
