//! Taints, cordons, selectors and node affinity.

use berth_engine::platform;
use berth_engine::schedule::NodeInfo;
use berth_model::api::{Operator, Requirement, Taint, Toleration, label};
use berth_model::{Edit, Field, Kind, Name, ObjectRef};
use serde_json::json;

use super::Proposer;
use crate::remedy::kind::ProposalKind;
use crate::remedy::proposal::Proposal;
use crate::words::near;

const SELECTOR: &str = "nodeSelector";
const REQUIRED: &str = "affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution";

pub(super) fn uncordon(node: &NodeInfo) -> Proposal {
    let object = ObjectRef::new(Kind::Node, &node.node.metadata);
    Proposal::patch(
        ProposalKind::Uncordon,
        format!("uncordon {}", node.name()),
        object,
        [Edit::set(Field::new("spec.unschedulable"), false)],
    )
    .giving_up("any pod can land on it again, whatever it was cordoned for")
}

pub(super) fn taint(taint: &Taint, node: &NodeInfo) -> Proposal {
    if !platform::is_lasting(taint) {
        let (name, key) = (node.name().clone(), taint.key.clone());
        let summary = format!("mend {name}, so that it loses the taint {key}");
        return Proposal::suppose(ProposalKind::MendNode, summary, move |state| {
            state.edit_node(&name, |spec| spec.taints.retain(|other| other.key != key));
        })
        .about([node.name(), &taint.key]);
    }
    tolerate(taint)
}

pub(super) fn remove_selector(wanted: &Requirement) -> Proposal {
    let summary = format!("remove {wanted} from its nodeSelector");
    let removed = Proposal::spec(
        ProposalKind::RemoveNodeRequirement,
        summary,
        [Edit::Remove(Field::new(SELECTOR).key(&wanted.key))],
    );
    removed.about([SELECTOR, &wanted.to_string()]).giving_up(format!("it can run on nodes without {wanted}"))
}

pub(super) fn tolerate(taint: &Taint) -> Proposal {
    let (kind, whose) = if taint.key.starts_with("node-role.kubernetes.io/") {
        (ProposalKind::TolerateControlPlane, "the control plane")
    } else {
        (ProposalKind::Tolerate, "other pods")
    };
    Proposal::spec(
        kind,
        format!("tolerate the taint {taint}"),
        [Edit::Append(Field::new("tolerations"), json!(Toleration::of(taint)))],
    )
    .about([taint])
    .giving_up(format!("it can use nodes that were set aside for {whose}"))
}

impl Proposer<'_> {
    pub(super) fn unpin(self) -> Vec<Proposal> {
        if self.pod().is_from_daemon_set() {
            return vec![];
        }
        let (summary, key) = if self.spec.node_name.is_empty() {
            ("remove its required node affinity", REQUIRED)
        } else {
            ("remove its nodeName", "nodeName")
        };
        let proposal = Proposal::spec(ProposalKind::Unpin, summary, [Edit::Remove(Field::new(key))]);
        vec![proposal.about([key]).giving_up("it can run on any node")]
    }

    /// The label of a node that a requirement which no node meets may have been meant for.
    fn meant<'n>(self, wanted: &Requirement, node: &'n NodeInfo) -> Option<(&'n Name, &'n Name)> {
        let index = self.state().index();
        if wanted.operator != Operator::In || !index.matching(wanted).is_clear() {
            return None;
        }
        node.labels().iter().find(|(key, value)| {
            let is_near_key =
                index.topology(&wanted.key).domains.is_empty() && !near(&wanted.key, [key.as_str()]).is_empty();
            let is_its_name = *key == label::HOSTNAME && wanted.values.contains(node.name());
            let is_near_value = || {
                *key != label::HOSTNAME && wanted.values.iter().any(|other| !near(other, [value.as_str()]).is_empty())
            };
            (is_near_key && wanted.values.contains(value)) || (**key == wanted.key && (is_its_name || is_near_value()))
        })
    }

    pub(super) fn node_selector(self, wanted: &Requirement, node: &NodeInfo) -> Vec<Proposal> {
        if !self.spec.node_selector.contains(&wanted.key) {
            return vec![];
        }
        let entry = |key: &str| Field::new(SELECTOR).key(key);
        let select = |kind, key: &Name, value: &Name| {
            let mut edits = vec![Edit::set(entry(key), value)];
            if *key != wanted.key {
                edits.push(Edit::Remove(entry(&wanted.key)));
            }
            Proposal::spec(kind, format!("change its nodeSelector from {wanted} to {key}={value}"), edits).about([
                SELECTOR,
                &wanted.to_string(),
                key,
                value,
            ])
        };
        let mut proposals = Vec::new();
        if let Some((key, value)) = self.meant(wanted, node) {
            proposals.push(select(ProposalKind::CorrectLabel, key, value));
        } else if wanted.key != label::HOSTNAME
            && let Some(value) = node.labels().get(&wanted.key)
        {
            let changed = select(ProposalKind::ChangeNodeSelector, &wanted.key, value);
            proposals.push(changed.giving_up(format!("it no longer runs where {wanted}")));
        }
        proposals.push(remove_selector(wanted));
        proposals
    }

    pub(super) fn node_affinity(self, wanted: &Requirement, node: &NodeInfo) -> Vec<Proposal> {
        let terms = self.spec.affinity.node_affinity.required.iter().flat_map(|required| &required.node_selector_terms);
        let holding = terms.enumerate().filter_map(|(index, term)| {
            Some((index, term, term.match_expressions.iter().position(|other| other == wanted)?))
        });
        let unmet =
            |requirements: &[Requirement]| requirements.iter().filter(|other| !other.matches(node.labels())).count();
        let Some((index, term, position)) = holding.min_by_key(|(_, term, _)| unmet(&term.match_expressions)) else {
            return self.unpin();
        };
        let field = Field::new(REQUIRED).at("nodeSelectorTerms").item(index).at("matchExpressions").item(position);
        let mut proposals = Vec::new();
        if let Some((key, value)) = self.meant(wanted, node) {
            let edits = [Edit::set(field.at("key"), key), Edit::set(field.at("values"), [value])];
            let summary = format!("change its node affinity from {wanted} to {key}={value}");
            let corrected = Proposal::spec(ProposalKind::CorrectLabel, summary, edits);
            proposals.push(corrected.about([REQUIRED, &wanted.to_string(), key, value]));
        } else if wanted.operator == Operator::In
            && let Some(value) = node.labels().get(&wanted.key)
        {
            let summary = format!("let its node affinity accept {}={value} too", wanted.key);
            let edit = Edit::Append(field.at("values"), json!(value));
            let widened = Proposal::spec(ProposalKind::WidenNodeAffinity, summary, [edit]).about([&wanted.key, value]);
            proposals.push(widened.giving_up("it can run on more kinds of node"));
        }
        // An empty term would match no node.
        let is_last = term.match_expressions.len() + term.match_fields.len() == 1;
        let edit = Edit::Remove(if is_last { Field::new(REQUIRED) } else { field });
        let summary = format!("remove {wanted} from its node affinity");
        let removed = Proposal::spec(ProposalKind::RemoveNodeRequirement, summary, [edit]);
        proposals.push(
            removed.about([REQUIRED, &wanted.to_string()]).giving_up(format!("it can run on nodes without {wanted}")),
        );
        proposals
    }
}
