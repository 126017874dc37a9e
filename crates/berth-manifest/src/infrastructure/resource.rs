//! One resource of a plan, before and after, whichever tool planned it.

use berth_model::api::{Effect, IntOrPercent, Taint};
use berth_model::infrastructure::{GroupAction, GroupChange, GroupSpec, Order, Service};
use berth_model::{Labels, Name};
use itertools::Itertools;
use serde_json::Value;

/// What the tool does with a resource.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Planned {
    Nothing,
    Create,
    Update,
    Replace(Order),
    Delete,
}

#[derive(Clone)]
pub(super) struct Resource {
    pub address: Name,
    pub planned: Planned,
    /// The attributes that force a replacement.
    pub replaced_for: Vec<Name>,
    pub before: Value,
    pub after: Value,
    /// It has `true` wherever a value of `after` is not known yet.
    pub unknown: Value,
    /// The same for the values of either side that are secret.
    pub secret: [Value; 2],
}

/// Attributes that a provider may compute, so that only a secret one leaves something open.
const SHAPING: &[&str] =
    &["/instance_types", "/ami_type", "/node_config/0/labels", "/node_labels", "/node_count", "/node_locations"];

/// An attribute, as a JSON pointer, and what a change of it does.
pub(super) type Effects<'a> = &'a [(GroupAction, &'a [&'a str])];

/// Whether a value is set. The providers write an unset one in several ways.
fn is_set(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => false,
        Value::Number(number) => number.as_u64() != Some(0),
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => items.iter().any(is_set),
        Value::Object(fields) => fields.values().any(is_set),
        Value::Bool(true) => true,
    }
}

fn is_same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        // A label with an empty value is not the same as none.
        (Value::Object(a), Value::Object(b)) if a.values().chain(b.values()).all(Value::is_string) => a == b,
        (Value::Object(first), Value::Object(second)) => {
            first.keys().chain(second.keys()).all(|key| is_same(&a[key], &b[key]))
        }
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => a.iter().zip(b).all(|(a, b)| is_same(a, b)),
        _ => a == b || (!is_set(a) && !is_set(b)),
    }
}

/// Whether `marks` has `true` at the pointer, above it or below it.
fn is_marked(marks: &Value, pointer: &str) -> bool {
    let mut above = pointer.match_indices('/').map(|(end, _)| &pointer[..end]);
    is_set(at(marks, pointer)) || above.any(|parent| *at(marks, parent) == true)
}

fn mask(value: &mut Value, marks: &Value) {
    match value {
        _ if *marks == true => *value = Value::Null,
        Value::Object(fields) => fields.iter_mut().for_each(|(key, field)| mask(field, &marks[key])),
        Value::Array(items) => items.iter_mut().enumerate().for_each(|(position, item)| mask(item, &marks[position])),
        _ => {}
    }
}

pub(super) fn at<'a>(value: &'a Value, pointer: &str) -> &'a Value {
    value.pointer(pointer).unwrap_or(&Value::Null)
}

pub(super) fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

pub(super) fn text(value: &Value) -> Option<Name> {
    value.as_str().filter(|text| !text.is_empty()).map(Name::from)
}

pub(super) fn texts(value: &Value) -> Vec<Name> {
    items(value).filter_map(text).collect()
}

/// A template may give a number as a string.
pub(super) fn number(value: &Value) -> Option<usize> {
    let number = value.as_u64().and_then(|number| u32::try_from(number).ok());
    number.or_else(|| value.as_str()?.parse().ok()).map(|number| number as usize)
}

/// A count such as `2` or `"33%"`.
pub(super) fn count(value: &Value) -> Option<IntOrPercent> {
    let share = value.as_str().and_then(|text| text.strip_suffix('%')?.parse().ok());
    share.map(IntOrPercent::Percent).or_else(|| u32::try_from(number(value)?).ok().map(IntOrPercent::Int))
}

pub(super) fn labels(value: &Value) -> Labels {
    let pairs = value.as_object().into_iter().flatten();
    pairs.filter_map(|(key, value)| Some((key.into(), value.as_str()?.into()))).collect()
}

/// Taints as EKS and GKE write them.
pub(super) fn taints(value: &Value) -> Vec<Taint> {
    let taint = |taint: &Value| {
        let effect = match taint["effect"].as_str()? {
            "NO_SCHEDULE" => Effect::NoSchedule,
            "PREFER_NO_SCHEDULE" => Effect::PreferNoSchedule,
            "NO_EXECUTE" => Effect::NoExecute,
            _ => return None,
        };
        Some(Taint { key: text(&taint["key"])?, value: text(&taint["value"]).unwrap_or_default(), effect })
    };
    items(value).filter_map(taint).collect()
}

/// The attribute as its author writes it: `node_config.labels` for `/node_config/0/labels`.
pub(super) fn attribute(pointer: &str) -> Name {
    pointer.split('/').filter(|step| !step.is_empty() && step.parse::<usize>().is_err()).join(".").into()
}

impl Resource {
    pub fn is_unknown(&self, pointer: &str) -> bool {
        is_marked(&self.unknown, pointer)
    }

    pub fn changes(&self, pointer: &str) -> bool {
        self.is_unknown(pointer) || !is_same(at(&self.before, pointer), at(&self.after, pointer))
    }

    /// The part of the resource at `pointer`, such as a pool that is written inside its cluster.
    pub fn part(&self, pointer: &str) -> Self {
        let marks = |marks: &Value| {
            if is_marked(marks, pointer) && !is_set(at(marks, pointer)) {
                true.into()
            } else {
                at(marks, pointer).clone()
            }
        };
        Self {
            address: self.address.clone(),
            planned: self.planned,
            replaced_for: self.replaced_for.clone(),
            before: at(&self.before, pointer).clone(),
            after: at(&self.after, pointer).clone(),
            unknown: marks(&self.unknown),
            secret: self.secret.each_ref().map(marks),
        }
    }

    /// Both sides, without what is secret on either.
    pub fn without_secrets(&self) -> [Value; 2] {
        let mut sides = [self.before.clone(), self.after.clone()];
        for side in &mut sides {
            self.secret.iter().for_each(|marks| mask(side, marks));
        }
        sides
    }

    /// The change of the group. `effects` has the gravest first, and `needed` are the attributes that `spec` reads.
    pub fn group(
        &self,
        service: Service,
        effects: Effects<'_>,
        needed: &[&str],
        spec: impl Fn(&Value) -> GroupSpec,
    ) -> GroupChange {
        let changed = |pointers: &[&str]| {
            pointers.iter().filter(|pointer| self.changes(pointer)).map(|pointer| attribute(pointer)).collect_vec()
        };
        let mut of_update = effects.iter().map(|(action, pointers)| (*action, changed(pointers)));
        let (action, causes) = match self.planned {
            Planned::Nothing => (GroupAction::None, vec![]),
            Planned::Create => (GroupAction::Create, vec![]),
            Planned::Delete => (GroupAction::Delete, vec![]),
            Planned::Replace(order) => (GroupAction::Replace(order), self.replaced_for.clone()),
            Planned::Update => of_update.find(|(_, causes)| !causes.is_empty()).unwrap_or((GroupAction::None, vec![])),
        };

        let [mut before, mut after] = self.without_secrets();
        let is_secret = |pointer: &str| self.secret.iter().any(|marks| is_marked(marks, pointer));
        let is_hidden =
            |pointer: &&str| is_secret(pointer) && (self.planned != Planned::Update || self.changes(pointer));
        let unknown = needed.iter().copied().filter(|pointer| self.is_unknown(pointer));
        let unknown = unknown.chain(needed.iter().chain(SHAPING).copied().filter(is_hidden)).unique().collect_vec();
        // What is not known is taken to stay as it is.
        for pointer in &unknown {
            for value in [&mut before, &mut after].into_iter().filter_map(|side| side.pointer_mut(pointer)) {
                value.take();
            }
        }

        let spec_of = |side: &Value| side.is_object().then(|| spec(side));
        GroupChange {
            address: self.address.clone(),
            service,
            cluster: Name::default(),
            action,
            causes,
            before: spec_of(&before),
            after: spec_of(&after),
            unknown: if matches!(action, GroupAction::None | GroupAction::Delete) {
                vec![]
            } else {
                unknown.into_iter().map(attribute).collect()
            },
            refusal: None,
        }
    }

    /// An attribute that does not change, from whichever side there is.
    pub fn either(&self, pointer: &str) -> Option<Name> {
        self.without_secrets().iter().find_map(|side| text(at(side, pointer)))
    }
}
