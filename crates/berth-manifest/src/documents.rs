//! Takes one stream's documents and list items, in either syntax, and adds their objects to the cluster.

use std::{
    collections::{HashSet, VecDeque},
    mem,
    sync::mpsc::{self, Receiver},
};

use berth_model::{ClusterBuilder, ObjectRef};
use rayon::prelude::*;
use serde_json::Value;

use crate::{
    ReadError,
    piece::{Contents, Piece, TypeMeta},
    snapshot,
    sources::Sighting,
};

/// How much text is decoded at once, in parallel.
const BATCH_BYTES: usize = 1 << 20;
const BATCHES_UNDER_WAY: usize = 3;

pub(crate) struct Documents<'a> {
    builder: &'a mut ClusterBuilder,
    /// The list being read, as far as it was known before its items.
    list: Option<TypeMeta>,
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
    /// Whether any of them is of a kind that berth reads.
    pub has_known: bool,
    /// Whether it shows signs of being a dump, so that it must not be passed over.
    pub has_list: bool,
    /// Whether an object has replaced another of the same `generateName`.
    pub has_lost_namesake: bool,
    /// The first document that is no Kubernetes object.
    pub stray: Option<ReadError>,
    /// Each object, if someone asked.
    pub sightings: Option<Vec<Sighting>>,
}

impl<'a> Documents<'a> {
    pub fn new(builder: &'a mut ClusterBuilder) -> Self {
        Self {
            builder,
            list: None,
            batch: vec![],
            batch_bytes: 0,
            under_way: VecDeque::new(),
            untyped: vec![],
            generated: HashSet::new(),
            tally: Tally::default(),
        }
    }

    /// Starts a document's top-level `items`. `header` holds the fields before them.
    pub fn begin_items(&mut self, header: &[u8]) {
        let list = TypeMeta::of(header);
        self.tally.has_list |= !list.api_version.is_empty();
        self.list = Some(list);
    }

    pub fn add_item(&mut self, item: Piece) -> Result<(), ReadError> {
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
        self.end_list(TypeMeta::default())
    }

    /// Ends a document. `rest` is all of it but the items already given.
    pub fn end_document(&mut self, rest: &Piece, last_line: usize) -> Result<(), ReadError> {
        if let Some(error) = rest.syntax_error() {
            return Err(error);
        }
        let own = TypeMeta::of(&rest.json);
        if self.list.is_none() {
            if !has_null_items(rest, &own) {
                return self.add(rest.decode(&TypeMeta::default()));
            }
            self.begin_items(&rest.json);
        }
        // kubectl prints `kind: List` after the items, so YAML that is cut off anywhere lacks it.
        if self.tally.has_list && "List".starts_with(own.kind.as_str()) && !own.is_list() {
            return Err(ReadError::CutOff { line: last_line, cause: "it has `items` but no `kind: List`" });
        }
        snapshot::read_annotations(&rest.json, self.builder).map_err(|cause| ReadError::invalid(rest.line, cause))?;
        self.end_list(own)
    }

    fn end_list(&mut self, list: TypeMeta) -> Result<(), ReadError> {
        self.list = Some(list);
        self.batch.append(&mut self.untyped);
        self.dispatch();
        self.collect(0)?;
        self.list = None;
        Ok(())
    }

    /// Fails if an item that has not been decoded yet has bad syntax.
    pub fn check_syntax(&mut self) -> Result<(), ReadError> {
        self.collect(0)?;
        self.batch.iter().chain(&self.untyped).find_map(Piece::syntax_error).map_or(Ok(()), Err)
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
            oldest.recv().map_err(std::io::Error::other)?.into_iter().try_for_each(|contents| self.add(contents))?;
        }
        Ok(())
    }

    fn add(&mut self, contents: Result<Contents, ReadError>) -> Result<(), ReadError> {
        match contents {
            Ok(contents) => {
                self.tally.objects += contents.count;
                self.tally.has_known |= !contents.objects.is_empty();
                for object in contents.objects {
                    let sighting = Sighting { object: self.builder.add(object), line: contents.line };
                    // No real name ends so: it is a generateName, of which each object would get a name of its own.
                    if sighting.object.metadata().name.ends_with('-') {
                        self.tally.has_lost_namesake |= !self.generated.insert(sighting.object.reference());
                    }
                    if let Some(sightings) = &mut self.tally.sightings {
                        sightings.push(sighting);
                    }
                }
            }
            Err(stray @ ReadError::NotAnObject { .. }) => _ = self.tally.stray.get_or_insert(stray),
            Err(error) => return Err(error),
        }
        Ok(())
    }
}

/// Whether a document is a list without items: an empty one as Go prints it, or a dump cut off at its very start.
fn has_null_items(document: &Piece, own: &TypeMeta) -> bool {
    let items = || serde_json::from_slice::<Value>(&document.json).ok()?.get("items").cloned();
    (own.kind.is_empty() || own.is_list()) && !own.api_version.is_empty() && items() == Some(Value::Null)
}
