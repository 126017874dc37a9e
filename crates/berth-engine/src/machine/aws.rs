//! What the name of an EC2 instance type tells.

use itertools::Itertools;

use super::nominal::{Cloud, Machine};

/// What follows c, m and r in the families that most pools use.
const COMMON_SERIES: &[&str] =
    &["5", "5a", "5ad", "5d", "5n", "6a", "6g", "6gd", "6i", "6id", "6in", "7a", "7g", "7gd", "7i", "8a", "8g", "8i"];
const OTHER_FAMILIES: &[&str] = &["c7i-flex", "m7i-flex", "t3", "t3a", "t4g", "g4dn", "g5", "g6"];
/// The N of each `Nxlarge` that some family has.
const MULTIPLES: &[i64] = &[2, 3, 4, 6, 8, 9, 12, 16, 18, 24, 32, 48, 96];
/// The size of a burstable type, with its CPUs, MiB and pods.
const BURSTABLE: &[(&str, i64, i64, i64)] = &[
    ("nano", 2, 512, 4),
    ("micro", 2, 1024, 4),
    ("small", 2, 2048, 11),
    ("medium", 2, 4096, 17),
    ("large", 2, 8192, 35),
    ("xlarge", 4, 16384, 58),
    ("2xlarge", 8, 32768, 58),
];

/// The parts of a family's name: `m7gd` has the category m, the generation 7 and the options gd.
#[derive(Clone, Copy)]
pub(crate) struct Family<'a> {
    pub name: &'a str,
    pub category: &'a str,
    pub generation: u8,
    pub options: &'a str,
    pub is_flex: bool,
}

impl<'a> Family<'a> {
    pub fn parse(name: &'a str) -> Option<Self> {
        let plain = name.trim_end_matches("-flex");
        let (category, rest) = plain.split_at(plain.find(|c: char| c.is_ascii_digit())?);
        let (digits, options) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
        Some(Self { name, category, generation: digits.parse().ok()?, options, is_flex: plain != name })
    }

    pub fn is_arm(self) -> bool {
        self.options.starts_with('g')
    }

    pub fn is_amd(self) -> bool {
        self.options.starts_with('a') || (self.category == "g" && self.generation > 4 && !self.is_arm())
    }

    fn most_cpus(self) -> i64 {
        match (self.generation, self.options) {
            _ if self.is_flex => 64,
            (5, "zn") => 48,
            (5, "n") if self.category == "c" => 72,
            (5, _) | (8, "azn") => 96,
            (6 | 7, _) if self.is_arm() => 64,
            (6, "a") => 192,
            (6, _) | (7, "iz") => 128,
            (8, _) if self.options.starts_with('i') => 384,
            _ => 192,
        }
    }

    fn has_multiple(self, multiple: i64) -> bool {
        let is_c5 = ["c5", "c5d", "c5n"].contains(&self.name);
        let is_offered = match multiple {
            3 | 6 => self.options.ends_with("zn"),
            4 => !self.options.ends_with("zn"),
            9 | 18 => is_c5,
            8 | 16 => !is_c5 && !self.options.ends_with("zn"),
            12 => self.name != "c5n",
            32 => !self.is_arm() && (self.generation, self.options) != (7, "i"),
            _ => MULTIPLES.contains(&multiple),
        };
        is_offered && multiple * 4 <= self.most_cpus()
    }

    /// For c, m and r.
    fn cpus(self, size: &str) -> Option<i64> {
        match size {
            "medium" if self.is_arm() || (self.is_amd() && self.generation >= 7) => Some(1),
            "large" => Some(2),
            "xlarge" => Some(4),
            "metal" => Some(self.most_cpus()),
            _ => {
                let of_metal = || size.strip_prefix("metal-")?.strip_suffix("xl");
                let multiple = size.strip_suffix("xlarge").or_else(of_metal)?.parse().ok()?;
                if self.has_multiple(multiple) { Some(multiple * 4) } else { None }
            }
        }
    }

    /// Each pod takes an address of one of the machine's network interfaces.
    fn pods(self, cpus: i64) -> i64 {
        let steps: &[(i64, i64)] = match (self.generation, self.options) {
            (8, "a" | "azn") => {
                &[(1, 8), (2, 59), (4, 78), (8, 158), (16, 314), (32, 392), (48, 758), (96, 1010), (384, 1514)]
            }
            (8, _) if self.is_arm() => &[(1, 8), (2, 29), (8, 58), (48, 234), (384, 737)],
            (8, _) => &[(2, 59), (8, 118), (16, 394), (32, 492), (48, 590), (96, 1010), (384, 1514)],
            (9.., _) => &[(1, 40), (2, 59), (8, 118), (16, 394), (32, 492), (48, 590), (64, 1010), (384, 1514)],
            _ => &[(1, 8), (2, 29), (8, 58), (48, 234), (384, 737)],
        };
        steps.iter().find(|(most, _)| cpus <= *most).map_or(0, |(_, pods)| *pods)
    }

    fn general(self, size: &str) -> Option<Machine> {
        let per_cpu = match self.category {
            "c" if self.name == "c5n" => 2688,
            "c" => 2048,
            "m" => 4096,
            _ => 8192,
        };
        let cpus = self.cpus(size)?;
        Some(Machine { pods: self.pods(cpus), ..Machine::new(Cloud::Aws, cpus, cpus * per_cpu) })
    }

    fn burstable(self, size: &str) -> Option<Machine> {
        let &(_, cpus, memory, pods) = BURSTABLE.iter().find(|(known, ..)| *known == size)?;
        let pods = if self.name == "t3a" && size == "small" { 8 } else { pods };
        Some(Machine { pods, ..Machine::new(Cloud::Aws, cpus, memory) })
    }

    /// Takes a value for each of g4dn, g5, g6 and g6e.
    fn of_series(self, [g4dn, g5, g6, g6e]: [i64; 4]) -> i64 {
        match self.name {
            "g4dn" => g4dn,
            "g5" => g5,
            "g6" => g6,
            _ => g6e,
        }
    }

    fn with_gpus(self, size: &str) -> Option<Machine> {
        let is_first = self.name == "g4dn";
        let (cpus, gpus, pods) = match size {
            "xlarge" => (4, 1, if is_first { 29 } else { 58 }),
            "2xlarge" => (8, 1, if is_first { 29 } else { 58 }),
            "4xlarge" => (16, 1, if is_first { 29 } else { 234 }),
            "8xlarge" => (32, 1, if is_first { 58 } else { 234 }),
            "12xlarge" => (48, 4, self.of_series([234, 737, 234, 292])),
            "16xlarge" => (64, 1, self.of_series([58, 234, 737, 737])),
            "24xlarge" if !is_first => (96, 4, self.of_series([0, 737, 737, 492])),
            "48xlarge" if !is_first => (192, 8, self.of_series([0, 345, 737, 492])),
            _ => return None,
        };
        let per_cpu = if self.name == "g6e" { 8192 } else { 4096 };
        Some(Machine { gpus, pods, ..Machine::new(Cloud::Aws, cpus, cpus * per_cpu) })
    }
}

/// `None` for a family whose sizes follow no rule, and for a size that the family does not have.
pub(super) fn named(name: &str) -> Option<Machine> {
    let (family, size) = name.split_once('.')?;
    let family = Family::parse(family)?;
    let machine = match (family.category, family.name) {
        ("c" | "m" | "r", _) if family.generation >= 5 => family.general(size),
        (_, "t3" | "t3a" | "t4g") => family.burstable(size),
        (_, "g4dn" | "g5" | "g6" | "g6e") => family.with_gpus(size),
        _ => None,
    };
    Some(Machine { is_arm: family.is_arm(), ..machine? })
}

/// The families that are assumed to exist in every region.
pub(crate) fn common_families() -> impl Iterator<Item = String> {
    let general = ["c", "m", "r"].into_iter().cartesian_product(COMMON_SERIES);
    general.map(|(category, series)| [category, series].concat()).chain(OTHER_FAMILIES.iter().map(ToString::to_string))
}

/// The names of a family's types whose sizes can be told.
pub(crate) fn types_of(family: &str) -> Vec<String> {
    let sizes = BURSTABLE.iter().map(|(size, ..)| (*size).to_owned());
    let sizes = sizes.chain(MULTIPLES.iter().map(|multiple| format!("{multiple}xlarge"))).unique();
    sizes.map(|size| format!("{family}.{size}")).filter(|name| named(name).is_some()).collect()
}
