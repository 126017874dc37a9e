//! Answers by cause, and the bounds on the search for remedies.

use serde_json::{Value, json};

use crate::support::berth_on;
use crate::support::objects::{
    HOSTNAME, ZONE, app, budget, claim, claim_spec, list, local_class, local_volume, merged, mounting, node, object,
    one_per_node, pool_node, requesting, stored_pod,
};

const GROUP: &str = "eks.amazonaws.com/nodegroup";
const SCREEN: usize = 50;

fn group(name: &str, size: usize) -> Vec<Value> {
    let labels = |number: usize| json!({"metadata": {"labels": {GROUP: name, ZONE: format!("zone-{}", number % 2)}}});
    (0..size).map(|number| node(&format!("{name}-{number}"), labels(number))).collect()
}

fn sized(cpu: &str, spec: Value) -> Value {
    let resources = json!({"requests": {"cpu": cpu, "memory": "64Mi"}, "limits": {"cpu": cpu, "memory": "64Mi"}});
    merged(json!({"containers": [{"name": "main", "image": "main", "resources": resources}]}), spec)
}

fn deployment(name: &str, spec: &Value, nodes: &[&str]) -> Vec<Value> {
    app("Deployment", name, json!({}), spec, nodes)
}

fn in_namespace(name: &str, objects: Vec<Value>) -> Vec<Value> {
    objects.into_iter().map(|object| merged(object, json!({"metadata": {"namespace": name}}))).collect()
}

/// Twenty nodes. Five things are in the way of emptying the group `old`, and five workloads wait for a node.
fn troubled() -> Vec<Value> {
    let small = &sized("100m", json!({}));
    let team =
        |name: &str, team: &str| object("v1", "Namespace", name, json!({"metadata": {"labels": {"team": team}}}));
    let of_helm = json!({"metadata": {"labels": {"app.kubernetes.io/managed-by": "Helm"}}});
    let shop = [
        app("StatefulSet", "queue", json!({}), small, &["old-0", "old-1", "old-2", "old-3"]),
        vec![merged(budget("queue", json!({"minAvailable": "80%"})), of_helm)],
        deployment("cart", small, &["old-4"]),
        vec![budget("cart", json!({"minAvailable": 1}))],
        deployment("search", &sized("5", json!({})), &["", "", ""]),
        deployment("mailer", &sized("100m", json!({"nodeSelector": {GROUP: "nwe"}})), &["", ""]),
    ];
    let ops = [
        deployment("dns", small, &["old-5", "new-0"]),
        vec![budget("dns", json!({"maxUnavailable": 1}))],
        vec![merged(budget("dns", json!({"maxUnavailable": 1})), json!({"metadata": {"name": "core"}}))],
        deployment("backup", &sized("100m", json!({"nodeSelector": {HOSTNAME: "old-6"}})), &["old-6"]),
        deployment("relay", &sized("100m", json!({"tolerations": [{"operator": "Exists"}]})), &["old-7"]),
        deployment("trainer", &sized("100m", json!({"nodeSelector": {"gpu": "yes"}})), &[""]),
        deployment("report", &sized("100m", json!({"schedulingGates": [{"name": "approval"}]})), &[""]),
        deployment("indexer", &sized("4500m", json!({})), &[""]),
    ];
    let calm = (0..10).flat_map(|number| {
        deployment(&format!("web{number}"), small, &[&format!("old-{number}"), &format!("new-{number}")])
    });
    let namespaces = vec![team("shop", "sales"), team("ops", "platform")];
    let apps = [in_namespace("shop", shop.concat()), in_namespace("ops", ops.concat()), calm.collect()];
    [group("old", 10), group("new", 10), namespaces, apps.concat()].concat()
}

fn texts(values: &Value, key: &str) -> Vec<String> {
    values.as_array().unwrap().iter().map(|value| value[key].as_str().unwrap_or("null").to_owned()).collect()
}

#[test]
fn five_troubles_fit_one_screen_and_the_gravest_comes_first() {
    let mut pages = Vec::new();
    for (question, first) in [
        (&["plan", "drain", "--group", "old"][..], "pdb/queue"),
        (&["plan", "upgrade", "old"], "pdb/queue"),
        (&["why", "-A"], "deploy/search"),
    ] {
        let run = berth_on(&list(&troubled()), question);
        assert!(run.status == 1 && run.stdout.lines().next().unwrap().contains(first), "{}", run.stdout);
        assert!(run.stdout.lines().count() <= SCREEN, "{}", run.stdout);
        pages.push(run.stdout);
    }
    insta::assert_snapshot!(pages.join("\n"));
}

#[test]
fn each_cause_has_its_own_remedies_and_all_have_one_together() {
    let answer = berth_on(&list(&troubled()), &["plan", "drain", "--group", "old", "-o", "json"]).json();
    let causes = &answer["causes"];
    assert_eq!(texts(causes, "kind"), ["budget", "budget", "returns", "budget", "notPlaced"]);
    assert_eq!(causes[0]["object"], "PodDisruptionBudget/shop/queue");
    assert_eq!(causes[0]["pods"].as_array().unwrap().len(), 4);
    assert!(causes[0]["remedies"][0]["givesUp"].to_string().contains("Helm"));
    let together = answer["remedies"][0]["commands"].as_array().unwrap();
    for cause in causes.as_array().unwrap() {
        let own = cause["remedies"][0]["commands"].as_array().unwrap();
        assert!(!own.is_empty() && own.iter().all(|command| together.contains(command)), "{cause}");
    }
    assert_eq!((&answer["group"], &answer["searchCutShort"]), (&json!("old"), &json!(false)));
}

#[test]
fn without_remedies_the_verdict_and_the_causes_are_the_same() {
    for question in [&["plan", "drain", "--group", "old"][..], &["plan", "outage", "old-6"], &["why", "-A"]] {
        let ask = |flags: &[&str]| berth_on(&list(&troubled()), &[question, &["-o", "json"], flags].concat());
        let (with, without) = (ask(&[]), ask(&["--no-remedies"]));
        assert_eq!(with.status, without.status);
        assert_eq!(texts(&with.json()["causes"], "message"), texts(&without.json()["causes"], "message"));
        assert!(with.stdout.contains("givesUp") && !without.stdout.contains("givesUp"), "{question:?}");
    }
}

#[test]
fn causes_are_grouped_by_the_team_of_their_namespace() {
    for question in [&["plan", "upgrade", "old"][..], &["why", "-A"]] {
        let text = berth_on(&list(&troubled()), &[question, &["--team-label", "team"]].concat()).stdout;
        let (sales, platform) = text.split_once("Team sales:").unwrap().1.split_once("Team platform:").unwrap();
        assert!(!sales.contains("namespace ops") && !platform.contains("namespace shop"), "{text}");
    }
}

#[test]
fn a_slip_in_the_team_label_gets_a_warning() {
    let warning = |key| berth_on(&list(&troubled()), &["why", "-A", "--team-label", key]).stderr;
    assert!(warning("teams").contains("did you mean team?") && warning("team").is_empty());
}

#[test]
fn several_local_volumes_are_one_clause_and_bring_no_needless_part() {
    let nodes = ["db-0", "db-1", "db-2"];
    let template = json!({"volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": claim_spec(json!({}))}]});
    let mut objects = app("StatefulSet", "pg", template, &sized("2100m", json!({})), &nodes);
    for (number, node) in nodes.into_iter().enumerate() {
        let name = format!("data-pg-{number}");
        objects[number] = merged(objects[number].clone(), json!({"spec": mounting(&name)}));
        let bound = json!({"metadata": {"uid": name}, "status": {"phase": "Bound"}});
        objects.push(merged(claim(&name, json!({"volumeName": node})), bound.clone()));
        objects
            .push(merged(local_volume(node, node, json!({"claimRef": {"namespace": "default", "name": name}})), bound));
    }
    objects.extend([group("db", 3), vec![local_class(), budget("pg", json!({"maxUnavailable": 1}))]].concat());
    let answer = berth_on(&list(&objects), &["plan", "upgrade", "db", "-o", "json"]).json();
    assert_eq!(
        answer["groups"][0]["remedies"][0]["summary"],
        "move the data of claim data-pg-0 to a volume that another node reaches (likewise claims data-pg-1 and data-pg-2)"
    );
}

#[test]
fn the_cordon_is_no_cause_and_the_group_that_goes_gets_no_node() {
    let tainted = json!({"spec": {"taints": [{"key": "arch", "value": "arm64", "effect": "NoSchedule"}]}});
    let green = merged(group("green", 1).remove(0), tainted);
    let objects = [group("blue", 1), vec![green], deployment("web", &requesting("100m"), &["blue-0"])].concat();
    let text = berth_on(&list(&objects), &["plan", "drain", "blue-0"]).stdout;
    assert!(
        text.contains("does not tolerate the taint arch=arm64") && text.contains("tolerate the taint arch"),
        "{text}"
    );
    assert!(!text.contains("cordoned") && !text.contains("group blue"), "{text}");
}

#[test]
fn workloads_that_only_lack_room_have_one_cause() {
    let apps = (0..8).flat_map(|number| {
        deployment(&format!("app{number}"), &requesting("1900m"), &[&format!("general-{}", number / 2)])
    });
    let objects = [group("general", 4), apps.collect()].concat();
    let answer = berth_on(&list(&objects), &["plan", "drain", "general-0", "general-1", "-o", "json"]).json();
    assert_eq!(texts(&answer["causes"], "kind"), ["room"]);
    assert!(answer["remedies"][0]["summary"].as_str().unwrap().starts_with("add 2 nodes to group general"), "{answer}");
}

#[test]
fn a_budget_that_a_stranded_pod_has_used_up_is_no_cause() {
    let broker = deployment("broker", &one_per_node("broker"), &["general-0", "general-1", "general-2"]);
    let objects = [group("general", 3), broker, vec![budget("broker", json!({"maxUnavailable": 1}))]].concat();
    let answer = berth_on(&list(&objects), &["plan", "drain", "general-0", "general-1", "-o", "json"]).json();
    assert_eq!(texts(&answer["causes"], "object"), ["Deployment/default/broker"]);
    assert_eq!(answer["causes"][0]["pods"], json!(["default/broker-0", "default/broker-1"]));
}

#[test]
fn no_remedy_undoes_its_own_part() {
    let ported =
        json!({"containers": [{"name": "main", "image": "main", "ports": [{"containerPort": 80, "hostPort": 8080}]}]});
    let objects = [group("general", 2), deployment("gateway", &ported, &["general-0", "general-1", ""])].concat();
    let summaries =
        texts(&berth_on(&list(&objects), &["why", "-o", "json"]).json()["causes"][0]["remedies"], "summary");
    assert!(summaries.contains(&"remove host port 8080".into()), "{summaries:?}");
    assert!(summaries.iter().all(|summary| summary.matches("host port").count() < 2), "{summaries:?}");
}

#[test]
fn the_victims_of_a_pod_that_waited_before_are_not_charged_to_the_drain() {
    let urgent = stored_pod("urgent", merged(requesting("4"), json!({"priority": 1000})), json!({}));
    let apps = [deployment("victim", &requesting("3"), &["general-1"]), deployment("web", &json!({}), &["general-0"])];
    let run =
        berth_on(&list(&[group("general", 2), apps.concat(), vec![urgent]].concat()), &["plan", "drain", "general-0"]);
    assert!(run.status == 0 && !run.stdout.contains("victim"), "{}", run.stdout);
}

#[test]
fn a_pod_that_routing_keeps_in_its_pool_says_so() {
    let term = json!({"matchExpressions": [{"key": "pool-type", "operator": "In", "values": ["unset-resource"]}]});
    let required = json!({"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}});
    let routed = json!({"affinity": {"nodeAffinity": required}, "tolerations": [{"key": "resource-unset", "operator": "Exists"}]});
    let marks = json!({"berth/added": "toleration,term-0", "berth/missing-resources": "main: requests.cpu"});
    let mut web = deployment("web", &json!({}), &["pool"]);
    web[0] = merged(web[0].clone(), json!({"metadata": {"annotations": marks}, "spec": routed}));
    let text =
        berth_on(&list(&[group("general", 1), vec![pool_node("pool")], web].concat()), &["plan", "drain", "pool"])
            .stdout;
    assert!(
        text.contains("berth's routing keeps it in the pool, since it lacks resources (main: requests.cpu)"),
        "{text}"
    );
}

#[test]
fn a_search_that_is_cut_short_says_so_and_gives_the_same_bytes_each_time() {
    let apps = (0..12).flat_map(|number| {
        let name = format!("app{number}");
        [deployment(&name, &json!({}), &["general-0"]), vec![budget(&name, json!({"minAvailable": 1}))]].concat()
    });
    let input = list(&[group("general", 2), apps.collect()].concat());
    let [first, second] = [(); 2].map(|()| berth_on(&input, &["plan", "drain", "general-0", "-o", "json"]));
    assert_eq!(first.stdout, second.stdout);
    let answer = first.json();
    assert!(answer["searchCutShort"] == true && answer["blockingPods"].as_array().unwrap().len() == 12);
    assert_eq!(answer["causes"][11]["remedies"][0]["summary"], "scale Deployment app9 from 1 to 2 replicas");
}

#[test]
fn a_long_check_ends_with_its_errors_and_a_count_by_rule() {
    let unlimited = sized("100m", json!({}));
    let unlimited =
        json!({"containers": [merged(unlimited["containers"][0].clone(), json!({"resources": {"limits": null}}))]});
    let apps = (0..12).flat_map(|number| deployment(&format!("app{number}"), &unlimited, &["general-0"]));
    let objects = [group("general", 2), vec![budget("app0", json!({"maxUnavailable": 0}))], apps.collect()].concat();
    let text = berth_on(&list(&objects), &["check"]).stdout;
    assert!(text.matches("note[").count() == 1 && !text.contains("routing"), "{text}");
    assert!(text.find("note[") < text.find("error[") && text.contains("resources-missing: 12 notes"), "{text}");
    assert_eq!(berth_on(&list(&objects), &["check", "--all"]).stdout.matches("note[").count(), 12);
}

#[test]
fn an_accepted_budget_does_not_hide_that_its_pod_is_stranded() {
    let pinned = deployment("web", &json!({"nodeSelector": {HOSTNAME: "general-0"}}), &["general-0"]);
    let objects = [group("general", 2), pinned, vec![budget("web", json!({"minAvailable": 1}))]].concat();
    let run = berth_on(&list(&objects), &["plan", "drain", "general-0", "--accept", "pdb/web", "-o", "json"]);
    assert_eq!((run.status, &run.json()["stranded"]), (1, &json!(["default/web-0"])));
}
