//! `--accept`, and its key in the configuration.

use serde_json::{Value, json};

use crate::support::berth_on;
use crate::support::objects::{HOSTNAME, app, budget, list, merged, node};

/// On node `a`, `db` would be stranded and `web` is held by its budget.
fn cluster() -> Vec<Value> {
    let mut objects = ["a", "b"]
        .map(|name| node(name, json!({"metadata": {"labels": {"eks.amazonaws.com/nodegroup": name}}})))
        .to_vec();
    objects.extend(app("StatefulSet", "db", json!({}), &json!({"nodeSelector": {HOSTNAME: "a"}}), &["a"]));
    objects.extend(app("Deployment", "web", json!({}), &json!({}), &["a"]));
    objects.push(budget("web", json!({"minAvailable": 1})));
    objects
}

#[test]
fn only_what_is_named_is_accepted() {
    for db in ["sts/db", "StatefulSet/default/db", "default/db-0", "pod/db-0"] {
        let run = berth_on(&list(&cluster()), &["plan", "drain", "a", "--accept", db, "-o", "json"]);
        let answer = run.json();
        assert_eq!(
            (run.status, &answer["stranded"], &answer["blockingPods"]),
            (1, &json!([]), &json!(["default/web-0"])),
            "{db}"
        );
        assert_eq!(answer["accepted"][0]["pod"], "default/db-0");
    }
}

#[test]
fn a_plan_with_nothing_else_in_the_way_passes_and_says_so() {
    for plan in [["plan", "drain", "a"], ["plan", "upgrade", "a"]] {
        let run = berth_on(&list(&cluster()), &[&plan[..], &["--accept=sts/db", "--accept=pdb/web"]].concat());
        let verdict = run.stdout.lines().next().unwrap();
        assert!(
            run.status == 0 && verdict.contains("apart from the accepted trouble of default/web-0 and default/db-0"),
            "{}",
            run.stdout
        );
    }
    assert_eq!(
        berth_on(&list(&cluster()), &["plan", "outage", "a", "--accept=sts/db", "--accept=deploy/web"]).status,
        0
    );
}

#[test]
fn a_slip_is_an_error_unless_it_is_in_a_configuration_for_many_clusters() {
    let run = berth_on(&list(&cluster()), &["plan", "drain", "a", "--accept=sts/dv"]);
    assert!(run.status == 2 && run.stderr.contains("names no pod, workload or budget"), "{}", run.stderr);

    let config = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&config, "accept: [sts/elsewhere/db, sts/default/db, deploy/web]").unwrap();
    assert_eq!(
        berth_on(&list(&cluster()), &["plan", "drain", "a", "--config", config.path().to_str().unwrap()]).status,
        0
    );

    let mut objects = cluster();
    objects.push(merged(objects[3].clone(), json!({"metadata": {"namespace": "other"}})));
    let run = berth_on(&list(&objects), &["plan", "drain", "a", "--accept=sts/db"]);
    assert!(
        run.status == 2 && run.stderr.contains("StatefulSet/default/db and StatefulSet/other/db"),
        "{}",
        run.stderr
    );
}
