//! A selector that is read prints as one that is read alike.
#![no_main]

use berth_model::api::LabelSelector;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(selector) = text.parse::<LabelSelector>() {
        assert_eq!(selector.to_string().parse(), Ok(selector));
    }
});
