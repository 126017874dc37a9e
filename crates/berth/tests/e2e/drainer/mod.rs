//! `berth drain` on a real control plane, with a tally of the ready replicas throughout.

mod mishaps;
mod node_group;
mod operators;
mod scenarios;
mod simultaneous;
mod site;
