//! Input that leaves berth without an answer gives status 2, nothing on stdout, and the cause.

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::json;

use crate::support::objects::{budget, merged};
use crate::support::{Run, berth, berth_on, command, defects, repository, run};

const EXAMPLE: &str = "examples/cluster.yaml";

fn assert_refused(run: &Run, expected: &str) {
    assert_eq!((run.status, run.stdout.as_str()), (2, ""), "{}", run.stderr);
    assert!(run.stderr.contains(expected), "{}", run.stderr);
}

#[test]
fn unreadable_files_are_named_with_their_line() {
    let example = fs::read_to_string(repository().join(EXAMPLE)).unwrap();
    assert_refused(&berth_on(example.split("# What already runs").next().unwrap(), &["why"]), "the dump is cut off");
    assert_refused(
        &berth_on(&example.replacen("16Gi", "16GB", 1), &["why"]),
        "<stdin>:10: in a Node, status.allocatable.memory",
    );
    assert_refused(&berth_on(&example.replacen("kind: Node", "kind: node", 1), &["why"]), "did you mean Node?");
    assert_refused(&berth_on("apiVersion:\u{a0}v1\nkind: Node\n", &["why"]), "a no-break space");
    assert_refused(&berth(&["why", "-f", "nowhere.yaml"]), "nowhere.yaml: No such file");
}

#[test]
fn a_workload_that_the_api_server_would_refuse_never_passes_a_check() {
    for (object, words) in defects::refused() {
        let run = berth_on(&object.to_string(), &["check"]);
        assert!(run.status == 2 && run.stderr.contains(words), "{words}: {}", run.stderr);
        assert!(run.stdout.starts_with("1 file could not be checked."), "{words}: {}", run.stdout);
        // Other commands go on, and a snapshot that holds such an object opens.
        let snapshot = berth_on(&object.to_string(), &["snapshot"]);
        assert!(snapshot.status == 0 && snapshot.stderr.contains(words), "{words}: {}", snapshot.stderr);
        assert_eq!(berth_on(&snapshot.stdout, &["check"]).stderr, "");
    }
    for object in defects::accepted() {
        assert_eq!(berth_on(&object.to_string(), &["check"]).stderr, "", "{object}");
    }
}

#[test]
fn a_slip_in_a_namespace_is_an_error_and_a_placeholder_is_not() {
    let (slips, placeholders) =
        (["Shop", "shop ", "shop.", "ｓｈｏｐ"], ["${ns}", "{{ .Release.Namespace }}", "NAMESPACE"]);
    for namespace in slips.into_iter().chain(placeholders) {
        let object = merged(budget("web", json!({"minAvailable": 1})), json!({"metadata": {"namespace": namespace}}));
        let run = berth_on(&object.to_string(), &["check"]);
        let is_refused = run.status == 2 && run.stderr.contains("is not a valid namespace");
        assert_eq!(is_refused, slips.contains(&namespace), "{namespace}: {}", run.stderr);
    }
}

#[test]
fn an_input_without_nodes_says_how_to_capture_them() {
    let run = berth_on("{apiVersion: v1, kind: Namespace, metadata: {name: shop}}", &["why"]);
    assert_refused(&run, "holds no Nodes");
    assert_refused(&run, "berth snapshot > cluster.json");
    assert_refused(&run, "kubectl get ns,no,po,");
}

#[test]
fn unknown_names_suggest_near_ones() {
    for (arguments, expected) in [
        (&["regsitry"][..], "no Pod named regsitry; did you mean platform/registry?"),
        (&["api"], "did you mean deploy/api or shop/api-56999d5f55-95626 or"),
        (&["train", "-n", "shop"], "no Pod named train in namespace shop; did you mean research/train?"),
        (&["deploy/apj", "-n", "research"], "did you mean deploy/shop/api?"),
        (&["-n", "shpo"], "nothing in namespace shpo; did you mean shop?"),
        (&[EXAMPLE], "is a file; give it with -f"),
        (&["svc/api"], "svc/api is not a pod, a workload or a node"),
        (&["node/node-z"], "no Node named node-z; did you mean node/node-a"),
        (&["-l", "app in web"], "cannot read \"app in web\""),
    ] {
        assert_refused(&berth(&[&["why", "-f", EXAMPLE], arguments].concat()), expected);
    }
}

#[test]
fn other_yaml_in_a_folder_is_counted() {
    let folder = tempfile::tempdir().unwrap();
    fs::copy(repository().join(EXAMPLE), folder.path().join("cluster.yaml")).unwrap();
    fs::write(folder.path().join("values.yaml"), "replicaCount: 2\n").unwrap();
    let run = berth(&["why", "-f", folder.path().to_str().unwrap()]);
    assert_eq!(run.stdout, berth(&["why", "-f", EXAMPLE]).stdout);
    assert!(run.stderr.starts_with("warning: skipped 1 file: "), "{}", run.stderr);
}

/// Under caps of 1 GB and 60 seconds of processor time, which a bomb that went off would pass.
#[test]
fn input_past_a_limit_is_refused_by_name() {
    let object = |spec: &str| format!("apiVersion: v1\nkind: Pod\nmetadata: {{name: a}}\nspec: {spec}\n").into_bytes();
    let aliases =
        (1..12).map(|level| format!("\n  a{level}: &a{level} [{}]", vec![format!("*a{}", level - 1); 9].join(",")));
    let mut packed = flate2::write::GzEncoder::new(vec![], flate2::Compression::default());
    packed.write_all(" ".repeat(1 << 20).as_bytes()).unwrap();
    let list = br#"{"apiVersion": "v1", "kind": "List", "items": [{"note": ""#;
    let mut start = flate2::write::GzEncoder::new(vec![], flate2::Compression::default());
    start.write_all(b"#").unwrap();
    for (bytes, limit) in [
        (object(&"{a: ".repeat(200)), "nested more than 120 deep"),
        (object(&format!("\n  a0: &a0 [x]{}", aliases.collect::<String>())), "aliases expand the file"),
        (object(&format!("[{}]", "1,".repeat(1_000_001))), "more than 1000000 values"),
        ([&list[..], &vec![b'x'; 33 << 20]].concat(), "larger than 32 MiB"),
        ([start.finish().unwrap(), packed.finish().unwrap().repeat(4000)].concat(), "larger than 32 MiB"),
    ] {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, bytes).unwrap();
        let mut capped = Command::new("sh");
        capped.args([
            "-c",
            r#"ulimit -d 1000000 && ulimit -t 60 && exec "$0" check -f "$1""#,
            env!("CARGO_BIN_EXE_berth"),
        ]);
        let run = run(capped.arg(file.path()), "");
        assert!(run.status == 2 && run.stderr.contains(limit), "{limit}: {}", run.stderr);
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    for format in ["text", "json", "yaml"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = command()
            .args(["why", "-f", EXAMPLE, "-o", format])
            .stdout(writer)
            .stderr(Stdio::piped())
            .output()
            .unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(1), vec![]), "{format}");
    }
}
