//! What a patch must know of a pod's JSON, and the model does not keep.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Deserializer, de};

/// Which of a patch's parents exist in a pod's JSON. The model cannot tell an absent map from an empty one.
///
/// Reading it also proves that the lists into which a patch points hold no nulls, which the model would drop.
#[derive(Default, Deserialize)]
pub struct Layout {
    metadata: MetadataLayout,
    spec: SpecLayout,
}

#[derive(Default, Deserialize)]
struct MetadataLayout {
    annotations: Option<AnnotationBytes>,
}

#[derive(Default, Deserialize)]
struct SpecLayout {
    affinity: Option<AffinityLayout>,
    #[serde(rename = "tolerations")]
    _tolerations: Option<Vec<Entry>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AffinityLayout {
    node_affinity: Option<NodeAffinityLayout>,
}

#[derive(Deserialize)]
struct NodeAffinityLayout {
    #[serde(rename = "requiredDuringSchedulingIgnoredDuringExecution")]
    _required: Option<RequiredLayout>,
    #[serde(rename = "preferredDuringSchedulingIgnoredDuringExecution")]
    _preferred: Option<Vec<Entry>>,
}

#[derive(Deserialize)]
struct RequiredLayout {
    #[serde(rename = "nodeSelectorTerms")]
    _terms: Option<Vec<TermLayout>>,
}

#[derive(Deserialize)]
struct TermLayout {
    #[serde(rename = "matchExpressions")]
    _expressions: Option<Vec<Entry>>,
}

#[derive(Deserialize)]
struct Entry {}

/// The size of all keys and values together.
struct AnnotationBytes(usize);

/// A string that is copied only if it has escapes.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl Layout {
    /// The size of the annotations as the API server counts it, or `None` if there is no map of them.
    pub(super) fn annotation_bytes(&self) -> Option<usize> {
        self.metadata.annotations.as_ref().map(|bytes| bytes.0)
    }

    pub(super) fn has_affinity(&self) -> bool {
        self.spec.affinity.is_some()
    }

    pub(super) fn has_node_affinity(&self) -> bool {
        self.spec.affinity.as_ref().is_some_and(|affinity| affinity.node_affinity.is_some())
    }
}

impl<'de> Deserialize<'de> for AnnotationBytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(0))
    }
}

impl<'de> de::Visitor<'de> for AnnotationBytes {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<A: de::MapAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some((key, value)) = entries.next_entry::<Text<'_>, Option<Text<'_>>>()? {
            self.0 += key.0.len() + value.map_or(0, |value| value.0.len());
        }
        Ok(self)
    }
}
