//! Device claims: which devices a node has, which of them a request selects, and how they are shared out.

mod allocator;
mod claims;
mod facts;
mod index;
mod offers;
mod selector;
mod values;

pub(super) use allocator::{Allocator, Request};
pub(super) use claims::{ExtendedRequest, PodClaim, extended_requests, release};
pub use facts::{DeviceBlocker, DeviceDoubt, DeviceError, DeviceFault, DeviceReason, Shortage};
pub(super) use index::DeviceIndex;
pub(super) use offers::{Offers, reaches};
pub(super) use selector::Selection;
