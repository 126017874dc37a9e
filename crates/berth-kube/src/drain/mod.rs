//! Empties nodes for real.
//!
//! Everything that a drain changes is recorded on the changed object, in the same write. So whatever becomes of this
//! process, another can finish the work or take it back.

mod batch;
mod claim;
mod eviction;
mod pods;
mod progress;
mod rights;
mod service;
mod setbacks;
mod surge;

use std::{sync::Arc, time::Duration};

use berth_engine::{
    plan::drain::{self as plan, Method, Report},
    schedule::State,
    words::{agree, duration, list},
};
use berth_model::{Name, api::Pod};
use claim::Claims;
pub use claim::has_records;
pub use eviction::{Refusal, finished_pods, objections};
use pods::PodWatch;
pub use progress::{Event, Progress};
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use crate::{Connection, Error, update::persist};

/// How long a plan that has turned bad is given to turn good again, since a pod may be unready for a moment.
const SECOND_THOUGHTS: Duration = Duration::from_secs(30);

/// What to drain, and how.
#[expect(clippy::struct_excessive_bools, reason = "independent flags of the command line")]
pub struct Order {
    /// In the order in which they are emptied.
    pub nodes: Vec<Name>,
    /// What the rehearsal needs to know of it too.
    pub method: Method,
    /// Whether pods without a controller may be ended.
    pub force: bool,
    /// Whether data in emptyDir may be lost.
    pub delete_emptydir_data: bool,
    /// Whether the finished pods that the budgets select are cleared first.
    pub delete_finished: bool,
    /// Whether to go on when the rehearsal blocks or strands.
    pub ignore_plan: bool,
    /// Instead of each pod's own, in seconds.
    pub grace_period: Option<u64>,
    /// A pod that is this long past its deletion time is left behind.
    pub skip_wait: Option<Duration>,
    /// For the whole drain.
    pub timeout: Option<Duration>,
    /// For a time in which nothing moves.
    pub stall_timeout: Option<Duration>,
}

/// Why a drain ends early.
#[derive(Debug, thiserror::Error)]
pub enum Stop {
    /// A fresh rehearsal blocks, strands, or shows an outage that the first did not.
    #[error("the cluster has changed, and the rest would no longer go as planned")]
    Plan(Box<Report>),
    /// A pod is in the way, time is up, or the user has said so.
    #[error("{0}")]
    Unfinished(String),
    /// Another drain has the nodes.
    #[error("{0}")]
    Taken(String),
    /// The API server has refused something, or is gone.
    #[error(transparent)]
    Cluster(#[from] Error),
}

/// A drain's link to its cluster and to its user.
pub struct Drain<'a> {
    /// The cluster.
    pub connection: Arc<Connection>,
    /// What to do.
    pub order: &'a Order,
    /// Told of everything that happens.
    pub tell: &'a dyn Fn(Progress),
    /// Cancelled when the user interrupts. It is heeded between writes, so that none is left in doubt.
    pub interrupt: CancellationToken,
}

/// What became of a drain.
pub struct Ending {
    /// The nodes that are empty, and stay cordoned.
    pub emptied: Vec<Name>,
    /// Why the others are not.
    pub stop: Option<Stop>,
    /// Why some of its changes could not be taken back.
    pub untidy: Option<Error>,
}

impl Drain<'_> {
    /// Drains, and then leaves nothing behind but the cordons of the emptied nodes.
    /// `approved` is the plan that the user has seen.
    pub async fn run(&self, approved: &Report) -> Ending {
        let (claims, mut emptied) = (Arc::new(Claims::new(self.connection.clone(), &self.order.nodes)), Vec::new());
        let pulse = tokio::spawn(claims.clone().keep_alive());
        let stop = self.empty_all(&claims, approved, &mut emptied).await.err();
        let untidy = self.tidy_up(&claims, &emptied).await.err();
        pulse.abort();
        Ending { emptied, stop, untidy }
    }

    /// Takes back everything that an interrupted drain has recorded for the nodes.
    pub async fn undo(&self) -> Result<(), Stop> {
        let claims = Arc::new(Claims::new(self.connection.clone(), &self.order.nodes));
        claims.take(self, false).await?;
        let pulse = tokio::spawn(claims.clone().keep_alive());
        let tidied = self.tidy_up(&claims, &[]).await;
        pulse.abort();
        Ok(tidied?)
    }

    async fn tidy_up(&self, claims: &Claims, emptied: &[Name]) -> Result<(), Error> {
        // If a count cannot be restored, the nodes keep their records, by which a later run finds it.
        surge::restore_all(self, &claims.still_held().await?).await?;
        claims.release(self, emptied).await
    }

    async fn empty_all(&self, claims: &Claims, approved: &Report, emptied: &mut Vec<Name>) -> Result<(), Stop> {
        let deadline = self.order.timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        claims.take(self, true).await?;
        surge::restore_all(self, &claims.still_held().await?).await?;
        let mut rest = self.order.nodes.as_slice();
        for nodes in self.order.nodes.chunks(self.order.method.batch) {
            claims.work_on(nodes);
            let (state, watch, plan) = self.rehearse(rest, approved, deadline).await?;
            for node in nodes {
                self.announce(Progress::new(Event::Draining, node, "draining")).await;
            }
            batch::Batch::new(self, claims, nodes, state, &plan).run(watch, deadline).await?;
            for node in nodes {
                emptied.push(node.clone());
                self.announce(Progress::new(
                    Event::Drained,
                    node,
                    if self.order.method.pods.is_empty() {
                        "empty, and cordoned"
                    } else {
                        "cordoned, and the selected pods are gone"
                    },
                ))
                .await;
            }
            rest = &rest[nodes.len()..];
        }
        self.confirm_all(emptied).await?;
        let open = self.uncordoned(emptied).await?;
        emptied.retain(|node| !open.contains(node));
        require_none_uncordoned(&open)
    }

    /// The cluster as it is now, a watch from that moment on, and the rehearsal of the nodes that are left.
    async fn rehearse(
        &self,
        nodes: &[Name],
        approved: &Report,
        deadline: Option<Instant>,
    ) -> Result<(State, PodWatch, Report), Stop> {
        let patience =
            Instant::now() + self.order.stall_timeout.map_or(SECOND_THOUGHTS, |limit| limit.min(SECOND_THOUGHTS));
        loop {
            self.check_time(deadline, "")?;
            let (cluster, watch) = persist(|| PodWatch::start(&self.connection)).await?;
            let mut state = State::new(&cluster);
            for pod in finished_pods(&state, self.order) {
                self.clear(&pod).await?;
                state.remove_pod(&pod);
            }
            let present: Vec<_> = nodes.iter().filter(|name| state.node_named(name).is_some()).cloned().collect();
            let plan = plan::rehearse(&state, &present, &self.order.method);
            let down = plan.findings.outages.iter().map(|outage| &outage.object);
            let down = down
                .filter(|object| approved.findings.outages.iter().all(|known| known.object != **object))
                .map(ToString::to_string);
            let troubled = list(plan.findings.blocking_pods.iter().chain(&plan.findings.stranded).cloned().chain(down));
            if self.order.ignore_plan || troubled.is_empty() {
                return Ok((state, watch, plan));
            }
            if Instant::now() >= patience {
                return Err(Stop::Plan(Box::new(plan::answer(&state, &present, &self.order.method))));
            }
            (self.tell)(Progress::new(
                Event::Waiting,
                &nodes[0],
                format!("for the plan to clear: {troubled} would block, be stranded or be down"),
            ));
            self.interrupt.run_until_cancelled(sleep(Duration::from_secs(3))).await;
        }
    }

    /// A pod that tolerates a cordon can land on a node that was emptied earlier.
    async fn confirm_all(&self, emptied: &mut Vec<Name>) -> Result<(), Stop> {
        let mut returned = Vec::new();
        for node in emptied.clone() {
            let pods = self.listed_on(&node).await?;
            emptied.retain(|own| pods.is_empty() || *own != node);
            returned.extend(pods);
        }
        let names = list(returned.iter().map(|pod| format!("{} on {}", pod.metadata.qualified_name(), pod.node_name)));
        if returned.is_empty() {
            Ok(())
        } else {
            Err(Stop::Unfinished(format!("{names} {} come since", agree(returned.len(), "has", "have"))))
        }
    }

    async fn check_cordons(&self, nodes: &[Name]) -> Result<(), Stop> {
        require_none_uncordoned(&self.uncordoned(nodes).await?)
    }

    /// A node that has been deleted takes no pods either.
    async fn uncordoned(&self, nodes: &[Name]) -> Result<Vec<Name>, Error> {
        let mut open = Vec::new();
        for node in nodes {
            let path = claim::node_path(node);
            let stored = persist(|| self.connection.read(&path)).await?;
            open.extend(stored.filter(|stored| stored["spec"]["unschedulable"] != true).map(|_| node.clone()));
        }
        Ok(open)
    }

    /// The pods that a new listing shows on a node, and that the drain is to remove.
    async fn listed_on(&self, node: &Name) -> Result<Vec<Pod>, Error> {
        let mut pods = persist(|| self.connection.pods_on(node)).await?;
        pods.retain(|pod| self.order.removes(pod));
        Ok(pods)
    }

    /// `waits` says what the drain was waiting for.
    fn check_time(&self, deadline: Option<Instant>, waits: &str) -> Result<(), Stop> {
        match self.order.timeout.filter(|_| deadline.is_some_and(|deadline| Instant::now() >= deadline)) {
            _ if self.interrupt.is_cancelled() => Err(Stop::Unfinished(format!("interrupted{waits}"))),
            Some(timeout) => Err(Stop::Unfinished(format!("timed out after {}{waits}", duration(timeout.as_secs())))),
            None => Ok(()),
        }
    }
}

fn require_none_uncordoned(open: &[Name]) -> Result<(), Stop> {
    if open.is_empty() { Ok(()) } else { Err(Stop::Taken(format!("someone has uncordoned {}", list(open)))) }
}
