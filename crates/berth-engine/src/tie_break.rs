//! Seeded stand-ins for chance.

use std::hash::Hasher;

use siphasher::sip::SipHasher13;

/// What a real run leaves to chance: which eviction comes first, and which of the best nodes is chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TieBreak {
    /// Pods by name, and the first of the best nodes.
    #[default]
    Plain,
    /// Small pods first, so that they use up the room that large ones need.
    SmallFirst,
    /// The draws of a seed.
    Seeded(u64),
}

impl TieBreak {
    /// The plain case, the adverse one, and then seeded ones without end.
    pub fn all() -> impl Iterator<Item = Self> {
        [Self::Plain, Self::SmallFirst].into_iter().chain((1..).map(Self::Seeded))
    }

    /// A number by which to order things with these names. It is the same for all unless seeded.
    pub fn draw(self, names: &[&str]) -> u64 {
        self.hash(names, &[])
    }

    /// The same for a pod of these names on the node at a position.
    pub fn draw_node(self, names: &[&str], node: usize) -> u64 {
        self.hash(names, &(node as u64).to_le_bytes())
    }

    /// The algorithm and every byte are spelt out, so that no toolchain can change a seeded answer. A quicker hash
    /// would give the replicas of a workload, whose names are so alike, draws that go together.
    fn hash(self, names: &[&str], suffix: &[u8]) -> u64 {
        let Self::Seeded(seed) = self else { return 0 };
        let mut hasher = SipHasher13::new();
        hasher.write(&seed.to_le_bytes());
        for name in names {
            hasher.write(name.as_bytes());
            // No text has this byte, so it parts the names.
            hasher.write(&[0xff]);
        }
        hasher.write(suffix);
        hasher.finish()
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
                let draw = |pod, node| TieBreak::Seeded(seed).draw_node(&["shop", pod], node);
                ["web-3", "web-4"].map(|pod| nodes.into_iter().min_by_key(|node| draw(pod, *node)))
            };
            let counts = (1..=400).map(outcome).counts();
            assert!(counts.len() == 4 && counts.values().all(|count| (70..130).contains(count)), "{counts:?}");
        }
    }

    #[test]
    fn a_draw_never_changes() {
        assert_eq!(TieBreak::Seeded(1).draw_node(&["shop", "web-0"], 2), 4_701_438_494_549_496_509);
    }
}
