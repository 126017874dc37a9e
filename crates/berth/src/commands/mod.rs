//! One file a command: its flags, and the steps from input to output.

mod check;
mod completion;
mod drain;
mod fix;
mod local_pv;
mod plan;
mod rules;
mod snapshot;
mod watch;
mod webhook;
mod why;

use anyhow::Result;
use berth_model::DeclaredKind;
use clap::Subcommand;
pub use completion::complete_for_kubectl;

use crate::globals::Globals;
use crate::status::Status;

#[derive(Subcommand)]
pub enum Command {
    Check(check::Check),
    Fix(fix::Fix),
    Why(why::Why),
    #[command(subcommand)]
    Plan(plan::Plan),
    Drain(drain::Drain),
    Watch(watch::Watch),
    LocalPv(local_pv::LocalPv),
    Snapshot(snapshot::Snapshot),
    Rules(rules::Rules),
    #[command(subcommand)]
    Webhook(webhook::Webhook),
    Completion(completion::Completion),
    #[command(hide = true)]
    Man(completion::Man),
}

impl Command {
    /// `command_line` is the whole of it, for the commands that describe it.
    pub fn run(&self, globals: &Globals, command_line: impl Fn() -> clap::Command) -> Result<Status> {
        // A broken configuration is an error also where none of it applies. The server follows the file by itself.
        if !matches!(self, Self::Webhook(webhook::Webhook::Serve(_))) {
            DeclaredKind::declare(&globals.config.load()?.workloads);
        }
        match self {
            Self::Check(command) => command.run(globals),
            Self::Fix(command) => command.run(globals),
            Self::Rules(command) => command.run(),
            Self::LocalPv(command) => command.run(globals),
            Self::Drain(command) => command.run(globals),
            Self::Watch(command) => command.run(globals),
            Self::Why(command) => command.run(globals),
            Self::Plan(command) => command.run(globals),
            Self::Snapshot(command) => command.run(&globals.cluster),
            Self::Completion(command) => command.run(command_line()),
            Self::Man(command) => command.run(command_line()),
            Self::Webhook(command) => command.run(globals),
        }
    }
}
