//! `berth plan route`.

use anyhow::Result;
use berth_answer::plan::route;
use berth_engine::schedule::State;
use clap::Args;

use crate::{
    Globals, Outcome,
    input::{InputFlags, ScopeFlags},
    output::{self, ReportFlags},
    render,
};

/// Preview the routing of pods that declare no resources to their own node pool
#[derive(Args)]
pub struct Route {
    #[command(flatten)]
    report: ReportFlags,
    #[command(flatten)]
    input: InputFlags,
    #[command(flatten)]
    scope: ScopeFlags,
}

impl Route {
    pub fn run(&self, globals: &Globals) -> Result<Outcome> {
        let routing = &globals.config.load()?.routing;
        let input = self.input.read(&globals.cluster)?;
        let scope = input.scope(&self.scope);
        let state = State::new(&input.cluster);
        let report = route::answer(&state, routing, &scope);
        output::report(
            &self.report,
            &report,
            |page| render::route::report(page, &report, &scope),
            || render::html::route::chart(&state, &report),
        )?;
        Ok(Outcome::of(!report.stranded.is_empty(), report.incomplete))
    }
}
