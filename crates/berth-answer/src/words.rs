//! Small pieces of English.

use std::fmt::Display;

use berth_engine::owner::GitOps;
use berth_model::api::resource;
use berth_model::{OwnerKind, OwnerRef, Quantity};
use itertools::Itertools;
use jiff::Timestamp;

/// How many names a sentence lists before it counts the rest.
const LISTED: usize = 3;

/// `1 node`, `2 nodes`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The form of a word that agrees with a number.
pub fn agree<'a>(number: usize, singular: &'a str, plural: &'a str) -> &'a str {
    if number == 1 { singular } else { plural }
}

/// `a`, `a and b`, `a, b and c`, however many there are.
pub fn list_all(items: impl IntoIterator<Item = impl Display>) -> String {
    let mut items = items.into_iter().map(|item| item.to_string()).collect_vec();
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} and {last}", items.join(", ")) }
}

/// As [`list_all`], but a long list becomes `a, b, c and 7 more`.
pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    let mut items = items.into_iter();
    let mut shown = items.by_ref().take(LISTED + 1).map(|item| item.to_string()).collect_vec();
    let rest = items.count();
    if rest > 0 {
        shown[LISTED] = format!("{} more", rest + 1);
    }
    list_all(shown)
}

/// An amount in the scheduler's units, as it would be written in a manifest.
///
/// A byte count that no unit divides is rounded to Mi, `up` or down, so that a shortfall never looks like a fit.
pub fn amount(name: &str, amount: i64, up: bool) -> String {
    const MEBI: i64 = 1 << 20;
    let is_bytes = [resource::MEMORY, resource::EPHEMERAL_STORAGE].contains(&name) || name.starts_with("hugepages-");
    match name {
        resource::CPU if amount % 1000 == 0 => (amount / 1000).to_string(),
        resource::CPU => format!("{amount}m"),
        _ if !is_bytes => amount.to_string(),
        _ if amount < MEBI || amount % MEBI == 0 || (up && amount % 1_000_000 == 0) => {
            Quantity::from_value(amount).to_string()
        }
        _ => format!("{}Mi", amount / MEBI + i64::from(up)),
    }
}

/// A time, to the minute.
pub fn time(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M UTC").to_string()
}

/// A length of time, no more exact than an estimate deserves: `45 seconds`, `12 minutes`, `2 h 5 min`.
pub fn duration(seconds: u64) -> String {
    match seconds.div_ceil(60) {
        _ if seconds < 120 => format!("{seconds} {}", if seconds == 1 { "second" } else { "seconds" }),
        minutes @ ..120 => format!("{minutes} minutes"),
        minutes => format!("{} h {} min", minutes / 60, minutes % 60),
    }
}

/// An object as kubectl takes it: `pdb/queue`.
pub fn kubectl_name(object: &OwnerRef) -> String {
    match &object.kind {
        OwnerKind::Known(kind) => format!("{}/{}", kind.short_name(), object.name),
        OwnerKind::Custom { group, kind } => format!("{}.{group}/{}", kind.to_lowercase(), object.name),
    }
}

/// A tool's own name.
pub fn gitops(tool: GitOps) -> &'static str {
    match tool {
        GitOps::ArgoCd => "Argo CD",
        GitOps::Flux => "Flux",
    }
}

/// A resource's name in a sentence.
pub fn resource_name(name: &str) -> &str {
    if name == resource::CPU { "CPU" } else { name }
}

/// The few candidates that `wanted` could be a slip for, best first.
pub fn near<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let wanted = wanted.to_lowercase();
    let closeness = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        let alike = strsim::normalized_damerau_levenshtein(&wanted, &candidate);
        // A pod's name without its generated suffix, or a label without its prefix.
        let is_part = wanted.len() > 2 && candidate.contains(&wanted);
        let shares_stem =
            wanted.rsplit_once('-').is_some_and(|(stem, _)| stem.len() > 2 && candidate.starts_with(stem));
        if is_part || shares_stem { alike.max(0.6) + alike / 10.0 } else { alike }
    };
    let scored = candidates.into_iter().unique().map(|candidate| (closeness(candidate), candidate));
    let close = scored.filter(|(score, _)| *score >= 0.6).sorted_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    close.take(LISTED).map(|(_, candidate)| candidate).collect()
}

/// `; did you mean a or b?`, or nothing.
pub fn suggestion(candidates: &[impl Display]) -> String {
    if candidates.is_empty() { String::new() } else { format!("; did you mean {}?", candidates.iter().join(" or ")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_lists_are_counted() {
        let lists = [0, 1, 2, 4, 5].map(|length| list(1..=length));
        assert_eq!(lists, ["", "1", "1 and 2", "1, 2, 3 and 4", "1, 2, 3 and 2 more"]);
    }

    #[test]
    fn rounding_never_hides_a_shortfall() {
        let (needed, free) = ((100 << 20) + 2, (100 << 20) + 1);
        assert_eq!([amount("memory", needed, true), amount("memory", free, false)], ["101Mi", "100Mi"]);
        assert_eq!(
            [amount("cpu", 2100, true), amount("cpu", 2000, true), amount("a.io/gpu", 1000, true)],
            ["2100m", "2", "1000"]
        );
    }

    #[test]
    fn near_names_cover_slips_and_stale_suffixes() {
        let names = ["registry-c4d89fcd9-t8bzb", "web", "metrics-db-0"];
        assert_eq!(near("registry", names), [names[0]]);
        assert_eq!(near("registry-c4d89fcd9-zzzzz", names), [names[0]]);
        assert_eq!(near("wbe", names), ["web"]);
        assert_eq!(near("unrelated", names), [""; 0]);
    }
}
