//! The file that takes a fix of a cluster back. Every later release must read it.

use std::{
    fs::{self, OpenOptions},
    io::Write,
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use berth_engine::words::count;
use berth_kube::{Connection, guarded_diff, path_of};
use berth_model::{Kind, Name, ObjectRef};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    Fix,
    cluster::{Step, essence, preconditions},
};
use crate::{Outcome, cluster_flags::ClusterFlags, output};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct UndoFile {
    undo_version: u32,
    objects: Vec<Record>,
}

#[derive(Serialize, Deserialize)]
struct Record {
    kind: Kind,
    namespace: Name,
    name: Name,
    uid: Value,
    /// A JSON Patch that first tests each value that it restores.
    patch: Vec<Value>,
}

/// Writes a new file, and never over an earlier one.
pub(super) fn save(path: Option<PathBuf>, steps: &[Step]) -> Result<PathBuf> {
    let path = path
        .unwrap_or_else(|| jiff::Timestamp::now().strftime("berth-undo-%Y%m%dT%H%M%S%.3fZ.json").to_string().into());
    let record = |step: &Step| {
        let ObjectRef { kind, namespace, name } = step.object.clone();
        Record {
            kind,
            namespace,
            name,
            uid: step.before["metadata"]["uid"].clone(),
            patch: guarded_diff(&essence(&step.after), &essence(&step.before)),
        }
    };
    let write = || {
        let mut file = OpenOptions::new().write(true).create_new(true).mode(0o600).open(&path)?;
        serde_json::to_writer_pretty(
            &mut file,
            &UndoFile { undo_version: VERSION, objects: steps.iter().map(record).collect() },
        )?;
        writeln!(file).and_then(|()| file.sync_all())
    };
    write().with_context(|| format!("nothing was changed, since {} cannot be written", path.display()))?;
    Ok(path)
}

pub(super) async fn run(flags: &Fix, path: &Path, target: &ClusterFlags) -> Result<Outcome> {
    let read = || anyhow::Ok(serde_json::from_slice::<UndoFile>(&fs::read(path)?)?);
    let file = read().with_context(|| format!("cannot use {} to undo a fix", path.display()))?;
    ensure!(file.undo_version <= VERSION, "{} is from a later version of berth", path.display());
    let connection = Connection::open(&target.target()).await?;
    let (mut steps, mut outcome) = (Vec::new(), Outcome::AllIsWell);
    let mut fail = |object: &ObjectRef, error: anyhow::Error| {
        output::error(&format!("{object} is not restored: {error:#}"));
        outcome = Outcome::NoAnswer;
    };
    for Record { kind, namespace, name, uid, patch } in file.objects {
        let object = ObjectRef { kind, namespace, name };
        let rehearse = async {
            let before = connection.read(&path_of(&object)).await?.filter(|stored| stored["metadata"]["uid"] == uid);
            let before = before.context("this cluster does not hold the object that was fixed")?;
            // A JSON Patch cannot test that a key is absent.
            let is_key = |path: &&str| {
                path.rsplit_once('/').and_then(|(parent, _)| before.pointer(parent)).is_some_and(Value::is_object)
            };
            let added = patch
                .iter()
                .filter(|operation| operation["op"] == "add")
                .filter_map(|operation| operation["path"].as_str());
            ensure!(
                added.filter(is_key).all(|path| before.pointer(path).is_none()),
                "it is no longer as the fix left it"
            );
            let patch = [preconditions(&before), patch].concat();
            Step::rehearse(&connection, object.clone(), patch, before)
                .await
                .context("it is no longer as the fix left it")
        };
        match rehearse.await {
            Ok(step) => steps.push(step),
            Err(error) => fail(&object, error),
        }
    }
    steps.iter().try_for_each(Step::show)?;
    if !flags.diff && !steps.is_empty() {
        let question = format!("Restore {} in {}?", count(steps.len(), "object"), connection.description());
        ensure!(output::confirm(&question, flags.yes)?, "nothing was changed");
        for step in &steps {
            step.take(&connection).await.unwrap_or_else(|error| fail(&step.object, error));
        }
    }
    Ok(outcome)
}
