//! `berth watch`.

mod answers;
mod gauge;
mod latest;
mod metrics;
mod routes;

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{process, thread};

use anyhow::{Result, ensure};
use berth_answer::words::list_all;
use berth_http::{ListenAddress, serve_plain};
use berth_model::{Kind, Need};
use clap::Args;
use tokio::runtime::Runtime;
use tokio::signal::unix::{SignalKind, signal};

use self::answers::{Answers, QuestionFlags};
use self::latest::Latest;
use crate::duration::parse_duration;
use crate::globals::Globals;
use crate::input::Input;
use crate::status::Status;
use crate::{output, runtime};

const INTERVALS: std::ops::RangeInclusive<Duration> = Duration::from_secs(1)..=Duration::from_hours(7 * 24);
/// The report of a large cluster has some megabytes, and may go through `kubectl port-forward`.
const CONNECTION_TIMEOUT: Duration = Duration::from_mins(1);

/// Read the cluster again and again, and serve metrics and reports on whether it can be upgraded
///
/// It serves /metrics, /healthz and /readyz, and the latest reports at /, /outage, /why and /check. It changes nothing.
#[derive(Args)]
pub struct Watch {
    /// The address to serve on. The reports name every workload and ask for no password; :8080 means every address
    #[arg(long, default_value = "127.0.0.1:8080", value_name = "ADDRESS")]
    listen: ListenAddress,
    /// How often to read the cluster
    #[arg(long, default_value = "5m", value_name = "DURATION", value_parser = parse_duration)]
    interval: Duration,
    #[command(flatten)]
    questions: QuestionFlags,
}

impl Watch {
    pub fn run(&self, globals: &Globals) -> Result<Status> {
        ensure!(INTERVALS.contains(&self.interval), "--interval must be between a second and a week");
        // No later round would mend a slip in the flags.
        globals.cluster.target().check()?;
        output::start_log();
        let runtime = runtime::start()?;
        let latest = Arc::new(Mutex::new(Latest::new(self.interval)));
        runtime.block_on(self.serve(latest.clone()))?;
        let mut listed = BTreeSet::new();
        loop {
            let began = Instant::now();
            let result = self.read_and_answer(&runtime, globals, &mut listed).map_err(|error| format!("{error:#}"));
            match &result {
                Ok(_) => tracing::info!(seconds = began.elapsed().as_secs_f64(), "read the cluster"),
                Err(cause) => tracing::error!(cause, "cannot read the cluster"),
            }
            let next = {
                let mut latest = latest.lock().unwrap_or_else(PoisonError::into_inner);
                latest.record(began, result);
                latest.next_round(began)
            };
            thread::sleep(next.saturating_duration_since(Instant::now()));
        }
    }

    /// Starts to serve in the background, until a signal ends the process.
    async fn serve(&self, latest: Arc<Mutex<Latest>>) -> Result<()> {
        let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
        let (listener, address) = self.listen.bind().await?;
        tracing::info!(%address, "serving metrics and reports");
        let answer = move |path: &str| {
            let latest = latest.lock().unwrap_or_else(PoisonError::into_inner).clone();
            routes::answer(path, &latest, Instant::now())
        };
        tokio::spawn(async move {
            tokio::select! {
                () = serve_plain(listener, CONNECTION_TIMEOUT, answer) => {}
                _ = terminate.recv() => {}
                _ = interrupt.recv() => {}
            }
            // Nothing was changed, so a round that is under way need not finish.
            process::exit(Status::AllIsWell as i32);
        });
        Ok(())
    }

    /// `listed` has the kinds that earlier rounds could list.
    fn read_and_answer(&self, runtime: &Runtime, globals: &Globals, listed: &mut BTreeSet<Kind>) -> Result<Answers> {
        // Each round connects anew, since the control plane's version may have changed.
        let input = runtime.block_on(Input::whole(&globals.cluster.target()))?;
        // An API server that is starting forbids everything for a moment. A blocker must not vanish with its kind.
        let is_missed =
            |(kind, answered): &(Kind, bool)| !answered && (kind.need() == Need::Required || listed.contains(kind));
        let missed = list_all(input.cluster.listings().filter(is_missed).map(|(kind, _)| kind.plural()));
        ensure!(missed.is_empty(), "{missed} could not be listed");
        listed.extend(input.cluster.listings().filter(|(_, answered)| *answered).map(|(kind, _)| kind));
        self.questions.answer(globals, &input)
    }
}
