//! One YAML value with the lines of its parts, built from the parser's events.

use std::collections::HashMap;

use berth_model::PathStep;
use granit_parser::{Event, ParseResult, Parser, ScalarStyle};
use indexmap::IndexMap;
use serde::{Serialize, Serializer};
use serde_json::Value;

use super::scalar;
use crate::error::ReadError;
use crate::limits::MAX_VALUES;

/// Below the depth at which `serde_json` gives up.
pub(crate) const MAX_DEPTH: usize = 120;
/// Anchors and aliases may copy this many bytes, and [`COPY_RATIO`] times the input's own size on top.
const COPY_ALLOWANCE: usize = 16 << 20;
const COPY_RATIO: usize = 10;

#[derive(Clone)]
pub(crate) struct Node {
    pub line: usize,
    pub content: Content,
}

#[derive(Clone)]
pub(crate) enum Content {
    Scalar(Value),
    Sequence(Vec<Node>),
    Mapping(Mapping),
}

pub(crate) type Mapping = IndexMap<String, Node>;

impl Node {
    /// The first document of a text that starts on `first_line`.
    pub fn parse(text: &str, first_line: usize) -> Option<Self> {
        Self::parse_all(text, first_line).ok()?.into_iter().next()
    }

    /// Every document that is not empty.
    pub fn parse_all(text: &str, first_line: usize) -> Result<Vec<Self>, ReadError> {
        let (mut builder, mut documents) = (TreeBuilder::new(Parser::new_from_str(text), first_line), Vec::new());
        while let Some(start) = builder.next_document()? {
            let root = builder.node(start, 0)?;
            if !root.is_null() {
                documents.push(root);
            }
        }
        Ok(documents)
    }

    pub fn is_null(&self) -> bool {
        matches!(self.content, Content::Scalar(Value::Null))
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Content::Scalar(value) = &self.content { value.as_str() } else { None }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        if let Content::Mapping(entries) = &self.content { entries.get(key) } else { None }
    }

    pub fn to_value(&self) -> Value {
        // Every key is a string, so this cannot fail.
        serde_json::to_value(self).unwrap_or_default()
    }

    pub fn to_json(&self) -> Vec<u8> {
        // Writing to memory cannot fail, and every key is a string.
        serde_json::to_vec(self).unwrap_or_default()
    }

    /// The line of a field, or of the nearest thing around it that exists.
    pub fn line_of(&self, path: &[PathStep]) -> usize {
        let child = match (&self.content, path.first()) {
            (Content::Mapping(entries), Some(PathStep::Key(key))) => entries.get(key),
            (Content::Sequence(items), Some(PathStep::Index(index))) => items.get(*index),
            _ => None,
        };
        child.map_or(self.line, |child| child.line_of(&path[1..]))
    }

    /// Roughly its bytes in memory, and how deep it nests.
    fn measure(&self) -> (usize, usize) {
        let add = |(bytes, depth): (usize, usize), (key, child): (&str, &Self)| {
            let (child_bytes, child_depth) = child.measure();
            (bytes + key.len() + child_bytes, depth.max(child_depth + 1))
        };
        let itself = (size_of::<Self>(), 0);
        match &self.content {
            Content::Scalar(value) => (itself.0 + value.as_str().map_or(0, str::len), 0),
            Content::Sequence(items) => items.iter().map(|item| ("", item)).fold(itself, add),
            Content::Mapping(entries) => entries.iter().map(|(key, value)| (key.as_str(), value)).fold(itself, add),
        }
    }
}

impl Serialize for Node {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.content {
            Content::Scalar(value) => value.serialize(serializer),
            Content::Sequence(items) => serializer.collect_seq(items),
            Content::Mapping(entries) => serializer.collect_map(entries),
        }
    }
}

/// An event, and the line on which it starts.
pub(crate) type Located<'a> = (Event<'a>, usize);

pub(crate) enum Key {
    Named(String),
    Merge,
}

pub(crate) struct TreeBuilder<P> {
    events: P,
    first_line: usize,
    pub line: usize,
    anchors: HashMap<usize, Node>,
    copy_budget: usize,
    /// How many values the current object has had.
    pub values: usize,
    /// A tag such as `!Ref` stands for a function of CloudFormation.
    pub has_functions: bool,
}

impl<'a, P: Iterator<Item = ParseResult<'a>>> TreeBuilder<P> {
    pub fn new(events: P, first_line: usize) -> Self {
        Self {
            events,
            first_line,
            line: first_line,
            anchors: HashMap::new(),
            copy_budget: COPY_ALLOWANCE,
            values: 0,
            has_functions: false,
        }
    }

    pub fn next(&mut self) -> Result<Located<'a>, ReadError> {
        let line_of = |marker: &granit_parser::Marker| self.first_line + marker.line().saturating_sub(1);
        match self.events.next() {
            Some(Ok((event, span))) => {
                self.line = line_of(&span.start);
                let bytes = size_of::<Node>() + event.scalar().map_or(0, |(text, _)| text.len());
                self.copy_budget = self.copy_budget.saturating_add(COPY_RATIO * bytes);
                Ok((event, self.line))
            }
            Some(Err(error)) => {
                Err(ReadError::invalid(line_of(error.marker()), format!("invalid YAML: {}", error.info())))
            }
            None => Err(ReadError::CutOff { line: self.line, cause: "the YAML ends inside a value" }),
        }
    }

    /// The first event of the next document's content.
    pub fn next_document(&mut self) -> Result<Option<Located<'a>>, ReadError> {
        self.anchors.clear();
        self.values = 0;
        loop {
            match self.next()? {
                (Event::StreamEnd { .. }, _) => return Ok(None),
                start if start.0.is_node() => return Ok(Some(start)),
                _ => {}
            }
        }
    }

    /// The start of a collection's next item or key, or `None` at its end.
    pub fn next_child(&mut self) -> Result<Option<Located<'a>>, ReadError> {
        let (event, line) = self.next()?;
        if event.is_node() { Ok(Some((event, line))) } else { Ok(None) }
    }

    /// Builds the value that starts with this event.
    pub fn node(&mut self, (event, line): Located<'a>, depth: usize) -> Result<Node, ReadError> {
        check_depth(depth, line)?;
        self.values += 1;
        if self.values > MAX_VALUES {
            return Err(ReadError::invalid(line, format!("one object has more than {MAX_VALUES} values")));
        }
        let content = match &event {
            Event::Scalar { value, style, tag, .. } => {
                let typed =
                    |tag: &granit_parser::Tag| matches!(tag.core_suffix(), Some("int" | "float" | "bool" | "null"));
                let resolve = tag.as_deref().map_or(matches!(style, ScalarStyle::Plain { .. }), typed);
                Content::Scalar(if resolve { scalar::resolve_plain(value) } else { value.as_ref().into() })
            }
            Event::SequenceStart { .. } => {
                let mut items = Vec::new();
                while let Some(start) = self.next_child()? {
                    items.push(self.node(start, depth + 1)?);
                }
                Content::Sequence(items)
            }
            Event::MappingStart { .. } => {
                let mut entries = Mapping::new();
                while let Some(start) = self.next_child()? {
                    let (key, value) = (self.key(start, depth + 1)?, self.next()?);
                    key.put(self.node(value, depth + 1)?, &mut entries)?;
                }
                Content::Mapping(entries)
            }
            _ => {
                let target = event.alias_id().and_then(|id| self.anchors.get(&id));
                let target =
                    target.ok_or_else(|| ReadError::invalid(line, "an alias refers to a value that contains it"))?;
                return copy(target, depth, line, &mut self.copy_budget);
            }
        };
        let mut node = Node { line, content };
        if let Some(tag) = event.tag()
            && self.has_functions
            && tag.core_suffix().is_none()
        {
            node = long_form(tag.suffix(), node);
        }
        if let Some(id) = event.anchor_id() {
            self.anchors.insert(id, copy(&node, depth, line, &mut self.copy_budget)?);
        }
        Ok(node)
    }

    pub fn key(&mut self, start: Located<'a>, depth: usize) -> Result<Key, ReadError> {
        if matches!(start.0.scalar(), Some(("<<", ScalarStyle::Plain { .. }))) {
            return Ok(Key::Merge);
        }
        let line = start.1;
        match self.node(start, depth)?.content {
            Content::Scalar(Value::String(text)) => Ok(Key::Named(text)),
            Content::Scalar(other) => Ok(Key::Named(other.to_string())),
            _ => Err(ReadError::invalid(line, "a key is itself a map or a list; is this an unrendered template?")),
        }
    }
}

impl Key {
    /// Whatever comes later wins, a merge too; within one merge of several maps, the first wins.
    pub fn put(self, value: Node, entries: &mut Mapping) -> Result<(), ReadError> {
        match (self, value.content) {
            (Self::Named(key), content) => _ = entries.insert(key, Node { line: value.line, content }),
            (Self::Merge, Content::Mapping(merged)) => entries.extend(merged),
            (Self::Merge, Content::Sequence(maps)) => {
                maps.into_iter().rev().try_for_each(|map| Self::Merge.put(map, entries))?;
            }
            (Self::Merge, Content::Scalar(_)) => {
                return Err(ReadError::invalid(value.line, "`<<` needs a map or a list of maps"));
            }
        }
        Ok(())
    }
}

fn check_depth(depth: usize, line: usize) -> Result<(), ReadError> {
    if depth > MAX_DEPTH {
        Err(ReadError::invalid(line, format!("values are nested more than {MAX_DEPTH} deep")))
    } else {
        Ok(())
    }
}

fn copy(node: &Node, depth: usize, line: usize, budget: &mut usize) -> Result<Node, ReadError> {
    let (bytes, node_depth) = node.measure();
    check_depth(depth + node_depth, line)?;
    *budget = budget.checked_sub(bytes).ok_or_else(|| {
        ReadError::invalid(line, format!("aliases expand the file to more than {COPY_RATIO} times its size"))
    })?;
    Ok(node.clone())
}

/// `!Ref a` as `Ref: a`, and `!GetAtt a.b` as `Fn::GetAtt: [a, b]`.
fn long_form(function: &str, mut argument: Node) -> Node {
    let line = argument.line;
    if function == "GetAtt"
        && let Content::Scalar(Value::String(path)) = &argument.content
    {
        argument.content = Content::Sequence(
            path.splitn(2, '.').map(|part| Node { line, content: Content::Scalar(part.into()) }).collect(),
        );
    }
    let key = if ["Ref", "Condition"].contains(&function) { function.into() } else { format!("Fn::{function}") };
    Node { line, content: Content::Mapping([(key, argument)].into()) }
}

/// The first document of a CloudFormation template, with its functions in their long form.
pub(crate) fn parse_with_functions(text: &str) -> Result<Value, ReadError> {
    let mut builder = TreeBuilder { has_functions: true, ..TreeBuilder::new(Parser::new_from_str(text), 1) };
    let Some(start) = builder.next_document()? else { return Ok(Value::Null) };
    serde_json::from_slice(builder.node(start, 0)?.to_json().as_ref())
        .map_err(|error| ReadError::invalid(1, error.to_string()))
}
