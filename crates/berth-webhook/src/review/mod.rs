//! From an `AdmissionReview` to its answer. Nothing here ever denies a request.

mod mutate;
mod size;
#[cfg(test)]
mod tests;
mod validate;
mod wire;

pub use mutate::answer;
pub use validate::warn;
pub use wire::Answer;
pub(crate) use wire::{Outcome, to_bytes};
