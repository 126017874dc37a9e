//! Any bytes are a plan, a pair of templates or an error.
#![no_main]

use berth_manifest::{Template, compare_templates, read_plan};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(change) = read_plan(bytes) {
        assert!(!change.deletes_last);
    }
    let mut halves = bytes.splitn(2, |byte| *byte == 0).map(Template::read);
    if let (Some(Ok(before)), Some(Ok(after))) = (halves.next(), halves.next()) {
        assert!(compare_templates(&before, &after).deletes_last);
    }
});
