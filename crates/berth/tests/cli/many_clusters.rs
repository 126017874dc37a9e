//! `berth plan upgrade` over the contexts of a kubeconfig.

use berth_lab::{Server, free_port};
use serde_json::json;

use crate::support::mock_cluster::{self, url_of};
use crate::support::objects::{budget, nodes};
use crate::support::{Run, berth, planned};

fn upgrade(arguments: &[&str]) -> Run {
    let ready = planned::cluster("eks.amazonaws.com/nodegroup");
    let mut blocked = ready.clone();
    *blocked.last_mut().unwrap() = budget("web", json!({"minAvailable": 2}));
    let visible = ready.clone();
    let half_seen = Server::start(None, move |target, _| {
        if target.contains("poddisruptionbudgets") {
            (403, "{}".into())
        } else {
            mock_cluster::answer(target, &visible)
        }
    });
    let servers = [[ready, nodes(&["master"])].concat(), blocked, nodes(&["a"])].map(mock_cluster::serve);
    let (half_seen, closed) = (half_seen.unwrap(), format!("127.0.0.1:{}", free_port().unwrap()));
    let kubeconfig = mock_cluster::kubeconfig(&[
        ("staging", url_of(&servers[0])),
        ("production", url_of(&servers[1])),
        ("laptop", url_of(&servers[2])),
        ("partner", url_of(&half_seen)),
        ("gone\u{1b}[2J", format!("http://{closed}")),
    ]);
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, kubeconfig).unwrap();
    let run = berth(&[&["plan", "upgrade", "--kubeconfig", file.path().to_str().unwrap()], arguments].concat());
    Run { stdout: run.stdout.replace(&closed, "ADDRESS"), ..run }
}

#[test]
fn each_cluster_is_a_row_and_none_stops_the_others() {
    let run = upgrade(&["--all-contexts"]);
    assert_eq!((run.status, run.stderr.as_str()), (1, ""));
    insta::assert_snapshot!(run.stdout);
}

#[test]
fn only_an_answer_for_every_cluster_is_an_all_clear() {
    for (contexts, status, verdicts) in [
        ("staging", 0, json!(["ready"])),
        ("staging,partner", 2, json!(["ready", "incomplete"])),
        ("laptop,staging", 2, json!(["unknown", "ready"])),
        ("production,laptop,production", 1, json!(["blocked", "unknown"])),
    ] {
        let run = upgrade(&["--contexts", contexts, "-o", "json"]);
        let told: Vec<_> =
            run.json()["clusters"].as_array().unwrap().iter().map(|row| row["verdict"].clone()).collect();
        assert_eq!((run.status, json!(told)), (status, verdicts), "{contexts}");
    }
    assert!(upgrade(&["--contexts=staging"]).stdout.contains("but not everything was checked"));
    let row = upgrade(&["--contexts=production", "-o=json"]).json()["clusters"][0].take();
    assert_eq!(row["upgrade"]["groups"], upgrade(&["--context=production", "-o=json"]).json()["groups"]);
    assert!(upgrade(&["--all-contexts", "-o=html"]).stdout.contains("pdb/web in default"));
}

#[test]
fn flags_for_one_cluster_are_refused() {
    for (flags, cause) in [
        (["--all-contexts", "--token=secret"], "--token is for one cluster"),
        (["--all-contexts", "--context=staging"], "--context is for one cluster"),
        (["--all-contexts", "-f=examples/upgrade.yaml"], "cannot be used with"),
        (["--all-contexts", "--contexts=staging"], "cannot be used with"),
        (["--contexts", "stagin"], "did you mean staging"),
    ] {
        let run = upgrade(&flags);
        assert!(run.status == 2 && run.stderr.contains(cause), "{flags:?}: {}", run.stderr);
    }
}
