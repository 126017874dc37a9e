//! Where a new node comes from. Upgrades, remedies and the routing pool all ask here.

mod group;
mod shape;
mod template;

pub use group::{NodeGroup, Strays};
pub use shape::{Certainty, NewMachine, Shape};
pub use template::{Launched, MissingDaemon, NodeTemplate, Zone};
