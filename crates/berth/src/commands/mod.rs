//! One file a command: its flags, and the steps from input to output.

mod check;
mod drain;
mod fix;
mod local_pv;
mod plan;
mod rules;
mod snapshot;
mod webhook;
mod why;

use anyhow::Result;
use clap::Subcommand;

use crate::{Globals, Outcome};

#[derive(Subcommand)]
pub enum Command {
    Check(check::Check),
    Fix(fix::Fix),
    Why(why::Why),
    #[command(subcommand)]
    Plan(plan::Plan),
    Drain(drain::Drain),
    LocalPv(local_pv::LocalPv),
    Snapshot(snapshot::Snapshot),
    Rules(rules::Rules),
    #[command(subcommand)]
    Webhook(webhook::Webhook),
}

impl Command {
    pub fn run(&self, globals: &Globals) -> Result<Outcome> {
        match self {
            Self::Check(command) => command.run(globals),
            Self::Fix(command) => command.run(globals),
            Self::Rules(command) => command.run(),
            Self::LocalPv(command) => command.run(globals),
            Self::Drain(command) => command.run(globals),
            Self::Why(command) => command.run(&globals.cluster),
            Self::Plan(command) => command.run(globals),
            Self::Snapshot(command) => command.run(&globals.cluster),
            Self::Webhook(command) => command.run(globals),
        }
    }
}
