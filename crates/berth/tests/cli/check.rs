//! `berth check`: its formats, its ways of hiding findings, and bad input.

use std::fs;

use serde_json::{Value, json};

use crate::support::objects::{app, budget, claim, declared, list, local_class, merged, mounting, node, workload};
use crate::support::{berth, berth_against, berth_on};

const EXAMPLE: &str = "examples/rancher.yaml";

fn rules_in(report: &Value) -> Vec<&str> {
    report["findings"].as_array().unwrap().iter().map(|finding| finding["rule"].as_str().unwrap()).collect()
}

#[test]
fn every_format_gives_the_true_line() {
    for format in ["text", "json", "junit", "github"] {
        let run = berth(&["check", "-f", EXAMPLE, "--rule=rancher-ports-drift,unmanaged-pod", "-o", format]);
        assert_eq!((run.status, run.stderr.as_str()), (1, ""));
        insta::assert_snapshot!(format, run.stdout);
    }
    let sarif = berth(&["check", "-f", EXAMPLE, "-o", "sarif"]).json();
    let place = &sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(*place, json!({"artifactLocation": {"uri": EXAMPLE}, "region": {"startLine": 16}}));
    let piped = berth_on(&fs::read_to_string(crate::support::repository().join(EXAMPLE)).unwrap(), &["check"]).stdout;
    assert!(piped.contains("<stdin>:16:9") && piped.contains("field.cattle.io/ports: '[["), "{piped}");
}

#[test]
fn the_status_follows_fail_on() {
    let warning = list(&[workload("Deployment", "web", json!({}), json!({}))]);
    let statuses =
        ["error", "warning", "note", "never"].map(|least| berth_on(&warning, &["check", "--fail-on", least]).status);
    assert_eq!(statuses, [0, 1, 1, 0]);
    assert!(berth(&["check", "--rule=unschedulabel"]).stderr.contains("did you mean unschedulable?"));
}

#[test]
fn the_configuration_ignores_by_rule_namespace_and_object() {
    let config = tempfile::NamedTempFile::new().unwrap();
    for (ignore, ignored) in [
        ("rule: rancher-ports-drift", 1),
        ("namespace: shop", 1),
        ("object: Deployment/shop/w*", 1),
        ("rule: unschedulable, namespace: shop", 0),
        ("", 0),
    ] {
        fs::write(&config, format!("check: {{ignore: [{{{ignore}}}]}}")).unwrap();
        let run = berth(&["check", "-f", EXAMPLE, "-o", "json", "--config", &config.path().to_string_lossy()]);
        assert_eq!((run.json()["ignored"].clone(), run.status), (json!(ignored), 1 - ignored), "{ignore}");
    }
}

#[test]
fn a_cause_is_reported_once_and_a_baseline_hides_only_what_it_holds() {
    let user = |name| workload("Deployment", name, json!({}), merged(declared(), mounting("data")));
    let before = vec![node("node-a", json!({})), local_class(), claim("data", json!({})), user("web")];
    let known = berth_on(&list(&before), &["check", "-o", "json"]);
    assert_eq!(rules_in(&known.json()), ["claim-cannot-bind"]);
    let baseline = tempfile::NamedTempFile::new().unwrap();
    fs::write(&baseline, known.stdout).unwrap();
    let again = |added: &[Value]| {
        berth_on(
            &list(&[added, &before].concat()),
            &["check", "-o", "json", "--baseline", &baseline.path().to_string_lossy()],
        )
    };

    assert_eq!((again(&[]).status, again(&[]).json()["inBaseline"].clone()), (0, json!(1)));
    assert_eq!(rules_in(&again(&[user("api")]).json()), ["claim-cannot-bind"]);
    let blocked =
        [app("Deployment", "db", json!({}), &declared(), &["node-a"]), vec![budget("db", json!({"minAvailable": 1}))]]
            .concat();
    assert_eq!(rules_in(&again(&blocked).json()), ["budget-blocks-eviction"]);
    fs::write(&baseline, "{}").unwrap();
    assert!(again(&[]).stderr.contains("as a baseline: missing field `findings`"));
}

#[test]
fn a_fault_of_many_pods_is_told_once_on_what_made_them() {
    let pods = app("Deployment", "web", json!({}), &json!({}), &["node-a", "node-a", "node-a"]);
    let owner = json!({"metadata": {"ownerReferences": [{"apiVersion": "example.com/v1", "kind": "Database", "name": "db", "controller": true}]}});
    let operated =
        merged(workload("StatefulSet", "db-main", json!({}), json!({"tolerations": [{"operator": "Exists"}]})), owner);
    let report = berth_on(&list(&[&pods[..3], &[operated]].concat()), &["check", "-o", "json"]).json();
    let told = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| (finding["object"].as_str().unwrap(), finding["fix"].is_null()));
    assert_eq!(
        told.collect::<Vec<_>>(),
        [("Deployment/default/web", true), ("Database/default/db", true), ("Database/default/db", true)]
    );
}

#[test]
fn a_broken_file_is_reported_while_the_others_are_checked() {
    let folder = tempfile::tempdir().unwrap();
    let half = format!(
        "{}\n---\napiVersion: v1\nkind: Pod\nmetadata: [",
        workload("Deployment", "lost", json!({}), json!({}))
    );
    fs::write(folder.path().join("a.yaml"), half).unwrap();
    fs::copy(crate::support::repository().join(EXAMPLE), folder.path().join("b.yaml")).unwrap();
    let run = berth(&["check", "-o", "json", "-f", &folder.path().to_string_lossy()]);
    assert!(run.status == 2 && run.stderr.contains("a.yaml:5: invalid YAML"), "{}", run.stderr);
    assert_eq!((rules_in(&run.json()), &run.json()["objects"]), (vec!["rancher-ports-drift"], &json!(1)));
}

#[test]
fn control_characters_reach_no_terminal_and_forge_no_command() {
    let name = "web\u{1b}[2J\n::error::forged\u{9b}";
    let manifest = workload("Deployment", name, json!({}), json!({"nodeName": name}));
    // The manifest is refused for its name. The object from a cluster gets a finding.
    for object in [merged(manifest.clone(), json!({"metadata": {"uid": "1"}})), manifest] {
        for format in ["text", "github", "junit"] {
            let run = berth_on(&object.to_string(), &["check", "-o", format]);
            let printed = run.stdout + &run.stderr;
            assert!(
                printed.contains("forged") && !printed.contains(|c: char| c.is_control() && c != '\n'),
                "{printed}"
            );
            assert!(!printed.lines().any(|line| line.starts_with("::error::forged")), "{printed}");
        }
    }
}

#[test]
fn a_selector_sees_a_workload_and_its_pods_together_in_every_command() {
    let web =
        merged(workload("Deployment", "web", json!({}), json!({})), json!({"metadata": {"labels": {"team": "a"}}}));
    let soft = node("node-a", json!({"spec": {"taints": [{"key": "spot", "effect": "PreferNoSchedule"}]}}));
    for (selector, count) in [("app=web", 1), ("team=a", 1), ("app=web,team=a", 1), ("app!=web", 0), ("team!=a", 0)] {
        let answer = |command: &[&str]| {
            berth_on(&list(&[web.clone(), soft.clone()]), &[command, &["-l", selector, "-o", "json"]].concat()).json()
        };
        let (found, route) = (answer(&["check", "--rule=resources-missing"]), answer(&["plan", "route"]));
        assert_eq!(
            [&found["findings"], &route["routed"]].map(|list| list.as_array().unwrap().len()),
            [count; 2],
            "{selector}"
        );
        assert_eq!(route["pool"]["nodesNeeded"], 1, "a soft taint keeps no node from being the pool's model");
    }
}

#[test]
fn a_sarif_result_from_a_live_cluster_has_a_physical_location() {
    let objects =
        [app("Deployment", "web", json!({}), &declared(), &["a"]), vec![budget("web", json!({"minAvailable": 1}))]]
            .concat();
    let server = berth_lab::Server::start(None, move |target, _| {
        let is_asked =
            |object: &&Value| target.contains(&format!("/{}s?", berth_lab::text(object, "/kind").to_lowercase()));
        (200, json!({"metadata": {}, "items": objects.iter().filter(is_asked).collect::<Vec<_>>()}).to_string())
    })
    .unwrap();
    let sarif = berth_against(&server, &["check", "-A", "-o", "sarif"]).json();
    let result = &sarif["runs"][0]["results"][0];
    for (list, uri) in [
        ("locations", "cluster/PodDisruptionBudget/default/web"),
        ("relatedLocations", "cluster/Deployment/default/web"),
    ] {
        let expected = json!({"artifactLocation": {"uri": uri}, "region": {"startLine": 1}});
        assert_eq!(result[list][0]["physicalLocation"], expected);
    }
}
