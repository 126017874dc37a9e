//! A NodePool with its node class, and the machine types that it allows.

use std::sync::{Arc, OnceLock};

use berth_model::api::{Condition, NodePool, Taint, TimedCondition, label};
use berth_model::{Cluster, Coverage, Labels, Name};

use super::catalog::{Catalog, InstanceType, Match};
use super::class::NodeClass;
use super::daemons::Daemon;
use super::provider::{CAPACITY_TYPE, Provider, ZONE_ID};
use super::requirements::{ALIASES, Requirements, Values};
use crate::autoscaler::decision::{Autoscaler, LAUNCHED_FOR, NewNode, Refusal, ScalingGroup};
use crate::schedule::{Amounts, State};
use crate::supply::NodeTemplate;

pub(super) struct Pool {
    pub object: Arc<NodePool>,
    pub group: ScalingGroup,
    pub provider: Provider,
    pub class: NodeClass,
    /// Its own, and what its class leaves of them.
    pub requirements: Requirements,
    /// Why it launches nothing for any pod.
    pub refusal: Option<Refusal>,
    /// Whether its zones are only those of the nodes that exist.
    pub has_assumed_zones: bool,
    pub region: Option<Name>,
    /// Shared by the pools whose classes size a node alike.
    pub catalog: Arc<OnceLock<Catalog>>,
    pub stock: OnceLock<Stock>,
}

/// What a pool can launch.
pub(super) struct Stock {
    pub daemons: Vec<Daemon>,
    /// In the catalog's order.
    pub offers: Vec<Offer>,
}

pub(super) struct Offer {
    pub machine: Arc<InstanceType>,
    /// What the DaemonSets' pods take of it.
    pub overhead: Amounts,
}

impl Pool {
    pub fn new(state: &State, object: &Arc<NodePool>) -> Self {
        let (template, name) = (&object.spec.template, object.name());
        let reference = &template.spec.node_class_ref;
        let (provider, found) = (Provider::of(reference), NodeClass::find(state.cluster(), reference));
        let refusal = refusal(state.cluster(), object, found.as_ref());
        let class = found.unwrap_or_default();
        let mut labels = template.metadata.labels.clone();
        labels.insert(NodePool::LABEL, name.clone());
        if !reference.group.is_empty() {
            labels.insert(format!("{}/{}", reference.group, reference.kind.to_lowercase()), reference.name.clone());
        }
        let mut requirements = Requirements::of_pool(&template.spec.requirements, &labels);
        requirements.add_all(&class.requirements(provider));
        let values_of = |key| state.index().topology(key).domains.iter().map(|(value, _)| value.clone());
        let has_assumed_zones = requirements.get(label::ZONE).and_then(Values::finite).is_none();
        if has_assumed_zones && values_of(label::ZONE).next().is_some() {
            requirements.add(&label::ZONE.into(), Values::only(values_of(label::ZONE)));
        }
        Self {
            object: object.clone(),
            group: ScalingGroup { autoscaler: Autoscaler::Karpenter, name: name.clone(), id: name.clone() },
            provider,
            class,
            requirements,
            refusal,
            has_assumed_zones,
            region: values_of(label::REGION).next(),
            catalog: Arc::default(),
            stock: OnceLock::new(),
        }
    }

    /// Whether a type has the same size in both pools.
    pub fn has_machines_of(&self, other: &Self) -> bool {
        self.provider == other.provider && self.class.settings(self.provider) == other.class.settings(other.provider)
    }

    pub fn name(&self) -> &Name {
        self.object.name()
    }

    pub fn taints(&self) -> &[Taint] {
        &self.object.spec.template.spec.taints
    }

    /// The first of `wanted` that `offered`, which is what is left of the pool's requirements, does not meet.
    pub fn conflict<'a>(&self, offered: &Requirements, wanted: &'a Requirements) -> Option<(&'a Name, &'a Values)> {
        offered.conflict(wanted, |key| self.provider.is_well_known(key))
    }

    pub fn take_stock(&self, catalog: &Catalog, daemons: &[Daemon]) -> Stock {
        let daemons: Vec<_> = daemons
            .iter()
            .filter_map(|daemon| {
                daemon.in_pool(self.taints(), |place| self.conflict(&self.requirements, place).is_none())
            })
            .collect();
        let offer = |machine: &Arc<InstanceType>| {
            let mut overhead = Amounts::default();
            daemons
                .iter()
                .filter(|daemon| daemon.runs_on(self.provider, machine))
                .for_each(|daemon| overhead.add(&daemon.amounts, 1));
            Offer { machine: machine.clone(), overhead }
        };
        let allowed = catalog.0.iter().filter(|machine| machine.meets(self.provider, &self.requirements) != Match::No);
        Stock { offers: allowed.map(offer).collect(), daemons }
    }

    /// The node that it launches under `requirements`.
    pub fn node(&self, stock: &Stock, requirements: &Requirements, machine: &InstanceType) -> NewNode {
        let size = machine.size.as_ref();
        let daemons = stock.daemons.iter().filter(|daemon| daemon.pod.metadata.is_stored());
        let template = NodeTemplate {
            labels: self.labels(requirements, machine),
            name_labels: vec![label::HOSTNAME.into()],
            taints: self.taints().to_vec(),
            status: size.map(|size| size.status.clone()).unwrap_or_default(),
            csi: machine.csi.clone(),
            daemons: daemons.map(|daemon| daemon.pod.clone()).collect(),
            ..NodeTemplate::default()
        };
        NewNode { template, is_estimate: size.is_none_or(|size| size.is_estimate), under_way: None }
    }

    fn labels(&self, requirements: &Requirements, machine: &InstanceType) -> Labels {
        let mut labels = machine.labels();
        for (key, values) in requirements.iter().filter(|(key, _)| !self.provider.is_of_type(key)) {
            let is_set_by_cloud = values.finite().is_none() && self.provider.is_well_known(key);
            if !is_set_by_cloud && let Some(value) = values.pick() {
                labels.insert(key.clone(), value);
            }
        }
        // Karpenter takes spot machines wherever it may.
        let kinds = requirements.get(CAPACITY_TYPE);
        let mut in_order = ["spot", "on-demand"].into_iter().map(Name::new_static);
        let capacity_type = in_order.find(|kind| kinds.is_none_or(|kinds| kinds.has(kind)));
        let zone_id = labels.get(label::ZONE).and_then(|zone| self.class.zone_id(zone)).cloned();
        for (key, value) in [(CAPACITY_TYPE, capacity_type), (ZONE_ID, zone_id)] {
            if let Some(value) = value {
                labels.insert(key, value);
            }
        }
        let usual = [
            (label::OS, Some("linux".into())),
            (label::REGION, self.region.clone()),
            (label::HOSTNAME, Some(Name::default())),
        ];
        labels.fill_from(&usual.into_iter().filter_map(|(key, value)| Some((key.into(), value?))).collect());
        for (alias, stable) in ALIASES.iter().filter(|(alias, _)| self.provider.sets_alias(alias)) {
            if let Some(value) = labels.get(stable).cloned() {
                labels.insert(*alias, value);
            }
        }
        labels.insert(LAUNCHED_FOR, self.name().clone());
        labels
    }
}

fn refusal(cluster: &Cluster, pool: &NodePool, class: Option<&NodeClass>) -> Option<Refusal> {
    let reference = &pool.spec.template.spec.node_class_ref;
    if pool.metadata.is_terminating() {
        return Some(Refusal::Deleting);
    }
    if pool.spec.replicas.is_some() {
        return Some(Refusal::Static);
    }
    let ready = pool.condition(Condition::READY);
    let is_listed =
        NodeClass::kind(Provider::of(reference)).is_some_and(|kind| cluster.coverage(kind) == Coverage::Present);
    if class.is_none() && is_listed && !ready.is_some_and(TimedCondition::is_true) {
        return Some(Refusal::NoClass { kind: reference.kind.clone(), name: reference.name.clone() });
    }
    // The class's own conditions say more than the pool's, and `Ready` says least.
    let conditions = || class.iter().flat_map(|class| &class.status.conditions).chain(&pool.status.conditions);
    let is_unready = ready.is_some_and(|ready| !ready.is_true())
        || conditions().any(|found| found.kind == Condition::READY && found.is_false());
    let failing = conditions().filter(|found| !found.is_true() && found.kind != TimedCondition::REGISTRATION_HEALTHY);
    let cause = failing.min_by_key(|found| (found.kind == Condition::READY, !found.is_false()))?;
    if is_unready { Some(Refusal::NotReady(Box::new(cause.clone()))) } else { None }
}
