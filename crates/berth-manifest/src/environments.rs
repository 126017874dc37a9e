//! Divides a folder that holds several versions of one application, such as `prod/` and `staging/`.
//!
//! Where two files define one object, each belongs to a *variant*. For `apps/prod/web.yaml` and `apps/staging/web.yaml`,
//! the variants are the folders `apps/prod` and `apps/staging`, and also the words `prod` and `staging`, which keep
//! `web-prod.yaml` with `budget-prod.yaml`. An environment is a selection of files in which no two variants conflict.
//! Each rendered overlay is laid over each of those by itself.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use berth_model::{Cluster, ClusterBuilder, Kind, Need, Object, ObjectRef};
use itertools::Itertools;

use crate::sources::{Input, Sources};

/// One selection of the inputs.
pub struct Environment {
    /// The inputs.
    pub sources: Sources,
    /// What they are laid over.
    base: ClusterBuilder,
}

impl Environment {
    /// Built when it is asked for, since there may be many.
    pub fn cluster(&self) -> Cluster {
        let mut builder = self.base.rewound_to(&self.base.checkpoint());
        for sighting in self.sources.inputs.iter().flat_map(|input| &input.sightings) {
            builder.add(sighting.object.clone());
        }
        builder.finish()
    }
}

impl Sources {
    /// Environments that together hold every input, or none if all inputs go together. `builder` is the one into
    /// which the inputs were read, and `base` is what it held before.
    pub fn environments(&self, builder: &ClusterBuilder, base: &Cluster) -> Vec<Environment> {
        let (overlays, files): (Vec<_>, Vec<_>) =
            self.inputs.iter().cloned().partition(|input| input.overlay.is_some());
        let mut selections = selections(&files);
        if !overlays.is_empty() {
            let pairs = selections.into_iter().cartesian_product(overlays);
            selections = pairs.map(|(files, overlay)| [files, vec![overlay]].concat()).collect();
        }
        if selections.len() == 1 {
            return Vec::new();
        }
        let environment = |inputs: Vec<Arc<Input>>| {
            let mut sources = Self::default();
            inputs.into_iter().for_each(|input| sources.add(input));
            Environment { sources, base: builder.rewound_to(base) }
        };
        selections.into_iter().map(environment).collect()
    }
}

/// Sets of inputs that go together, and that between them hold every one.
fn selections(inputs: &[Arc<Input>]) -> Vec<Vec<Arc<Input>>> {
    let variants = Variants::among(inputs);
    if variants.definitions.is_empty() {
        return vec![inputs.to_vec()];
    }
    let (mut is_covered, mut selections) = (vec![false; inputs.len()], Vec::new());
    while is_covered.contains(&false) {
        let selected = variants.select(inputs, &is_covered);
        selected.iter().for_each(|index| is_covered[*index] = true);
        selections.push(selected.into_iter().map(|index| inputs[index].clone()).collect());
    }
    selections
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Variant<'a> {
    /// The first file or folder at which two paths differ.
    Path(&'a Path),
    /// The words in its name that the other's lacks.
    Words(String),
}

/// Two variants conflict if they have one of these in common.
#[derive(PartialEq, Eq, Hash)]
struct Definition<'a> {
    object: ObjectRef,
    /// The folder in which the paths differ.
    folder: Option<&'a Path>,
    /// A path does not conflict with its own words.
    is_by_words: bool,
}

/// An object as one file defines it.
struct Version<'a> {
    path: &'a Path,
    object: &'a Object,
}

impl Version<'_> {
    fn is_manifest(&self) -> bool {
        !self.object.metadata().is_stored()
    }
}

#[derive(Default)]
struct Variants<'a> {
    definitions: HashMap<Variant<'a>, HashSet<Definition<'a>>>,
    /// The variants that a file or a folder belongs to.
    by_path: HashMap<&'a Path, HashSet<Variant<'a>>>,
}

impl<'a> Variants<'a> {
    fn among(inputs: &'a [Arc<Input>]) -> Self {
        let mut versions: HashMap<_, Vec<Version<'_>>> = HashMap::new();
        for input in inputs.iter().filter(|input| input.folder.is_some()) {
            for sighting in &input.sightings {
                let version = Version { path: &input.position, object: &sighting.object };
                versions.entry((input.folder, sighting.object.reference())).or_default().push(version);
            }
        }
        let mut variants = Self::default();
        for ((_, object), mut versions) in versions {
            if is_merely_repeated(&versions) {
                continue;
            }
            // In the order of their paths, it is enough to compare neighbours.
            versions.sort_by_key(|version| version.path);
            for (earlier, later) in versions.iter().filter(|version| version.is_manifest()).tuple_windows() {
                variants.add_conflict(earlier.path, later.path, &object);
            }
            // What follows a dump is laid over it, but a dump must not hide a manifest.
            for (earlier, later) in versions.iter().tuple_windows() {
                if earlier.is_manifest() && !later.is_manifest() {
                    variants.add_conflict(earlier.path, later.path, &object);
                }
            }
        }
        variants
    }

    fn add_conflict(&mut self, one: &'a Path, other: &'a Path, object: &ObjectRef) {
        let (Some(one), Some(other)) = (first_difference(one, other), first_difference(other, one)) else { return };
        self.add(one, distinct_words(one, other), object);
        self.add(other, distinct_words(other, one), object);
    }

    fn add(&mut self, path: &'a Path, words: String, object: &ObjectRef) {
        for (variant, is_by_words) in [(Variant::Path(path), false), (Variant::Words(words), true)] {
            let definition = Definition { object: object.clone(), folder: path.parent(), is_by_words };
            self.definitions.entry(variant.clone()).or_default().insert(definition);
            self.by_path.entry(path).or_default().insert(variant);
        }
    }

    fn of(&self, input: &Input) -> Vec<&Variant<'a>> {
        if input.folder.is_none() {
            return Vec::new();
        }
        input.position.ancestors().filter_map(|path| self.by_path.get(path)).flatten().collect()
    }

    /// The indexes of as many inputs as go together. Those that no environment holds yet are taken first.
    fn select(&self, inputs: &[Arc<Input>], is_covered: &[bool]) -> Vec<usize> {
        let mut chosen: HashSet<&Variant<'_>> = HashSet::new();
        let mut defined: HashSet<&Definition<'_>> = HashSet::new();
        let mut selected = Vec::new();
        for index in (0..inputs.len()).sorted_by_key(|index| is_covered[*index]) {
            let mut new_variants = self.of(&inputs[index]);
            new_variants.retain(|variant| !chosen.contains(variant));
            let definitions = new_variants.iter().flat_map(|variant| &self.definitions[*variant]);
            if definitions.clone().any(|definition| defined.contains(definition)) {
                continue;
            }
            defined.extend(definitions);
            chosen.extend(new_variants);
            selected.push(index);
        }
        selected.sort_unstable();
        selected
    }
}

/// The shortest start of `path` that is not also a start of `other`.
fn first_difference<'a>(path: &'a Path, other: &Path) -> Option<&'a Path> {
    path.ancestors().take_while(|start| !other.starts_with(start)).last()
}

/// The words in the name of `path` that are not in the name of `other`.
fn distinct_words(path: &Path, other: &Path) -> String {
    let words_of = |path: &Path| -> Vec<String> {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        name.split(|c: char| !c.is_alphanumeric()).map(str::to_owned).collect()
    };
    let other_words = words_of(other);
    words_of(path).iter().filter(|word| !other_words.contains(word)).join("-")
}

/// The files of one application often repeat what it stands on, such as its Namespace or a class.
fn is_merely_repeated(versions: &[Version<'_>]) -> bool {
    let Some(first) = versions.first() else { return true };
    match first.object.kind() {
        Kind::Namespace => true,
        Kind::StorageClass | Kind::PriorityClass | Kind::RuntimeClass | Kind::LimitRange | Kind::ResourceQuota => {
            versions.iter().all(|version| version.object == first.object)
        }
        kind => kind.need() != Need::Required && !kind.is_workload(),
    }
}
