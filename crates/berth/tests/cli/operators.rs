//! Drains of the pods of operators. The cases are model-written from the operators' sources.

use std::fs;

use serde_json::{Value, json};

use crate::support::objects::{app, budget, list, merged, nodes, object};
use crate::support::{berth, berth_on, repository};

const FOLDER: &str = "crates/berth/tests/operators";

fn sorted_names(folder: &str) -> Vec<String> {
    let entries = fs::read_dir(repository().join(folder)).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// A case as its snapshot has it, after a change to its objects.
fn edited(case: &str, edit: impl FnOnce(&mut Vec<Value>)) -> String {
    let mut snapshot = berth(&["snapshot", "-f", &format!("{FOLDER}/{case}.yaml")]).json();
    edit(snapshot["items"].as_array_mut().unwrap());
    snapshot.to_string()
}

#[test]
fn each_operator_has_a_case_that_drains_and_one_that_blocks() {
    let mut texts = Vec::new();
    for operator in sorted_names(FOLDER) {
        let mut statuses = Vec::new();
        for case in sorted_names(&format!("{FOLDER}/{operator}")) {
            let file = format!("{FOLDER}/{operator}/{case}");
            let text = fs::read_to_string(repository().join(&file)).unwrap();
            let header = |key: &str| -> Vec<_> {
                text.lines()
                    .find_map(|line| line.strip_prefix(&format!("# {key}: ")))
                    .unwrap_or_default()
                    .split_whitespace()
                    .collect()
            };
            let run = berth(&[header("run"), vec!["-f", &file, "-o", "json"]].concat());
            let expected = (header("status")[0].parse().unwrap(), &json!(header("blocking")));
            assert_eq!((run.status, &run.json()["blockingPods"]), expected, "{file}: {}", run.stdout);
            let snapshot = berth(&["snapshot", "-f", &file]).stdout;
            assert_eq!(berth_on(&snapshot, &[header("run"), vec!["-o", "json"]].concat()).stdout, run.stdout, "{file}");

            let check = berth(&["check", "-f", &file, "--rule=budget-blocks-eviction"]);
            assert!(run.status == 1 || check.stdout.starts_with("No findings"), "{file}: {}", check.stdout);
            let plan = berth(&[header("run"), vec!["-f", &file]].concat()).stdout;
            // Only in these cases is the budget the user's own.
            if operator != "prometheus" {
                assert!(
                    !plan.lines().any(|line| line.contains("kubectl") && line.contains("pdb/"))
                        && !plan.contains("patch deploy/")
                        && !check.stdout.contains("berth fix"),
                    "{file}: {plan}"
                );
            }
            statuses.push(run.status);
            let finding = check.stdout.lines().next().unwrap();
            texts.push(format!(
                "# {operator}/{case}\n{}\ncheck: {finding}\n",
                plan.split("\nMoves:").next().unwrap().trim_end()
            ));
        }
        assert!(statuses.contains(&0) && statuses.contains(&1), "{operator}");
    }
    assert_eq!(sorted_names(FOLDER).len(), berth_engine::owner::KnownOperator::ALL.len());
    insta::assert_snapshot!(texts.join("\n"));
}

#[test]
fn an_operator_that_is_down_switches_nothing_over() {
    let mut operator = app("Deployment", "cnpg", json!({}), &json!({}), &["node-b"]);
    operator[0] = merged(
        operator[0].clone(),
        json!({"metadata": {"labels": {"app.kubernetes.io/name": "cloudnative-pg"}}, "status": {"conditions": [{"type": "Ready", "status": "False"}]}}),
    );
    let run =
        berth_on(&edited("cloudnative-pg/drains", |objects| objects.extend(operator)), &["plan", "drain", "node-a"]);
    assert!(run.status == 1 && run.stdout.contains("the operator's own cnpg-0 is not ready"), "{}", run.stdout);
    assert!(run.stdout.contains("Get default/cnpg-0 ready"), "{}", run.stdout);
}

#[test]
fn an_outcome_that_rests_on_unread_resources_is_in_doubt() {
    for (case, kind) in [("longhorn/last-replica", "Replica"), ("kubevirt/not-migratable", "VirtualMachineInstance")] {
        let run = berth_on(
            &edited(case, |objects| objects.retain(|object| object["kind"] != kind)),
            &["plan", "drain", "node-a"],
        );
        assert!(run.status == 2 && run.stdout.contains("could not be read or are not in the input"), "{}", run.stdout);
    }
}

#[test]
fn an_osd_is_stranded_once_its_node_is_replaced() {
    let in_group =
        |objects: &mut Vec<Value>| objects[0]["metadata"]["labels"]["eks.amazonaws.com/nodegroup"] = "ceph".into();
    let run = berth_on(&edited("rook/drains", in_group), &["plan", "upgrade", "ceph", "-o", "json"]);
    assert!(
        run.status == 1 && run.json()["groups"][0]["stranded"].to_string().contains("rook-ceph-osd-0"),
        "{}",
        run.stdout
    );
}

#[test]
fn what_an_unknown_operator_owns_is_never_patched() {
    for is_controller in [true, false] {
        let owner = json!({"metadata": {"ownerReferences": [{"apiVersion": "example.com/v1", "kind": "Cache", "name": "main", "controller": is_controller}]}});
        let mut objects = nodes(&["a", "b"]);
        objects.extend(app(
            "Deployment",
            "cache",
            json!({}),
            &json!({"tolerations": [{"key": "node.kubernetes.io/unschedulable", "operator": "Exists"}]}),
            &["a"],
        ));
        objects[3] = merged(objects[3].clone(), owner.clone());
        objects.push(merged(budget("cache", json!({"minAvailable": 1})), owner));
        objects.push(object("example.com/v1", "Cache", "main", json!({})));
        let plan = berth_on(&list(&objects), &["plan", "drain", "a"]).stdout;
        assert!(
            plan.contains("hange Cache main so that its operator will")
                && !plan.contains("kubectl")
                && !plan.contains("--surge"),
            "{plan}"
        );
        let findings = &berth_on(&list(&objects), &["check", "-o", "json"]).json()["findings"];
        let findings = findings.as_array().unwrap();
        assert!(findings.len() >= 2 && findings.iter().all(|finding| finding["fix"].is_null()), "{findings:?}");
    }
}
