//! Where a new node comes from. Upgrades, remedies and the routing pool all ask here.

mod group;
mod template;

pub use group::{NodeGroup, Strays};
pub use template::{Launched, MissingDaemon, NodeTemplate, Zone};
