//! When one more replica helps a pod to move, and when a Deployment must not get one.

use berth_model::api::{AccessMode, ObjectMeta, PersistentVolumeClaim, Pod, StrategyType, Workload};
use berth_model::{Change, Cluster, Edit, Field, Name, ObjectRef, OwnerRef};
use itertools::Itertools;

use super::{EvictionRefusal, decide};
use crate::owner::{Owner, manager_of};
use crate::schedule::State;

/// Why a Deployment must not get a further replica.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SurgeObstacle {
    /// Two nodes cannot use the claim of this name.
    UnsharedClaim(Name),
    /// The autoscaler of this name allows no more.
    AtMaximum(Name),
    /// A controller owns the Deployment or its autoscaler, and would take the further replica away again.
    Managed {
        /// The one that it owns.
        object: ObjectRef,
        /// The controller.
        controller: OwnerRef,
    },
    /// Its pods may not be meant to overlap.
    Recreate,
    /// It has pods of two templates.
    MidRollout,
}

/// Whether evicting a pod would leave its owner without a ready replica.
pub fn is_last_ready(state: &State, pod: &Pod) -> bool {
    let replicas = Owner::of(state.cluster(), pod).replicas(state);
    pod.is_healthy() && replicas.iter().filter(|other| other.is_healthy()).count() == 1
}

/// The Deployment to give one more replica, if without it the pod is refused or is the last that is ready.
pub fn wanted_for(state: &State, pod: &Pod) -> Option<ObjectRef> {
    let deployment = Owner::of(state.cluster(), pod).deployment()?.reference();
    if would_help(state, pod) && obstacle(state, pod).is_none() { Some(deployment) } else { None }
}

fn would_help(state: &State, pod: &Pod) -> bool {
    if !pod.is_healthy() {
        return false;
    }
    match decide(state, pod) {
        Ok(()) => is_last_ready(state, pod),
        Err(EvictionRefusal::Budget(status)) => status.would_allow_with(1),
        Err(EvictionRefusal::Overlap(_) | EvictionRefusal::Webhook(_) | EvictionRefusal::Denied(_)) => false,
    }
}

/// Why a pod's Deployment must not get a further replica. `None` also if it has no Deployment.
pub fn obstacle(state: &State, pod: &Pod) -> Option<SurgeObstacle> {
    let cluster = state.cluster();
    let owner = Owner::of(cluster, pod);
    let deployment = owner.deployment()?;
    let is_shared = |mode: &AccessMode| matches!(mode, AccessMode::ReadWriteMany | AccessMode::ReadOnlyMany);
    for source in pod.spec.volumes.iter().filter_map(|volume| volume.persistent_volume_claim.as_ref()) {
        let claim = cluster.get_in::<PersistentVolumeClaim>(pod.namespace(), &source.claim_name);
        if claim.is_some_and(|claim| !claim.spec.access_modes.iter().any(is_shared)) {
            return Some(SurgeObstacle::UnsharedClaim(source.claim_name.clone()));
        }
    }
    for (object, metadata) in raised_objects(cluster, deployment) {
        let keeper = metadata.keeper().map(|keeper| OwnerRef::new(&object.namespace, keeper));
        if let Some(controller) = keeper.or_else(|| manager_of(cluster, &object)) {
            return Some(SurgeObstacle::Managed { object, controller });
        }
    }
    if let Some(autoscaler) = cluster.autoscaler_of(&deployment.reference())
        && autoscaler.spec.max_replicas as usize <= deployment.replicas()
    {
        return Some(SurgeObstacle::AtMaximum(autoscaler.metadata.name.clone()));
    }
    if deployment.spec.strategy.kind == StrategyType::Recreate {
        return Some(SurgeObstacle::Recreate);
    }
    let active = owner.replicas(state).into_iter().filter(|other| other.is_active());
    if !active.map(|other| other.metadata.controller()).all_equal() {
        return Some(SurgeObstacle::MidRollout);
    }
    None
}

/// The objects whose counts a surge raises: a Deployment's autoscaler, if it has one, and the Deployment.
pub fn raised_objects<'a>(cluster: &'a Cluster, deployment: &'a Workload) -> Vec<(ObjectRef, &'a ObjectMeta)> {
    let mut objects = Vec::new();
    if let Some(autoscaler) = cluster.autoscaler_of(&deployment.reference()) {
        objects.push((autoscaler.reference(), &autoscaler.metadata));
    }
    objects.push((deployment.reference(), &deployment.metadata));
    objects
}

/// Sets a Deployment's count, and leaves its pods as they are.
pub fn rescale(state: &mut State, deployment: &ObjectRef, replicas: usize) {
    // A count fits any Deployment, and one that is gone needs none.
    let _ = state.apply(&Change::Patch(deployment.clone(), vec![Edit::set(Field::new("spec.replicas"), replicas)]));
}
