//! The name by which the user calls the program.

use std::env;
use std::path::Path;

use clap::Command;

pub const PLUGIN_FILE: &str = "kubectl-berth";
const COMPLETER_FILE: &str = "kubectl_complete-berth";

/// The launchers pass their name on, and so does a link to `berth`, which is how krew installs a plugin.
fn is_called(name: &str) -> bool {
    env::args_os().next().is_some_and(|file| Path::new(&file).file_stem().is_some_and(|stem| stem == name))
}

pub fn is_plugin() -> bool {
    is_called(PLUGIN_FILE)
}

/// Whether kubectl asks for the completions of a command line, instead of running it.
pub fn is_completer() -> bool {
    is_called(COMPLETER_FILE)
}

/// The words that start it.
pub fn words() -> &'static [&'static str] {
    if is_plugin() { &["kubectl", "berth"] } else { &["berth"] }
}

/// The command line, with that name in its usage and examples.
pub fn named(command: Command) -> Command {
    let name = words().join(" ");
    rename_in_examples(command, &name).bin_name(name)
}

fn rename_in_examples(mut command: Command, name: &str) -> Command {
    if let Some(examples) = command.get_after_help() {
        let renamed = examples.to_string().replace("\n  berth ", &format!("\n  {name} "));
        command = command.after_help(renamed);
    }
    command.mut_subcommands(|subcommand| rename_in_examples(subcommand, name))
}
