//! The fields of a kustomization that bear on placement.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use crate::error::{LoadError, ReadError};
use crate::files::Files;
use crate::template;
use crate::yaml::Node;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Kustomization {
    pub kind: String,
    resources: Vec<String>,
    bases: Vec<String>,
    pub components: Vec<String>,
    patches: Vec<PatchEntry>,
    patches_strategic_merge: Vec<String>,
    pub patches_json6902: Vec<Patch>,
    pub replicas: Vec<Replicas>,
    pub namespace: String,
    pub name_prefix: String,
    pub name_suffix: String,
    pub common_labels: BTreeMap<String, Value>,
    pub labels: Vec<Labels>,
    transformers: Vec<Value>,
    replacements: Vec<Value>,
    helm_charts: Vec<Value>,
}

/// Old versions list only paths under `patches`.
#[derive(Deserialize)]
#[serde(untagged)]
enum PatchEntry {
    Path(String),
    Patch(Patch),
}

/// It has either a `path` or the text of a `patch`.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct Patch {
    pub path: String,
    #[serde(rename = "patch")]
    pub text: String,
    pub target: Option<Target>,
}

/// Each field that is not empty must match. The first five are regular expressions.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Target {
    pub group: String,
    pub version: String,
    pub kind: String,
    pub name: String,
    pub namespace: String,
    pub label_selector: String,
    pub annotation_selector: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Replicas {
    pub name: String,
    pub count: u32,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Labels {
    pub pairs: BTreeMap<String, Value>,
    pub include_selectors: bool,
    pub include_templates: bool,
}

impl Kustomization {
    /// `None` if the file holds something else, a template or bad YAML, and so is left to be read like any other.
    pub fn read(files: &Files, path: &Path) -> Result<Option<Self>, LoadError> {
        let Some(text) = files.text(path) else { return Ok(None) };
        let documents = Node::parse_all(&text, 1).unwrap_or_default();
        let [document] = documents.as_slice() else { return Ok(None) };
        if document.get("apiVersion").and_then(Node::as_str).is_some_and(|version| !version.starts_with("kustomize.")) {
            return Ok(None);
        }
        let error = match berth_model::decode_json(&document.to_json()) {
            Ok(kustomization) => return Ok(Some(kustomization)),
            Err(error) => ReadError::BadField {
                line: document.line_of(&error.path),
                cause: format!("in a kustomization, {error}"),
            },
        };
        if template::is_cause_of(&error, files, path) {
            return Ok(None);
        }
        Err(LoadError::new(path, error))
    }

    pub fn resources(&self) -> impl Iterator<Item = &String> {
        self.resources.iter().chain(&self.bases)
    }

    /// The patches that come before the kustomization's other changes, in their order.
    pub fn early_patches(&self) -> Vec<Patch> {
        let from_path = |path: &String| Patch { path: path.clone(), ..Patch::default() };
        let mut patches = Vec::new();
        for entry in &self.patches_strategic_merge {
            let is_inline = entry.contains('\n') || entry.starts_with('{');
            patches.push(if is_inline { Patch { text: entry.clone(), ..Patch::default() } } else { from_path(entry) });
        }
        for entry in &self.patches {
            patches.push(match entry {
                PatchEntry::Path(path) => from_path(path),
                PatchEntry::Patch(patch) => patch.clone(),
            });
        }
        patches
    }

    /// Whether what it builds can differ from its files in where pods go.
    pub fn changes_objects(&self) -> bool {
        !(self.early_patches().is_empty()
            && self.patches_json6902.is_empty()
            && self.replicas.is_empty()
            && self.components.is_empty())
    }

    /// Whether it has steps that only kustomize can take.
    pub fn has_other_steps(&self) -> bool {
        !(self.transformers.is_empty() && self.replacements.is_empty() && self.helm_charts.is_empty())
    }
}

/// The path that an entry of the kustomization in `file` stands for, spelt as a walk through the folder finds it.
pub(crate) fn resolve(file: &Path, entry: &str) -> PathBuf {
    let mut path = file.parent().unwrap_or(Path::new("")).to_owned();
    for component in Path::new(entry).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if path.file_name().is_some() => _ = path.pop(),
            other => path.push(other),
        }
    }
    path
}
