//! Follows an object of rendered input back to the file in which it is written.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};
use std::env;
use std::fs::File;
use std::path::{Component, Path, PathBuf};

use berth_model::{Field, ObjectRef, PathStep};
use itertools::Itertools;
use serde::Deserialize;
use walkdir::WalkDir;

use crate::config::read_config;
use crate::encoding;
use crate::files::{has_manifest_name, is_hidden};
use crate::kustomize::{files_applied_by, resolve};
use crate::limits::MAX_OBJECT_BYTES;
use crate::locator::{Locator, Place};
use crate::overlay::Overlay;

/// The working folder may be a whole disk.
const MAX_ENTRIES: usize = 50_000;
const MAX_DEPTH: usize = 10;

/// kustomize's origin annotation.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Origin {
    path: Option<String>,
    /// The kustomization whose generator made the object.
    configured_in: Option<String>,
    repo: Option<String>,
}

#[derive(Default, Deserialize)]
struct Chart {
    name: PathBuf,
}

/// Reads each file once.
#[derive(Default)]
pub(crate) struct Tracer {
    nearby: OnceCell<Vec<PathBuf>>,
    /// By name, the folders of the charts among those files.
    charts: OnceCell<HashMap<PathBuf, Vec<PathBuf>>>,
    /// By its folder, the patches of each overlay.
    patches: HashMap<PathBuf, BTreeSet<PathBuf>>,
    locators: HashMap<PathBuf, Option<Locator>>,
}

impl Tracer {
    /// `None` if the input does not say where the object is from. A file that is not found has no line.
    pub fn trace(
        &mut self,
        rendered: &Locator,
        overlay: Option<&Overlay>,
        object: &ObjectRef,
        field: &Field,
    ) -> Option<Place> {
        if let Some(annotation) = rendered.scalar(object, &Field::annotation("config.kubernetes.io/origin")) {
            let file = self.kustomize_source(annotation, overlay)?;
            return Some(self.in_resource(&file, overlay, rendered, object, field));
        }
        let source = rendered.comments_before(object).find_map(|line| line.strip_prefix("# Source: "))?;
        let template = Path::new(source.trim());
        Some(match self.helm_source(template) {
            Some(file) => in_template(&file, object, field, rendered.scalar(object, field).is_some()),
            None => Place::file(template),
        })
    }

    fn kustomize_source(&self, annotation: &str, overlay: Option<&Overlay>) -> Option<PathBuf> {
        let origin: Origin = read_config(annotation.as_bytes()).ok()?;
        // A remote base has no file here.
        if origin.repo.is_some() {
            return None;
        }
        let path = origin.path.or(origin.configured_in)?;
        if let Some(overlay) = overlay {
            let (file, here) = (resolve(&overlay.built, &path), env::current_dir().unwrap_or_default());
            return Some(file.strip_prefix(here).unwrap_or(&file).into());
        }
        // A pipe does not say which folder was built, so only the end of the path is known.
        let end: PathBuf = Path::new(&path).components().filter(|part| matches!(part, Component::Normal(_))).collect();
        Some(self.nearby().iter().filter(|file| file.ends_with(&end)).exactly_one().map_or(path.into(), PathBuf::clone))
    }

    /// Helm starts the path with the chart's name, which need not be that of its folder.
    fn helm_source(&self, template: &Path) -> Option<PathBuf> {
        let charts = self.charts.get_or_init(|| {
            let named = |file: &PathBuf| {
                let chart: Chart = read_config(text_of(file)?.as_bytes()).ok()?;
                Some((chart.name, file.parent()?.to_owned()))
            };
            self.nearby().iter().filter(|file| file.ends_with("Chart.yaml")).filter_map(named).into_group_map()
        });
        let mut parts = template.iter();
        let folders = charts.get(Path::new(parts.next()?))?;
        folders.iter().map(|folder| folder.join(parts.as_path())).filter(|file| file.is_file()).exactly_one().ok()
    }

    fn nearby(&self) -> &[PathBuf] {
        self.nearby.get_or_init(manifests_nearby)
    }

    /// The field in the object's own file, unless a patch gave it the rendered value.
    fn in_resource(
        &mut self,
        file: &Path,
        overlay: Option<&Overlay>,
        rendered: &Locator,
        object: &ObjectRef,
        field: &Field,
    ) -> Place {
        let value = rendered.scalar(object, field);
        let Some((place, written)) = self.find(file, rendered, object, field) else { return Place::file(file) };
        if value.is_none() || written.as_deref() == value {
            return place;
        }
        let patches = overlay.map(|overlay| {
            self.patches.entry(overlay.folder.clone()).or_insert_with(|| files_applied_by(&overlay.folder)).clone()
        });
        for patch in patches.unwrap_or_default() {
            if let Some((place, written)) = self.find(&patch, rendered, object, field)
                && written.as_deref() == value
            {
                return place;
            }
        }
        // The line has another value than the one that the finding speaks of.
        Place { excerpt: None, ..place }
    }

    /// The field's place in a file, and its value if that is written there.
    fn find(
        &mut self,
        file: &Path,
        rendered: &Locator,
        object: &ObjectRef,
        field: &Field,
    ) -> Option<(Place, Option<String>)> {
        let locator = self.locators.entry(file.into()).or_insert_with(|| Locator::new(text_of(file)?)).as_ref()?;
        let original = locator.before_renaming(object, rendered)?;
        Some((locator.nearest(file, &original, field)?, locator.scalar(&original, field).map(String::from)))
    }
}

/// A template is no YAML yet, so a line is known only if no other could be meant. A field that `is_rendered` has a value.
fn in_template(file: &Path, object: &ObjectRef, field: &Field, is_rendered: bool) -> Place {
    let text = text_of(file).unwrap_or_default();
    let lines_with = |start: String| {
        (1..).zip(text.lines()).filter(move |(_, line)| line.trim_start_matches([' ', '-']).starts_with(&start))
    };
    if is_rendered
        && let Some((_, PathStep::Key(key))) = field.split_last()
        && let Ok((number, line)) = lines_with(format!("{key}:")).exactly_one()
    {
        let line = line.trim_end();
        let excerpt = (line.to_owned(), line.len() - line.trim_start().len()..line.len());
        return Place { path: file.into(), line: Some(number), excerpt: Some(excerpt) };
    }
    let line = lines_with(format!("kind: {}", object.kind.name())).exactly_one().ok().map(|(number, _)| number);
    Place { line, ..Place::file(file) }
}

fn text_of(file: &Path) -> Option<String> {
    // The input chooses the path, and a device or a pipe may never end.
    if !file.is_file() {
        return None;
    }
    encoding::read_text(File::open(file).ok()?, MAX_OBJECT_BYTES)
}

fn manifests_nearby() -> Vec<PathBuf> {
    let walk = WalkDir::new(".").min_depth(1).max_depth(MAX_DEPTH).sort_by_file_name().into_iter();
    let entries = walk.filter_entry(|entry| !is_hidden(entry.file_name())).flatten().take(MAX_ENTRIES);
    let files = entries.filter(|entry| has_manifest_name(entry.path()));
    files.map(|entry| entry.path().strip_prefix(".").unwrap_or(entry.path()).into()).collect()
}
