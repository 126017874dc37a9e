//! The flags that are allowed before or after any command.

use clap::Args;

use crate::cluster_flags::ClusterFlags;
use crate::config::ConfigFlag;

#[derive(Args)]
pub struct Globals {
    #[command(flatten)]
    pub config: ConfigFlag,
    #[command(flatten)]
    pub cluster: ClusterFlags,
}
