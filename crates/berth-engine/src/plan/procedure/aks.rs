//! AKS adds its surge nodes once, in any zone. Each old node is reimaged and comes back under its name.

use itertools::Itertools;

use super::roll::{Roll, Round, Steps};
use crate::simulation::Action;

pub fn steps(roll: &Roll<'_>) -> Steps {
    let spares = roll.in_zones(&roll.spares);
    // Each trial has the surge nodes in another zone.
    let zones = roll.group.templates.keys().cycle().skip(roll.turn % roll.group.templates.len().max(1));
    let surge = roll.in_zones(zones.take(roll.surge));
    let surge_names = surge.iter().map(|(name, _)| name.clone()).collect_vec();

    let mut rounds = roll
        .order
        .chunks(roll.batch)
        .map(|batch| {
            let reimaged = batch
                .iter()
                .map(|node| (node.name().clone(), roll.renewed(roll.group.template_like(roll.state, node))));
            Round { after: reimaged.collect(), ..roll.round(batch) }
        })
        .collect_vec();
    if !surge_names.is_empty() {
        rounds.push(Round { nodes: surge_names, ..roll.round(&[]) });
    }
    Steps { opening: vec![Action::Launch([spares, surge].concat())], rounds, closing: vec![] }
}
