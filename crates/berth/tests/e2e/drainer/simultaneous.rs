//! Several drains of different nodes at once, as xargs or Ansible starts them, of which some are killed.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use berth_lab::random::Dice;
use berth_lab::{ControlPlane, Kubelet, Options, Process, wait_until};
use serde_json::{Value, json};

use super::site::Site;
use crate::setting;
use crate::support::objects::{merged, pod};
use crate::support::{command, repository};

const RUNS_AT_ONCE: usize = 4;

/// One node's drain, and what is to befall it.
#[derive(Debug)]
struct Drain {
    node: String,
    flags: Vec<&'static str>,
    /// It is killed once it has printed this.
    killed_at: Option<&'static str>,
    /// Whether it is then undone, and not resumed.
    is_undone: bool,
    /// Whether that happens only when the other drains have ended, which they must do without it.
    is_left_lying: bool,
}

impl Drain {
    fn spawn(&self, site: &Site<'_>, log: &str, flags: &[&str]) -> Process {
        let mut berth = command();
        berth.args(["drain", &self.node, "--yes", "--as=operator", "--timeout=4m"]).args(flags);
        berth.arg("--kubeconfig").arg(&site.plane.kubeconfig);
        site.plane.workspace.spawn(&format!("{log}-{}", self.node), &mut berth).unwrap()
    }

    /// Returns whether it was killed midway.
    fn run(&self, site: &Site<'_>) -> bool {
        let mut process = self.spawn(site, "first", &self.flags);
        if let Some(line) = self.killed_at {
            while process.check().is_ok() && !process.log().contains(line) {
                thread::sleep(Duration::from_millis(5));
            }
            if process.check().is_ok() {
                return true;
            }
        }
        assert_eq!(process.wait().unwrap().code(), Some(0), "{self:?}\n{}", process.log());
        false
    }

    fn resume_or_undo(&self, site: &Site<'_>) {
        let mut process = self.spawn(site, "second", if self.is_undone { &["--undo"] } else { &self.flags });
        assert_eq!(process.wait().unwrap().code(), Some(0), "{self:?}\n{}", process.log());
    }
}

/// A pod of a custom controller, whose object no drain could patch.
fn operators_pod(site: &Site<'_>, spec: Value) -> Value {
    let owner = json!({"apiVersion": "example.com/v1", "kind": "Database", "name": "operated", "uid": site.name, "controller": true});
    let metadata =
        json!({"name": null, "generateName": "operated-", "namespace": site.name, "ownerReferences": [owner]});
    merged(pod("operated", site.pod_spec(spec)), json!({"metadata": metadata}))
}

/// Stands in for that controller, which replaces a pod once it is gone.
fn operate(site: &Site<'_>, is_over: &AtomicBool) {
    while !is_over.load(Ordering::Relaxed) {
        if site.list("v1", "Pod").iter().filter(|pod| pod["metadata"]["labels"]["app"] == "operated").count() < 2 {
            site.create(operators_pod(site, json!({})));
        }
        thread::sleep(Duration::from_millis(500));
    }
}

fn choose_drains(site: &Site<'_>, dice: &Dice, count: usize, all_surge: bool) -> Vec<Drain> {
    dice.several(count..=count, |number| {
        let mut drain = Drain {
            node: format!("{}-old-{number:02}", site.name),
            flags: vec![],
            killed_at: None,
            is_undone: dice.chance(50),
            is_left_lying: dice.chance(50),
        };
        if all_surge || dice.chance(30) {
            drain.flags.push("--surge");
        }
        // Without the second rehearsal, only the turns protect the replicas.
        if dice.chance(50) {
            drain.flags.push("--ignore-plan");
        }
        if dice.chance(35) {
            let lines = [": cordoned", ": draining", ": evicted", ": evicted", ": raised", ": restored", "to be ready"];
            drain.killed_at = Some(dice.pick(&lines));
        }
        drain
    })
}

/// Returns how many drains there were, and how many were killed.
fn play(plane: &ControlPlane, seed: u64) -> (usize, usize) {
    let dice = Dice::new(seed);
    let (nodes, all_surge) = (dice.number(2..=4), dice.chance(50));
    let site = &Site::new(plane, &format!("together-{seed}"), nodes);
    site.app("Deployment", "pair", 2, json!({}), Value::Null);
    site.app("Deployment", "spread", nodes, json!({}), Value::Null);
    site.app("StatefulSet", "db", 2, json!({}), Value::Null);
    for number in 0..2 {
        site.create(operators_pod(site, json!({"nodeName": format!("{}-old-{number:02}", site.name)})));
    }
    if all_surge {
        site.app("Deployment", "sole", 1, json!({}), Value::Null);
        site.app("Deployment", "guarded", 2, json!({}), json!({"minAvailable": 2}));
    }
    wait_until("the pods", || Ok(site.list("v1", "Pod").iter().all(|pod| pod["status"]["phase"] == "Running")))
        .unwrap();
    let (counts, tally) = (site.counts(), site.settle());
    site.add_nodes("new", 2);

    let (drains, is_over) = (choose_drains(site, &dice, nodes, all_surge), &AtomicBool::new(false));
    let mut killed = Vec::new();
    thread::scope(|scope| {
        scope.spawn(|| operate(site, is_over));
        let runs = drains.iter().map(|drain| {
            scope.spawn(move || {
                let was_killed = drain.run(site);
                if was_killed && !drain.is_left_lying {
                    drain.resume_or_undo(site);
                }
                was_killed
            })
        });
        let ends: Vec<_> = runs.collect::<Vec<_>>().into_iter().map(thread::ScopedJoinHandle::join).collect();
        killed.extend(drains.iter().zip(&ends).filter(|(_, end)| matches!(end, Ok(true))).map(|(drain, _)| drain));
        let late =
            killed.iter().filter(|drain| drain.is_left_lying).map(|&drain| scope.spawn(|| drain.resume_or_undo(site)));
        let late: Vec<_> = late.collect::<Vec<_>>().into_iter().map(thread::ScopedJoinHandle::join).collect();
        is_over.store(true, Ordering::Relaxed);

        let least = tally.finish().unwrap();
        assert!(least.len() >= 4 && least.values().all(|least| *least >= 1), "seed {seed}: {least:?} in {drains:?}");
        assert!(ends.iter().all(Result::is_ok) && late.iter().all(Result::is_ok), "seed {seed}: a drain has failed");
    });
    assert_eq!((site.counts(), site.marked()), (counts, vec![]), "seed {seed}: {drains:?}");
    let is_occupied = |node: &String| site.list("v1", "Pod").iter().any(|pod| pod["spec"]["nodeName"] == *node);
    assert!(!site.cordoned().iter().any(is_occupied), "seed {seed}: {drains:?}");
    (drains.len(), killed.len())
}

/// The drains get the roles of the manual, and no more.
fn grant_roles(plane: &ControlPlane) {
    for role in ["read", "drain"] {
        plane.apply(&repository().join(format!("deploy/rbac/{role}.yaml"))).unwrap();
        let role = format!("berth-{role}");
        plane.kubectl(&["create", "clusterrolebinding", &role, "--clusterrole", &role, "--user=operator"]).unwrap();
    }
    wait_until("the roles", || Ok(plane.kubectl(&["auth", "can-i", "patch", "nodes", "--as=operator"]).is_ok()))
        .unwrap();
}

#[test]
fn drains_at_once_never_take_a_workload_to_zero_or_leave_a_record() {
    let seeds: Vec<_> =
        (setting("BERTH_E2E_SEED", 1_u64)..).take(RUNS_AT_ONCE * setting("BERTH_E2E_SCALE", 1)).collect();
    let (mut drains, mut killed) = (0, 0);
    for seeds in seeds.chunks(RUNS_AT_ONCE) {
        let plane = &ControlPlane::start(&Options::default()).unwrap();
        let _kubelet = Kubelet::start(&plane.api);
        grant_roles(plane);
        thread::scope(|scope| {
            let runs: Vec<_> = seeds.iter().map(|&seed| scope.spawn(move || play(plane, seed))).collect();
            for run in runs {
                let (its_drains, its_killed) = run.join().unwrap();
                drains += its_drains;
                killed += its_killed;
            }
        });
    }
    println!("simultaneous: {} runs of {drains} drains, of which {killed} were killed", seeds.len());
    assert!(killed > 0);
}
