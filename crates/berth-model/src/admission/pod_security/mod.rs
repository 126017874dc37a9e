//! Pod Security admission, as a namespace's labels set it.

mod controls;
mod policy;

pub use controls::{Control, Violation};
pub use policy::{SecurityLevel, SecurityPolicy};

use crate::api::Pod;

impl SecurityPolicy {
    /// Every control of this policy that a pod fails.
    pub fn violations(self, pod: &Pod) -> Vec<Violation> {
        controls::violations(self, pod)
    }
}
