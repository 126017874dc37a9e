//! `berth plan`.

mod drain;
mod route;
mod upgrade;

use anyhow::Result;
use clap::Subcommand;

pub use drain::DrainFlags;

use crate::{Globals, Outcome};

/// Rehearse a change without making it
#[derive(Subcommand)]
pub enum Plan {
    Drain(drain::Drain),
    Upgrade(upgrade::Upgrade),
    Route(route::Route),
}

impl Plan {
    pub fn run(&self, globals: &Globals) -> Result<Outcome> {
        match self {
            Self::Drain(command) => command.run(globals),
            Self::Upgrade(command) => command.run(globals),
            Self::Route(command) => command.run(globals),
        }
    }
}
