//! Where the version of Kubernetes comes from, and the rules of the versions that no control plane here can judge.

use serde_json::{Value, json};

use crate::support::berth_on;
use crate::support::objects::{claim, list, merged, mounting, node, nodes, object, pod, requesting, stored_pod};

fn why(objects: &[Value], version: &str) -> Value {
    berth_on(&list(objects), &["why", "new", "-o", "json", "--kubernetes-version", version]).json()["pods"][0].clone()
}

#[test]
fn the_version_comes_from_the_flag_the_scheduler_or_the_newest_kubelet() {
    let tainted = |name, version| {
        node(
            name,
            json!({"spec": {"taints": [{"key": "k", "effect": "NoSchedule"}]}, "status": {"nodeInfo": {"kubeletVersion": version}}}),
        )
    };
    let is_old = |objects: &[Value], flags: &[&str]| {
        let objects = [objects, &[pod("new", json!({}))]].concat();
        berth_on(&list(&objects), &[&["why", "new", "-o", "json"], flags].concat()).stdout.contains("taint {k: }")
    };
    let scheduler = merged(
        stored_pod(
            "scheduler",
            json!({"nodeName": "a", "containers": [{"name": "kube-scheduler", "image": "registry.example.com:5000/kube-scheduler:v1.34.3"}]}),
            json!({}),
        ),
        json!({"metadata": {"namespace": "kube-system", "annotations": {"kubernetes.io/config.mirror": "x"}}}),
    );
    let old = tainted("a", "v1.33.5-eks-113cf36");
    assert!(is_old(std::slice::from_ref(&old), &[]));
    assert!(!is_old(&[tainted("a", "")], &[]));
    assert!(!is_old(&[old.clone(), tainted("b", "v1.34.3+k3s1")], &[]));
    assert!(!is_old(&[old.clone(), scheduler], &[]));
    assert!(!is_old(std::slice::from_ref(&old), &["--kubernetes-version=1.34"]));
    assert!(is_old(&[old], &["--kubernetes-version=1.34.0"]));
}

#[test]
fn a_version_beyond_the_table_gets_a_note() {
    let objects = list(&[node("a", json!({})), pod("new", json!({}))]);
    for command in [&["check"][..], &["why", "new"], &["plan", "drain", "a"]] {
        let run = |version| berth_on(&objects, &[command, &["--kubernetes-version", version]].concat()).stdout;
        assert!(
            run("1.38").contains("Kubernetes 1.38, which berth does not know. The rules of 1.37 are used"),
            "{command:?}"
        );
        assert!(!run("1.37").contains("does not know"));
    }
}

#[test]
fn a_stored_pod_shows_that_pod_level_resources_are_on() {
    let large = json!({"resources": {"requests": {"cpu": "3"}}});
    let objects = [
        node("a", json!({})),
        pod("new", large.clone()),
        stored_pod("old", merged(large, json!({"nodeName": "a"})), json!({})),
    ];
    assert_eq!(why(&objects, "1.33")["schedulable"], false);
}

#[test]
fn from_1_36_a_node_must_declare_what_a_pod_needs() {
    let rules = json!({"containers": [{"name": "main", "image": "main", "restartPolicyRules": [{"action": "RestartAllContainers"}]}]});
    let declaring = node("b", json!({"status": {"declaredFeatures": ["RestartAllContainersOnContainerExits"]}}));
    let objects = [node("a", json!({})), pod("new", rules), declaring];
    assert_eq!(why(&objects, "1.35")["feasibleNodes"], json!(["a", "b"]));
    assert_eq!(why(&objects, "1.36")["feasibleNodes"], json!(["b"]));
    assert_eq!(
        why(&objects[..2], "1.36")["schedulerMessage"],
        "0/1 nodes are available: 1 node(s) didn't match Pod's required features."
    );
}

#[test]
fn a_resize_holds_what_each_version_counts() {
    let cpu = |amount: &str| json!({"requests": {"cpu": amount}});
    let container = |name, amount| json!({"name": name, "image": "main", "resources": cpu(amount)});
    let status = |name, amount| json!({"name": name, "resources": cpu(amount), "allocatedResources": {"cpu": amount}});
    let beside = |spec: Value, status: Value| {
        [
            node("a", json!({})),
            stored_pod("old", merged(spec, json!({"nodeName": "a"})), status),
            pod("new", requesting("1")),
        ]
    };
    // Two containers trade their shares.
    let trading = beside(
        json!({"containers": [container("one", "1"), container("two", "2")]}),
        json!({"containerStatuses": [status("one", "2"), status("two", "1")]}),
    );
    assert_eq!([why(&trading, "1.36"), why(&trading, "1.37")].map(|pod| pod["schedulable"] == true), [false, true]);
    let shrinking =
        beside(json!({"resources": cpu("1")}), json!({"resources": cpu("4"), "allocatedResources": {"cpu": "1"}}));
    assert_eq!(why(&shrinking, "1.36")["schedulable"], false);
}

#[test]
fn from_1_37_a_driver_can_keep_pods_off_the_nodes_that_lack_it() {
    let storage = "storage.k8s.io/v1";
    let objects = [
        node("a", json!({})),
        object(storage, "CSIDriver", "disk.example.com", json!({"spec": {"preventPodSchedulingIfMissing": true}})),
        object(
            storage,
            "StorageClass",
            "disk",
            json!({"provisioner": "disk.example.com", "volumeBindingMode": "WaitForFirstConsumer"}),
        ),
        claim("data", json!({"storageClassName": "disk"})),
        pod("new", mounting("data")),
    ];
    assert_eq!(why(&objects, "1.36")["schedulable"], true);
    assert_eq!(
        why(&objects, "1.37")["schedulerMessage"],
        "0/1 nodes are available: 1 disk.example.com CSI driver is not installed on the node."
    );
}

#[test]
fn the_packing_scheduler_of_gke_has_the_default_filters() {
    let mut objects = nodes(&["a", "b", "c"]);
    let packed = merged(requesting("1"), json!({"schedulerName": "gke.io/optimize-utilization-scheduler"}));
    objects.extend(crate::support::objects::app("Deployment", "web", json!({}), &packed, &["a"]));
    objects.push(stored_pod("other", merged(requesting("2"), json!({"nodeName": "c"})), json!({})));
    let run = berth_on(&list(&objects), &["plan", "drain", "a", "-o", "json"]);
    assert_eq!((run.status, &run.json()["moves"][0]["to"]), (0, &json!("c")), "{}", run.stdout);
}
