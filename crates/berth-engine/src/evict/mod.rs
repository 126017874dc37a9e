//! The Eviction API's decision.

mod budget;
pub mod surge;

use std::sync::Arc;

use berth_model::api::{Phase, Pod, PodDisruptionBudget};
pub use budget::Standing;
use itertools::Itertools;

use crate::{schedule::State, words::list_all};

/// Why an eviction is refused.
#[derive(Clone, Debug)]
pub enum Refusal {
    /// More than one budget selects the pod. The answer is 500, however generous they are.
    Overlap(Vec<Arc<PodDisruptionBudget>>),
    /// Its budget allows no disruption now. The answer is 429.
    Budget(Box<Standing>),
}

/// What the API server would say to evicting a pod now. The first rule that applies decides.
pub fn decide(state: &State, pod: &Pod) -> Result<(), Refusal> {
    if pod.status.phase == Phase::Pending || !pod.is_active() {
        return Ok(());
    }
    let budget = match state.budgets_of(pod).at_most_one() {
        Ok(None) => return Ok(()),
        Ok(Some(budget)) => budget,
        Err(all) => return Err(Refusal::Overlap(all.cloned().collect())),
    };
    let standing = Standing::of(state, budget);
    if standing.lets_go(pod) { Ok(()) } else { Err(Refusal::Budget(Box::new(standing))) }
}

impl Refusal {
    /// The budgets at fault.
    pub fn budgets(&self) -> &[Arc<PodDisruptionBudget>] {
        match self {
            Self::Overlap(budgets) => budgets,
            Self::Budget(standing) => std::slice::from_ref(&standing.budget),
        }
    }

    /// The reason as a clause.
    pub fn describe(&self) -> String {
        match self {
            Self::Overlap(budgets) => {
                let names = list_all(budgets.iter().map(|budget| &budget.metadata.name));
                format!(
                    "budgets {names} select it together, and the Eviction API refuses any pod that has more than one"
                )
            }
            Self::Budget(standing) => standing.arithmetic(),
        }
    }
}
