//! One promise of `berth drain` in each test.

use std::sync::atomic::{AtomicU16, Ordering};
use std::sync::{Arc, Mutex, Weak, mpsc};
use std::thread;
use std::time::Duration;

use berth_lab::tls::Certificate;
use berth_lab::webhook::registration;
use berth_lab::{ControlPlane, Kubelet, Options, Process, Server, text, wait_until};
use serde_json::{Value, json};

use super::site::Site;
use crate::support::objects::{pod, workload};

fn wait_for_line(drain: &mut Process, line: &str) {
    wait_until(line, || drain.check().map(|()| drain.log().contains(line))).unwrap();
}

struct Lab {
    _kubelet: Kubelet,
    plane: ControlPlane,
}

/// The tests that run at the same time share a control plane. Most of their time is waiting, so `cargo xtask e2e` runs
/// them all at once.
fn shared_lab() -> Arc<Lab> {
    static RUNNING: Mutex<Weak<Lab>> = Mutex::new(Weak::new());
    let mut running = RUNNING.lock().unwrap();
    if let Some(lab) = running.upgrade() {
        return lab;
    }
    let plane = ControlPlane::start(&Options::default()).unwrap();
    let lab = Arc::new(Lab { _kubelet: Kubelet::start(&plane.api), plane });
    *running = Arc::downgrade(&lab);
    lab
}

/// One old node with a sole replica under `minAvailable: 1`, and one new node of this sort.
fn sole_replica<'a>(plane: &'a ControlPlane, name: &str, sort: &str) -> (Site<'a>, String, berth_lab::Tally) {
    let site = Site::new(plane, name, 1);
    let path = site.app("Deployment", "web", 1, json!({}), json!({"minAvailable": 1}));
    let tally = site.settle();
    site.add_nodes(sort, 1);
    (site, path, tally)
}

#[test]
fn a_sole_replica_moves_with_surge_where_kubectl_hangs() {
    let plane = &shared_lab().plane;
    let (site, _, tally) = sole_replica(plane, "sole", "new");
    site.autoscale("web", 3);
    let (counts, refused) = (site.counts(), site.drain(&["--yes"]));
    assert!(refused.status == 1 && refused.stdout.contains("Scale Deployment web from 1 to 2"), "{}", refused.stdout);
    assert_eq!([site.drain(&["--surge"]).status, site.drain(&["--surge", "--dry-run=server"]).status], [2, 0]);
    assert!(site.cordoned().is_empty());
    assert!(
        plane
            .kubectl(&["drain", "sole-old-00", "--timeout=7s"])
            .unwrap_err()
            .to_string()
            .contains("global timeout reached")
    );
    plane.kubectl(&["uncordon", "sole-old-00"]).unwrap();

    let run = site.drain(&["--surge", "--yes", "--ignore-daemonsets", "-o", "json"]);
    let lines: Vec<Value> = run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let events: Vec<_> = lines.iter().map(|line| text(line, "/event")).filter(|event| *event != "waiting").collect();
    assert_eq!(
        events,
        ["plan", "cordoned", "draining", "surged", "evicted", "restored", "restored", "drained", "end"],
        "{}",
        run.stdout
    );
    site.settle().finish().unwrap();
    assert_eq!((run.status, tally.finish().unwrap()["web"], site.pods_on("old")), (0, 1, 0));
    assert_eq!((site.counts(), site.cordoned(), site.marked()), (counts, vec!["sole-old-00".into()], vec![]));
    assert!(plane.kubectl(&["describe", "node", "sole-old-00"]).unwrap().contains("BerthDrained"));
}

#[test]
fn nothing_is_destroyed_without_its_flag() {
    let plane = &shared_lab().plane;
    let site = Site::new(plane, "flags", 1);
    site.create(pod("bare", site.pod_spec(json!({}))));
    site.app("Deployment", "cache", 1, json!({"volumes": [{"name": "scratch", "emptyDir": {}}]}), Value::Null);
    site.settle().finish().unwrap();
    site.add_nodes("new", 1);
    for (given, needed) in
        [("--force", "--delete-emptydir-data allows"), ("--delete-emptydir-data=true", "--force allows")]
    {
        let run = site.drain(&["--yes", "--ignore-plan", given]);
        assert!(run.status == 1 && run.stderr.contains(needed) && site.cordoned().is_empty(), "{}", run.stderr);
    }
    assert_eq!(
        (site.drain(&["--yes", "--force", "--delete-emptydir-data", "--grace-period=1"]).status, site.pods_on("old")),
        (0, 0)
    );
}

#[test]
fn a_returning_pod_is_named_and_only_own_cordons_are_lifted() {
    let plane = &shared_lab().plane;
    let site = Site::new(plane, "returns", 3);
    site.app(
        "Deployment",
        "web",
        1,
        json!({"tolerations": [{"operator": "Exists"}], "nodeSelector": {"kubernetes.io/hostname": "returns-old-01"}}),
        Value::Null,
    );
    site.settle().finish().unwrap();
    plane.kubectl(&["cordon", "returns-old-02"]).unwrap();
    let run = site.drain(&["--yes", "--ignore-plan"]);
    assert!(run.status == 1 && run.stdout.contains("has come back to returns-old-01"), "{}{}", run.stdout, run.stderr);
    assert_eq!((site.cordoned(), site.marked()), (vec!["returns-old-00".into(), "returns-old-02".into()], vec![]));
}

#[test]
fn an_interruption_restores_counts_but_not_over_someone_else() {
    let plane = &shared_lab().plane;
    let (site, path, tally) = sole_replica(plane, "interrupted", "broken");
    for set_meanwhile in [None, Some(3)] {
        let mut drain = site.spawn_drain(&["--surge"]);
        wait_for_line(&mut drain, "to be ready on interrupted-broken-00");
        if let Some(count) = set_meanwhile {
            plane.api.patch(&path, &json!({"spec": {"replicas": count}})).unwrap();
        }
        drain.signal("INT").unwrap();
        assert_eq!(drain.wait().unwrap().code(), Some(1), "{}", drain.log());
        assert_eq!(
            (&site.counts()[&path], site.cordoned(), site.marked()),
            (&json!(set_meanwhile.unwrap_or(1)), vec![], vec![])
        );
    }
    assert_eq!(tally.finish().unwrap()["web"], 1);
}

#[test]
fn two_drains_of_a_node_do_not_both_proceed() {
    let plane = &shared_lab().plane;
    let (site, path, _) = sole_replica(plane, "rivals", "broken");
    let mut first = site.spawn_drain(&["--surge"]);
    wait_for_line(&mut first, "raised");
    for flag in ["--surge", "--undo"] {
        let second = site.drain(&["--yes", flag]);
        assert!(second.status == 2 && (second.stdout + &second.stderr).contains("another berth drain"));
    }
    assert_eq!((site.counts()[&path].clone(), site.cordoned().len()), (json!(2), 1));
    first.signal("TERM").unwrap();
    assert_eq!(first.wait().unwrap().code(), Some(1), "{}", first.log());
    assert_eq!((site.counts()[&path].clone(), site.cordoned(), site.marked()), (json!(1), vec![], vec![]));
}

#[test]
fn a_drain_that_times_out_takes_its_surge_back() {
    let plane = &shared_lab().plane;
    let (site, path, _) = sole_replica(plane, "late", "broken");
    let run = site.drain(&["--yes", "--surge", "--timeout=25s"]);
    assert!(run.status == 1 && run.stdout.contains("timed out after 25 seconds"), "{}{}", run.stdout, run.stderr);
    assert_eq!((site.counts()[&path].clone(), site.cordoned(), site.marked()), (json!(1), vec![], vec![]));
}

/// The role is the one in the manual.
#[test]
fn missing_rights_are_found_before_any_change() {
    let plane = &shared_lab().plane;
    let (site, ..) = sole_replica(plane, "rights", "new");
    site.autoscale("web", 3);
    let grant = |role: &str| {
        plane.apply(&crate::support::repository().join(format!("deploy/rbac/{role}.yaml"))).unwrap();
        plane
            .kubectl(&["create", "clusterrolebinding", role, &format!("--clusterrole=berth-{role}"), "--user=operator"])
            .unwrap();
    };
    let drain = || site.drain(&["--yes", "--surge", "--as=operator"]);
    grant("read");
    let lacks = "you lack the right to create pods/eviction in rights, get nodes,";
    wait_until("the first role", || Ok(drain().stderr.contains(lacks))).unwrap();
    assert!(site.cordoned().is_empty());
    grant("drain");
    wait_until("the second role", || Ok(plane.kubectl(&["auth", "can-i", "patch", "nodes", "--as=operator"]).is_ok()))
        .unwrap();
    let run = drain();
    assert!(run.status == 0 && !run.stderr.contains("warning"), "{}", run.stderr);
}

#[test]
fn finished_pods_are_cleared_on_request() {
    let plane = &shared_lab().plane;
    let site = Site::new(plane, "finished", 1);
    site.app("Deployment", "web", 2, json!({}), json!({"maxUnavailable": 1}));
    site.create(workload(
        "Job",
        "web",
        json!({}),
        site.pod_spec(json!({"containers": [{"name": "main", "image": "finishes"}]})),
    ));
    let tally = site.settle();
    site.add_nodes("new", 1);
    assert_eq!([site.drain(&["--yes"]).status, site.drain(&["--yes", "--delete-finished"]).status], [1, 0]);
    assert_eq!((site.pods_on("old"), tally.finish().unwrap()["web"]), (0, 1));
}

#[test]
fn a_selector_and_a_stuck_pod_are_left_as_kubectl_leaves_them() {
    let plane = &shared_lab().plane;
    let site = Site::new(plane, "partial", 1);
    site.app("Deployment", "other", 1, json!({}), json!({"minAvailable": 1}));
    let held = json!({"template": {"metadata": {"finalizers": ["example.com/hold"]}}});
    site.create(workload("Deployment", "held", held, site.pod_spec(json!({}))));
    site.settle().finish().unwrap();
    site.add_nodes("new", 1);
    let flags = ["--yes", "--pod-selector=app=held", "--grace-period=1", "--skip-wait-for-delete-timeout=2"];
    assert_eq!([site.drain(&flags[..3]).status, site.drain(&flags).status], [1, 0]);
    assert_eq!((site.pods_on("old"), site.pods_on("new")), (2, 1));
}

#[test]
fn replicas_without_a_budget_leave_one_after_another() {
    let plane = &shared_lab().plane;
    let site = Site::new(plane, "unguarded", 1);
    site.app("Deployment", "web", 3, json!({}), Value::Null);
    site.app("StatefulSet", "db", 2, json!({}), Value::Null);
    let tally = site.settle();
    site.add_nodes("new", 1);
    assert_eq!(site.drain(&["--yes"]).status, 0);
    assert!(tally.finish().unwrap().values().all(|least| *least == 1));
}

#[test]
fn a_pod_whose_sibling_is_not_replaced_stays() {
    let plane = &shared_lab().plane;
    let site = Site::new(plane, "refused", 1);
    site.app("Deployment", "web", 2, json!({}), Value::Null);
    let tally = site.settle();
    site.add_nodes("new", 1);
    // It lets dry runs pass, so that neither the rehearsal nor the probe foresees it.
    let policy = json!({
        "matchConstraints": {
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "refused"}},
            "resourceRules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}],
        },
        "validations": [{"expression": "has(request.dryRun) && request.dryRun"}],
    });
    let binding = json!({"policyName": "refused", "validationActions": ["Deny"]});
    for (kind, spec) in [("ValidatingAdmissionPolicy", policy), ("ValidatingAdmissionPolicyBinding", binding)] {
        let (version, metadata) = ("admissionregistration.k8s.io/v1", json!({"name": "refused"}));
        plane.api.create(&json!({"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec})).unwrap();
    }
    let trial = json!({
        "apiVersion": "v1", "kind": "Pod", "metadata": {"name": "trial", "namespace": "refused"},
        "spec": site.pod_spec(json!({"schedulerName": "none"})),
    });
    wait_until("the policy", || match plane.api.create(&trial) {
        Ok(admitted) => plane.api.purge(&admitted).map(|()| false),
        Err(refusal) => Ok(refusal.to_string().contains("ValidatingAdmissionPolicy")),
    })
    .unwrap();
    let run = site.drain(&["--yes", "--stall-timeout=25s"]);
    assert!(run.status == 1 && run.stdout.contains("its controller reports FailedCreate"), "{}", run.stdout);
    assert_eq!(tally.finish().unwrap()["web"], 1);
}

#[test]
fn a_resumed_drain_still_waits_for_the_replacement() {
    let plane = &shared_lab().plane;
    let site = Site::new(plane, "resumed", 1);
    site.app("Deployment", "web", 1, json!({}), Value::Null);
    site.settle().finish().unwrap();
    site.add_nodes("broken", 1);
    wait_for_line(&mut site.spawn_drain(&[]), "to be ready");
    let run = site.drain(&["--yes", "--stall-timeout=3s"]);
    assert!(run.status == 1 && run.stdout.contains("to be ready on resumed-broken-00"), "{}", run.stdout);
}

#[test]
fn a_surge_that_is_reverted_ends_the_drain() {
    let plane = &shared_lab().plane;
    let (site, path, _) = sole_replica(plane, "reverted", "broken");
    let mut drain = site.spawn_drain(&["--surge", "--timeout=60s"]);
    wait_for_line(&mut drain, "to be ready");
    plane.api.patch(&path, &json!({"spec": {"replicas": 1}})).unwrap();
    assert!(drain.wait().unwrap().code() == Some(1) && drain.log().contains("has lowered"), "{}", drain.log());
}

/// Any drain would restore it, so the node goes only on a control plane of its own.
#[test]
fn a_surge_outlives_no_node() {
    let plane = &ControlPlane::start(&Options::default()).unwrap();
    let _kubelet = Kubelet::start(&plane.api);
    let (site, path, _) = sole_replica(plane, "orphan", "broken");
    wait_for_line(&mut site.spawn_drain(&["--surge"]), "raised");
    plane.kubectl(&["delete", "node", "orphan-old-00"]).unwrap();
    assert_eq!(crate::berth_live(plane, &["drain", "orphan-broken-00", "--undo", "--yes"], "").status, 0);
    assert_eq!((site.counts()[&path].clone(), site.marked()), (json!(1), vec![]));
}

/// As an autoscaler does with an empty node, while the replacement is still starting.
#[test]
fn a_drain_ends_although_its_only_node_is_deleted() {
    let plane = &shared_lab().plane;
    let site = Site::new(plane, "vanishing", 1);
    let path = site.app("Deployment", "web", 1, json!({}), Value::Null);
    site.settle().finish().unwrap();
    site.add_nodes("broken", 1);
    let mut drain = site.spawn_drain(&["--stall-timeout=60s"]);
    wait_for_line(&mut drain, "to be ready");
    wait_until("the eviction", || Ok(site.pods_on("old") == 0)).unwrap();
    plane.kubectl(&["delete", "node", "vanishing-old-00"]).unwrap();
    // Long enough for two pulses to find it gone.
    thread::sleep(Duration::from_secs(5));
    plane.api.patch(&path, &json!({"spec": {"replicas": 0}})).unwrap();
    assert_eq!(drain.wait().unwrap().code(), Some(0), "{}", drain.log());
}

#[test]
fn a_dry_run_fails_where_the_server_would_refuse() {
    let plane = &shared_lab().plane;
    let site = Site::new(plane, "denied", 1);
    site.app("Deployment", "web", 1, json!({}), Value::Null);
    site.settle().finish().unwrap();
    site.add_nodes("new", 1);
    let object = |kind, spec| json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": "denied"}, "spec": spec});
    let rule =
        json!({"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods/eviction"]});
    let check = json!({"expression": "request.namespace != 'denied'", "message": "not during the freeze"});
    let policy = json!({"matchConstraints": {"resourceRules": [rule]}, "validations": [check]});
    let binding = json!({"policyName": "denied", "validationActions": ["Deny"]});
    plane.api.create(&object("ValidatingAdmissionPolicy", policy)).unwrap();
    plane.api.create(&object("ValidatingAdmissionPolicyBinding", binding)).unwrap();
    let status = |how| site.drain(&[how]).status;
    wait_until("the policy", || Ok(site.drain(&["--dry-run=server"]).stderr.contains("the freeze"))).unwrap();
    assert_eq!([status("--dry-run=client"), status("--dry-run=server")], [0, 1]);
}

#[test]
fn an_uncordoned_node_is_not_called_drained() {
    let plane = &shared_lab().plane;
    let (site, ..) = sole_replica(plane, "reopened", "new");
    let last = json!({"metadata": {"labels": {berth_lab::random::RandomCluster::GROUP: "reopened"}}});
    plane.api.create(&crate::support::objects::merged(Kubelet::node("reopened-old-01", "1", "1Gi"), last)).unwrap();
    let mut drain = site.spawn_drain(&["--surge"]);
    wait_for_line(&mut drain, "reopened-old-01: cordoned");
    plane.api.patch("/api/v1/nodes/reopened-old-01", &json!({"spec": {"unschedulable": false}})).unwrap();
    assert!(
        drain.wait().unwrap().code() == Some(2) && drain.log().contains("someone has uncordoned reopened-old-01"),
        "{}",
        drain.log()
    );
}

#[test]
fn a_webhook_sees_a_dry_run_as_one_and_its_denial_is_a_refusal() {
    let plane = &shared_lab().plane;
    let site = Site::new(plane, "webhook", 1);
    site.app("Deployment", "web", 1, json!({}), Value::Null);
    let tally = site.settle();
    site.add_nodes("new", 1);
    let (certificate, code) = (Certificate::new().unwrap(), Arc::new(AtomicU16::new(500)));
    let ((seen, dry_runs), status) = (mpsc::channel(), code.clone());
    let webhook = Server::start(Some(&certificate), move |_, review| {
        seen.send(review["request"]["dryRun"] == true).unwrap();
        let status = json!({"code": status.load(Ordering::Relaxed), "message": "not during the freeze"});
        let response = json!({"uid": review["request"]["uid"], "allowed": false, "status": status});
        (200, json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}).to_string())
    })
    .unwrap();
    let mut configuration = registration("freeze", webhook.address, &certificate.certificate);
    configuration["webhooks"][0]["rules"][0]["resources"] = json!(["pods/eviction"]);
    configuration["webhooks"][0]["sideEffects"] = "NoneOnDryRun".into();
    configuration["webhooks"][0]["namespaceSelector"] =
        json!({"matchLabels": {"kubernetes.io/metadata.name": "webhook"}});
    plane.api.create(&configuration).unwrap();
    wait_until("the webhook", || Ok(site.drain(&["--dry-run=server"]).stderr.contains("the freeze"))).unwrap();
    assert!(dry_runs.try_iter().all(|is_dry_run| is_dry_run));

    for denial in [401, 403, 404, 409, 500] {
        code.store(denial, Ordering::Relaxed);
        for (flags, real) in [(&["--dry-run=server"][..], 0), (&["--yes"], 0), (&["--yes", "--ignore-plan"], 1)] {
            let run = site.drain(flags);
            let said = run.stdout + &run.stderr;
            assert!(run.status == 1 && said.contains("freeze"), "{denial}, {flags:?}: {said}");
            assert_eq!(dry_runs.try_iter().filter(|is_dry_run| !is_dry_run).count(), real, "{denial}, {flags:?}");
        }
    }
    assert_eq!((tally.finish().unwrap()["web"], site.cordoned(), site.marked()), (1, vec![], vec![]));
}
