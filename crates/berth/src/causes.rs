//! The flags of the answers that have causes.

use berth_answer::Options;
use clap::Args;

#[derive(Args)]
#[command(next_help_heading = "Options")]
pub struct CauseFlags {
    /// Give the verdict and its causes, and do not search for remedies
    #[arg(long)]
    no_remedies: bool,
    /// Group the causes by this label of their namespace
    #[arg(long, value_name = "KEY")]
    team_label: Option<String>,
}

impl CauseFlags {
    pub fn options<'a, R>(&'a self, on_verdict: &'a dyn Fn(&R)) -> Options<'a, R> {
        Options { wants_remedies: !self.no_remedies, team_label: self.team_label.as_deref(), on_verdict }
    }
}
