//! `plan change` and `plan outage` against what happens to seeded random clusters on a real control plane.

use std::fs;
use std::process::Command;

use berth_lab::random::{Dice, RandomCluster};
use berth_lab::real_drain::RealDrain;
use berth_lab::text;
use serde_json::json;

use crate::support::objects::{ZONE, list, merged};
use crate::support::{berth_on, planned, repository};
use crate::{play_clusters_on, setting};

const MACHINE: &str = "node.kubernetes.io/instance-type";

/// What berth said, and what happened.
#[derive(Debug)]
struct Comparison {
    /// Each as whether it is safe, and whether a pod is stranded.
    predicted: (bool, bool),
    real: (bool, bool),
    story: String,
}

/// A random cluster whose pods select a role, so that they can follow their group under another name.
fn cluster(seed: u64) -> RandomCluster {
    let mut cluster = RandomCluster::new(seed);
    for object in &mut cluster.objects {
        if object["kind"] == "Node" {
            // A region of its own keeps its zones apart from those of the other clusters.
            let labels =
                json!({"role": cluster.name, MACHINE: "lab.old", "topology.kubernetes.io/region": cluster.name});
            *object = merged(object.take(), json!({"metadata": {"labels": labels}}));
        } else {
            *object = serde_json::from_str(&object.to_string().replace(RandomCluster::GROUP, "role")).unwrap();
        }
    }
    cluster
}

fn assert_agreement(what: &str, comparisons: &[Comparison]) {
    let count = |test: fn(&Comparison) -> bool| comparisons.iter().filter(|one| test(one)).count();
    let (all, same, troubled) =
        (comparisons.len(), count(|one| one.predicted.0 == one.real.0), count(|one| !one.real.0));
    let false_all_clears = count(|one| one.predicted.0 && !one.real.0);
    println!(
        "{what}: {all} played, {troubled} troubled; the same verdict on {same}; {false_all_clears} false all-clears"
    );
    println!("{what}: also the same on whether a pod is stranded: {}", count(|one| one.predicted == one.real));
    for one in comparisons.iter().filter(|one| one.predicted != one.real) {
        println!("berth {:?}, real {:?}: {}", one.predicted, one.real, one.story);
    }
    assert!(false_all_clears == 0 && same * 100 >= all * 95 && troubled > 0 && troubled < all);
}

fn compare_change(real: &RealDrain<'_>, seed: u64) -> Comparison {
    let (dice, name, size) = (Dice::new(seed), real.name(), real.nodes().len());
    let (cpu, new_size) = (dice.pick(&["2", "4", "8"]), dice.number(2..=5));
    let before = json!({"node_group_name": name, "version": "1", "instance_types": ["lab.old"], "labels": {"role": name}, "scaling_config": [{"desired_size": size}]});
    let other_machine = json!({"node_group_name": format!("{name}-next"), "instance_types": ["lab.new"], "scaling_config": [{"desired_size": new_size}]});
    let (actions, edit) = match seed % 8 {
        0 | 1 => (json!(["update"]), json!({"version": "2"})),
        2..=4 => (json!(["create", "delete"]), other_machine),
        5 => (json!(["delete", "create"]), other_machine),
        6 => (json!(["update"]), json!({"scaling_config": [{"desired_size": size + 1}]})),
        _ => (json!(["update"]), json!({"taint": [{"key": "aside", "effect": "NO_EXECUTE"}]})),
    };

    let folder = tempfile::tempdir().unwrap();
    let [plan, config] = ["plan.json", "berth.yaml"].map(|file| folder.path().join(file).display().to_string());
    fs::write(&plan, planned::plan(&[planned::resource("aws_eks_node_group", &actions, &before, &edit)]).to_string())
        .unwrap();
    let room = json!({"cpu": cpu, "memory": "16Gi"});
    fs::write(
        &config,
        json!({"machines": {"lab.new": merged(room.clone(), json!({"allocatable": room}))}}).to_string(),
    )
    .unwrap();
    let answer = berth_on(
        &list(&real.dump().unwrap()),
        &["plan", "change", "--terraform", &plan, "--config", &config, "-o", "json"],
    )
    .json();

    let launch = || real.launch(new_size, |node| node["status"]["capacity"]["cpu"] = cpu.into());
    let mut goes_well = true;
    let strands = real.strands(|| {
        match seed % 8 {
            0 | 1 => goes_well = real.upgrade(1, false)?.finishes,
            2..=4 => goes_well = launch().and_then(|()| real.delete(&real.shuffled_nodes()))?,
            5 => {
                goes_well = !real.strands(|| real.delete(&real.shuffled_nodes()).map(drop))?;
                launch()?;
            }
            6 => real.launch(1, |_| {})?,
            _ => real.patch_nodes(&json!({"spec": {"taints": [{"key": "aside", "effect": "NoExecute"}]}}))?,
        }
        Ok(())
    });

    // A roll that fails stops, and berth goes on to find every blocker.
    let (strands, is_stopped) = (strands.unwrap(), seed % 8 < 2 && !goes_well);
    Comparison {
        predicted: (answer["safe"] == true, !is_stopped && answer["stranded"] != json!([])),
        real: (goes_well && !strands, !is_stopped && strands),
        story: format!(
            "{name} {}\n{}\n{}",
            answer["groups"][0]["summary"],
            json!([answer["blockers"], answer["strandings"], answer["dependsOnOrder"]]),
            real.describe().unwrap()
        ),
    }
}

#[test]
#[ignore = "`cargo xtask e2e --long` runs it"]
fn random_changes_go_as_rehearsed() {
    let seeds = (setting("BERTH_E2E_SEED", 1_u64) + 20_000..).take(40 * setting("BERTH_E2E_SCALE", 1));
    assert_agreement(
        "changes",
        &play_clusters_on(true, seeds.map(cluster), |_, real, seed| compare_change(&real, seed)),
    );
}

#[test]
#[ignore = "`cargo xtask e2e --long` runs it"]
fn random_outages_go_as_rehearsed() {
    let seeds = (setting("BERTH_E2E_SEED", 1_u64) + 30_000..).take(30 * setting("BERTH_E2E_SCALE", 1));
    let comparisons = play_clusters_on(true, seeds.map(cluster), |_, real, seed| {
        let zone = &real.nodes()[1]["metadata"]["labels"][ZONE];
        let in_zone = real.nodes().iter().filter(|node| node["metadata"]["labels"][ZONE] == *zone);
        let (nodes, what): (Vec<_>, _) = if seed.is_multiple_of(3) {
            (
                in_zone.map(|node| text(node, "/metadata/name").to_owned()).collect(),
                format!("--zone={}", zone.as_str().unwrap()),
            )
        } else {
            let node = real.shuffled_nodes().remove(0);
            (vec![node.clone()], node)
        };

        let answer = berth_on(&list(&real.dump().unwrap()), &["plan", "outage", &what, "-o", "json"]).json();
        let (predicted, strands) = (answer["stranded"] != json!([]), real.fail(&nodes).unwrap());
        let story = format!("{} {what}\n{}\n{}", real.name(), answer["strandings"], real.describe().unwrap());
        Comparison { predicted: (!predicted, predicted), real: (!strands, strands), story }
    });
    assert_agreement("outages", &comparisons);
}

#[test]
#[ignore = "`cargo xtask e2e --long` runs it"]
fn the_real_tools_plan_what_the_recorded_samples_say() {
    let (tools, output) = (concat!(env!("CARGO_TARGET_TMPDIR"), "/planners"), tempfile::tempdir().unwrap());
    let script = repository().join("crates/berth/tests/planned/make");
    assert!(Command::new(script).arg(tools).arg(output.path()).status().unwrap().success());
    planned::assert_answers(|name| output.path().join(name));
}
