//! What the real kubectl, kustomize and Helm write, and what the real API server refuses.

use std::fs;

use berth_lab::programs::HELM;
use berth_lab::{ControlPlane, Options};
use serde_json::json;

use crate::support::objects::{app, budget, declared, nodes};
use crate::support::{self, Run, berth, berth_on, defects, repository};

#[test]
fn real_captures_are_read_and_no_part_passes_for_the_whole() {
    let plane = ControlPlane::start(&Options { api_server_only: true, ..Options::default() }).unwrap();
    for object in defects::accepted() {
        plane.api.dry_run(&object).unwrap();
    }
    for (object, words) in defects::refused() {
        let error = format!("{:#}", plane.api.dry_run(&object).expect_err(words));
        assert!(error.contains("is invalid"), "{error}");
    }

    let mut objects = [nodes(&["a", "b"]), app("Deployment", "web", json!({}), &declared(), &["a"])].concat();
    objects[2]["metadata"]["ownerReferences"][0]["uid"] = "1".into();
    for object in objects.iter().chain(&[budget("web", json!({"minAvailable": 1}))]) {
        plane.api.install(object).unwrap();
    }
    let helm = HELM.find("helm").unwrap();
    let script = format!(
        "kubectl create clusterrole some --verb list --resource nodes,pods,deployments
        kubectl create clusterrolebinding some --clusterrole some --user bob
        until kubectl --as bob get nodes; do sleep 0.1; done
        for o in json yaml; do
          {{ kubectl get no,po,deploy -o $o; kubectl get cs -o $o; kubectl get pdb web -o $o; }} > joined.$o 2>&1
          kubectl --as bob get no,po,deploy,pdb -A -o $o > forbidden.$o 2>&1 || true
          kubectl cluster-info dump -o $o > some.$o
          kubectl cluster-info dump -o $o --output-directory some-$o
          kubectl cluster-info dump -o $o -A > all.$o
          kubectl cluster-info dump -o $o -A --output-directory all-$o
          tar -czf all-$o.tgz all-$o
        done
        export HOME=$PWD
        '{helm}' create chart
        '{helm}' install r chart --dry-run=client > install.txt 2>&1
        '{helm}' upgrade --install r chart --dry-run=server --debug > upgrade.txt 2>&1
        '{helm}' template r chart --debug > template.txt 2>&1",
        helm = helm.display()
    );
    plane.shell("captures", &script).unwrap();
    let on = |input: &str, arguments: &[&str]| -> Run {
        let folder = plane.workspace.path().join("captures");
        support::run(support::command().current_dir(folder).args(arguments).args(["-f", input]), "")
    };
    for format in ["json", "yaml"] {
        for (input, status, words) in [
            ("joined.FORMAT", 1, "Warning: v1 ComponentStatus"),
            ("forbidden.FORMAT", 2, "poddisruptionbudgets are missing"),
            ("some.FORMAT", 2, "of only some namespaces"),
            ("some-FORMAT", 2, "of only some namespaces"),
            ("all.FORMAT", 2, "never holds poddisruptionbudgets"),
            ("all-FORMAT", 2, "never holds poddisruptionbudgets"),
            ("all-FORMAT.tgz", 2, "never holds poddisruptionbudgets"),
        ] {
            let run = on(&input.replace("FORMAT", format), &["plan", "drain", "a"]);
            assert!(run.status == status && run.stderr.contains(words), "{input}: {} {}", run.status, run.stderr);
            assert!(run.stdout.contains("web"), "{input}: {}", run.stdout);
        }
    }
    for (input, status, words) in [
        ("install.txt", 2, "`helm template`"),
        ("upgrade.txt", 2, "`helm template`"),
        ("template.txt", 0, "stray text"),
    ] {
        let run = on(input, &["check", "--fail-on=never"]);
        assert!(run.status == status && run.stderr.contains(words), "{input}: {} {}", run.status, run.stderr);
    }

    let overlays = fs::read_dir(repository().join("crates/berth/tests/kustomize/overlays")).unwrap();
    let overlays: Vec<_> = overlays.map(|entry| entry.unwrap().path().display().to_string()).collect();
    assert!(overlays.len() >= 4);
    for overlay in overlays {
        let rendered = berth_on(&plane.kubectl(&["kustomize", &overlay]).unwrap(), &["snapshot"]).json();
        assert_eq!(berth(&["snapshot", "-f", &overlay]).json(), rendered, "{overlay}");
    }
}
