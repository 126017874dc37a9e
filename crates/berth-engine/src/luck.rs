//! Seeded stand-ins for chance.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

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
            // A quicker hash would give the replicas of a workload, whose names are so alike, draws that go together.
            BuildHasherDefault::<DefaultHasher>::new().hash_one((seed, thing))
        } else {
            0
        }
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn replicas_draw_their_nodes_independently() {
        for nodes in [[0_usize, 1], [0, 2], [1, 2]] {
            let outcome = |seed| {
                let node_of = |pod| nodes.into_iter().min_by_key(|node| Luck::Seeded(seed).draw((pod, node)));
                ["web-3", "web-4"].map(|name| node_of(("shop", name)))
            };
            let counts = (1..=400).map(outcome).counts();
            assert!(counts.len() == 4 && counts.values().all(|count| (70..130).contains(count)), "{counts:?}");
        }
    }
}
