//! Changes objects in a cluster: a dry run first, then a patch that holds only for the object as it was read, and then a
//! second look.

mod error;
mod patch;
mod undo;

pub use error::FixError;
pub use patch::{ObjectPatch, without_bookkeeping};
pub use undo::{UndoFile, UndoRecord};
