//! One object's patch, from its dry run to the look at the result.

use berth_model::api::annotation;
use berth_model::{Cluster, Edit, Field, Object, ObjectRef};
use http::Method;
use json_patch::jsonptr::PointerBuf;
use json_patch::{PatchOperation, TestOperation};
use serde_json::{Value, json};

use super::error::FixError;
use crate::connection::Connection;
use crate::error::Error;
use crate::objects::path_of;
use crate::retry::{Retry, persist};

/// A patch that has passed its dry run.
pub struct ObjectPatch {
    /// What it changes.
    pub object: ObjectRef,
    /// The object as it is.
    pub before: Value,
    /// The object as the API server says that it will be.
    pub after: Value,
    operations: Vec<PatchOperation>,
}

impl ObjectPatch {
    /// The patch that makes some edits, provided that the object is still as in `judged`.
    pub async fn for_edits(
        connection: &Connection,
        judged: &Cluster,
        object: &ObjectRef,
        edits: &[Edit],
    ) -> Result<Self, FixError> {
        let before = connection.read(&path_of(object)).await?.ok_or(FixError::Gone)?;
        let current = Object::decode(object.kind, object.kind.api_version(), before.to_string().as_bytes())?;
        let judged = judged.object(object.kind, &object.namespace, &object.name);
        if without_bookkeeping(&json!(current)) != without_bookkeeping(&json!(judged)) {
            return Err(FixError::Changed);
        }
        let mut edited = without_bookkeeping(&before);
        Edit::apply_all(edits, &mut edited)?;
        let operations = guarded_diff(&without_bookkeeping(&before), &edited);
        Self::dry_run(connection, object.clone(), operations, before).await
    }

    pub(super) async fn dry_run(
        connection: &Connection,
        object: ObjectRef,
        operations: Vec<PatchOperation>,
        before: Value,
    ) -> Result<Self, FixError> {
        let operations = [preconditions(&before), operations].concat();
        let mut patch = Self { object, before, after: Value::Null, operations };
        patch.after = patch.send(connection, "&dryRun=All").await.map_err(FixError::DryRun)?;
        Ok(patch)
    }

    /// Patches the object, and reads it back.
    ///
    /// A patch without an answer may have been taken, so the object decides. To send it again is safe, since its
    /// preconditions let only one copy in.
    pub async fn apply(&self, connection: &Connection) -> Result<(), FixError> {
        let (mut retry, mut is_in_doubt) = (Retry::briefly(), false);
        while let Err(error) = self.send(connection, "").await {
            is_in_doubt |= error.is_passing();
            if !is_in_doubt {
                return Err(FixError::Refused(error));
            }
            if self.read_back(connection).await?.is_some_and(|stored| self.first_difference(&stored).is_none()) {
                return Ok(());
            }
            if !error.is_passing() || !retry.wait(None).await {
                return Err(FixError::Unanswered(error));
            }
        }
        let stored = self.read_back(connection).await?.ok_or(FixError::DeletedAfterPatch)?;
        self.first_difference(&stored).map_or(Ok(()), |path| Err(FixError::Reverted(path.into())))
    }

    async fn send(&self, connection: &Connection, more_query: &str) -> Result<Value, Error> {
        let path = format!("{}?fieldManager=berth{more_query}", path_of(&self.object));
        let answer = connection.write(Method::PATCH, &path, &json!(self.operations)).await?;
        if !answer.status.is_success() {
            return Err(connection.refused(&format!("patch {}", self.object), &answer));
        }
        Ok(answer.body)
    }

    async fn read_back(&self, connection: &Connection) -> Result<Option<Value>, FixError> {
        let path = path_of(&self.object);
        persist(|| connection.read(&path)).await.map_err(FixError::Unverified)
    }

    /// A path that the patch changes, and at which the object is not as the dry run showed.
    fn first_difference(&self, stored: &Value) -> Option<&str> {
        let changes = self.operations.iter().filter(|operation| !matches!(operation, PatchOperation::Test(_)));
        changes.map(|change| change.path().as_str()).find(|path| stored.pointer(path) != self.after.pointer(path))
    }
}

/// Tests that an object is still as it was read. The generation, where there is one, does not move with the status.
fn preconditions(object: &Value) -> Vec<PatchOperation> {
    let version = if object["metadata"]["generation"].is_null() { "resourceVersion" } else { "generation" };
    let test = |key: &str| {
        let path = PointerBuf::from_tokens(["metadata", key]);
        PatchOperation::Test(TestOperation { path, value: object["metadata"][key].clone() })
    };
    vec![test("uid"), test(version)]
}

/// An object without what the API server and controllers keep changing.
pub fn without_bookkeeping(object: &Value) -> Value {
    let mut object = object.clone();
    let fields =
        ["status", "metadata.managedFields", "metadata.resourceVersion", "metadata.generation"].map(Field::new);
    let removals: Vec<_> =
        fields.into_iter().chain([Field::annotation(annotation::REVISION)]).map(Edit::Remove).collect();
    // Removing what is there cannot fail.
    let _ = Edit::apply_all(&removals, &mut object);
    object
}

/// The JSON Patch from one value to another. It fails unless all that it replaces or removes is still as in `from`.
pub(super) fn guarded_diff(from: &Value, to: &Value) -> Vec<PatchOperation> {
    let (mut current, mut patch) = (from.clone(), Vec::new());
    for operation in json_patch::diff(from, to).0 {
        if let Some(value) = current.pointer(operation.path().as_str()) {
            patch.push(PatchOperation::Test(TestOperation { path: operation.path().to_buf(), value: value.clone() }));
        }
        // An operation of a diff fits the value that it was made from.
        let _ = json_patch::patch(&mut current, std::slice::from_ref(&operation));
        patch.push(operation);
    }
    patch
}
