//! `berth plan`.

mod batch;
mod change;
mod contexts;
mod drain;
mod outage;
mod route;
mod shape;
mod upgrade;

use anyhow::Result;
use clap::Subcommand;
pub use drain::DrainFlags;

use crate::globals::Globals;
use crate::status::Status;

/// Rehearse a change without making it
#[derive(Subcommand)]
pub enum Plan {
    Drain(drain::Drain),
    Upgrade(upgrade::Upgrade),
    /// Rehearse a Terraform plan or a CloudFormation template on the cluster's pods
    Change(change::Change),
    /// Rehearse the failure of nodes or of a zone
    Outage(outage::Outage),
    Route(route::Route),
}

impl Plan {
    pub fn run(&self, globals: &Globals) -> Result<Status> {
        match self {
            Self::Drain(command) => command.run(globals),
            Self::Upgrade(command) => command.run(globals),
            Self::Change(command) => command.run(globals),
            Self::Outage(command) => command.run(globals),
            Self::Route(command) => command.run(globals),
        }
    }
}
