//! Looks up the workloads and budgets beside an object that is being applied.

use std::time::Duration;

use berth_kube::Connection;
use berth_model::{Kind, Object};
use tokio::sync::Semaphore;
use tokio::time::timeout;

use crate::metrics::Attempts;

const KINDS: [Kind; 4] =
    [Kind::Deployment, Kind::StatefulSet, Kind::HorizontalPodAutoscaler, Kind::PodDisruptionBudget];
/// The API server holds the user's `kubectl apply` meanwhile, and by default gives the webhook five seconds.
const TIME_LIMIT: Duration = Duration::from_secs(2);
/// A tool that applies hundreds of objects must not turn the webhook into a load on the API server.
const AT_ONCE: usize = 4;

pub(crate) struct Neighbours {
    connection: Connection,
    turns: Semaphore,
}

impl Neighbours {
    pub fn new(connection: Connection) -> Self {
        Self { connection, turns: Semaphore::new(AT_ONCE) }
    }

    /// None if they cannot be had in time, which costs no more than a warning.
    pub async fn in_namespace(&self, namespace: &str, attempts: &Attempts) -> Vec<Object> {
        let look_up = async {
            let _turn = self.turns.acquire().await;
            self.connection.read_namespace(&KINDS, namespace).await.map_err(|error| error.to_string())
        };
        let result = timeout(TIME_LIMIT, look_up).await.unwrap_or_else(|elapsed| Err(elapsed.to_string()));
        attempts.count(result.is_ok());
        result.unwrap_or_else(|cause| {
            tracing::warn!(namespace, cause, "cannot look up replicas");
            vec![]
        })
    }
}
