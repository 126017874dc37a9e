//! Builds one kustomization: gathers its resources, and takes its steps in kustomize's order.

use std::collections::{BTreeSet, HashMap};
use std::path::{Component, Path, PathBuf};

use berth_model::{ClusterBuilder, Kind};
use itertools::Itertools;
use json_patch::PatchOperation;
use serde_json::Value;

use super::kustomization::{Kustomization, Patch, Replicas, resolve};
use super::merge;
use super::resource::{Resource, Selector, set, text};
use crate::error::{LoadError, ReadError, SkipReason, Skipped};
use crate::files::{Files, KUSTOMIZATION_NAMES};
use crate::split;
use crate::yaml::{self, Content, MAX_DEPTH, Node};

/// Real bases are nested a few deep. One that includes itself reaches this too.
const MAX_NESTING: usize = 32;
/// Bases that each include the next twice would double at every level.
const MAX_ENTRIES: usize = 100_000;
/// More than etcd stores.
const MAX_PATCHED_BYTES: usize = 2 << 20;

pub(super) struct Builder<'a> {
    files: &'a Files,
    /// Each resource file that was met, with its objects unless it is broken.
    pub parsed: HashMap<PathBuf, Option<Vec<Resource>>>,
    /// The kustomizations and patches that were met.
    pub applied: BTreeSet<PathBuf>,
    pub skipped: BTreeSet<Skipped>,
    /// How many entries and objects the current build has met.
    entries: usize,
}

/// The kustomization of a folder, if it has one.
pub(super) fn file_of(files: &Files, folder: &Path) -> Option<PathBuf> {
    KUSTOMIZATION_NAMES.iter().map(|name| folder.join(name)).find(|file| files.has_file(file))
}

fn failure(file: &Path, cause: impl Into<String>) -> LoadError {
    LoadError { path: file.into(), error: ReadError::Kustomization(cause.into()) }
}

impl<'a> Builder<'a> {
    pub fn new(files: &'a Files) -> Self {
        Self { files, parsed: HashMap::new(), applied: BTreeSet::new(), skipped: BTreeSet::new(), entries: 0 }
    }

    pub fn build(&mut self, file: &Path) -> Result<Vec<Resource>, LoadError> {
        self.entries = 0;
        let mut resources = Vec::new();
        self.apply(file, file.parent().unwrap_or(file), 0, &mut resources)?;
        Ok(resources)
    }

    /// Adds a kustomization's resources, and then changes them all. Only for a component are there some already.
    fn apply(
        &mut self,
        file: &Path,
        position: &Path,
        depth: usize,
        resources: &mut Vec<Resource>,
    ) -> Result<(), LoadError> {
        if depth > MAX_NESTING {
            return Err(failure(file, format!("it includes itself, or bases are nested more than {MAX_NESTING} deep")));
        }
        let kustomization = Kustomization::read(self.files, file)?.ok_or_else(|| failure(file, "it is malformed"))?;
        self.applied.insert(file.into());
        if kustomization.has_other_steps() {
            self.skip(file, SkipReason::KustomizeSteps);
        }
        let resource_entries = kustomization.resources().map(|entry| (entry, false));
        for (entry, is_component) in resource_entries.chain(kustomization.components.iter().map(|entry| (entry, true)))
        {
            let path = resolve(file, entry);
            let names = Path::new(entry).components().filter(|part| matches!(part, Component::Normal(_)));
            let position = position.join(names.collect::<PathBuf>());
            match file_of(self.files, &path) {
                Some(component) if is_component => self.apply(&component, &position, depth + 1, resources)?,
                Some(base) => {
                    let mut of_base = Vec::new();
                    self.apply(&base, &position, depth + 1, &mut of_base)?;
                    resources.append(&mut of_base);
                }
                None if self.files.has_file(&path) => self.add_file(&path, &position, resources),
                None => self.skip(&path, SkipReason::MissingResource),
            }
            self.entries += 1;
            if self.entries > MAX_ENTRIES {
                return Err(failure(file, format!("it includes more than {MAX_ENTRIES} files and objects")));
            }
        }
        for patch in kustomization.early_patches() {
            self.patch(file, &patch, resources)?;
        }
        rename(&kustomization, resources);
        label(&kustomization, resources);
        for patch in &kustomization.patches_json6902 {
            self.patch(file, patch, resources)?;
        }
        for replicas in &kustomization.replicas {
            self.scale(file, replicas, resources);
        }
        Ok(())
    }

    fn skip(&mut self, path: &Path, reason: SkipReason) {
        self.skipped.insert(Skipped { path: path.into(), reason });
    }

    fn add_file(&mut self, path: &Path, position: &Path, resources: &mut Vec<Resource>) {
        let parsed = self.parsed.entry(path.into()).or_insert_with(|| parse(self.files, path));
        for resource in parsed.iter().flatten() {
            let mut resource = resource.clone();
            resource.position = position.into();
            resources.push(resource);
            self.entries += 1;
        }
    }

    fn scale(&mut self, file: &Path, replicas: &Replicas, resources: &mut [Resource]) {
        let has_replicas = |resource: &Resource| {
            matches!(
                resource.kind(),
                Some(Kind::Deployment | Kind::ReplicaSet | Kind::ReplicationController | Kind::StatefulSet)
            )
        };
        let mut targets = resources.iter_mut().collect_vec();
        targets.retain(|resource| has_replicas(resource) && resource.has_name(&replicas.name));
        if targets.is_empty() {
            self.skip(file, SkipReason::ReplicasWithoutObject);
        }
        for resource in targets {
            resource.patch(file, |json| set(json, "/spec/replicas", replicas.count.into()));
        }
    }

    fn patch(&mut self, file: &Path, patch: &Patch, resources: &mut Vec<Resource>) -> Result<(), LoadError> {
        let (source, written) = if patch.path.is_empty() {
            (file.to_owned(), patch.text.clone())
        } else {
            let source = resolve(file, &patch.path);
            let written = self.files.text(&source);
            (source, written.ok_or_else(|| failure(file, format!("its patch {} cannot be read", patch.path)))?)
        };
        self.applied.insert(source.clone());
        let documents = match yaml::parse_file(&written) {
            Ok(documents) => documents,
            // The lines of an inline patch are not those of its file.
            Err(error) if patch.path.is_empty() => {
                return Err(failure(file, format!("a patch cannot be read: {error}")));
            }
            Err(error) => return Err(LoadError::new(&source, error)),
        };
        let selector = patch.target.as_ref().map(Selector::new).transpose().map_err(|cause| failure(file, cause))?;
        for document in documents.iter().map(Node::to_value) {
            let is_target = |resource: &Resource| match &selector {
                Some(selector) => selector.matches(resource),
                None => resource.is_named_by(&document),
            };
            if selector.is_none() && !resources.iter().any(is_target) {
                self.skip(&source, SkipReason::PatchWithoutObject);
            }
            if merge::is_deletion(&document) {
                resources.retain(|resource| !is_target(resource));
                continue;
            }
            // Other kinds are only counted, so their patches cannot matter.
            for resource in resources.iter_mut().filter(|resource| resource.kind().is_some() && is_target(resource)) {
                let name = format!("{} {}", text(&resource.json, "/kind"), text(&resource.json, "/metadata/name"));
                resource
                    .patch(&source, |json| apply_patch(json, &document))
                    .map_err(|cause| failure(&source, format!("a patch does not fit {name}: {cause}")))?;
            }
        }
        Ok(())
    }
}

/// A file's objects. `None` if it is broken, so that it is left to be reported like any other file.
fn parse(files: &Files, path: &Path) -> Option<Vec<Resource>> {
    let written = files.text(path)?;
    if split::read(written.as_bytes(), &mut ClusterBuilder::new("default"), false).error.is_some() {
        return None;
    }
    let mut resources = Vec::new();
    for document in Node::parse_all(&written, 1).ok()? {
        let is_list = document.get("kind").and_then(Node::as_str) == Some("List");
        let objects = match document.get("items") {
            Some(Node { content: Content::Sequence(items), .. }) if is_list => items.as_slice(),
            _ => std::slice::from_ref(&document),
        };
        resources.extend(objects.iter().map(|object| Resource::new(path, object.line, object.to_value())));
    }
    Some(resources)
}

fn apply_patch(json: &mut Value, patch: &Value) -> Result<(), String> {
    if patch.is_array() {
        let operations: Vec<PatchOperation> =
            serde_json::from_value(patch.clone()).map_err(|error| error.to_string())?;
        for operation in &operations {
            merge::json_patch(json, operation).map_err(|error| format!("{}: {}", error.path, error.kind))?;
            // Each `copy` can double the object, and each operation can deepen it.
            if depth_of(json) > MAX_DEPTH || json.to_string().len() > MAX_PATCHED_BYTES {
                return Err("the result is larger than any object can be".into());
            }
        }
        return Ok(());
    }
    // A patch with a `target` may give any name, and that changes nothing.
    let identity = ["/apiVersion", "/kind", "/metadata/name", "/metadata/namespace"]
        .map(|pointer| (pointer, json.pointer(pointer).cloned().unwrap_or_default()));
    merge::strategic_merge(json, patch);
    for (pointer, value) in identity {
        set(json, pointer, value);
    }
    Ok(())
}

fn depth_of(json: &Value) -> usize {
    match json {
        Value::Array(items) => 1 + items.iter().map(depth_of).max().unwrap_or_default(),
        Value::Object(fields) => 1 + fields.values().map(depth_of).max().unwrap_or_default(),
        _ => 0,
    }
}

/// Objects keep the names in their files, which findings and baselines go by.
fn rename(kustomization: &Kustomization, resources: &mut [Resource]) {
    let Kustomization { name_prefix, name_suffix, namespace, .. } = kustomization;
    for resource in resources.iter_mut() {
        resource.add_alias(name_prefix, name_suffix, namespace);
    }
    // They move only if they would otherwise miss each other.
    let mut namespaced =
        resources.iter_mut().filter(|resource| resource.kind().is_some_and(Kind::is_namespaced)).collect_vec();
    if !namespace.is_empty() && !namespaced.iter().map(|resource| resource.namespace()).all_equal() {
        for resource in &mut namespaced {
            set(&mut resource.json, "/metadata/namespace", namespace.as_str().into());
        }
    }
}

fn label(kustomization: &Kustomization, resources: &mut [Resource]) {
    for resource in resources {
        for labels in &kustomization.labels {
            resource.add_labels(&labels.pairs, labels.include_templates, labels.include_selectors);
        }
        resource.add_labels(&kustomization.common_labels, true, true);
    }
}
