//! One document or list item, and the objects in it.

use std::fmt;

use berth_model::{DecodeError, Kind, Name, Object};
use serde::{Deserialize, Deserializer as _, de};
use serde_json::{Value, value::RawValue};

use crate::{
    ReadError,
    yaml::{self, Content, Node},
};

/// Real lists are never nested more than once.
const MAX_LIST_DEPTH: usize = 8;

pub(crate) struct Piece {
    pub json: Vec<u8>,
    pub line: usize,
    /// The YAML that `json` was written from, for the lines of its fields.
    tree: Option<Node>,
    /// Whether `json` still holds the YAML of a list item that names its own type.
    pub is_raw_yaml: bool,
}

/// An object's `apiVersion` and `kind`; either is empty if it is missing.
#[derive(Clone, Default)]
pub(crate) struct TypeMeta {
    pub api_version: Name,
    pub kind: Name,
}

/// What a piece holds, of every kind, known or not.
#[derive(Default)]
pub(crate) struct Contents {
    pub objects: Vec<Object>,
    pub count: usize,
    pub line: usize,
}

impl Piece {
    /// An empty piece, for JSON that starts on this line.
    pub fn json(line: usize) -> Self {
        Self { json: Vec::new(), line, tree: None, is_raw_yaml: false }
    }

    pub fn yaml(tree: Node) -> Self {
        Self { json: tree.to_json(), line: tree.line, tree: Some(tree), is_raw_yaml: false }
    }

    pub fn yaml_item(text: Vec<u8>, line: usize) -> Self {
        Self { json: text, is_raw_yaml: true, ..Self::json(line) }
    }

    /// The general parser gets whatever the quick one does not know, and whatever has a fault, for its line.
    fn decode_yaml(&self, implied: &TypeMeta) -> Result<Contents, ReadError> {
        let text = str::from_utf8(&self.json)
            .map_err(|_| ReadError::invalid(self.line, "the text is neither UTF-8 nor UTF-16"))?;
        if let Some(Ok(contents)) =
            yaml::item_to_json(text).map(|json| Self { json, ..Self::json(self.line) }.decode(implied))
        {
            return Ok(contents);
        }
        match Node::parse_all(text, self.line)?.pop().map(|list| list.content) {
            Some(Content::Sequence(items)) => {
                items.into_iter().next().map_or(Ok(Contents::default()), |item| Self::yaml(item).decode(implied))
            }
            _ => Err(ReadError::invalid(self.line, "invalid YAML: expected a list item")),
        }
    }

    /// Decodes the piece. `implied` is the type of a typed list's items.
    pub fn decode(&self, implied: &TypeMeta) -> Result<Contents, ReadError> {
        if self.is_raw_yaml {
            return self.decode_yaml(implied);
        }
        let mut contents = Contents { line: self.line, ..Contents::default() };
        self.decode_part(&self.json, implied, 0, &mut contents)
            .map_err(|error| self.syntax_error().unwrap_or(error))?;
        Ok(contents)
    }

    fn decode_part(&self, json: &[u8], implied: &TypeMeta, depth: usize, into: &mut Contents) -> Result<(), ReadError> {
        #[derive(Deserialize)]
        struct List<'a> {
            #[serde(borrow)]
            items: Vec<&'a RawValue>,
        }

        let own = TypeMeta::of(json).or(implied);
        if let Some(missing) = own.missing() {
            return Err(ReadError::NotAnObject { line: self.line, missing });
        }
        if let Some(kind) = Kind::of(&own.api_version, &own.kind) {
            let object = Object::decode(kind, &own.api_version, json);
            into.objects.push(object.map_err(|error| self.field_error(kind, &error))?);
        } else if let Some(list) = own.is_list().then(|| serde_json::from_slice::<List<'_>>(json).ok()).flatten() {
            if depth == MAX_LIST_DEPTH {
                return Err(ReadError::invalid(self.line, format!("lists are nested more than {MAX_LIST_DEPTH} deep")));
            }
            let mut items = list.items.iter().map(|item| item.get().as_bytes());
            return items.try_for_each(|item| self.decode_part(item, &own.of_items(), depth + 1, into));
        } else if let Some(error) = self.syntax_error() {
            return Err(error);
        } else if let Some(meant) = own.misspelt_kind() {
            return Err(ReadError::invalid(
                self.line,
                format!("{} has no kind {}; did you mean {meant}?", own.api_version, own.kind),
            ));
        } else if let Some(kind) = Kind::misplaced(&own.api_version, &own.kind) {
            let cause = format!("{} has no kind {kind}; did you mean {}?", own.api_version, kind.api_version());
            return Err(ReadError::invalid(self.line, cause));
        }
        into.count += 1;
        Ok(())
    }

    /// The first fault in the JSON's syntax, other than an early end.
    pub fn syntax_error(&self) -> Option<ReadError> {
        let error = serde_json::from_slice::<de::IgnoredAny>(&self.json).err().filter(|error| !error.is_eof())?;
        let message = error.to_string();
        let cause = message.split(" at line ").next().unwrap_or_default();
        Some(ReadError::invalid(self.line + error.line().saturating_sub(1), format!("invalid JSON: {cause}")))
    }

    fn field_error(&self, kind: Kind, error: &DecodeError) -> ReadError {
        // JSON is YAML too, so one parser finds the line in both.
        let from_json = || Some(Node::parse(str::from_utf8(&self.json).ok()?, self.line)?.line_of(&error.path));
        let line = self.tree.as_ref().map(|tree| tree.line_of(&error.path)).or_else(from_json).unwrap_or(self.line);
        ReadError::BadField { line, cause: format!("in a {kind}, {error}") }
    }
}

impl TypeMeta {
    /// Reads no further than it must: kubectl puts both fields first.
    pub fn of(json: &[u8]) -> Self {
        let mut found = Self::default();
        // Stopping early is an error to serde_json, and real errors are found by whoever reads the rest.
        let _ = serde_json::Deserializer::from_slice(json).deserialize_map(&mut found);
        found
    }

    fn or(self, implied: &Self) -> Self {
        let or = |own: Name, implied: &Name| if own.is_empty() { implied.clone() } else { own };
        if implied.kind.is_empty() {
            return self;
        }
        Self { api_version: or(self.api_version, &implied.api_version), kind: or(self.kind, &implied.kind) }
    }

    pub fn missing(&self) -> Option<&'static str> {
        if self.kind.is_empty() { Some("kind") } else { self.api_version.is_empty().then_some("apiVersion") }
    }

    /// A kind that berth reads and that this differs from only in case or punctuation. It must not be passed over.
    fn misspelt_kind(&self) -> Option<Kind> {
        let letters = self.kind.trim_matches(|c: char| !c.is_alphanumeric());
        let meant = Kind::ALL.iter().find(|kind| kind.name().eq_ignore_ascii_case(letters))?;
        Kind::of(&self.api_version, meant.name())
    }

    pub fn is_list(&self) -> bool {
        self.kind.ends_with("List")
    }

    /// The type that a list implies for its items: `Pod` for a `PodList`, none for a `List`.
    pub fn of_items(&self) -> Self {
        Self { api_version: self.api_version.clone(), kind: self.kind.strip_suffix("List").unwrap_or_default().into() }
    }
}

impl<'de> de::Visitor<'de> for &mut TypeMeta {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut access: A) -> Result<(), A::Error> {
        while self.missing().is_some()
            && let Some(key) = access.next_key::<Name>()?
        {
            match key.as_str() {
                "apiVersion" => self.api_version = access.next_value::<Value>()?.as_str().unwrap_or_default().into(),
                "kind" => self.kind = access.next_value::<Value>()?.as_str().unwrap_or_default().into(),
                _ => _ = access.next_value::<de::IgnoredAny>()?,
            }
        }
        Ok(())
    }
}
