//! YAML as kubectl reads it.

mod quick;
mod scalar;
mod suspects;
mod tree;

use std::io::{self, Write};

pub(crate) use quick::item_to_json;
pub use quick::read_item_both_ways;
pub(crate) use scalar::resolve_plain;
use serde::Serialize;
pub(crate) use suspects::Suspects;
pub(crate) use tree::{Content, Key, MAX_DEPTH, Mapping, Node, TreeBuilder, parse_with_functions};

use crate::error::ReadError;

/// Parses a small file whole. An error names its likely cause.
pub(crate) fn parse_file(text: &str) -> Result<Vec<Node>, ReadError> {
    Node::parse_all(text, 1).map_err(|error| {
        let mut suspects = Suspects::default();
        for (index, line) in text.lines().enumerate() {
            suspects.look_at(line, index + 1);
        }
        suspects.explain(error)
    })
}

/// Writes a value as YAML that kubectl and berth read back unchanged.
pub fn write_yaml(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_saphyr::to_io_writer(out, value).map_err(|error| match error {
        serde_saphyr::ser::Error::IO { error } => error,
        other => io::Error::other(other),
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::{Value, json};

    use super::*;

    fn parse(text: &str) -> Value {
        serde_json::from_slice(&Node::parse(text, 1).unwrap().to_json()).unwrap()
    }

    #[test]
    fn scalars_resolve_as_in_kubectl() {
        assert_eq!(parse("[yes, on, n, OFF, yEs, 'no', !!str y]"), json!([true, true, false, false, "yEs", "no", "y"]));
        assert_eq!(
            parse("[0644, 089, 1_000, 1e3, 0x1F, 0b11, 0o17, -.5]"),
            json!([420, 89, 1000, 1000, 31, 3, 15, -0.5])
        );
        assert_eq!(
            parse("[1:30, 2024-01-01, 1.2.3, inf, _1, +, ~]"),
            json!(["1:30", "2024-01-01", "1.2.3", "inf", "_1", "+", null])
        );
        assert_eq!(parse("on: 1\n8080: 2\nempty:"), json!({"true": 1, "8080": 2, "empty": null}));
    }

    #[test]
    fn later_keys_and_merges_win() {
        assert_eq!(parse("a: 1\na: 2"), json!({"a": 2}));
        assert_eq!(parse("x: &x {a: 1, b: 1}\nz: {a: 2, <<: *x, b: 2}")["z"], json!({"a": 1, "b": 2}));
        assert_eq!(parse("x: &x {a: 1}\nw: &w {a: 2, b: 2}\nz: {<<: [*x, *w]}")["z"], json!({"a": 1, "b": 2}));
        assert_eq!(parse("'<<': 1"), json!({"<<": 1}));
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn written_strings_read_back(text in "[-+._0-9eExob]{0,6}|[yYnN~]|yes|Off|NULL|<<|[ -~\n\t\u{85}\u{2028}节]{0,12}|[a-z :#]{70,120}") {
            let value = json!({"list": [&text], "map": {&text: &text}});
            let mut written = Vec::new();
            write_yaml(&mut written, &value).unwrap();
            prop_assert_eq!(parse(str::from_utf8(&written).unwrap()), value);
        }
    }
}
