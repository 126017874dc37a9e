//! `berth completion`, and the man pages.

use std::{fs, path::PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use clap_complete::Shell;

use crate::{Outcome, output, program};

const EXAMPLES: &str = "\
Examples:
  berth completion bash > ~/.local/share/bash-completion/completions/berth
  berth completion fish > ~/.config/fish/completions/berth.fish";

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
    pub fn run(&self) -> Result<Outcome> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut program::command(), program::file_name(), &mut script);
        output::plain(&String::from_utf8_lossy(&script))?;
        Ok(Outcome::AllIsWell)
    }
}

impl Man {
    pub fn run(&self) -> Result<Outcome> {
        fs::create_dir_all(&self.folder)
            .and_then(|()| clap_mangen::generate_to(program::command(), &self.folder))
            .with_context(|| format!("cannot write to {}", self.folder.display()))?;
        Ok(Outcome::AllIsWell)
    }
}
