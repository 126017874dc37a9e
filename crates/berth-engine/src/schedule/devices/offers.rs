//! The devices that one node can reach.

use std::sync::Arc;

use berth_model::api::{
    Device, DeviceId, DeviceTaint, DeviceTaintRule, Node, NodeSelector, NodeSelectorTerm, ResourceSlice,
};
use berth_model::{Cluster, Feature, Name};
use itertools::Itertools;

use super::index::DeviceIndex;
use super::selector::Selection;

/// In the order in which the scheduler tries them.
#[derive(Default)]
pub(in crate::schedule) struct Offers<'a> {
    pub pools: Vec<Pool<'a>>,
    pub devices: Vec<Offer<'a>>,
}

/// A pool's newest generation.
pub(in crate::schedule) struct Pool<'a> {
    /// There is at least one.
    pub slices: Vec<&'a Arc<ResourceSlice>>,
    pub is_complete: bool,
    /// A device whose name is taken twice, which makes the pool invalid.
    pub repeated: Option<DeviceId>,
}

pub(in crate::schedule) struct Offer<'a> {
    pub id: DeviceId,
    pub device: &'a Device,
    pub slice: &'a ResourceSlice,
    /// Its position in its slice, and that of its pool among the node's.
    position: usize,
    pub pool: usize,
    /// Those that keep it from being allocated.
    pub taints: Vec<&'a DeviceTaint>,
}

/// Whether a selector of a slice, a device or an allocation takes a node in.
pub(in crate::schedule) fn reaches(selector: &NodeSelector, node: &Node) -> bool {
    selector.node_selector_terms.iter().any(|term| {
        !term.is_empty()
            && term.match_expressions.iter().all(|wanted| wanted.matches(&node.metadata.labels))
            && term.match_fields.iter().all(|wanted| wanted.accepts(Some(node.name())))
    })
}

impl<'a> Offers<'a> {
    pub fn on(node: &Node, cluster: &'a Cluster, index: &'a DeviceIndex) -> Self {
        let shared = index.shared_slices(cluster).iter().filter(|slice| {
            let spec = &slice.spec;
            spec.all_nodes
                || spec.node_selector.as_ref().is_some_and(|selector| reaches(selector, node))
                || spec.devices.iter().any(|device| is_on(device, node))
        });
        let visible = index.local_slices(cluster, node.name()).iter().chain(shared);
        let visible = visible.sorted_by_key(|slice| (&slice.spec.driver, &slice.spec.pool.name)).collect_vec();
        let skips_broken = cluster.features().has(Feature::BrokenPoolsSkipped);
        let mut offers = Self::default();
        for slices in
            visible.chunk_by(|a, b| (&a.spec.driver, &a.spec.pool.name) == (&b.spec.driver, &b.spec.pool.name))
        {
            let pool = Pool::of(if skips_broken {
                index.pool_of(cluster, slices[0]).iter().collect()
            } else {
                slices.to_vec()
            });
            if !skips_broken || (pool.is_complete && pool.repeated.is_none()) {
                for slice in
                    slices.iter().filter(|slice| slice.spec.pool.generation == pool.slices[0].spec.pool.generation)
                {
                    offers.add(slice, node, cluster);
                }
            }
            offers.pools.push(pool);
        }
        offers
    }

    fn add(&mut self, slice: &'a ResourceSlice, node: &Node, cluster: &'a Cluster) {
        for (position, device) in slice.spec.devices.iter().enumerate() {
            if slice.spec.per_device_node_selection && !is_on(device, node) {
                continue;
            }
            let id = slice.id_of(device);
            let by_rule =
                cluster.all::<DeviceTaintRule>().filter(|rule| rule.selects(&id)).map(|rule| &rule.spec.taint);
            let taints = device.taints.iter().chain(by_rule).filter(|taint| taint.is_hard()).collect();
            self.devices.push(Offer { id, device, slice, position, pool: self.pools.len(), taints });
        }
    }

    /// What the expressions say of each device.
    pub fn select(&self, index: &DeviceIndex, expressions: &Arc<[Name]>) -> Vec<Selection> {
        let mut selections = Vec::new();
        for offers in self.devices.chunk_by(|a, b| std::ptr::eq(a.slice, b.slice)) {
            let of_slice = index.select(expressions, offers[0].slice);
            selections.extend(offers.iter().map(|offer| of_slice[offer.position].clone()));
        }
        selections
    }

    /// The nodes from which all of these devices can be used.
    pub fn reach_of(&self, picked: &[usize], node: &Node) -> Option<NodeSelector> {
        let mut term = NodeSelectorTerm::default();
        for Offer { slice, device, .. } in picked.iter().map(|position| &self.devices[*position]) {
            if !slice.spec.node_name.is_empty() || !device.node_name.is_empty() {
                term = NodeSelectorTerm::naming(node.name());
                break;
            }
            let selectors = slice.spec.node_selector.iter().chain(&device.node_selector);
            for own in selectors.flat_map(|selector| &selector.node_selector_terms) {
                term.match_expressions.extend_from_slice(&own.match_expressions);
                term.match_fields.extend_from_slice(&own.match_fields);
            }
        }
        if term.is_empty() { None } else { Some(NodeSelector { node_selector_terms: vec![term] }) }
    }
}

impl<'a> Pool<'a> {
    fn of(slices: Vec<&'a Arc<ResourceSlice>>) -> Self {
        let slices = slices.into_iter().max_set_by_key(|slice| slice.spec.pool.generation);
        let names = slices.iter().flat_map(|slice| slice.spec.devices.iter()).duplicates_by(|device| &device.name);
        Self {
            is_complete: slices.len() == slices[0].spec.pool.resource_slice_count,
            repeated: names.map(|device| slices[0].id_of(device)).next(),
            slices,
        }
    }
}

fn is_on(device: &Device, node: &Node) -> bool {
    device.all_nodes
        || device.node_name == *node.name()
        || device.node_selector.as_ref().is_some_and(|selector| reaches(selector, node))
}
