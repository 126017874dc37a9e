//! `berth completion`, the completions that kubectl asks for, and the man pages.

use std::ffi::OsString;
use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result};
use clap::{Args, Command};
use clap_complete::{CompletionCandidate, Shell, engine};

use crate::status::Status;
use crate::{output, program};

const EXAMPLES: &str = "\
Examples:
  berth completion bash > ~/.local/share/bash-completion/completions/berth
  berth completion fish > ~/.config/fish/completions/berth.fish";

/// The last line of an answer to kubectl holds flags for the shell. These are the values of Cobra, its library.
const ADD_NO_SPACE: u8 = 2;
const OFFER_NO_FILES: u8 = 4;

/// Print a shell's completion script
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Completion {
    /// The shell
    shell: Shell,
}

/// Write the man pages, for packagers
#[derive(Args)]
pub struct Man {
    /// The folder to write them to
    folder: PathBuf,
}

impl Completion {
    pub fn run(&self, command_line: Command) -> Result<Status> {
        let script = match self.shell {
            // The generator's script for bash loses its way below a name with a hyphen, so it gets another name.
            Shell::Bash if program::is_plugin() => self
                .script_for(command_line, "kubectl_berth")
                .replace(" kubectl_berth\n", &format!(" {}\n", program::PLUGIN_FILE)),
            _ if program::is_plugin() => self.script_for(command_line, program::PLUGIN_FILE),
            _ => self.script_for(command_line, "berth"),
        };
        output::plain(&script)?;
        Ok(Status::AllIsWell)
    }

    fn script_for(&self, mut command_line: Command, name: &str) -> String {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut command_line, name, &mut script);
        String::from_utf8_lossy(&script).into_owned()
    }
}

/// Prints the ways to complete the last of the process's arguments, in the form that kubectl reads.
pub fn complete_for_kubectl(mut command_line: Command) -> Result<Status> {
    let mut words: Vec<OsString> = env::args_os().collect();
    if words.len() == 1 {
        words.push(OsString::new());
    }
    let last = words.len() - 1;
    let typed = words[last].to_string_lossy().into_owned();
    let candidates = engine::complete(&mut command_line, words, last, env::current_dir().ok().as_deref())?;

    let mut lines = Vec::new();
    let mut flags = OFFER_NO_FILES;
    for candidate in &candidates {
        let value = candidate.get_value().to_string_lossy();
        // As for kubectl's own commands, flags are offered only after a dash.
        if value.starts_with('-') && !typed.starts_with('-') {
            continue;
        }
        if value.ends_with('/') {
            flags |= ADD_NO_SPACE;
        }
        // Of `--output=json`, kubectl's scripts expect only the value.
        let value = match value.split_once('=') {
            Some((flag, value)) if flag.starts_with('-') => value,
            _ => &value,
        };
        lines.push(with_description(value, candidate));
    }
    lines.push(format!(":{flags}\n"));
    output::plain(&lines.join("\n"))?;
    Ok(Status::AllIsWell)
}

fn with_description(value: &str, candidate: &CompletionCandidate) -> String {
    match candidate.get_help() {
        Some(help) => format!("{value}\t{}", help.to_string().lines().next().unwrap_or_default()),
        None => value.to_owned(),
    }
}

impl Man {
    pub fn run(&self, command_line: Command) -> Result<Status> {
        fs::create_dir_all(&self.folder)
            .and_then(|()| clap_mangen::generate_to(command_line, &self.folder))
            .with_context(|| format!("cannot write to {}", self.folder.display()))?;
        Ok(Status::AllIsWell)
    }
}
