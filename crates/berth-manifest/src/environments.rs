//! Divides a folder that holds several versions of one application, such as `prod/` and `staging/`.
//!
//! Where two files define one object, the two entries of the folder at which their paths part are rivals. So are the
//! words that tell them apart, which keeps `web-prod.yaml` with `budget-prod.yaml`. An environment is a selection of
//! files with no rivals among them.

use std::{
    collections::{HashMap, HashSet},
    mem::discriminant,
    path::Path,
    sync::Arc,
};

use berth_model::{Cluster, ClusterBuilder, Kind, Object, ObjectRef};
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
        let sightings = self.sources.inputs.iter().flat_map(|input| &input.sightings);
        sightings.for_each(|sighting| _ = builder.add(sighting.object.clone()));
        builder.finish()
    }
}

/// What can be a rival.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Side<'a> {
    Entry(&'a Path),
    Words(String),
}

#[derive(Default)]
struct Rivalries<'a> {
    /// What each side competes for: an object, within a folder.
    stakes: HashMap<Side<'a>, HashSet<(Option<&'a Path>, ObjectRef)>>,
    /// The sides that a file or a folder is on.
    sides: HashMap<&'a Path, HashSet<Side<'a>>>,
}

impl Sources {
    /// Environments that together hold every input, or none if all inputs go together. `builder` is the one into
    /// which the inputs were read, and `base` is what it held before.
    pub fn environments(&self, builder: &ClusterBuilder, base: &Cluster) -> Vec<Environment> {
        let rivalries = Rivalries::among(&self.inputs);
        let mut is_covered = vec![rivalries.stakes.is_empty(); self.inputs.len()];
        let mut environments = Vec::new();
        while is_covered.contains(&false) {
            let mut sources = Self::default();
            for position in rivalries.select(&self.inputs, &is_covered) {
                is_covered[position] = true;
                sources.add(self.inputs[position].clone());
            }
            environments.push(Environment { sources, base: builder.rewound_to(base) });
        }
        environments
    }
}

impl<'a> Rivalries<'a> {
    fn among(inputs: &'a [Arc<Input>]) -> Self {
        let mut versions: HashMap<_, Vec<(&Path, &Object)>> = HashMap::new();
        for input in inputs.iter().filter(|input| input.folder.is_some()) {
            for object in input.sightings.iter().map(|sighting| &sighting.object) {
                versions.entry((input.folder, object.reference())).or_default().push((&input.path, object));
            }
        }
        let mut rivalries = Self::default();
        // The files are in the order of their paths, so every parting lies between two neighbours.
        for ((_, object), versions) in versions.into_iter().filter(|(_, versions)| !is_merely_repeated(versions)) {
            let is_manifest = |(_, version): &&(&Path, &Object)| !version.metadata().is_stored();
            // What follows a dump is laid over it, but a dump must not hide a manifest.
            let hidden = versions.iter().tuple_windows().filter(|(earlier, _)| is_manifest(earlier));
            for ((a, _), (b, _)) in versions.iter().filter(is_manifest).tuple_windows().chain(hidden) {
                rivalries.add(a, b, &object);
                rivalries.add(b, a, &object);
            }
        }
        rivalries
    }

    fn add(&mut self, own: &'a Path, other: &'a Path, object: &ObjectRef) {
        let parting =
            |own: &'a Path, other: &Path| own.ancestors().take_while(|entry| !other.starts_with(entry)).last();
        let Some((entry, rival)) = parting(own, other).zip(parting(other, own)) else { return };
        let [name, rival_name] = [entry, rival].map(|path| path.file_stem().unwrap_or_default().to_string_lossy());
        let is_break = |c: char| !c.is_alphanumeric();
        let words = name.split(is_break).filter(|word| !rival_name.split(is_break).contains(word)).join("-");
        for side in [Side::Entry(entry), Side::Words(words)] {
            self.stakes.entry(side.clone()).or_default().insert((entry.parent(), object.clone()));
            self.sides.entry(entry).or_default().insert(side);
        }
    }

    /// As many inputs as go together, in their order. Those that no environment holds yet choose first.
    fn select(&self, inputs: &[Arc<Input>], is_covered: &[bool]) -> Vec<usize> {
        let (mut chosen, mut won) = (HashSet::<&Side<'_>>::new(), HashSet::new());
        let mut positions = (0..inputs.len()).sorted_by_key(|position| is_covered[*position]).collect_vec();
        positions.retain(|position| {
            let input = &inputs[*position];
            let entries = input.path.ancestors().filter(|_| input.folder.is_some());
            let sides = entries.filter_map(|entry| self.sides.get(entry)).flatten();
            let new = sides.filter(|side| !chosen.contains(side)).collect_vec();
            let claims = new.iter().flat_map(|side| self.stakes[side].iter().map(|stake| (discriminant(*side), stake)));
            let goes = claims.clone().all(|claim| !won.contains(&claim));
            if goes {
                won.extend(claims);
                chosen.extend(new);
            }
            goes
        });
        positions.sort_unstable();
        positions
    }
}

/// The files of one application often repeat what it stands on, such as its Namespace or a class.
fn is_merely_repeated(versions: &[(&Path, &Object)]) -> bool {
    let Some((_, first)) = versions.first() else { return true };
    match first.kind() {
        Kind::Namespace => true,
        Kind::StorageClass | Kind::PriorityClass | Kind::RuntimeClass | Kind::LimitRange | Kind::ResourceQuota => {
            versions.iter().all(|(_, version)| version == first)
        }
        _ => false,
    }
}
