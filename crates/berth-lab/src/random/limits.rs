//! Random quotas and LimitRanges. Their amounts are few and round, so that pods often meet a bound exactly.

use serde_json::{Map, Value, json};

use super::dice::Dice;

/// A key of a quota, its unit, and the most units that it allows.
type Key = (&'static str, &'static str, usize);

const COUNTS: [Key; 2] = [("pods", "", 8), ("count/pods", "", 8)];
const COMPUTE: [Key; 7] = [
    ("cpu", "00m", 40),
    ("requests.cpu", "00m", 40),
    ("limits.cpu", "00m", 70),
    ("memory", "00Mi", 40),
    ("requests.memory", "00Mi", 40),
    ("limits.memory", "00Mi", 70),
    ("requests.example.com/gpu", "", 2),
];
/// A quota with scopes cannot have these.
const UNSCOPED: [Key; 6] = [
    ("ephemeral-storage", "Gi", 3),
    ("requests.ephemeral-storage", "Gi", 3),
    ("limits.ephemeral-storage", "Gi", 4),
    ("hugepages-2Mi", "0Mi", 4),
    ("requests.hugepages-2Mi", "0Mi", 4),
    ("limits.example.com/gpu", "", 1),
];
const STORAGE: [Key; 5] = [
    ("requests.storage", "Gi", 10),
    ("persistentvolumeclaims", "", 3),
    ("count/persistentvolumeclaims", "", 3),
    ("fast.storageclass.storage.k8s.io/requests.storage", "Gi", 6),
    ("fast.storageclass.storage.k8s.io/persistentvolumeclaims", "", 2),
];

fn hard(dice: &Dice, keys: &[Key], most: usize) -> Map<String, Value> {
    let limits = dice.several(1..=most, |_| {
        let (key, unit, most) = dice.pick(keys);
        (key.into(), format!("{}{unit}", dice.number(0..=most)).into())
    });
    limits.into_iter().collect()
}

/// The spec of a quota on pods.
pub(super) fn pod_quota(dice: &Dice) -> Value {
    if dice.chance(45) {
        return json!({"hard": hard(dice, &[&COUNTS[..], &COMPUTE, &UNSCOPED].concat(), 4)});
    }
    let rows = [
        ["Terminating", "NotTerminating"],
        ["BestEffort", "NotBestEffort"],
        ["PriorityClass", "PriorityClass"],
        ["CrossNamespacePodAffinity", "PriorityClass"],
    ];
    let first = dice.number(0..=3);
    let scopes = dice.several(1..=dice.pick(&[1, 1, 2]), |step| dice.pick(&rows[(first + step) % 4]));
    let keys = if scopes.contains(&"BestEffort") { COUNTS.to_vec() } else { [&COUNTS[..], &COMPUTE].concat() };
    let mut hard = hard(dice, &keys, 2);
    // Few pods are in a scope, so only a small count is ever reached.
    if dice.chance(50) {
        hard.insert(dice.pick(&COUNTS).0.into(), dice.number(0..=1).into());
    }
    if dice.chance(35) {
        return json!({"hard": hard, "scopes": scopes});
    }
    let expressions = scopes.iter().map(|scope| match *scope {
        "PriorityClass" => class_expression(dice, scope, "high"),
        _ => json!({"scopeName": scope, "operator": "Exists"}),
    });
    json!({"hard": hard, "scopeSelector": {"matchExpressions": expressions.collect::<Vec<_>>()}})
}

fn class_expression(dice: &Dice, scope: &str, class: &str) -> Value {
    match dice.pick(&["In", "NotIn", "Exists", "DoesNotExist"]) {
        operator @ ("In" | "NotIn") => json!({"scopeName": scope, "operator": operator, "values": [class]}),
        operator => json!({"scopeName": scope, "operator": operator}),
    }
}

/// The spec of a quota on claims.
pub(super) fn storage_quota(dice: &Dice) -> Value {
    if dice.chance(75) {
        return json!({"hard": hard(dice, &STORAGE, 2)});
    }
    let expression = class_expression(dice, "VolumeAttributesClass", "gold");
    json!({"hard": hard(dice, &STORAGE[..2], 2), "scopeSelector": {"matchExpressions": [expression]}})
}

/// An entry of a LimitRange for containers. Its amounts rise in the order that validation demands.
pub(super) fn container_limits(dice: &Dice) -> Value {
    let mut entry = json!({"type": "Container"});
    for (resource, unit) in [("cpu", "00m"), ("memory", "00Mi")] {
        let mut amount = 1;
        for (field, step) in [("min", 1), ("defaultRequest", 1), ("default", 4), ("max", 5)] {
            amount += dice.number(0..=step);
            entry[field][resource] = dice.maybe(30, || format!("{amount}{unit}"));
        }
        if entry["min"][resource].is_null() || entry["max"][resource].is_null() {
            entry["maxLimitRequestRatio"][resource] = dice.maybe(20, || dice.pick(&["1500m", "2", "3"]));
        }
    }
    entry
}

/// The same for whole pods.
pub(super) fn pod_limits(dice: &Dice) -> Value {
    let (resource, unit) = dice.pick(&[("cpu", "00m"), ("memory", "00Mi")]);
    match dice.number(1..=3) {
        1 => json!({"type": "Pod", "min": {resource: format!("{}{unit}", dice.number(2..=5))}}),
        2 => json!({"type": "Pod", "max": {resource: format!("{}{unit}", dice.number(6..=14))}}),
        _ => json!({"type": "Pod", "maxLimitRequestRatio": {resource: dice.pick(&["1500m", "2", "3"])}}),
    }
}

/// The same for claims.
pub(super) fn claim_limits(dice: &Dice) -> Value {
    json!({"type": "PersistentVolumeClaim", dice.pick(&["min", "max"]): {"storage": format!("{}Gi", dice.number(2..=3))}})
}
