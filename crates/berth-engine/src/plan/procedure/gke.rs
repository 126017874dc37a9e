//! GKE's blue-green upgrade: a whole new set of nodes comes first, and all old ones are cordoned at once.

use super::roll::{Roll, Steps};
use crate::simulation::Action;

pub fn blue_green(roll: &Roll<'_>) -> Steps {
    let green = [roll.in_zones(&roll.spares), roll.like(&roll.order)].concat();
    Steps {
        opening: vec![Action::Launch(green), Action::Cordon(roll.group.member_names())],
        rounds: roll.order.chunks(roll.batch).map(|batch| roll.round(batch)).collect(),
        closing: vec![],
    }
}
