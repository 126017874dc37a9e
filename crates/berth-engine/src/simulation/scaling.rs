//! What the autoscalers have been asked in a run, and what they have answered.

use std::collections::BTreeMap;
use std::sync::Arc;

use berth_model::PodRef;
use berth_model::api::Pod;

use crate::autoscaler::{Autoscalers, Doubt, Launch, ScaleUp};
use crate::schedule::State;

#[derive(Clone, Default)]
pub(super) struct Scaling {
    pub autoscalers: Autoscalers,
    /// A pod may have begun to wait since the autoscalers last looked.
    pub has_news: bool,
    pub is_due: bool,
    /// The nodes that are on their way.
    pub coming: Vec<Launch>,
    pub joined: Vec<Launch>,
    pub launches_for: BTreeMap<PodRef, usize>,
    pub refused: BTreeMap<PodRef, Arc<ScaleUp>>,
    /// The pods that wait while the autoscaler itself has no pod.
    pub ignored: BTreeMap<PodRef, Arc<ScaleUp>>,
    /// The pods that Karpenter leaves where they are, since it would launch no node for them.
    pub homeless: BTreeMap<PodRef, Arc<ScaleUp>>,
    /// What speaks against the launches, if the outcome comes to rely on any.
    pub misgivings: Vec<Doubt>,
}

impl Scaling {
    pub fn of(state: &State) -> Self {
        Self { autoscalers: Autoscalers::of(state), ..Self::default() }
    }

    /// Whether a node is on its way for the pod, or the autoscalers have yet to look at it.
    pub fn may_serve(&self, pod: &Pod) -> bool {
        let is_unanswered = (self.has_news || self.is_due) && !self.refused.contains_key(&pod.reference());
        let mut served = self.coming.iter().flat_map(|launch| &launch.pods);
        !self.autoscalers.is_empty() && (is_unanswered || served.any(|served| served.key() == pod.key()))
    }

    pub fn note_homeless(&mut self, pod: &Pod, answer: Arc<ScaleUp>) {
        self.homeless.insert(pod.reference(), answer);
    }

    pub fn is_expecting(&self) -> bool {
        !self.coming.is_empty()
    }

    /// A node that goes gives back its share of a limit.
    pub fn note_removal(&mut self) {
        self.refused.retain(|_, answer| answer.limit().is_none());
        self.has_news = true;
    }
}
