//! What would make an autoscaler launch a node.

use berth_engine::autoscaler::{Autoscaler, Decision, Limit, Refusal, ScalingGroup, Shortage, TopologyRule};
use berth_engine::schedule::State;
use berth_model::api::{ConfigMap, GroupStatus, NodePool, Operator, Requirement, resource};
use berth_model::{Cluster, Edit, Field, Name, Quantity};
use itertools::Itertools;
use serde_json::json;

use super::{Proposer, labels};
use crate::explain::scale_up;
use crate::remedy::kind::ProposalKind;
use crate::remedy::proposal::Proposal;
use crate::words::{amount, resource_name};

/// How many groups get proposals, the nearest to a launch first.
const GROUPS: usize = 3;

/// A limit is also raised by this many times what one node needs, for the other replicas.
const FACTORS: [i64; 3] = [1, 4, 16];

/// The proposals that send a pod to other nodes than it asks for.
const ELSEWHERE: [ProposalKind; 6] = [
    ProposalKind::RemoveNodeRequirement,
    ProposalKind::ChangeNodeSelector,
    ProposalKind::WidenNodeAffinity,
    ProposalKind::Unpin,
    ProposalKind::Tolerate,
    ProposalKind::TolerateControlPlane,
];

impl Proposer<'_> {
    /// For the groups that launch no node for the pod.
    pub fn for_groups(self) -> Vec<Proposal> {
        let decisions = self.stuck.scale_up.decisions.iter().sorted_by_key(|(_, decision)| decision.distance());
        let proposals = decisions.take(GROUPS).flat_map(|(group, decision)| match decision {
            Decision::Refuses(Refusal::AtLimit(limit)) => self.raise_limit(group, limit),
            Decision::Refuses(Refusal::Taint(taint)) => vec![labels::tolerate(taint)],
            Decision::Refuses(Refusal::Label(mismatch)) => {
                let selected = self
                    .spec
                    .node_selector
                    .get(&mismatch.key)
                    .map(|value| Requirement::new(mismatch.key.clone(), Operator::In, value.clone()));
                let wanted = mismatch
                    .wanted
                    .iter()
                    .filter(|wanted| wanted.operator == Operator::In)
                    .find_map(|wanted| wanted.values.first());
                let widened = wanted.and_then(|value| self.widen_pool(group, &mismatch.key, value));
                widened.into_iter().chain(selected.as_ref().map(labels::remove_selector)).collect()
            }
            Decision::Refuses(Refusal::Topology { rule, key, domains }) => {
                let widened = domains.first().and_then(|domain| self.widen_pool(group, key, domain));
                let softened = if *rule == TopologyRule::Spread { self.spread_label(key) } else { vec![] };
                widened.into_iter().chain(softened).collect()
            }
            Decision::Refuses(Refusal::TooSmall(shortage)) => self.fit_machine(shortage),
            _ => vec![],
        });
        proposals.collect()
    }

    /// Whether the proposal goes round a group that is meant for the pod and only has no node to give.
    pub fn evades_group(self, proposal: &Proposal) -> bool {
        let is_meant =
            |decision: &Decision| matches!(decision, Decision::Refuses(Refusal::AtLimit(_)) | Decision::Failed(_));
        let answer = &self.stuck.scale_up;
        // Nodes are the autoscaler's to add.
        let is_its_node = |(group, decision): &(ScalingGroup, Decision)| {
            proposal.subject.terms.first() == Some(&group.name)
                && (group.autoscaler == Autoscaler::Karpenter || is_meant(decision))
        };
        (proposal.is_new_node() && answer.decisions.iter().any(is_its_node))
            || (answer.limit().is_some() && ELSEWHERE.contains(&proposal.kind))
    }

    fn raise_limit(self, group: &ScalingGroup, limit: &Limit) -> Vec<Proposal> {
        let missing = i64::try_from(self.stuck.missing).unwrap_or(i64::MAX).max(1);
        let factors = FACTORS.into_iter().filter(|factor| *factor < missing).chain([missing]);
        let proposals = factors.zip(0..).filter_map(|(nodes, step)| {
            let most = limit.used.saturating_add(limit.needed.max(1).saturating_mul(nodes));
            let proposal = match group.autoscaler {
                _ if limit.is_cluster_wide => return None,
                Autoscaler::Karpenter => raise_pool_limit(self.base, group, &limit.resource, most)?,
                Autoscaler::ClusterAutoscaler => raise_maximum(group, usize::try_from(most).ok()?),
            };
            Some(
                proposal
                    .about([&group.id, &limit.resource])
                    .about([most])
                    .dearer_by(step)
                    .giving_up("more nodes cost more"),
            )
        });
        proposals.collect()
    }

    /// Lets the pool launch what the pod asks for.
    fn widen_pool(self, group: &ScalingGroup, key: &Name, value: &Name) -> Option<Proposal> {
        if group.autoscaler != Autoscaler::Karpenter || key == NodePool::LABEL {
            return None;
        }
        let pool = self.base.get::<NodePool>(&group.id)?;
        let (template, field) = (&pool.spec.template, Field::new("spec.template.spec.requirements"));
        let (edit, price) = match template.spec.requirements.iter().position(|own| own.key == *key) {
            Some(position) => {
                (Edit::Append(field.item(position).at("values"), json!(value)), "other pods can get such nodes too")
            }
            None if template.metadata.labels.contains(key) => return None,
            None => (
                Edit::Append(field, json!({"key": key, "operator": Operator::In, "values": [value]})),
                "every new node of the pool gets that label, and its present nodes drift",
            ),
        };
        let summary = format!("let {} launch nodes with {key}={value}", scale_up::group(group));
        Some(
            Proposal::patch(ProposalKind::WidenPool, summary, pool.reference(), [edit])
                .about([key, value])
                .giving_up(price),
        )
    }

    fn fit_machine(self, shortage: &Shortage) -> Vec<Proposal> {
        let free = shortage.allocatable.saturating_sub(shortage.overhead);
        self.smaller_request(&shortage.resource, shortage.requested, free)
    }
}

fn raise_pool_limit(cluster: &Cluster, group: &ScalingGroup, name: &Name, most: i64) -> Option<Proposal> {
    const GIBI: i64 = 1 << 30;
    let (most, quantity) = match name.as_str() {
        resource::CPU => (most, Quantity::from_milli(most)),
        resource::MEMORY => {
            let whole = most.saturating_add(GIBI - 1) / GIBI * GIBI;
            (whole, Quantity::from_value(whole))
        }
        _ => (most, Quantity::from_value(most)),
    };
    let summary = format!(
        "raise the {} limit of {} to {}",
        resource_name(name),
        scale_up::group(group),
        amount(name, most, true)
    );
    let edit = Edit::set(Field::new("spec.limits").key(name), quantity);
    Some(Proposal::patch(ProposalKind::RaiseLimit, summary, cluster.get::<NodePool>(&group.id)?.reference(), [edit]))
}

fn raise_maximum(group: &ScalingGroup, most: usize) -> Proposal {
    let (summary, id) = (format!("raise the maximum size of {} to {most}", scale_up::group(group)), group.id.clone());
    Proposal::suppose(ProposalKind::RaiseLimit, summary, move |state| {
        edit_group(state, &id, |status| status.health.max_size = Some(most));
    })
}

/// A group's sizes are set in the cloud, and Cluster Autoscaler's status shows the result.
pub(in crate::remedy) fn edit_group(state: &mut State, id: &Name, edit: impl Fn(&mut GroupStatus)) {
    let maps = state.cluster().all::<ConfigMap>().filter(|map| map.autoscaler_status.is_some());
    for mut map in maps.map(|map| ConfigMap::clone(map)).collect_vec() {
        let groups = map.autoscaler_status.iter_mut().flat_map(|status| &mut status.node_groups);
        groups.filter(|group| group.name == *id).for_each(&edit);
        state.edit_unindexed(|cluster| _ = cluster.insert(map));
    }
}
