//! The simulated time, and what is due when.

use std::collections::BTreeMap;

use berth_model::{Name, PodRef};

/// A time or a duration on the simulated clock.
pub type Seconds = u64;

/// From asking for a machine to its node being ready.
pub(super) const LAUNCH: Seconds = 3 * 60;

#[derive(Clone)]
pub(super) enum Event {
    /// A placed pod has started.
    Started(PodRef),
    /// A terminating pod has ended.
    Ended(PodRef),
    /// A controller's pause is over.
    Wake,
    /// The pods that have backed off are tried again.
    Retry,
    /// The autoscalers look at the pods that wait.
    Provision,
    /// A node that an autoscaler has launched is ready.
    Joined(Name),
    /// A pod is deleted for a taint or a label of its node.
    Expelled(PodRef),
}

#[derive(Clone, Default)]
pub(super) struct Clock {
    pub now: Seconds,
    /// By time, then in the order in which they were set.
    events: BTreeMap<(Seconds, usize), Event>,
    serial: usize,
}

impl Clock {
    /// The last number that was given out.
    pub fn serial(&self) -> usize {
        self.serial
    }

    /// A number that no event and no new pod has had.
    pub fn next_serial(&mut self) -> usize {
        self.serial += 1;
        self.serial
    }

    pub fn after(&mut self, delay: Seconds, event: Event) {
        let serial = self.next_serial();
        self.events.insert((self.now.saturating_add(delay), serial), event);
    }

    /// Moves to the time of the next event. False if there is none by `deadline`.
    pub fn advance(&mut self, deadline: Seconds) -> bool {
        match self.events.keys().next() {
            Some(&(time, _)) if time <= deadline => self.now = time,
            _ => return false,
        }
        true
    }

    /// Takes an event that is due now.
    pub fn take_due(&mut self) -> Option<Event> {
        let first = self.events.first_entry()?;
        if first.key().0 == self.now { Some(first.remove()) } else { None }
    }

    pub fn is_idle(&self) -> bool {
        self.events.is_empty()
    }
}
