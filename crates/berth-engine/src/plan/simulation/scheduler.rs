//! The scheduler's queue, and the replacements that come back to a node being emptied.

use std::{cmp::Reverse, collections::VecDeque, sync::Arc};

use berth_model::{
    Name,
    api::{Phase, Pod, Taint, Toleration},
};
use itertools::Itertools;

use super::{Event, Key, START_UP, Seconds, Simulation, key_of};
use crate::{
    luck::Luck,
    plan::BlockingKind,
    schedule::{Cycle, NodeId, Preemption},
};

/// On a large cluster the scheduler too stops once it has found some nodes, and this is the least that it looks for.
const SAMPLE: usize = 100;
/// Up to this many nodes, the runs that are not seeded score them all.
const FULLY_SCORED: usize = 1000;

impl Simulation {
    /// Tries every waiting pod once, the most important first. True if that changed anything.
    pub(super) fn run_scheduler(&mut self) -> bool {
        let mut queue = std::mem::take(&mut self.queue);
        queue.sort_by_cached_key(|key| Reverse(self.pod(key).map(|pod| pod.priority())));
        let mut has_changed = false;
        // The last pod that failed without changing anything. Those like it need not be tried, and wait behind it.
        let mut failed: Option<Arc<Pod>> = None;
        let mut queue = VecDeque::from(queue);
        while let Some(key) = queue.pop_front() {
            let (pod, serial) = (
                self.pod(&key).filter(|pod| pod.is_unscheduled() && self.tolerated_cordon(pod).is_none()),
                self.serial,
            );
            let is_replacement = |key: &Key| self.ledger.story_of(key).is_some();
            let leader = pod.iter().zip(&failed).find(|(pod, last)| last.is_placed_like(pod));
            if let Some(leader) = leader.map(|(_, last)| key_of(last))
                && is_replacement(&leader) == is_replacement(&key)
            {
                self.backlog.follow(leader, key);
                continue;
            }
            let stays = !self.try_schedule(&key);
            let is_settled = stays && serial == self.serial;
            has_changed |= !is_settled;
            failed = pod.filter(|_| is_settled);
            if !is_settled && let Some(next) = self.backlog.follower_of(&key) {
                queue.push_front(next);
            }
            self.queue.extend(stays.then_some(key));
        }
        has_changed
    }

    /// False if the pod stays in the queue.
    fn try_schedule(&mut self, key: &Key) -> bool {
        let Some(pod) = self.pod(key).filter(|pod| pod.is_unscheduled()) else { return true };
        let mut cycle = Cycle::new(&self.state, &pod);
        let sees_all = self.tolerated_cordon(&pod).is_some() || !pod.status.nominated_node_name.is_empty();
        let turn = self.serial.wrapping_add(usize::try_from(self.luck.draw(key) >> 32).unwrap_or_default());
        let feasible = cycle.sample_nodes(if sees_all { usize::MAX } else { self.sample_size(&pod) }, turn);
        if let Some(affinity) = (feasible.is_clear() && !sees_all).then(|| self.tether(&pod)).flatten() {
            self.backlog.parked.push((key.clone(), affinity));
            return true;
        }
        let favourites = cycle.favourites(&feasible);
        let name_of = |id: &&NodeId| self.luck.draw((key, self.state.index().name(**id)));
        let chosen = favourites.iter().min_by_key(name_of).copied();
        // A pod preempts once: it then waits for its victims, and no chain of preemptions can go on for ever.
        let may_preempt = pod.priority() > self.lowest_priority && pod.status.nominated_node_name.is_empty();
        let preemption = (chosen.is_none() && may_preempt).then(|| {
            let verdict = cycle.verdict();
            cycle.preemption(&verdict)
        });
        drop(cycle);
        self.check_return(&pod, &favourites);
        if let Some(node) = chosen {
            self.launch(&pod, node);
        } else if let Some(Preemption::Possible(candidates)) = preemption
            && let Some(best) = candidates.first()
        {
            let mut nominated = Pod::clone(&pod);
            Arc::make_mut(&mut nominated.status).nominated_node_name = self.state.index().name(best.node).clone();
            self.state.put_pod(nominated);
            // It holds room now, even if its victims were ending already.
            self.serial += 1;
            for victim in best.victims.iter().filter(|victim| !victim.metadata.is_terminating()) {
                self.terminate(victim);
                let has_no_other_node =
                    victim.is_from_daemon_set().then(|| "it is preempted, and belongs to that node".into());
                self.ledger.edit(victim, |story| (story.preempted, story.hindrance) = (true, has_no_other_node));
            }
        }
        chosen.is_some()
    }

    /// A pod whose template names its node.
    pub(super) fn bypass_scheduler(&mut self, pod: &Pod) {
        let name = &pod.node_name;
        if self.emptied.contains(name) {
            let message = format!("its template has nodeName: {name}, so each replacement goes straight back");
            self.ledger.block(&self.state, pod, name, BlockingKind::Returns, message, &[]);
        }
        match self.state.index().id(name) {
            Some(node) => self.launch(pod, node),
            None => _ = self.state.put_pod(pod.clone()),
        }
    }

    fn launch(&mut self, pod: &Pod, node: NodeId) {
        self.state.place(&pod.in_phase(Phase::Pending, false), node);
        self.lowest_priority = self.lowest_priority.min(pod.priority());
        self.has_replaced_unready |= !self.ledger.was_ready(&key_of(pod));
        let probes = pod.spec.lasting_containers().map(|container| {
            Seconds::from(
                container.startup_probe.initial_delay_seconds.max(container.readiness_probe.initial_delay_seconds),
            )
        });
        self.after(START_UP + probes.max().unwrap_or_default(), Event::Started(key_of(pod)));
    }

    /// A pod that is drawn to a few nodes may well find them, and so must be played as if it did.
    fn sample_size(&self, pod: &Pod) -> usize {
        let affinity = &pod.spec.affinity;
        let is_drawn =
            !affinity.node_affinity.preferred.is_empty() || affinity.preferences().any(|(weight, _)| weight > 0);
        let is_affordable = self.state.nodes().len() <= FULLY_SCORED && !matches!(self.luck, Luck::Seeded(_));
        if is_drawn || is_affordable { usize::MAX } else { SAMPLE }
    }

    fn tolerated_cordon(&self, pod: &Pod) -> Option<Taint> {
        [Some(Taint::CORDON), self.other_cordon.clone()].into_iter().flatten().find(|taint| pod.spec.tolerates(taint))
    }

    /// Records a replacement that could be given a node that is being emptied.
    fn check_return(&mut self, pod: &Pod, favourites: &[NodeId]) {
        let Some(taint) = &self.tolerated_cordon(pod) else { return };
        let what = match taint {
            _ if pod.spec.tolerations.iter().any(|own| own.key.is_empty() && own.tolerates(taint)) => {
                "every taint, the cordon's too".into()
            }
            cordon if *cordon == Taint::CORDON => "the cordon's taint".into(),
            other => format!("{other}, with which old nodes may be marked"),
        };
        let best = favourites.iter().map(|id| self.state.index().name(*id)).collect_vec();
        let found = match best.first() {
            Some(&node) if best.iter().all(|name| self.emptied.contains(*name)) => Some((
                node.clone(),
                BlockingKind::Returns,
                format!("and its replacement will return to {node}, which scores best"),
            )),
            _ => self.open_emptied_node(pod).map(|node| {
                (node.clone(), BlockingKind::MayReturn, format!("so its replacement may return to {node}"))
            }),
        };
        if let Some((node, kind, consequence)) = found {
            self.ledger.block(&self.state, pod, &node, kind, format!("it tolerates {what}, {consequence}"), &[]);
        }
    }

    /// A node being emptied that would take the pod past its cordon, if the pods that are leaving it ended quickly.
    fn open_emptied_node(&self, pod: &Pod) -> Option<Name> {
        let (mut state, mut pod) = (self.state.clone(), pod.clone());
        let leaving = self.emptied.iter().filter_map(|name| self.state.node_named(name)).flat_map(|node| &node.pods);
        leaving.filter(|other| other.metadata.is_terminating()).for_each(|other| state.remove_pod(other));
        Arc::make_mut(&mut pod.spec).tolerations.push(Toleration::of(&Taint::CORDON));
        let feasible = Cycle::new(&state, &pod).feasible_nodes();
        self.emptied.iter().find(|name| state.index().id(name).is_some_and(|id| feasible.contains(id))).cloned()
    }
}
