//! How the commands count on autoscalers.

use serde_json::{Value, json};

use crate::support::autoscalers::{MACHINE, POOL, claimed_node, group_node, pool, requirement, status};
use crate::support::folders::{berth_in, folder};
use crate::support::objects::{app, budget, list, merged, node, object, requesting, stored_pod, workload};
use crate::support::{Run, berth_on};

const NOW: &str = "2026-03-02T12:00:00Z";

/// A node that takes no pod, and that tells the time.
fn system() -> Value {
    node(
        "system",
        json!({"metadata": {"creationTimestamp": NOW}, "spec": {"taints": [{"key": "system", "effect": "NoSchedule"}]}}),
    )
}

fn general(spec: Value) -> Value {
    merged(
        pool("general", &[requirement(MACHINE, "In", &["c5.xlarge"])], spec),
        json!({"metadata": {"uid": "general"}}),
    )
}

fn waiting(since: &str) -> Value {
    merged(stored_pod("web", requesting("3"), json!({})), json!({"metadata": {"creationTimestamp": since}}))
}

/// A pool with one node, which one pod fills.
fn busy_pool(spec: Value, claim: Value) -> Vec<Value> {
    let web = app("Deployment", "web", json!({}), &requesting("3"), &["a"]);
    [vec![system(), general(spec)], claimed_node("a", "general", claim).into(), web].concat()
}

fn run(objects: &[Value], command: &str) -> Run {
    berth_on(&list(objects), &command.split(' ').collect::<Vec<_>>())
}

fn ask(objects: &[Value], command: &str) -> (i32, Value) {
    let run = run(objects, &format!("{command} -o json"));
    (run.status, run.json())
}

fn event(kind: &str, name: &str, reason: &str, message: &str) -> Value {
    let version = if kind == "Pod" { "v1" } else { "karpenter.sh/v1" };
    let subject = json!({"apiVersion": version, "kind": kind, "name": name});
    object(
        "v1",
        "Event",
        "said",
        json!({"involvedObject": subject, "reason": reason, "message": message, "lastTimestamp": NOW}),
    )
}

#[test]
fn a_pod_that_would_get_a_node_still_waits() {
    let (status, answer) = ask(&[system(), general(json!({})), waiting(NOW)], "why");
    let pod = &answer["pods"][0];
    assert_eq!(json!([status, pod["scaleUp"], pod["remedies"], pod["incomplete"]]), json!([1, ["general"], [], false]));
    assert_eq!(pod["nodeGroups"][0]["node"]["estimated"], true);

    let (_, answer) = ask(&[system(), general(json!({})), waiting(NOW)], "why --no-autoscaling");
    assert_eq!(json!([answer["pods"][0]["scaleUp"], answer["pods"][0]["nodeGroups"]]), json!([null, []]));
}

#[test]
fn what_has_happened_counts_for_more_than_the_prediction() {
    let verdict = |extra: &[Value], since| {
        let (_, answer) = ask(&[&[system(), general(json!({})), waiting(since)], extra].concat(), "why");
        json!([answer["pods"][0]["nodeGroups"][0]["verdict"], answer["pods"][0]["incomplete"]])
    };
    let failed =
        json!({"nodeName": null, "conditions": [{"type": "Launched", "status": "Unknown", "reason": "LaunchFailed"}]});
    let [_, stuck] = claimed_node("a", "general", json!({"status": failed}));

    for evidence in [
        stuck,
        event("NodeClaim", "general-x7k2p", "InsufficientCapacityError", "no capacity"),
        event("Pod", "web", "FailedScheduling", "Failed to schedule pod, all available instance types exceed limits"),
    ] {
        assert_eq!(verdict(std::slice::from_ref(&evidence), NOW), json!(["failed", false]), "{evidence}");
    }
    assert_eq!(
        verdict(&[event("Pod", "web", "FailedScheduling", "0/1 nodes are available")], NOW),
        json!(["launches", false])
    );
    assert_eq!(verdict(&[], "2026-03-02T11:00:00Z"), json!(["launches", true]));
}

#[test]
fn the_owner_of_a_pod_at_a_limit_is_told_to_raise_it_and_to_keep_the_selector() {
    let selecting =
        merged(waiting(NOW), json!({"metadata": {"name": "late"}, "spec": {"nodeSelector": {POOL: "general"}}}));
    let objects =
        [busy_pool(json!({"limits": {"cpu": "6"}}), json!({})), vec![selecting, node("free", json!({}))]].concat();
    let (_, answer) = ask(&objects, "why");
    let summaries: Vec<_> =
        answer["pods"][0]["remedies"].as_array().unwrap().iter().map(|remedy| &remedy["summary"]).collect();
    assert_eq!(json!(summaries), json!(["raise the CPU limit of pool general to 8"]));
}

#[test]
fn a_drain_counts_on_launches_within_the_limits_and_takes_their_time() {
    let (status, plan) = ask(&busy_pool(json!({}), json!({})), "plan drain a");
    assert_eq!(json!([status, plan["stranded"], plan["launched"][0]["pods"]]), json!([0, [], ["default/web-0"]]));
    assert!(plan["outages"][0]["seconds"].as_u64().unwrap() >= 180, "{plan}");
    assert!(
        run(&busy_pool(json!({}), json!({})), "plan drain a")
            .stdout
            .lines()
            .next()
            .unwrap()
            .contains("if Karpenter launches 1 node")
    );

    // A drained node is not deleted, so it still counts.
    let (status, plan) = ask(&busy_pool(json!({"limits": {"cpu": "4"}}), json!({})), "plan drain a");
    assert_eq!(json!([status, plan["stranded"], plan["launched"]]), json!([1, ["default/web-0"], []]));
    assert_eq!(plan["remedies"][0]["summary"], "raise the CPU limit of pool general to 8");

    let (status, plan) = ask(&busy_pool(json!({}), json!({})), "plan drain a --no-autoscaling");
    assert_eq!(json!([status, plan["stranded"]]), json!([1, ["default/web-0"]]));
}

#[test]
fn pods_that_wait_today_use_up_the_limit_first() {
    let early = merged(waiting(NOW), json!({"metadata": {"name": "early"}}));
    let (status, plan) =
        ask(&[busy_pool(json!({"limits": {"cpu": "8"}}), json!({})), vec![early]].concat(), "plan drain a");
    assert_eq!(json!([status, plan["stranded"]]), json!([1, ["default/web-0"]]));
}

#[test]
fn check_passes_for_a_pool_at_zero_and_fails_at_its_limit() {
    let new = workload("Deployment", "web", json!({"replicas": 3}), requesting("3"));
    let check = |spec| ask(&[system(), general(spec), new.clone()], "check --rule unschedulable");
    let (status, report) = check(json!({}));
    assert_eq!((status, report["launched"].as_array().unwrap().len()), (0, 3), "{report}");
    let (status, report) = check(json!({"limits": {"cpu": "8"}}));
    assert_eq!((status, report["launched"].as_array().unwrap().len()), (1, 2), "{report}");
}

#[test]
fn routed_pods_get_nodes_from_a_pool_at_zero() {
    let template = json!({"metadata": {"labels": {"pool-type": "unset-resource"}}, "spec": {"taints": [{"key": "resource-unset", "value": "yes", "effect": "NoSchedule"}]}});
    let objects = [
        vec![node("a", json!({})), general(json!({"template": template}))],
        app("Deployment", "web", json!({}), &json!({}), &["a"]),
    ]
    .concat();
    let (status, plan) = ask(&objects, "plan route");
    assert_eq!(json!([status, plan["stranded"], plan["launched"][0]["group"]]), json!([0, [], "general"]));
}

#[test]
fn a_group_that_cannot_be_judged_is_a_doubt() {
    let groups = [("empty".into(), 0, 5)];
    let unparsable = merged(status("", &[]), json!({"data": {"status": "{{"}}));
    for (status, said) in [
        (status("2026-03-02 12:00:00", &groups), "The group empty cannot be judged"),
        (status("2026-03-02 11:00:00", &groups), "is 60 minutes old"),
        (unparsable, "cannot be parsed"),
    ] {
        let objects = [system(), status.clone(), waiting(NOW)];
        let (_, answer) = ask(&objects, "why");
        assert_eq!(json!([answer["pods"][0]["scaleUp"], answer["incomplete"]]), json!([null, true]), "{said}");

        let check = run(
            &[system(), status, workload("Deployment", "web", json!({}), requesting("3"))],
            "check --rule unschedulable",
        );
        assert!(check.status == 2 && check.stdout.contains(said), "{}", check.stdout);
    }
}

#[test]
fn a_machine_type_can_be_described_in_the_configuration() {
    let objects =
        list(&[system(), pool("general", &[requirement(MACHINE, "In", &["own.big"])], json!({})), waiting(NOW)]);
    assert_eq!(berth_on(&objects, &["why", "-o", "json"]).json()["pods"][0]["nodeGroups"][0]["verdict"], "unknown");

    let config = tempfile::NamedTempFile::new().unwrap();
    for (cpu, verdict) in [(8, "launches"), (2, "refuses")] {
        std::fs::write(&config, format!("machines: {{own.big: {{cpu: {cpu}, memory: 32Gi}}}}")).unwrap();
        let answer = berth_on(&objects, &["why", "-o", "json", "--config", config.path().to_str().unwrap()]).json();
        assert_eq!(answer["pods"][0]["nodeGroups"][0]["verdict"], verdict);
    }
}

#[test]
fn fix_and_the_formats_for_ci_agree_with_check_about_a_machine_type() {
    let general = pool("general", &[requirement(MACHINE, "In", &["own.big"])], json!({}));
    let objects = list(&[system(), general, workload("Deployment", "web", json!({}), requesting("6"))]);
    let run = berth_on(&objects, &["check", "-o", "github"]);
    assert!(run.status == 2 && run.stdout.contains("::error title=incomplete::"), "{}", run.stdout);

    let sizes = |cpu: u32| format!("machines: {{own.big: {{cpu: {cpu}, memory: 32Gi}}}}");
    let folder = folder(&[("all.json", objects), ("big.yaml", sizes(8)), ("small.yaml", sizes(2))]);
    for (config, status) in [("big.yaml", 0), ("small.yaml", 1)] {
        for command in [&["check"][..], &["fix", "--diff"]] {
            let run =
                berth_in(&folder, &[command, &["-f", "all.json", "--rule=unschedulable", "--config", config]].concat());
            assert_eq!(run.status, status, "{command:?} with {config}: {}{}", run.stdout, run.stderr);
        }
    }
}

#[test]
fn every_reason_that_keeps_a_node_is_told_and_one_remedy_lifts_them_all() {
    let night = json!({"disruption": {"budgets": [{"nodes": "0", "schedule": "0 8 * * mon-fri", "duration": "10h"}]}});
    let mut objects = busy_pool(night, json!({}));
    objects[4]["metadata"]["annotations"] = json!({"karpenter.sh/do-not-disrupt": "true"});
    objects.extend([budget("web", json!({"minAvailable": 1})), node("free", json!({}))]);

    let (status, answer) = ask(&objects, "why node/a");
    let kept = &answer["nodes"][0];
    assert_eq!(
        json!([status, kept["reasons"].as_array().unwrap().len(), kept["windowOpens"]]),
        json!([1, 3, "2026-03-02T18:00:00Z"])
    );
    let commands = kept["remedies"][0]["commands"].to_string();
    assert!(commands.contains("annotate po/web-0 --overwrite karpenter.sh/do-not-disrupt-"), "{kept}");
    assert_eq!(ask(&objects, "why nodes").1["nodes"].as_array().unwrap().len(), 3);
}

#[test]
fn a_node_that_is_being_deleted_names_what_it_waits_for() {
    let deleting = |grace: Value| {
        let claim = json!({"metadata": {"deletionTimestamp": NOW}, "spec": {"terminationGracePeriod": grace}});
        let objects = [busy_pool(json!({}), claim), vec![budget("web", json!({"minAvailable": 1}))]].concat();
        let (status, answer) = ask(&objects, "why node/a");
        json!([
            status,
            answer["nodes"][0]["method"],
            answer["nodes"][0]["blockingPods"],
            answer["nodes"][0]["overruled"][0]["pod"]
        ])
    };
    assert_eq!(deleting(Value::Null), json!([1, "deleting", ["default/web-0"], null]));
    assert_eq!(deleting(json!("1h")), json!([0, "deleting", [], "default/web-0"]));
}

#[test]
fn an_upgrade_of_a_pool_follows_drift() {
    let upgrade = |objects: &[Value]| {
        let (status, answer) = ask(objects, "plan upgrade general");
        (status, answer["groups"][0].clone())
    };
    // The new node comes first, and the old one's share of the limit is free for it.
    let (status, group) = upgrade(&busy_pool(json!({"limits": {"cpu": "4"}}), json!({})));
    assert_eq!((status, group["launched"].as_array().unwrap().len()), (0, 1), "{group}");
    assert!(group["outages"][0]["seconds"].as_u64().unwrap() < 180, "{group}");

    let (status, group) =
        upgrade(&busy_pool(json!({"disruption": {"budgets": [{"nodes": "0", "reasons": ["Drifted"]}]}}), json!({})));
    assert_eq!(json!([status, group["succeeds"], group["drift"]["allowed"]]), json!([1, false, 0]));

    for (grace, said) in [(Value::Null, "would hang"), (json!("20m"), "would stall for 20 minutes and then use force")]
    {
        let mut objects = busy_pool(json!({}), json!({"spec": {"terminationGracePeriod": grace}}));
        objects[4]["metadata"]["annotations"] = json!({"karpenter.sh/do-not-disrupt": "true"});
        let text = run(&objects, "plan upgrade general");
        assert!(text.status == 1 && text.stdout.contains(said), "{}", text.stdout);
    }
}

#[test]
fn a_snapshot_keeps_only_the_flags_that_berth_reads_and_no_other_data() {
    let container = json!({
        "name": "main", "image": "images.invalid/cluster-autoscaler:v1.36.0",
        "args": ["--max-nodes-total=2", "--cloud-config=hush-flag"], "env": [{"name": "KEY", "value": "hush-variable"}],
    });
    let autoscaler = workload(
        "Deployment",
        "autoscaler",
        json!({}),
        json!({"containers": [container], "tolerations": [{"operator": "Exists"}]}),
    );
    let status =
        merged(status("2026-03-02 12:00:00", &[("general".into(), 1, 5)]), json!({"data": {"other": "hush-key"}}));
    let settings = object("v1", "ConfigMap", "settings", json!({"data": {"status": "hush-data"}}));
    let full = app("Deployment", "full", json!({}), &requesting("3"), &["a"]);
    let snapshot = run(
        &[vec![system(), group_node("a", "general"), autoscaler, status, settings, waiting(NOW)], full].concat(),
        "snapshot",
    )
    .stdout;

    assert!(!snapshot.contains("hush"), "{snapshot}");
    let answer = berth_on(&snapshot, &["why", "web", "-o", "json"]).json();
    assert_eq!(answer["pods"][0]["nodeGroups"][0]["message"], "the cluster is at its limit: 2 of 2 nodes");
}

#[test]
fn a_pool_cannot_give_what_the_cloud_does_not_have() {
    let region = node(
        "old",
        json!({"metadata": {"labels": {"topology.kubernetes.io/region": "west"}}, "spec": {"unschedulable": true}}),
    );
    for (key, value, verdict) in [
        ("karpenter.sh/capacity-type", "ondemand", "refuses"),
        ("karpenter.sh/capacity-type", "reserved", "unknown"),
        ("topology.kubernetes.io/region", "east", "refuses"),
        ("topology.kubernetes.io/region", "west", "launches"),
    ] {
        let pod = merged(waiting(NOW), json!({"spec": {"nodeSelector": {key: value}}}));
        assert_eq!(
            ask(&[region.clone(), general(json!({})), pod], "why").1["pods"][0]["nodeGroups"][0]["verdict"],
            verdict,
            "{value}"
        );
    }
}

#[test]
fn why_says_when_a_limit_serves_only_some_of_the_pods() {
    let three = app("Deployment", "web", json!({}), &requesting("3"), &["", "", ""]);
    let objects = [vec![system(), general(json!({"limits": {"cpu": "4"}}))], three].concat();
    assert!(run(&objects, "why").stdout.contains("That leaves out default/web-1 and default/web-2"));
    assert!(
        run(&objects, "why deploy/web")
            .stdout
            .contains("no node comes for the rest, since pool general is at its limit: 4 of 4")
    );
}

#[test]
fn drift_does_not_begin_without_karpenter_or_without_room_in_a_static_pool() {
    let stopped = workload(
        "Deployment",
        "karpenter",
        json!({"replicas": 0}),
        json!({"containers": [{"name": "main", "image": "images.invalid/karpenter/controller:1"}]}),
    );
    let full = json!({"replicas": 1, "limits": {"nodes": "1"}});
    for objects in [[busy_pool(json!({}), json!({})), vec![stopped]].concat(), busy_pool(full, json!({}))] {
        let (status, answer) = ask(&objects, "plan upgrade general");
        assert_eq!((status, answer["groups"][0]["drift"]["holds"].as_array().unwrap().len()), (1, 1), "{answer}");
    }

    let begins = |schedule: &str| {
        let frozen = json!({"disruption": {"budgets": [{"nodes": "1"}, {"nodes": "0", "schedule": schedule, "duration": "4h"}]}});
        ask(&busy_pool(frozen, json!({})), "plan upgrade general").1["groups"][0]["drift"]["begins"].take()
    };
    assert_eq!([begins("0 18 * * *"), begins("0 10 * * *")], [Value::Null, json!("2026-03-02T14:00:00Z")]);
}
