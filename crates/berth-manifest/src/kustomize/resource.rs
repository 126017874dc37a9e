//! An object on its way through kustomizations.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use berth_model::api::LabelSelector;
use berth_model::{Kind, Labels, Object};
use regex::Regex;
use serde_json::Value;

use super::kustomization::Target;

#[derive(Clone)]
pub(crate) struct Resource {
    pub file: PathBuf,
    pub line: usize,
    pub json: Value,
    /// Where the file would be if each base were copied into the folder that uses it.
    pub position: PathBuf,
    /// The files whose patches changed what berth reads of it, other than an image.
    pub patched_by: Vec<PathBuf>,
    /// The names and namespaces that it has had. A patch may use any, and berth reports the first name.
    names: Vec<String>,
    namespaces: Vec<String>,
}

impl Resource {
    pub(super) fn new(file: &Path, line: usize, json: Value) -> Self {
        let names = vec![text(&json, "/metadata/name").to_owned()];
        let namespaces = vec![text(&json, "/metadata/namespace").to_owned()];
        Self { file: file.into(), line, json, position: PathBuf::new(), patched_by: vec![], names, namespaces }
    }

    pub(super) fn kind(&self) -> Option<Kind> {
        Kind::of(text(&self.json, "/apiVersion"), text(&self.json, "/kind"))
    }

    pub(super) fn namespace(&self) -> &str {
        text(&self.json, "/metadata/namespace")
    }

    pub(super) fn has_name(&self, name: &str) -> bool {
        self.names.iter().any(|known| known == name)
    }

    pub(super) fn add_alias(&mut self, prefix: &str, suffix: &str, namespace: &str) {
        let name = format!("{prefix}{}{suffix}", self.names.last().map_or("", String::as_str));
        self.names.push(name);
        if !namespace.is_empty() {
            self.namespaces.push(namespace.to_owned());
        }
    }

    /// Whether it is the object that a strategic merge patch names.
    pub(super) fn is_named_by(&self, patch: &Value) -> bool {
        let namespace = text(patch, "/metadata/namespace");
        let is_in = |known: &String| known == namespace || (known.is_empty() && namespace == "default");
        self.json["kind"] == patch["kind"]
            && self.has_name(text(patch, "/metadata/name"))
            && (namespace.is_empty() || self.namespaces.iter().any(is_in))
    }

    /// Makes a change that comes from `file`.
    pub(super) fn patch<T>(&mut self, file: &Path, change: impl FnOnce(&mut Value) -> T) -> T {
        let before = self.placement();
        let result = change(&mut self.json);
        if self.placement() != before {
            self.patched_by.push(file.into());
        }
        result
    }

    /// The object as berth reads it, without its images.
    fn placement(&self) -> Option<Object> {
        let mut json = self.json.clone();
        for list in ["containers", "initContainers"] {
            let containers = json.pointer_mut(&format!("{}/spec/{list}", self.template_pointer()));
            for container in containers.and_then(Value::as_array_mut).into_iter().flatten() {
                set(container, "/image", Value::Null);
            }
        }
        Object::decode(self.kind()?, text(&json, "/apiVersion"), json.to_string().as_bytes()).ok()
    }

    fn template_pointer(&self) -> &'static str {
        match self.kind() {
            Some(Kind::CronJob) => "/spec/jobTemplate/spec/template",
            Some(kind) if kind.is_workload() && !kind.is_declared() => "/spec/template",
            _ => "",
        }
    }

    pub(super) fn add_labels(&mut self, pairs: &BTreeMap<String, Value>, to_template: bool, to_selector: bool) {
        let mut places = vec!["/metadata/labels".to_owned()];
        if to_template || to_selector {
            places.push(format!("{}/metadata/labels", self.template_pointer()));
        }
        if to_selector {
            places.extend(self.selector_pointer().map(str::to_owned));
        }
        for place in places {
            for (key, value) in pairs {
                set(&mut self.json, &format!("{place}/{}", key.replace('/', "~1")), value.clone());
            }
        }
    }

    fn selector_pointer(&self) -> Option<&'static str> {
        const MATCH_LABELS: &str = "/spec/selector/matchLabels";
        match self.kind()? {
            Kind::ReplicationController => Some("/spec/selector"),
            Kind::Deployment | Kind::ReplicaSet | Kind::StatefulSet | Kind::DaemonSet => Some(MATCH_LABELS),
            Kind::PodDisruptionBudget if self.json.pointer(MATCH_LABELS).is_some() => Some(MATCH_LABELS),
            _ => None,
        }
    }
}

/// A patch's `target`, ready for use.
pub(super) struct Selector {
    /// For the group, the version, the kind, the name and the namespace.
    patterns: Vec<Regex>,
    labels: LabelSelector,
    annotations: LabelSelector,
}

impl Selector {
    pub fn new(target: &Target) -> Result<Self, String> {
        let mut patterns = Vec::new();
        for pattern in [&target.group, &target.version, &target.kind, &target.name, &target.namespace] {
            let pattern = if pattern.is_empty() { ".*" } else { pattern };
            patterns.push(Regex::new(&format!("^(?:{pattern})$")).map_err(|error| error.to_string())?);
        }
        let parse = |text: &str| text.parse::<LabelSelector>().map_err(|error| error.to_string());
        Ok(Self { patterns, labels: parse(&target.label_selector)?, annotations: parse(&target.annotation_selector)? })
    }

    pub fn matches(&self, resource: &Resource) -> bool {
        let [group, version, kind, name, namespace] = self.patterns.as_slice() else { return false };
        let api_version = text(&resource.json, "/apiVersion");
        let (its_group, its_version) = api_version.rsplit_once('/').unwrap_or(("", api_version));
        let map_at = |key: &str| -> Labels {
            serde_json::from_value(resource.json["metadata"][key].clone()).unwrap_or_default()
        };
        group.is_match(its_group)
            && version.is_match(its_version)
            && kind.is_match(text(&resource.json, "/kind"))
            && resource.names.iter().any(|known| name.is_match(known))
            && resource
                .namespaces
                .iter()
                .any(|known| namespace.is_match(if known.is_empty() { "default" } else { known }))
            && self.labels.matches(&map_at("labels"))
            && self.annotations.matches(&map_at("annotations"))
    }
}

pub(super) fn text<'a>(json: &'a Value, pointer: &str) -> &'a str {
    json.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
}

/// Sets a field, and makes the maps on the way to it. Nothing is done if something else is in the way.
pub(super) fn set(json: &mut Value, pointer: &str, value: Value) {
    let mut here = json;
    for key in pointer.split('/').skip(1) {
        if !here.is_null() && !here.is_object() {
            return;
        }
        here = &mut here[key.replace("~1", "/")];
    }
    *here = value;
}
