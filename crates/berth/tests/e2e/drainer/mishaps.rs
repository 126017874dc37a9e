//! Drains that are killed, lose their API server, or meet replacements that never get ready.

use std::sync::RwLock;
use std::thread;
use std::time::Duration;

use berth_lab::random::Dice;
use berth_lab::{ControlPlane, Kubelet, Options, wait_until};
use serde_json::{Value, json};

use super::site::Site;
use crate::setting;

const AT_ONCE: usize = 6;

/// What a run met, and how it ended.
#[derive(Debug, Default)]
struct History {
    was_killed_midway: bool,
    was_never_ready: bool,
    was_undone: bool,
}

fn furnish<'a>(plane: &'a ControlPlane, seed: u64, dice: &Dice) -> Site<'a> {
    let site = Site::new(plane, &format!("seed-{seed}"), dice.number(2..=3));
    site.app("Deployment", "guarded", 1, json!({}), json!({"minAvailable": 1}));
    site.app("Deployment", "sole", 1, json!({}), Value::Null);
    site.app("Deployment", "many", 3, json!({}), json!({"minAvailable": dice.number(2..=3)}));
    site.app("StatefulSet", "db", 2, json!({}), json!({"maxUnavailable": 1}));
    site.autoscale(dice.pick(&["guarded", "sole"]), 2);
    site.settle().finish().unwrap();
    site
}

/// `outage` is locked until any restart of the API server is over.
fn play(site: &Site<'_>, dice: &Dice, meets_outage: bool, outage: &RwLock<()>) -> History {
    let (counts, tally) = (site.counts(), site.settle());
    let mut history = History { was_never_ready: !meets_outage && dice.chance(30), ..History::default() };
    site.add_nodes(if history.was_never_ready { "broken" } else { "new" }, 2);
    let batch = format!("--max-unavailable={}", dice.number(1..=2));
    let flags = ["--surge", &batch, if history.was_never_ready { "--stall-timeout=6s" } else { "--stall-timeout=2m" }];
    let mut first = site.spawn_drain(&flags);
    wait_until("the first change", || first.check().map(|()| first.log().contains("cordoned"))).unwrap();
    if dice.chance(if meets_outage || history.was_never_ready { 50 } else { 100 }) {
        thread::sleep(Duration::from_millis(dice.number(0..=5000) as u64));
        history.was_killed_midway = first.check().is_ok() && first.signal("KILL").is_ok();
    }
    let mut status = first.wait().unwrap().code();
    let mut log = first.log();
    drop(outage.read());
    if history.was_killed_midway {
        history.was_undone = dice.chance(50);
        let second =
            site.drain(&[&["--yes"][..], if history.was_undone { &["--undo"][..] } else { &flags[..] }].concat());
        (status, log) = (Some(second.status), format!("{log}--- then\n{}{}", second.stdout, second.stderr));
    }

    let context = format!("{}, {history:?}:\n{log}", site.name);
    assert_eq!((site.counts(), site.marked()), (counts, vec![]), "{context}");
    let least = tally.finish().unwrap();
    assert!(least["many"] >= 2 && least.values().all(|least| *least >= 1), "{least:?} in {context}");
    let occupied = |node: &String| site.list("v1", "Pod").iter().any(|pod| pod["spec"]["nodeName"] == *node);
    assert!(!site.cordoned().iter().any(occupied), "{context}");
    match (history.was_undone, history.was_never_ready) {
        // A kill after the last record is gone leaves a finished drain, whose cordons are no longer its own to lift.
        (true, _) => assert!(
            status == Some(0) && (site.cordoned().is_empty() || log.contains("empty, and cordoned")),
            "{context}"
        ),
        (false, true) => assert_eq!(status, Some(1), "{context}"),
        (false, false) => assert_eq!((status, site.pods_on("old")), (Some(0), 0), "{context}"),
    }
    history
}

#[test]
fn whatever_befalls_a_drain_nothing_is_left_behind() {
    let seeds: Vec<_> =
        (setting("BERTH_E2E_SEED", 1_u64)..).take(2 * AT_ONCE * setting("BERTH_E2E_SCALE", 1)).collect();
    let mut histories = Vec::new();
    for (round, seeds) in seeds.chunks(AT_ONCE).enumerate() {
        let plane = &ControlPlane::start(&Options::default().with_lasting_pod_history()).unwrap();
        let (_kubelet, meets_outage) = (Kubelet::start(&plane.api), round % 2 == 1);
        let sites: Vec<_> = seeds
            .iter()
            .map(|seed| (Dice::new(*seed), *seed))
            .map(|(dice, seed)| (furnish(plane, seed, &dice), dice))
            .collect();
        let outage = &RwLock::new(());
        thread::scope(|scope| {
            let until_restarted = outage.write().unwrap();
            let names: Vec<_> = sites.iter().map(|(site, _)| site.name.clone()).collect();
            let runs: Vec<_> = sites
                .into_iter()
                .map(|(site, dice)| scope.spawn(move || play(&site, &dice, meets_outage, outage)))
                .collect();
            if meets_outage {
                let has_begun = |name: &String| {
                    std::fs::read_to_string(plane.workspace.path().join(format!("drain-{name}.log")))
                        .is_ok_and(|log| log.contains("cordoned"))
                };
                wait_until("every drain to begin", || Ok(names.iter().all(has_begun))).unwrap();
                thread::sleep(Duration::from_millis(Dice::new(seeds[0]).number(0..=1500) as u64));
                plane.restart_api_server().unwrap();
            }
            drop(until_restarted);
            histories.extend(runs.into_iter().map(|run| run.join().unwrap()));
        });
    }
    let count = |test: fn(&History) -> bool| histories.iter().filter(|history| test(history)).count();
    let (killed, undone) = (count(|history| history.was_killed_midway), count(|history| history.was_undone));
    println!(
        "mishaps: {} drains; {killed} killed, of which {undone} undone and the rest resumed; {} met an API server restart; {} never-ready",
        histories.len(),
        histories.len() / 2,
        count(|history| history.was_never_ready)
    );
    assert!(killed > 0);
}
