//! The name by which the user calls the program.

use std::{env, path::Path};

use clap::{Command, CommandFactory};

const PLUGIN_FILE: &str = "kubectl-berth";

/// It goes by the file's name, since krew installs a plugin as a link to `berth`.
fn is_plugin() -> bool {
    env::args_os().next().is_some_and(|file| Path::new(&file).file_stem().is_some_and(|stem| stem == PLUGIN_FILE))
}

/// The words that start it.
pub fn words() -> &'static [&'static str] {
    if is_plugin() { &["kubectl", "berth"] } else { &["berth"] }
}

pub fn file_name() -> &'static str {
    if is_plugin() { PLUGIN_FILE } else { "berth" }
}

/// The command line, with that name in its usage and examples.
pub fn command() -> Command {
    named(crate::Cli::command(), &words().join(" ")).bin_name(words().join(" "))
}

fn named(command: Command, name: &str) -> Command {
    let examples = command.get_after_help().map(|text| text.to_string().replace("\n  berth ", &format!("\n  {name} ")));
    examples.into_iter().fold(command, Command::after_help).mut_subcommands(|inner| named(inner, name))
}
