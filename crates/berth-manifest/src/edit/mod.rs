//! Edits a manifest, and leaves every other byte of its file alone.

mod file;
mod render;
mod splice;

use berth_model::{Edit, Field, ObjectRef};
pub use file::TextFile;
use serde_json::Value;

use crate::outline::{self, Outline, Shape};
use crate::yaml::{Content, Node};

/// Why an edit is not made.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Declined {
    /// The object is not in the text.
    #[error("its manifest cannot be found in the file")]
    NotFound,
    /// The field is written somewhere else.
    #[error("{0} comes from an alias or a merge key, so an edit would reach other places too")]
    Alias(Field),
    /// The field is used somewhere else.
    #[error("{0} is under an anchor that other places use, so an edit would change them too")]
    Anchor(Field),
    /// The edited text would not mean just what was intended.
    #[error("{0} is written in a way that berth cannot edit safely")]
    Unsure(Field),
}

/// The text with the edits made to one object in it. It has been parsed again, and differs in nothing else.
pub fn edit(text: &str, object: &ObjectRef, edits: &[Edit]) -> Result<String, Declined> {
    edits.iter().try_fold(text.to_owned(), |text, edit| edit_once(text, object, edit))
}

fn edit_once(text: String, object: &ObjectRef, edit: &Edit) -> Result<String, Declined> {
    let unsure = || Declined::Unsure(edit.field().clone());
    let (documents, mut values) = Outline::documents(&text).zip(values_of(&text)).ok_or_else(unsure)?;
    let found = documents.iter().enumerate().rev().find_map(|(index, document)| Some((index, document.find(object)?)));
    let (index, prefix) = found.ok_or(Declined::NotFound)?;
    let root = documents[index].get(&prefix).ok_or(Declined::NotFound)?;
    let value =
        values.get_mut(index).and_then(|value| value.pointer_mut(prefix.pointer().as_str())).ok_or_else(unsure)?;
    let Some(edit) = edit.against(value) else { return Ok(text) };

    let (field, trail) = (edit.field(), root.trail(edit.field()));
    let is_merged_in = trail.len() < field.0.len() && Field(field.0[..=trail.len()].to_vec()).get(value).is_some();
    if is_merged_in || trail.iter().any(|entry| matches!(entry.value.shape, Shape::Alias)) {
        return Err(Declined::Alias(field.clone()));
    }
    let edited = splice::apply(&text, root, &edit);
    Edit::apply_all(std::slice::from_ref(&edit), value).map_err(|_| unsure())?;
    if let Some(edited) = edited
        && values_of(&edited) == Some(values)
    {
        return Ok(edited);
    }
    if root.has_anchor || trail.iter().any(|entry| entry.value.has_anchor) {
        return Err(Declined::Anchor(field.clone()));
    }
    Err(unsure())
}

/// What each of [`Outline::documents`] means to kubectl.
fn values_of(text: &str) -> Option<Vec<Value>> {
    let mut values = Vec::new();
    for chunk in outline::chunks(text) {
        let trees = Node::parse_all(&text[chunk], 1).ok()?.into_iter();
        for tree in trees.filter(|tree| !matches!(tree.content, Content::Scalar(_))) {
            values.push(serde_json::to_value(tree).ok()?);
        }
    }
    Some(values)
}
