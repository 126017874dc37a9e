//! Which objects an answer is about. The model always holds the whole cluster.

use berth_model::{
    Name,
    api::{LabelSelector, ObjectMeta},
};

/// What `-n`, `-A` and `-l` select.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// `None` for every namespace.
    pub namespace: Option<Name>,
    /// Empty for every object.
    pub selector: LabelSelector,
}

impl Scope {
    /// Whether an object is to be reported.
    pub fn includes(&self, metadata: &ObjectMeta) -> bool {
        self.includes_namespace(&metadata.namespace) && self.selector.matches(&metadata.labels)
    }

    /// Whether objects in a namespace can be reported. Those outside any always can.
    pub fn includes_namespace(&self, namespace: &Name) -> bool {
        namespace.is_empty() || self.namespace.as_ref().is_none_or(|own| own == namespace)
    }
}
