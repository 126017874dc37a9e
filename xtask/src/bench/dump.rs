//! Writes objects as `kubectl get` does. An object is rendered once, and its copies differ where it says `~KEY~`.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Result;
use serde::Serialize;
use serde_json::ser::PrettyFormatter;
use serde_json::{Serializer, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    Indented,
    Compact,
    Yaml,
}

pub struct Dump {
    out: BufWriter<File>,
    layout: Layout,
    is_empty: bool,
}

impl Dump {
    pub fn create(path: &Path, layout: Layout) -> Result<Self> {
        let mut out = BufWriter::with_capacity(1 << 20, File::create(path)?);
        out.write_all(match layout {
            Layout::Indented => b"{\n    \"apiVersion\": \"v1\",\n    \"items\": [",
            Layout::Compact => br#"{"apiVersion":"v1","items":["#,
            Layout::Yaml => b"apiVersion: v1\nitems:\n",
        })?;
        Ok(Self { out, layout, is_empty: true })
    }

    pub fn add(&mut self, object: &Value) -> Result<()> {
        self.add_copies(object, 0..1, |_, _| String::new())
    }

    /// `fill` gives each key's text in each copy.
    pub fn add_copies<T>(
        &mut self,
        object: &Value,
        copies: impl IntoIterator<Item = T>,
        fill: impl Fn(&T, &str) -> String,
    ) -> Result<()> {
        let text = match self.layout {
            Layout::Indented => {
                let mut bytes = b"\n".to_vec();
                object.serialize(&mut Serializer::with_formatter(&mut bytes, PrettyFormatter::with_indent(b"    ")))?;
                String::from_utf8(bytes)?.replace('\n', "\n        ")
            }
            Layout::Compact => object.to_string(),
            Layout::Yaml => yaml(&Value::Array(vec![object.clone()])).join("\n") + "\n",
        };
        let parts: Vec<_> = text.split('~').collect();
        for copy in copies {
            if !self.is_empty && self.layout != Layout::Yaml {
                self.out.write_all(b",")?;
            }
            self.is_empty = false;
            for pair in parts.chunks(2) {
                self.out.write_all(pair[0].as_bytes())?;
                self.out.write_all(pair.get(1).map(|key| fill(&copy, key)).unwrap_or_default().as_bytes())?;
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        self.out.write_all(match self.layout {
            Layout::Indented => {
                b"\n    ],\n    \"kind\": \"List\",\n    \"metadata\": {\n        \"resourceVersion\": \"\"\n    }\n}\n"
            }
            Layout::Compact => br#"],"kind":"List","metadata":{"resourceVersion":""}}"#,
            Layout::Yaml => b"kind: List\nmetadata:\n  resourceVersion: \"\"\n",
        })?;
        Ok(self.out.flush()?)
    }
}

/// The lines of a value. Lists are not indented under their keys, and only strings that need it are quoted.
pub fn yaml(value: &Value) -> Vec<String> {
    let indented = |first: &str, rest: &str, lines: Vec<String>| {
        lines
            .iter()
            .enumerate()
            .map(|(position, line)| format!("{}{line}", if position == 0 { first } else { rest }))
            .collect::<Vec<_>>()
    };
    let entry = |(key, value): (&String, &Value)| match value {
        Value::Array(items) if !items.is_empty() => [vec![format!("{key}:")], yaml(value)].concat(),
        Value::Object(entries) if !entries.is_empty() => {
            [vec![format!("{key}:")], indented("  ", "  ", yaml(value))].concat()
        }
        _ => indented(&format!("{key}: "), "  ", yaml(value)),
    };
    match value {
        Value::Array(items) if !items.is_empty() => {
            items.iter().flat_map(|item| indented("- ", "  ", yaml(item))).collect()
        }
        Value::Object(entries) if !entries.is_empty() => entries.iter().flat_map(entry).collect(),
        Value::String(text) if text.ends_with('\n') => vec!["|".into(), text.trim_end().into()],
        Value::String(text)
            if text.starts_with(|c: char| c.is_ascii_lowercase() || c == '/')
                && text.len() > 5
                && !text.contains(": ") =>
        {
            vec![text.clone()]
        }
        other => vec![other.to_string()],
    }
}
