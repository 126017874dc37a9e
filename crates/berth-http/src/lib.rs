//! What the webhook's server and that of `berth watch` share.

mod address;
mod listener;
mod plain;
mod response;

pub use address::{ListenAddress, ListenError};
pub use hyper::StatusCode;
pub use listener::{LimitedListener, Slot};
pub use plain::{MAX_HEADER_BYTES, serve_plain};
pub use response::{Response, respond, respond_in_words, respond_with_metrics};
