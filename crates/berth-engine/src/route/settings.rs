//! The settings of routing. Their doc comments become the configuration's schema.

use std::collections::BTreeMap;

use berth_model::api::{Effect, Operator, Requirement, Taint, resource};
use berth_model::{Labels, Name};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Where the chart and the module install berth unless told otherwise.
pub const DEFAULT_NAMESPACE: &str = "berth-system";

/// How pods that declare no resources are sent to their own node pool.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a map")]
pub struct Routing {
    /// What is done to a pod that lacks a required request or limit.
    pub mode: Mode,
    /// What every container must declare, above zero, unless the pod declares it as a whole.
    pub require: Required,
    /// The node pool.
    pub pool: Pool,
    /// Pods that are left alone whatever they lack.
    pub exempt: Exempt,
}

/// What is done to a pod that lacks a required request or limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    /// It can run only in the pool.
    #[default]
    Enforce,
    /// It tolerates the pool and prefers it, but can run elsewhere.
    Prefer,
    /// It is only labelled and annotated.
    Audit,
}

/// What every container must declare.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a map")]
pub struct Required {
    /// The resources that need a request. A limit without a request counts as one.
    pub requests: Vec<RequiredResource>,
    /// The resources that need a limit.
    pub limits: Vec<RequiredResource>,
}

/// A resource that can be required.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs, reason = "named as in the API")]
pub enum RequiredResource {
    Cpu,
    Memory,
    EphemeralStorage,
}

/// The node pool.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a map")]
pub struct Pool {
    /// The label that draws routed pods to its nodes.
    pub label: PoolLabel,
    /// The taint that keeps other pods off them.
    pub taint: PoolTaint,
}

/// A node label.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a map")]
pub struct PoolLabel {
    /// The label's key.
    pub key: LabelKey,
    /// The label's value.
    pub value: LabelValue,
}

/// A node taint.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a map")]
pub struct PoolTaint {
    /// The taint's key.
    pub key: LabelKey,
    /// The taint's value. Quote "yes", or YAML makes it a boolean.
    pub value: LabelValue,
    /// The taint's effect.
    pub effect: PoolEffect,
}

/// A taint's effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[allow(missing_docs, reason = "named as in the API")]
pub enum PoolEffect {
    NoSchedule,
    NoExecute,
    PreferNoSchedule,
}

/// Pods that are left alone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a map")]
pub struct Exempt {
    /// Pods in these namespaces. The webhook's own namespace is always added.
    pub namespaces: Vec<String>,
    /// Pods whose labels match any of these selectors.
    pub selectors: Vec<ExemptSelector>,
}

/// A label selector, as in a Deployment. An empty one matches no pod.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "a map")]
pub struct ExemptSelector {
    /// Labels that must have these values.
    pub match_labels: BTreeMap<String, LabelValue>,
    /// Further conditions that must hold.
    pub match_expressions: Vec<ExemptExpression>,
}

/// A condition on one label.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a map")]
pub struct ExemptExpression {
    /// The label's key.
    pub key: LabelKey,
    /// How the label is compared.
    pub operator: ExemptOperator,
    /// The values for `In` and `NotIn`.
    #[serde(default)]
    pub values: Vec<LabelValue>,
}

/// How a label is compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[allow(missing_docs, reason = "named as in the API")]
pub enum ExemptOperator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

// Keys and values are checked as they are read: a patch with a bad one would have the API server refuse every
// routed pod.

/// A label's key: a name of up to 63 characters, with an optional domain and slash before it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(extend("pattern" = r"^([a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?/)?[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$"))]
pub struct LabelKey(pub String);

/// A label's value: empty, or up to 63 letters, digits, `-`, `_` and `.`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(extend("pattern" = r"^([A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?)?$"))]
pub struct LabelValue(pub String);

fn is_word(text: &str, inner: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric();
    text.len() <= 63
        && text.starts_with(is_plain)
        && text.ends_with(is_plain)
        && text.chars().all(|c| is_plain(c) || inner.contains(c))
}

fn is_domain(text: &str) -> bool {
    text.len() <= 253 && text == text.to_lowercase() && text.split('.').all(|part| is_word(part, "-"))
}

/// A text that Kubernetes would refuse in a label. serde reports it through `Display`.
#[derive(Debug, thiserror::Error)]
pub enum InvalidLabel {
    /// As a key.
    #[error("{0:?} is not a valid label key")]
    Key(String),
    /// As a value.
    #[error("{0:?} is not a valid label value")]
    Value(String),
}

impl TryFrom<String> for LabelKey {
    type Error = InvalidLabel;

    fn try_from(text: String) -> Result<Self, InvalidLabel> {
        let is_valid = match text.split_once('/') {
            Some((domain, name)) => is_domain(domain) && is_word(name, "-_."),
            None => is_word(&text, "-_."),
        };
        if is_valid { Ok(Self(text)) } else { Err(InvalidLabel::Key(text)) }
    }
}

impl TryFrom<String> for LabelValue {
    type Error = InvalidLabel;

    fn try_from(text: String) -> Result<Self, InvalidLabel> {
        if text.is_empty() || is_word(&text, "-_.") { Ok(Self(text)) } else { Err(InvalidLabel::Value(text)) }
    }
}

impl Default for Required {
    fn default() -> Self {
        let both = vec![RequiredResource::Cpu, RequiredResource::Memory];
        Self { requests: both.clone(), limits: both }
    }
}

impl Default for PoolLabel {
    fn default() -> Self {
        Self { key: LabelKey("pool-type".into()), value: LabelValue("unset-resource".into()) }
    }
}

impl Default for PoolTaint {
    fn default() -> Self {
        Self { key: LabelKey("resource-unset".into()), value: LabelValue("yes".into()), effect: PoolEffect::NoSchedule }
    }
}

impl Default for Exempt {
    fn default() -> Self {
        Self { namespaces: vec!["kube-system".into(), DEFAULT_NAMESPACE.into()], selectors: vec![] }
    }
}

impl Mode {
    /// As in the configuration.
    pub fn name(self) -> &'static str {
        match self {
            Self::Enforce => "enforce",
            Self::Prefer => "prefer",
            Self::Audit => "audit",
        }
    }
}

impl RequiredResource {
    /// The resource's name in the API.
    pub fn name(self) -> &'static str {
        match self {
            Self::Cpu => resource::CPU,
            Self::Memory => resource::MEMORY,
            Self::EphemeralStorage => resource::EPHEMERAL_STORAGE,
        }
    }
}

impl Pool {
    /// The requirement that selects the pool's nodes.
    pub fn requirement(&self) -> Requirement {
        Requirement::new(&self.label.key.0, Operator::In, &self.label.value.0)
    }

    /// The pool's taint.
    pub fn to_taint(&self) -> Taint {
        let effect = match self.taint.effect {
            PoolEffect::NoSchedule => Effect::NoSchedule,
            PoolEffect::NoExecute => Effect::NoExecute,
            PoolEffect::PreferNoSchedule => Effect::PreferNoSchedule,
        };
        Taint { key: Name::from(&self.taint.key.0), value: Name::from(&self.taint.value.0), effect }
    }
}

impl ExemptSelector {
    /// Every condition, as a requirement.
    pub fn requirements(&self) -> impl Iterator<Item = Requirement> {
        let exact = self.match_labels.iter().map(|(key, value)| Requirement::new(key, Operator::In, &value.0));
        exact.chain(self.match_expressions.iter().map(|expression| Requirement {
            key: Name::from(&expression.key.0),
            operator: match expression.operator {
                ExemptOperator::In => Operator::In,
                ExemptOperator::NotIn => Operator::NotIn,
                ExemptOperator::Exists => Operator::Exists,
                ExemptOperator::DoesNotExist => Operator::DoesNotExist,
            },
            values: expression.values.iter().map(|value| Name::from(&value.0)).collect(),
        }))
    }

    /// Whether it exempts a pod with these labels.
    pub fn matches(&self, labels: &Labels) -> bool {
        self.requirements().next().is_some() && self.requirements().all(|requirement| requirement.matches(labels))
    }
}
