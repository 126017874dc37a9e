//! The quick path reads what the general parser reads, and no text makes the parser or the editor panic.
#![no_main]

use berth_manifest::{edit, read_item_both_ways};
use berth_model::{Edit, Field, Kind, ObjectRef};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Some([quick, general]) = read_item_both_ways(text) {
        assert_eq!(quick, general);
    }
    let web = ObjectRef { kind: Kind::Deployment, namespace: "shop".into(), name: "web".into() };
    let edits = [Edit::set(Field::new("spec.replicas"), 2), Edit::Remove(Field::new("spec.template.metadata"))];
    if let Ok(edited) = edit(text, &web, &edits) {
        assert_eq!(edit(&edited, &web, &edits).as_ref(), Ok(&edited));
    }
});
