//! Remedies, pasted as printed into a shell that faces a real control plane.

use std::fs;
use std::path::Path;

use berth_lab::random::RandomCluster;
use berth_lab::real_drain::RealDrain;
use berth_lab::{ControlPlane, Verdict, text};
use itertools::Itertools;
use serde_json::Value;

use crate::support::objects::list;
use crate::support::{berth, berth_on};
use crate::{play_clusters, setting};

/// Seeds on which it matters where the scheduler puts the pods that a remedy replaces, or makes room for.
const ROLLOUTS_OF_CHANCE: [u64; 3] = [20_121, 20_166, 20_205];

#[derive(Debug, PartialEq)]
enum Fate {
    /// There was nothing to cure.
    Untroubled,
    NoRemedy,
    /// Every remedy needs something that this test cannot do.
    OnlyAdvice,
    /// Cured by adding nodes alone.
    Enlarged,
    Cured,
    Failed(String),
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// Carries out the first remedy that has changes, or else one that adds nodes, and then asks whether it `worked`.
fn try_remedy(plane: &ControlPlane, real: &RealDrain<'_>, remedies: &Value, worked: impl FnOnce() -> bool) -> Fate {
    let is_doable = |remedy: &&Value| items(&remedy["byHand"]).iter().all(|deed| text(deed, "").starts_with("add "));
    let with_changes = items(remedies).iter().find(|remedy| !items(&remedy["changes"]).is_empty());
    let Some(remedy) = with_changes.filter(is_doable).or_else(|| items(remedies).iter().find(is_doable)) else {
        return if items(remedies).is_empty() { Fate::NoRemedy } else { Fate::OnlyAdvice };
    };
    for deed in items(&remedy["byHand"]) {
        let words: Vec<_> = text(deed, "").split(' ').collect();
        real.add_nodes(words[1].parse().unwrap(), words.last().unwrap()).unwrap();
    }
    let script = items(&remedy["commands"]).iter().map(|line| text(line, "")).collect::<Vec<_>>().join("\n");
    match plane.shell(real.name(), &script) {
        Err(error) => Fate::Failed(format!("{}: {error}", real.name())),
        Ok(_) if !worked() => {
            Fate::Failed(format!("{}: it did not help: {remedy:#}\n{}", real.name(), real.describe().unwrap()))
        }
        Ok(_) if script.is_empty() => Fate::Enlarged,
        Ok(_) => Fate::Cured,
    }
}

fn assert_cured(what: &str, fates: &[Fate]) {
    let count = |wanted: Fate| fates.iter().filter(|fate| **fate == wanted).count();
    let failures: Vec<_> =
        fates.iter().filter_map(|fate| if let Fate::Failed(why) = fate { Some(why.as_str()) } else { None }).collect();
    let (troubled, cured) = (fates.len() - count(Fate::Untroubled), count(Fate::Cured));
    println!(
        "{what}: {troubled}; cured by changes {cured}, by nodes alone {}; only advice {}; no remedy {}; failed {}",
        count(Fate::Enlarged),
        count(Fate::OnlyAdvice),
        count(Fate::NoRemedy),
        failures.len()
    );
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
    // So that it cannot pass by offering little.
    assert!(
        3 * cured > troubled
            && 2 * (cured + count(Fate::Enlarged)) > troubled
            && 10 * count(Fate::NoRemedy) <= troubled
    );
}

#[test]
fn random_stuck_pods_get_a_node_by_their_first_remedy() {
    let seeds = (setting("BERTH_E2E_SEED", 1_u64)..).take(60 * setting("BERTH_E2E_SCALE", 1));
    let fates = play_clusters(seeds.map(RandomCluster::stuck), |plane, real, _| {
        let dump = real.dump().unwrap();
        let answer = berth_on(&list(&dump), &["why", "-o", "json"]).json();
        let is_stuck = |pod: &&Value| pod["schedulable"] == false && text(pod, "/pod").contains("/app");
        let Some(stuck) = items(&answer["pods"]).iter().find(is_stuck) else { return Fate::Untroubled };
        let name = text(stuck, "/pod").rsplit('/').next().unwrap();
        let asked = dump.iter().find(|object| object["kind"] == "Pod" && object["metadata"]["name"] == name).unwrap();
        try_remedy(plane, &real, &stuck["remedies"], || real.places_every_pod_like(asked).unwrap())
    });
    assert_cured("stuck pods", &fates);
}

#[test]
fn random_troubled_drains_finish_after_their_first_remedy() {
    let seeds = (setting("BERTH_E2E_SEED", 1_u64) + 20_000..).take(28 * setting("BERTH_E2E_SCALE", 1));
    let fates = play_clusters(seeds.chain(ROLLOUTS_OF_CHANCE).unique().map(RandomCluster::new), |plane, real, _| {
        let nodes = &real.shuffled_nodes()[..1];
        // Kept, so that a failure can be looked into.
        let dump = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("drain-{}.json", nodes[0]));
        fs::write(&dump, list(&real.dump().unwrap())).unwrap();
        let run = berth(&["plan", "drain", &nodes[0], "-o", "json", "-f", &dump.to_string_lossy()]);
        let drains = || real.drain(nodes).is_ok_and(Verdict::is_clear);
        (
            run.json()["drains"] == true,
            if run.status == 1 { try_remedy(plane, &real, &run.json()["remedies"], drains) } else { Fate::Untroubled },
        )
    });
    let (stranding, blocked): (Vec<_>, Vec<_>) = fates.into_iter().partition(|(drains, _)| *drains);
    println!(
        "of which blocked: {}, cured by changes {}",
        blocked.len(),
        blocked.iter().filter(|(_, fate)| *fate == Fate::Cured).count()
    );
    assert_cured("troubled drains", &blocked.into_iter().chain(stranding).map(|(_, fate)| fate).collect::<Vec<_>>());
}

#[test]
#[ignore = "`cargo xtask e2e --long` runs it"]
fn random_troubled_upgrades_finish_after_their_first_remedy() {
    let seeds = (setting("BERTH_E2E_SEED", 1_u64) + 30_000..).take(24 * setting("BERTH_E2E_SCALE", 1));
    let fates = play_clusters(seeds.map(RandomCluster::new), |plane, real, _| {
        let run = berth_on(&list(&real.dump().unwrap()), &["plan", "upgrade", "-o", "json"]);
        if run.status != 1 {
            return Fate::Untroubled;
        }
        let succeeds = || real.upgrade(1, false).is_ok_and(Verdict::is_clear);
        try_remedy(plane, &real, &run.json()["groups"][0]["remedies"], succeeds)
    });
    assert_cured("troubled upgrades", &fates);
}
