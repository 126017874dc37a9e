//! The one type in which edits flow back: to a fork of the cluster, to a file, or to the API server.

use json_patch::{AddOperation, MoveOperation, PatchOperation, RemoveOperation, ReplaceOperation};
use serde_json::{Value, json};

use crate::{Cluster, Field, Kind, Object, ObjectRef, PathStep};

/// A change to one object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Change {
    /// Edits it, in this order.
    Patch(ObjectRef, Vec<Edit>),
    /// Deletes it.
    Delete(ObjectRef),
}

/// A change to one field.
///
/// It becomes a JSON Patch operation only against a given copy of the object, because which maps around the field
/// exist differs between a file, the API server and berth's own model.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Edit {
    /// Gives it this value.
    Set(Field, Value),
    /// Adds an item to the end of this list.
    Append(Field, Value),
    /// Takes it out, if it is there.
    Remove(Field),
    /// Moves a list's item to this position.
    Move(Field, usize),
}

/// A change that does not fit its object.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("the change does not apply: {0}")]
pub struct Misfit(String);

impl Edit {
    /// Gives a field any value that can be written as JSON.
    pub fn set(field: Field, value: impl serde::Serialize) -> Self {
        Self::Set(field, json!(value))
    }

    /// The field that it changes.
    pub fn field(&self) -> &Field {
        match self {
            Self::Set(field, _) | Self::Append(field, _) | Self::Remove(field) | Self::Move(field, _) => field,
        }
    }

    /// The same edit of a value that is at `field` in a larger one.
    #[must_use]
    pub fn under(&self, field: &Field) -> Self {
        let mut edit = self.clone();
        let (Self::Set(inner, _) | Self::Append(inner, _) | Self::Remove(inner) | Self::Move(inner, _)) = &mut edit;
        *inner = field.join(inner);
        edit
    }

    /// The same edit in a form whose field has a parent in `object`. `None` if there is nothing to do, or no list
    /// item to do it to.
    pub fn against(&self, object: &Value) -> Option<Self> {
        match self {
            Self::Remove(field) | Self::Move(field, _) => field.get(object).map(|_| self.clone()),
            Self::Append(field, _) if field.get(object).is_some() => Some(self.clone()),
            Self::Append(field, item) => Self::Set(field.clone(), json!([item])).against(object),
            Self::Set(field, value) if field.get(object) == Some(value) => None,
            Self::Set(field, value) => match field.split_last()? {
                (_, PathStep::Index(_)) => field.get(object).map(|_| self.clone()),
                (parent, _) if parent.get(object).is_some() => Some(self.clone()),
                (parent, PathStep::Key(key)) => Self::Set(parent, json!({key: value})).against(object),
            },
        }
    }

    fn operation(&self, object: &Value) -> Result<Option<PatchOperation>, Misfit> {
        let Some(edit) = self.against(object) else { return Ok(None) };
        let mut path = edit.field().pointer();
        Ok(Some(match edit {
            Self::Set(field, value) if field.get(object).is_some() => {
                PatchOperation::Replace(ReplaceOperation { path, value })
            }
            Self::Set(_, value) => PatchOperation::Add(AddOperation { path, value }),
            Self::Append(_, value) => {
                path.push_back("-");
                PatchOperation::Add(AddOperation { path, value })
            }
            Self::Remove(_) => PatchOperation::Remove(RemoveOperation { path }),
            Self::Move(field, to) => {
                let (list, _) = field.split_last().ok_or_else(|| Misfit("only a list's item can move".into()))?;
                PatchOperation::Move(MoveOperation { from: path, path: list.item(to).pointer() })
            }
        }))
    }

    /// Makes the edits, and returns the JSON Patch that does the same.
    pub fn apply_all(edits: &[Self], object: &mut Value) -> Result<Vec<PatchOperation>, Misfit> {
        let mut patch = Vec::new();
        for edit in edits {
            let Some(operation) = edit.operation(object)? else { continue };
            json_patch::patch(object, std::slice::from_ref(&operation)).map_err(|error| Misfit(error.to_string()))?;
            patch.push(operation);
        }
        Ok(patch)
    }
}

impl Change {
    /// The object.
    pub fn object(&self) -> &ObjectRef {
        match self {
            Self::Patch(object, _) | Self::Delete(object) => object,
        }
    }

    /// Makes the change, and nothing that a controller would do about it.
    pub fn apply(&self, cluster: &mut Cluster) -> Result<(), Misfit> {
        let ObjectRef { kind, namespace, name } = self.object();
        let missing = || Misfit(format!("there is no {}", self.object()));
        let json = match self {
            Self::Delete(object) => return cluster.remove(object).map(drop).ok_or_else(missing),

            Self::Patch(_, edits) => {
                let mut json = json!(cluster.object(*kind, namespace, name).ok_or_else(missing)?);
                Edit::apply_all(edits, &mut json)?;
                json
            }
        };
        let object = Object::decode(*kind, kind.api_version(), json.to_string().as_bytes());
        cluster.insert(object.map_err(|error| Misfit(error.to_string()))?);
        Ok(())
    }

    /// Whether the object is stored, and can get this change only by being made anew.
    pub fn needs_recreation(&self, cluster: &Cluster) -> bool {
        let Self::Patch(ObjectRef { kind, namespace, name }, edits) = self else { return false };
        let Some(object) = cluster.object(*kind, namespace, name).filter(|object| object.metadata().is_stored()) else {
            return false;
        };
        let is_exception = |edit: &Edit| match (object, edit) {
            (Object::Pod(_), Edit::Append(field, _)) => *field == Field::new("spec.tolerations"),
            (Object::Pod(_), Edit::Remove(field)) => *field == Field::new("spec.schedulingGates"),
            (Object::PersistentVolumeClaim(claim), Edit::Set(field, _)) => {
                claim.named_class().is_none() && *field == Field::new("spec.storageClassName")
            }
            _ => false,
        };
        self.immutable_field().is_some() && !edits.iter().all(is_exception)
    }

    /// The first field of a patch that the API server would not let change in an object that it has stored.
    pub fn immutable_field(&self) -> Option<&Field> {
        let Self::Patch(object, edits) = self else { return None };
        let fixed: &[&str] = match object.kind {
            Kind::Pod | Kind::PersistentVolumeClaim => &["spec"],
            Kind::Job => &["spec.template"],
            Kind::StatefulSet | Kind::AdvancedStatefulSet => &["spec.volumeClaimTemplates", "spec.podManagementPolicy"],
            Kind::PersistentVolume => &["spec.nodeAffinity", "spec.local", "spec.volumeMode"],
            Kind::StorageClass => &["provisioner", "volumeBindingMode"],
            _ => &[],
        };
        edits.iter().map(Edit::field).find(|field| fixed.iter().any(|fixed| Field::new(fixed).overlaps(field)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_edit_adds_the_highest_missing_map_whole_and_keeps_what_is_there() {
        let edits = [Edit::set(Field::annotation("a/b~c"), "x"), Edit::Append(Field::new("spec.list"), json!(1))];
        for (mut object, expected) in [
            (
                json!({"metadata": {"annotations": null}}),
                json!([
                    {"op": "add", "path": "/metadata/annotations", "value": {"a/b~c": "x"}},
                    {"op": "add", "path": "/spec", "value": {"list": [1]}},
                ]),
            ),
            (
                json!({"metadata": {"annotations": {"other": "kept"}}, "spec": {"list": []}}),
                json!([
                    {"op": "add", "path": "/metadata/annotations/a~1b~0c", "value": "x"},
                    {"op": "add", "path": "/spec/list/-", "value": 1},
                ]),
            ),
        ] {
            assert_eq!(json!(Edit::apply_all(&edits, &mut object).unwrap()), expected);
        }
    }
}
