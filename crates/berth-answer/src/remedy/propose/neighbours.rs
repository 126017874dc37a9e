//! Topology spread, and affinity between pods.

use berth_engine::schedule::Skew;
use berth_model::api::{InclusionPolicy, WhenUnsatisfiable};
use berth_model::{Edit, Field, Name};
use itertools::Itertools;
use serde_json::json;

use super::Proposer;
use crate::remedy::kind::ProposalKind;
use crate::remedy::proposal::Proposal;
use crate::words::near;

fn constraint(position: usize) -> Field {
    Field::new("topologySpreadConstraints").item(position)
}

/// Whether a term draws a pod to others or keeps it from them.
#[derive(Clone, Copy)]
pub(super) enum Side {
    Affinity,
    AntiAffinity,
}

fn terms(side: Side, sort: &str) -> Field {
    let key = match side {
        Side::Affinity => "podAffinity",
        Side::AntiAffinity => "podAntiAffinity",
    };
    Field::new("affinity").key(key).key(&format!("{sort}DuringSchedulingIgnoredDuringExecution"))
}

/// `minDomains` is allowed only with `DoNotSchedule`.
fn soften(position: usize, key: &Name) -> Proposal {
    let field = constraint(position);
    let edits = [
        Edit::set(field.at("whenUnsatisfiable"), WhenUnsatisfiable::ScheduleAnyway),
        Edit::Remove(field.at("minDomains")),
    ];
    Proposal::spec(
        ProposalKind::SoftenSpread,
        format!("make its spread over {key} a preference (ScheduleAnyway)"),
        edits,
    )
    .about([key])
    .giving_up("its replicas can end up unevenly spread")
}

impl Proposer<'_> {
    fn near_label(self, key: &str) -> Option<String> {
        let index = self.state().index();
        if !index.topology(key).domains.is_empty() {
            return None;
        }
        near(key, index.label_keys().map(Name::as_str)).first().map(ToString::to_string)
    }

    pub(super) fn spread_label(self, key: &Name) -> Vec<Proposal> {
        let Some(position) = self
            .spec
            .topology_spread_constraints
            .iter()
            .position(|spread| spread.is_hard() && spread.topology_key == *key)
        else {
            return vec![];
        };
        let corrected = self.near_label(key).map(|meant| {
            Proposal::spec(
                ProposalKind::CorrectLabel,
                format!("spread over {meant} instead of {key}"),
                [Edit::set(constraint(position).at("topologyKey"), &meant)],
            )
            .about([&meant])
        });
        corrected.into_iter().chain([soften(position, key)]).collect()
    }

    pub(super) fn skew(self, skew: &Skew) -> Vec<Proposal> {
        let Some(spread) = self.spec.topology_spread_constraints.get(skew.constraint) else { return vec![] };
        let (field, key) = (constraint(skew.constraint), &spread.topology_key);
        let emptiest =
            skew.emptiest.as_ref().map_or(&[][..], |value| self.state().index().topology(key).members(value));
        let honor = |policy: &str, nodes: &str| {
            Proposal::spec(
                ProposalKind::HonorSpreadPolicy,
                format!("set {policy} of its spread over {key} to Honor"),
                [Edit::set(field.key(policy), InclusionPolicy::Honor)],
            )
            .about([key, policy])
            .giving_up(format!("{nodes} no longer count as room to spread to"))
        };
        let is_tainted =
            emptiest.iter().any(|id| self.state().node(*id).untolerated_taints(self.pod()).next().is_some());
        let mut proposals = Vec::new();
        if is_tainted && !spread.honors_taints() {
            proposals.push(honor("nodeTaintsPolicy", "tainted nodes"));
        }
        if !spread.honors_node_affinity() {
            proposals.push(honor("nodeAffinityPolicy", "nodes that it does not select"));
        }
        if skew.emptiest.is_none() {
            let (summary, edit) =
                (format!("remove minDomains from its spread over {key}"), Edit::Remove(field.at("minDomains")));
            let proposal = Proposal::spec(ProposalKind::RemoveMinDomains, summary, [edit]).about([key]);
            proposals.push(proposal.giving_up("its replicas can gather in fewer places"));
        }
        if skew.skew <= i64::from(spread.max_skew) + 1 {
            let summary = format!("raise maxSkew of its spread over {key} to {}", skew.skew);
            let proposal =
                Proposal::spec(ProposalKind::RaiseMaxSkew, summary, [Edit::set(field.at("maxSkew"), skew.skew)]);
            proposals.push(proposal.about([key]).about([skew.skew]).giving_up("its replicas are spread less evenly"));
        }
        proposals.push(soften(skew.constraint, key));
        proposals
    }

    pub(super) fn pod_affinity(self, position: usize) -> Vec<Proposal> {
        let Some(term) = self.spec.affinity.pod_affinity.required.get(position) else { return vec![] };
        let (field, home) = (terms(Side::Affinity, "required").item(position), self.pod().namespace());
        let found = term
            .label_selector
            .iter()
            .flat_map(|selector| self.state().pods().select_anywhere(selector))
            .map(|placed| placed.pod.namespace());
        let elsewhere = found.filter(|namespace| *namespace != home && !term.namespaces.contains(namespace)).min().map(
            |namespace| {
                let implied =
                    if term.namespaces.is_empty() && term.namespace_selector.is_none() { Some(home) } else { None };
                let namespaces = term.namespaces.iter().chain(implied).chain([namespace]).collect_vec();
                Proposal::spec(
                    ProposalKind::WidenNamespaces,
                    format!("let its pod affinity look in namespace {namespace} too"),
                    [Edit::set(field.at("namespaces"), namespaces)],
                )
                .about([namespace])
            },
        );
        let corrected = self.near_label(&term.topology_key).map(|meant| {
            Proposal::spec(
                ProposalKind::CorrectLabel,
                format!("use the label {meant} in its pod affinity instead of {}", term.topology_key),
                [Edit::set(field.at("topologyKey"), &meant)],
            )
            .about([&meant])
        });
        [corrected, elsewhere, self.prefer(Side::Affinity, position)].into_iter().flatten().collect()
    }

    /// Turns a required term into a preferred one.
    pub(super) fn prefer(self, side: Side, position: usize) -> Option<Proposal> {
        let (affinity, what, risk) = match side {
            Side::Affinity => {
                (&self.spec.affinity.pod_affinity, "pod affinity", "it can run away from the pods that it wants")
            }
            Side::AntiAffinity => {
                (&self.spec.affinity.pod_anti_affinity, "anti-affinity", "it can run beside the pods that it avoids")
            }
        };
        let mut term = affinity.required.get(position)?.clone();
        // In a stored pod these are merged into the selector already, and may not be in both.
        if self.workload.is_none() && self.pod().metadata.is_stored() {
            (term.match_label_keys, term.mismatch_label_keys) = Default::default();
        }
        let target = term
            .label_selector
            .as_ref()
            .filter(|selector| !selector.is_empty())
            .map(|selector| format!(" for {selector}"))
            .unwrap_or_default();
        let summary = format!("make its {what}{target} over {} a preference", term.topology_key);
        let edits = [
            Edit::Append(terms(side, "preferred"), json!({"weight": 100, "podAffinityTerm": term})),
            Edit::Remove(terms(side, "required").item(position)),
        ];
        let selector = term.label_selector.unwrap_or_default().to_string();
        let proposal = Proposal::spec(ProposalKind::SoftenPodAffinity, summary, edits);
        Some(proposal.about([terms(side, "required").to_string(), selector, term.topology_key.into()]).giving_up(risk))
    }
}
