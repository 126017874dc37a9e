//! Manifests that a cluster would refuse, in surroundings that must not hide it.

use serde_json::{Value, json};

use crate::support::berth_on;
use crate::support::objects::{list, merged, mounting, node, object, one_per_node, requesting, workload};

fn web(pod: Value) -> Value {
    workload("Deployment", "web", json!({}), pod)
}

fn baseline() -> Value {
    let labels = json!({"pod-security.kubernetes.io/enforce": "baseline"});
    object("v1", "Namespace", "default", json!({"metadata": {"labels": labels}}))
}

#[test]
fn a_list_with_annotations_is_no_snapshot() {
    let items = [baseline(), web(json!({"hostNetwork": true}))];
    let list =
        json!({"apiVersion": "v1", "kind": "List", "metadata": {"annotations": {"team": "shop"}}, "items": items});
    let run = berth_on(&list.to_string(), &["check"]);
    assert!(run.status == 1 && run.stdout.contains("pod-refused"), "{}", run.stdout);
}

#[test]
fn pod_security_follows_the_version_of_the_kubelets() {
    let tuned = web(json!({"securityContext": {"sysctls": [{"name": "net.ipv4.tcp_rmem", "value": "1"}]}}));
    for (version, status) in [("v1.31.4", 1), ("v1.32.0", 0)] {
        let node = node("a", json!({"status": {"nodeInfo": {"kubeletVersion": version}}}));
        let run = berth_on(&list(&[node, baseline(), tuned.clone()]), &["check", "--rule=pod-refused"]);
        assert_eq!(run.status, status, "{version}: {}", run.stdout);
    }
}

#[test]
fn a_stray_dash_does_not_make_a_rule_vanish() {
    let dashed = web(json!({"affinity": [one_per_node("web")["affinity"]]}));
    let run = berth_on(&dashed.to_string(), &["check"]);
    assert!(run.status == 2 && run.stderr.contains("spec.affinity"), "{}", run.stderr);
}

#[test]
fn a_claim_that_the_input_lacks_hides_no_other_fault() {
    let check = |objects: &[Value]| berth_on(&list(objects), &["check", "--rule=unschedulable"]);
    let (node, large) = (node("a", json!({})), web(merged(requesting("100"), mounting("data"))));
    let limits = json!({"spec": {"limits": [{"type": "Container", "max": {"cpu": "1"}}]}});
    assert_eq!(check(&[node.clone(), large.clone(), object("v1", "LimitRange", "most", limits)]).status, 1);
    let run = check(&[node.clone(), large]);
    assert!(run.status == 0 && run.stdout.contains("note[unschedulable]"), "{}", run.stdout);
    assert!(check(&[node, web(mounting("data"))]).stdout.starts_with("No findings"));
}
