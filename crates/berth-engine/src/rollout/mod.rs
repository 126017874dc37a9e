//! Places a workload's replicas one after another, in the order in which its controller would ask for them.
//!
//! A pod that passes all three gates is assumed to become ready.

mod daemon_set;
mod progress;
mod replicated;
mod revision;
mod settled;
mod stateful_set;
mod successor;

use std::sync::Arc;

use berth_model::Kind;
use berth_model::api::{Phase, Pod, Workload};
pub use daemon_set::{DaemonProbe, pinned_node};
pub use progress::{Placement, Rollout, Unstarted};
pub use replicated::update_limits;
pub use revision::{Revision, active_pods};
pub use settled::{rolled_out, scatterings};
pub use successor::{inherit_admission, inherit_defaults, inherit_sidecars, recreated};

use crate::gates::TrackRecord;
use crate::schedule::State;
use crate::tie_break::TieBreak;

impl Rollout {
    /// Plays the workload's controller on a fork of `state`.
    pub fn play(state: &State, workload: &Workload) -> Self {
        Self::scattered(state, workload, None)
    }

    /// The same, by chance instead of scores. A real rollout also depends on how fast old pods end, and on which
    /// nodes have the image.
    pub(crate) fn scattered(state: &State, workload: &Workload, scatter: Option<TieBreak>) -> Self {
        let pods = active_pods(state.cluster(), &workload.reference());
        let revision = Revision::of(state.cluster(), workload, &pods);
        Self::towards(revision, state, workload, pods, scatter)
    }

    /// The same, had the template changed in something that berth does not read.
    pub fn restart(state: &State, workload: &Workload) -> Self {
        Self::towards(Revision::unseen(), state, workload, active_pods(state.cluster(), &workload.reference()), None)
    }

    fn towards(
        revision: Revision,
        state: &State,
        workload: &Workload,
        pods: Vec<Arc<Pod>>,
        scatter: Option<TieBreak>,
    ) -> Self {
        let twins = pods.iter().filter(|pod| revision.surely_includes(pod));
        let mut rollout = Self {
            state: state.clone(),
            desired: workload.replicas(),
            running: 0,
            placed: vec![],
            before_first: None,
            stuck: vec![],
            outdated: 0,
            held_back: vec![],
            unstarted: vec![],
            record: TrackRecord::of(state, &pods),
            twin: twins.max_by_key(|pod| pod.metadata.creation_timestamp).cloned(),
            revision,
            scatter,
        };
        for pod in &pods {
            if rollout.revision.includes(pod) && pod.status.phase == Phase::Pending {
                rollout.start(pod);
            }
        }
        match workload.kind.acts_as() {
            Kind::StatefulSet => stateful_set::play(&mut rollout, workload, &pods),
            Kind::DaemonSet => daemon_set::play(&mut rollout, workload, &pods),
            _ => replicated::play(&mut rollout, workload, pods),
        }
        rollout.unstarted.retain(|waiting| rollout.state.cluster().pod(&waiting.pod.reference()).is_some());
        rollout.retry_unstarted();
        rollout
    }
}
