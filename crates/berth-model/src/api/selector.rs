//! Label selectors and node selectors.

use std::fmt;
use std::str::FromStr;

use itertools::Itertools;

use crate::{Labels, Name};

api_enums! {
    pub enum Operator {
        /// A missing operator, which the API server refuses. It matches nothing.
        #[serde(rename = "")]
        Unset,
        In,
        NotIn,
        Exists,
        DoesNotExist,
        Gt,
        Lt,
    }
}

api_structs! {
    /// One condition on one label.
    pub struct Requirement {
        pub key: Name,
        pub operator: Operator,
        pub values: Vec<Name>,
    }

    /// Empty, it matches everything; where one is optional, an absent one matches nothing.
    pub struct LabelSelector {
        pub match_labels: Labels,
        pub match_expressions: Vec<Requirement>,
    }

    /// Terms are alternatives.
    pub struct NodeSelector {
        pub node_selector_terms: Vec<NodeSelectorTerm>,
    }

    /// All requirements must hold, but an empty term matches no node.
    pub struct NodeSelectorTerm {
        pub match_expressions: Vec<Requirement>,
        pub match_fields: Vec<Requirement>,
    }
}

/// The only field that `matchFields` may name.
pub const NODE_NAME_FIELD: &str = "metadata.name";

impl Requirement {
    /// A requirement with a single value.
    pub fn new(key: impl Into<Name>, operator: Operator, value: impl Into<Name>) -> Self {
        Self { key: key.into(), operator, values: vec![value.into()] }
    }

    /// Whether a label with this value, or a missing one, meets the requirement.
    pub fn accepts(&self, value: Option<&Name>) -> bool {
        let listed = || value.is_some_and(|value| self.values.contains(value));
        let numbers =
            || Some((value?.parse::<i64>().ok()?, self.values.iter().exactly_one().ok()?.parse::<i64>().ok()?));
        match self.operator {
            Operator::Unset => false,
            Operator::In => listed(),
            Operator::NotIn => !listed(),
            Operator::Exists => value.is_some(),
            Operator::DoesNotExist => value.is_none(),
            Operator::Gt => numbers().is_some_and(|(value, bound)| value > bound),
            Operator::Lt => numbers().is_some_and(|(value, bound)| value < bound),
        }
    }

    pub fn matches(&self, labels: &Labels) -> bool {
        self.accepts(labels.get(&self.key))
    }
}

/// In the syntax of `kubectl -l`.
impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (key, values) = (&self.key, self.values.join(","));
        match (self.operator, self.values.len()) {
            (Operator::In, 1) => write!(f, "{key}={values}"),
            (Operator::NotIn, 1) => write!(f, "{key}!={values}"),
            (Operator::In, _) => write!(f, "{key} in ({values})"),
            (Operator::NotIn, _) => write!(f, "{key} notin ({values})"),
            (Operator::Exists, _) => write!(f, "{key}"),
            (Operator::DoesNotExist, _) => write!(f, "!{key}"),
            (Operator::Gt, _) => write!(f, "{key}>{values}"),
            (Operator::Lt, _) => write!(f, "{key}<{values}"),
            (Operator::Unset, _) => write!(f, "{key} (no operator)"),
        }
    }
}

impl LabelSelector {
    pub fn is_empty(&self) -> bool {
        self.match_labels.is_empty() && self.match_expressions.is_empty()
    }

    pub fn matches(&self, labels: &Labels) -> bool {
        self.match_labels.iter().all(|(key, value)| labels.get(key) == Some(value))
            && self.match_expressions.iter().all(|requirement| requirement.matches(labels))
    }

    /// Every condition, `matchLabels` included, as a requirement.
    pub fn requirements(&self) -> impl Iterator<Item = Requirement> {
        let exact =
            self.match_labels.iter().map(|(key, value)| Requirement::new(key.clone(), Operator::In, value.clone()));
        exact.chain(self.match_expressions.iter().cloned())
    }

    /// Narrows the selector by a pod's own values of `keys`, as `matchLabelKeys` does. Missing keys are skipped.
    pub fn merge_keys(&mut self, keys: &[Name], operator: Operator, labels: &Labels) {
        for key in keys {
            let Some(value) = labels.get(key) else { continue };
            let requirement = Requirement::new(key.clone(), operator, value.clone());
            if !self.match_expressions.contains(&requirement) {
                self.match_expressions.push(requirement);
            }
        }
    }
}

impl fmt::Display for LabelSelector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.requirements().format(","))
    }
}

/// Text that is not a selector in the syntax of `kubectl -l`.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot read {0:?}; expected key=value, key!=value, key in (a,b), key notin (a,b), key or !key")]
pub struct InvalidSelector(String);

impl FromStr for LabelSelector {
    type Err = InvalidSelector;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if text.trim().is_empty() {
            return Ok(Self::default());
        }
        let mut in_set = false;
        let clauses = text.split(|c| {
            in_set = (in_set || c == '(') && c != ')';
            c == ',' && !in_set
        });
        let parse = |clause: &str| parse_requirement(clause.trim()).ok_or_else(|| InvalidSelector(clause.to_owned()));
        Ok(Self { match_expressions: clauses.map(parse).try_collect()?, ..Self::default() })
    }
}

fn parse_requirement(clause: &str) -> Option<Requirement> {
    let in_value = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    let negated = clause.strip_prefix('!').map(str::trim_start);
    let clause = negated.unwrap_or(clause);
    let (key, rest) = clause.split_at(clause.find(|c| !in_value(c) && c != '/').unwrap_or(clause.len()));
    let rest = rest.trim_start();

    let (operator, values) = match (negated, rest) {
        (Some(_), "") => (Operator::DoesNotExist, vec![]),
        (Some(_), _) => return None,
        (None, "") => (Operator::Exists, vec![]),
        (None, _) => {
            use Operator::{Gt, In, Lt, NotIn};
            let signs = [("==", In), ("=", In), ("!=", NotIn), (">", Gt), ("<", Lt)];
            let single = signs.iter().find_map(|(sign, operator)| Some((*operator, vec![rest.strip_prefix(sign)?])));
            single.or_else(|| {
                [("in", In), ("notin", NotIn)].iter().find_map(|(word, operator)| {
                    let set = rest.strip_prefix(word)?.trim_start().strip_prefix('(')?.strip_suffix(')')?;
                    Some((*operator, set.split(',').collect()))
                })
            })?
        }
    };
    let values: Vec<Name> = values.into_iter().map(|value| value.trim().into()).collect();
    let numeric = matches!(operator, Operator::Gt | Operator::Lt);
    let valid = |value: &Name| if numeric { value.parse::<i64>().is_ok() } else { value.chars().all(in_value) };
    if !key.is_empty() && values.iter().all(valid) {
        Some(Requirement { key: key.into(), operator, values })
    } else {
        None
    }
}

impl NodeSelectorTerm {
    /// The term by which a DaemonSet pins a pod.
    pub fn naming(node: &Name) -> Self {
        Self { match_fields: vec![Requirement::new(NODE_NAME_FIELD, Operator::In, node.clone())], ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.match_expressions.is_empty() && self.match_fields.is_empty()
    }
}

impl fmt::Display for NodeSelector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let show = |term: &NodeSelectorTerm| {
            if term.is_empty() {
                return "an empty term".to_owned();
            }
            term.match_expressions.iter().chain(&term.match_fields).join(" and ")
        };
        f.write_str(&self.node_selector_terms.iter().map(show).join(", or "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn selectors_are_read_and_matched_as_in_kubectl() {
        let labels: Labels = [("app", "web"), ("a.io/n", "5")].map(|(k, v)| (k.into(), v.into())).into_iter().collect();
        for (text, matches) in [
            ("", true),
            ("app=web", true),
            ("app == web, a.io/n", true),
            ("app!=web", false),
            ("tier!=db", true),
            ("app in (db, web),!tier", true),
            ("app notin (web)", false),
            ("a.io/n>4,a.io/n<6", true),
            ("app>4", false),
            ("app=", false),
        ] {
            assert_eq!(text.parse::<LabelSelector>().unwrap().matches(&labels), matches, "{text}");
        }
    }

    #[test]
    fn a_bad_selector_names_its_clause() {
        for clause in ["=web", "app in web", "app in (web", "!app=web", "app web", "n>x", "app=a b", ""] {
            assert_eq!(format!("a=b,{clause}").parse::<LabelSelector>(), Err(InvalidSelector(clause.into())));
        }
    }
}
