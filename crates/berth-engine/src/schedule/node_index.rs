//! Finds nodes by name and by label.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use berth_model::Name;
use berth_model::api::{
    NODE_NAME_FIELD, Node, NodeSelector, NodeSelectorTerm, Operator, PersistentVolume, PodSpec, Requirement,
};
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

/// A node's position in a [`State`](super::State).
pub type NodeId = usize;

/// A set of nodes, by position.
pub type NodeSet = FixedBitSet;

/// How one label divides the nodes into domains.
#[derive(Clone, Debug, Default)]
pub struct Topology {
    domain_of: Vec<Option<usize>>,
    /// The nodes that have the label. It may have another length than other sets.
    pub labelled: NodeSet,
    /// Each value of the label, sorted, with its nodes, sorted too.
    pub domains: Vec<(Name, Vec<NodeId>)>,
}

static NO_TOPOLOGY: Topology = Topology { domain_of: vec![], labelled: NodeSet::new(), domains: vec![] };

impl Topology {
    fn new(nodes: &[Arc<Node>], key: &str) -> Self {
        let mut by_value: BTreeMap<Name, Vec<NodeId>> = BTreeMap::new();
        for (id, node) in nodes.iter().enumerate() {
            if let Some(value) = node.metadata.labels.get(key) {
                by_value.entry(value.clone()).or_default().push(id);
            }
        }
        let mut domain_of = vec![None; nodes.len()];
        for (domain, members) in by_value.values().enumerate() {
            members.iter().for_each(|id| domain_of[*id] = Some(domain));
        }
        Self {
            labelled: by_value.values().flatten().copied().collect(),
            domain_of,
            domains: by_value.into_iter().collect(),
        }
    }

    /// Adds the next node, which has this value.
    fn push(&mut self, value: Option<&Name>) {
        let id = self.domain_of.len();
        let domain = value.map(|value| {
            self.domains.binary_search_by(|(known, _)| known.cmp(value)).unwrap_or_else(|new| {
                self.domains.insert(new, (value.clone(), vec![]));
                self.domain_of.iter_mut().flatten().for_each(|later| *later += usize::from(*later >= new));
                new
            })
        });
        if let Some(domain) = domain {
            self.domains[domain].1.push(id);
            self.labelled.grow_and_insert(id);
        }
        self.domain_of.push(domain);
    }

    /// Removes a node, whose place the last one takes.
    fn swap_remove(&mut self, id: NodeId) {
        let last = self.domain_of.len() - 1;
        if let Some(domain) = self.domain_of.swap_remove(id) {
            self.labelled.remove(id);
            self.domains[domain].1.retain(|member| *member != id);
            if self.domains[domain].1.is_empty() {
                self.domains.remove(domain);
                self.domain_of.iter_mut().flatten().for_each(|later| *later -= usize::from(*later > domain));
            }
        }
        if let Some(domain) = self.domain(id) {
            let members = &mut self.domains[domain].1;
            members.pop();
            members.insert(members.partition_point(|member| *member < id), id);
            self.labelled.remove(last);
            self.labelled.insert(id);
        }
    }

    /// The position of a node's domain in [`Self::domains`], if the node has the label.
    #[inline]
    pub fn domain(&self, node: NodeId) -> Option<usize> {
        self.domain_of.get(node).copied().flatten()
    }

    /// The nodes on which the label has this value.
    pub fn members(&self, value: &Name) -> &[NodeId] {
        self.domains.binary_search_by(|(known, _)| known.cmp(value)).map_or(&[], |domain| &self.domains[domain].1)
    }
}

/// The nodes' names and labels. A label's topology is worked out when it is first needed.
#[derive(Clone, Debug)]
pub struct NodeIndex {
    nodes: Vec<Arc<Node>>,
    ids: FxHashMap<Name, NodeId>,
    topologies: BTreeMap<Name, OnceLock<Topology>>,
}

impl NodeIndex {
    pub(super) fn new(nodes: Vec<Arc<Node>>) -> Self {
        let ids = nodes.iter().enumerate().map(|(id, node)| (node.name().clone(), id)).collect();
        let mut topologies = BTreeMap::new();
        for key in nodes.iter().flat_map(|node| node.metadata.labels.keys()) {
            topologies.entry(key.clone()).or_default();
        }
        Self { nodes, ids, topologies }
    }

    /// Adds a node at the end.
    pub(super) fn push(&mut self, node: &Arc<Node>) {
        let labels = &node.metadata.labels;
        labels.keys().for_each(|key| _ = self.topologies.entry(key.clone()).or_default());
        for (key, topology) in &mut self.topologies {
            topology.get_mut().into_iter().for_each(|topology| topology.push(labels.get(key)));
        }
        self.ids.insert(node.name().clone(), self.nodes.len());
        self.nodes.push(node.clone());
    }

    /// Removes a node, whose place the last one takes.
    pub(super) fn swap_remove(&mut self, id: NodeId) {
        self.topologies.values_mut().filter_map(OnceLock::get_mut).for_each(|topology| topology.swap_remove(id));
        self.ids.remove(self.nodes.swap_remove(id).name());
        self.ids.extend(self.nodes.get(id).map(|moved| (moved.name().clone(), id)));
    }

    /// The node of this name.
    pub fn id(&self, name: &str) -> Option<NodeId> {
        self.ids.get(name).copied()
    }

    /// The name of a node.
    pub fn name(&self, id: NodeId) -> &Name {
        self.nodes[id].name()
    }

    /// Every label key that some node has.
    pub fn label_keys(&self) -> impl Iterator<Item = &Name> {
        self.topologies.keys()
    }

    /// The domains of a label.
    pub fn topology(&self, key: &str) -> &Topology {
        self.topologies.get(key).map_or(&NO_TOPOLOGY, |cell| cell.get_or_init(|| Topology::new(&self.nodes, key)))
    }

    /// The empty set.
    pub fn none(&self) -> NodeSet {
        NodeSet::with_capacity(self.nodes.len())
    }

    /// Every node.
    pub fn all(&self) -> NodeSet {
        let mut all = self.none();
        all.insert_range(..);
        all
    }

    /// These nodes as a set.
    pub fn set_of(&self, ids: impl IntoIterator<Item = NodeId>) -> NodeSet {
        let mut set = self.none();
        ids.into_iter().for_each(|id| set.grow_and_insert(id));
        set
    }

    /// The nodes whose labels meet a requirement.
    pub fn matching(&self, requirement: &Requirement) -> NodeSet {
        let topology = self.topology(&requirement.key);
        if requirement.operator == Operator::In {
            return self.set_of(requirement.values.iter().flat_map(|value| topology.members(value)).copied());
        }
        let mut set = if requirement.accepts(None) { self.all() } else { self.none() };
        for (value, members) in &topology.domains {
            let accepted = requirement.accepts(Some(value));
            members.iter().for_each(|id| set.set(*id, accepted));
        }
        set
    }

    /// The nodes that meet a requirement of `matchFields`.
    pub fn matching_field(&self, requirement: &Requirement) -> NodeSet {
        let mut set = self.set_of(requirement.values.iter().filter_map(|name| self.id(name)));
        match requirement.operator {
            _ if requirement.key != NODE_NAME_FIELD || requirement.values.len() != 1 => set.clear(),
            Operator::In => {}
            Operator::NotIn => set.toggle_range(..),
            _ => set.clear(),
        }
        set
    }

    /// The nodes whose labels meet every requirement.
    pub fn matching_all<'a>(&self, requirements: impl IntoIterator<Item = &'a Requirement>) -> NodeSet {
        let mut set = self.all();
        requirements.into_iter().for_each(|requirement| set.intersect_with(&self.matching(requirement)));
        set
    }

    /// The nodes that one term of a pod's node affinity selects.
    pub fn matching_term(&self, term: &NodeSelectorTerm) -> NodeSet {
        let mut set = if term.is_empty() { self.none() } else { self.matching_all(&term.match_expressions) };
        term.match_fields.iter().for_each(|field| set.intersect_with(&self.matching_field(field)));
        set
    }

    /// The nodes that a pod's `nodeSelector` and required node affinity allow.
    pub fn selected_by(&self, spec: &PodSpec) -> NodeSet {
        let mut set = self.any_term(spec.affinity.node_affinity.required.as_ref(), |term| self.matching_term(term));
        for (key, value) in spec.node_selector.iter() {
            set.intersect_with(&self.matching(&Requirement::new(key.clone(), Operator::In, value.clone())));
        }
        set
    }

    /// The nodes from which a volume with this affinity can be used. For volumes, `matchFields` counts for nothing.
    pub fn reaching(&self, affinity: Option<&NodeSelector>) -> NodeSet {
        self.any_term(
            affinity,
            |term| if term.is_empty() { self.none() } else { self.matching_all(&term.match_expressions) },
        )
    }

    /// A volume's affinity, if no node meets it.
    pub fn unmet_affinity<'a>(&self, volume: &'a PersistentVolume) -> Option<&'a NodeSelector> {
        volume.spec.node_affinity.required.as_ref().filter(|affinity| self.reaching(Some(affinity)).is_clear())
    }

    fn any_term(&self, selector: Option<&NodeSelector>, nodes_of: impl Fn(&NodeSelectorTerm) -> NodeSet) -> NodeSet {
        let Some(selector) = selector else { return self.all() };
        let mut set = self.none();
        selector.node_selector_terms.iter().for_each(|term| set.union_with(&nodes_of(term)));
        set
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn an_updated_index_equals_a_new_one(steps in prop::collection::vec((any::<bool>(), 0..6_usize), 0..40)) {
            let mut index = NodeIndex::new(vec![]);
            for (serial, (removes, number)) in steps.into_iter().enumerate() {
                if removes && number < index.nodes.len() {
                    index.swap_remove(number);
                } else {
                    let mut node = Node::default();
                    node.metadata.name = serial.to_string().into();
                    node.metadata.labels.insert(if number == 0 { "other" } else { "zone" }, number.to_string());
                    index.push(&Arc::new(node));
                }
                let new = NodeIndex::new(index.nodes.clone());
                let (kept, expected) = (index.topology("zone"), new.topology("zone"));
                prop_assert_eq!((&index.ids, &kept.domains), (&new.ids, &expected.domains));
                prop_assert!(kept.labelled.ones().eq(expected.labelled.ones()));
                prop_assert!((0..index.nodes.len()).all(|id| kept.domain(id) == expected.domain(id)));
            }
        }
    }
}
