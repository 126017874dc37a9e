//! `berth plan route`.

use anyhow::Result;
use berth_answer::plan::route;
use berth_engine::route::Installation;
use berth_kube::Connection;
use berth_model::Cluster;
use berth_webhook::installed;
use clap::Args;

use crate::autoscaling::AutoscalingFlag;
use crate::{
    globals::Globals,
    input::{InputFlags, ScopeFlags},
    output::{self, ReportFlags},
    render, runtime,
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
        let config = globals.config.load()?;
        let configured = if config.has_routing { Some(&config.routing) } else { None };
        let input = self.input.read(&globals.cluster)?;
        let installed = if self.input.is_live() { installation(globals, &input.cluster)? } else { None };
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
fn installation(globals: &Globals, cluster: &Cluster) -> Result<Option<Installation>> {
    runtime::start()?.block_on(async {
        let connection = Connection::open(&globals.cluster.target()).await?;
        Ok(installed::find(&connection, cluster).await.unwrap_or_else(|error| {
            output::warning(&format!("{error}; this preview may differ from what is installed"));
            None
        }))
    })
}
