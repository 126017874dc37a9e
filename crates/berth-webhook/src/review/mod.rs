//! From an `AdmissionReview` to its answer. Nothing here ever denies a request.

mod mutate;
mod size;
#[cfg(test)]
mod tests;
mod validate;
mod wire;

pub use mutate::answer;
pub(crate) use validate::namespace_to_look_into;
pub use validate::warn;
pub use wire::Answer;
pub(crate) use wire::{Outcome, to_bytes};
