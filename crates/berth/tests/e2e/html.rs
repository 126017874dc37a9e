//! `-o html` in a real browser. Screenshots are left in `target/tmp`, to be looked at.

use std::fs;
use std::path::Path;

use berth_lab::Browser;
use serde_json::{Value, json};

use crate::support::objects::{ZONE, app, list, node, requesting, stored_pod};
use crate::support::{Run, berth, berth_on};

const TAB: &str = "\u{e004}";
const ENTER: &str = "\u{e007}";
const ESCAPE: &str = "\u{e00c}";
const END: &str = "\u{e010}";
const RIGHT: &str = "\u{e014}";

struct Report(Browser);

impl Report {
    fn open(run: &Run) -> Self {
        assert!(run.status < 2, "{}", run.stderr);
        let browser = Browser::start().unwrap();
        browser.open(&browser.workspace.write("report.html", &run.stdout).unwrap()).unwrap();
        Self(browser)
    }

    fn of_example(command: &str, example: &str) -> Self {
        let file = format!("examples/{example}.yaml");
        Self::open(&berth(&command.split(' ').chain(["-o", "html", "-f", &file]).collect::<Vec<_>>()))
    }

    /// A property of each visible element that a selector finds.
    fn all(&self, selector: &str, property: &str) -> Vec<String> {
        let visible = format!("[...document.querySelectorAll({})].filter(e => e.checkVisibility())", json!(selector));
        serde_json::from_value(self.0.evaluate(&format!("{visible}.map(e => e.{property})")).unwrap()).unwrap()
    }

    fn assert_says(&self, selector: &str, expected: &str) {
        let said = self.all(selector, "innerText").join("\n");
        assert!(said.contains(expected), "{selector} should say {expected:?}:\n{said}");
    }

    /// Also asserts that nothing has gone wrong or been fetched so far.
    fn photograph(&self, name: &str) {
        fs::write(Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.png")), self.0.screenshot().unwrap())
            .unwrap();
        assert_eq!(self.0.console().unwrap(), json!([]));
        assert_eq!(self.0.evaluate("performance.getEntriesByType('resource').length").unwrap(), 0);
    }
}

#[test]
fn an_upgrade_shows_its_verdict_map_and_batches_in_light_and_dark() {
    let report = Report::of_example("plan upgrade", "upgrade");
    report.assert_says("h1", "The upgrade of general would fail with PodEvictionFailure");
    assert_eq!(report.all(".zone", "innerText.replace(/\\s+/g, ' ')"), ["zone-a ✕ node-a ✕ node-c", "zone-b ✕ node-b"]);
    assert_eq!(report.all(".batch", "title").len(), 3);
    report.0.click(".cell").unwrap();
    report.assert_says("#panel", "budget queue needs 4 ready pods");
    report.assert_says("#panel pre", "kubectl -n shop patch");
    for (scheme, paper) in [("light", "rgb(255, 255, 255)"), ("dark", "rgb(20, 23, 28)")] {
        report.0.prefer(scheme).unwrap();
        assert_eq!(report.0.evaluate("getComputedStyle(document.body).backgroundColor").unwrap(), paper);
        report.photograph(&format!("upgrade-{scheme}"));
    }
    report.0.click(".batch").unwrap();
    assert_eq!(report.all(".cell.bad", "title").len(), 1);
}

#[test]
fn why_can_be_used_by_keyboard_alone() {
    let report = Report::of_example("why", "cluster");
    report.assert_says("h1", "4 of 4 pods cannot be scheduled");
    report.0.press(&format!("/x2k4p{TAB}{RIGHT}{ENTER}")).unwrap();
    assert_eq!(report.all(".subject", "innerText").len(), 1);
    report.assert_says("#panel h2", "node-b");
    report.assert_says("#panel", "Insufficient cpu");
    report.0.press(&format!("{TAB}{ENTER}")).unwrap();
    report.assert_says("#panel", "Start sidecar proxy after init container migrate");
    assert_eq!(report.all(".cell", "title"), ["node-a: the nearest miss", "node-b: refuses", "gpu-a: refuses"]);
    report.photograph("why");
    report.0.press(ESCAPE).unwrap();
    report.assert_says("#panel h2", "Report");
}

#[test]
fn the_other_commands_open_with_their_verdict() {
    for (command, example, verdict, subject) in [
        ("check", "rancher", "1 error.", "rancher-ports-drift"),
        ("plan drain node-a", "upgrade", "node-a would not drain", "Remedies,"),
        ("plan route", "upgrade", "would be stranded", "It lacks"),
    ] {
        let report = Report::of_example(command, example);
        report.assert_says("h1", verdict);
        report.0.click(".subject").unwrap();
        report.assert_says("#panel", subject);
        assert!(!report.all("#panel", "innerText").concat().contains('`'));
        report.photograph(&command.replace(' ', "-"));
    }
}

#[test]
fn cluster_text_stays_text() {
    let text = "</script></title></pre></noscript><img src=x onerror=console.log(1)><!--\"'&lt;";
    let labels = json!({"metadata": {"labels": {ZONE: text, "eks.amazonaws.com/nodegroup": text}}, "spec": {"taints": [{"key": text, "effect": "NoSchedule"}]}});
    let report = Report::open(&berth_on(
        &list(&[node(text, labels), stored_pod(text, json!({}), json!({}))]),
        &["why", "-o", "html"],
    ));
    report.0.click(".cell").unwrap();
    ["h1", ".group h3", ".zone span", ".cell", ".subject", "#panel h2"]
        .iter()
        .for_each(|part| report.assert_says(part, text));
    assert_eq!(report.0.evaluate("[document.images.length, document.scripts.length]").unwrap(), json!([0, 2]));
    assert!(report.0.evaluate("document.title").unwrap().as_str().unwrap().contains(text));
    report.photograph("markup");
}

#[test]
fn five_thousand_nodes_are_all_drawn_and_can_be_filtered() {
    let name = |number: usize| format!("node-{number}");
    let labels = |number: usize| json!({ZONE: format!("zone-{}", number % 3), "eks.amazonaws.com/nodegroup": format!("group-{}", number % 10)});
    let nodes = (0..5000).map(|number| node(&name(number), json!({"metadata": {"labels": labels(number)}})));
    let cluster: Vec<Value> =
        nodes.chain(app("Deployment", "web", json!({}), &requesting("1"), &["node-0", "node-10"])).collect();
    let report = Report::open(&berth_on(
        &list(&cluster),
        &["plan", "drain", "--group", "group-0", "--max-unavailable", "5", "-o", "html"],
    ));
    assert_eq!(
        report.0.evaluate("['.cell', '.cell.good', '.batch'].map(s => document.querySelectorAll(s).length)").unwrap(),
        json!([5000, 500, 100])
    );
    report.photograph("large");
    report.0.press(&format!("/node-499{TAB}{END}{ENTER}")).unwrap();
    assert_eq!(report.all(".cell", "title").len(), 11);
    report.assert_says("#panel", "group group-9");
}
