//! What the name of a Compute Engine machine type tells.

use itertools::Itertools;

use super::nominal::{Cloud, Machine};

const SERIES: &[&str] = &["c2", "c2d", "c3", "c3d", "c4", "c4a", "e2", "n1", "n2", "n2d", "n4", "t2a", "t2d"];

pub(super) fn named(name: &str) -> Option<Machine> {
    let number = |text: &str| text.parse::<u32>().ok().filter(|number| (1..1 << 24).contains(number)).map(i64::from);
    let shared = |memory| Machine { has_shared_cores: true, ..Machine::new(Cloud::Google, 2, memory) };
    let machine = match *name.trim_end_matches("-lssd").split('-').collect_vec() {
        ["e2", "micro"] => shared(1024),
        ["e2", "small"] => shared(2048),
        ["e2", "medium"] => shared(4096),
        ["custom", cpus, memory] | [_, "custom", cpus, memory] => {
            Machine::new(Cloud::Google, number(cpus)?, number(memory)?)
        }
        [series, class, cpus] if SERIES.contains(&series) => {
            let cpus = number(cpus).filter(|cpus| *cpus <= 360)?;
            Machine::new(Cloud::Google, cpus, cpus * memory_per_cpu(series, class)?)
        }
        _ => return None,
    };
    Some(Machine { is_arm: name.starts_with("t2a-") || name.starts_with("c4a-"), ..machine })
}

/// In MiB.
fn memory_per_cpu(series: &str, class: &str) -> Option<i64> {
    Some(match (series, class) {
        ("n1" | "c4", "standard") => 3840,
        (_, "standard") => 4096,
        ("c2" | "t2a" | "t2d", _) => return None,
        ("n1", "highmem") => 6656,
        ("c4", "highmem") => 7936,
        (_, "highmem") => 8192,
        ("n1", "highcpu") => 921,
        ("e2" | "n2" | "n2d", "highcpu") => 1024,
        (_, "highcpu") => 2048,
        _ => return None,
    })
}
