//! Keeps pods off nodes whose taints they do not tolerate.

use berth_model::api::{Effect, Pod};

use super::{Filter, NodeInfo, Reason};

pub struct TaintToleration<'a> {
    pod: &'a Pod,
    only: Option<Effect>,
}

impl<'a> TaintToleration<'a> {
    pub fn of_scheduler(pod: &'a Pod) -> Self {
        Self { pod, only: None }
    }

    pub fn of_kubelet(pod: &'a Pod) -> Self {
        Self { pod, only: Some(Effect::NoExecute) }
    }
}

impl Filter for TaintToleration<'_> {
    fn check(&self, node: &NodeInfo, reasons: &mut Vec<Reason>) {
        let taints =
            node.untolerated_taints(self.pod).filter(|taint| self.only.is_none_or(|only| taint.effect == only));
        reasons.extend(taints.cloned().map(Reason::Taint));
    }
}
