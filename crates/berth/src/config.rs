//! `berth.yaml`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, anyhow};
use berth_answer::words::{list_all, near};
use berth_engine::route::Routing;
use berth_manifest::LoadError;
use berth_model::{Declaration, Kind, MachineType, Name};
use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, de};

/// berth's configuration. Every key is optional.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, expecting = "a map")]
#[schemars(title = "berth.yaml")]
pub struct Config {
    /// How pods that declare no resources are sent to their own node pool.
    pub routing: Routing,
    /// What `berth check` and `berth fix` leave alone.
    pub check: berth_rules::Settings,
    /// Machine types by name, for those that Karpenter may launch and whose size no node shows.
    pub machines: BTreeMap<Name, MachineType>,
    /// Custom kinds that are to be taken as workloads. Argo's Rollouts and OpenKruise's need no entry.
    #[serde(deserialize_with = "new_kinds")]
    pub workloads: Vec<Declaration>,
    /// Blockers that `drain`, `watch` and the plans accept, written as for --accept. An entry that names nothing is ignored.
    pub accept: Vec<String>,
    /// Whether the file says anything of routing.
    #[serde(skip)]
    pub has_routing: bool,
}

fn new_kinds<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Declaration>, D::Error> {
    let declarations = Vec::<Declaration>::deserialize(deserializer)?;
    for Declaration { api_version, kind, template, replicas, .. } in &declarations {
        let fault = if !api_version.contains('.') || !api_version.contains('/') {
            "its apiVersion must be a custom group with a version, such as example.com/v1"
        } else if Kind::of(api_version, kind).is_some_and(|known| !known.is_declared()) {
            "berth reads that kind already"
        } else if [template, replicas].iter().any(|field| !field.starts_with("spec.") || field.contains('[')) {
            "its template and its replicas must be fields under spec, such as spec.worker.template"
        } else {
            continue;
        };
        return Err(de::Error::custom(format!("{kind} cannot be declared: {fault}")));
    }
    Ok(declarations)
}

#[derive(Args)]
pub struct ConfigFlag {
    /// The configuration, berth.yaml; without one, the defaults hold
    #[arg(id = "config", long = "config", global = true, value_name = "FILE")]
    pub path: Option<PathBuf>,
    #[arg(skip)]
    loaded: OnceLock<Config>,
}

impl ConfigFlag {
    /// Reads the file only once, since it may be a pipe.
    pub fn load(&self) -> Result<&Config> {
        if let Some(path) = &self.path
            && self.loaded.get().is_none()
        {
            let bytes = fs::read(path).with_context(|| path.display().to_string())?;
            let config = Config::parse(path, &bytes).map_err(|message| anyhow!(message))?;
            return Ok(self.loaded.get_or_init(|| config));
        }
        Ok(self.loaded.get_or_init(Config::default))
    }
}

impl Config {
    pub fn parse(path: &Path, bytes: &[u8]) -> Result<Self, String> {
        let explain = |error| with_advice(&LoadError { path: path.into(), error }.to_string());
        let config: Self = berth_manifest::read_config(bytes).map_err(explain)?;
        let keys: serde_json::Value = berth_manifest::read_config(bytes).map_err(explain)?;
        Ok(Self { has_routing: keys.get("routing").is_some(), ..config })
    }
}

/// Rewords the two mistakes that people make: a misspelt key, and a `yes` that YAML takes for a boolean.
fn with_advice(message: &str) -> String {
    if message.contains("invalid type: boolean") && message.ends_with("expected a string") {
        return format!("{message}; put the value in quotes");
    }
    let Some((place, names)) = message.split_once("unknown field ") else { return message.into() };
    let mut names = names.split('`').skip(1).step_by(2);
    let (unknown, known) = (names.next().unwrap_or_default(), names.collect::<Vec<_>>());
    match near(unknown, known.iter().copied()).first() {
        Some(nearest) => format!("{place}unknown key; did you mean {nearest}?"),
        None => format!("{place}unknown key; the keys here are {}", list_all(known)),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    #[test]
    fn the_chart_and_the_manual_show_the_true_defaults() {
        let values: Value =
            berth_manifest::read_config(&include_bytes!("../../../deploy/chart/values.yaml")[..]).unwrap();
        assert_eq!(values["routing"], serde_json::to_value(Routing::default()).unwrap());
        let manual =
            include_str!("../../../docs/configuration.md").split("```").nth(1).unwrap().trim_start_matches("yaml");
        assert_eq!(Config::parse(Path::new("manual"), manual.as_bytes()).unwrap().routing, Routing::default());
    }

    #[test]
    fn mistakes_are_named_with_their_line_and_cure() {
        for (text, expected) in [
            ("routing:\n  mdoe: audit", "berth.yaml:2: routing.mdoe: unknown key; did you mean mode?"),
            (
                "pools: 1",
                "berth.yaml:1: pools: unknown key; the keys here are routing, check, machines, workloads and accept",
            ),
            (
                "routing:\n  pool:\n    taint: {value: yes}",
                "berth.yaml:3: routing.pool.taint.value: invalid type: boolean `true`, expected a string; put the value in quotes",
            ),
            (
                "routing: {pool: {label: {key: a b}}}",
                "berth.yaml:1: routing.pool.label.key: \"a b\" is not a valid label key",
            ),
            (
                "routing: {mode: enforced}",
                "berth.yaml:1: routing.mode: unknown variant `enforced`, expected one of `enforce`, `prefer`, `audit`",
            ),
            ("```yaml\nrouting: {}\n```", "berth.yaml:1: this line is not part of any object; remove it: ```yaml"),
            ("routing: {}\n---\nrouting: {}", "berth.yaml:3: settings must be a single document"),
        ] {
            assert_eq!(Config::parse(Path::new("berth.yaml"), text.as_bytes()).err().as_deref(), Some(expected));
        }
    }
}
