//! Topology spread, and affinity between pods.

use berth_model::{
    Edit, Field, Name,
    api::{InclusionPolicy, WhenUnsatisfiable},
};
use itertools::Itertools;
use serde_json::json;

use super::{Proposal, Proposer};
use crate::{schedule::Skew, words::near};

fn constraint(position: usize) -> Field {
    Field::new("topologySpreadConstraints").item(position)
}

fn terms(side: &str, sort: &str) -> Field {
    Field::new("affinity").key(side).key(&format!("{sort}DuringSchedulingIgnoredDuringExecution"))
}

/// `minDomains` is allowed only with `DoNotSchedule`.
fn soften(position: usize, key: &Name) -> Proposal {
    let field = constraint(position);
    let edits = [
        Edit::set(field.at("whenUnsatisfiable"), WhenUnsatisfiable::ScheduleAnyway),
        Edit::Remove(field.at("minDomains")),
    ];
    Proposal::spec(40, format!("make its spread over {key} a preference (ScheduleAnyway)"), edits)
        .giving_up("its replicas can end up unevenly spread")
}

impl Proposer<'_> {
    fn near_label(self, key: &str) -> Option<String> {
        let index = self.state().index();
        let found = near(key, index.label_keys().map(Name::as_str));
        found.first().filter(|_| index.topology(key).domains.is_empty()).map(ToString::to_string)
    }

    pub(super) fn spread_label(self, key: &Name) -> Vec<Proposal> {
        let Some(position) =
            self.spec.topology_spread_constraints.iter().position(|own| own.is_hard() && own.topology_key == *key)
        else {
            return vec![];
        };
        let corrected = self.near_label(key).map(|meant| {
            Proposal::spec(
                10,
                format!("spread over {meant} instead of {key}"),
                [Edit::set(constraint(position).at("topologyKey"), &meant)],
            )
        });
        corrected.into_iter().chain([soften(position, key)]).collect()
    }

    pub(super) fn skew(self, skew: &Skew) -> Vec<Proposal> {
        let Some(own) = self.spec.topology_spread_constraints.get(skew.constraint) else { return vec![] };
        let (field, key) = (constraint(skew.constraint), &own.topology_key);
        let emptiest =
            skew.emptiest.as_ref().map_or(&[][..], |value| self.state().index().topology(key).members(value));
        let honor = |policy: &str, nodes: &str| {
            Proposal::spec(
                8,
                format!("set {policy} of its spread over {key} to Honor"),
                [Edit::set(field.key(policy), InclusionPolicy::Honor)],
            )
            .giving_up(format!("{nodes} no longer count as room to spread to"))
        };
        let is_tainted =
            emptiest.iter().any(|id| self.state().node(*id).untolerated_taints(self.pod()).next().is_some());
        let fewer_domains = Proposal::spec(
            28,
            format!("remove minDomains from its spread over {key}"),
            [Edit::Remove(field.at("minDomains"))],
        );
        let wider = Proposal::spec(
            32,
            format!("raise maxSkew of its spread over {key} to {}", skew.skew),
            [Edit::set(field.at("maxSkew"), skew.skew)],
        );
        let proposals = [
            (is_tainted && !own.honors_taints()).then(|| honor("nodeTaintsPolicy", "tainted nodes")),
            (!own.honors_node_affinity()).then(|| honor("nodeAffinityPolicy", "nodes that it does not select")),
            skew.emptiest.is_none().then(|| fewer_domains.giving_up("its replicas can gather in fewer places")),
            (skew.skew <= i64::from(own.max_skew) + 1).then(|| wider.giving_up("its replicas are spread less evenly")),
            Some(soften(skew.constraint, key)),
        ];
        proposals.into_iter().flatten().collect()
    }

    pub(super) fn pod_affinity(self, position: usize) -> Vec<Proposal> {
        let Some(term) = self.spec.affinity.pod_affinity.required.get(position) else { return vec![] };
        let (field, home) = (terms("podAffinity", "required").item(position), self.pod().namespace());
        let found = term
            .label_selector
            .iter()
            .flat_map(|selector| self.state().pods().select_anywhere(selector))
            .map(|placed| placed.pod.namespace());
        let elsewhere = found.filter(|namespace| *namespace != home && !term.namespaces.contains(namespace)).min().map(
            |namespace| {
                let own = (term.namespaces.is_empty() && term.namespace_selector.is_none()).then_some(home);
                let namespaces = term.namespaces.iter().chain(own).chain([namespace]).collect_vec();
                Proposal::spec(
                    12,
                    format!("let its pod affinity look in namespace {namespace} too"),
                    [Edit::set(field.at("namespaces"), namespaces)],
                )
            },
        );
        let corrected = self.near_label(&term.topology_key).map(|meant| {
            Proposal::spec(
                10,
                format!("use the label {meant} in its pod affinity instead of {}", term.topology_key),
                [Edit::set(field.at("topologyKey"), &meant)],
            )
        });
        [corrected, elsewhere, self.prefer("podAffinity", position)].into_iter().flatten().collect()
    }

    /// Turns a required term into a preferred one.
    pub(super) fn prefer(self, side: &str, position: usize) -> Option<Proposal> {
        let (own, what, risk) = match side {
            "podAffinity" => {
                (&self.spec.affinity.pod_affinity, "pod affinity", "it can run away from the pods that it wants")
            }
            _ => (&self.spec.affinity.pod_anti_affinity, "anti-affinity", "it can run beside the pods that it avoids"),
        };
        let mut term = own.required.get(position)?.clone();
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
        Some(Proposal::spec(42, summary, edits).giving_up(risk))
    }
}
