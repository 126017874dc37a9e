//! `berth plan`.

mod route;

use anyhow::Result;
use clap::Subcommand;

use crate::{Globals, Outcome};

/// Rehearse a change without making it
#[derive(Subcommand)]
pub enum Plan {
    Route(route::Route),
}

impl Plan {
    pub fn run(&self, globals: &Globals) -> Result<Outcome> {
        match self {
            Self::Route(command) => command.run(globals),
        }
    }
}
