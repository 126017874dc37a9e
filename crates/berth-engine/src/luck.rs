//! Seeded stand-ins for chance.

use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;

/// What a real run leaves to chance: which eviction comes first, and which of the best nodes is chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Luck {
    /// Pods by name, and the first of the best nodes.
    Plain,
    /// Small pods first, so that they use up the room that large ones need.
    SmallFirst,
    /// The draws of a seed.
    Seeded(u64),
}

impl Luck {
    /// The plain case, the adverse one, and then seeded ones without end.
    pub fn all() -> impl Iterator<Item = Self> {
        [Self::Plain, Self::SmallFirst].into_iter().chain((1..).map(Self::Seeded))
    }

    /// A number by which to order things; the same for all unless seeded.
    pub fn draw(self, thing: impl Hash) -> u64 {
        if let Self::Seeded(seed) = self {
            FxBuildHasher.hash_one((FxBuildHasher.hash_one((seed, thing)), seed))
        } else {
            0
        }
    }
}
