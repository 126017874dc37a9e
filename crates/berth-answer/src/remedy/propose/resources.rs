//! Requests, room on a node, and host ports.

use berth_engine::evict;
use berth_engine::rollout::recreated;
use berth_engine::schedule::{Cycle, NodeInfo};
use berth_model::api::{ContainerPort, Pod, annotation, resource};
use berth_model::{Change, Edit, Field, Kind, ObjectRef, Quantity};
use itertools::Itertools;

use super::{Proposer, Timing};
use crate::remedy::command;
use crate::remedy::kind::ProposalKind;
use crate::remedy::proposal::{Proposal, Step};
use crate::words::{amount, resource_name};

/// A request is just too large if the pod keeps at least this percentage of it.
const LEAST_SHARE: i64 = 60;
/// How many of a node's pods are looked at as ones to move away.
const MOVE_CANDIDATES: usize = 10;

impl Proposer<'_> {
    pub(super) fn smaller_request(self, name: &str, requested: i64, free: i64) -> Vec<Proposal> {
        [self.sidecars_last(name), self.lower(name, requested, free)].into_iter().flatten().collect()
    }

    /// An init container that runs beside sidecars needs room for them too.
    fn sidecars_last(self, name: &str) -> Option<Proposal> {
        let containers = &self.spec.init_containers;
        let peak = self.pod().spec.peak_request(name, |container| container.request(name)).1?;
        let position = containers.iter().position(|container| container.name == peak.name)?;
        let (first, sidecar) = containers
            .iter()
            .find_position(|container| container.is_sidecar())
            .filter(|(first, _)| *first < position)?;
        // Each goes to the end in turn, so that the init containers keep their order, and so do the sidecars.
        let sidecars =
            containers[first..position].iter().positions(berth_model::api::Container::is_sidecar).enumerate();
        let moves = sidecars
            .map(|(moved, offset)| Edit::Move(Field::new("initContainers").item(first + offset - moved), position));
        let summary = format!("start sidecar {} after init container {}", sidecar.name, peak.name);
        Some(
            Proposal::spec(ProposalKind::StartSidecarsLast, summary, moves.collect_vec())
                .about([&sidecar.name, &peak.name])
                .giving_up(format!("{} runs without the sidecar", peak.name)),
        )
    }

    fn lower(self, name: &str, requested: i64, free: i64) -> Option<Proposal> {
        let step = match name {
            resource::CPU => 10,
            resource::MEMORY | resource::EPHEMERAL_STORAGE => 1 << 20,
            _ => return None,
        };
        let units = |quantity: Quantity| if name == resource::CPU { quantity.milli() } else { quantity.value() };
        let admitted = &self.pod().spec;
        let (field, whose, old) = if let Some(whole) = admitted.resources.requests.get(name) {
            (Field::default(), "the pod".into(), units(*whole))
        } else {
            let peak = admitted.peak_request(name, |container| container.request(name)).1;
            let largest =
                peak.or_else(|| admitted.lasting_containers().max_by_key(|container| container.request(name)))?;
            let (field, _) =
                self.spec.containers_with_fields().find(|(_, container)| container.name == largest.name)?;
            (field, format!("container {}", largest.name), units(largest.request(name)))
        };
        let new = old.saturating_sub(requested.saturating_sub(free)) / step * step;
        let share = new.saturating_mul(100) / old.max(1);
        if !(LEAST_SHARE..100).contains(&share) {
            return None;
        }
        let (old, new) = (amount(name, old, true), amount(name, new, false));
        let summary = format!("lower the {} request of {whose} from {old} to {new}", resource_name(name));
        let proposal = Proposal::spec(
            ProposalKind::LowerRequest,
            summary,
            [Edit::set(field.at("resources.requests").key(name), &new)],
        );
        let proposal =
            proposal.about([&field.to_string(), name, &old, &new]).dearer_by(u32::try_from(100 - share).ok()?);
        Some(proposal.giving_up(format!("it is guaranteed less {}", resource_name(name))))
    }

    pub(super) fn make_room(self, node: &NodeInfo) -> Vec<Proposal> {
        [self.await_end(&node.pods), self.move_neighbour(node)].into_iter().flatten().collect()
    }

    /// For a DaemonSet's pod, which has no other node. It passes the cordon that keeps the other from coming back.
    fn move_neighbour(self, node: &NodeInfo) -> Option<Proposal> {
        let (state, pod) = (self.state(), self.pod());
        if !pod.is_from_daemon_set()
            || !pod.metadata.is_stored()
            || self.timing == Timing::BeforeDrain
            || node.node.spec.unschedulable
        {
            return None;
        }
        let is_expendable = |other: &Pod| {
            let is_replicated = state.cluster().top_owner(other).is_some_and(|owner| owner.kind.can_surge());
            is_replicated && other.is_active() && other.spec.volumes.is_empty() && evict::decide(state, other).is_ok()
        };
        let helps = |other: &Pod| {
            let mut after = state.clone();
            after.remove_pod(other);
            after.cordon(node.id);
            Cycle::new(&after, pod).fits(after.node(node.id))
                && after.schedule(&recreated(state, other)).is_some_and(|moved| moved.node_name != *node.name())
        };
        let other =
            node.pods.iter().filter(|other| is_expendable(other)).take(MOVE_CANDIDATES).find(|other| helps(other))?;
        let cordon = |is_on: bool| {
            Step::Then(Change::Patch(
                ObjectRef::new(Kind::Node, &node.node.metadata),
                vec![Edit::set(Field::new("spec.unschedulable"), is_on)],
            ))
        };
        let steps = [
            Step::Then(Change::Delete(ObjectRef::new(Kind::Pod, &other.metadata))),
            Step::Command(command::await_node(&ObjectRef::new(Kind::Pod, &pod.metadata))),
            cordon(false),
        ];
        let summary = format!("move pod {} off {}", other.metadata.qualified_name(), node.name());
        let proposal =
            Proposal::new(ProposalKind::MoveNeighbour, summary, vec![cordon(true)]).about([other.reference()]);
        Some(proposal.then(steps).giving_up("that pod restarts on another node"))
    }

    pub(super) fn host_port(self, port: &ContainerPort, node: &NodeInfo) -> Vec<Proposal> {
        let ports = self.spec.containers_with_fields().flat_map(|(field, container)| {
            container.ports.iter().enumerate().map(move |(index, declared)| (field.at("ports").item(index), declared))
        });
        let ports = ports.filter(|(_, declared)| declared.host_port > 0).collect_vec();
        let number = port.host_port;
        let mut proposals = Vec::new();
        if self.spec.host_network {
            let edits = ports
                .iter()
                .map(|(field, _)| Edit::Remove(field.at("hostPort")))
                .chain([Edit::Remove(Field::new("hostNetwork"))]);
            proposals.push(
                Proposal::spec(ProposalKind::LeaveHostNetwork, "turn hostNetwork off", edits.collect_vec())
                    .giving_up("it leaves the node's network, and needs a Service"),
            );
        } else if let Some((field, _)) = ports.iter().find(|(_, declared)| declared.clashes_with(port)) {
            let held = node
                .port_holders
                .iter()
                .flat_map(|other| other.spec.host_ports())
                .chain(self.spec.host_ports())
                .map(|held| held.host_port)
                .collect_vec();
            let other = (number.saturating_add(1)..=65_535).find(|other| !held.contains(other)).map(|other| {
                Proposal::spec(
                    ProposalKind::ChangeHostPort,
                    format!("use host port {other} instead of {number}"),
                    [Edit::set(field.at("hostPort"), other)],
                )
                .about([number, other])
                .giving_up("its clients must use that port")
            });
            let removed = Proposal::spec(
                ProposalKind::RemoveHostPort,
                format!("remove host port {number}"),
                [Edit::Remove(field.at("hostPort")), Edit::Remove(field.at("hostIP"))],
            );
            proposals.extend(
                other
                    .into_iter()
                    .chain([removed.about([number]).giving_up("it can be reached only through a Service")]),
            );
        }
        if self.pod().metadata.annotations.contains(annotation::RANCHER_PORTS) {
            for proposal in &mut proposals {
                proposal.gives_up.push("Rancher's annotation will undo this, unless `berth fix` follows".into());
            }
        }
        proposals
    }
}
