//! `berth plan change`.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use berth_answer::plan::change;
use berth_manifest::{Template, compare_templates, read_plan};
use berth_model::infrastructure::Infrastructure;
use clap::Args;

use crate::accept::AcceptFlag;
use crate::autoscaling::AutoscalingFlag;
use crate::causes::CauseFlags;
use crate::globals::Globals;
use crate::input::InputFlags;
use crate::output::{self, Printer, ReportFlags};
use crate::probe::{ProbeFlag, Subjects};
use crate::render;
use crate::status::Status;

const EXAMPLES: &str = "\
Examples:
  terraform plan -out=tfplan && terraform show -json tfplan | berth plan change --terraform -
  berth plan change --cloudformation deployed.json cdk.out/Nodes.template.json";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Change {
    /// A plan, as `terraform show -json` or `tofu show -json` prints it; - reads stdin
    #[arg(long, value_name = "FILE", required_unless_present = "cloudformation", conflicts_with = "cloudformation")]
    terraform: Option<PathBuf>,
    /// The template that is deployed, and the one that is to be
    #[arg(long, num_args = 2, value_names = ["BEFORE", "AFTER"])]
    cloudformation: Vec<PathBuf>,
    #[command(flatten)]
    report: ReportFlags,
    #[command(flatten)]
    causes: CauseFlags,
    #[command(flatten)]
    input: InputFlags,
    #[command(flatten)]
    accept: AcceptFlag,
    #[command(flatten)]
    autoscaling: AutoscalingFlag,
    #[command(flatten)]
    probe: ProbeFlag,
}

fn read<T, E: Into<anyhow::Error>>(path: &Path, parse: fn(Box<dyn Read>) -> Result<T, E>) -> Result<T> {
    let read = || {
        let source: Box<dyn Read> =
            if path == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
        parse(source).map_err(Into::<anyhow::Error>::into)
    };
    read().with_context(|| path.display().to_string())
}

impl Change {
    fn infrastructure(&self) -> Result<Infrastructure> {
        match (&self.terraform, self.cloudformation.as_slice()) {
            (Some(plan), _) => read(plan, read_plan),
            (None, [before, after]) => {
                Ok(compare_templates(&read(before, Template::read)?, &read(after, Template::read)?))
            }
            (None, _) => bail!("--cloudformation takes one pair of templates"),
        }
    }

    pub fn run(&self, globals: &Globals) -> Result<Status> {
        let infrastructure = self.infrastructure()?;
        let input = self.input.read(&globals.cluster)?;
        self.causes.check_team_label(&input.cluster);
        input.require_nodes()?;
        let mut state = self.autoscaling.state(globals, &input.cluster)?;
        self.accept.record(globals, &mut state)?;
        self.probe
            .run(&input, &mut state, |state| Ok(Subjects::on_nodes(state, &change::nodes(state, &infrastructure))))?;

        let progress = output::progress("Rehearsing");
        let printer = Printer::new(&self.report);
        let tell_verdict =
            |report: &_| progress.suspend(|| printer.verdict(|page| render::change::report(page, report)));
        let options = self.causes.options(&tell_verdict);
        let report = change::answer(&state, &infrastructure, &options);
        drop(progress);

        printer.report(
            &report,
            |page| render::change::report(page, &report),
            || render::html::plan::change(&state, &report),
        )?;
        Ok(Status::of(!report.safe, report.incomplete))
    }
}
