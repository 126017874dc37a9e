//! What a further replica rests on.

use berth_model::api::ResourceQuota;
use itertools::Itertools;

use super::{Caveat, Caveats};
use crate::{schedule::State, simulation::Outcome};

pub(super) fn add(caveats: &mut Caveats, state: &State, outcome: &Outcome) {
    let cluster = state.cluster();
    let namespaces = outcome.surged.iter().map(|deployment| &deployment.namespace).unique();
    let quotas = namespaces.flat_map(|namespace| cluster.all_in::<ResourceQuota>(namespace));
    caveats.push_about(Caveat::Quotas, quotas.map(|quota| quota.metadata.name.clone()));
}
