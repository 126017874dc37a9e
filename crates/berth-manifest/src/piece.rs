//! One document or list item, and the objects in it.

use std::fmt;

use berth_model::{DecodeError, Kind, Name, Need, Object, PathStep};
use serde::{Deserialize, Deserializer as _, de};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::error::{ReadError, quote};
use crate::spelling::{self, Slip};
use crate::yaml::{self, Content, Node};
use crate::{opaque, validation};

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
    /// The first of them that the API server would refuse.
    pub refusal: Option<ReadError>,
    /// The objects of optional kinds that cannot be read.
    pub passed_over: Vec<(Kind, ReadError)>,
    /// The kinds of the manifests that make pods in a way that berth cannot see.
    pub opaque: Vec<Name>,
}

impl Piece {
    /// An empty piece, for JSON that starts on this line.
    pub fn json(line: usize) -> Self {
        Self { json: Vec::new(), line, tree: None, is_raw_yaml: false }
    }

    /// An object that was made from the one on this line.
    pub fn value(value: &Value, line: usize) -> Self {
        Self { json: value.to_string().into_bytes(), ..Self::json(line) }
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
        if let Some(json) = yaml::item_to_json(text)
            && let Ok(contents) = (Self { json, ..Self::json(self.line) }).decode(implied)
            && contents.refusal.is_none()
            && contents.passed_over.is_empty()
        {
            return Ok(contents);
        }
        let Some(Node { content: Content::Sequence(items), .. }) = Node::parse_all(text, self.line)?.pop() else {
            return Err(ReadError::invalid(self.line, "invalid YAML: expected a list item"));
        };
        match items.into_iter().next() {
            Some(item) => Self::yaml(item).decode(implied),
            None => Ok(Contents::default()),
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

        let type_meta = TypeMeta::of(json).or(implied);
        if let Some(missing) = type_meta.missing() {
            return Err(self.missing_type(json, missing));
        }
        if let Some(kind) = Kind::of(&type_meta.api_version, &type_meta.kind) {
            let object = match Object::decode(kind, &type_meta.api_version, json) {
                Ok(object) => object,
                Err(error) if can_do_without(kind, json) && self.syntax_error().is_none() => {
                    into.passed_over.push((kind, self.field_error(kind, &error)));
                    into.count += 1;
                    return Ok(());
                }
                Err(error) => return Err(self.field_error(kind, &error)),
            };
            if let Some((field, defect)) = validation::defect_of(&object, &type_meta.api_version, json) {
                let object = format!("{kind} {}", object.metadata().name);
                into.refusal.get_or_insert(ReadError::Refused { line: self.line_of(&field.0), object, defect });
            }
            into.objects.push(object);
        } else if type_meta.is_list()
            && let Ok(list) = serde_json::from_slice::<List<'_>>(json)
        {
            if depth == MAX_LIST_DEPTH {
                return Err(ReadError::invalid(self.line, format!("lists are nested more than {MAX_LIST_DEPTH} deep")));
            }
            for item in list.items {
                self.decode_part(item.get().as_bytes(), &type_meta.of_items(), depth + 1, into)?;
            }
            return Ok(());
        } else {
            self.check_unread(&type_meta, json)?;
            if opaque::makes_pods(&type_meta.api_version, &type_meta.kind, json) {
                into.opaque.push(type_meta.kind);
            }
        }
        into.count += 1;
        Ok(())
    }

    /// Fails if an object of a kind that berth does not read must not be passed over.
    fn check_unread(&self, type_meta: &TypeMeta, json: &[u8]) -> Result<(), ReadError> {
        let TypeMeta { api_version, kind } = type_meta;
        if let Some(error) = self.syntax_error() {
            return Err(error);
        }
        if let Some(slip) = spelling::slip_in(api_version, kind) {
            let meant = match slip {
                Slip::Kind(meant) => meant.to_owned(),
                Slip::Group(meant) => meant.api_version().to_owned(),
                Slip::Both(meant) => format!("{meant} of {}", meant.api_version()),
            };
            return Err(ReadError::invalid(
                self.line,
                format!("{api_version} has no kind {kind}; did you mean {meant}?"),
            ));
        }
        // This is how the API server answers curl with an error.
        if api_version == "v1" && kind == "Status" {
            let status: Value = serde_json::from_slice(json).unwrap_or_default();
            if status["status"] == "Failure" {
                let text = quote(status["message"].as_str().unwrap_or_default());
                return Err(ReadError::ToolFailed { line: self.line, text });
            }
        }
        Ok(())
    }

    /// A document without its type may be any YAML, unless all else shows it to be a manifest.
    fn missing_type(&self, json: &[u8], missing: &'static str) -> ReadError {
        if spelling::is_meant_as_manifest(&serde_json::from_slice(json).unwrap_or_default()) {
            return ReadError::invalid(self.line, format!("this manifest has no key `{missing}`"));
        }
        ReadError::NotAnObject { line: self.line, missing }
    }

    /// The first fault in the JSON's syntax, other than an early end.
    pub fn syntax_error(&self) -> Option<ReadError> {
        let error = serde_json::from_slice::<de::IgnoredAny>(&self.json).err()?;
        if error.is_eof() {
            return None;
        }
        // serde_json gives the cause only together with its place, which is here counted within the piece.
        let (message, place) = (error.to_string(), format!(" at line {} column {}", error.line(), error.column()));
        let cause = message.strip_suffix(&place).unwrap_or(&message);
        Some(ReadError::invalid(self.line + error.line().saturating_sub(1), format!("invalid JSON: {cause}")))
    }

    fn field_error(&self, kind: Kind, error: &DecodeError) -> ReadError {
        ReadError::BadField { line: self.line_of(&error.path), cause: format!("in a {kind}, {error}") }
    }

    fn line_of(&self, path: &[PathStep]) -> usize {
        if let Some(tree) = &self.tree {
            return tree.line_of(path);
        }
        // JSON is YAML too, so one parser finds the line in both.
        match Node::parse(&String::from_utf8_lossy(&self.json), self.line) {
            Some(tree) => tree.line_of(path),
            None => self.line,
        }
    }
}

/// Whether an answer is worth giving without an object that cannot be read. A workload's manifest is the question itself.
fn can_do_without(kind: Kind, json: &[u8]) -> bool {
    let is_stored = || serde_json::from_slice::<Value>(json).is_ok_and(|object| object["metadata"]["uid"].is_string());
    kind.need() != Need::Required && (!kind.is_workload() || is_stored())
}

impl TypeMeta {
    /// Reads no further than it must: kubectl puts both fields first.
    pub fn of(json: &[u8]) -> Self {
        let mut found = Self::default();
        // Stopping early is an error to serde_json, and real errors are found by whoever reads the rest.
        let _ = serde_json::Deserializer::from_slice(json).deserialize_map(&mut found);
        found
    }

    fn or(mut self, implied: &Self) -> Self {
        if implied.kind.is_empty() {
            return self;
        }
        if self.api_version.is_empty() {
            self.api_version = implied.api_version.clone();
        }
        if self.kind.is_empty() {
            self.kind = implied.kind.clone();
        }
        self
    }

    pub fn missing(&self) -> Option<&'static str> {
        if self.kind.is_empty() {
            Some("kind")
        } else if self.api_version.is_empty() {
            Some("apiVersion")
        } else {
            None
        }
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
