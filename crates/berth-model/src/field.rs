//! The way from an object to one of its fields.

use std::fmt;

use json_patch::jsonptr::{PointerBuf, Token};
use serde_json::Value;

/// One step on that way.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum PathStep {
    /// Into a map.
    Key(String),
    /// Into a list.
    Index(usize),
}

/// A field of an object, shown as `spec.containers[0].image`. The default is the object itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Field(pub Vec<PathStep>);

impl Field {
    /// The field under these keys, which are separated by dots.
    pub fn new(keys: &str) -> Self {
        Self::default().at(keys)
    }

    /// One of an object's annotations.
    pub fn annotation(key: &str) -> Self {
        Self::new("metadata.annotations").key(key)
    }

    /// Further down, under keys that are separated by dots.
    #[must_use]
    pub fn at(&self, keys: &str) -> Self {
        self.with(keys.split('.').map(|key| PathStep::Key(key.into())))
    }

    /// Under one key, which may have dots in it.
    #[must_use]
    pub fn key(&self, key: &str) -> Self {
        self.with([PathStep::Key(key.into())])
    }

    /// An item of this list.
    #[must_use]
    pub fn item(&self, index: usize) -> Self {
        self.with([PathStep::Index(index)])
    }

    /// `inner`, taken from here.
    #[must_use]
    pub fn join(&self, inner: &Self) -> Self {
        self.with(inner.0.iter().cloned())
    }

    fn with(&self, steps: impl IntoIterator<Item = PathStep>) -> Self {
        Self(self.0.iter().cloned().chain(steps).collect())
    }

    /// The map or list that holds the field, and the step from there.
    pub fn split_last(&self) -> Option<(Self, &PathStep)> {
        self.0.split_last().map(|(last, rest)| (Self(rest.to_vec()), last))
    }

    /// Whether one of the two fields is, or holds, the other.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.0.iter().zip(&other.0).all(|(step, other)| step == other)
    }

    /// As a JSON Pointer.
    pub fn pointer(&self) -> PointerBuf {
        PointerBuf::from_tokens(self.0.iter().map(|step| match step {
            PathStep::Key(key) => Token::new(key.as_str()),
            PathStep::Index(index) => Token::from(*index),
        }))
    }

    /// The field's value. As for the API server, null is no value.
    pub fn get<'a>(&self, object: &'a Value) -> Option<&'a Value> {
        object.pointer(self.pointer().as_str()).filter(|value| !value.is_null())
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(position, step)| match step {
            PathStep::Key(key) if position == 0 => write!(f, "{key}"),
            PathStep::Key(key) => write!(f, ".{key}"),
            PathStep::Index(index) => write!(f, "[{index}]"),
        })
    }
}
