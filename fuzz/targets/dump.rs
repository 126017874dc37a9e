//! A stream gives the same objects however it arrives: whole, or a few bytes at a time.
#![no_main]

use std::io::{self, Read};
use std::path::Path;

use berth_manifest::Loader;
use berth_model::{Cluster, ClusterBuilder};

struct Trickle<'a>(&'a [u8]);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = buffer.len().min(1 + self.0.len() % 7);
        self.0.read(&mut buffer[..length])
    }
}

fn load(source: impl Read) -> Option<Cluster> {
    let mut builder = ClusterBuilder::new("default");
    Loader::new(&mut builder).load_stream(Path::new("dump"), source).ok()?;
    Some(builder.finish())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // A stream's start is read at once, to tell its syntax, so the bytes also come after a long start of each.
    let long = "a".repeat(4096);
    let json = format!(r#"{{"apiVersion": "v1", "kind": "{long}"}}"#);
    let yaml = format!("apiVersion: v1\nitems:\n- apiVersion: v1\n  kind: {long}\n");
    let later_items = bytes.strip_prefix(b"apiVersion: v1\nitems:\n");
    let padded = later_items.map_or([json.as_bytes(), bytes], |items| [yaml.as_bytes(), items]).concat();
    for stream in [bytes, &padded] {
        assert_eq!(load(stream), load(Trickle(stream)));
    }
});
