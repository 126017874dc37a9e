//! `berth drain`.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};
use berth_answer::plan::drain as plan;
use berth_answer::words::{count, duration, list, list_all};
use berth_engine::evict::{DrainPolicy, DrainSettings};
use berth_engine::owner::is_accepted;
use berth_engine::schedule::State;
use berth_kube::drain::{self, DrainOptions, Ending, Stop};
use berth_kube::{Connection, Error};
use berth_model::Name;
use berth_model::api::LabelSelector;
use clap::{ArgAction, Args, ValueEnum};
use tokio::time::timeout;

use super::plan::DrainFlags;
use crate::accept::AcceptFlag;
use crate::autoscaling::AutoscalingFlag;
use crate::duration::parse_duration;
use crate::globals::Globals;
use crate::input::Input;
use crate::render::progress::{Format, Reporter};
use crate::status::Status;
use crate::{output, signals};

const UNTIDY_END: &str = "ended without tidying up; run the drain again, or with --undo";

/// Empty nodes: rehearse first, wait for replacements, and leave nothing behind if it cannot finish
///
/// If it is killed, the same command resumes from any machine, and --undo rolls back.
#[derive(Args)]
#[expect(clippy::struct_excessive_bools, reason = "independent flags")]
pub struct Drain {
    #[command(flatten)]
    what: DrainFlags,
    /// Start without asking
    #[arg(short, long)]
    yes: bool,
    /// Go ahead although the rehearsal blocks, strands or is incomplete
    #[arg(long)]
    ignore_plan: bool,
    /// First clear finished pods, on the nodes and wherever they spoil a budget
    #[arg(long)]
    delete_finished: bool,
    /// Give up when nothing has moved for this long; 0 for never
    #[arg(long, default_value = "10m", value_name = "DURATION", value_parser = parse_duration)]
    stall_timeout: Duration,
    /// Restore the counts and lift the cordons that a killed drain has left
    #[arg(long, conflicts_with = "dry_run")]
    undo: bool,
    /// The output format; json is one object a line
    #[arg(short, long, value_enum, default_value = "text", value_name = "FORMAT")]
    output: Format,
    #[command(flatten)]
    accept: AcceptFlag,
    #[command(flatten)]
    autoscaling: AutoscalingFlag,
    #[command(flatten)]
    kubectl: KubectlFlags,
}

#[derive(Args)]
#[command(next_help_heading = "As in kubectl drain")]
struct KubectlFlags {
    /// Always on
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    ignore_daemonsets: Option<bool>,
    /// Evict pods that have data in emptyDir
    #[arg(long, alias = "delete-local-data", action = ArgAction::Set, num_args = 0..=1, require_equals = true)]
    #[arg(default_value = "false", default_missing_value = "true", value_name = "BOOL", hide_default_value = true)]
    delete_emptydir_data: bool,
    /// Evict pods that have no controller, or whose claim has been deleted; budgets still hold
    #[arg(long, action = ArgAction::Set, num_args = 0..=1, require_equals = true)]
    #[arg(default_value = "false", default_missing_value = "true", value_name = "BOOL", hide_default_value = true)]
    force: bool,
    /// The seconds that each pod gets to end; if negative, its own
    #[arg(long, default_value = "-1", value_name = "SECONDS", allow_negative_numbers = true)]
    grace_period: i64,
    /// Give up after this long; 0 for never
    #[arg(long, default_value = "0", value_name = "DURATION", value_parser = parse_duration)]
    timeout: Duration,
    /// Evict only the pods with these labels
    #[arg(long, value_name = "SELECTOR")]
    pod_selector: Option<LabelSelector>,
    /// Leave a pod behind once it is this many seconds past its deletion time; 0 for never
    #[arg(long, default_value = "0", value_name = "SECONDS")]
    skip_wait_for_delete_timeout: u64,
    /// Only rehearse; with server, also ask the API server about each eviction
    #[arg(long, value_enum, num_args = 0..=1, require_equals = true, default_value = "none", default_missing_value = "client", value_name = "HOW")]
    dry_run: DryRun,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum DryRun {
    None,
    Client,
    Server,
}

impl Drain {
    pub fn run(&self, globals: &Globals) -> Result<Status> {
        crate::runtime::start()?.block_on(async {
            let connection = Connection::open(&globals.cluster.target()).await?;
            let input = self.in_time(Input::live(&connection)).await??;
            input.require_nodes()?;
            let mut state = self.autoscaling.state(globals, &input.cluster)?;
            self.accept.record(globals, &mut state)?;
            let (options, reporter) = (self.options(&state)?, Reporter::new(self.output));
            let tell = |progress| reporter.progress(&progress);
            let drain = drain::Drain::new(connection, &options, &tell);
            let missing = self.in_time(drain.missing_rights(&state, self.undo)).await??;
            if !missing.is_empty() {
                let missing = list_all(&missing);
                ensure!(
                    self.kubectl.dry_run != DryRun::None,
                    "nothing was changed, since you lack the right to {missing}"
                );
                output::warning(&format!("the drain itself needs the right to {missing}"));
            }
            if self.undo {
                self.undo(&drain, &state).await?;
                reporter.end_without_drain(None).map(|()| Status::AllIsWell)
            } else {
                self.drain(&drain, &state, &reporter, globals).await
            }
        })
    }

    /// `--timeout` also limits each reading that comes before the first change.
    async fn in_time<T>(&self, reading: impl Future<Output = T>) -> Result<T> {
        let Some(limit) = unless_zero(self.kubectl.timeout) else { return Ok(reading.await) };
        let late =
            |_| anyhow!("nothing was changed: timed out after {} while reading the cluster", duration(limit.as_secs()));
        timeout(limit, reading).await.map_err(late)
    }

    fn options(&self, state: &State) -> Result<DrainOptions> {
        let (nodes, settings) = self.what.resolve(state, DrainPolicy::Careful)?;
        let pods = nodes.iter().filter_map(|name| state.node_named(name)).flat_map(|node| &node.pods);
        let accepted = pods.clone().filter(|pod| is_accepted(state.cluster(), pod)).cloned().collect();
        let present = pods.map(|pod| pod.metadata.uid.clone()).collect();
        let kubectl = &self.kubectl;
        let skip_wait = unless_zero(Duration::from_secs(kubectl.skip_wait_for_delete_timeout));
        Ok(DrainOptions {
            nodes,
            settings: DrainSettings {
                pods: kubectl.pod_selector.clone().unwrap_or_default(),
                leaves_stuck_pods: skip_wait.is_some(),
                ..settings
            },
            accepted,
            present,
            force: kubectl.force,
            delete_emptydir_data: kubectl.delete_emptydir_data,
            delete_finished: self.delete_finished,
            ignore_plan: self.ignore_plan,
            grace_period: kubectl.grace_period.try_into().ok(),
            skip_wait,
            timeout: unless_zero(kubectl.timeout),
            stall_timeout: unless_zero(self.stall_timeout),
        })
    }

    async fn drain(
        &self,
        drain: &drain::Drain<'_>,
        state: &State,
        reporter: &Reporter,
        globals: &Globals,
    ) -> Result<Status> {
        let (options, mut cleared) = (drain.options, state.clone());
        for pod in options.finished_pods(state) {
            cleared.remove_pod(&pod);
        }
        // A client's dry run sends nothing that looks like a write.
        let mut state = state.clone();
        if self.kubectl.dry_run != DryRun::Client {
            let probes = Arc::new(self.in_time(drain.probe(&state)).await??);
            for state in [&mut state, &mut cleared] {
                state.edit_unindexed(|cluster| cluster.record_probes(probes.clone()));
            }
        }
        let state = &state;
        let plan = plan::answer(&cleared, &options.nodes, &options.settings, &berth_answer::Options::default());
        reporter.plan(&plan)?;
        let mut objections = options.objections(state);
        if !options.force {
            let of_claims = plan.findings.lost.iter().filter(|loss| loss.claim.is_some());
            objections.extend(of_claims.map(|loss| format!("{}: {}; --force allows that", loss.pod, loss.message)));
        }
        if self.kubectl.dry_run == DryRun::Server {
            let answers = self.in_time(drain.dry_run(state)).await??;
            answers.postponed.iter().for_each(|message| output::warning(message));
            objections.extend(answers.refused);
        }
        objections.iter().for_each(|objection| output::error(objection));
        let verdict = Status::of(plan.findings.is_bad_news() || !objections.is_empty(), plan.incomplete);
        if self.kubectl.dry_run != DryRun::None {
            return Ok(verdict);
        }
        // Another drain, killed or at work, can make the plan look bad for a while. The drain rehearses again before it
        // evicts, and what a killed one has left must be finished or tidied anyway.
        let may_clear = drain::has_records(state.cluster(), &options.nodes) || drain::must_take_turns(state, options);
        let may_start = verdict == Status::AllIsWell || options.ignore_plan || (may_clear && !plan.incomplete);
        if !objections.is_empty() || !may_start {
            let hint = if objections.is_empty() {
                "; --accept OBJECT accepts one trouble, and --ignore-plan all of them"
            } else {
                ""
            };
            reporter.unchanged(&format!("nothing was changed{hint}"))?;
            return Ok(verdict);
        }
        let question = format!("Drain {} in {}?", count(options.nodes.len(), "node"), drain.connection.description());
        ensure!(output::confirm(&question, self.yes)?, "nothing was changed");
        signals::cancel_on_signal(drain.interrupt.clone(), UNTIDY_END)?;
        let ending = drain.run(state.clone(), &plan).await;
        reporter.ending(&ending)?;
        let Ending { stop, untidy, .. } = ending;
        if let Some(error) = untidy {
            let arguments: Vec<_> =
                ["drain", "--undo"].into_iter().chain(options.nodes.iter().map(Name::as_str)).collect();
            bail!(
                "not everything could be taken back: {error}\nRun the drain again, or: {}",
                globals.cluster.command(&arguments)
            );
        }
        Ok(match stop {
            None => Status::AllIsWell,
            Some(Stop::Plan(_) | Stop::Unfinished(_) | Stop::Cluster(Error::Denied { .. })) => Status::BadNews,
            Some(Stop::Taken(_) | Stop::Cluster(_)) => Status::NoAnswer,
        })
    }

    async fn undo(&self, drain: &drain::Drain<'_>, state: &State) -> Result<()> {
        let nodes = list(&drain.options.nodes);
        if !drain::has_records(state.cluster(), &drain.options.nodes) {
            output::note(&format!(
                "no unfinished drain is recorded on {nodes}; after a finished one, `kubectl uncordon` lifts the cordon"
            ));
            return Ok(());
        }
        let question = format!("Take back the drain of {nodes} in {}?", drain.connection.description());
        ensure!(output::confirm(&question, self.yes)?, "nothing was changed");
        signals::cancel_on_signal(drain.interrupt.clone(), UNTIDY_END)?;
        Ok(drain.undo().await?)
    }
}

fn unless_zero(duration: Duration) -> Option<Duration> {
    if duration.is_zero() { None } else { Some(duration) }
}
