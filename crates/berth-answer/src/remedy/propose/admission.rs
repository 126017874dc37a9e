//! Proposals for a pod that the API server refuses.

use std::sync::Arc;

use berth_engine::schedule::State;
use berth_model::admission::{
    AdmissionRefusal, Bound, Control, LimitBreach, Limited, SecurityLevel, SecurityPolicy, Shortfall, Undeclared,
    Violation,
};
use berth_model::api::{Container, Pod, ServiceAccount, Side, resource};
use berth_model::{Change, Edit, Field, Kind, Name, ObjectRef, Quantity};
use itertools::Itertools;
use serde_json::json;

use super::Proposer;
use crate::explain::quota_amount;
use crate::remedy::kind::ProposalKind;
use crate::remedy::proposal::{Proposal, Step};
use crate::remedy::{command, webhook};
use crate::words::list_all;

/// What a container is given where nothing tells what it needs.
const GUESSES: [(&str, &str); 2] = [(resource::CPU, "100m"), (resource::MEMORY, "128Mi")];

impl<'a> Proposer<'a> {
    pub(super) fn for_refusal(self, refusal: &AdmissionRefusal) -> Vec<Proposal> {
        match refusal {
            AdmissionRefusal::UnknownClass { kind: Kind::PriorityClass, name } => {
                let (summary, edit) =
                    (format!("remove priorityClassName {name}"), Edit::Remove(Field::new("priorityClassName")));
                vec![
                    Proposal::spec(ProposalKind::RemovePriorityClass, summary, [edit])
                        .giving_up("it gets the default priority"),
                ]
            }
            AdmissionRefusal::RequestAboveLimit { container, resource, request, limit, .. } => {
                let higher = self.set_amount(container, Side::Limits, resource, *request);
                let lower = self.set_amount(container, Side::Requests, resource, *limit);
                let lower = lower.map(|lower| {
                    lower.dearer_by(10).giving_up(format!("it has less than the {request} that it asked for"))
                });
                higher.into_iter().chain(lower).collect()
            }
            AdmissionRefusal::OutsideLimitRange(breach) => self.for_limit_range(breach),
            AdmissionRefusal::NoServiceAccount(name) => vec![self.create_service_account(name)],
            AdmissionRefusal::PodSecurity { policy, violations } => {
                self.harden(violations).into_iter().chain([self.lower_level(*policy)]).collect()
            }
            AdmissionRefusal::QuotaUndeclared { undeclared, .. } => self.declare(undeclared).into_iter().collect(),
            AdmissionRefusal::QuotaExceeded { quota, shortfalls, .. } => {
                let holders = self.state().cluster().all_in(self.pod().namespace());
                self.await_end(holders.filter(|pod| !self.state().is_held_by_node(pod)))
                    .into_iter()
                    .chain([self.raise_quota(quota, shortfalls)])
                    .collect()
            }
            AdmissionRefusal::WebhookDown(down) => webhook::proposals(self.state(), self.today, down),
            AdmissionRefusal::PredecessorOnDeadNode(_) => {
                self.state().cluster().pod(&self.pod().reference()).map(release_from_node).into_iter().collect()
            }
            AdmissionRefusal::NoContainers
            | AdmissionRefusal::UnknownClass { .. }
            | AdmissionRefusal::RuntimeSelectorConflict { .. }
            | AdmissionRefusal::ContainersAbovePod { .. }
            | AdmissionRefusal::AbovePodLimit { .. }
            | AdmissionRefusal::Reported(_) => vec![],
        }
    }

    /// `None` for a container that a webhook has injected.
    fn container(self, name: &Name) -> Option<(Field, &'a Container)> {
        self.spec.containers_with_fields().find(|(_, container)| container.name == *name)
    }

    fn in_namespace(self, kind: Kind, name: &Name) -> ObjectRef {
        ObjectRef { kind, namespace: self.pod().namespace().clone(), name: name.clone() }
    }

    fn set_amount(self, container: &Name, side: Side, resource: &Name, amount: Quantity) -> Option<Proposal> {
        let field = self.container(container)?.0.at("resources").key(side.key()).key(resource);
        let summary =
            format!("set {}.{resource} of container {container} to {}", side.key(), quota_amount(resource, amount));
        Some(
            Proposal::spec(ProposalKind::SetResources, summary, [Edit::set(field.clone(), amount)])
                .about([field])
                .about([amount]),
        )
    }

    fn for_limit_range(self, breach: &LimitBreach) -> Vec<Proposal> {
        let LimitBreach { range, position, limited, resource, bound, value, side, amount } = breach;
        let mut proposals = Vec::new();
        if let Limited::Container(container) = limited {
            let admitted = self.pod().spec.all_containers().find(|found| found.name == *container);
            let within = match (bound, admitted) {
                (Bound::Min | Bound::Max, _) => Some((*side, *value)),
                // Equal amounts are within any ratio.
                (Bound::Ratio, Some(admitted)) if amount.is_some() => {
                    Some((Side::Requests, admitted.resources.amount(Side::Limits, resource)))
                }
                (Bound::Ratio, _) => None,
            };
            let proposal = within.and_then(|(side, amount)| self.set_amount(container, side, resource, amount));
            proposals.extend(proposal.map(|proposal| {
                proposal.giving_up(if *bound == Bound::Max {
                    "it has less than it asked for"
                } else {
                    "it takes more room"
                })
            }));
        }
        let key = match bound {
            Bound::Min => "min",
            Bound::Max => "max",
            Bound::Ratio => "maxLimitRequestRatio",
        };
        let field = Field::new("spec.limits").item(*position).key(key).key(resource);
        let (summary, edit) = match amount {
            Some(amount) if *bound == Bound::Max => {
                (format!("raise max.{resource} of LimitRange {range} to {amount}"), Edit::set(field.clone(), amount))
            }
            _ => (format!("remove {key}.{resource} from LimitRange {range}"), Edit::Remove(field.clone())),
        };
        let looser = Proposal::patch(
            ProposalKind::LoosenLimitRange,
            summary,
            self.in_namespace(Kind::LimitRange, range),
            [edit],
        );
        proposals.push(looser.about([field]).about(amount).giving_up("the bound is looser for the whole namespace"));
        proposals
    }

    fn create_service_account(self, name: &Name) -> Proposal {
        let namespace = self.pod().namespace();
        let line = command::shell(["kubectl", "-n", namespace, "create", "serviceaccount", name]);
        let mut account = ServiceAccount::default();
        (account.metadata.namespace, account.metadata.name) = (namespace.clone(), name.clone());
        let effect =
            Arc::new(move |state: &mut State| state.edit_unindexed(|cluster| _ = cluster.insert(account.clone())));
        Proposal::new(
            ProposalKind::CreateServiceAccount,
            format!("create ServiceAccount {name}"),
            vec![Step::Command(line), Step::Suppose(effect)],
        )
        .about([namespace, name])
        .giving_up("it has no rights until a role is bound to it")
    }

    /// `None` if the pod needs something that the level forbids.
    fn harden(self, violations: &[Violation]) -> Option<Proposal> {
        let mut edits = Vec::new();
        for Violation { control, names } in violations {
            let (key, value) = match control {
                Control::RunAsNonRoot => ("runAsNonRoot", json!(true)),
                Control::SeccompRequired => ("seccompProfile", json!({"type": "RuntimeDefault"})),
                Control::PrivilegeEscalation => ("allowPrivilegeEscalation", json!(false)),
                Control::CapabilitiesDropped => ("capabilities.drop", json!(["ALL"])),
                _ => return None,
            };
            for name in names {
                edits.push(Edit::Set(self.container(name)?.0.at("securityContext").at(key), value.clone()));
            }
        }
        let proposal = Proposal::spec(
            ProposalKind::Harden,
            "give its containers the securityContext of the restricted level",
            edits,
        );
        Some(proposal.giving_up("its images must run without root and without capabilities"))
    }

    fn lower_level(self, policy: SecurityPolicy) -> Proposal {
        let meets_baseline = policy.at(SecurityLevel::Baseline).violations(self.pod()).is_empty();
        let level = if meets_baseline { SecurityLevel::Baseline } else { SecurityLevel::Privileged }.name();
        let name = self.pod().namespace();
        let namespace = ObjectRef { kind: Kind::Namespace, namespace: Name::default(), name: name.clone() };
        let edit = Edit::set(Field::new("metadata.labels").key(SecurityLevel::LABEL), level);
        Proposal::patch(
            ProposalKind::LowerSecurityLevel,
            format!("have namespace {name} enforce the level {level}"),
            namespace,
            [edit],
        )
        .about([level])
        .giving_up(format!("every pod in the namespace may do what {level} allows"))
    }

    fn declare(self, undeclared: &[Undeclared]) -> Option<Proposal> {
        let (mut edits, mut settings) = (Vec::new(), Vec::new());
        for Undeclared { container, side, resource } in undeclared {
            let (field, written) = self.container(container)?;
            let guess = GUESSES.iter().find(|(name, _)| resource == name)?.1;
            let amount = written
                .resources
                .requests
                .get(resource)
                .map_or(guess.into(), |request| quota_amount(resource, *request));
            settings.push(format!("{}.{resource}: {amount}", side.key()));
            edits.push(Edit::set(field.at("resources").key(side.key()).key(resource), amount));
        }
        let summary = format!("set {} where a container lacks them", list_all(settings.iter().unique()));
        Some(
            Proposal::spec(ProposalKind::SetResources, summary, edits)
                .about(settings)
                .giving_up("the amounts are a guess, and too low a limit kills it"),
        )
    }

    fn raise_quota(self, quota: &Name, shortfalls: &[Shortfall]) -> Proposal {
        let raised = shortfalls.iter().map(|Shortfall { key, requested, used, .. }| {
            (key, quota_amount(key, *used + requested.times(self.stuck.refused)))
        });
        let raised = raised.collect_vec();
        let settings = raised.iter().map(|(key, amount)| format!("{key}: {amount}")).collect_vec();
        let edits =
            raised.iter().map(|(key, amount)| Edit::set(Field::new("spec.hard").key(key), amount)).collect_vec();
        Proposal::patch(
            ProposalKind::RaiseQuota,
            format!("raise quota {quota} to {}", list_all(&settings)),
            self.in_namespace(Kind::ResourceQuota, quota),
            edits,
        )
        .about(settings)
        .giving_up("the namespace may use more")
    }
}

/// For a pod that is terminating on a node that is down.
pub(in crate::remedy) fn release_from_node(pod: &Arc<Pod>) -> Proposal {
    let (node, deletion) = (&pod.node_name, Change::Delete(ObjectRef::new(Kind::Pod, &pod.metadata)));
    let taint =
        command::shell(["kubectl", "taint", "node", node, "node.kubernetes.io/out-of-service=nodeshutdown:NoExecute"]);
    let summary = format!("get {node} ready, or shut its machine down and then mark it as out of service");
    Proposal::suppose(ProposalKind::MendNode, summary, move |state| _ = state.apply(&deletion))
        .then([Step::Command(taint)])
        .about([node])
        .giving_up("if the machine still runs, two pods write to the same data")
}
