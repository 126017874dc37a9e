//! Finds the nodes of each group in a change.

use berth_model::Name;
use berth_model::infrastructure::{GroupAction, GroupChange, GroupName, Infrastructure, Service};
use itertools::Itertools;

use crate::caveat::ChangeGap;
use crate::schedule::{NodeInfo, State};
use crate::{machine, platform};

/// CloudFormation cuts a logical id short to make a name of it, but not shorter than this.
const SHORTEST_STEM: usize = 20;

/// A group of the change, with its nodes.
pub struct Matched<'a> {
    /// What happens to it.
    pub change: &'a GroupChange,
    /// Its name, as its nodes' label has it today.
    pub name: Name,
    /// Its nodes.
    pub members: Vec<NodeInfo>,
    /// Whether it is part of the rehearsal.
    pub(super) is_played: bool,
}

/// The label that holds a group's name.
pub fn group_label(service: Service) -> &'static str {
    match service {
        Service::Eks => platform::EKS_GROUP,
        Service::Gke => platform::GKE_GROUP,
        Service::Aks => platform::AKS_GROUP,
    }
}

fn is_named(name: &GroupName, label: &str) -> bool {
    match name {
        GroupName::Fixed(name) => name == label,
        GroupName::Prefix(prefix) => label.rsplit_once('-').is_some_and(|(stem, _)| {
            prefix.strip_suffix('-') == Some(stem) || (stem.len() >= SHORTEST_STEM && prefix.starts_with(stem))
        }),
    }
}

impl<'a> Matched<'a> {
    /// In the change's order.
    pub fn all(state: &State, change: &'a Infrastructure) -> Vec<Self> {
        let mut all: Vec<Self> = Vec::new();
        for change in &change.groups {
            let mut groups = state.index().topology(group_label(change.service)).domains.iter();
            let found =
                change.before.as_ref().and_then(|before| groups.find(|(label, _)| is_named(&before.name, label)));
            let planned = || {
                change
                    .before
                    .as_ref()
                    .or(change.after.as_ref())
                    .map(|spec| spec.name.text().trim_end_matches('-').into())
            };
            let name = found.map(|(label, _)| label.clone()).or_else(planned).unwrap_or_default();

            let members = found.iter().flat_map(|(_, ids)| ids).map(|id| state.node(*id).clone()).collect_vec();
            let is_taken = !members.is_empty() && all.iter().any(|other| other.is_played && other.name == name);
            let acts =
                change.action == GroupAction::Create || (change.action != GroupAction::None && !members.is_empty());
            all.push(Self { change, name, members, is_played: acts && change.refusal.is_none() && !is_taken });
        }
        all
    }
}

/// What the change leaves open.
pub(super) fn gaps(groups: &[Matched<'_>], change: &Infrastructure) -> Vec<ChangeGap> {
    let mut gaps = Vec::new();
    for Matched { change, name, members, .. } in groups.iter().filter(|group| group.change.action != GroupAction::None)
    {
        let address = change.address.clone();
        if members.is_empty() && change.before.as_ref().is_some_and(|before| before.size != Some(0)) {
            gaps.push(ChangeGap::NoNodes { address: address.clone(), group: name.clone() });
        }
        let is_namesake =
            |other: &&Matched<'_>| other.name == *name && other.change.address != address && !other.members.is_empty();
        if let Some(other) = groups.iter().find(is_namesake)
            && !members.is_empty()
        {
            gaps.push(ChangeGap::SameName {
                addresses: [address.clone(), other.change.address.clone()],
                group: name.clone(),
            });
        }
        if !change.unknown.is_empty() {
            gaps.push(ChangeGap::Unknown { address, attributes: change.unknown.clone() });
        }
    }
    for Matched { change, members, .. } in groups {
        let Some(after) = &change.after else { continue };
        let zones = if change.service == Service::Gke {
            members.iter().map(|node| node.node.zone()).unique().count()
        } else {
            1
        };
        let is_lowered =
            change.before.as_ref().is_some_and(|before| before.max_size != after.max_size && before.size == after.size);
        if is_lowered && after.max_size.is_some_and(|most| most.saturating_mul(zones) < members.len()) {
            gaps.push(ChangeGap::BelowSize(change.address.clone()));
        }
        let arch = after.machines.first().and_then(|name| machine::named(name)).map(|machine| machine.arch());
        if change.action != GroupAction::None && arch.zip(after.arch.as_ref()).is_some_and(|(own, image)| image != own)
        {
            gaps.push(ChangeGap::OtherImage(change.address.clone()));
        }
    }
    if !change.unmodelled.is_empty() {
        gaps.push(ChangeGap::Unmodelled(change.unmodelled.clone()));
    }
    gaps
}
