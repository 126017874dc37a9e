//! Events that tell why a pod is not created or does not start. No other is kept.

use jiff::Timestamp;

use super::{Message, ObjectMeta};
use crate::{Kind, Name, ObjectRef};

const REASONS: &[&str] = &[Event::FAILED_CREATE, "FailedAttachVolume", "FailedMount", "FailedCreatePodSandBox"];

api_structs! {
    pub struct Event {
        pub metadata: ObjectMeta,
        pub involved_object: InvolvedObject,
        pub reason: Name,
        pub message: Message,
        pub last_timestamp: Option<Timestamp>,
    }

    pub struct InvolvedObject {
        pub api_version: Name,
        pub kind: Name,
        pub name: Name,
        pub uid: Name,
    }
}

impl Event {
    pub const FAILED_CREATE: &str = "FailedCreate";

    /// The object that it is about, unless that is of a custom kind.
    pub fn subject(&self) -> Option<ObjectRef> {
        let InvolvedObject { api_version, kind, name, .. } = &self.involved_object;
        Some(ObjectRef {
            kind: Kind::of(api_version, kind)?,
            namespace: self.metadata.namespace.clone(),
            name: name.clone(),
        })
    }

    /// When it last happened.
    pub fn time(&self) -> Option<Timestamp> {
        self.last_timestamp.or(self.metadata.creation_timestamp)
    }

    pub(crate) fn is_kept(&self) -> bool {
        REASONS.contains(&self.reason.as_str()) && self.subject().is_some()
    }
}
