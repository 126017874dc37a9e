//! How many nodes of a pool may be disrupted at once.

use berth_model::Name;
use berth_model::api::{DisruptionReason, NodeBudget, NodeClaim, NodePool};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::cron::Schedule;
use super::usage::is_leaving;
use crate::autoscaler::removal::Allowance;
use crate::schedule::State;

/// How far ahead a window is looked for, in minutes: past the end of any month.
const HORIZON: i64 = 35 * 24 * 60;
/// How far back the start of a window is looked for.
const LONGEST_WINDOW: i64 = 366 * 24 * 60;

/// A budget, as time goes on minute by minute.
struct Window {
    position: usize,
    allowed: usize,
    /// With its length in minutes. A budget without one is always active.
    schedule: Option<(Schedule, i64)>,
    /// The minute in which it last began.
    began: Option<i64>,
}

/// What the pool's budgets allow for `reason` at the cluster's time. `None` if no budget is active.
pub fn allowance(state: &State, pool: &NodePool, reason: DisruptionReason) -> Option<Allowance> {
    let members = state.index().topology(NodePool::LABEL).members(pool.name());
    let nodes = || members.iter().map(|id| state.node(*id));
    let deleted = state.cluster().all::<NodeClaim>().filter(|claim| claim.metadata.is_terminating());
    let deleted: Vec<_> = deleted.map(|claim| &claim.status.node_name).collect();
    let disrupted: Vec<Name> = nodes()
        .filter(|node| node.node.is_unready() || is_leaving(node) || deleted.contains(&node.name()))
        .map(|node| node.name().clone())
        .collect();

    let (budgets, now) = (pool.spec.budgets(), state.cluster().time().map(|time| time.as_second().div_euclid(60)));
    let applying =
        budgets.iter().enumerate().filter(|(_, budget)| budget.reasons.is_empty() || budget.reasons.contains(&reason));
    let mut windows: Vec<_> =
        applying.map(|(position, budget)| Window::new(position, budget, members.len(), now)).collect();

    let strictest = windows.iter().filter(|window| window.is_active(now)).min_by_key(|window| window.allowed)?;
    let (position, allowed) = (strictest.position, strictest.allowed);
    let is_shut = |window: &Window| window.allowed <= disrupted.len();
    windows.retain(is_shut);
    let may_open = allowed <= disrupted.len() && windows.iter().all(|window| window.schedule.is_some());
    let opens = if may_open { now.and_then(|now| next_opening(&mut windows, now)) } else { None };
    Some(Allowance { budget: budgets[position].clone(), position, allowed, disrupted, opens })
}

/// The first minute in which none of the windows is active.
fn next_opening(windows: &mut [Window], now: i64) -> Option<Timestamp> {
    let opening = (now + 1..now + HORIZON).find(|minute| {
        for window in windows.iter_mut().filter(|window| window.begins_at(*minute)) {
            window.began = Some(*minute);
        }
        !windows.iter().any(|window| window.is_active(Some(*minute)))
    });
    time_of(opening?)
}

fn time_of(minute: i64) -> Option<Timestamp> {
    Timestamp::from_second(minute.checked_mul(60)?).ok()
}

impl Window {
    fn new(position: usize, budget: &NodeBudget, nodes: usize, now: Option<i64>) -> Self {
        let written = if budget.nodes.is_empty() { "10%" } else { &budget.nodes };
        let share = written
            .strip_suffix('%')
            .map(|percent| percent.parse().map(|percent: usize| nodes.saturating_mul(percent).div_ceil(100)));
        let allowed = share.unwrap_or_else(|| written.parse()).unwrap_or_default();
        let length = budget.duration.duration().as_ref().map(SignedDuration::as_mins);
        let schedule = Schedule::parse(&budget.schedule).zip(length);
        // Karpenter allows nothing while it cannot read a budget.
        let allowed = if schedule.is_none() && !budget.schedule.is_empty() { 0 } else { allowed };

        let mut window = Self { position, allowed, schedule, began: None };
        let recent = now.zip(length).map(|(now, length)| now - length.clamp(0, LONGEST_WINDOW)..=now);
        window.began = recent.and_then(|minutes| minutes.rev().find(|minute| window.begins_at(*minute)));
        window
    }

    fn begins_at(&self, minute: i64) -> bool {
        let both = self.schedule.as_ref().zip(time_of(minute));
        both.is_some_and(|((schedule, _), time)| schedule.fires_at(TimeZone::UTC.to_datetime(time)))
    }

    /// With no time to go by, every budget counts.
    fn is_active(&self, minute: Option<i64>) -> bool {
        let both = self.schedule.as_ref().zip(minute);
        both.is_none_or(|((_, length), minute)| self.began.is_some_and(|began| minute - began < *length))
    }
}
