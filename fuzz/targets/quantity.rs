//! A quantity that is read prints as one that is read alike.
#![no_main]

use berth_model::Quantity;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(quantity) = text.parse::<Quantity>() {
        assert_eq!(quantity.to_string().parse(), Ok(quantity));
        assert!(quantity.value() >= quantity.milli() / 1000 || quantity.milli() == i64::MIN);
    }
});
