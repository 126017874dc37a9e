//! Writes a new value in the style of the text around it.

use itertools::Itertools;
use serde_json::Value;

use crate::outline::Quoting;
use crate::yaml::resolve_plain;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    Block,
    Flow,
    Json,
}

/// A string, quoted as `wanted` if that keeps its meaning.
pub(super) fn string(text: &str, wanted: Quoting) -> String {
    let is_word = text.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '/')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "/._-%".contains(c));
    let is_printable = !text.contains(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}'));
    match wanted {
        Quoting::Plain | Quoting::Block if is_word && resolve_plain(text) == text => text.into(),
        Quoting::Double => Value::from(text).to_string(),
        _ if is_printable && (wanted == Quoting::Single || text.contains('"')) => {
            format!("'{}'", text.replace('\'', "''"))
        }
        _ => Value::from(text).to_string(),
    }
}

pub(super) fn key(key: &str, style: Style) -> String {
    string(key, if style == Style::Json { Quoting::Double } else { Quoting::Plain })
}

/// A value on one line.
pub(super) fn inline(value: &Value, style: Style) -> String {
    match value {
        Value::String(text) => key(text, style),
        Value::Array(items) => format!("[{}]", items.iter().map(|item| inline(item, style)).join(", ")),
        Value::Object(entries) => {
            let mut entries =
                entries.iter().map(|(name, value)| format!("{}: {}", key(name, style), inline(value, style)));
            format!("{{{}}}", entries.join(", "))
        }
        other => other.to_string(),
    }
}

/// The lines of a value in block style, without indentation. `None` for one that is written on one line.
pub(super) fn block(value: &Value) -> Option<Vec<String>> {
    let lines: Vec<_> = match value {
        Value::Array(items) => items.iter().flat_map(item).collect(),
        Value::Object(entries) => entries.iter().flat_map(|(name, value)| entry(name, value)).collect(),
        _ => vec![],
    };
    if lines.is_empty() { None } else { Some(lines) }
}

pub(super) fn entry(name: &str, value: &Value) -> Vec<String> {
    let (name, indent) = (key(name, Style::Block), if value.is_array() { "" } else { "  " });
    match block(value) {
        Some(lines) => {
            [format!("{name}:")].into_iter().chain(lines.iter().map(|line| format!("{indent}{line}"))).collect()
        }
        None => vec![format!("{name}: {}", inline(value, Style::Block))],
    }
}

pub(super) fn item(value: &Value) -> Vec<String> {
    let lines = block(value).unwrap_or_else(|| vec![inline(value, Style::Block)]);
    lines
        .iter()
        .enumerate()
        .map(|(position, line)| format!("{} {line}", if position == 0 { '-' } else { ' ' }))
        .collect()
}
