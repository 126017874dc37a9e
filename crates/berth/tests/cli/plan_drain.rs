//! What `berth plan drain` says where the recorded cases and the random clusters do not reach.

use serde_json::{Value, json};

use crate::support::objects::{
    app, budget, list, merged, node, nodes, object, readiness, requesting, stored_pod, workload,
};
use crate::support::{Run, berth_on};

const A: &str = "node-a";
const B: &str = "node-b";

/// Drains `node-a`, beside `node-b`, in a cluster that has an unrelated budget.
fn drain(objects: &[Value], arguments: &[&str]) -> Run {
    let base = [nodes(&[A, B]), vec![budget("other", json!({"minAvailable": 1}))]].concat();
    berth_on(&list(&[&base, objects].concat()), &[&["plan", "drain", A], arguments].concat())
}

fn assert_says(objects: &[Value], status: i32, said: &str) {
    let run = drain(objects, &[]);
    assert!(
        run.status == status && run.stdout.contains(said),
        "expected {status} and {said:?}, got {}:\n{}{}",
        run.status,
        run.stdout,
        run.stderr
    );
}

fn web(pod: &Value, nodes: &[&str]) -> Vec<Value> {
    app("Deployment", "web", json!({}), pod, nodes)
}

/// The objects with some of their pods, which come first, made unready.
fn unready(mut objects: Vec<Value>, positions: &[usize]) -> Vec<Value> {
    positions
        .iter()
        .for_each(|position| objects[*position]["status"]["conditions"] = readiness(false)["conditions"].take());
    objects
}

#[test]
fn the_traps_of_budgets() {
    let with = |objects: Vec<Value>, spec: Value| [objects, vec![budget("web", spec)]].concat();
    let (lone, one) = (unready(web(&json!({}), &[A]), &[0]), json!({"maxUnavailable": 1}));
    assert_says(&with(lone.clone(), one.clone()), 1, "has no ready pod, and then protects even unready ones");
    assert_says(
        &with(lone, json!({"maxUnavailable": 1, "unhealthyPodEvictionPolicy": "AlwaysAllow"})),
        0,
        "would drain",
    );
    assert_says(&with(unready(web(&json!({}), &[A, B, B]), &[1]), one.clone()), 1, "and 2 are ready; web-1 is not");
    assert_says(
        &with(unready(web(&json!({}), &[A, A, B]), &[1]), one.clone()),
        0,
        "do not get ready either, default/web-0 will block",
    );
    assert_says(
        &with(vec![stored_pod("web", json!({"nodeName": A}), readiness(true))], one),
        1,
        "no controller with replicas to count",
    );
    assert_says(&with(web(&json!({}), &[A, B]), json!({})), 1, "sets neither minAvailable nor maxUnavailable");

    let everything = |version| {
        merged(
            budget("all", json!({"maxUnavailable": 0, "selector": {"matchLabels": null}})),
            json!({"apiVersion": version}),
        )
    };
    assert_says(&[web(&json!({}), &[A]), vec![everything("policy/v1")]].concat(), 1, "budget all needs 1 ready pod");
    assert_says(&[web(&json!({}), &[A]), vec![everything("policy/v1beta1")]].concat(), 0, "would drain");
}

#[test]
fn a_custom_controller_takes_its_scale_from_the_budget() {
    let pods = of_operator("db", &json!({}), &[A, B]);
    let with_scale = |scale: u32| {
        [
            pods.clone(),
            vec![merged(budget("db", json!({"maxUnavailable": 1})), json!({"status": {"expectedPods": scale}}))],
        ]
        .concat()
    };
    assert_says(&with_scale(2), 0, "The scale for budget default/db is taken from its status");
    assert_says(&with_scale(3), 1, "(maxUnavailable 1 of 3), and 2 are ready");
}

#[test]
fn replacements_come_from_the_template_and_keep_injected_sidecars() {
    let mut grown = app("ReplicaSet", "web", json!({}), &requesting("1"), &[A]);
    grown[1]["spec"]["template"]["spec"] = requesting("5");
    assert_says(&grown, 1, "default/web-0 is stranded: it needs 5 CPU");

    let mut injected = app("ReplicaSet", "web", json!({}), &requesting("3"), &[A]);
    injected[0]["spec"]["initContainers"] =
        json!([{"name": "proxy", "restartPolicy": "Always", "resources": {"requests": {"cpu": "2"}}}]);
    assert_says(&injected, 1, "default/web-0 is stranded: it needs 5 CPU");
}

#[test]
fn pods_that_return_block_and_the_run_still_ends() {
    let tolerant = json!({"tolerations": [{"operator": "Exists"}]});
    let busy = app("Deployment", "busy", json!({}), &requesting("3"), &[B]);
    let kind = |objects: &[Value]| drain(objects, &["-o", "json"]).json()["blockers"][0]["kind"].take();
    assert_eq!(kind(&[web(&tolerant, &[A]), busy].concat()), "returns");
    assert_eq!(kind(&web(&tolerant, &[A])), "mayReturn");
    assert_says(
        &app("StatefulSet", "db", json!({}), &json!({"nodeName": A}), &[A]),
        1,
        "its template has nodeName: node-a",
    );
    assert_says(&web(&json!({"tolerations": [{"operator": "Exists", "effect": "NoExecute"}]}), &[A]), 0, "would drain");
}

#[test]
fn pods_that_never_end_block() {
    let held = |finalizer| {
        let mut objects = web(&json!({}), &[A]);
        objects[0]["metadata"]["finalizers"] = json!([finalizer]);
        objects
    };
    assert_says(&held("example.com/hold"), 1, "its finalizer example.com/hold keeps it terminating");
    assert_says(&held("batch.kubernetes.io/job-tracking"), 0, "would drain");
    assert_says(
        &[web(&json!({}), &[A]), vec![node(A, json!({"status": readiness(false)}))]].concat(),
        1,
        "node-a is not ready, so no kubelet",
    );
}

#[test]
fn losses_outages_and_preemption_are_told() {
    let scratch =
        json!({"volumes": [{"name": "cache", "emptyDir": {}}, {"name": "logs", "hostPath": {"path": "/var/log"}}]});
    let slow = json!({"terminationGracePeriodSeconds": 300, "containers": [{"name": "main", "readinessProbe": {"initialDelaySeconds": 60}}]});
    let objects = [
        vec![stored_pod("debug", json!({"nodeName": A}), readiness(true))],
        web(&scratch, &[A, B]),
        app("StatefulSet", "db", json!({}), &slow, &[A]),
        app("Job", "migrate", json!({"backoffLimit": 0}), &json!({}), &[A]),
        app("Job", "report", json!({}), &json!({}), &[A]),
        app(
            "Deployment",
            "urgent",
            json!({}),
            &merged(requesting("3"), json!({"priorityClassName": "system-cluster-critical"})),
            &[A],
        ),
        app("Deployment", "batch", json!({}), &requesting("3"), &[B]),
    ];
    insta::assert_snapshot!(drain(&objects.concat(), &[]).stdout);
}

#[test]
fn an_ordered_stateful_set_waits_for_its_earlier_replicas() {
    let set =
        |policy| unready(app("StatefulSet", "db", json!({"podManagementPolicy": policy}), &json!({}), &[B, A]), &[0]);
    assert_says(
        &set("OrderedReady"),
        1,
        "default/db-1 is stranded: its StatefulSet starts replicas in order, and db-0 is not ready",
    );
    assert_says(&set("Parallel"), 0, "default/db-1: node-a to node-b");
}

#[test]
fn a_packing_that_depends_on_chance_is_no_all_clear() {
    // The large pod fits only on node-b, which the small one also prefers.
    let objects = [
        vec![node("node-c", json!({"status": {"capacity": {"cpu": "1500m"}}}))],
        app("Deployment", "large", json!({}), &requesting("3500m"), &[A]),
        app("Deployment", "small", json!({}), &requesting("1"), &[A]),
    ];
    let answer = drain(&objects.concat(), &["-o", "json"]).json();
    assert_eq!((&answer["stranded"], &answer["dependsOnOrder"]), (&json!(["default/large-0"]), &json!(true)));
}

#[test]
fn manifests_without_a_status_are_rolled_out_first() {
    let manifests = |replicas: u32| {
        [
            workload("Deployment", "web", json!({"replicas": replicas}), json!({})),
            budget("web", json!({"minAvailable": 1})),
        ]
    };
    assert_says(&manifests(1), 1, "budget web needs 1 ready pod (minAvailable 1 of 1)");
    assert_says(&manifests(2), 0, "would drain");
    assert_says(&[web(&json!({}), &[A]), manifests(2).to_vec()].concat(), 0, "would drain");
}

#[test]
fn a_dump_that_lacks_kinds_gives_no_plain_all_clear() {
    let run = |objects: &[Value]| {
        berth_on(&list(&[&nodes(&[A, B]), objects].concat()), &["plan", "drain", "-l", "kubernetes.io/hostname=node-a"])
    };
    let without_budgets = run(&web(&json!({}), &[A]));
    assert!(
        without_budgets.stdout.lines().next().unwrap().contains("if the cluster has no PodDisruptionBudgets"),
        "{}",
        without_budgets.stdout
    );
    let without_owners = run(&web(&json!({}), &[A])[..1]);
    assert!(
        without_owners.status == 2 && without_owners.stdout.contains("The input lacks ReplicaSet web-abc"),
        "{}",
        without_owners.stdout
    );
    assert_eq!(run(&[]).status, 2);
}

#[test]
fn unknown_nodes_are_errors() {
    for (arguments, said) in
        [(&["node-aa"][..], "no node named node-aa; did you mean node-a"), (&["-l", "a=b"], "no node has a=b")]
    {
        let run = berth_on(&list(&nodes(&[A])), &[&["plan", "drain"], arguments].concat());
        assert!(run.status == 2 && run.stderr.contains(said), "{}", run.stderr);
    }
}

#[test]
fn a_pod_that_is_already_waiting_takes_the_room_that_frees_up() {
    let leaving = merged(
        stored_pod("old", merged(requesting("3"), json!({"nodeName": B})), json!({})),
        json!({"metadata": {"deletionTimestamp": "2025-01-01T00:00:00Z"}}),
    );
    let waiting = stored_pod("early", requesting("3"), json!({}));
    assert_says(&[web(&requesting("2"), &[A]), vec![leaving.clone()]].concat(), 0, "default/web-0: node-a to node-b");
    assert_says(&[web(&requesting("2"), &[A]), vec![leaving, waiting]].concat(), 1, "default/web-0 would be stranded");
}

#[test]
fn an_eviction_fails_a_job_as_its_policy_says() {
    let on_disruption =
        |action| json!({"rules": [{"action": action, "onPodConditions": [{"type": "DisruptionTarget"}]}]});
    let on_code = |action, codes| json!({"action": action, "onExitCodes": codes});
    let ignored = json!({"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget"}]});
    let fails = |operator, code| on_code("FailJob", json!({"operator": operator, "values": [code]}));
    let ignores = |codes: &[i32]| on_code("Ignore", json!({"operator": "In", "values": codes}));
    let policy = |limit, rules: &[Value]| json!({"backoffLimit": limit, "podFailurePolicy": {"rules": rules}});
    let of_init = on_code("FailJob", json!({"containerName": "init", "operator": "In", "values": [137]}));
    for (spec, pods, lost) in [
        (policy(6, &[fails("NotIn", 42), ignored.clone()]), 1, 1),
        (policy(6, &[ignored.clone(), fails("NotIn", 42)]), 1, 0),
        (policy(6, &[fails("In", 137)]), 1, 1),
        (policy(6, &[fails("In", 143)]), 1, 1),
        (policy(6, &[fails("In", 42)]), 1, 0),
        (policy(6, &[of_init]), 1, 0),
        (policy(0, &[ignores(&[137, 143])]), 1, 0),
        (policy(0, &[ignores(&[137])]), 1, 1),
        (json!({"podFailurePolicy": on_disruption("FailJob")}), 1, 1),
        (json!({"backoffLimit": 0, "podFailurePolicy": on_disruption("Ignore")}), 1, 0),
        (json!({"backoffLimitPerIndex": 0}), 2, 2),
        (json!({"backoffLimitPerIndex": 1}), 7, 0),
        (json!({}), 6, 0),
        (json!({}), 7, 7),
    ] {
        let answer = drain(&app("Job", "job", spec.clone(), &json!({}), &vec![A; pods]), &["-o", "json"]).json();
        assert_eq!(["lost", "moves"].map(|key| answer[key].as_array().unwrap().len()), [lost, pods - lost], "{spec}");
    }
}

/// The lines of the remedy whose summary starts so.
fn commands_of(objects: &[Value], start: &str) -> Value {
    let remedies = drain(objects, &["-o", "json"]).json()["remedies"].take();
    let is_it = |remedy: &&Value| remedy["summary"].as_str().unwrap().starts_with(start);
    remedies.as_array().unwrap().iter().find(is_it).unwrap_or_else(|| panic!("{remedies:#}"))["commands"].clone()
}

#[test]
fn a_remedy_does_not_wait_for_a_pod_that_stays_unready() {
    let guarded = |pods| [pods, vec![budget("web", json!({"minAvailable": 2}))]].concat();
    let healthy = commands_of(&guarded(web(&json!({}), &[A, B])), "scale");
    assert_eq!(healthy[1], "kubectl -n default rollout status deploy/web");
    let ailing = commands_of(&guarded(unready(web(&json!({}), &[A, B]), &[1])), "scale");
    assert_eq!(
        ailing[1],
        "kubectl -n default wait deploy/web '--for=jsonpath={.status.readyReplicas}=3' --timeout=10m"
    );
}

#[test]
fn the_budget_that_outlasts_an_overlap_is_counted_again() {
    let first = budget("web", json!({"maxUnavailable": 1}));
    let second = merged(first.clone(), json!({"metadata": {"name": "web-too"}}));
    let commands = commands_of(&[web(&json!({}), &[A, B]), vec![first, second]].concat(), "delete budget web");
    assert_eq!(commands[0], "kubectl -n default delete pdb/web");
    assert!(commands[1].as_str().unwrap().starts_with("kubectl -n default annotate pdb/web-too"), "{commands}");
}

/// Only a sample of the feasible nodes is scored, but the search for them must pass every node.
#[test]
fn the_only_node_with_room_is_found_among_many() {
    let small = |number| node(&format!("small-{number}"), json!({"status": {"allocatable": {"cpu": "100m"}}}));
    let cluster = [(0..300).map(small).collect(), web(&requesting("500m"), &[A; 8])].concat();
    let answer = drain(&cluster, &["-o", "json"]).json();
    assert_eq!(answer["moves"].as_array().unwrap().iter().filter(|moved| moved["to"] == B).count(), 8);
}

#[test]
fn a_pod_takes_the_one_node_that_it_prefers_among_many() {
    let preference =
        json!({"weight": 100, "preference": {"matchExpressions": [{"key": "pool", "operator": "Exists"}]}});
    let prefers =
        json!({"affinity": {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [preference]}}});
    let plain = (0..1100).map(|number| node(&format!("n{number}"), json!({})));
    let special = node("special", json!({"metadata": {"labels": {"pool": "x"}}}));
    let cluster = [plain.chain([special]).collect(), web(&prefers, &[A])].concat();
    assert_eq!(drain(&cluster, &["-o", "json"]).json()["moves"][0]["to"], "special");
}

#[test]
fn a_waiting_pod_preempts_although_its_twin_is_still_waiting_for_a_victim() {
    let held = json!({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z", "finalizers": ["example.com/hold"]}});
    let ending = merged(
        stored_pod("ending", merged(requesting("4"), json!({"nodeName": "node-c", "priority": -1})), json!({})),
        held,
    );
    let urgent = app("Deployment", "urgent", json!({}), &merged(requesting("4"), json!({"priority": 10})), &["", ""]);
    let guard = budget("web", json!({"maxUnavailable": 1}));
    let cluster = [nodes(&["node-c"]), vec![ending, guard], urgent, web(&requesting("4"), &[A, B])].concat();
    // The victim on the other node has used up the budget.
    assert_eq!(drain(&cluster, &["-o", "json"]).json()["blockingPods"], json!(["default/web-0"]));
}

#[test]
fn a_group_can_be_named_by_any_label() {
    let cluster =
        [vec![node(A, json!({"metadata": {"labels": {"pool": "x"}}}))], nodes(&[B]), web(&json!({}), &[A])].concat();
    let arguments =
        ["plan", "drain", "--group", "x", "--group-label", "pool", "--max-unavailable", "150", "-o", "json"];
    assert_eq!(berth_on(&list(&cluster), &arguments).json()["nodes"], json!([A]));
}

/// The pods of an operator's custom resource, which is not itself in the input.
fn of_operator(name: &str, pod: &Value, nodes: &[&str]) -> Vec<Value> {
    let mut pods = app("Cluster", name, json!({}), pod, nodes);
    pods.pop();
    pods
}

#[test]
fn an_operators_sole_pod_is_an_outage_and_its_task_is_none() {
    let outages = |pods: Vec<Value>| drain(&pods, &["-o", "json"]).json()["outages"].take();
    assert_eq!(
        outages(of_operator("db", &json!({"restartPolicy": "Always"}), &[A])),
        json!([{"object": "Cluster/default/db", "replicas": 1, "seconds": 45}])
    );
    assert_eq!(outages(of_operator("db", &json!({}), &[A, B])), json!([]));
    assert_eq!(outages(of_operator("backup", &json!({"restartPolicy": "Never"}), &[A])), json!([]));
}

#[test]
fn a_node_that_a_remedy_adds_lacks_what_was_set_by_hand() {
    let remedies = |labelled: &[&str]| {
        let member = |name: &str| {
            let db = if labelled.contains(&name) { json!("yes") } else { Value::Null };
            node(name, json!({"metadata": {"labels": {"eks.amazonaws.com/nodegroup": "general", "db": db}}}))
        };
        let picky = merged(requesting("3"), json!({"nodeSelector": {"db": "yes"}}));
        let full = app("Deployment", "other", json!({}), &requesting("3"), &[B]);
        let answer = drain(&[vec![member(A), member(B)], web(&picky, &[A]), full].concat(), &["-o", "json"]).json();
        let summaries = answer["remedies"].as_array().unwrap().iter().map(|remedy| remedy["summary"].clone());
        summaries.collect::<Vec<_>>()
    };
    let add = json!("add 1 node to group general");
    assert!(remedies(&[A, B]).contains(&add));
    assert!(!remedies(&[A]).contains(&add));
}

#[test]
fn a_note_stays_a_note_beside_a_doubt() {
    let unready = vec![stored_pod("starting", json!({"nodeName": A}), readiness(false))];
    let gpu = web(&json!({"resourceClaims": [{"name": "gpu"}]}), &[A, B]);
    let objects = [unready, gpu].concat();
    assert_says(&objects, 2, "Incomplete: About default/web-0: It needs devices");
    assert_says(&objects, 2, "Note: default/starting");
}

fn autoscaler(metadata: &Value) -> Value {
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"});
    let spec = json!({"scaleTargetRef": target, "minReplicas": 1, "maxReplicas": 5});
    object("autoscaling/v2", "HorizontalPodAutoscaler", "web", json!({"metadata": metadata, "spec": spec}))
}

fn controlled_by(kind: &str) -> Value {
    json!({"ownerReferences": [{"apiVersion": "example.com/v1", "kind": kind, "name": "web", "controller": true}]})
}

#[test]
fn a_surge_does_not_trust_a_count_that_a_controller_owns() {
    let (lone, guard) = (web(&json!({}), &[A]), vec![budget("web", json!({"minAvailable": 1}))]);
    let by_user = [lone.clone(), vec![autoscaler(&json!({}))]].concat();
    assert_eq!(drain(&[by_user, guard.clone()].concat(), &["--surge"]).status, 0);

    let by_keda = [lone.clone(), vec![autoscaler(&controlled_by("ScaledObject"))]].concat();
    let by_operator = vec![lone[0].clone(), merged(lone[1].clone(), json!({"metadata": controlled_by("Shop")}))];
    for (objects, said) in [
        (&by_keda, "ScaledObject web owns HorizontalPodAutoscaler web, and would overwrite its count"),
        (&by_operator, "Shop web owns Deployment web, and would overwrite its count"),
    ] {
        let blocked = drain(&[objects.clone(), guard.clone()].concat(), &["--surge"]);
        assert!(blocked.status == 1 && blocked.stdout.contains(said), "{}", blocked.stdout);
        assert!(!blocked.stdout.contains("patch hpa") && !blocked.stdout.contains("replicas\":"), "{}", blocked.stdout);
        let down = drain(objects, &["--surge"]).stdout;
        assert!(down.contains("No ready replica:") && down.contains(said), "{down}");
    }
    let remedy = "in ScaledObject web, raise the minimum of Deployment web to 2 replicas";
    assert_eq!(commands_of(&[by_keda, guard].concat(), remedy), json!([]));
}

#[test]
fn a_surge_warns_of_whoever_tracks_the_count() {
    let lone = web(&json!({}), &[A]);
    let by_argo = json!({"annotations": {"argocd.argoproj.io/tracking-id": "shop:apps/Deployment:default/web"}});
    let by_flux = json!({"labels": {"kustomize.toolkit.fluxcd.io/name": "shop"}});
    let tracked = vec![lone[0].clone(), merged(lone[1].clone(), json!({"metadata": by_argo}))];
    for (objects, said) in [
        (tracked.clone(), "Argo CD tracks Deployment/default/web."),
        ([lone.clone(), vec![autoscaler(&by_flux)]].concat(), "Flux tracks HorizontalPodAutoscaler/default/web."),
    ] {
        let run = drain(&objects, &["--surge"]);
        assert!(run.status == 0 && run.stdout.contains(said), "{}", run.stdout);
    }
    assert!(!drain(&lone, &["--surge"]).stdout.contains("tracks"));
    assert!(!drain(&tracked, &[]).stdout.contains("tracks"));
}
