//! An upgrade as kubeadm and RKE2 do it: each machine is drained, and comes back with its name, labels and disks.

use std::sync::Arc;

use super::roll::{Roll, Round, Steps};
use crate::simulation::Action;
use crate::supply::NodeTemplate;

pub fn steps(roll: &Roll<'_>) -> Steps {
    let rounds = roll.order.chunks(roll.batch).map(|batch| {
        let back = batch.iter().map(|node| {
            let same = NodeTemplate { name_labels: vec![], ..NodeTemplate::copy_of(roll.state, node) };
            (node.name().clone(), Arc::new(roll.shape.apply(roll.state, same)))
        });
        Round { after: back.collect(), ..roll.round(batch) }
    });
    Steps { opening: vec![Action::Launch(roll.in_zones(&roll.spares))], rounds: rounds.collect(), closing: vec![] }
}
