//! `berth snapshot`.

use anyhow::Result;
use clap::Args;

use crate::cluster_flags::ClusterFlags;
use crate::input::InputFlags;
use crate::output::{self, DataFormat};
use crate::status::Status;

/// Print the whole cluster as a List for -f, with nothing secret in it
///
/// It holds only the fields that berth reads: no Secrets, environment, commands or arguments, and no annotations
/// beyond a fixed few. Names, labels and images are kept. With -f, it makes such a List of another dump.
#[derive(Args)]
pub struct Snapshot {
    /// The output format
    #[arg(short, long, value_enum, default_value = "json", value_name = "FORMAT")]
    output: DataFormat,
    /// Accepted out of habit; a snapshot always holds every namespace
    #[arg(short = 'A', long, hide = true)]
    all_namespaces: bool,
    #[command(flatten)]
    input: InputFlags,
}

impl Snapshot {
    pub fn run(&self, cluster: &ClusterFlags) -> Result<Status> {
        output::data(self.output, &berth_manifest::Snapshot(&self.input.read(cluster)?.cluster))?;
        Ok(Status::AllIsWell)
    }
}
