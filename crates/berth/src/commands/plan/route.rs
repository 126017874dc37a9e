//! `berth plan route`.

use anyhow::Result;
use berth_answer::plan::route;
use clap::Args;

use crate::autoscaling::AutoscalingFlag;
use crate::{
    globals::Globals,
    input::{InputFlags, ScopeFlags},
    output::{self, ReportFlags},
    render,
    status::Status,
};

/// Preview the routing of pods that declare no resources to their own node pool
#[derive(Args)]
pub struct Route {
    #[command(flatten)]
    report: ReportFlags,
    #[command(flatten)]
    input: InputFlags,
    #[command(flatten)]
    autoscaling: AutoscalingFlag,
    #[command(flatten)]
    scope: ScopeFlags,
}

impl Route {
    pub fn run(&self, globals: &Globals) -> Result<Status> {
        let routing = &globals.config.load()?.routing;
        let input = self.input.read(&globals.cluster)?;
        let scope = input.scope(&self.scope);
        let state = self.autoscaling.state(globals, &input.cluster)?;
        let report = route::answer(&state, routing, &scope);
        output::report(
            &self.report,
            &report,
            |page| render::route::report(page, &report, &scope),
            || render::html::route::chart(&state, &report),
        )?;
        Ok(Status::of(!report.stranded.is_empty(), report.incomplete))
    }
}
