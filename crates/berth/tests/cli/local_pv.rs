//! `berth local-pv`.

use serde_json::{Value, json};

use crate::support::objects::{HOSTNAME, claim, list, merged, mounting, node, workload};
use crate::support::{Run, berth_on};

fn cluster() -> Vec<Value> {
    vec![
        node("a.internal", json!({"metadata": {"labels": {HOSTNAME: "Host_A", "disk": "ssd"}}})),
        node("b", json!({})),
        node(
            "control",
            json!({"spec": {"taints": [{"key": "node-role.kubernetes.io/control-plane", "effect": "NoSchedule"}]}}),
        ),
    ]
}

fn local_pv(objects: &[Value], flags: &str) -> Run {
    berth_on(&list(objects), &["local-pv"].into_iter().chain(flags.split(' ')).collect::<Vec<_>>())
}

fn printed(objects: &[Value], flags: &str) -> Vec<Value> {
    serde_json::from_value(local_pv(objects, &format!("{flags} -o json")).json()["items"].take()).unwrap()
}

fn hostnames(objects: &[Value]) -> Vec<&str> {
    let pointer = "/spec/nodeAffinity/required/nodeSelectorTerms/0/matchExpressions/0/values/0";
    objects.iter().filter_map(|object| object.pointer(pointer)?.as_str()).collect()
}

#[test]
fn a_second_run_adds_only_new_nodes() {
    let flags = "--class local --path /mnt/data --size 10Gi";
    let run = local_pv(&cluster(), flags);
    insta::assert_snapshot!(run.stderr + &run.stdout);
    let second = printed(&[cluster(), printed(&cluster(), flags), vec![node("c", json!({}))]].concat(), flags);
    assert_eq!((second.len(), hostnames(&second)), (1, vec!["c"]));
}

#[test]
fn a_claim_gives_class_size_modes_and_nodes() {
    let wanted = claim("data", json!({"storageClassName": "fast", "accessModes": ["ReadWriteOncePod"]}));
    let user =
        workload("Deployment", "db", json!({}), merged(mounting("data"), json!({"nodeSelector": {"disk": "ssd"}})));
    let objects = [cluster(), vec![wanted, user]].concat();
    let made = printed(&objects, "--claim default/data --path /mnt/data");
    assert_eq!((hostnames(&made), &made[1]["spec"]["accessModes"]), (vec!["Host_A"], &json!(["ReadWriteOncePod"])));
    assert_eq!(berth_on(&list(&[objects, made].concat()), &["why", "deploy/db"]).status, 0);
}

#[test]
fn a_claim_is_served_or_the_cause_is_named() {
    let (flags, tier) = ("--claim data --path /data", json!({"key": "tier", "operator": "In", "values": ["fast"]}));
    let choosy = claim("data", json!({"storageClassName": "local", "selector": {"matchExpressions": [tier]}}));
    let objects = [cluster(), vec![choosy, workload("Deployment", "db", json!({}), mounting("data"))]].concat();
    let served = [printed(&objects, flags), objects.clone()].concat();
    assert_eq!([berth_on(&list(&served), &["why", "deploy/db"]).status, local_pv(&served, flags).status], [0, 0]);

    let too_small = [printed(&cluster(), "--class local --path /data --size 1Gi"), objects].concat();
    let classless = [cluster(), vec![claim("data", json!({"storageClassName": ""}))]].concat();
    for (objects, cause) in [(too_small, "choose another --path"), (classless, "recreate it with a storageClassName")] {
        let run = local_pv(&objects, flags);
        assert!(run.status == 2 && run.stderr.contains(cause), "{}", run.stderr);
    }
}

#[test]
fn bad_arguments_are_named() {
    for (flags, cause) in [
        ("--class a --path /a --size 10GB", "expected a size"),
        ("--class a --path /a --size 500m", "expected a size"),
        ("--class a --path data --size 1Gi", "expected an absolute path"),
        ("--class a --path /a/../b --size 1Gi", "expected an absolute path"),
        ("--class A --path /a --size 1Gi", "expected lower-case"),
        ("--class a --path /a --size 1Gi -l disk=nvme", "no node has disk=nvme"),
        ("--claim data --path /a", "no claim named default/data"),
    ] {
        let run = local_pv(&cluster(), flags);
        assert!(run.status == 2 && run.stderr.contains(cause) && run.stdout.is_empty(), "{flags}: {}", run.stderr);
    }
}
