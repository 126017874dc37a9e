//! The one decision on which pods go to the pool for pods that declare no resources.
//!
//! The native admission policy restates it in CEL, and a test against the API server holds the two together.

mod decision;
mod installation;
mod layout;
mod patch;
mod settings;

pub use decision::{Decision, Exemption, Gaps, Missing};
pub use installation::{Installation, Router};
pub use layout::Layout;
pub use patch::{routed_for, routed_in};
pub use settings::*;
