//! Every object that was read.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use imbl::OrdMap;
use jiff::Timestamp;

use crate::api::{HorizontalPodAutoscaler, Namespace, PersistentVolumeClaim, Pod, StorageClass, Workload, label};
use crate::{
    Autoscaling, Features, Kind, Labels, Name, Need, Object, ObjectRef, OwnerRef, PodRef, Probes, Resource, Version,
};

/// How much of a kind the input holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coverage {
    /// The kind was listed, or files hold at least one such object, or the cluster does not serve it and so has none.
    Present,
    /// Files hold no such object: there may be none, or the dump left the kind out.
    Absent,
    /// The API server would not list the kind, so objects are missing.
    Unreadable,
}

type Table = OrdMap<(Name, Name), Object>;

/// A cluster's objects, ordered by kind, namespace and name.
///
/// A clone is a cheap fork: both share everything until one of them changes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cluster {
    tables: BTreeMap<Kind, Table>,
    /// The kinds that an API server was asked for, and whether it answered.
    listed: BTreeMap<Kind, bool>,
    version: Option<Version>,
    features: Features,
    is_first_format: bool,
    probes: Arc<Probes>,
    time: Option<Timestamp>,
    autoscaling: Arc<Autoscaling>,
    accepted: Arc<BTreeSet<OwnerRef>>,
}

impl Cluster {
    /// The API server's version, if the input tells it.
    pub fn version(&self) -> Option<&Version> {
        self.version.as_ref()
    }

    pub(crate) fn record_version(&mut self, version: Version) {
        self.version = Some(version);
    }

    /// What its version of Kubernetes does.
    pub fn features(&self) -> Features {
        self.features
    }

    pub(crate) fn record_features(&mut self, features: Features) {
        self.features = features;
    }

    /// The pods, owners and budgets whose troubles in a plan the user has accepted.
    pub fn accepted(&self) -> &Arc<BTreeSet<OwnerRef>> {
        &self.accepted
    }

    /// Keeps those.
    pub fn record_accepted(&mut self, accepted: Arc<BTreeSet<OwnerRef>>) {
        self.accepted = accepted;
    }

    /// Whether it comes from a snapshot in the first format, which lacks what quotas and Pod Security judge.
    pub fn is_first_format(&self) -> bool {
        self.is_first_format
    }

    pub(crate) fn record_first_format(&mut self) {
        self.is_first_format = true;
    }

    /// What its admission chain has answered, if it was asked.
    pub fn probes(&self) -> &Arc<Probes> {
        &self.probes
    }

    /// Keeps those answers.
    pub fn record_probes(&mut self, probes: Arc<Probes>) {
        self.probes = probes;
    }

    /// When it was read, or for a dump the latest time that it holds. `None` for manifests alone.
    pub fn time(&self) -> Option<Timestamp> {
        self.time
    }

    /// Notes that it is at least this late.
    pub fn record_time(&mut self, time: Option<Timestamp>) {
        self.time = self.time.max(time);
    }

    /// What the user says of autoscaling.
    pub fn autoscaling(&self) -> &Arc<Autoscaling> {
        &self.autoscaling
    }

    /// Keeps that.
    pub fn record_autoscaling(&mut self, autoscaling: Arc<Autoscaling>) {
        self.autoscaling = autoscaling;
    }

    /// Whether it holds a pool of Karpenter, or the status of Cluster Autoscaler.
    pub fn has_autoscaler(&self) -> bool {
        self.objects_of(Kind::NodePool).next().is_some()
            || self.objects_of(Kind::ConfigMap).any(Object::is_autoscaler_status)
    }

    /// Every object.
    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        self.tables.values().flat_map(OrdMap::values)
    }

    /// The objects of one kind.
    pub fn objects_of(&self, kind: Kind) -> impl Iterator<Item = &Object> {
        self.tables.get(&kind).into_iter().flat_map(OrdMap::values)
    }

    fn objects_in(&self, kind: Kind, namespace: &Name) -> impl Iterator<Item = &Object> + use<'_> {
        let namespace = namespace.clone();
        let start = (namespace.clone(), Name::default());
        let from_start = self.tables.get(&kind).map(|table| table.range(start..)).into_iter().flatten();
        from_start.take_while(move |(key, _)| key.0 == namespace).map(|(_, object)| object)
    }

    /// One object of any kind.
    pub fn object(&self, kind: Kind, namespace: &Name, name: &Name) -> Option<&Object> {
        self.tables.get(&kind)?.get(&(namespace.clone(), name.clone()))
    }

    /// The objects of one type.
    pub fn all<T: Resource>(&self) -> impl Iterator<Item = &Arc<T>> {
        self.objects_of(T::KIND).filter_map(T::from_object)
    }

    /// The objects of one type in one namespace.
    pub fn all_in<T: Resource>(&self, namespace: &Name) -> impl Iterator<Item = &Arc<T>> + use<'_, T> {
        self.objects_in(T::KIND, namespace).filter_map(T::from_object)
    }

    /// One namespaced object.
    pub fn get_in<T: Resource>(&self, namespace: &Name, name: &Name) -> Option<&Arc<T>> {
        T::from_object(self.object(T::KIND, namespace, name)?)
    }

    /// One object of a kind without namespaces.
    pub fn get<T: Resource>(&self, name: &Name) -> Option<&Arc<T>> {
        self.get_in(&Name::default(), name)
    }

    /// One pod.
    pub fn pod(&self, reference: &PodRef) -> Option<&Arc<Pod>> {
        self.get_in(&reference.namespace, &reference.name)
    }

    /// The workloads of every kind.
    pub fn workloads(&self) -> impl Iterator<Item = &Arc<Workload>> {
        Kind::workloads().flat_map(|kind| self.workloads_of(kind))
    }

    /// The workloads of one kind.
    pub fn workloads_of(&self, kind: Kind) -> impl Iterator<Item = &Arc<Workload>> {
        self.objects_of(kind).filter_map(as_workload)
    }

    /// The workloads of one kind in one namespace.
    pub fn workloads_in(&self, kind: Kind, namespace: &Name) -> impl Iterator<Item = &Arc<Workload>> + use<'_> {
        self.objects_in(kind, namespace).filter_map(as_workload)
    }

    /// One workload.
    pub fn workload(&self, reference: &ObjectRef) -> Option<&Arc<Workload>> {
        as_workload(self.object(reference.kind, &reference.namespace, &reference.name)?)
    }

    /// Gives each Rollout that refers to a Deployment the template of that.
    pub fn follow_template_references(&mut self) {
        let rollouts = self.workloads_of(Kind::Rollout);
        let followers: Vec<_> = rollouts
            .filter_map(|rollout| Some(rollout.with_template_of(self.workload(&rollout.template_source()?)?)))
            .collect();
        for rollout in followers {
            self.insert(Object::Workload(Arc::new(rollout)));
        }
    }

    /// Adds an object, and returns the one that it replaces.
    pub fn insert(&mut self, object: impl Into<Object>) -> Option<Object> {
        let object = object.into();
        let ObjectRef { kind, namespace, name } = object.reference();
        self.tables.entry(kind).or_default().insert((namespace, name), object)
    }

    /// Takes an object out.
    pub fn remove(&mut self, reference: &ObjectRef) -> Option<Object> {
        self.tables.get_mut(&reference.kind)?.remove(&(reference.namespace.clone(), reference.name.clone()))
    }

    pub(crate) fn clear(&mut self, kind: Kind) {
        self.tables.remove(&kind);
    }

    /// Whether the lack of an object of this kind can be believed.
    pub fn coverage(&self, kind: Kind) -> Coverage {
        match self.listed.get(&kind) {
            Some(false) => Coverage::Unreadable,
            None if !self.tables.contains_key(&kind) => Coverage::Absent,
            // That one is often captured alone, by its name.
            None if kind == Kind::ConfigMap && self.objects_of(kind).all(Object::is_autoscaler_status) => {
                Coverage::Absent
            }
            _ => Coverage::Present,
        }
    }

    /// Whether an object of an optional kind is known not to exist.
    ///
    /// Only stored objects prove it, since what manifests lack may be made elsewhere. A dump may cover only some
    /// namespaces, so it needs one such object in this namespace. After a listing, one in any namespace is enough.
    pub fn lacks(&self, kind: Kind, namespace: &Name, name: &Name) -> bool {
        if self.object(kind, namespace, name).is_some() || self.coverage(kind) != Coverage::Present {
            return false;
        }
        let is_stored = |object: &Object| object.metadata().is_stored() && !object.is_autoscaler_status();
        // One Namespace may have been captured by its name. Several are taken for all of them.
        let is_namespace_gone = self.objects_of(Kind::Namespace).nth(1).is_some_and(is_stored)
            && self.get::<Namespace>(namespace).is_none();
        if self.listed.contains_key(&kind) || is_namespace_gone {
            self.objects_of(kind).any(is_stored)
        } else {
            self.objects_in(kind, namespace).any(is_stored)
        }
    }

    /// The required kinds that the API server would not list.
    pub fn unreadable_kinds(&self) -> Vec<Kind> {
        self.listings()
            .filter(|(kind, answered)| !answered && kind.need() == Need::Required)
            .map(|(kind, _)| kind)
            .collect()
    }

    /// The kinds that an API server was asked for, and whether it answered.
    pub fn listings(&self) -> impl Iterator<Item = (Kind, bool)> {
        self.listed.iter().map(|(kind, answered)| (*kind, *answered))
    }

    pub(crate) fn record_listing(&mut self, kind: Kind, answered: bool) {
        *self.listed.entry(kind).or_default() |= answered;
    }

    /// A namespace's labels. Even one that was not read has the label with its name.
    pub fn namespace_labels(&self, name: &Name) -> Labels {
        self.get::<Namespace>(name).map_or_else(
            || [(Name::new_static(label::NAMESPACE_NAME), name.clone())].into_iter().collect(),
            |namespace| namespace.metadata.labels.clone(),
        )
    }

    /// The class given to claims that name none: of several, the newest, then the first by name.
    pub fn default_storage_class(&self) -> Option<&Arc<StorageClass>> {
        self.all::<StorageClass>().filter(|class| class.is_default()).min_by_key(|class| {
            let created = class.metadata.creation_timestamp;
            std::cmp::Reverse(created.unwrap_or(Timestamp::MAX))
        })
    }

    /// Gives a claim that names no class the default one, as admission does.
    pub fn apply_default_class(&self, claim: &mut PersistentVolumeClaim) {
        if claim.named_class().is_none() {
            claim.spec.storage_class_name = self.default_storage_class().map(|class| class.metadata.name.clone());
        }
    }

    /// The autoscaler that sets a workload's replicas, if one does.
    pub fn autoscaler_of(&self, workload: &ObjectRef) -> Option<&Arc<HorizontalPodAutoscaler>> {
        self.all_in::<HorizontalPodAutoscaler>(&workload.namespace).find(|autoscaler| {
            let target = &autoscaler.spec.scale_target_ref;
            target.name == workload.name && target.kind == workload.kind.name()
        })
    }
}

fn as_workload(object: &Object) -> Option<&Arc<Workload>> {
    if let Object::Workload(workload) = object { Some(workload) } else { None }
}
