//! Taints, cordons, selectors and node affinity.

use berth_model::{
    Edit, Field, Kind, Name, ObjectRef,
    api::{Operator, Requirement, Taint, Toleration, label},
};
use itertools::Itertools;
use serde_json::json;

use super::{Proposal, Proposer};
use crate::{schedule::NodeInfo, words::near};

const REQUIRED: &str = "affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution";
/// A slip of the pen is cheap to mend, unlike a choice.
const SLIP: u32 = 10;

pub(super) fn uncordon(node: &NodeInfo) -> Proposal {
    let object = ObjectRef::new(Kind::Node, &node.node.metadata);
    Proposal::patch(
        45,
        format!("uncordon {}", node.name()),
        object,
        [Edit::set(Field::new("spec.unschedulable"), false)],
    )
    .giving_up("any pod can land on it again, whatever it was cordoned for")
}

pub(super) fn taint(taint: &Taint, node: &NodeInfo) -> Proposal {
    if !taint.is_lasting() {
        let (name, key) = (node.name().clone(), taint.key.clone());
        let summary = format!("mend {name}, so that it loses the taint {key}");
        return Proposal::suppose(55, summary, move |state| {
            state.edit_node(&name, |spec| spec.taints.retain(|own| own.key != key));
        });
    }
    let (cost, whose) =
        if taint.key.starts_with("node-role.kubernetes.io/") { (75, "the control plane") } else { (25, "other pods") };
    Proposal::spec(
        cost,
        format!("tolerate the taint {taint}"),
        [Edit::Append(Field::new("tolerations"), json!(Toleration::of(taint)))],
    )
    .giving_up(format!("it can use nodes that were set aside for {whose}"))
}

impl Proposer<'_> {
    pub(super) fn unpin(self) -> Vec<Proposal> {
        let (summary, key) = if self.spec.node_name.is_empty() {
            ("remove its required node affinity", REQUIRED)
        } else {
            ("remove its nodeName", "nodeName")
        };
        let proposal = Proposal::spec(50, summary, [Edit::Remove(Field::new(key))]).giving_up("it can run on any node");
        (!self.pod().is_from_daemon_set()).then_some(proposal).into_iter().collect()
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
            let is_near_value =
                || *key != label::HOSTNAME && wanted.values.iter().any(|own| !near(own, [value.as_str()]).is_empty());
            (is_near_key && wanted.values.contains(value)) || (**key == wanted.key && (is_its_name || is_near_value()))
        })
    }

    pub(super) fn node_selector(self, wanted: &Requirement, node: &NodeInfo) -> Vec<Proposal> {
        if !self.spec.node_selector.contains(&wanted.key) {
            return vec![];
        }
        let entry = |key: &str| Field::new("nodeSelector").key(key);
        let select = |cost, (key, value): (&Name, &Name)| {
            let edits = [Edit::set(entry(key), value)]
                .into_iter()
                .chain((*key != wanted.key).then(|| Edit::Remove(entry(&wanted.key))));
            Proposal::spec(cost, format!("change its nodeSelector from {wanted} to {key}={value}"), edits.collect_vec())
        };
        let other = node.labels().get(&wanted.key).filter(|_| wanted.key != label::HOSTNAME);
        let changed = self.meant(wanted, node).map(|label| select(SLIP, label));
        let changed = changed
            .or_else(|| Some(select(42, (&wanted.key, other?)).giving_up(format!("it no longer runs where {wanted}"))));
        let removed =
            Proposal::spec(40, format!("remove {wanted} from its nodeSelector"), [Edit::Remove(entry(&wanted.key))]);
        changed.into_iter().chain([removed.giving_up(format!("it can run on nodes without {wanted}"))]).collect()
    }

    pub(super) fn node_affinity(self, wanted: &Requirement, node: &NodeInfo) -> Vec<Proposal> {
        let terms = self.spec.affinity.node_affinity.required.iter().flat_map(|required| &required.node_selector_terms);
        let holding = terms.enumerate().filter_map(|(index, term)| {
            Some((index, term, term.match_expressions.iter().position(|own| own == wanted)?))
        });
        let unmet =
            |requirements: &[Requirement]| requirements.iter().filter(|own| !own.matches(node.labels())).count();
        let Some((index, term, position)) = holding.min_by_key(|(_, term, _)| unmet(&term.match_expressions)) else {
            return self.unpin();
        };
        let field = Field::new(REQUIRED).at("nodeSelectorTerms").item(index).at("matchExpressions").item(position);
        let corrected = self.meant(wanted, node).map(|(key, value)| {
            let edits = [Edit::set(field.at("key"), key), Edit::set(field.at("values"), [value])];
            Proposal::spec(SLIP, format!("change its node affinity from {wanted} to {key}={value}"), edits)
        });
        let widened = node.labels().get(&wanted.key).filter(|_| wanted.operator == Operator::In).map(|value| {
            let summary = format!("let its node affinity accept {}={value} too", wanted.key);
            Proposal::spec(35, summary, [Edit::Append(field.at("values"), json!(value))])
                .giving_up("it can run on more kinds of node")
        });
        // An empty term would match no node.
        let is_last = term.match_expressions.len() + term.match_fields.len() == 1;
        let removed = Proposal::spec(
            40,
            format!("remove {wanted} from its node affinity"),
            [Edit::Remove(if is_last { Field::new(REQUIRED) } else { field })],
        );
        corrected
            .or(widened)
            .into_iter()
            .chain([removed.giving_up(format!("it can run on nodes without {wanted}"))])
            .collect()
    }
}
