//! A report as one HTML file. Its script builds the page from JSON, and puts cluster text only into text nodes.

mod chart;
pub mod plan;
pub mod route;
pub mod why;

pub use chart::{Chart, Mark, Outcome, Subject};
use serde::ser::SerializeSeq;
use serde::{Serialize, Serializer};
use serde_json::json;

use super::page::{BULLET, Line};
use super::{BAD, CAUTION, FAINT, GOOD, Page, STRONG, escape_markup};

const STYLE: &str = include_str!("report.css");
const SCRIPT: &str = include_str!("report.js");
const BODY: &str = include_str!("body.html");

/// `page` opens with the verdict.
pub fn document(page: &Page, chart: &Chart) -> String {
    let title = escape_markup(&page.lines.first().map(Line::words).unwrap_or_default());
    let text = anstream::adapter::strip_str(&page.wrapped(usize::MAX)).to_string();
    let text: Vec<_> = text.lines().map(escape_markup).collect();
    // Without a `<`, nothing in it can end its element.
    let data = json!({"report": page, "chart": chart}).to_string().replace('<', "\\u003c");
    format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="generator" content="berth {version}">
<title>{title}</title>
<style>{STYLE}</style>
</head>
<body>
<noscript><pre>{text}</pre></noscript>
{BODY}<script type="application/json" id="data">{data}</script>
<script type="module">{SCRIPT}</script>
</body>
</html>
"#,
        version = env!("CARGO_PKG_VERSION"),
        text = text.join("\n"),
    )
}

/// Each line as its depth, its class, its label and the rest.
impl Serialize for Page {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let classes = [(BAD, "bad"), (CAUTION, "caution"), (GOOD, "good"), (FAINT, "faint"), (STRONG, "strong")];
        let mut lines = serializer.serialize_seq(Some(self.lines.len()))?;
        for line in &self.lines {
            lines.serialize_element(&match line {
                Line::Gap => (0, "gap", "", ""),
                Line::Verbatim { depth, text } => (*depth, "code", "", text.as_str()),
                Line::Prose { depth, label, rest, .. } if label == BULLET => (*depth, "item", "", rest.as_str()),
                Line::Prose { depth, style, label, rest } => {
                    let class = classes.iter().find(|(known, _)| known == style).map_or("plain", |(_, class)| class);
                    (*depth, class, label.as_str(), rest.as_str())
                }
            })?;
        }
        lines.end()
    }
}
