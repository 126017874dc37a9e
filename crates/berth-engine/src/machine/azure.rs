//! What the name of an Azure size tells.

use itertools::Itertools;

use super::nominal::{Cloud, Machine};

const PREFIX: &str = "Standard_";
const CPUS: &[i64] = &[2, 4, 8, 16, 32, 48, 64, 96];
/// Each as its family, its features and its version.
const COMMON_SERIES: &[(&str, &str, u8)] = &[
    ("D", "s", 3),
    ("D", "s", 5),
    ("D", "ds", 5),
    ("D", "as", 5),
    ("D", "ls", 5),
    ("D", "ps", 5),
    ("E", "s", 5),
    ("E", "as", 5),
    ("F", "s", 2),
];
/// With the overlay network, which is the default.
const PODS: i64 = 250;

/// The parts of a size's name: `Standard_D4ads_v5` has the family D, the number 4, the features ads and the version 5.
#[derive(Clone, Copy)]
pub(crate) struct Sku<'a> {
    pub family: &'a str,
    number: i64,
    pub features: &'a str,
    pub version: u8,
}

impl<'a> Sku<'a> {
    pub fn parse(name: &'a str) -> Option<Self> {
        let (size, version) = name.strip_prefix(PREFIX)?.rsplit_once("_v")?;
        let (family, rest) = size.split_at(size.find(|c: char| !c.is_ascii_uppercase())?);
        let (digits, features) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
        Some(Self { family, number: digits.parse().ok()?, features, version: version.parse().ok()? })
    }

    fn has(self, feature: char) -> bool {
        self.features.contains(feature)
    }

    /// The largest of a series often have less than their share.
    fn memory_per_cpu(self) -> Option<i64> {
        let is_irregular = self.has('i') || !self.features.chars().all(|c| c.is_ascii_lowercase());
        if is_irregular || !CPUS.contains(&self.number) {
            return None;
        }
        match (self.family, self.version) {
            ("B", 2) if self.has('t') => Some(512),
            ("B", 2) | ("D", 3..) | ("F", 6..) if self.has('l') => Some(2048),
            ("D", 5) if self.has('p') && self.number >= 64 => None,
            ("F", 6..) if self.has('m') => Some(8192),
            ("B", 2) | ("D", 3..) | ("F", 6..) => Some(4096),
            ("E", 5) if self.has('p') && self.number >= 32 => None,
            ("E", 3 | 4) if self.number < 64 => Some(8192),
            ("E", 5..) if self.number < 96 => Some(8192),
            ("F", 2) => Some(2048),
            _ => None,
        }
    }
}

pub(super) fn named(name: &str) -> Option<Machine> {
    let sku = Sku::parse(name)?;
    // In the oldest series that AKS still offers, the number is only a rank.
    let (cpus, per_cpu) = match (sku.family, sku.version, sku.number) {
        ("D" | "DS", 2, rank @ 1..=5) => (1 << (rank - 1), 3584),
        _ => (sku.number, sku.memory_per_cpu()?),
    };
    Some(Machine { is_arm: sku.has('p'), pods: PODS, ..Machine::new(Cloud::Azure, cpus, cpus * per_cpu) })
}

/// The sizes that are assumed to exist in every region.
pub(crate) fn common_types() -> impl Iterator<Item = String> {
    let sizes = COMMON_SERIES.iter().cartesian_product(CPUS.iter().filter(|cpus| **cpus <= 64));
    sizes.map(|((family, features, version), cpus)| format!("{PREFIX}{family}{cpus}{features}_v{version}"))
}
