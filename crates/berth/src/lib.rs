//! berth's command line: arguments in, rendered answers out. This crate has no Rust API to rely on.

mod cluster_flags;
mod commands;
mod config;
mod duration;
mod input;
mod output;
mod program;
#[cfg(test)]
mod reference;
mod render;
mod repeats;
mod signals;

use std::{io, process::ExitCode};

use clap::{Args, FromArgMatches, Parser};

use crate::{cluster_flags::ClusterFlags, commands::Command, config::ConfigFlag};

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

/// The flags that are allowed before or after any command.
#[derive(Args)]
struct Globals {
    #[command(flatten)]
    config: ConfigFlag,
    #[command(flatten)]
    cluster: ClusterFlags,
}

/// What an answer means to a script.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    AllIsWell = 0,
    BadNews = 1,
    NoAnswer = 2,
}

impl Outcome {
    /// An all-clear that rests on something unseen is no answer.
    fn of(is_bad_news: bool, incomplete: bool) -> Self {
        match (is_bad_news, incomplete) {
            (true, _) => Self::BadNews,
            (false, true) => Self::NoAnswer,
            (false, false) => Self::AllIsWell,
        }
    }
}

/// Runs the command in the process's arguments.
pub fn run() -> ExitCode {
    let result = if program::is_completer() {
        commands::complete_for_kubectl()
    } else {
        let cli = Cli::from_arg_matches(&program::command().get_matches()).unwrap_or_else(|error| error.exit());
        cli.command.run(&cli.globals)
    };
    let outcome = result.unwrap_or_else(|error| {
        output::error(&format!("{error:#}"));
        Outcome::NoAnswer
    });
    ExitCode::from(outcome as u8)
}

/// A runtime for the commands that talk to a cluster.
fn runtime() -> io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_multi_thread().enable_all().build()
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
            for own in command.get_arguments() {
                assert!(root.get_arguments().all(|global| global.get_id() != own.get_id()), "{own} of {command}");
            }
        }
    }
}
