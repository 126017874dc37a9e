//! One file a rule, and their registry.

use berth_answer::words::{near, suggestion};

use crate::Finding;
use crate::context::Context;

/// A kind of fault.
pub struct Rule {
    /// Its public id.
    pub id: &'static str,
    /// Whether it can judge an object by itself, as the webhook must.
    pub needs_one_object: bool,
    documentation: &'static str,
    pub(crate) check: fn(&Context<'_>) -> Vec<Finding>,
}

/// Declares the file's `RULE`, which runs its `check`. The doc comment is the rule's page: a line, then Markdown.
macro_rules! rule {
    ($(#[doc = $line:literal])+ $id:literal, needs_one_object: $alone:literal) => {
        pub const RULE: super::Rule =
            super::Rule { id: $id, needs_one_object: $alone, documentation: concat!($($line, "\n"),+), check };
    };
}

mod budget_blocks_eviction;
mod budget_selects_nothing;
mod budgets_overlap;
mod claim_cannot_bind;
mod grace_period_exceeds_drain;
mod host_path_certificates;
mod host_port_limits_replicas;
mod local_volume_binds_early;
mod local_volume_node_missing;
mod local_volume_shared_access;
mod local_volume_without_affinity;
mod pinned_to_node;
mod pod_refused;
mod rancher_ports_drift;
mod rancher_ports_invalid;
mod resources_missing;
mod rollout_waits_for_disk;
mod shadowed_field;
mod tolerates_drain;
mod unmanaged_pod;
mod unschedulable;
mod webhook_lockout;

/// Every rule.
pub const RULES: &[&Rule] = &[
    &resources_missing::RULE,
    &rancher_ports_drift::RULE,
    &rancher_ports_invalid::RULE,
    &shadowed_field::RULE,
    &host_port_limits_replicas::RULE,
    &local_volume_without_affinity::RULE,
    &local_volume_node_missing::RULE,
    &local_volume_binds_early::RULE,
    &local_volume_shared_access::RULE,
    &claim_cannot_bind::RULE,
    &host_path_certificates::RULE,
    &unschedulable::RULE,
    &pod_refused::RULE,
    &webhook_lockout::RULE,
    &rollout_waits_for_disk::RULE,
    &tolerates_drain::RULE,
    &budget_blocks_eviction::RULE,
    &budgets_overlap::RULE,
    &budget_selects_nothing::RULE,
    &unmanaged_pod::RULE,
    &pinned_to_node::RULE,
    &grace_period_exceeds_drain::RULE,
];

impl Rule {
    /// The rule of an id.
    pub fn named(id: &str) -> Result<&'static Self, String> {
        RULES.iter().copied().find(|rule| rule.id == id).ok_or_else(|| {
            let hint = match near(id, RULES.iter().map(|rule| rule.id)).as_slice() {
                [] => "; `berth rules` lists them".into(),
                near => suggestion(near),
            };
            format!("there is no rule {id}{hint}")
        })
    }

    /// What it finds, in one sentence.
    pub fn summary(&self) -> &'static str {
        self.documentation.lines().next().unwrap_or_default().trim()
    }

    /// Its page, in Markdown.
    pub fn page(&self) -> String {
        let lines = self.documentation.lines().map(|line| line.strip_prefix(' ').unwrap_or(line));
        format!("# {}\n\n{}\n", self.id, lines.collect::<Vec<_>>().join("\n"))
    }
}
