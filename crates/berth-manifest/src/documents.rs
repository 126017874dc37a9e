//! Takes one stream's documents and list items, in either syntax, and adds their objects to the cluster.

use std::collections::{BTreeSet, HashSet, VecDeque};
use std::mem;
use std::sync::mpsc::{self, Receiver};

use berth_model::{ClusterBuilder, Kind, Name, ObjectRef};
use rayon::prelude::*;
use serde_json::Value;

use crate::error::ReadError;
use crate::piece::{Contents, Piece, TypeMeta};
use crate::snapshot;
use crate::sources::Sighting;

/// How much text is decoded at once, in parallel.
const BATCH_BYTES: usize = 1 << 20;
const BATCHES_UNDER_WAY: usize = 3;

pub(crate) struct Documents<'a> {
    builder: &'a mut ClusterBuilder,
    /// The list being read, as far as it was known before its items.
    list: Option<TypeMeta>,
    list_has_items: bool,
    /// The first of its items that the API server would refuse.
    list_refusal: Option<ReadError>,
    batch: Vec<Piece>,
    batch_bytes: usize,
    /// The batches that are being decoded while the next is cut, oldest first.
    under_way: VecDeque<Receiver<Vec<Result<Contents, ReadError>>>>,
    /// Items without a type, in a list whose own `kind` is still to come.
    untyped: Vec<Piece>,
    generated: HashSet<ObjectRef>,
    pub tally: Tally,
}

/// What a stream has held so far.
#[derive(Default)]
pub(crate) struct Tally {
    /// Objects of any kind.
    pub objects: usize,
    /// Those of a kind that berth reads.
    pub known_objects: usize,
    /// Whether any of those is from a cluster.
    pub has_stored: bool,
    /// Whether it shows signs of being a dump, so that it must not be passed over.
    pub has_list: bool,
    /// Whether an object has replaced another of the same `generateName`.
    pub has_lost_namesake: bool,
    /// The first document that is no Kubernetes object.
    pub stray: Option<ReadError>,
    /// The first manifest that the API server would refuse.
    pub refusal: Option<ReadError>,
    /// The objects of optional kinds that cannot be read.
    pub passed_over: Vec<ReadError>,
    /// The kind of each manifest that makes pods in a way that berth cannot see.
    pub opaque: Vec<Name>,
    pub typed_lists: Vec<TypedList>,
    /// The kinds of which it holds one page, and the API server had more.
    pub unfinished_lists: BTreeSet<Kind>,
    /// Each object, if someone asked.
    pub sightings: Option<Vec<Sighting>>,
}

/// A list as the API server sends it, such as a `PodList`.
pub(crate) struct TypedList {
    pub kind: Name,
    pub is_empty: bool,
}

impl<'a> Documents<'a> {
    pub fn new(builder: &'a mut ClusterBuilder, keep_sightings: bool) -> Self {
        let sightings = if keep_sightings { Some(vec![]) } else { None };
        Self {
            builder,
            list: None,
            list_has_items: false,
            list_refusal: None,
            batch: vec![],
            batch_bytes: 0,
            under_way: VecDeque::new(),
            untyped: vec![],
            generated: HashSet::new(),
            tally: Tally { sightings, ..Tally::default() },
        }
    }

    /// Starts a document's top-level `items`. `header` holds the fields before them.
    pub fn begin_items(&mut self, header: &[u8]) {
        let list = TypeMeta::of(header);
        self.tally.has_list |= !list.api_version.is_empty();
        self.list = Some(list);
        self.list_has_items = false;
    }

    pub fn add_item(&mut self, item: Piece) -> Result<(), ReadError> {
        self.list_has_items = true;
        let type_is_implied = item.is_raw_yaml || self.list.as_ref().is_some_and(|list| list.missing().is_none());
        if !type_is_implied && TypeMeta::of(&item.json).missing().is_some() {
            self.untyped.push(item);
            return Ok(());
        }
        self.tally.has_list = true;
        // The newest item stays back: if the dump is cut off, that is the fault to name, not the item's.
        if self.batch_bytes >= BATCH_BYTES {
            self.dispatch();
            self.collect(BATCHES_UNDER_WAY)?;
        }
        self.batch_bytes += item.json.len();
        self.batch.push(item);
        Ok(())
    }

    /// Ends a top-level array of objects, as `jq .items` prints it.
    pub fn end_array(&mut self) -> Result<(), ReadError> {
        self.end_list(TypeMeta::default(), &Value::Null)
    }

    /// Ends a document. `rest` is all of it but the items already given.
    pub fn end_document(&mut self, rest: &Piece, last_line: usize) -> Result<(), ReadError> {
        if let Some(error) = rest.syntax_error() {
            return Err(error);
        }
        let type_meta = TypeMeta::of(&rest.json);
        if self.list.is_none() {
            if !has_null_items(rest, &type_meta) {
                return self.add(rest.decode(&TypeMeta::default()));
            }
            self.begin_items(&rest.json);
        }
        // kubectl prints `kind: List` after the items, so YAML that is cut off anywhere lacks it.
        if self.tally.has_list && "List".starts_with(type_meta.kind.as_str()) && !type_meta.is_list() {
            return Err(ReadError::CutOff { line: last_line, cause: "it has `items` but no `kind: List`" });
        }
        snapshot::read_annotations(&rest.json, self.builder).map_err(|cause| ReadError::invalid(rest.line, cause))?;
        let fields: Value = serde_json::from_slice(&rest.json).unwrap_or_default();
        self.end_list(type_meta, &fields["metadata"])
    }

    fn end_list(&mut self, list: TypeMeta, metadata: &Value) -> Result<(), ReadError> {
        let items = list.of_items();
        if !items.kind.is_empty() {
            self.tally.typed_lists.push(TypedList { kind: list.kind.clone(), is_empty: !self.list_has_items });
        }
        if metadata["continue"].as_str().is_some_and(|token| !token.is_empty()) {
            self.tally.unfinished_lists.extend(Kind::of(&items.api_version, &items.kind));
        }
        self.list = Some(list);
        self.batch.append(&mut self.untyped);
        self.dispatch();
        self.collect(0)?;
        self.list = None;
        // A snapshot leaves out fields that a manifest must have.
        if let Some(refusal) = self.list_refusal.take()
            && !snapshot::is_snapshot(metadata)
        {
            self.tally.refusal.get_or_insert(refusal);
        }
        Ok(())
    }

    /// Fails if an item that has not been decoded yet has bad syntax.
    pub fn check_syntax(&mut self) -> Result<(), ReadError> {
        self.collect(0)?;
        match self.batch.iter().chain(&self.untyped).find_map(Piece::syntax_error) {
            Some(error) => Err(error),
            None => Ok(()),
        }
    }

    fn dispatch(&mut self) {
        let implied = self.list.as_ref().map(TypeMeta::of_items).unwrap_or_default();
        let (batch, (sender, receiver)) = (mem::take(&mut self.batch), mpsc::channel());
        self.batch_bytes = 0;
        self.under_way.push_back(receiver);
        // After an error, nobody waits for the later batches.
        rayon::spawn(move || _ = sender.send(batch.into_par_iter().map(|item| item.decode(&implied)).collect()));
    }

    /// Adds the objects of all but the `newest` batches.
    fn collect(&mut self, newest: usize) -> Result<(), ReadError> {
        while self.under_way.len() > newest
            && let Some(oldest) = self.under_way.pop_front()
        {
            for contents in oldest.recv().map_err(std::io::Error::other)? {
                self.add(contents)?;
            }
        }
        Ok(())
    }

    fn add(&mut self, contents: Result<Contents, ReadError>) -> Result<(), ReadError> {
        let contents = match contents {
            Ok(contents) => contents,
            Err(stray @ ReadError::NotAnObject { .. }) => {
                self.tally.stray.get_or_insert(stray);
                return Ok(());
            }
            Err(error) => return Err(error),
        };
        if let Some(refusal) = contents.refusal {
            let first = if self.list.is_some() { &mut self.list_refusal } else { &mut self.tally.refusal };
            first.get_or_insert(refusal);
        }
        for (kind, error) in contents.passed_over {
            self.builder.record_listing(kind, false);
            self.tally.passed_over.push(error);
        }
        self.tally.opaque.extend(contents.opaque);
        self.tally.objects += contents.count;
        self.tally.known_objects += contents.objects.len();
        for object in contents.objects {
            let object = self.builder.add(object);
            self.tally.has_stored |= object.metadata().is_stored();
            // No real name ends so: it is a generateName, of which each object would get a name of its own.
            if object.metadata().name.ends_with('-') {
                self.tally.has_lost_namesake |= !self.generated.insert(object.reference());
            }
            if let Some(sightings) = &mut self.tally.sightings {
                sightings.push(Sighting { object, line: contents.line });
            }
        }
        Ok(())
    }
}

/// Whether a document is a list without items: an empty one as Go prints it, or a dump cut off at its very start.
fn has_null_items(document: &Piece, type_meta: &TypeMeta) -> bool {
    if type_meta.api_version.is_empty() || !(type_meta.kind.is_empty() || type_meta.is_list()) {
        return false;
    }
    let fields: Value = serde_json::from_slice(&document.json).unwrap_or_default();
    fields.get("items") == Some(&Value::Null)
}
