//! Taints and tolerations.

use std::fmt;
use std::str::FromStr;

use crate::Name;

api_enums! {
    pub enum Effect {
        /// In a toleration, every effect.
        #[serde(rename = "")]
        Any,
        NoSchedule,
        PreferNoSchedule,
        NoExecute,
    }

    pub enum TolerationOperator {
        #[serde(alias = "")]
        Equal,
        Exists,
        /// From Kubernetes 1.35, behind a feature gate. Read, but not modelled.
        Gt,
        /// As `Gt`.
        Lt,
    }
}

api_structs! {
    pub struct Taint {
        pub key: Name,
        pub value: Name,
        pub effect: Effect,
    }

    pub struct Toleration {
        pub key: Name,
        pub operator: TolerationOperator,
        pub value: Name,
        pub effect: Effect,
        pub toleration_seconds: Option<i64>,
    }
}

impl Taint {
    pub const NOT_READY: &str = "node.kubernetes.io/not-ready";
    pub const UNREACHABLE: &str = "node.kubernetes.io/unreachable";
    pub const UNSCHEDULABLE: &str = "node.kubernetes.io/unschedulable";

    /// The taint that a pod must tolerate to pass a cordon, whether or not the node carries it.
    pub const CORDON: Self =
        Self { key: Name::new_static(Self::UNSCHEDULABLE), value: Name::new_static(""), effect: Effect::NoSchedule };

    /// Whether the taint keeps pods off, as opposed to lowering the node's score.
    pub fn is_hard(&self) -> bool {
        matches!(self.effect, Effect::NoSchedule | Effect::NoExecute)
    }
}

/// In the syntax of `kubectl taint`.
impl fmt::Display for Taint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let equals = if self.value.is_empty() { "" } else { "=" };
        write!(f, "{}{equals}{}:{:?}", self.key, self.value, self.effect)
    }
}

/// A taint is not written as `key=value:Effect`.
#[derive(Debug, thiserror::Error)]
#[error("expected KEY=VALUE:EFFECT or KEY:EFFECT, where the effect is NoSchedule, PreferNoSchedule or NoExecute")]
pub struct InvalidTaint;

impl FromStr for Taint {
    type Err = InvalidTaint;

    fn from_str(text: &str) -> Result<Self, InvalidTaint> {
        let (pair, effect) = text.rsplit_once(':').ok_or(InvalidTaint)?;
        let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
        let effect = match effect {
            _ if key.is_empty() => return Err(InvalidTaint),
            "NoSchedule" => Effect::NoSchedule,
            "PreferNoSchedule" => Effect::PreferNoSchedule,
            "NoExecute" => Effect::NoExecute,
            _ => return Err(InvalidTaint),
        };
        Ok(Self { key: key.into(), value: value.into(), effect })
    }
}

impl Toleration {
    /// Tolerates a key with any value.
    pub fn exists(key: &str, effect: Effect) -> Self {
        Self { key: key.into(), operator: TolerationOperator::Exists, effect, ..Self::default() }
    }

    /// Tolerates this taint and no other.
    pub fn of(taint: &Taint) -> Self {
        Self { key: taint.key.clone(), value: taint.value.clone(), effect: taint.effect, ..Self::default() }
    }

    pub fn tolerates(&self, taint: &Taint) -> bool {
        (self.effect == Effect::Any || self.effect == taint.effect)
            && (self.key.is_empty() || self.key == taint.key)
            && match self.operator {
                TolerationOperator::Equal => self.value == taint.value,
                TolerationOperator::Exists => true,
                TolerationOperator::Gt | TolerationOperator::Lt => false,
            }
    }
}
