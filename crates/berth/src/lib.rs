//! berth's command line: arguments in, rendered answers out. This crate has no Rust API to rely on.

mod accept;
mod autoscaling;
mod causes;
mod checked;
mod cluster_flags;
mod commands;
mod config;
mod duration;
mod globals;
mod input;
mod output;
mod probe;
mod program;
#[cfg(test)]
mod reference;
mod render;
mod repeats;
mod runtime;
mod signals;
mod status;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};

use crate::commands::Command;
use crate::globals::Globals;
use crate::status::Status;

/// Values are made on one thread and dropped on another, which the C library's allocator does slowly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Where will a Kubernetes pod land, why can't it, and can it be moved?
#[derive(Parser)]
#[command(name = "berth", version, max_term_width = 110)]
#[command(after_help = "Exit status: 0 if all is well, 1 if the answer is bad news, 2 if berth could not answer.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    globals: Globals,
}

/// Runs the command in the process's arguments.
pub fn run() -> ExitCode {
    let command_line = || program::named(Cli::command());
    let result = if program::is_completer() {
        commands::complete_for_kubectl(command_line())
    } else {
        let cli = Cli::from_arg_matches(&command_line().get_matches()).unwrap_or_else(|error| error.exit());
        cli.command.run(&cli.globals, command_line)
    };
    let status = result.unwrap_or_else(|error| {
        output::error(&format!("{error:#}"));
        Status::NoAnswer
    });
    ExitCode::from(status as u8)
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    /// clap lets a command's own flag share the id of a global one, and then panics when it is used.
    #[test]
    fn no_flag_has_the_id_of_a_global_one() {
        let root = super::Cli::command();
        let mut commands: Vec<_> = root.get_subcommands().collect();
        while let Some(command) = commands.pop() {
            commands.extend(command.get_subcommands());
            for flag in command.get_arguments() {
                assert!(root.get_arguments().all(|global| global.get_id() != flag.get_id()), "{flag} of {command}");
            }
        }
    }
}
