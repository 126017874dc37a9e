//! The small string-keyed maps of the API.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{Name, Quantity};

/// An immutable map, sorted by key, that replicas can share.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Map<V>(Arc<[(Name, V)]>);

/// Labels, annotations or a `nodeSelector`.
pub type Labels = Map<Name>;

/// Amounts by resource name.
pub type ResourceList = Map<Quantity>;

impl<V> Map<V> {
    /// The value under a key.
    pub fn get(&self, key: &str) -> Option<&V> {
        self.0.iter().find(|(known, _)| known == key).map(|(_, value)| value)
    }

    /// Whether a key is present.
    pub fn contains(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    /// The entries, by key.
    pub fn iter(&self) -> impl Iterator<Item = (&Name, &V)> + Clone {
        self.0.iter().map(|(key, value)| (key, value))
    }

    /// The keys, sorted.
    pub fn keys(&self) -> impl Iterator<Item = &Name> + Clone {
        self.0.iter().map(|(key, _)| key)
    }

    /// Whether there is no entry.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<V: Clone> Map<V> {
    /// Sets one entry.
    pub fn insert(&mut self, key: impl Into<Name>, value: impl Into<V>) {
        *self = self.0.iter().cloned().chain([(key.into(), value.into())]).collect();
    }

    /// Drops one entry.
    pub fn remove(&mut self, key: &str) {
        *self = self.0.iter().filter(|(known, _)| known != key).cloned().collect();
    }

    /// Adds the entries of `defaults` whose keys are missing here.
    pub fn fill_from(&mut self, defaults: &Self) {
        if defaults.keys().any(|key| !self.contains(key)) {
            *self = defaults.0.iter().chain(self.0.iter()).cloned().collect();
        }
    }
}

impl<V> Default for Map<V> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

/// Of two entries with one key, the later wins.
impl<V> FromIterator<(Name, V)> for Map<V> {
    fn from_iter<I: IntoIterator<Item = (Name, V)>>(entries: I) -> Self {
        let mut entries = Vec::from_iter(entries);
        entries.reverse();
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        entries.dedup_by(|a, b| a.0 == b.0);
        Self(entries.into())
    }
}

impl<V: fmt::Display> fmt::Display for Map<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.iter().format_with(",", |(key, value), show| show(&format_args!("{key}={value}"))))
    }
}

impl<V: Serialize> Serialize for Map<V> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl<'de, V: Deserialize<'de>> Deserialize<'de> for Map<V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::deserialize_only(deserializer, |_| true)
    }
}

impl<'de, V: Deserialize<'de>> Map<V> {
    /// Reads the entries whose keys are wanted, and skips the other values without allocating them.
    pub(crate) fn deserialize_only<D: Deserializer<'de>>(
        deserializer: D,
        wanted: fn(&str) -> bool,
    ) -> Result<Self, D::Error> {
        deserializer.deserialize_map(MapVisitor { wanted, values: PhantomData })
    }
}

struct MapVisitor<V> {
    wanted: fn(&str) -> bool,
    values: PhantomData<V>,
}

impl<'de, V: Deserialize<'de>> de::Visitor<'de> for MapVisitor<V> {
    type Value = Map<V>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut access: A) -> Result<Map<V>, A::Error> {
        let mut entries = Vec::new();
        while let Some(key) = access.next_key::<Name>()? {
            if (self.wanted)(&key) {
                entries.push((key, access.next_value()?));
            } else {
                access.next_value::<de::IgnoredAny>()?;
            }
        }
        Ok(entries.into_iter().collect())
    }
}
