//! A drain's link to its cluster and to its user, and the time limits that cut through whatever it is doing.

use std::cell::{Cell, RefCell};
use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use berth_answer::words::duration;
use berth_model::{Name, ObjectRef};
use http::Method;
use serde_json::Value;
use tokio::time::{Instant, sleep, sleep_until, timeout};
use tokio_util::sync::CancellationToken;

use super::options::DrainOptions;
use super::progress::{Event, Progress};
use super::stop::Stop;
use crate::connection::Connection;
use crate::error::Error;
use crate::retry::persist;
use crate::update::conditional;

/// Once the drain is to stop, a request that is under way gets this long to be answered.
const LAST_ANSWER: Duration = Duration::from_secs(2);
/// Once the drain is to stop, tidying up is given up after this long without progress.
const TIDY_PATIENCE: Duration = Duration::from_secs(10);
const EVENT_TIMEOUT: Duration = Duration::from_secs(2);

/// One run of `berth drain`.
pub struct Drain<'a> {
    /// The cluster.
    pub connection: Arc<Connection>,
    /// What to do.
    pub options: &'a DrainOptions,
    /// To be cancelled when the user interrupts.
    pub interrupt: CancellationToken,
    listener: &'a dyn Fn(Progress),
    deadline: Cell<Option<Instant>>,
    /// What it is waiting for, if anything, for the message with which it stops.
    waiting: RefCell<Option<String>>,
    last_progress: Cell<Instant>,
    /// The path and body of a patch that has had no answer, and so may still arrive.
    unanswered: RefCell<Option<(String, Value)>>,
    /// A Deployment that has been lowered, and may not have shed its pod yet.
    pub(super) shrinking: RefCell<Option<ObjectRef>>,
}

impl<'a> Drain<'a> {
    /// `listener` is told of everything that happens.
    pub fn new(connection: Connection, options: &'a DrainOptions, listener: &'a dyn Fn(Progress)) -> Self {
        Self {
            connection: Arc::new(connection),
            options,
            interrupt: CancellationToken::new(),
            listener,
            deadline: Cell::default(),
            waiting: RefCell::default(),
            last_progress: Cell::new(Instant::now()),
            unanswered: RefCell::default(),
            shrinking: RefCell::default(),
        }
    }

    pub(super) fn tell(&self, progress: Progress) {
        (self.listener)(progress);
    }

    /// Tells the user, and records a Kubernetes Event on the node.
    pub(super) async fn announce(&self, progress: Progress) {
        let event = progress.to_event();
        self.tell(progress);
        let request = self.connection.write(Method::POST, "/api/v1/namespaces/default/events", &event);
        // An Event is a courtesy, and no reason to stop a drain or to hold it up.
        let _ = timeout(EVENT_TIMEOUT, request).await;
    }

    pub(super) fn set_waiting(&self, what: Option<String>) {
        self.waiting.replace(what);
    }

    /// Tells the user what the whole drain waits for.
    pub(super) fn tell_waiting(&self, node: &Name, what: String) {
        self.set_waiting(Some(what.clone()));
        self.tell(Progress::new(Event::Waiting, node, what));
    }

    /// Stops for a reason, with what it was waiting for.
    pub(super) fn give_up(&self, why: &str) -> Stop {
        match &*self.waiting.borrow() {
            Some(what) => Stop::Unfinished(format!("{why}, while waiting {what}")),
            None => Stop::Unfinished(why.into()),
        }
    }

    /// Fails if the user has interrupted, or time is up.
    pub(super) fn check_time(&self) -> Result<(), Stop> {
        if self.interrupt.is_cancelled() || self.deadline.get().is_some_and(|deadline| Instant::now() >= deadline) {
            return Err(self.out_of_time());
        }
        Ok(())
    }

    fn out_of_time(&self) -> Stop {
        match self.options.timeout {
            Some(limit) if !self.interrupt.is_cancelled() => {
                self.give_up(&format!("timed out after {}", duration(limit.as_secs())))
            }
            _ => self.give_up("interrupted"),
        }
    }

    /// Fails if nothing has moved for longer than the user allows.
    pub(super) fn check_stall(&self, still_for: Duration) -> Result<(), Stop> {
        match self.options.stall_timeout {
            Some(limit) if still_for > limit => {
                Err(self.give_up(&format!("nothing has moved for {}", duration(limit.as_secs()))))
            }
            _ => Ok(()),
        }
    }

    async fn time_is_up(&self) {
        let deadline = async {
            match self.deadline.get() {
                Some(deadline) => sleep_until(deadline).await,
                None => pending().await,
            }
        };
        self.interrupt.run_until_cancelled(deadline).await;
    }

    /// Starts the clock, and does `work` until the user interrupts or time is up.
    pub(super) async fn within_limits(&self, work: impl Future<Output = Result<(), Stop>>) -> Result<(), Stop> {
        self.deadline.set(self.options.timeout.and_then(|limit| Instant::now().checked_add(limit)));
        let cut_off = async {
            self.time_is_up().await;
            sleep(LAST_ANSWER).await;
        };
        tokio::select! {
            biased;
            result = work => result,
            () = cut_off => Err(self.out_of_time()),
        }
    }

    /// Does `work`, which tidies up. After an interruption or the deadline, it goes on only while it makes progress.
    pub(super) async fn while_answered(&self, work: impl Future<Output = Result<(), Stop>>) -> Result<(), Stop> {
        self.set_waiting(None);
        let cut_off = async {
            self.time_is_up().await;
            self.last_progress.set(Instant::now());
            while self.last_progress.get().elapsed() < TIDY_PATIENCE {
                sleep_until(self.last_progress.get() + TIDY_PATIENCE).await;
            }
        };
        tokio::select! {
            biased;
            result = work => result,
            () = cut_off => {
                let (cluster, limit) = (self.connection.description(), duration(TIDY_PATIENCE.as_secs()));
                Err(self.give_up(&format!("tidying up made no progress on {cluster} for {limit}")))
            }
        }
    }

    /// The object at a path, if there is one.
    pub(super) async fn read(&self, path: &str) -> Result<Option<Value>, Error> {
        self.update(path, |_| None).await
    }

    /// [`Connection::update`], which may be cut off at any moment.
    pub(super) async fn update(
        &self,
        path: &str,
        decide: impl Fn(&Value) -> Option<Value>,
    ) -> Result<Option<Value>, Error> {
        let decide_and_note = |stored: &Value| {
            let patch = decide(stored)?;
            self.unanswered.replace(Some((path.into(), conditional(patch.clone(), stored))));
            Some(patch)
        };
        let result = self.connection.update(path, decide_and_note).await;
        if !result.as_ref().is_err_and(Error::is_passing) {
            self.unanswered.take();
            self.last_progress.set(Instant::now());
        }
        result
    }

    /// Makes sure that no patch arrives after the drain has tidied up.
    ///
    /// The patch is sent again. It names the object's version, so once either copy is in, the other is refused.
    pub(super) async fn settle_unanswered(&self) -> Result<(), Error> {
        let Some((path, patch)) = self.unanswered.take() else { return Ok(()) };
        persist(|| self.connection.merge(&path, &patch)).await?;
        Ok(())
    }
}
