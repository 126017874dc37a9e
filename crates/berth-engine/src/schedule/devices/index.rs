//! Finds slices by node and by pool, and remembers what selectors have said of their devices.

use std::fmt;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use berth_model::api::{Device, ResourceSlice};
use berth_model::{Cluster, Name};
use rustc_hash::FxHashMap;

use super::selector::{self, Selection, Selector};

type SliceList = Vec<Arc<ResourceSlice>>;

/// Some selectors, and the address of a slice's devices.
type Question = (Arc<[Name]>, usize);

/// The devices are kept, so that nothing else gets their address.
type Answer = (Arc<Vec<Device>>, Arc<[Selection]>);

#[derive(Clone, Default)]
pub(in crate::schedule) struct DeviceIndex {
    /// Built when it is first needed.
    slices: Arc<OnceLock<Slices>>,
    /// These two hold for every fork.
    selectors: Arc<Mutex<FxHashMap<Name, Arc<Selector>>>>,
    answers: Arc<Mutex<FxHashMap<Question, Answer>>>,
}

#[derive(Default)]
struct Slices {
    /// Those that are tied to no one node are under the empty name.
    by_node: FxHashMap<Name, SliceList>,
    /// By driver and pool.
    by_pool: FxHashMap<(Name, Name), SliceList>,
}

impl DeviceIndex {
    pub fn forget_slices(&mut self) {
        self.slices = Arc::default();
    }

    fn slices(&self, cluster: &Cluster) -> &Slices {
        self.slices.get_or_init(|| {
            let mut slices = Slices::default();
            for slice in cluster.all::<ResourceSlice>() {
                let spec = &slice.spec;
                slices.by_node.entry(spec.node_name.clone()).or_default().push(slice.clone());
                slices.by_pool.entry((spec.driver.clone(), spec.pool.name.clone())).or_default().push(slice.clone());
            }
            slices
        })
    }

    pub fn local_slices(&self, cluster: &Cluster, node: &Name) -> &[Arc<ResourceSlice>] {
        self.slices(cluster).by_node.get(node).map_or(&[], Vec::as_slice)
    }

    pub fn shared_slices(&self, cluster: &Cluster) -> &[Arc<ResourceSlice>] {
        self.local_slices(cluster, &Name::default())
    }

    /// All of a slice's pool, of any generation and on any node.
    pub fn pool_of(&self, cluster: &Cluster, slice: &ResourceSlice) -> &[Arc<ResourceSlice>] {
        let key = (slice.spec.driver.clone(), slice.spec.pool.name.clone());
        self.slices(cluster).by_pool.get(&key).map_or(&[], Vec::as_slice)
    }

    /// What the expressions say of each of a slice's devices.
    pub fn select(&self, expressions: &Arc<[Name]>, slice: &ResourceSlice) -> Arc<[Selection]> {
        let (devices, answers) = (&slice.spec.devices, || self.answers.lock().unwrap_or_else(PoisonError::into_inner));
        let question = (expressions.clone(), Arc::as_ptr(devices).addr());
        if let Some((_, selections)) = answers().get(&question) {
            return selections.clone();
        }
        let selectors: Vec<_> = expressions.iter().map(|expression| self.compiled(expression)).collect();
        let selections: Arc<[_]> =
            devices.iter().map(|device| selector::select(&selectors, &slice.spec.driver, device)).collect();
        answers().insert(question, (devices.clone(), selections.clone()));
        selections
    }

    fn compiled(&self, expression: &Name) -> Arc<Selector> {
        let mut selectors = self.selectors.lock().unwrap_or_else(PoisonError::into_inner);
        selectors.entry(expression.clone()).or_insert_with(|| Arc::new(Selector::compile(expression))).clone()
    }
}

impl fmt::Debug for DeviceIndex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DeviceIndex").finish_non_exhaustive()
    }
}
