//! An archive is read as the folder that it holds.
#![cfg(test)]

use std::io::{Cursor, Write};
use std::path::Path;

use berth_manifest::{Loader, SkipReason};
use berth_model::ClusterBuilder;
use flate2::Compression;
use flate2::write::GzEncoder;

type Entries = Vec<(&'static str, Vec<u8>)>;

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn tar(entries: &Entries) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, content) in entries {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        builder.append_data(&mut header, name, content.as_slice()).unwrap();
    }
    builder.into_inner().unwrap()
}

fn zip(entries: &Entries) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in entries {
        writer.start_file(name.replace('/', "\\"), zip::write::SimpleFileOptions::default()).unwrap();
        writer.write_all(content).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn in_every_format(entries: &Entries) -> [Vec<u8>; 3] {
    [tar(entries), gzip(&tar(entries)), zip(entries)]
}

fn node(name: &str, version: &str) -> Vec<u8> {
    format!("apiVersion: v1\nkind: Node\nmetadata: {{name: {name}, labels: {{version: {version}}}}}\n").into_bytes()
}

/// Each object's name and version, and why files were skipped.
fn read(bytes: &[u8]) -> Result<(Vec<String>, Vec<SkipReason>), String> {
    let mut builder = ClusterBuilder::new("default");
    let mut loader = Loader::new(&mut builder);
    loader.load_stream(Path::new("in"), bytes).map_err(|error| error.to_string())?;
    let reasons = loader.finish().skipped.iter().map(|file| file.reason).collect();
    let cluster = builder.finish();
    let metadata = cluster.objects().map(berth_model::Object::metadata);
    Ok((metadata.map(|node| format!("{} {}", node.name, node.labels.get("version").unwrap())).collect(), reasons))
}

#[test]
fn files_are_chosen_and_ordered_as_in_a_folder() {
    let entries = vec![
        ("dump/logs.txt", b": [".to_vec()),
        ("dump/z.yaml", node("a", "new")),
        ("dump/a.yaml", node("a", "old")),
        ("dump/._a.yaml", b"\0\x05".to_vec()),
        ("dump/b.yaml.gz", gzip(&node("b", "packed"))),
        ("dump/chart/Chart.yaml", b"name: chart".to_vec()),
        ("dump/chart/templates/a.yaml", b"kind: Pod\nname: {{ .Values.name }}\n".to_vec()),
    ];
    for archive in in_every_format(&entries) {
        let (objects, skipped) = read(&archive).unwrap();
        assert_eq!(objects, ["a new", "b packed"]);
        assert_eq!(skipped, [SkipReason::NotObjects, SkipReason::Template]);
    }
    for archive in in_every_format(&vec![("dump.txt", node("a", "only"))]) {
        assert_eq!(read(&archive).unwrap().0, ["a only"]);
    }
    for archive in in_every_format(&vec![("dump/a.json", b"{\"a\":\n,}".to_vec())]) {
        assert!(read(&archive).unwrap_err().starts_with("in/dump/a.json:2: invalid JSON"));
    }
}

#[test]
fn an_archive_that_is_cut_off_is_refused() {
    let entries = vec![("a.yaml", node("a", "one")), ("b.yaml", node("b", "one"))];
    let [tar, packed, zip] = in_every_format(&entries);
    // The last of a tar file's two empty blocks says nothing more.
    for archive in [&tar[..tar.len() - 512], &packed, &zip] {
        for length in 0..archive.len() {
            assert!(read(&archive[..length]).is_err(), "{length} of {}", archive.len());
        }
    }
}

#[test]
fn the_files_of_an_archive_share_one_limit() {
    let packed = gzip(&vec![b'\n'; 1 << 20]).repeat(40);
    let entries = ["a", "b.yaml.gz", "c.yaml.gz", "d.yaml.gz", "e.yaml.gz"].map(|name| (name, packed.clone()));
    let error = read(&gzip(&tar(&entries.into()))).unwrap_err();
    assert!(error.ends_with("it unpacks to more than 500 times its size"), "{error}");
}

#[test]
fn another_packer_is_named() {
    assert_eq!(read(b"\xfd7zXZ\0\0\x04").unwrap_err(), "in: it is packed with xz; berth reads gzip, tar and zip");
}
