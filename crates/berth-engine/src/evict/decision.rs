//! The Eviction API's decision.

use std::sync::Arc;

use berth_model::EvictionProbe;
use berth_model::admission::WebhookDown;
use berth_model::api::{Message, Phase, Pod, PodDisruptionBudget};
use itertools::Itertools;

use super::BudgetStatus;
use crate::owner::operators::Response;
use crate::owner::{KnownOperator, Operators, manager_of};
use crate::schedule::State;
use crate::schedule::creation::webhooks::{self, Request};

/// Why an eviction is refused.
#[derive(Clone, Debug)]
pub enum EvictionRefusal {
    /// A webhook that must be asked is down. The answer is 500.
    Webhook(Box<WebhookDown>),
    /// A webhook has denied a dry run of it, with this message.
    Denied(Message),
    /// More than one budget selects the pod. The answer is 500, however generous they are.
    Overlap(Vec<Arc<PodDisruptionBudget>>),
    /// Its budget allows no disruption now. The answer is 429.
    Budget(Box<BudgetStatus>),
}

/// What the API server would say to evicting a pod now. The first rule that applies decides.
pub fn decide(state: &State, pod: &Pod) -> Result<(), EvictionRefusal> {
    if !pod.metadata.is_terminating()
        && let Some(down) = webhooks::refusal(state, pod, Request::Eviction)
    {
        return Err(EvictionRefusal::Webhook(down));
    }
    if pod.is_active()
        && pod.metadata.is_stored()
        && let Some(EvictionProbe::Denied(message)) = state.cluster().probes().evictions.get(&pod.reference())
    {
        return Err(EvictionRefusal::Denied(message.clone()));
    }
    if pod.status.phase == Phase::Pending || !pod.is_active() {
        return Ok(());
    }
    let budget = match state.budgets_of(pod).at_most_one() {
        Ok(None) => return Ok(()),
        Ok(Some(budget)) => budget,
        Err(all) => return Err(EvictionRefusal::Overlap(all.cloned().collect())),
    };
    let status = BudgetStatus::of(state, budget);
    if status.lets_go(pod) { Ok(()) } else { Err(EvictionRefusal::Budget(Box::new(status))) }
}

/// What a pod's operator does about a drain, where that decides and not the Eviction API.
pub fn operator_response(operators: &Operators, state: &State, pod: &Arc<Pod>) -> Option<Response> {
    if !pod.is_active() || KnownOperator::of(pod).is_none() {
        return None;
    }
    let is_held_by_its_budget = || match decide(state, pod) {
        Err(EvictionRefusal::Budget(status)) => manager_of(state.cluster(), &status.budget.reference()).is_some(),
        Ok(()) | Err(_) => false,
    };
    if operators.intercepts(state, pod) || is_held_by_its_budget() { operators.respond(state, pod) } else { None }
}

impl EvictionRefusal {
    /// The budgets at fault.
    pub fn budgets(&self) -> &[Arc<PodDisruptionBudget>] {
        match self {
            Self::Webhook(_) | Self::Denied(_) => &[],
            Self::Overlap(budgets) => budgets,
            Self::Budget(status) => std::slice::from_ref(&status.budget),
        }
    }
}
