//! Which of the feasible nodes a pod gets.

mod inter_pod_affinity;
mod pod_topology_spread;
mod scale;

use berth_model::api::{Effect, Pod, resource};
use itertools::{Itertools, izip};
use scale::{MAX_SCORE, normalized};

use super::{Amounts, NodeId, NodeInfo, NodeSet, State};

const TAINT_WEIGHT: i64 = 3;
/// For node affinity, spread and inter-pod affinity alike.
const WISH_WEIGHT: i64 = 2;

/// The nodes with the best total score, among which the scheduler chooses at random.
pub(super) fn best_nodes(state: &State, pod: &Pod, feasible: &NodeSet) -> Vec<NodeId> {
    if feasible.count_ones(..) < 2 {
        return feasible.ones().collect();
    }
    let nodes: Vec<_> = feasible.ones().map(|id| state.node(id)).collect();
    let totals = izip!(&nodes, parts(state, pod, &nodes), pod_topology_spread::scores(state, pod, &nodes))
        .map(|(node, (wishes, room), spread)| (wishes + room + WISH_WEIGHT * spread, node.id));
    totals.max_set_by_key(|(total, _)| *total).into_iter().map(|(_, id)| id).collect()
}

/// Each node's score for the pod's preferences, and for room. Spread is not in them.
pub(super) fn parts(state: &State, pod: &Pod, nodes: &[&NodeInfo]) -> impl Iterator<Item = (i64, i64)> {
    let (asked, scored) = (Amounts::asked_by(pod), Amounts::scored_for(pod));
    let preferences: Vec<_> = (pod.spec.affinity.node_affinity.preferred.iter())
        .map(|term| (i64::from(term.weight), state.index().matching_term(&term.preference)))
        .collect();
    let disliked = normalized(nodes, |node| {
        let soft = node.node.spec.taints.iter().filter(|taint| taint.effect == Effect::PreferNoSchedule);
        soft.map(|taint| i64::from(!pod.spec.tolerates(taint))).sum()
    });
    let preferred = normalized(nodes, |node| {
        preferences.iter().filter(|(_, matching)| matching.contains(node.id)).map(|(weight, _)| weight).sum()
    });
    let near = inter_pod_affinity::scores(state, pod, nodes);
    izip!(nodes, disliked, preferred, near).map(move |(node, disliked, preferred, near)| {
        let wishes = TAINT_WEIGHT * (MAX_SCORE - disliked) + WISH_WEIGHT * (preferred + near);
        let emptiness = least_allocated(node, &scored);
        (wishes, if pod.spec.is_packed() { MAX_SCORE - emptiness } else { emptiness + balance(node, &asked) })
    })
}

/// For CPU and for memory, what the node offers, and how much of that would be taken.
fn usage(node: &NodeInfo, held: &Amounts, added: &Amounts) -> [(i64, i64); 2] {
    let of = |name| {
        let capacity = node.allocatable.get(name).max(1);
        (capacity, held.get(name).saturating_add(added.get(name)).clamp(0, capacity))
    };
    [of(resource::CPU), of(resource::MEMORY)]
}

fn least_allocated(node: &NodeInfo, scored: &Amounts) -> i64 {
    let [cpu, memory] = usage(node, &node.scored, scored)
        .map(|(capacity, taken)| (capacity - taken).saturating_mul(MAX_SCORE) / capacity);
    i64::midpoint(cpu, memory)
}

#[expect(clippy::cast_precision_loss, clippy::cast_possible_truncation, reason = "the scheduler's own arithmetic")]
fn balance(node: &NodeInfo, asked: &Amounts) -> i64 {
    if asked.get(resource::CPU) == 0 && asked.get(resource::MEMORY) == 0 {
        return 0;
    }
    let [cpu, memory] = usage(node, &node.requested, asked).map(|(capacity, taken)| taken as f64 / capacity as f64);
    ((1.0 - (cpu - memory).abs() / 2.0) * MAX_SCORE as f64) as i64
}
