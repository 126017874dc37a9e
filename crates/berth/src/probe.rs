//! The flag that asks the real admission chain.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use berth_answer::words::list;
use berth_engine::schedule::State;
use berth_model::Name;
use berth_model::api::{Pod, Workload};
use clap::Args;

use crate::input::Input;
use crate::output;

#[derive(Args)]
#[command(next_help_heading = "Input")]
pub struct ProbeFlag {
    /// Ask the API server's webhooks and policies by dry runs, which store nothing; needs the right to create pods
    #[arg(long)]
    probe: bool,
}

/// What to ask about.
#[derive(Default)]
pub struct Subjects {
    /// The workloads whose next pod matters.
    pub workloads: Vec<Arc<Workload>>,
    /// The pods that would be evicted.
    pub evicted: Vec<Arc<Pod>>,
}

impl Subjects {
    pub fn on_nodes<'a>(state: &State, nodes: impl IntoIterator<Item = &'a Name>) -> Self {
        let nodes = nodes.into_iter().filter_map(|name| state.node_named(name));
        Self { evicted: nodes.flat_map(|node| node.pods.iter().cloned()).collect(), ..Self::default() }
    }
}

impl ProbeFlag {
    /// Adds the answers to `state`, if the user has asked for them.
    pub fn run(
        &self,
        input: &Input,
        state: &mut State,
        subjects: impl FnOnce(&State) -> Result<Subjects>,
    ) -> Result<()> {
        if !self.probe {
            return Ok(());
        }
        let live = input.live.as_ref().context("--probe asks the cluster; leave out -f, or add --live")?;
        let Subjects { workloads, evicted } = subjects(state)?;
        let _progress = output::progress("Asking the admission chain");
        let probes = live.runtime.block_on(live.connection.probe(state, &workloads, &evicted))?;
        ensure!(probes.forbidden.is_empty(), "--probe needs the right to create pods in {}", list(&probes.forbidden));
        state.edit_unindexed(|cluster| cluster.record_probes(Arc::new(probes)));
        Ok(())
    }
}
