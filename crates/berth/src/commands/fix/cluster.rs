//! Makes fixes in a cluster: dry run, diff, consent, undo file, patch, and a second look.

use anyhow::{Context, Result, bail, ensure};
use berth_engine::{remedy, words::count};
use berth_kube::{Connection, guarded_diff, path_of};
use berth_model::{Change, Cluster, Edit, Field, Kind, Object, ObjectRef};
use berth_rules::Finding;
use indexmap::IndexMap;
use serde_json::{Value, json};

use super::{Fix, Leftovers, Repair, fixes, undo};
use crate::{cluster_flags::ClusterFlags, output, render::diff};

/// Marks of the tools that would put their own version back, by label or annotation.
const KEEPERS: [(&str, &str); 6] = [
    ("kustomize.toolkit.fluxcd.io/name", "Flux will undo this; change its source"),
    ("helm.toolkit.fluxcd.io/name", "Flux will undo this; change its chart or values"),
    ("argocd.argoproj.io/tracking-id", "Argo CD will undo this; change its source"),
    ("argocd.argoproj.io/instance", "Argo CD will undo this; change its source"),
    ("objectset.rio.cattle.io/id", "Fleet or Rancher will undo this; change its source"),
    (
        "meta.helm.sh/release-name",
        "the next `helm upgrade` will undo this if the chart sets the field; change the chart too",
    ),
];

/// One object's patch, after its dry run.
pub(super) struct Step {
    pub object: ObjectRef,
    pub patch: Vec<Value>,
    /// The object as it is, and as the API server says that it will be.
    pub before: Value,
    pub after: Value,
}

pub(super) async fn run<'a>(
    flags: &Fix,
    repairs: &'a [Repair<'a>],
    cluster: &Cluster,
    target: &ClusterFlags,
) -> Result<Leftovers<'a>> {
    let connection = Connection::open(&target.target()).await?;
    let mut leftovers = Leftovers::default();
    let mut wanted: IndexMap<&ObjectRef, (Vec<Edit>, Vec<&Finding>)> = IndexMap::new();
    for (finding, fix, _) in fixes(repairs) {
        if let Some(reason) = hindrance(&connection, cluster, finding, fix).await {
            leftovers.decline(finding, &reason);
            continue;
        }
        for change in &fix.changes {
            let Change::Patch(object, edits) = change else { continue };
            let (all_edits, findings) = wanted.entry(object).or_default();
            all_edits.extend(edits.iter().cloned());
            findings.push(finding);
        }
    }
    let mut steps = Vec::new();
    for (object, (edits, findings)) in &wanted {
        match rehearse(&connection, cluster, object, edits).await {
            Ok(step) => steps.push(step),
            Err(error) => fail(&mut leftovers, findings, &error),
        }
    }
    steps.iter().try_for_each(Step::show)?;
    if flags.diff || steps.is_empty() {
        return Ok(leftovers);
    }
    let question = format!("Change {} in {}?", count(steps.len(), "object"), connection.description());
    ensure!(output::confirm(&question, flags.yes)?, "nothing was changed");
    let saved = undo::save(flags.undo_file.clone(), &steps)?;
    output::note(&format!("to take this back: {}", target.command(&["fix", "--undo", &saved.to_string_lossy()])));
    for step in &steps {
        if let Err(error) = step.take(&connection).await {
            fail(&mut leftovers, &wanted[&step.object].1, &error);
        }
    }
    Ok(leftovers)
}

fn fail<'a>(leftovers: &mut Leftovers<'a>, findings: &[&'a Finding], error: &anyhow::Error) {
    leftovers.has_failed = true;
    findings.iter().for_each(|finding| leftovers.decline(finding, &format!("{error:#}")));
}

/// Why a fix cannot be made as a patch, with what to do instead.
async fn hindrance(
    connection: &Connection,
    cluster: &Cluster,
    finding: &Finding,
    fix: &berth_rules::Fix,
) -> Option<String> {
    if let Some((object, field)) =
        fix.changes.iter().find_map(|change| Some((change.object(), change.immutable_field()?)))
    {
        let steps: Vec<_> = fix.changes.iter().flat_map(|change| remedy::commands(cluster, change)).collect();
        let steps = if fix.secrets.is_empty() {
            steps.join("\n  ")
        } else {
            "save it to a file, run `berth fix --unsafe -f` on that, and recreate it".into()
        };
        return Some(format!(
            "{field} of {object} is immutable, and berth deletes nothing. To {}:\n  {steps}",
            fix.summary
        ));
    }
    for (name, command) in &fix.secrets {
        match connection.read(&format!("/api/v1/namespaces/{}/secrets/{name}", finding.at.object.namespace)).await {
            Ok(Some(_)) => {}
            Ok(None) => {
                return Some(format!("it needs Secret {name} first. Where its certificates are, run:\n  {command}"));
            }
            Err(error) => return Some(error.to_string()),
        }
    }
    None
}

async fn rehearse(connection: &Connection, cluster: &Cluster, object: &ObjectRef, edits: &[Edit]) -> Result<Step> {
    let before = connection.read(&path_of(object)).await?.context("it no longer exists")?;
    let current = Object::decode(object.kind, object.kind.api_version(), before.to_string().as_bytes())?;
    let judged = cluster.object(object.kind, &object.namespace, &object.name);
    ensure!(essence(&json!(current)) == essence(&json!(judged)), "it has just been changed; run this again");
    let mut edited = essence(&before);
    Edit::apply_all(edits, &mut edited)?;
    let patch = [preconditions(&before), guarded_diff(&essence(&before), &edited)].concat();
    Step::rehearse(connection, object.clone(), patch, before).await
}

/// Tests that an object is still as it was read. The generation, where there is one, does not move with the status.
pub(super) fn preconditions(object: &Value) -> Vec<Value> {
    let version = if object["metadata"]["generation"].is_null() { "resourceVersion" } else { "generation" };
    ["uid", version]
        .map(|key| json!({"op": "test", "path": format!("/metadata/{key}"), "value": object["metadata"][key]}))
        .into()
}

/// An object without what the API server and controllers keep changing.
pub(super) fn essence(object: &Value) -> Value {
    let mut object = object.clone();
    let noise = ["status", "metadata.managedFields", "metadata.resourceVersion", "metadata.generation"].map(Field::new);
    let noise = noise.into_iter().chain([Field::annotation(berth_model::api::annotation::REVISION)]);
    // Removing what is there cannot fail.
    let _ = Edit::apply_all(&noise.map(Edit::Remove).collect::<Vec<_>>(), &mut object);
    object
}

impl Step {
    pub async fn rehearse(
        connection: &Connection,
        object: ObjectRef,
        patch: Vec<Value>,
        before: Value,
    ) -> Result<Self> {
        let after = connection.patch(&object, &json!(patch), true).await.context("the dry run failed")?;
        Ok(Self { object, patch, before, after })
    }

    pub fn show(&self) -> Result<()> {
        let as_yaml = |object: &Value| {
            let mut text = Vec::new();
            berth_manifest::write_yaml(&mut text, &essence(object))?;
            anyhow::Ok(String::from_utf8(text)?)
        };
        output::plain(&diff::unified(&self.object.to_string(), &as_yaml(&self.before)?, &as_yaml(&self.after)?))?;
        let rolls = matches!(self.object.kind, Kind::Deployment | Kind::StatefulSet | Kind::DaemonSet);
        if rolls && self.before["spec"]["template"] != self.after["spec"]["template"] {
            output::warning(&format!("{}: its pod template changes, which starts a rollout", self.object));
        }
        let has_mark =
            |key: &str| ["labels", "annotations"].iter().any(|map| self.before["metadata"][map].get(key).is_some());
        if let Some((_, outcome)) = KEEPERS.iter().find(|(key, _)| has_mark(key)) {
            output::warning(&format!("{}: {outcome}", self.object));
        }
        Ok(())
    }

    /// Patches the object, and reads it back.
    pub async fn take(&self, connection: &Connection) -> Result<()> {
        let patched = connection.patch(&self.object, &json!(self.patch), false).await;
        patched.context("it may have been changed since the dry run")?;
        let stored = connection.read(&path_of(&self.object)).await?.context("it was deleted right after the patch")?;
        let touched = self
            .patch
            .iter()
            .filter(|operation| operation["op"] != "test")
            .filter_map(|operation| operation["path"].as_str());
        if let Some(path) = { touched }.find(|path| stored.pointer(path) != self.after.pointer(path)) {
            bail!("something has already changed {path} again");
        }
        output::plain(&format!("{} patched and verified\n", self.object))
    }
}
