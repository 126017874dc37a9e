//! One file a command: its flags, and the steps from input to output.

mod snapshot;
mod why;

use anyhow::Result;
use clap::Subcommand;

use crate::{Outcome, input::ClusterFlags};

#[derive(Subcommand)]
pub enum Command {
    Why(why::Why),
    Snapshot(snapshot::Snapshot),
}

impl Command {
    pub fn run(&self, cluster: &ClusterFlags) -> Result<Outcome> {
        match self {
            Self::Why(command) => command.run(cluster),
            Self::Snapshot(command) => command.run(cluster),
        }
    }
}
