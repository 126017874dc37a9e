//! How each platform goes about replacing the nodes of a group.

mod aks;
mod eks;
mod generic;
mod gke;
mod in_place;
mod roll;

pub(super) use roll::{Roll, Steps};

use crate::platform::{Platform, Strategy};

/// The steps of one roll.
pub(super) fn steps(roll: &Roll<'_>) -> Steps {
    match (roll.strategy, roll.group.platform) {
        (Strategy::InPlace, _) => in_place::steps(roll),
        (Strategy::BlueGreen, _) => gke::blue_green(roll),
        (_, Platform::Eks) => eks::steps(roll),
        (_, Platform::Aks) => aks::steps(roll),
        (_, Platform::Gke | Platform::Kops | Platform::Generic) => generic::steps(roll),
    }
}
