//! A surge upgrade as GKE, kOps and Cluster API do it: some of each batch's new nodes come first, and the rest after.

use super::roll::{Roll, Round, Steps};
use crate::simulation::Action;

pub fn steps(roll: &Roll<'_>) -> Steps {
    let opening = vec![Action::Launch(roll.in_zones(&roll.spares))];
    let rounds = roll.order.chunks(roll.batch).map(|batch| {
        let (surged, rest) = batch.split_at(roll.surge.min(batch.len()));
        Round { before: roll.like(surged), after: roll.like(rest), ..roll.round(batch) }
    });
    Steps { opening, rounds: rounds.collect(), closing: vec![] }
}
