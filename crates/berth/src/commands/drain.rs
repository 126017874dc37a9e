//! `berth drain`.

use std::{sync::Arc, time::Duration};

use anyhow::{Result, bail, ensure};
use berth_engine::{
    plan::drain as plan,
    schedule::State,
    words::{count, list, list_all},
};
use berth_kube::{
    Connection,
    drain::{self, Ending, Order, Refusal, Stop},
};
use berth_model::{Name, api::LabelSelector};
use clap::{ArgAction, Args, ValueEnum};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use super::plan::DrainFlags;
use crate::{
    Globals, Outcome,
    duration::parse_duration,
    input::Input,
    output,
    render::progress::{Format, Reporter},
};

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
    /// Evict pods that have no controller; budgets still hold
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
    pub fn run(&self, globals: &Globals) -> Result<Outcome> {
        crate::runtime()?.block_on(async {
            let connection = Connection::open(&globals.cluster.target()).await?;
            let input = Input::live(&connection).await?;
            input.require_nodes()?;
            let state = State::new(&input.cluster);
            let (order, reporter) = (self.order(&state)?, Reporter::new(self.output));
            let tell = |progress| reporter.progress(&progress);
            let drain = drain::Drain {
                connection: Arc::new(connection),
                order: &order,
                tell: &tell,
                interrupt: CancellationToken::new(),
            };
            let missing = drain.missing_rights(&state, self.undo).await?;
            if self.kubectl.dry_run == DryRun::None || missing.is_empty() {
                ensure!(missing.is_empty(), "nothing was changed, since you lack the right to {}", list_all(&missing));
            } else {
                output::warning(&format!("the drain itself needs the right to {}", list_all(&missing)));
            }
            if self.undo {
                self.undo(&drain, &state).await?;
                reporter.end_without_drain(None).map(|()| Outcome::AllIsWell)
            } else {
                self.drain(&drain, &state, &reporter, globals).await
            }
        })
    }

    fn order(&self, state: &State) -> Result<Order> {
        let (nodes, method) = self.what.resolve(state)?;
        let (kubectl, unless_zero) =
            (&self.kubectl, |duration: Duration| Some(duration).filter(|duration| !duration.is_zero()));
        let skip_wait = unless_zero(Duration::from_secs(kubectl.skip_wait_for_delete_timeout));
        Ok(Order {
            nodes,
            method: plan::Method {
                is_careful: true,
                pods: kubectl.pod_selector.clone().unwrap_or_default(),
                leaves_stuck_pods: skip_wait.is_some(),
                ..method
            },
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
    ) -> Result<Outcome> {
        let (order, mut cleared) = (drain.order, state.clone());
        drain::finished_pods(state, order).iter().for_each(|pod| cleared.remove_pod(pod));
        let plan = plan::answer(&cleared, &order.nodes, &order.method);
        reporter.plan(&plan)?;
        let mut objections = drain::objections(state, order);
        if self.kubectl.dry_run == DryRun::Server {
            for Refusal { message, is_final } in drain.ask_server(state).await? {
                if is_final { objections.push(message) } else { output::warning(&message) }
            }
        }
        objections.iter().for_each(|objection| output::error(objection));
        let verdict = Outcome::of(plan.findings.is_bad_news() || !objections.is_empty(), plan.incomplete);
        if self.kubectl.dry_run != DryRun::None {
            return Ok(verdict);
        }
        // What a killed drain has left can make the plan look bad for a while, and must be finished or tidied anyway.
        let resumes = drain::has_records(state.cluster(), &order.nodes) && !plan.incomplete;
        if !objections.is_empty() || (verdict != Outcome::AllIsWell && !order.ignore_plan && !resumes) {
            let hint = if objections.is_empty() { "; --ignore-plan goes ahead anyway" } else { "" };
            reporter.unchanged(&format!("nothing was changed{hint}"))?;
            return Ok(verdict);
        }
        let question = format!("Drain {} in {}?", count(order.nodes.len(), "node"), drain.connection.description());
        ensure!(output::confirm(&question, self.yes)?, "nothing was changed");
        heed_signals(&drain.interrupt)?;
        let ending = drain.run(&plan).await;
        reporter.ending(&ending)?;
        let Ending { stop, untidy, .. } = ending;
        if let Some(error) = untidy {
            let arguments: Vec<_> =
                ["drain", "--undo"].into_iter().chain(order.nodes.iter().map(Name::as_str)).collect();
            bail!(
                "not everything could be taken back: {error}\nRun the drain again, or: {}",
                globals.cluster.command(&arguments)
            );
        }
        Ok(match stop {
            None => Outcome::AllIsWell,
            Some(Stop::Plan(_) | Stop::Unfinished(_)) => Outcome::BadNews,
            Some(Stop::Taken(_) | Stop::Cluster(_)) => Outcome::NoAnswer,
        })
    }

    async fn undo(&self, drain: &drain::Drain<'_>, state: &State) -> Result<()> {
        let nodes = list(&drain.order.nodes);
        if !drain::has_records(state.cluster(), &drain.order.nodes) {
            output::note(&format!(
                "no unfinished drain is recorded on {nodes}; after a finished one, `kubectl uncordon` lifts the cordon"
            ));
            return Ok(());
        }
        let question = format!("Take back the drain of {nodes} in {}?", drain.connection.description());
        ensure!(output::confirm(&question, self.yes)?, "nothing was changed");
        heed_signals(&drain.interrupt)?;
        Ok(drain.undo().await?)
    }
}

/// The first signal has the drain tidy up. A second ends it at once, as a kill would.
fn heed_signals(interrupt: &CancellationToken) -> Result<()> {
    for kind in [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()] {
        let (mut signals, interrupt) = (signal(kind)?, interrupt.clone());
        tokio::spawn(async move {
            while signals.recv().await.is_some() {
                if interrupt.is_cancelled() && kind != SignalKind::hangup() {
                    output::error("ended without tidying up; run the drain again, or with --undo");
                    std::process::exit(Outcome::NoAnswer as i32);
                }
                interrupt.cancel();
            }
        });
    }
    Ok(())
}
