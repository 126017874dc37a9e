//! `berth webhook`.

mod policy;
mod serve;

use anyhow::Result;
use clap::Subcommand;

use crate::globals::Globals;
use crate::status::Status;

/// Send pods that declare no resources to their own node pool, as they are created
#[derive(Subcommand)]
pub enum Webhook {
    Serve(Box<serve::Serve>),
    Policy(policy::Policy),
}

impl Webhook {
    pub fn run(&self, globals: &Globals) -> Result<Status> {
        match self {
            Self::Serve(command) => command.run(globals),
            Self::Policy(command) => command.run(globals),
        }
        .map(|()| Status::AllIsWell)
    }
}
