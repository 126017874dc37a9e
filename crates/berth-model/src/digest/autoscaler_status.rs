//! Cluster Autoscaler's status: YAML since 1.30, and text before.

use serde::de::{DeserializeOwned, IntoDeserializer, value};

use crate::api::{AutoscalerPhase, AutoscalerStatus, GroupStatus, Health};

const TEXT_OPENING: &str = "Cluster-autoscaler status at ";

/// The default, whose phase is unset, if the text cannot be parsed or lacks what an answer would rest on.
pub(super) fn parse(text: &str) -> AutoscalerStatus {
    let status = match text.strip_prefix(TEXT_OPENING) {
        Some(rest) => parse_text(rest),
        None => serde_saphyr::from_str(text).ok(),
    };
    match status {
        Some(status) if is_whole(&status) => status,
        _ => AutoscalerStatus::default(),
    }
}

fn is_whole(status: &AutoscalerStatus) -> bool {
    let is_described = |group: &GroupStatus| group.health.status != Health::Unset && group.health.max_size.is_some();
    match status.autoscaler_status {
        AutoscalerPhase::Unset => false,
        AutoscalerPhase::Initializing => true,
        AutoscalerPhase::Running => {
            status.written().is_some()
                && status.cluster_wide.health.status != Health::Unset
                && status.node_groups.iter().all(is_described)
        }
    }
}

fn parse_text(text: &str) -> Option<AutoscalerStatus> {
    let mut lines = text.lines().map(str::trim);
    let time = lines.next()?.trim_end_matches(':').into();
    let mut status = AutoscalerStatus { time, autoscaler_status: AutoscalerPhase::Running, ..Default::default() };
    for line in lines {
        let (key, rest) = line.split_once(':').map_or((line, ""), |(key, rest)| (key, rest.trim()));
        let group = status.node_groups.last_mut().unwrap_or(&mut status.cluster_wide);
        match key {
            "Initializing" => status.autoscaler_status = AutoscalerPhase::Initializing,
            "Name" => status.node_groups.push(GroupStatus { name: rest.into(), ..GroupStatus::default() }),
            "Health" => {
                let health = &mut group.health;
                health.status = first_word(rest)?;
                health.node_counts.registered.total = number(rest, "registered")?;
                health.node_counts.registered.ready = number(rest, "ready")?;
                health.cloud_provider_target = number(rest, "cloudProviderTarget").unwrap_or_default();
                health.min_size = number(rest, "minSize").unwrap_or_default();
                health.max_size = number(rest, "maxSize");
            }
            "ScaleUp" => group.scale_up.status = first_word(rest)?,
            _ => {}
        }
    }
    Some(status)
}

fn first_word<T: DeserializeOwned>(text: &str) -> Option<T> {
    let word: value::StrDeserializer<'_, value::Error> = text.split(' ').next()?.into_deserializer();
    T::deserialize(word).ok()
}

/// The number after `key=`.
fn number(text: &str, key: &str) -> Option<usize> {
    let mut pairs = text.split([' ', '(', ')', ',']).filter_map(|word| word.split_once('='));
    pairs.find(|(name, _)| *name == key)?.1.parse().ok()
}
