//! Tells an unrendered template from a broken manifest.

use std::path::Path;

use crate::error::ReadError;
use crate::files::Files;

/// A parser stumbles at most this many lines after a template action.
const REACH: usize = 3;

pub(crate) fn has_action(text: &str) -> bool {
    ["{{", "{%", "${"].iter().any(|opening| text.contains(opening))
}

/// Whether a template action is the likely cause of an error. Braces elsewhere prove nothing: alert rules and
/// ConfigMaps are full of them, and a broken manifest must not be passed over.
pub(crate) fn is_cause_of(error: &ReadError, files: &Files, path: &Path) -> bool {
    let (Some(line), Some(text)) = (error.line(), files.text(path)) else { return false };
    if text.trim_start().starts_with("{{") {
        return true;
    }
    let is_of_chart =
        |folder: &Path| folder.ends_with("templates") && files.has_file(&folder.with_file_name("Chart.yaml"));
    if path.ancestors().any(is_of_chart) {
        return has_action(&text);
    }
    let reach = match error {
        ReadError::BadField { .. } | ReadError::Refused { .. } => 1,
        _ => REACH,
    };
    text.lines().take(line).skip(line.saturating_sub(reach)).any(has_action)
}
