//! Turns one edit into one replaced range of text. Whoever calls this checks the result.

use std::ops::Range;

use berth_model::{Edit, PathStep};
use serde_json::Value;

use super::render::{self, Style};
use crate::outline::{Entry, Outline, Quoting, Shape};

type Splice = (Range<usize>, String);

/// The text after an edit whose field has a parent in `root`.
pub(super) fn apply(text: &str, root: &Outline, edit: &Edit) -> Option<String> {
    let is_json =
        root.entries().first()?.key.as_ref().is_some_and(|key| matches!(key.shape, Shape::Scalar(_, Quoting::Double)));
    let newline =
        if text.get(root.range.start..)?.split_inclusive('\n').next()?.ends_with("\r\n") { "\r\n" } else { "\n" };
    let splicer = Splicer { text, newline, is_json };
    let (parent_field, step) = edit.field().split_last()?;
    let parent = root.get(&parent_field)?;
    let (range, new) = match (edit, parent.position(step), step) {
        (Edit::Set(_, value), Some(position), _) => splicer.replace(parent, &parent.entries()[position], value)?,
        (Edit::Set(_, value), None, PathStep::Key(key)) => splicer.add(parent, Some(key), value)?,
        (Edit::Append(field, value), ..) => splicer.add(root.get(field)?, None, value)?,
        (Edit::Remove(_), Some(0), _) if parent.entries().len() == 1 => {
            let empty = if matches!(step, PathStep::Key(_)) {
                Value::Object(serde_json::Map::new())
            } else {
                Value::Array(vec![])
            };
            return apply(text, root, &Edit::Set(parent_field, empty));
        }
        (Edit::Remove(_), Some(position), _) => (splicer.extent_of_removal(parent, position)?, String::new()),
        _ => return None,
    };
    Some([text.get(..range.start)?, &new, text.get(range.end..)?].concat())
}

struct Splicer<'a> {
    text: &'a str,
    newline: &'a str,
    is_json: bool,
}

impl Splicer<'_> {
    fn style(&self, collection: &Outline) -> Style {
        match collection.shape {
            Shape::Collection { is_flow: true, .. } if self.is_json => Style::Json,
            Shape::Collection { is_flow: true, .. } => Style::Flow,
            _ => Style::Block,
        }
    }

    fn line_start(&self, offset: usize) -> Option<usize> {
        Some(self.text.get(..offset)?.rfind('\n').map_or(0, |end| end + 1))
    }

    /// Before the line break, and so after any comment.
    fn line_end(&self, offset: usize) -> Option<usize> {
        let rest = self.text.get(offset..)?;
        Some(offset + rest.find(['\r', '\n']).unwrap_or(rest.len()))
    }

    /// What stands before an offset on its line.
    fn margin(&self, offset: usize) -> Option<&str> {
        self.text.get(self.line_start(offset)?..offset)
    }

    /// Where a block's entry starts: at its key, or at its dash.
    fn start_of(&self, entry: &Entry) -> Option<usize> {
        let start = entry.range().start;
        if entry.key.is_some() { Some(start) } else { self.text.get(..start)?.rfind('-') }
    }

    /// A line break, and the spaces up to the column of an offset.
    fn break_to(&self, offset: usize) -> Option<String> {
        Some(format!("{}{}", self.newline, " ".repeat(self.margin(offset)?.chars().count())))
    }

    fn replace(&self, parent: &Outline, entry: &Entry, value: &Value) -> Option<Splice> {
        let (old, style) = (&entry.value, self.style(parent));
        if let Some(splice) = value.as_str().and_then(|text| self.refill_block(old, text)) {
            return Some(splice);
        }
        let new = match (&old.shape, value) {
            (Shape::Scalar(_, quoting), Value::String(text)) if style != Style::Json => render::string(text, *quoting),
            _ => render::inline(value, style),
        };
        let stays_inline = style != Style::Block || (self.style(old) != Style::Block && !old.entries().is_empty());
        let lines = if stays_inline { None } else { render::block(value) };
        let is_on_its_line = !old.range.is_empty()
            && matches!(
                old.shape,
                Shape::Collection { is_flow: true, .. }
                    | Shape::Scalar(_, Quoting::Plain | Quoting::Single | Quoting::Double)
            );
        let Some(key) = &entry.key else {
            let separator = self.break_to(old.range.start)?;
            return Some((old.range.clone(), lines.map_or(new, |lines| lines.join(&separator))));
        };
        let colon = key.range.end + self.text.get(key.range.end..)?.find(':')? + 1;
        Some(match lines {
            None if is_on_its_line => (old.range.clone(), new),
            None => (colon..old.range.end, format!(" {new}")),
            Some(lines) => {
                let separator = self.break_to(key.range.start)? + if value.is_array() { "" } else { "  " };
                (colon..old.range.end, format!("{separator}{}", lines.join(&separator)))
            }
        })
    }

    /// New lines under a block scalar's header, if that header suits them.
    fn refill_block(&self, old: &Outline, new: &str) -> Option<Splice> {
        let Shape::Scalar(_, Quoting::Block) = old.shape else { return None };
        let header_end = self.line_end(old.range.start)?;
        let header = self.text.get(old.range.start..header_end)?.split(' ').next()?;
        let body = if header.ends_with('-') { new } else { new.strip_suffix('\n')? };
        let suits = matches!(header, "|" | "|-") || (matches!(header, ">" | ">-") && !body.contains('\n'));
        if !suits || body.is_empty() || body.trim() != body {
            return None;
        }
        let content = header_end + self.text.get(header_end..old.range.end)?.find(|c: char| !c.is_whitespace())?;
        let lines = body.split('\n').collect::<Vec<_>>().join(&self.break_to(content)?);
        Some((content..old.range.end, lines))
    }

    fn add(&self, parent: &Outline, key: Option<&String>, value: &Value) -> Option<Splice> {
        let style = self.style(parent);
        if style == Style::Block {
            let last = parent.entries().last()?;
            let (end, separator) = (self.line_end(last.value.range.end)?, self.break_to(self.start_of(last)?)?);
            let lines = key.map_or_else(|| render::item(value), |key| render::entry(key, value));
            return Some((end..end, format!("{separator}{}", lines.join(&separator))));
        }
        let key = key.map(|key| format!("{}: ", render::key(key, style))).unwrap_or_default();
        let new = key + &render::inline(value, style);
        let Some(last) = parent.entries().last().map(Entry::range) else {
            let inside = parent.range.start + 1;
            return Some((inside..inside, new));
        };
        let margin = self.margin(last.start)?;
        let separator = if margin.trim().is_empty() { format!("{}{margin}", self.newline) } else { " ".into() };
        Some((last.end..last.end, format!(",{separator}{new}")))
    }

    /// What goes with an entry that is not its collection's only one.
    fn extent_of_removal(&self, parent: &Outline, position: usize) -> Option<Range<usize>> {
        let entries = parent.entries();
        let (removed, next) = (entries[position].range(), entries.get(position + 1));
        if self.style(parent) != Style::Block {
            let with_gap = match next {
                Some(next) => removed.start..next.range().start,
                None => entries[position.checked_sub(1)?].range().end..removed.end,
            };
            let after = self.text.get(removed.end..with_gap.end)?;
            if !after.contains('#') && !self.text.get(with_gap.start..removed.start)?.contains('#') {
                return Some(with_gap);
            }
            // The comment may be a neighbour's, so only the entry and its comma go.
            let end = match after.trim_start().strip_prefix(',') {
                Some(after_comma) => with_gap.end - after_comma.len(),
                None => removed.end,
            };
            let is_alone = self.margin(removed.start)?.trim().is_empty() && self.line_end(end)? == end;
            return if is_alone { self.whole_lines(removed.start..end) } else { Some(removed.start..end) };
        }
        let start = self.start_of(&entries[position])?;
        if !self.margin(start)?.trim().is_empty() {
            // It shares its line with a dash, which the next entry takes over.
            return Some(start..self.start_of(next?)?);
        }
        self.whole_lines(start..removed.end)
    }

    /// The lines that a range touches, with the break before them.
    fn whole_lines(&self, range: Range<usize>) -> Option<Range<usize>> {
        let before = self.text.get(..self.line_start(range.start)?)?.strip_suffix('\n')?;
        Some(before.strip_suffix('\r').unwrap_or(before).len()..self.line_end(range.end)?)
    }
}
