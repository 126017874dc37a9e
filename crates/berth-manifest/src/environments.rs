//! Divides a folder that holds several versions of one application, such as `prod/` and `staging/`.
//!
//! Where two files define one object, the two entries of the folder at which their paths part are rivals. An
//! environment is a selection of files with no rivals among them.

use std::{
    collections::{HashMap, HashSet},
    path::Path,
};

use berth_model::{Cluster, ClusterBuilder, Kind, ObjectRef};

use crate::sources::{Input, Sources};

/// What a cluster would hold if one environment were applied to it.
pub struct Environment {
    /// The objects.
    pub cluster: Cluster,
    /// Where they came from.
    pub sources: Sources,
}

/// For each file or folder, the objects for which it competes with one beside it.
type Stakes<'a> = HashMap<&'a Path, HashSet<ObjectRef>>;

impl Sources {
    /// Environments that together hold every input, or none if all inputs go together. `builder` is the one into
    /// which the inputs were read, and `base` is what it held before.
    pub fn environments(&self, builder: &ClusterBuilder, base: &Cluster) -> Vec<Environment> {
        let stakes = self.stakes();
        let mut is_covered = vec![stakes.is_empty(); self.inputs.len()];
        let mut environments = Vec::new();
        while is_covered.contains(&false) {
            let (mut builder, mut sources) = (builder.rewound_to(base), Self::default());
            for position in self.select(&stakes, &is_covered) {
                is_covered[position] = true;
                let input = &self.inputs[position];
                input.sightings.iter().for_each(|sighting| _ = builder.add(sighting.object.clone()));
                sources.add(input.clone());
            }
            environments.push(Environment { cluster: builder.finish(), sources });
        }
        environments
    }

    fn stakes(&self) -> Stakes<'_> {
        let mut files: HashMap<_, Vec<&Input>> = HashMap::new();
        for input in self.inputs.iter().filter(|input| input.folder.is_some()) {
            // The files of one application often repeat its Namespace, and dumps are not versions of each other.
            let objects = input.sightings.iter().map(|sighting| &sighting.object);
            for object in objects.filter(|object| object.kind() != Kind::Namespace && !object.metadata().is_stored()) {
                files.entry((input.folder, object.reference())).or_default().push(input);
            }
        }
        let mut stakes = Stakes::new();
        // The files are in the order of their paths, so every parting lies between two neighbours.
        for ((_, object), files) in files {
            for (own, other) in files.windows(2).flat_map(|pair| [(pair[0], pair[1]), (pair[1], pair[0])]) {
                let entry = own.path.ancestors().take_while(|entry| !other.path.starts_with(entry)).last();
                entry.into_iter().for_each(|entry| _ = stakes.entry(entry).or_default().insert(object.clone()));
            }
        }
        stakes
    }

    /// As many inputs as go together, in their order. Those that no environment holds yet choose first.
    fn select(&self, stakes: &Stakes<'_>, is_covered: &[bool]) -> Vec<usize> {
        let (mut chosen, mut won) = (HashSet::<&Path>::new(), HashSet::new());
        let mut positions: Vec<_> = (0..self.inputs.len()).collect();
        positions.sort_by_key(|position| is_covered[*position]);
        positions.retain(|position| {
            let input = &self.inputs[*position];
            let entries = input.path.ancestors().filter(|entry| input.folder.is_some() && !chosen.contains(entry));
            let entries: Vec<_> = entries.filter_map(|entry| stakes.get_key_value(entry)).collect();
            let claims =
                entries.iter().flat_map(|(entry, objects)| objects.iter().map(|object| (entry.parent(), object)));
            let goes = claims.clone().all(|claim| !won.contains(&claim));
            if goes {
                won.extend(claims);
                chosen.extend(entries.iter().map(|(entry, _)| **entry));
            }
            goes
        });
        positions.sort_unstable();
        positions
    }
}
