//! Strategic merge patches and JSON patches, as kustomize applies them.

use json_patch::{AddOperation, PatchOperation};
use serde_json::{Map, Value};

const DIRECTIVE: &str = "$patch";

/// The field by which the items of a list are paired. A list without one is replaced whole.
fn merge_key(list: &str) -> Option<&'static str> {
    match list {
        "containers" | "initContainers" | "volumes" | "env" | "resourceClaims" | "schedulingGates" => Some("name"),
        "ports" => Some("containerPort"),
        "volumeMounts" => Some("mountPath"),
        "topologySpreadConstraints" => Some("topologyKey"),
        _ => None,
    }
}

pub(super) fn is_deletion(patch: &Value) -> bool {
    patch.is_null() || patch[DIRECTIVE] == "delete"
}

pub(super) fn strategic_merge(base: &mut Value, patch: &Value) {
    let Value::Object(changes) = patch else {
        *base = patch.clone();
        return;
    };
    let mut fields = match base.take() {
        Value::Object(fields) if patch[DIRECTIVE] != "replace" => fields,
        _ => Map::new(),
    };
    for (name, change) in changes {
        if name.starts_with('$') {
            continue;
        }
        if is_deletion(change) {
            fields.remove(name);
            continue;
        }
        let field = fields.entry(name).or_insert(Value::Null);
        match (change, merge_key(name)) {
            (Value::Array(changes), Some(key)) => merge_list(field, changes, key),
            _ => strategic_merge(field, change),
        }
    }
    *base = Value::Object(fields);
}

/// The items of the patch come first, and the untouched ones after them.
fn merge_list(base: &mut Value, changes: &[Value], key: &str) {
    let is_directive = |change: &Value| change.get(key).is_none() && change.get(DIRECTIVE).is_some();
    let mut untouched = match base.take() {
        Value::Array(items) if !changes.iter().any(is_directive) => items,
        _ => Vec::new(),
    };
    let mut merged = Vec::new();
    for change in changes.iter().filter(|change| !is_directive(change)) {
        let mut item = match untouched.iter().position(|item| is_same_item(item, change, key)) {
            Some(position) => untouched.remove(position),
            None => Value::Null,
        };
        if !is_deletion(change) {
            strategic_merge(&mut item, change);
            merged.push(item);
        }
    }
    merged.append(&mut untouched);
    *base = Value::Array(merged);
}

/// One topology key can have both a hard and a soft spread constraint.
fn is_same_item(item: &Value, change: &Value, key: &str) -> bool {
    item[key] == change[key]
        && change.get("whenUnsatisfiable").is_none_or(|wanted| item["whenUnsatisfiable"] == *wanted)
}

pub(super) fn json_patch(base: &mut Value, operation: &PatchOperation) -> Result<(), json_patch::PatchError> {
    // Against the standard, kustomize lets `replace` add a key.
    if let PatchOperation::Replace(replace) = operation
        && base.pointer(replace.path.as_str()).is_none()
    {
        let add = AddOperation { path: replace.path.clone(), value: replace.value.clone() };
        return json_patch::patch(base, &[PatchOperation::Add(add)]);
    }
    json_patch::patch(base, std::slice::from_ref(operation))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_soft_spread_does_not_replace_a_hard_one() {
        let spread = |when: &str| json!({"topologyKey": "zone", "whenUnsatisfiable": when});
        let mut spec = json!({"topologySpreadConstraints": [spread("DoNotSchedule")]});
        strategic_merge(&mut spec, &json!({"topologySpreadConstraints": [spread("ScheduleAnyway")]}));
        assert_eq!(spec["topologySpreadConstraints"], json!([spread("ScheduleAnyway"), spread("DoNotSchedule")]));
    }
}
