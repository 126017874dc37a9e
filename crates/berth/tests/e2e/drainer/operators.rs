//! Drains of the pods of custom controllers, with stand-ins for those controllers.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use berth_lab::{Api, ControlPlane, Database, Kubelet, Options, Tally, wait_until};
use serde_json::{Value, json};

use super::site::Site;
use crate::berth_live;
use crate::support::objects::{budget, merged, workload};

#[test]
fn a_drain_makes_way_for_operators_and_for_what_is_accepted() {
    let plane = &ControlPlane::start(&Options::default()).unwrap();
    let _kubelet = Kubelet::start(&plane.api);
    plane.define_kind(Database::API_VERSION, "Cluster", "Namespaced").unwrap();
    plane.define_kind("argoproj.io/v1alpha1", "Rollout", "Namespaced").unwrap();
    thread::scope(|scope| {
        scope.spawn(|| databases_switch_over(plane, "three", &[&[0, 1, 2]]));
        // No order of the nodes will do here, since each has a primary.
        scope.spawn(|| databases_switch_over(plane, "crossed", &[&[0, 1], &[1, 0]]));
        scope.spawn(|| a_rollout_gets_a_further_replica(plane));
        scope.spawn(|| accepted_troubles_are_passed_and_a_budget_is_not(plane));
    });
}

fn await_ready(site: &Site<'_>, pods: usize) -> Tally {
    let is_ready = |pod: &&Value| pod["status"]["containerStatuses"][0]["ready"] == true;
    wait_until("the pods", || Ok(site.list("v1", "Pod").iter().filter(is_ready).count() == pods)).unwrap();
    Tally::start(&site.plane.api, &site.name).unwrap()
}

/// Each database has its instances on the old nodes of these numbers, the primary first.
fn databases_switch_over(plane: &ControlPlane, name: &str, layouts: &[&[usize]]) {
    let site = Site::new(plane, name, layouts[0].len());
    let start = |(number, layout): (usize, &&[usize])| {
        let nodes: Vec<_> = layout.iter().map(|node| format!("{name}-old-{node:02}")).collect();
        let nodes: Vec<_> = nodes.iter().map(String::as_str).collect();
        let apart = json!({"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"app": format!("db{number}")}}});
        let spec = site.pod_spec(
            json!({"volumes": [{"name": "scratch-data", "emptyDir": {}}], "affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [apart]}}}),
        );
        Database::start(&plane.api, name, &format!("db{number}"), spec, &nodes).unwrap()
    };
    let databases: Vec<_> = layouts.iter().enumerate().map(start).collect();
    site.add_nodes("new", 3);
    let tally = await_ready(&site, layouts.concat().len());

    let check = berth_live(plane, &["check", "-n", name, "--rule=budget-blocks-eviction"], "");
    assert_eq!(check.status, 0, "{}", check.stdout);
    let plan = berth_live(plane, &["plan", "drain", "--group", name], "");
    assert!(plan.status == 1 && plan.stdout.contains("Use `berth drain`"), "{}", plan.stdout);
    let drain = site.drain(&["--yes"]);
    assert_eq!((drain.status, site.pods_on("old")), (0, 0), "{}{}", drain.stdout, drain.stderr);
    let has_waited = drain.stderr.contains("waiting for a switchover that");
    assert_eq!(has_waited, layouts.len() > 1, "{}", drain.stderr);
    let fewest = tally.finish().unwrap();
    assert!(fewest.values().all(|least| *least == layouts[0].len() - 1), "{name}: {fewest:?}\n{}", drain.stderr);
    assert!(databases.into_iter().all(|database| database.finish().unwrap()), "{name}: {}", drain.stderr);
}

fn a_rollout_gets_a_further_replica(plane: &ControlPlane) {
    let site = Site::new(plane, "rollout", 1);
    let mut set = workload("ReplicaSet", "web", json!({"replicas": 1}), site.pod_spec(json!({})));
    let rollout = site.create(merged(set.clone(), json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout"})));
    let owner = json!({"apiVersion": rollout["apiVersion"], "kind": "Rollout", "name": "web", "uid": rollout["metadata"]["uid"], "controller": true});
    set["metadata"]["ownerReferences"] = json!([owner]);
    set["spec"]["template"]["metadata"]["labels"]["rollouts-pod-template-hash"] = "abc".into();
    let (rollout, set) = (Api::path_of(&rollout), Api::path_of(&site.create(set)));
    site.create(budget("web", json!({"minAvailable": 1})));
    let tally = await_ready(&site, 1);
    site.add_nodes("new", 1);

    let is_over = AtomicBool::new(false);
    let drain = thread::scope(|scope| {
        scope.spawn(|| {
            while !is_over.load(Ordering::Relaxed) {
                let replicas = &plane.api.get(&rollout).unwrap()["spec"]["replicas"];
                plane.api.patch(&set, &json!({"spec": {"replicas": replicas}})).unwrap();
                thread::sleep(Duration::from_millis(200));
            }
        });
        let drain = site.drain(&["--yes", "--surge"]);
        is_over.store(true, Ordering::Relaxed);
        drain
    });
    assert_eq!((drain.status, site.pods_on("old")), (0, 0), "{}{}", drain.stdout, drain.stderr);
    let after = plane.api.get(&rollout).unwrap();
    assert!(after["spec"]["replicas"] == 1 && after["metadata"].get("labels").is_none(), "{after}");
    assert_eq!(tally.finish().unwrap()["web"], 1);
}

fn accepted_troubles_are_passed_and_a_budget_is_not(plane: &ControlPlane) {
    let site = Site::new(plane, "accept", 1);
    let pinned = json!({"nodeSelector": {"kubernetes.io/hostname": "accept-old-00"}});
    site.app("Deployment", "pinned", 1, pinned.clone(), Value::Null);
    site.app(
        "Deployment",
        "tolerant",
        1,
        merged(pinned, json!({"tolerations": [{"operator": "Exists"}]})),
        Value::Null,
    );
    await_ready(&site, 2);
    site.add_nodes("new", 1);
    let both = ["--yes", "--accept=deploy/accept/pinned", "--accept=deploy/accept/tolerant"];
    assert_eq!((site.drain(&both[..2]).status, site.cordoned().len()), (1, 0));
    let drain = site.drain(&both);
    assert_eq!((drain.status, site.cordoned().len()), (0, 1), "{}{}", drain.stdout, drain.stderr);

    let site = Site::new(plane, "guarded", 1);
    site.app("Deployment", "guarded", 1, json!({}), json!({"minAvailable": 1}));
    let tally = site.settle();
    site.add_nodes("new", 1);
    let drain = site.drain(&["--yes", "--accept=pdb/guarded/guarded", "--stall-timeout=3s"]);
    assert!(
        drain.status == 1 && format!("{}{}", drain.stdout, drain.stderr).contains("nothing has moved"),
        "{}",
        drain.stderr
    );
    assert_eq!((tally.finish().unwrap()["guarded"], site.pods_on("old")), (1, 1));
}
