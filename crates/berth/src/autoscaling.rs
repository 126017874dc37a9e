//! The flag that leaves the autoscalers out of an answer.

use std::sync::Arc;

use anyhow::Result;
use berth_engine::schedule::State;
use berth_model::{Autoscaling, Cluster};
use clap::Args;
use jiff::Timestamp;

use crate::globals::Globals;

#[derive(Args, Default)]
#[command(next_help_heading = "Input")]
pub struct AutoscalingFlag {
    /// Answer for the nodes that exist, as if Karpenter and Cluster Autoscaler launched none
    #[arg(long)]
    no_autoscaling: bool,
}

impl AutoscalingFlag {
    /// The cluster as the engine takes it, with what the user says of autoscaling.
    pub fn state(&self, globals: &Globals, cluster: &Cluster) -> Result<State> {
        Ok(State::new(&self.cluster(globals, cluster)?))
    }

    /// The same without the indexes.
    pub fn cluster(&self, globals: &Globals, cluster: &Cluster) -> Result<Cluster> {
        let mut cluster = cluster.clone();
        let machines = globals.config.load()?.machines.clone();
        cluster.record_autoscaling(Arc::new(Autoscaling { is_off: self.no_autoscaling, machines }));
        // Manifests alone say nothing of the time, and a pool's budgets go by the clock.
        if cluster.time().is_none() && cluster.has_autoscaler() {
            cluster.record_time(Some(Timestamp::now()));
        }
        Ok(cluster)
    }
}
