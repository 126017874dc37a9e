//! Findings that their owners have accepted.

use berth_model::api::annotation;
use berth_model::{Labels, Object};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};

use crate::{Finding, RULES, Rule};

/// What `berth check` and `berth fix` leave alone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a map")]
pub struct Settings {
    /// A finding that matches any of these is not reported.
    pub ignore: Vec<Ignore>,
}

/// Findings that match every key that is given.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a map")]
pub struct Ignore {
    /// A rule's id.
    #[serde(deserialize_with = "known_rule")]
    #[schemars(extend("enum" = RULES.iter().map(|rule| rule.id).collect::<Vec<_>>()))]
    pub rule: Option<String>,
    /// A namespace.
    pub namespace: Option<String>,
    /// An object as findings name it, such as `Deployment/shop/web`. A `*` at the end stands for anything.
    pub object: Option<String>,
}

fn known_rule<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    Rule::named(&String::deserialize(deserializer)?).map(|rule| Some(rule.id.into())).map_err(de::Error::custom)
}

impl Ignore {
    fn matches(&self, finding: &Finding) -> bool {
        let names = |pattern: &String| match pattern.strip_suffix('*') {
            Some(start) => finding.object.to_string().starts_with(start),
            None => finding.object.to_string() == *pattern,
        };
        *self != Self::default()
            && self.rule.as_ref().is_none_or(|rule| rule == finding.rule)
            && self.namespace.as_ref().is_none_or(|namespace| *namespace == finding.at.object.namespace)
            && self.object.as_ref().is_none_or(names)
    }
}

impl Settings {
    /// Whether the configuration, or an annotation on the object or on its pod template, accepts a finding.
    pub(crate) fn ignores(&self, finding: &Finding, object: &Object) -> bool {
        let lists = |annotations: &Labels| {
            let ids = annotations.get(annotation::IGNORE).into_iter().flat_map(|ids| ids.split(','));
            ids.map(str::trim).any(|id| id == finding.rule || id == "all")
        };
        self.ignore.iter().any(|ignore| ignore.matches(finding))
            || lists(&object.metadata().annotations)
            || matches!(object, Object::Workload(workload) if lists(&workload.template().metadata.annotations))
    }
}
