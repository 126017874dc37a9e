//! Findings for CI systems: SARIF, `JUnit` XML and GitHub's workflow commands.

use berth_answer::words::list_all;
use berth_rules::{Rule, Severity};
use itertools::Itertools;
use serde_json::{Value, json};

use super::{Located, Report, Spot};
use crate::render::{escape_markup, printable};

impl Located<'_> {
    fn in_full(&self) -> String {
        let overlays =
            if self.overlays.is_empty() { String::new() } else { format!(" in {}", list_all(&self.overlays)) };
        format!("{}{overlays}: {}. So {}. Help: {}.", self.object, self.message, self.consequence, self.help)
    }
}

const UNLISTED: &str = "they could not all be read";

impl Report<'_> {
    /// Each file or kind that could not be read, and each doubt about an autoscaler, with the reason.
    fn unread(&self) -> impl Iterator<Item = (&str, &str)> {
        let files = self.unreadable_files.iter().map(|broken| (broken.file.as_str(), broken.message.as_str()));
        let kinds = self.unreadable_kinds.iter().map(|kind| (kind.plural(), UNLISTED));
        files.chain(kinds).chain(self.scaling_doubts.iter().map(|doubt| ("autoscaling", doubt.text.as_str())))
    }
}

/// SARIF 2.1.0.
pub fn sarif(report: &Report<'_>, rules: &[&Rule]) -> Value {
    let descriptions = rules.iter().map(|rule| {
        json!({"id": rule.id, "shortDescription": {"text": rule.summary()}, "help": {"text": rule.page(), "markdown": rule.page()}})
    });
    let results = report.findings.iter().map(|finding| {
        let related = finding.related.iter().enumerate().map(|(id, related)| {
            let mut location = location(&related.object, &related.at);
            (location["id"], location["message"]) = (id.into(), json!({"text": related.message}));
            location
        });
        json!({
            "ruleId": finding.rule,
            "level": finding.severity,
            "message": {"text": finding.in_full()},
            "locations": [location(&finding.object.to_string(), &finding.at)],
            "relatedLocations": related.collect_vec(),
        })
    });
    let failures = report
        .unread()
        .map(|(name, message)| json!({"level": "error", "message": {"text": format!("{name}: {message}")}}));
    json!({
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "berth", "version": env!("CARGO_PKG_VERSION"), "rules": descriptions.collect_vec()}},
            "invocations": [{"executionSuccessful": !report.incomplete, "toolExecutionNotifications": failures.collect_vec()}],
            "results": results.collect_vec(),
        }],
    })
}

/// GitHub rejects a whole upload if one location has no file, so an object from a cluster is given a path.
fn location(object: &str, spot: &Spot<'_>) -> Value {
    let path = match &spot.file {
        Some(file) => file.trim_start_matches("./").to_owned(),
        None => format!("cluster/{object}"),
    };
    json!({
        "logicalLocations": [{"fullyQualifiedName": object}],
        "physicalLocation": {"artifactLocation": {"uri": as_uri(&path)}, "region": {"startLine": spot.line.unwrap_or(1)}},
    })
}

fn as_uri(path: &str) -> String {
    let encode = |byte: u8| {
        if byte.is_ascii_alphanumeric() || b"/._-".contains(&byte) {
            char::from(byte).into()
        } else {
            format!("%{byte:02X}")
        }
    };
    path.bytes().map(encode).collect()
}

/// One case for each finding and for each rule that has none. A finding below `fail_on` is a skipped case.
pub fn junit(report: &Report<'_>, rules: &[&Rule], fail_on: Option<Severity>) -> String {
    let case = |class: &str, name: &str, body: String| {
        format!("    <testcase classname=\"{class}\" name=\"{}\">{body}</testcase>\n", escape_markup(name))
    };
    let fails = |finding: &Located<'_>| fail_on.is_some_and(|least| finding.severity >= least);
    let found = report.findings.iter().map(|finding| {
        let place = finding.at.file_and_line().map(|place| place + ": ").unwrap_or_default();
        let (tag, text) =
            (if fails(finding) { "failure" } else { "skipped" }, escape_markup(&(place + &finding.in_full())));
        case(
            finding.rule,
            &finding.object.to_string(),
            format!("<{tag} message=\"{}\">{text}</{tag}>", escape_markup(finding.message)),
        )
    });
    let passed = rules.iter().filter(|rule| report.findings.iter().all(|finding| finding.rule != rule.id));
    let unread = report.unread().collect_vec();
    let errors = unread
        .iter()
        .map(|(name, message)| case("input", name, format!("<error message=\"{}\"/>", escape_markup(message))));
    let cases = found.chain(passed.map(|rule| case(rule.id, rule.id, String::new()))).chain(errors).collect_vec();
    let failures = report.findings.iter().filter(|finding| fails(finding)).count();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  \
         <testsuite name=\"berth check\" tests=\"{}\" failures=\"{failures}\" errors=\"{}\" skipped=\"{}\">\n{}  </testsuite>\n</testsuites>\n",
        cases.len(),
        unread.len(),
        report.findings.len() - failures,
        cases.concat()
    )
}

pub fn github(report: &Report<'_>) -> String {
    let data = |text: &str| printable(text).replace('%', "%25");
    let command = |level: &str, file: Option<&String>, line: Option<usize>, title: &str, message: &str| {
        let file = file
            .map(|file| format!("file={},", data(file).replace(':', "%3A").replace(',', "%2C")))
            .unwrap_or_default();
        format!(
            "::{level} {file}{}title={title}::{}\n",
            line.map(|line| format!("line={line},")).unwrap_or_default(),
            data(message)
        )
    };
    let found = report.findings.iter().map(|finding| {
        let level = if finding.severity == Severity::Note { "notice" } else { finding.severity.name() };
        command(level, finding.at.file.as_ref(), finding.at.line, finding.rule, &finding.in_full())
    });
    let broken = report
        .unreadable_files
        .iter()
        .map(|broken| command("error", Some(&broken.file), broken.line, "unreadable", &broken.message));
    let unlisted = report.unreadable_kinds.iter().map(|kind| format!("{}: {UNLISTED}", kind.plural()));
    let unlisted = unlisted.map(|message| command("error", None, None, "unreadable", &message));
    let doubts = report.scaling_doubts.iter().map(|doubt| command("error", None, None, "incomplete", &doubt.text));
    found.chain(broken).chain(unlisted).chain(doubts).collect()
}
