//! The flags of the answers that have causes.

use berth_answer::Options;
use berth_answer::words::{near, suggestion};
use berth_model::api::Namespace;
use berth_model::{Cluster, Name};
use clap::Args;
use itertools::Itertools;

use crate::output;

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
    /// A slip in the label's key would otherwise only leave the causes ungrouped.
    pub fn check_team_label(&self, cluster: &Cluster) {
        let Some(key) = &self.team_label else { return };
        let keys = || cluster.all::<Namespace>().flat_map(|namespace| namespace.metadata.labels.keys());
        if !keys().any(|known| known == key) {
            let near = near(key, keys().map(Name::as_str).unique());
            output::warning(&format!("no namespace in the input has the label {key}{}", suggestion(&near)));
        }
    }

    pub fn options<'a, R>(&'a self, on_verdict: &'a dyn Fn(&R)) -> Options<'a, R> {
        Options { wants_remedies: !self.no_remedies, team_label: self.team_label.as_deref(), on_verdict }
    }
}
