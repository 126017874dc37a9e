//! What `berth why` says about pods.

use serde_json::{Value, json};

use crate::support::objects::{
    HOSTNAME, REQUIRED, ZONE, claim, list, local_class, local_volume, merged, mounting, node, nodes, object,
    one_per_node, pod, requesting, stored_pod,
};
use crate::support::{Run, berth, berth_on};

fn why(objects: &[Value], arguments: &[&str]) -> Run {
    berth_on(&list(objects), &[&["why"], arguments].concat())
}

/// The answer for the pod `web`, beside these objects and `node-a`.
fn answer(objects: &[Value]) -> (Value, i32) {
    let run = why(&[&nodes(&["node-a"]), objects].concat(), &["web", "-o", "json"]);
    (run.json()["pods"][0].take(), run.status)
}

#[test]
fn the_example_cluster() {
    let run = berth(&["why", "-f", "examples/cluster.yaml"]);
    assert_eq!((run.status, run.stderr.as_str()), (1, ""));
    insta::assert_snapshot!(run.stdout);
    insta::assert_snapshot!(berth(&["why", "train", "-f", "examples/cluster.yaml", "-o", "yaml"]).stdout);
}

#[test]
fn the_first_sentence_names_the_cause() {
    let on_a = |name: &str, spec: Value| stored_pod(name, merged(spec, json!({"nodeName": "node-a"})), json!({}));
    let labelled = node("node-a", json!({"metadata": {"labels": {"disk": "ssd", ZONE: "zone-a"}}}));
    let repelling = on_a("guard", one_per_node("web"));
    let leaving =
        merged(on_a("old", requesting("3")), json!({"metadata": {"deletionTimestamp": "2025-01-01T00:00:00Z"}}));
    let nominated =
        stored_pod("urgent", merged(requesting("3"), json!({"priority": 9})), json!({"nominatedNodeName": "node-a"}));
    let spread = json!({"topologySpreadConstraints": [{"topologyKey": "zone", "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}]});
    let needs_db = json!({"affinity": {"podAffinity": {REQUIRED: [{"topologyKey": HOSTNAME, "labelSelector": {"matchLabels": {"app": "db"}}}]}}});
    let released = merged(
        local_volume("used", "node-a", json!({"claimRef": {"namespace": "default", "name": "data", "uid": "earlier"}})),
        json!({"status": {"phase": "Released"}}),
    );
    let cordoned = node(
        "node-a",
        json!({"spec": {"unschedulable": true, "taints": [{"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}]}}),
    );
    let (data, uses_data) = (claim("data", json!({})), pod("web", mounting("data")));
    let limits = object(
        "v1",
        "LimitRange",
        "limits",
        json!({"spec": {"limits": [{"type": "Container", "default": {"cpu": "500m"}}]}}),
    );
    let class = object("scheduling.k8s.io/v1", "PriorityClass", "high", json!({"value": 100}));
    let clusters = [
        vec![labelled.clone(), pod("web", json!({"nodeSelector": {"disk": "sdd"}}))],
        vec![labelled.clone(), pod("web", json!({"nodeSelector": {"disc": "ssd"}}))],
        vec![
            labelled.clone(),
            node("node-b", json!({})),
            pod("web", merged(requesting("5"), json!({"nodeSelector": {"disk": "ssd"}}))),
        ],
        vec![labelled, pod("web", spread)],
        vec![repelling, pod("web", json!({}))],
        vec![pod("web", needs_db)],
        vec![leaving, pod("web", requesting("2"))],
        vec![nominated, pod("web", requesting("2"))],
        vec![
            on_a("batch", requesting("3")),
            class.clone(),
            pod("web", merged(requesting("2"), json!({"priorityClassName": "high"}))),
        ],
        vec![class, pod("web", json!({"priorityClassName": "hihg"}))],
        vec![limits, pod("web", requesting("1"))],
        vec![claim("date", json!({})), uses_data.clone()],
        vec![local_class(), claim("data", json!({"storageClassName": "gp2"})), uses_data.clone()],
        vec![local_class(), data.clone(), uses_data.clone()],
        vec![local_class(), released, data.clone(), uses_data.clone()],
        vec![
            cordoned,
            node("node-b", json!({})),
            local_class(),
            local_volume("disk", "node-a", json!({})),
            claim("data", json!({"volumeName": "disk"})),
            uses_data,
        ],
        vec![local_class(), data, pod("web", merged(mounting("data"), json!({"nodeName": "node-a"})))],
        vec![pod("web", json!({"nodeName": "node-z"}))],
        vec![pod("web", json!({"schedulingGates": [{"name": "example.com/quota"}]}))],
        vec![pod("web", json!({"schedulerName": "volcano"}))],
    ];
    let summaries = clusters.map(|objects| {
        let (answer, status) = answer(&objects);
        assert_eq!(
            (status, &answer["schedulable"], &answer["feasibleNodes"]),
            (1, &json!(false), &json!([])),
            "{answer}"
        );
        format!("[{}] {}", answer["verdict"].as_str().unwrap(), answer["summary"].as_str().unwrap())
    });
    insta::assert_snapshot!(summaries.join("\n"));
}

#[test]
fn a_node_gives_all_its_reasons_and_the_message_only_the_first() {
    let tainted = node("node-a", json!({"spec": {"taints": [{"key": "a", "effect": "NoSchedule"}]}}));
    let (answer, _) = answer(&[tainted, pod("web", merged(requesting("5"), json!({"nodeSelector": {"disk": "ssd"}})))]);
    let reasons =
        ["node(s) had untolerated taint(s)", "node(s) didn't match Pod's node affinity/selector", "Insufficient cpu"];
    assert_eq!(answer["rejections"][0]["reasons"], json!(reasons));
    assert_eq!(answer["schedulerMessage"], format!("0/1 nodes are available: 1 {}.", reasons[0]));
}

#[test]
fn a_pod_with_a_node_is_told_so() {
    let waiting = json!({"phase": "Pending", "containerStatuses": [{"name": "main", "state": {"waiting": {"reason": "ImagePullBackOff", "message": "no main:9"}}}]});
    let (answer, status) = answer(&[stored_pod("web", json!({"nodeName": "node-a"}), waiting)]);
    assert_eq!((status, &answer["node"]), (0, &json!("node-a")));
    assert!(answer["summary"].as_str().unwrap().ends_with("container main is waiting: ImagePullBackOff (no main:9)"));
}

#[test]
fn what_is_not_modelled_is_never_an_all_clear() {
    let message = "0/1 nodes are available: 1 GPU share exhausted. preemption: not eligible.";
    let recorded = json!({"conditions": [{"type": "PodScheduled", "status": "False", "message": message}]});
    for (pod, named) in [
        (pod("web", json!({"resourceClaims": [{"name": "gpu"}]})), "It needs devices"),
        (stored_pod("web", json!({}), recorded), "\"GPU share exhausted\", from an extender"),
        (pod("web", json!({"runtimeClassName": "kata"})), "holds no runtimeclasses"),
    ] {
        let (answer, status) = answer(&[pod]);
        assert_eq!((status, &answer["incomplete"]), (2, &json!(true)));
        assert!(answer["caveats"][0].as_str().unwrap().contains(named), "{answer}");
    }
}

#[test]
fn a_dump_without_claims_does_not_prove_a_claim_missing() {
    assert_eq!(answer(&[pod("web", mounting("data"))]).0["incomplete"], true);
    assert_eq!(answer(&[claim("other", json!({})), pod("web", mounting("data"))]).0["incomplete"], false);
}

#[test]
fn scope_narrows_the_report_and_not_the_model() {
    let elsewhere = |pod: Value| merged(pod, json!({"metadata": {"namespace": "other"}}));
    let hog = elsewhere(stored_pod("hog", merged(requesting("4"), json!({"nodeName": "node-a"})), json!({})));
    let objects = [
        node("node-a", json!({})),
        hog,
        pod("web", requesting("1")),
        pod("db", json!({})),
        elsewhere(pod("web", json!({}))),
    ];
    let verdicts = |arguments: &[&str]| {
        let answer = why(&objects, &[arguments, &["-o", "json"]].concat()).json();
        answer["pods"]
            .as_array()
            .unwrap()
            .iter()
            .map(|pod| format!("{} {}", pod["pod"], pod["schedulable"]).replace('"', ""))
            .collect::<Vec<_>>()
    };
    assert_eq!(verdicts(&[]), ["default/db true", "default/web false", "other/web true"]);
    assert_eq!(verdicts(&["-n", "default", "-l", "app in (web)"]), ["default/web false"]);
    assert_eq!(verdicts(&["other/web", "pod/db", "Pod/default/db"]), ["other/web true", "default/db true"]);
    let quiet = why(&[&objects[..], &[object("v1", "Namespace", "empty", json!({}))]].concat(), &["-n", "empty"]);
    let expected = "No pod in namespace empty is waiting for a node.\n\n3 pods in other namespaces are waiting; add -A to see all.\n";
    assert!(quiet.status == 0 && quiet.stdout.starts_with(expected), "{}", quiet.stdout);
}

#[test]
fn the_text_stays_short_on_five_thousand_nodes() {
    let mut objects: Vec<_> = (0..5000)
        .map(|n| {
            let taints = if n % 7 == 0 {
                json!([{"key": "team", "value": n.to_string(), "effect": "NoSchedule"}])
            } else {
                json!([])
            };
            node(
                &format!("node-{n:04}"),
                json!({
                    "metadata": {"labels": {"eks.amazonaws.com/nodegroup": format!("group-{}", n % 10)}},
                    "spec": {"taints": taints},
                    "status": {"capacity": {"cpu": format!("{}m", 1000 + n)}},
                }),
            )
        })
        .collect();
    let owner = json!({"labels": {"app": "web"}, "ownerReferences": [{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web", "controller": true}]});
    objects.extend((0..200).map(|n| merged(pod(&format!("web-{n:03}"), requesting("7")), json!({"metadata": owner}))));
    insta::assert_snapshot!(why(&objects, &[]).stdout);
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let run = why(&[node("node-a", json!({})), pod("web\u{1b}[2J\nforged", json!({}))], &[]);
    assert!(run.stdout.starts_with("default/web\\u{1b}[2J\\nforged fits"), "{}", run.stdout);
}

#[test]
fn the_first_sentence_is_about_the_nodes_that_the_pod_is_meant_for() {
    let tainted = |name, taints: Value| node(name, json!({"spec": {"taints": taints}}));
    let gpu = merged(
        tainted("gpu-a", json!([{"key": "gpu", "effect": "NoSchedule"}])),
        json!({"status": {"capacity": {"cpu": "64"}}}),
    );
    let tiny = node("tiny", json!({"status": {"capacity": {"cpu": "1"}}}));
    let down =
        ["NoSchedule", "NoExecute"].map(|effect| json!({"key": "node.kubernetes.io/unreachable", "effect": effect}));
    for (own, cpu, cause) in [
        (tainted("node-a", json!(down)), "3", "node-a is not ready"),
        (node("node-a", json!({"spec": {"unschedulable": true}})), "3", "node-a is cordoned"),
        (node("node-a", json!({})), "8", "it needs 8 CPU; node-a has only 4 in all"),
    ] {
        let (answer, _) = answer(&[own, gpu.clone(), tiny.clone(), stored_pod("web", requesting(cpu), json!({}))]);
        assert!(answer["summary"].as_str().unwrap().starts_with(&format!("cannot be scheduled: {cause}")), "{answer}");
    }
}

#[test]
fn an_overlay_keeps_what_the_cluster_holds() {
    let cordoned = node("node-a", json!({"metadata": {"uid": "a"}, "spec": {"unschedulable": true}}));
    let labelled =
        json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "node-a", "labels": {"disk": "ssd"}}});
    assert_eq!(answer(&[cordoned, labelled, pod("web", json!({}))]).1, 1);

    let hog = stored_pod("hog", merged(requesting("3"), json!({"nodeName": "node-a"})), json!({}));
    let with_manifest = |cpu| answer(&[hog.clone(), pod("hog", requesting(cpu)), pod("web", requesting("2"))]).1;
    assert_eq!([with_manifest("3"), with_manifest("1")], [1, 0]);
}

#[test]
fn an_overlay_cures_nothing_by_what_it_leaves_out() {
    let stored = |object: &Value| merged(object.clone(), json!({"metadata": {"uid": "1"}}));
    let status = |objects: &[Value]| why(&[&nodes(&["node-a"]), objects].concat(), &["web"]).status;
    let on_node = json!({"nodeName": "node-a"});

    let class = object("storage.k8s.io/v1", "StorageClass", "slow", json!({"provisioner": "disk.invalid"}));
    let (waiting, user) = (stored(&claim("data", json!({"storageClassName": "slow"}))), pod("web", mounting("data")));
    assert_eq!(status(&[stored(&class), waiting, user.clone(), class]), 1);

    let namespace = object("v1", "Namespace", "default", json!({}));
    let labelled = stored(&merged(namespace.clone(), json!({"metadata": {"labels": {"team": "a"}}})));
    let mut avoiding = one_per_node("db");
    avoiding["affinity"]["podAntiAffinity"][REQUIRED][0]["namespaceSelector"] = json!({"matchLabels": {"team": "a"}});
    let db = stored_pod("db", on_node.clone(), json!({}));
    assert_eq!(status(&[labelled, db.clone(), pod("web", avoiding), namespace]), 1);

    let running = stored_pod("web", merged(one_per_node("other"), on_node), json!({}));
    let avoids = |app| status(&[db.clone(), running.clone(), pod("web", one_per_node(app))]);
    assert_eq!([avoids("other"), avoids("db")], [0, 1]);

    let volume = |spec| local_volume("disk", "node-a", spec);
    let free = [local_class(), claim("data", json!({"storageClassName": "local"})), user, volume(json!({}))];
    let reserved = volume(json!({"claimRef": {"namespace": "default", "name": "other"}}));
    assert_eq!([status(&free), status(&[&free[..], &[reserved]].concat())], [0, 1]);
}

#[test]
fn a_partial_dump_is_no_all_clear() {
    let recorded = json!({"conditions": [{"type": "PodScheduled", "status": "False", "message": "0/40 nodes are available: 40 Insufficient cpu."}]});
    assert_eq!(answer(&[stored_pod("web", json!({}), recorded)]).1, 2);
    assert_eq!(why(&nodes(&["node-a"]), &[]).status, 2);
    let run = berth_on("kind: Deployment\napiVersion: apps.example.com/v1\n", &["why", "-f", "examples/cluster.yaml"]);
    assert!(run.stderr.contains("<stdin> (no object of a kind and API group that berth reads)"), "{}", run.stderr);
}

#[test]
fn daemon_pods_are_told_together_only_if_their_trouble_is_the_same() {
    let objects = [("node-a", "gpu"), ("node-b", "gpu"), ("node-c", "maintenance")].map(|(name, taint)| {
        let pin = json!({"nodeSelectorTerms": [{"matchFields": [{"key": "metadata.name", "operator": "In", "values": [name]}]}]});
        let owner = json!([{"apiVersion": "apps/v1", "kind": "DaemonSet", "name": "agent", "controller": true}]);
        let pod = stored_pod(&format!("agent-{name}"), json!({"affinity": {"nodeAffinity": {REQUIRED: pin}}}), json!({}));
        [node(name, json!({"spec": {"taints": [{"key": taint, "effect": "NoSchedule"}]}})), merged(pod, json!({"metadata": {"ownerReferences": owner}}))]
    });
    let text = why(&objects.concat(), &[]).stdout;
    assert!(
        text.contains("1 more pod of DaemonSet agent: agent-node-b.") && text.contains("default/agent-node-c cannot"),
        "{text}"
    );
}
