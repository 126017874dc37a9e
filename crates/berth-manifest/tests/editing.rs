//! Edits in every layout. `edit` itself proves that the meaning is right; these tests are about the bytes.
#![cfg(test)]

use berth_manifest::edit;
use berth_model::{Edit, Field, Kind, ObjectRef};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

fn pod() -> ObjectRef {
    ObjectRef { kind: Kind::Pod, namespace: "default".into(), name: "web".into() }
}

#[test]
fn each_edit_follows_the_layout_around_it() {
    let (a, list) = (Field::new("spec.a"), Field::new("spec.list"));
    for (before, change, after) in [
        ("  a: 'x' # note\n", Edit::set(a.clone(), "it's"), "  a: 'it''s' # note\n"),
        ("  a: x\n", Edit::set(a.clone(), "n"), "  a: \"n\"\n"),
        ("  a:\n  b: 1\n", Edit::set(a.clone(), 2), "  a: 2\n  b: 1\n"),
        ("  a: |\n    x\n    y\n\n  b: 1\n", Edit::set(a.clone(), "z"), "  a: z\n\n  b: 1\n"),
        ("  a: | # why\n    x\n  b: 1\n", Edit::set(a.clone(), "y\n z\n"), "  a: | # why\n    y\n     z\n  b: 1\n"),
        ("  b: 1 # one\n# next\n", Edit::set(a.at("b"), [1]), "  b: 1 # one\n  a:\n    b:\n    - 1\n# next\n"),
        ("  b: >\n    x\n", Edit::set(a.clone(), 1), "  b: >\n    x\n  a: 1\n"),
        ("  a: {}\n", Edit::set(a.at("b"), "c"), "  a: {b: c}\n"),
        ("  # why\n  a: 1 # gone\n  b: 2\n", Edit::Remove(a.clone()), "  # why\n  b: 2\n"),
        ("  a:\n    b: 1\n", Edit::Remove(a.at("b")), "  a: {}\n"),
        ("  list:\n    - a: 1\n      b: 2\n", Edit::Remove(list.item(0).at("a")), "  list:\n    - b: 2\n"),
        (
            "  list:\n    - x\n",
            Edit::Append(list.clone(), json!({"a": 1, "b": 2})),
            "  list:\n    - x\n    - a: 1\n      b: 2\n",
        ),
        ("  list: [1, 2, 3,]\n", Edit::Remove(list.item(2)), "  list: [1, 2,]\n"),
        ("  list: [\n   1,\n   # two\n   2]\n", Edit::Remove(list.item(0)), "  list: [\n   # two\n   2]\n"),
        ("  list: [1, # one\n   2]\n", Edit::Remove(list.item(1)), "  list: [1, # one\n   ]\n"),
    ] {
        for newline in ["\n", "\r\n"] {
            let text = |spec: &str| {
                format!("apiVersion: v1\nkind: Pod\nmetadata: {{name: web}}\nspec:\n{spec}").replace('\n', newline)
            };
            assert_eq!(edit(&text(before), &pod(), std::slice::from_ref(&change)), Ok(text(after)));
        }
    }
}

fn values() -> impl Strategy<Value = Value> {
    let text = prop_oneof!["[a-z0-9:#'\" -]{0,5}", "(n|yes|1e3|~|端口|a\nb)"];
    prop_oneof![text.prop_map(Value::from), any::<u8>().prop_map(Value::from)].prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            prop::collection::btree_map("[a-c]", inner, 0..3).prop_map(|map| json!(map)),
        ]
    })
}

fn fields(value: &Value, field: &Field) -> Vec<Field> {
    let inner = match value {
        Value::Object(map) => map.iter().flat_map(|(key, value)| fields(value, &field.key(key))).collect(),
        Value::Array(items) => {
            items.iter().enumerate().flat_map(|(index, value)| fields(value, &field.item(index))).collect()
        }
        _ => vec![],
    };
    [inner, vec![field.clone()]].concat()
}

proptest! {
    #![proptest_config(Config { cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_edit_of_generated_yaml_or_json_is_declined(spec in values(), new in values(), choice in any::<prop::sample::Index>(), sort in 0..3) {
        let field = choice.get(&fields(&spec, &Field::new("spec"))).clone();
        let object = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web"}, "spec": spec});
        let change = match (sort, field.get(&object)) {
            (0, _) => Edit::Remove(field),
            (1, Some(Value::Array(_))) => Edit::Append(field, new),
            (1, Some(Value::Object(_))) => Edit::Set(field.key("new"), new),
            _ => Edit::Set(field, new),
        };
        let mut yaml = Vec::new();
        berth_manifest::write_yaml(&mut yaml, &object).unwrap();
        for text in [String::from_utf8(yaml).unwrap(), object.to_string(), format!("{object:#}")] {
            let edited = edit(&text, &pod(), std::slice::from_ref(&change));
            prop_assert!(edited.is_ok(), "{edited:?} for {change:?} in\n{text}");
            let is_json = |text: &str| serde_json::from_str::<Value>(text).is_ok();
prop_assert_eq!(is_json(&text), is_json(&edited.unwrap()));
        }
    }
}
