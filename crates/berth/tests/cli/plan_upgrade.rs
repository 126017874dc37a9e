//! What `berth plan upgrade` says.

use serde_json::{Value, json};

use crate::support::objects::{
    ZONE, app, budget, claim, list, local_class, local_volume, merged, mounting, node, one_per_node, requesting,
};
use crate::support::{Run, berth, berth_on};

const NODES: [&str; 4] = ["node-a", "node-b", "node-c", "node-d"];
const EKS: &str = "eks.amazonaws.com/nodegroup";

/// Upgrades four nodes in two zones, whose group is `general` under `label`.
fn upgrade(label: &str, objects: &[Value], arguments: &[&str]) -> Run {
    let nodes = NODES
        .iter()
        .zip(["zone-a", "zone-b"].repeat(2))
        .map(|(name, zone)| node(name, json!({"metadata": {"labels": {label: "general", ZONE: zone}}})));
    let all: Vec<_> =
        nodes.chain([budget("other", json!({"minAvailable": 1}))]).chain(objects.iter().cloned()).collect();
    berth_on(&list(&all), &[&["plan", "upgrade"], arguments].concat())
}

fn group(objects: &[Value], arguments: &[&str]) -> Value {
    upgrade(EKS, objects, &[arguments, &["-o", "json"]].concat()).json()["groups"][0].take()
}

fn guarded(kind: &str, pod: &Value, nodes: &[&str]) -> Vec<Value> {
    [app(kind, "web", json!({}), pod, nodes), vec![budget("web", json!({"maxUnavailable": 1}))]].concat()
}

#[test]
fn the_example_cluster() {
    let run = berth(&["plan", "upgrade", "-f", "examples/upgrade.yaml"]);
    assert_eq!(run.status, 1);
    insta::assert_snapshot!(run.stdout);
}

#[test]
fn surge_makes_the_room_that_minimal_lacks() {
    let objects = guarded("Deployment", &requesting("1"), &[NODES[0], NODES[0], NODES[1]]);
    let surging = group(&objects, &[]);
    assert_eq!(
        (&surging["succeeds"], &surging["surgeNodes"], &surging["maxUnavailable"]),
        (&json!(true), &json!(4), &json!(4))
    );
    let minimal = group(&objects, &["--strategy", "MINIMAL"]);
    assert_eq!(
        (&minimal["succeeds"], &minimal["dependsOnOrder"], &minimal["maxUnavailable"]),
        (&json!(false), &json!(true), &Value::Null)
    );
    assert_eq!((&minimal["spareNodes"], &minimal["sparesSuffice"]), (&json!({"zone-a": 1}), &json!(true)));
}

#[test]
fn each_platform_has_its_own_time_limit() {
    let objects = app("Deployment", "web", json!({}), &json!({"terminationGracePeriodSeconds": 2400}), &NODES[..2]);
    let labels = [EKS, "kubernetes.azure.com/agentpool", "cloud.google.com/gke-nodepool", "kops.k8s.io/instancegroup"];
    let outcomes = labels.map(|label| {
        let group = upgrade(label, &objects, &["-o", "json"]).json()["groups"][0].take();
        format!("{} {}", group["platform"].as_str().unwrap(), group["succeeds"])
    });
    assert_eq!(outcomes, ["eks false", "aks false", "gke true", "kops false"]);
    assert_eq!(group(&objects, &["--platform", "gke"])["succeeds"], true);
}

#[test]
fn evictions_that_add_up_limit_the_batch() {
    // Each replica takes 5 minutes to end and start again, and they go one at a time: three fit into 15 minutes.
    let objects = guarded("StatefulSet", &json!({"terminationGracePeriodSeconds": 280}), &NODES);
    assert_eq!(group(&objects, &[])["maxUnavailable"], 3);
    let all_at_once = group(&objects, &["--max-unavailable", "100%"]);
    assert_eq!((&all_at_once["succeeds"], &all_at_once["rehearsedMaxUnavailable"]), (&json!(false), &json!(4)));
}

#[test]
fn a_batch_that_takes_down_every_replica_is_not_safe() {
    assert_eq!(
        group(&app("Deployment", "web", json!({}), &one_per_node("web"), &NODES[..3]), &[])["maxUnavailable"],
        2
    );
}

#[test]
fn new_nodes_have_their_daemons_and_none_of_the_old_volumes() {
    let storage =
        vec![local_class(), local_volume("disk", NODES[0], json!({})), claim("data", json!({"volumeName": "disk"}))];
    let on_disk = group(&[storage, app("Deployment", "web", json!({}), &mounting("data"), &NODES[..1])].concat(), &[]);
    assert_eq!(
        (&on_disk["succeeds"], &on_disk["stranded"], &on_disk["spareNodes"]),
        (&json!(true), &json!(["default/web-0"]), &json!({}))
    );

    let web = app("Deployment", "web", json!({}), &requesting("3"), &NODES[..1]);
    let stranded = |cpu| {
        group(&[web.clone(), app("DaemonSet", "agent", json!({}), &requesting(cpu), &NODES[1..])].concat(), &[])["stranded"].take()
    };
    assert_eq!([stranded("1"), stranded("2")], [json!([]), json!(["default/web-0"])]);
}

#[test]
fn a_pod_that_tolerates_either_mark_of_an_old_node_blocks() {
    for key in [EKS, "node.kubernetes.io/unschedulable"] {
        let objects = app(
            "Deployment",
            "web",
            json!({}),
            &json!({"tolerations": [{"key": key, "operator": "Exists"}]}),
            &NODES[..1],
        );
        assert_eq!(group(&objects, &[])["blockingPods"], json!(["default/web-0"]), "{key}");
    }
}

#[test]
fn settings_have_each_tools_own_names() {
    let objects = app("Deployment", "web", json!({}), &json!({}), &NODES[..3]);
    let texts = ["cdk", "terraform", "cloudformation", "eksctl"].map(|tool| {
        let emit = |more: &[&str]| upgrade(EKS, &objects, &[&["--emit", tool], more].concat()).stdout;
        format!("{}{}", emit(&[]), emit(&["--strategy=minimal", "--force"]))
    });
    insta::assert_snapshot!(texts.join("\n"));
}

#[test]
fn groups_that_cannot_be_found_are_errors() {
    for (label, arguments, said) in [
        (EKS, &["genral"][..], "no node group named genral; did you mean general?"),
        (EKS, &["gpu"], "no node group named gpu; there are general"),
        ("pool", &[], "--group-label"),
        ("pool", &["--group-label=pool", "--emit=cdk"], "EKS managed node groups"),
        (EKS, &["--max-unavailable=0"], "expected 1 to 100"),
    ] {
        let run = upgrade(label, &[], arguments);
        assert!(run.status == 2 && run.stderr.contains(said), "{}", run.stderr);
    }
}

#[test]
fn what_only_one_old_node_has_is_not_on_the_new_ones() {
    let first =
        |patch: Value| merged(node(NODES[0], json!({"metadata": {"labels": {EKS: "general", ZONE: "zone-a"}}})), patch);
    let picky = app("Deployment", "web", json!({}), &json!({"nodeSelector": {"db": "yes"}}), &NODES[..1]);
    let labelled = group(&[picky, vec![first(json!({"metadata": {"labels": {"db": "yes"}}}))]].concat(), &[]);
    assert_eq!(labelled["stranded"], json!(["default/web-0"]));

    let tainted = first(json!({"spec": {"taints": [{"key": "maintenance", "effect": "NoSchedule"}]}}));
    let zonal = guarded("Deployment", &json!({"nodeSelector": {ZONE: "zone-a"}}), &[NODES[2], NODES[2]]);
    assert_eq!(group(&[zonal, vec![tainted]].concat(), &[])["succeeds"], true);
}

#[test]
fn a_pod_that_waits_for_room_starts_on_a_surge_node() {
    let answer = group(&guarded("Deployment", &requesting("3"), &[&NODES[..], &[""]].concat()), &[]);
    assert_eq!(answer["succeeds"], true);
    assert!(answer["caveats"].to_string().contains("do not get ready either"), "{answer}");
}

#[test]
fn nodes_outside_every_group_are_named() {
    let run = upgrade(EKS, &[node("loner", json!({}))], &[]);
    assert!(run.stdout.contains("In no group, and so not rehearsed: loner."), "{}", run.stdout);
}

/// Trials are given up after 20 blocked batches, but the rehearsal that is told must not be.
#[test]
fn every_blocker_of_a_large_group_is_named_and_cured() {
    let names: Vec<_> = (0..25).map(|number| format!("node-{number}")).collect();
    let nodes = names
        .iter()
        .map(|name| node(name, json!({"metadata": {"labels": {"eks.amazonaws.com/nodegroup": "general"}}})));
    let web = app("Deployment", "web", json!({}), &json!({}), &names.iter().map(String::as_str).collect::<Vec<_>>());
    let cluster = [nodes.collect(), web, vec![budget("web", json!({"maxUnavailable": 0}))]].concat();
    let group = berth_on(&list(&cluster), &["plan", "upgrade", "-o", "json"]).json()["groups"][0].take();
    assert_eq!(group["blockingPods"].as_array().unwrap().len(), 25);
    assert_eq!(group["remedies"][0]["summary"], "set budget web to maxUnavailable: 1");
}

#[test]
fn the_safe_batch_has_each_platforms_own_names() {
    for (arguments, settings, said) in [
        (&["--platform=eks"][..], json!([null, 4]), "Largest safe maxUnavailable: 4.\n"),
        (&["--platform=gke"], json!([4, 0]), "Largest safe maxSurge: 4, with maxUnavailable 0.\n"),
        (&["--platform=aks"], json!([4, 0]), "Largest safe maxSurge: 4, with maxUnavailable 0.\n"),
        (&["--platform=generic"], json!([4, 0]), "Largest safe maxSurge: 4, with maxUnavailable 0.\n"),
        (
            &["--platform=gke", "--strategy=minimal"],
            json!([0, 4]),
            "Largest safe maxUnavailable: 4, with maxSurge 0.\n",
        ),
    ] {
        let answer = group(&[], arguments);
        assert_eq!(json!([answer["maxSurge"], answer["maxUnavailable"]]), settings, "{arguments:?}");
        let text = upgrade(EKS, &[], arguments).stdout;
        assert!(text.contains(said), "{text}");
    }
}

#[test]
fn several_groups_in_trouble_get_only_their_causes() {
    let mut objects = Vec::new();
    for group in ["one", "two", "calm"] {
        objects.push(node(group, json!({"metadata": {"labels": {"eks.amazonaws.com/nodegroup": group}}})));
    }
    for group in ["one", "two"] {
        objects.extend(app("Deployment", group, json!({}), &json!({}), &[group]));
        objects.push(budget(group, json!({"minAvailable": 1})));
    }
    let [brief, all] =
        [&[][..], &["--all"]].map(|flag| berth_on(&list(&objects), &[&["plan", "upgrade"], flag].concat()).stdout);
    assert!(["pdb/one", "pdb/two", "Remedy:", "calm would succeed"].iter().all(|part| brief.contains(part)), "{brief}");
    assert!(
        !brief.contains("With force:") && all.contains("With force:") && all.contains("== calm =="),
        "{brief}{all}"
    );
}
