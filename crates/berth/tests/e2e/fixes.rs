//! Fixes, field history and warnings against a real API server.

use std::fs;

use berth_lab::webhook::{Webhook, registration};
use berth_lab::{Api, ControlPlane, Options, text, wait_until};
use serde_json::{Value, json};

use crate::berth_live;
use crate::support::objects::{merged, workload};
use crate::support::rule_cases::RuleCase;
use crate::support::{Run, repository};

const WEB: &str = "/apis/apps/v1/namespaces/shop/deployments/web";

fn plane() -> ControlPlane {
    let plane = ControlPlane::start(&Options { api_server_only: true, ..Options::default() }).unwrap();
    plane.kubectl(&["create", "namespace", "shop"]).unwrap();
    plane
}

fn fix(plane: &ControlPlane, undo_file: &str, flags: &[&str]) -> Run {
    let path = plane.workspace.path().join(undo_file);
    berth_live(plane, &[&["fix", "-A", "--undo-file", &path.to_string_lossy()], flags].concat(), "")
}

fn undo(plane: &ControlPlane, undo_file: &str) -> Run {
    berth_live(plane, &["fix", "--yes", "--undo", &plane.workspace.path().join(undo_file).to_string_lossy()], "")
}

fn findings(plane: &ControlPlane, flags: &[&str], stdin: &str) -> Vec<Value> {
    let mut report = berth_live(plane, &[&["check", "-A", "-o", "json"], flags].concat(), stdin).json();
    serde_json::from_value(report["findings"].take()).unwrap()
}

#[test]
fn every_fix_is_accepted_from_a_file_and_as_a_patch_that_can_be_undone() {
    let (plane, mut patched) = (plane(), 0);
    // Each webhook of the cases has its own.
    for namespace in ["alone", "pair", "open", "exempt", "other"] {
        plane.kubectl(&["create", "namespace", namespace]).unwrap();
    }
    for case in RuleCase::all().into_iter().filter(RuleCase::has_fixes) {
        let (path, rule) = (case.path.to_string_lossy(), format!("--rule={}", case.rule));
        plane.kubectl(&["create", "-f", &path]).unwrap();
        let fixable = || {
            let all = findings(&plane, &[&rule], "").into_iter();
            all.filter(|finding| !finding["fix"].is_null())
                .map(|finding| text(&finding, "/object").to_owned())
                .collect::<Vec<_>>()
        };
        let (before, run) = (fixable(), fix(&plane, &case.name, &["--unsafe", "--yes", &rule]));
        assert_ne!(run.status, 2, "{}: {}", case.name, run.stderr);
        for object in fixable() {
            let told = run.stderr.lines().find(|line| line.contains(&object) && line.contains("is not fixed")).unwrap();
            assert!(told.contains("is immutable") || told.contains("needs Secret"), "{told}");
        }
        if run.stdout.contains("patched and verified") {
            patched += run.stdout.matches("patched and verified").count();
            assert_eq!((undo(&plane, &case.name).status, fixable()), (0, before), "{}", case.name);
        }
        plane.kubectl(&["delete", "--force", "--cascade=background", "-f", &path]).unwrap();

        case.run(&["fix", "--unsafe"]);
        plane.kubectl(&["create", "--dry-run=server", "--validate=strict", "-f", &path]).unwrap();
    }
    assert!(patched >= 20, "{patched}");
}

#[test]
fn a_cluster_is_changed_only_with_consent_and_never_over_a_later_change() {
    let plane = plane();
    plane.apply(&repository().join("examples/rancher.yaml")).unwrap();
    plane.api.patch(WEB, &json!({"metadata": {"annotations": {"meta.helm.sh/release-name": "web"}}})).unwrap();
    let before = plane.api.get(WEB).unwrap();
    let (shown, unasked) = (fix(&plane, "undo", &["--diff"]), fix(&plane, "undo", &[]));
    assert!(shown.stdout.contains("\n+        field.cattle.io/ports:"), "{}", shown.stdout);
    assert!(
        shown.stderr.contains("starts a rollout") && shown.stderr.contains("`helm upgrade` will undo"),
        "{}",
        shown.stderr
    );
    assert!(unasked.status == 2 && unasked.stderr.contains("add --yes"));
    assert_eq!(plane.api.get(WEB).unwrap(), before);

    assert_eq!(fix(&plane, "undo", &["--yes"]).status, 0);
    let later = json!({"spec": {"template": {"metadata": {"annotations": {"field.cattle.io/ports": "[]"}}}}});
    let later = plane.api.patch(WEB, &later).unwrap();
    assert!(undo(&plane, "undo").stderr.contains("no longer as the fix left it"));
    assert_eq!(plane.api.get(WEB).unwrap(), later);
}

/// Only its uid is replaced, since that belongs to the cluster on which it was made.
#[test]
fn the_undo_file_of_every_release_still_takes_its_fix_back() {
    let plane = plane();
    plane.apply(&repository().join("examples/rancher.yaml")).unwrap();
    let before = plane.api.get(WEB).unwrap();
    let releases: Vec<_> = fs::read_dir(repository().join("crates/berth/tests/released")).unwrap().collect();
    assert!(!releases.is_empty());
    for (number, release) in releases.into_iter().enumerate() {
        assert_eq!(fix(&plane, &format!("own-{number}"), &["--yes"]).status, 0);
        assert_ne!(plane.api.get(WEB).unwrap()["spec"], before["spec"]);
        let mut stored: Value =
            serde_json::from_slice(&fs::read(release.unwrap().path().join("undo.json")).unwrap()).unwrap();
        stored["objects"][0]["uid"] = before["metadata"]["uid"].clone();
        plane.workspace.write("stored", stored.to_string()).unwrap();
        assert_eq!((undo(&plane, "stored").status, &plane.api.get(WEB).unwrap()["spec"]), (0, &before["spec"]));
    }
}

#[test]
fn an_undo_does_not_replace_a_field_that_has_been_set_again() {
    let plane = plane();
    let web = plane
        .api
        .create(&workload("Deployment", "web", json!({}), json!({"tolerations": [{"operator": "Exists"}]})))
        .unwrap();
    assert_eq!(fix(&plane, "undo", &["--yes", "--unsafe"]).status, 0);
    let later = json!({"spec": {"template": {"spec": {"tolerations": [{"key": "gpu", "operator": "Exists"}]}}}});
    let later = plane.api.patch(&Api::path_of(&web), &later).unwrap();
    assert_eq!((undo(&plane, "undo").status, plane.api.get(&Api::path_of(&web)).unwrap()), (2, later));
}

/// Each history ends with a file that lacks the host port, and berth must foretell whether that removes it.
#[test]
fn a_dropped_field_is_reported_exactly_when_the_api_server_keeps_it() {
    let plane = plane();
    let (client, server): (&[&str], &[&str]) = (&["apply"], &["apply", "--server-side"]);
    let other: &[&str] = &["apply", "--server-side", "--field-manager=other"];
    let histories: [(&[&[&str]], _); 6] = [
        (&[client], client),
        (&[&["create"]], client),
        (&[server], server),
        (&[server, other], server),
        (&[&["create"]], server),
        (&[client], server),
    ];
    let mut kept = 0;
    for (number, (with_port, without)) in histories.into_iter().enumerate() {
        let name = format!("web-{number}");
        let manifest = |host_port: Value| {
            let port = merged(json!({"containerPort": 80}), json!({"hostPort": host_port}));
            workload(
                "Deployment",
                &name,
                json!({}),
                json!({"containers": [{"name": "main", "image": "main", "ports": [port]}]}),
            )
            .to_string()
        };
        let send = |command: &[&str], manifest: String| {
            plane
                .kubectl(
                    &[command, &["-f", &plane.workspace.write("web.json", manifest).unwrap().to_string_lossy()]]
                        .concat(),
                )
                .unwrap();
        };
        let is_reported = |flags: &[&str]| {
            let found = findings(&plane, &[flags, &["--rule=shadowed-field"]].concat(), &manifest(Value::Null));
            found.iter().any(|finding| text(finding, "/object").ends_with(&name))
        };
        with_port.iter().for_each(|command| send(command, manifest(json!(8000))));
        let is_foretold = is_reported(&["--live", "-f", "-"]);
        send(without, manifest(Value::Null));
        let is_kept = plane
            .kubectl(&["get", "deploy", &name, "-o", "jsonpath={..spec.containers[0].ports[0].hostPort}"])
            .unwrap()
            == "8000";
        assert_eq!(is_foretold, is_kept, "{with_port:?}, then {without:?}");
        assert!(is_kept || !is_reported(&[]), "{with_port:?}, then {without:?}");
        kept += usize::from(is_kept);
    }
    assert_eq!(kept, 3);
}

#[test]
fn kubectl_apply_warns_at_the_moment_that_a_host_port_is_removed() {
    let plane = plane();
    let webhook = Webhook::with_files(crate::support::command(), &plane.workspace, "", &[]).unwrap();
    let mut configuration = registration("warn", webhook.client.address, &webhook.client.bundle);
    configuration["kind"] = "ValidatingWebhookConfiguration".into();
    let rules = json!([{"apiGroups": ["apps"], "apiVersions": ["v1"], "operations": ["CREATE", "UPDATE"], "resources": ["deployments"]}]);
    let url = format!("https://{}/validate", webhook.client.address);
    configuration["webhooks"][0] = merged(
        configuration["webhooks"][0].take(),
        json!({"reinvocationPolicy": null, "rules": rules, "clientConfig": {"url": url}}),
    );
    plane.api.create(&configuration).unwrap();

    let drifting = repository().join("examples/rancher.yaml");
    let agreeing =
        fs::read_to_string(&drifting).unwrap().replace("name: http\n", "name: http\n          hostPort: 8000\n");
    let agreeing = plane.workspace.write("web.yaml", agreeing).unwrap();
    let apply = |path: &std::path::Path, flag: &str| {
        plane.kubectl(&["apply", "--warnings-as-errors", flag, "-f", &path.to_string_lossy()])
    };
    wait_until("the webhook", || Ok(apply(&drifting, "--dry-run=server").is_err())).unwrap();
    apply(&agreeing, "--dry-run=none").unwrap();
    let warned = apply(&drifting, "--dry-run=none").unwrap_err().to_string();
    assert!(
        warned.contains("berth: rancher-ports-drift: on the next save in Rancher, host port 8000 will return"),
        "{warned}"
    );
    assert!(plane.api.get(WEB).unwrap().pointer("/spec/template/spec/containers/0/ports/0/hostPort").is_none());
}
