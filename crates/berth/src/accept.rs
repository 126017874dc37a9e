//! The flag that accepts one trouble in a plan.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Result, bail};
use berth_answer::plan::accept;
use berth_answer::words::list;
use berth_engine::schedule::State;
use clap::Args;

use crate::globals::Globals;

#[derive(Args, Default)]
pub struct AcceptFlag {
    /// Accept that this pod, workload or budget blocks or is stranded, such as sts/shop/db; may be repeated. Budgets still hold
    #[arg(long, value_name = "OBJECT", help_heading = "Options")]
    accept: Vec<String>,
}

impl AcceptFlag {
    /// Looks up what the flags and the configuration name, and keeps it with the cluster.
    pub fn record(&self, globals: &Globals, state: &mut State) -> Result<()> {
        let mut accepted = BTreeSet::new();
        for argument in self.accept.iter().chain(&globals.config.load()?.accept) {
            match accept::named_by(state.cluster(), argument).as_slice() {
                [object] => _ = accepted.insert(object.clone()),
                // One configuration can serve many clusters.
                [] if !self.accept.contains(argument) => {}
                [] => bail!(
                    "--accept {argument} names no pod, workload or budget; expected NAMESPACE/POD or KIND/NAMESPACE/NAME, such as sts/shop/db"
                ),
                several => bail!("{argument} cannot be accepted, since it could be any of {}", list(several)),
            }
        }
        state.edit_unindexed(|cluster| cluster.record_accepted(Arc::new(accepted)));
        Ok(())
    }
}
