//! The machine types that a pool may choose from, as far as they can be told.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use berth_model::api::{CsiNode, NodePool, Pod, label, resource};
use berth_model::{Cluster, Labels, Name};

use super::provider::Provider;
use super::requirements::{Requirements, stable_key};
use crate::autoscaler::decision::LAUNCHED_FOR;
use crate::machine::{self, GPU, Machine, Settings, Size, aws};
use crate::schedule::{Amounts, NodeInfo, State};

/// A machine type.
pub(super) struct InstanceType {
    pub name: Name,
    /// `None` as a value means that the type lacks the label.
    labels: BTreeMap<Name, Option<Name>>,
    /// Whether a key that `labels` does not hold is one that the type lacks.
    has_all_labels: bool,
    pub size: Option<Size>,
    pub capacity: Amounts,
    pub allocatable: Amounts,
    pub csi: Option<Arc<CsiNode>>,
}

/// Whether a type meets some requirements.
#[derive(PartialEq, Eq)]
pub(super) enum Match<'a> {
    Yes,
    No,
    /// It depends on the value of this label.
    Perhaps(&'a Name),
}

/// The types, from the smallest, with those that have GPUs last.
pub(super) struct Catalog(pub Vec<Arc<InstanceType>>);

impl InstanceType {
    pub fn labels(&self) -> Labels {
        self.labels.iter().filter_map(|(key, value)| Some((key.clone(), value.clone()?))).collect()
    }

    pub fn label(&self, key: &str) -> Option<&Name> {
        self.labels.get(key)?.as_ref()
    }

    pub fn knows(&self, key: &str) -> bool {
        self.has_all_labels || self.labels.contains_key(key)
    }

    pub fn meets<'a>(&self, provider: Provider, requirements: &'a Requirements) -> Match<'a> {
        let mut answer = Match::Yes;
        for (key, values) in requirements.iter().filter(|(key, _)| provider.is_of_type(key)) {
            if !self.knows(key) {
                answer = Match::Perhaps(key);
            } else if !values.accepts(self.label(key)) {
                return Match::No;
            }
        }
        answer
    }

    fn new(cluster: &Cluster, provider: Provider, settings: &Settings, name: Name, seen: Option<&NodeInfo>) -> Self {
        let (given, by_name, cloud) =
            (cluster.autoscaling().machines.get(&name), machine::named(&name), provider.cloud());
        let size = match (seen, given, &by_name) {
            (Some(node), ..) => Some(Size::of_node(&node.node.status, by_name.as_ref(), cloud, settings)),
            (None, Some(given), _) => Some(Size::configured(given, by_name.as_ref(), cloud, settings)),
            (None, None, Some(machine)) => Some(Size::estimated(machine, settings)),
            (None, None, None) => None,
        };
        let machine = given.map(|given| Machine::configured(given, by_name.as_ref(), cloud)).or(by_name);
        let mut labels: BTreeMap<_, _> = provider.type_labels(&name, machine.as_ref()).into_iter().collect();
        let is_family = provider.has_families() && !name.contains('.') && size.is_none();
        if !is_family {
            labels.insert(label::INSTANCE_TYPE.into(), Some(name.clone()));
        }
        let shown = seen.iter().flat_map(|node| node.labels().iter()).filter(|(key, _)| provider.is_of_type(key));
        labels.extend(shown.map(|(key, value)| (key.clone(), Some(value.clone()))));
        let status = size.as_ref().map(|size| size.status.clone()).unwrap_or_default();
        Self {
            name,
            labels,
            has_all_labels: seen.is_some_and(|node| node.labels().contains(&provider.key("cpu"))),
            capacity: Amounts::from(&status.capacity),
            allocatable: Amounts::from(&status.allocatable),
            csi: seen.and_then(|node| node.csi.clone()),
            size,
        }
    }
}

impl Catalog {
    /// `pools` are those whose nodes have these `settings`. Their nodes show a type's size best.
    pub fn new(state: &State, provider: Provider, settings: &Settings, pools: &[&Name]) -> Self {
        let cluster = state.cluster();
        let mut seen: BTreeMap<&Name, &NodeInfo> = BTreeMap::new();
        let rank = |node: &NodeInfo| {
            let is_alike = node.labels().get(NodePool::LABEL).is_some_and(|pool| pools.contains(&pool));
            (!is_alike, node.node.is_unready(), node.allocatable.get(resource::MEMORY))
        };
        for node in state.nodes().filter(|node| !node.labels().contains(LAUNCHED_FOR)) {
            if let Some(name) = node.labels().get(label::INSTANCE_TYPE)
                && node.allocatable.get(resource::CPU) > 0
            {
                let known = seen.entry(name).or_insert(node);
                *known = std::cmp::min_by_key(*known, node, |node| rank(node));
            }
        }
        let mut names: BTreeSet<Name> = provider.common_types().into_iter().map(Name::from).collect();
        names.extend(seen.keys().copied().chain(cluster.autoscaling().machines.keys()).cloned());
        names.extend(named_in(cluster, provider));
        let describe = |name: Name| {
            let node = seen.get(&name).copied();
            let is_foreign = node.is_some_and(|node| rank(node).0);
            let mut described = InstanceType::new(cluster, provider, settings, name, node);
            if is_foreign {
                described.keep_to_own_devices();
            }
            Arc::new(described)
        };
        let mut types: Vec<_> = names.into_iter().map(describe).collect();
        types.sort_by_key(|found| {
            let is_estimate = found.size.as_ref().is_none_or(|size| size.is_estimate);
            let memory = found.label(&provider.key("memory")).and_then(|mebibytes| mebibytes.parse().ok());
            let memory = memory.unwrap_or(found.capacity.get(resource::MEMORY) >> 20);
            (found.capacity.get(GPU), found.capacity.get(resource::CPU), memory, is_estimate)
        });
        Self(types)
    }
}

impl InstanceType {
    /// Another group's nodes may have devices that only their own agents bring.
    fn keep_to_own_devices(&mut self) {
        let Some(Size { status, .. }) = &mut self.size else { return };
        for list in [&mut status.capacity, &mut status.allocatable] {
            let kept = list.iter().filter(|(name, _)| !resource::is_extended(name) || *name == GPU);
            *list = kept.map(|(name, amount)| (name.clone(), *amount)).collect();
        }
        (self.capacity, self.allocatable) = (Amounts::from(&status.capacity), Amounts::from(&status.allocatable));
    }
}

/// The types that pools and pods ask for by name or by family. A family whose types cannot be told stands for them.
fn named_in(cluster: &Cluster, provider: Provider) -> BTreeSet<Name> {
    let (family_key, name_key) = (provider.key("family"), provider.key("name"));
    let (mut names, mut families) = (BTreeSet::new(), BTreeSet::new());
    let mut note = |key: &Name, values: &[Name]| {
        if *key == family_key && provider.has_families() {
            families.extend(values.iter().cloned());
        } else if *key == name_key || stable_key(key) == label::INSTANCE_TYPE {
            names.extend(values.iter().cloned());
        }
    };
    for pool in cluster.all::<NodePool>() {
        let template = &pool.spec.template;
        template.spec.requirements.iter().for_each(|requirement| note(&requirement.key, &requirement.values));
        template.metadata.labels.iter().for_each(|(key, value)| note(key, std::slice::from_ref(value)));
    }
    let templates = cluster.workloads().map(|workload| &workload.spec.template.spec);
    for spec in cluster.all::<Pod>().map(|pod| &*pod.spec).chain(templates) {
        spec.node_selector.iter().for_each(|(key, value)| note(key, std::slice::from_ref(value)));
        let terms = spec.affinity.node_affinity.required.iter().flat_map(|selector| &selector.node_selector_terms);
        terms
            .flat_map(|term| &term.match_expressions)
            .for_each(|requirement| note(&requirement.key, &requirement.values));
    }
    for family in families {
        let types = aws::types_of(&family);
        if types.is_empty() {
            names.insert(family);
        }
        names.extend(types.into_iter().map(Name::from));
    }
    names
}
