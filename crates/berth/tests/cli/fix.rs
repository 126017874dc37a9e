//! `berth fix` on files.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::{Run, berth, berth_on, repository};

const OLD: &str =
    r#""dnsName":"web-hostport","hostPort":8000,"kind":"HostPort","name":"http","protocol":"TCP","sourcePort":8000"#;
const NEW: &str = r#""dnsName":"web","kind":"ClusterIP","name":"http","protocol":"TCP""#;

fn example() -> String {
    fs::read_to_string(repository().join("examples/rancher.yaml")).unwrap()
}

fn fix(bytes: &[u8], flags: &[&str]) -> (Run, Vec<u8>) {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    (berth(&[&["fix", "-f", &file.path().to_string_lossy()], flags].concat()), fs::read(&file).unwrap())
}

#[test]
fn every_other_byte_stays_in_any_encoding() {
    let text =
        format!("# 端口\napiVersion: v1\nkind: Service\nmetadata:   {{name: 'web'}}\n---\n{}---\n# the end", example());
    let forms: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for form in forms {
        let (run, fixed) = fix(&form(&text), &[]);
        assert_eq!((run.status, fixed), (0, form(&text.replace(OLD, NEW))), "{}", run.stderr);
    }
    let json = berth_on(&example(), &["snapshot"]).stdout;
    assert_eq!(
        fix(json.as_bytes(), &[]).1,
        json.replace(&OLD.replace('"', "\\\""), &NEW.replace('"', "\\\"")).as_bytes()
    );
}

#[test]
fn a_link_stays_a_link_and_the_file_keeps_its_mode() {
    let folder = tempfile::tempdir().unwrap();
    let (file, link) = (folder.path().join("real.txt"), folder.path().join("link.yaml"));
    fs::write(&file, example()).unwrap();
    fs::set_permissions(&file, Permissions::from_mode(0o640)).unwrap();
    symlink("real.txt", &link).unwrap();
    assert_eq!(berth(&["fix", "-f", &folder.path().to_string_lossy()]).status, 0);
    assert!(link.is_symlink() && fs::read_to_string(&file).unwrap().contains(NEW));
    assert_eq!(
        (fs::metadata(&file).unwrap().permissions().mode() & 0o777, fs::read_dir(&folder).unwrap().count()),
        (0o640, 2)
    );
}

#[test]
fn a_fix_through_an_anchor_or_a_merge_is_declined() {
    let tolerant = |shared: &str, spec: &str| {
        format!(
            "apiVersion: apps/v1\nkind: Deployment\nmetadata: {{name: web}}\n{shared}\nspec:\n  selector: {{matchLabels: {{app: web}}}}\n  \
             template:\n    metadata: {{labels: {{app: web}}}}\n    spec:\n      containers: [{{name: a, image: a}}]\n      {spec}\n"
        )
    };
    for (text, reason) in [
        (tolerant("x: &all [{operator: Exists}]", "tolerations: *all"), "an alias or a merge key"),
        (tolerant("x: &all {tolerations: [{operator: Exists}]}", "<<: *all"), "an alias or a merge key"),
        (tolerant("", "tolerations: &all [{operator: Exists}, {key: a}]\nx: *all"), "an anchor that other places use"),
    ] {
        let (run, after) = fix(text.as_bytes(), &["--unsafe"]);
        assert!(run.status == 1 && run.stderr.contains(reason) && after == text.as_bytes(), "{text}\n{}", run.stderr);
    }
}

#[test]
fn what_cannot_be_replaced_is_named() {
    assert!(berth_on(&example(), &["fix"]).stderr.contains("<stdin> is not a file"));
    let mut packed = flate2::write::GzEncoder::new(vec![], flate2::Compression::fast());
    std::io::Write::write_all(&mut packed, example().as_bytes()).unwrap();
    let packed = packed.finish().unwrap();
    let (run, after) = fix(&packed, &[]);
    assert!(run.status == 1 && run.stderr.contains("it is compressed") && after == packed);
}

#[test]
fn a_write_that_runs_out_of_room_leaves_the_file_whole() {
    let (folder, text) = (tempfile::tempdir().unwrap(), example() + &"# padding\n".repeat(1000));
    let path = folder.path().join("web.yaml");
    fs::write(&path, &text).unwrap();
    let mut capped = std::process::Command::new("sh");
    capped.args(["-c", r#"trap '' XFSZ; ulimit -f 1 && exec "$0" fix -f "$1""#, env!("CARGO_BIN_EXE_berth")]);
    let run = crate::support::run(capped.arg(&path), "");
    assert!(run.status == 2 && run.stderr.contains("web.yaml is unchanged"), "{}", run.stderr);
    assert_eq!((fs::read_to_string(&path).unwrap(), fs::read_dir(&folder).unwrap().count()), (text, 1));
}
