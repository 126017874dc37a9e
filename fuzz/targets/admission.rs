//! A review is refused or allowed, its patch applies, and a patched pod needs no other.
#![no_main]
#![allow(clippy::unwrap_used, reason = "a panic is how a target reports")]

use base64::prelude::{BASE64_STANDARD, Engine};
use berth_engine::route::Routing;
use berth_webhook::review::{answer, warn};
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|body: &[u8]| {
    let routing = Routing::default();
    let answers = [answer(&routing, body), warn(&routing, body, &[])].map(|answer| answer.map(|answer| answer.body));
    answers.iter().flatten().for_each(|answer| assert_eq!(answer["response"]["allowed"], true));
    let [Ok(first), _] = answers else { return };
    // The API server sends only what it has decoded and printed itself.
    let review =
        serde_json::from_slice::<Value>(body).ok().filter(|review| review["request"]["object"]["spec"].is_object());
    let Some((patch, mut review)) = first["response"]["patch"].as_str().zip(review) else { return };
    let patch: json_patch::Patch = serde_json::from_slice(&BASE64_STANDARD.decode(patch).unwrap()).unwrap();
    if answer(&routing, review.to_string().as_bytes()).is_ok_and(|again| again.body == first) {
        json_patch::patch(&mut review["request"]["object"], &patch).unwrap();
        assert_eq!(answer(&routing, review.to_string().as_bytes()).unwrap().body["response"].get("patch"), None);
    }
});
