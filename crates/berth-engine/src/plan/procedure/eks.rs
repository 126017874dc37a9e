//! EKS adds nodes in every zone, cordons all old nodes at once, and takes the added ones away again at the end.

use super::roll::{Roll, Round, Steps};
use crate::simulation::Action;

pub fn steps(roll: &Roll<'_>) -> Steps {
    let first = roll.in_zones(roll.spares.iter().chain(&roll.surge_zones));
    let rounds = roll.order.chunks(roll.batch).map(|batch| Round { after: roll.like(batch), ..roll.round(batch) });
    Steps {
        opening: vec![Action::Launch(first), Action::Cordon(roll.group.member_names())],
        rounds: rounds.collect(),
        closing: vec![Action::ScaleDown { zones: roll.surge_zones.clone(), limit: roll.limit.unwrap_or_default() }],
    }
}
