//! Seeded random clusters. Their vocabulary is small, so that selectors, ports and volumes often collide.

mod cluster;
mod devices;
mod dice;
mod differences;
mod hazards;
mod limits;
mod namespace;
mod nodes;
mod pods;
mod predicament;
mod resources;
mod routing;
mod scenario;
mod security;
mod storage;
mod world;

pub use cluster::{Change, RandomCluster};
pub use dice::{Dice, tidy};
pub use namespace::RandomNamespace;
pub use routing::routing_pod;
pub use scenario::{Scenario, install_fixtures};
