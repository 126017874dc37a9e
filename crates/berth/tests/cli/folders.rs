//! `check` and `fix` on folders: several environments, links, and files that must not be passed over.

use std::fs;
use std::os::unix::fs::symlink;

use berth_lab::text;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::folders::{berth_in, folder};
use crate::support::objects::{budget, claim, local_class, local_volume, merged, object, workload};
use crate::support::repository;

/// The files with a budget that blocks.
fn blocking(folder: &TempDir) -> Vec<String> {
    let report = berth_in(folder, &["check", "--rule=budget-blocks-eviction", "-o", "json"]).json();
    report["findings"].as_array().unwrap().iter().map(|finding| text(finding, "/file").into()).collect()
}

fn web(spec: Value) -> Value {
    workload("Deployment", "web", spec, json!({"containers": [{"name": "main", "image": "main"}]}))
}

fn replicas(count: usize) -> String {
    web(json!({"replicas": count})).to_string()
}

fn keeping(count: usize) -> String {
    budget("web", json!({"minAvailable": count})).to_string()
}

#[test]
fn each_environment_is_judged_by_its_own_files() {
    let prod = [("prod/app.json", replicas(3)), ("prod/budget.json", keeping(2))];
    for name in ["dev", "staging"] {
        let (app, own) = (format!("{name}/app.json"), format!("{name}/budget.json"));
        let files = [&prod[..], &[(&app, replicas(1)), (&own, keeping(1))]].concat();
        assert_eq!(blocking(&folder(&files)), [format!("./{own}")]);

        let without_budget = folder(&files[..3]);
        assert_eq!(blocking(&without_budget), [""; 0]);
        berth_in(&without_budget, &["fix", "--unsafe"]);
        assert_eq!(fs::read_to_string(without_budget.path().join("prod/budget.json")).unwrap(), keeping(2));
    }
}

#[test]
fn a_shared_file_meets_every_environment_and_is_fixed_only_for_all() {
    for (counts, found, fixed) in [([3, 3, 3], 0, 0), ([3, 3, 1], 1, 0), ([1, 3, 3], 1, 0), ([1, 1, 1], 1, 1)] {
        let apps = ["envs/dev/app.json", "envs/prod/eu/app.json", "envs/prod/us/app.json"];
        let apps = apps.into_iter().zip(counts.map(replicas));
        let folder = folder(&apps.chain([("shared/budget.json", keeping(1))]).collect::<Vec<_>>());
        assert_eq!(blocking(&folder).len(), found, "{counts:?}");
        let run = berth_in(&folder, &["fix", "--unsafe", "--rule=budget-blocks-eviction"]);
        let outcome = (run.status, run.stdout.lines().count(), blocking(&folder).len());
        assert_eq!(outcome, (i32::from(found > fixed), fixed, found - fixed), "{}", run.stderr);
    }
}

#[test]
fn a_shared_claim_is_not_edited_for_each_environment() {
    let modes = json!({"accessModes": ["ReadWriteMany", "ReadWriteOnce"], "storageClassName": "local"});
    let (volume, wanted) = (local_volume("disk", "a", modes.clone()).to_string(), claim("data", modes).to_string());
    let folder =
        folder(&[("prod/pv.json", volume.clone()), ("shared.json", wanted.clone()), ("staging/pv.json", volume)]);
    assert_eq!(berth_in(&folder, &["fix", "--unsafe", "--rule=local-volume-shared-access"]).status, 1);
    assert_eq!(fs::read_to_string(folder.path().join("shared.json")).unwrap(), wanted);
}

#[test]
fn versions_go_together_by_the_word_that_sets_them_off() {
    for pattern in ["KIND-NAME.json", "KIND/NAME/all.json"] {
        let versions = [
            ("web", "dev", replicas(3)),
            ("web", "prod", replicas(1)),
            ("web", "staging", replicas(1)),
            ("budget", "dev", keeping(2)),
            ("budget", "staging", keeping(1)),
        ];
        let files =
            versions.map(|(kind, name, content)| (pattern.replace("KIND", kind).replace("NAME", name), content));
        let folder = folder(&files.each_ref().map(|(path, content)| (path.as_str(), content.clone())));
        assert_eq!(blocking(&folder), [format!("./{}", files[4].0)]);
    }
}

#[test]
fn a_dump_hides_no_manifest() {
    let stored = merged(budget("web", json!({"minAvailable": 0})), json!({"metadata": {"uid": "1"}}));
    let files = [("app.json", format!("{}{}", replicas(1), keeping(1))), ("backup/dump.json", stored.to_string())];
    assert_eq!(blocking(&folder(&files)), ["./app.json"]);
}

#[test]
fn a_broken_file_holds_unsafe_fixes_back() {
    let folder =
        folder(&[("prod/app.json", "{\"".into()), ("prod/budget.json", keeping(2)), ("staging/app.json", replicas(1))]);
    assert_eq!(berth_in(&folder, &["fix", "--unsafe"]).status, 2);
    assert_eq!(fs::read_to_string(folder.path().join("prod/budget.json")).unwrap(), keeping(2));
}

#[test]
fn nothing_passes_from_one_environment_to_another() {
    let ignored = merged(
        budget("web", json!({"minAvailable": 1})),
        json!({"metadata": {"annotations": {"berth/ignore": "all"}}}),
    );
    let patch = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}});
    let own = [("m/app.json", web(json!({})).to_string()), ("m/budget.json", keeping(1))];
    for other in
        [("a/app.json", replicas(3)), ("a/budget.json", ignored.to_string()), ("z/patch.json", patch.to_string())]
    {
        assert_eq!(blocking(&folder(&[&own[..], &[other]].concat())), ["./m/budget.json"]);
    }
}

#[test]
fn a_repeated_namespace_or_class_divides_nothing() {
    for base in [object("v1", "Namespace", "default", json!({})), local_class()] {
        let files = [("app.json", format!("{base}{}", replicas(1))), ("budget.json", format!("{base}{}", keeping(1)))];
        assert_eq!(blocking(&folder(&files)), ["./budget.json"]);
    }
}

#[test]
fn namesakes_are_each_fixed_and_a_linked_file_once() {
    let drifting = fs::read_to_string(repository().join("examples/rancher.yaml")).unwrap();
    let folder = folder(&[("prod.yaml", drifting.clone()), ("staging.yaml", drifting)]);
    symlink("prod.yaml", folder.path().join("test.yaml")).unwrap();
    let [before, fixed, after] = ["check", "fix", "check"].map(|command| berth_in(&folder, &[command]));
    assert!(before.stdout.contains("prod.yaml:16:9") && before.stdout.contains("staging.yaml:16:9"));
    assert_eq!([before.status, fixed.status, after.status], [1, 0, 0], "{}", fixed.stderr);
}

#[test]
fn nothing_is_passed_over_in_silence() {
    let job = "apiVersion: batch/v1\nkind: Job\nmetadata: {generateName: migrate-}\n\
               spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}\n";
    let script =
        "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec:\n  containers:\n  - args: ['${PORT}']\n    ports:\n";
    for (content, status, words) in [
        (replicas(1).replace("apps/v1", "v1"), 2, "v1 has no kind Deployment; did you mean apps/v1?"),
        (replicas(1).replace("apps/v1", "app/v1"), 2, "app/v1 has no kind Deployment"),
        (replicas(1).replace("apps/v1", "example.com/v1"), 0, "2 objects read"),
        (format!("{script}    - containerPort: '80'\n"), 2, "containerPort"),
        (format!("{script}    - containerPort: ${{PORT}}\n"), 0, "an unrendered template"),
        (format!("{job}---\n{job}"), 0, "all but the last object of one generateName"),
    ] {
        let run = berth_in(&folder(&[("a.yaml", content), ("b.json", keeping(0))]), &["check"]);
        let printed = run.stdout + &run.stderr;
        assert!(run.status == status && printed.contains(words), "{}: {printed}", run.status);
    }
    let skipping = folder(&[("app.json", replicas(1)), ("two\nlines.yaml", String::new())]);
    assert!(berth_in(&skipping, &["check"]).stderr.contains("two\\nlines.yaml (empty)"));
    let linking = folder(&[("app.json", replicas(1))]);
    symlink(repository().join("examples"), linking.path().join("shared")).unwrap();
    assert!(berth_in(&linking, &["check"]).stderr.contains("shared (a link to a folder)"));
}
