//! One file a command: its flags, and the steps from input to output.

mod plan;
mod snapshot;
mod webhook;
mod why;

use anyhow::Result;
use clap::Subcommand;

use crate::{Globals, Outcome};

#[derive(Subcommand)]
pub enum Command {
    Why(why::Why),
    #[command(subcommand)]
    Plan(plan::Plan),
    Snapshot(snapshot::Snapshot),
    #[command(subcommand)]
    Webhook(webhook::Webhook),
}

impl Command {
    pub fn run(&self, globals: &Globals) -> Result<Outcome> {
        match self {
            Self::Why(command) => command.run(&globals.cluster),
            Self::Plan(command) => command.run(globals),
            Self::Snapshot(command) => command.run(&globals.cluster),
            Self::Webhook(command) => command.run(globals),
        }
    }
}
