//! `-o markdown`.

use serde_json::json;

use crate::support::objects::{list, node, pod, stored_pod};
use crate::support::{berth, berth_on};

#[test]
fn each_command_opens_with_its_verdict() {
    let commands = [
        ("check", "rancher"),
        ("why -n shop", "cluster"),
        ("plan drain node-a", "upgrade"),
        ("plan upgrade", "upgrade"),
        ("plan route", "upgrade"),
    ];
    let pages = commands.map(|(command, example)| {
        let file = format!("examples/{example}.yaml");
        let run = berth(&command.split(' ').chain(["-o", "markdown", "-f", &file]).collect::<Vec<_>>());
        assert!(run.status == 1 && run.stdout.starts_with("❌ **"), "{command}: {}{}", run.stdout, run.stderr);
        run.stdout
    });
    insta::assert_snapshot!(pages.join("\n-----\n"));
}

#[test]
fn cluster_text_makes_no_link_tag_mention_or_fence() {
    let taint = json!({"key": "<b>![a](https://example.com) @all ```", "effect": "NoSchedule"});
    let cluster = [node("a", json!({"spec": {"taints": [taint]}})), stored_pod("web", json!({}), json!({}))];
    let page = berth_on(&list(&cluster), &["why", "-o", "markdown"]).stdout;
    let escaped = "\\<b\\>\\!\\[a\\](https\\://example.com) @\u{2060}all \\`\\`\\`";
    assert!(page.lines().next().unwrap().contains(escaped) && page.contains(" ````\n"), "{page}");
}

#[test]
fn a_long_answer_is_cut_to_fit_a_comment_and_says_so() {
    let pods: Vec<_> = (0..300).map(|number| pod(&format!("pod-{number}"), json!({}))).collect();
    let [cut, whole] =
        [&[][..], &["--all"]].map(|all| berth_on(&list(&pods), &[&["check", "-o", "markdown"], all].concat()).stdout);
    assert!(cut.len() < 65_536 && cut.ends_with("`--all` prints it.*\n"));
    assert!(whole.len() > 65_536 && whole.contains("pod-99:"));
}
