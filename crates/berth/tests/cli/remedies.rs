//! What remedies say, and what they must never say. The real control plane judges whether they work.

use serde_json::{Value, json};

use crate::support::objects::{
    HOSTNAME, app, budget, claim, list, local_class, local_volume, merged, mounting, node, nodes, object, one_per_node,
    requesting, running, stored_pod, workload,
};
use crate::support::{berth, berth_on, cases};

fn remedies(objects: &[Value]) -> Vec<Value> {
    let mut answer = berth_on(&list(objects), &["why", "-o", "json"]).json();
    serde_json::from_value(answer["pods"][0]["remedies"].take()).unwrap()
}

fn summaries(remedies: &[Value]) -> Vec<&str> {
    remedies.iter().map(|remedy| remedy["summary"].as_str().unwrap()).collect()
}

#[test]
fn every_troubled_recorded_case_has_a_remedy() {
    for case in cases("why") {
        let pod =
            berth(&["why", case.expected["pod"].as_str().unwrap(), "-f", &case.dump, "-o", "json"]).json()["pods"][0]
                .take();
        assert_eq!(pod["remedies"][0].is_null(), pod["schedulable"] == true, "{}", case.name);
    }
    for case in cases("drain") {
        let nodes = case.expected["nodes"].as_array().unwrap().iter().map(|node| node.as_str().unwrap());
        let run =
            berth(&["plan", "drain", "-f", &case.dump, "-o", "json"].into_iter().chain(nodes).collect::<Vec<_>>());
        assert_eq!(run.json()["remedies"][0].is_null(), run.status == 0, "{}", case.name);
    }
}

#[test]
fn reasons_that_hide_each_other_are_cured_by_one_patch_of_the_owner() {
    let tainted = node(
        "node-a",
        json!({"metadata": {"labels": {"disktype": "ssd"}}, "spec": {"taints": [{"key": "it's", "effect": "NoSchedule"}]}}),
    );
    let pod = merged(requesting("4500m"), json!({"nodeSelector": {"disk-type": "ssd"}}));
    let found = remedies(&[vec![tainted], app("Deployment", "web", json!({}), &pod, &[""])].concat());
    assert_eq!(
        summaries(&found)[0],
        "tolerate the taint it's:NoSchedule, and change its nodeSelector from disk-type=ssd to disktype=ssd, and lower the CPU request of container main from 4500m to 4"
    );
    assert_eq!(
        (&found[0]["changes"][0]["object"], &found[0]["changes"][1]),
        (&json!("Deployment/default/web"), &Value::Null)
    );
    let echo = format!("kubectl() {{ printf %s \"$7\"; }}; {}", found[0]["commands"][0].as_str().unwrap());
    let argument = berth_lab::run(std::process::Command::new("sh").args(["-c", &echo])).unwrap();
    assert_eq!(serde_json::from_str::<Value>(&argument).unwrap(), found[0]["changes"][0]["patch"]);
}

#[test]
fn waiting_and_what_lies_outside_the_api_come_without_changes() {
    let leaving = stored_pod("old", merged(requesting("3"), json!({"nodeName": "node-a"})), json!({}));
    let leaving = merged(leaving, json!({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}}));
    let class = merged(local_class(), json!({"provisioner": "disk.example.com"}));
    let driver =
        object("storage.k8s.io/v1", "CSIDriver", "disk.example.com", json!({"spec": {"storageCapacity": true}}));
    for (others, spec, expected) in [
        (vec![leaving], requesting("3"), "wait until old has ended"),
        (
            vec![class, driver, claim("data", json!({}))],
            mounting("data"),
            "have the driver of class local publish any capacity, so that there is room for 5Gi",
        ),
    ] {
        let found = remedies(&[nodes(&["node-a"]), others, vec![stored_pod("web", spec, json!({}))]].concat());
        assert_eq!((summaries(&found)[0], &found[0]["changes"]), (expected, &json!([])));
    }
}

#[test]
fn a_managed_daemon_set_is_never_edited() {
    for (labels, is_edited) in [(json!({}), true), (json!({"addonmanager.kubernetes.io/mode": "Reconcile"}), false)] {
        let agent =
            merged(workload("DaemonSet", "agent", json!({}), requesting("5")), json!({"metadata": {"labels": labels}}));
        let term = json!({"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["node-a"]}]});
        let pin = json!({"affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}}});
        let found = remedies(&[nodes(&["node-a"]), running(&agent, &merged(requesting("5"), pin), &[""])].concat());
        assert_eq!(json!(found).to_string().contains("DaemonSet/default/agent"), is_edited, "{found:#?}");
    }
}

#[test]
fn a_loss_of_data_is_told_first_and_offered_last() {
    let stored = |object| merged(object, json!({"metadata": {"uid": "data"}, "status": {"phase": "Bound"}}));
    let lost = local_volume(
        "lost",
        "gone",
        json!({"persistentVolumeReclaimPolicy": "Delete", "claimRef": {"namespace": "default", "name": "data", "uid": "data"}}),
    );
    let storage = vec![
        local_class(),
        stored(lost),
        local_volume("spare", "node-a", json!({})),
        stored(claim("data", json!({"volumeName": "lost", "storageClassName": "local"}))),
    ];
    let found =
        remedies(&[nodes(&["node-a"]), storage, app("Deployment", "db", json!({}), &mounting("data"), &[""])].concat());
    assert!(
        summaries(&found)[0].starts_with("bring back the node")
            && summaries(&found)[1].starts_with("losing ALL THE DATA"),
        "{found:#?}"
    );
    assert!(
        found[1]["commands"][0]
            .as_str()
            .unwrap()
            .contains(r#"pv/lost -p '{"spec":{"persistentVolumeReclaimPolicy":"Retain"}}'"#)
    );
}

#[test]
fn a_rollout_that_ends_an_empty_dir_says_so_first() {
    let pod = json!({"tolerations": [{"operator": "Exists"}], "volumes": [{"name": "cache", "emptyDir": {}}]});
    let cluster = [nodes(&["node-a", "node-b"]), app("Deployment", "web", json!({}), &pod, &["node-a"])].concat();
    let printed = berth_on(&list(&cluster), &["plan", "drain", "node-a"]).stdout;
    assert!(printed.contains("1. Losing what its running pods keep in emptyDir cache, in Deployment web"), "{printed}");
}

#[test]
fn a_remedy_that_replaces_a_pod_does_not_count_on_where_the_new_one_lands() {
    // The new pod is expected on the emptier node-b. On node-a, its budget would block the drain.
    let pod = merged(requesting("1"), json!({"tolerations": [{"operator": "Exists"}]}));
    let web = app("Deployment", "web", json!({}), &pod, &["node-a"]);
    let cluster = [nodes(&["node-a", "node-b"]), web, vec![budget("web", json!({"minAvailable": 1}))]].concat();
    let found = berth_on(&list(&cluster), &["plan", "drain", "node-a", "-o", "json"]).json()["remedies"].take();
    assert_eq!(
        summaries(found.as_array().unwrap())[0],
        "scale Deployment web from 1 to 2 replicas, and in Deployment web, remove its tolerations"
    );
}

#[test]
fn a_remedy_for_stranded_pods_says_whose_spec_it_changes() {
    let pod = json!({"nodeSelector": {HOSTNAME: "node-a"}});
    let apps = ["api", "web"].map(|name| app("Deployment", name, json!({}), &pod, &["node-a"])).concat();
    let cluster = [nodes(&["node-a", "node-b"]), apps].concat();
    let found = berth_on(&list(&cluster), &["plan", "drain", "node-a", "-o", "json"]).json()["remedies"].take();
    let summary = summaries(found.as_array().unwrap())[0];
    assert!(summary.starts_with("in Deployment api, ") && summary.contains(", and in Deployment web, "), "{summary}");
}

#[test]
fn a_misspelt_class_is_corrected_and_never_copied_to_the_volume() {
    let storage =
        [local_class(), local_volume("disk", "node-a", json!({})), claim("data", json!({"storageClassName": "locl"}))];
    let found =
        remedies(&[nodes(&["node-a"]), storage.into(), vec![stored_pod("db", mounting("data"), json!({}))]].concat());
    assert_eq!(
        summaries(&found),
        ["give claim data the class local", "make a class or a volume that serves claim data"]
    );
}

#[test]
fn a_remedy_leaves_alone_what_only_another_placement_of_a_manifest_would_make_block() {
    let blocker = app("Deployment", "web", json!({}), &requesting("2"), &["node-a"]);
    let budgets = ["web", "other"].map(|name| budget(name, json!({"minAvailable": 1})));
    let cluster = [
        nodes(&["node-a", "node-b"]),
        blocker,
        budgets.into(),
        vec![workload("Deployment", "other", json!({}), requesting("1"))],
    ]
    .concat();
    let found = berth_on(&list(&cluster), &["plan", "drain", "node-a", "-o", "json"]).json()["remedies"].take();
    assert!(found[1].is_object() && !found.to_string().contains("other"), "{found:#}");
}

#[test]
fn no_command_waits_for_the_end_of_what_a_stateful_set_makes_again() {
    let dump = "crates/berth/tests/cases/why/no-default-storage-class/cluster.json.gz";
    let printed = berth(&["why", "-f", dump]).stdout;
    let deletions: Vec<_> = printed.lines().filter(|line| line.contains(" delete p")).collect();
    assert!(deletions.len() == 2 && deletions.iter().all(|line| line.ends_with("--wait=false")), "{printed}");
}

#[test]
fn the_price_of_a_drains_remedy_counts_the_pods_of_today() {
    let spec = json!({"strategy": {"type": "Recreate"}});
    let web = app("Deployment", "web", spec, &one_per_node("web"), &["node-a", "node-b"]);
    let cluster = list(&[nodes(&["node-a", "node-b"]), web].concat());
    let said = berth_on(&cluster, &["plan", "drain", "node-a"]).stdout;
    assert!(said.contains("a preference") && said.contains("2 running pods are replaced"), "{said}");
}

#[test]
fn a_remedy_does_not_draw_a_waiting_pod_to_the_node_that_is_drained() {
    let on = |name: &str| merged(requesting("3"), json!({"nodeSelector": {HOSTNAME: name}}));
    let web = app("Deployment", "web", json!({"strategy": {"type": "Recreate"}}), &on("node-a"), &["node-a"]);
    let offered = |others: Vec<Value>| {
        let cluster = list(&[nodes(&["node-a", "node-b"]), web.clone(), others].concat());
        let mut answer = berth_on(&cluster, &["plan", "drain", "node-a", "-o", "json"]).json();
        serde_json::from_value::<Vec<Value>>(answer["remedies"].take()).unwrap()
    };
    let waiting = vec![workload("Deployment", "batch", json!({}), on("node-a"))];
    let frees_web_alone = |summary: &&str| summary.contains("Deployment web") && !summary.contains("Deployment batch");
    assert!(summaries(&offered(vec![])).iter().any(frees_web_alone));
    let remedies = offered(waiting);
    assert!(!summaries(&remedies).iter().any(frees_web_alone), "{:?}", summaries(&remedies));
}
