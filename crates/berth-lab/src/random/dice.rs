//! Seeded choices.

use std::cell::RefCell;
use std::ops::RangeInclusive;

use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use serde_json::Value;

/// A source of choices that gives the same ones for the same seed, on any machine.
///
/// It is used through a shared reference, so that choices can nest inside `json!`.
pub struct Dice(RefCell<ChaCha8Rng>);

impl Dice {
    /// The choices of a seed.
    pub fn new(seed: u64) -> Self {
        Self(RefCell::new(ChaCha8Rng::seed_from_u64(seed)))
    }

    /// A number in a range.
    pub fn number(&self, range: RangeInclusive<usize>) -> usize {
        self.0.borrow_mut().random_range(range)
    }

    /// True in `percent` of a hundred cases.
    pub fn chance(&self, percent: usize) -> bool {
        self.number(1..=100) <= percent
    }

    /// One of some choices, of which there must be at least one.
    pub fn pick<T: Clone>(&self, choices: &[T]) -> T {
        choices[self.number(0..=choices.len() - 1)].clone()
    }

    /// A value in `percent` of a hundred cases, and otherwise null.
    pub fn maybe<T: Into<Value>>(&self, percent: usize, make: impl FnOnce() -> T) -> Value {
        if self.chance(percent) { make().into() } else { Value::Null }
    }

    /// A number of values, each made from its position.
    pub fn several<T>(&self, count: RangeInclusive<usize>, make: impl FnMut(usize) -> T) -> Vec<T> {
        (0..self.number(count)).map(make).collect()
    }
}

/// Drops the nulls that [`Dice::maybe`] leaves.
pub fn tidy(value: Value) -> Value {
    match value {
        Value::Object(map) => map.into_iter().filter(|(_, v)| !v.is_null()).map(|(k, v)| (k, tidy(v))).collect(),
        Value::Array(items) => items.into_iter().filter(|item| !item.is_null()).map(tidy).collect(),
        other => other,
    }
}
