//! `berth plan route`.

use anyhow::Result;
use berth_answer::plan::route;
use berth_engine::route::Installation;
use berth_model::Cluster;
use berth_webhook::installed;
use clap::Args;

use crate::autoscaling::AutoscalingFlag;
use crate::globals::Globals;
use crate::input::{InputFlags, Live, ScopeFlags};
use crate::output::{self, ReportFlags};
use crate::render;
use crate::status::Status;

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
        let config = globals.config.load()?;
        let configured = if config.has_routing { Some(&config.routing) } else { None };
        let input = self.input.read(&globals.cluster)?;
        let installed = input.live.as_ref().and_then(|live| installation(live, &input.cluster));
        let scope = input.scope(&self.scope);
        let state = self.autoscaling.state(globals, &input.cluster)?;
        let report = route::answer(&state, configured, installed.as_ref(), &scope);
        output::report(
            &self.report,
            &report,
            |page| render::route::report(page, &report, &scope),
            || render::html::route::chart(&state, &report),
        )?;
        Ok(Status::of(!report.stranded.is_empty(), report.incomplete))
    }
}

/// A preview is still of use if what is installed cannot be read.
fn installation(live: &Live, cluster: &Cluster) -> Option<Installation> {
    live.runtime.block_on(installed::find(&live.connection, cluster)).unwrap_or_else(|error| {
        output::warning(&format!("{error}; this preview may differ from what is installed"));
        None
    })
}
