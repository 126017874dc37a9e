//! Every form of input gives the same objects, or an error that says where and why.
#![cfg(test)]

use std::fs;
use std::io::Write;
use std::path::Path;

use berth_manifest::{Loader, SkipReason, Snapshot, write_yaml};
use berth_model::{Cluster, ClusterBuilder, Coverage, Kind};
use flate2::Compression;
use flate2::write::GzEncoder;

const YAML_LIST: &str = "\
apiVersion: v1
items:
- apiVersion: v1
  kind: Node
  metadata:
    name: node-a
    annotations: {note: \"节点 \\\" ] }\"}
- apiVersion: v1
  kind: Pod
  metadata:
    name: web
  spec:
    containers:
    - name: app
      resources:
        requests:
          cpu: 100m
kind: List
";
const NODE: &str = r#"{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "node-a", "annotations": {"note": "节点 \" ] } \\"}}}"#;
const POD_FIELDS: &str = r#""metadata": {"name": "web"}, "spec": {"containers": [{"name": "app", "resources": {"requests": {"cpu": 0.1}}}]}"#;

fn pod() -> String {
    format!(r#"{{{POD_FIELDS}, "apiVersion": "v1", "kind": "Pod"}}"#)
}

fn json_list() -> String {
    format!("{{\n\"apiVersion\": \"v1\",\n\"items\": [\n{NODE},\n{}\n],\n\"kind\": \"List\"\n}}", pod())
}

fn read(bytes: impl AsRef<[u8]>) -> Result<Cluster, String> {
    let mut builder = ClusterBuilder::new("default");
    Loader::new(&mut builder).load_stream(Path::new("in"), bytes.as_ref()).map_err(|error| error.to_string())?;
    Ok(builder.finish())
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn every_layout_and_encoding_gives_the_same_cluster() {
    let expected = read(YAML_LIST).unwrap();
    assert_eq!(expected.objects().count(), 2);
    let pod = pod();
    let layouts = [
        YAML_LIST.to_owned(),
        json_list(),
        format!("{NODE}{pod}"),
        format!("[{NODE},\n{pod}]\n"),
        format!("{NODE}\n---\n{pod}\n"),
        format!("---\n# Source: chart/empty.yaml\n---\n{NODE}\n---\n\n---\n{pod}\n...\n"),
        format!(r#"{NODE} {{"kind": "PodList", "apiVersion": "v1", "items": [{{{POD_FIELDS}}}]}}"#),
        format!(r#"{NODE} {{"apiVersion": "v1", "items": [{{{POD_FIELDS}}}], "kind": "PodList"}}"#),
        format!(r#"{{"apiVersion": "v1", "kind": "List", "items": [{}]}}"#, json_list()),
        format!(r#"{} {{"apiVersion": "v1", "kind": "PodList", "items": null}}"#, json_list()),
        format!("{YAML_LIST}---\napiVersion: longhorn.io/v1beta2\nkind: Node\nmetadata: {{name: other}}\nspec: 3\n"),
        YAML_LIST.replace("  spec:\n", "  spec:\n    tolerations:\n    future: field\n"),
    ];
    for text in layouts {
        let windows = text.replace('\n', "\r\n");
        let marked = format!("\u{feff}{windows}");
        let encodings = [
            text.clone().into_bytes(),
            marked.clone().into_bytes(),
            marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            gzip(marked.as_bytes()),
        ];
        for (index, bytes) in encodings.iter().enumerate() {
            assert_eq!(read(bytes).as_ref(), Ok(&expected), "encoding {index} of {text}");
        }
    }
}

#[test]
fn a_dump_cut_at_any_byte_is_refused() {
    let mut snapshot = Vec::new();
    write_yaml(&mut snapshot, &Snapshot(&read(YAML_LIST).unwrap())).unwrap();
    let packed = gzip(YAML_LIST.as_bytes());
    for dump in [YAML_LIST.trim_end().as_bytes(), json_list().as_bytes(), snapshot.trim_ascii_end(), &packed] {
        for length in 0..dump.len() {
            assert!(read(&dump[..length]).is_err(), "accepted {}", String::from_utf8_lossy(&dump[..length]));
        }
    }
    let error = read(YAML_LIST.split("  kind: Pod").next().unwrap()).unwrap_err();
    assert_eq!(error, "in:9: the dump is cut off: it has `items` but no `kind: List`; capture it again");
}

#[test]
fn errors_give_line_and_cause() {
    let bomb = (1..12).fold("a0: &a0 [x]\n".to_owned(), |text, n| {
        format!("{text}a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9))
    });
    for (text, start) in [
        (
            YAML_LIST.replace("100m", "1 core"),
            "in:17: in a Pod, spec.containers[0].resources.requests.cpu: \"1 core\" is not a quantity",
        ),
        (YAML_LIST.replace("    name: web", "\tname: web"), "in:11: invalid YAML: "),
        (YAML_LIST.replace("name: web", "labels: {}"), "in:11: in a Pod, metadata: the object has no name"),
        (
            json_list().replace("0.1", "\n\ntrue"),
            "in:7: in a Pod, spec.containers[0].resources.requests.cpu: invalid type",
        ),
        (json_list().replace("0.1", "\n0.1,"), "in:6: invalid JSON: "),
        (json_list().replace("0.1}", "0.1"), "in:5: invalid JSON: "),
        (format!("\n{}", pod().replace("\"spec\": ", "\n\"spec\":\n3, \"x\":")), "in:4: in a Pod, spec: invalid type"),
        (format!("{NODE}\n]"), "in:2: invalid JSON: expected the start of another object"),
        (format!("{YAML_LIST}---\nreplicaCount: 2\n"), "in:20: this is not a Kubernetes object: it has no kind"),
        ("NAME READY\nweb 0/1\n".to_owned(), "in:1: this is not a Kubernetes object"),
        (" \n".to_owned(), "in: it is empty"),
        ("a: &a [*a]".to_owned(), "in:1: "),
        ("[".repeat(200), "in:1: "),
        (bomb, "in:6: aliases expand the file"),
    ] {
        let error = read(&text).unwrap_err();
        assert!(error.starts_with(start), "{error}\nshould start with\n{start}");
    }
    assert_eq!(read(b"a: b\nc: \xe9\n").unwrap_err(), "in:2: the text is neither UTF-8 nor UTF-16");
}

#[test]
fn a_list_longer_than_any_buffer_is_read_whole() {
    let items: Vec<_> = (0..30_000).map(|n| NODE.replace("node-a", &format!("node-{n}"))).collect();
    let cluster = read(format!(r#"{{"apiVersion": "v1", "items": [{}], "kind": "List"}}"#, items.join(","))).unwrap();
    assert_eq!(cluster.objects().count(), items.len());
}

#[test]
fn a_folder_skips_other_yaml_but_not_broken_manifests() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    };
    write("dump.yaml", YAML_LIST);
    write(".git/config.yaml", ": [");
    write("README.md", ": [");
    write("chart/Chart.yaml", "apiVersion: v2\nname: chart\n");
    write("chart/values.yaml", "kind: DaemonSet\nitems: [a, b]\n");
    write(
        "chart/templates/node.yaml",
        &format!("---\n{}\n---\n{{{{- if .Values.x }}}}\nkind: Pod\n", NODE.replace("node-a", "b")),
    );
    write("kustomization.yaml", "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n");
    write("pod.tmpl.yaml", "apiVersion: v1\nkind: Pod\nmetadata:\n  name: {{ name }}\n");
    let load = || {
        let mut builder = ClusterBuilder::new("default");
        let mut loader = Loader::new(&mut builder);
        loader.load(folder.path()).map_err(|error| error.to_string())?;
        let loaded = loader.finish();
        let reasons: Vec<_> = loaded.skipped.iter().map(|skipped| skipped.reason).collect();
        Ok::<_, String>((loaded.objects, reasons, builder.finish()))
    };
    let (other, template) = (SkipReason::NotObjects, SkipReason::Template);
    assert_eq!(
        load(),
        Ok((2, vec![other, template, other, SkipReason::Kustomization, template], read(YAML_LIST).unwrap()))
    );

    write("rules.yaml", "apiVersion: v1\nkind: ConfigMap\ndata:\n  a: '{{ $x }}'\n  b: b\n  c: c\n  d: d\n e: e\n");
    assert!(load().unwrap_err().contains("rules.yaml:8: invalid YAML"));
}

#[test]
fn a_snapshot_remembers_which_kinds_were_listed() {
    let mut builder = ClusterBuilder::new("default");
    builder.record_listing(Kind::StorageClass, true);
    builder.record_listing(Kind::Pod, false);
    let cluster = read(serde_json::to_vec(&Snapshot(&builder.finish())).unwrap()).unwrap();
    let coverage = [Kind::StorageClass, Kind::Pod, Kind::Node].map(|kind| cluster.coverage(kind));
    assert_eq!(coverage, [Coverage::Present, Coverage::Unreadable, Coverage::Absent]);
}

/// The same text after a comment goes to the general parser whole.
#[test]
fn a_yaml_dump_reads_alike_wherever_the_general_parser_takes_over() {
    let item = |name: &str, labels: &str| {
        format!("- apiVersion: v1\n  kind: Pod\n  metadata:\n    name: {name}\n    labels: {labels}\n")
    };
    for middle in [
        item("b", "{app: \"flow style\"}"),
        item("b", "&shared {app: web}") + &item("c", "*shared"),
        format!("# between\n\n{}", item("b", "{}").replace('\n', "\r\n")),
        "-\n  kind: Pod\n  apiVersion: v1\n  metadata: {name: b}\n".into(),
        item("b", "{app: [1]}"),
    ] {
        let dump = format!("apiVersion: v1\nitems:\n{}{middle}{}kind: List\n", item("a", "{}"), item("z", "{}"));
        assert_eq!(read(&dump), read(dump.replacen("v1", "v1 # the version", 1)), "{dump}");
    }
}
