//! Shows patches of a cluster to the user, and asks for consent.

use anyhow::{Result, ensure};
use berth_answer::words::count;
use berth_kube::Connection;
use berth_kube::fix::{ObjectPatch, without_bookkeeping};
use serde_json::Value;

use crate::output;
use crate::render::diff;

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

/// What the user has said beforehand.
#[derive(Clone, Copy)]
pub(super) struct Review {
    pub only_show: bool,
    pub has_consent: bool,
}

impl Review {
    /// Whether the patches are to be made. `verb` opens the question.
    pub fn approves(self, verb: &str, patches: &[ObjectPatch], connection: &Connection) -> Result<bool> {
        patches.iter().try_for_each(show)?;
        if self.only_show || patches.is_empty() {
            return Ok(false);
        }
        let question = format!("{verb} {} in {}?", count(patches.len(), "object"), connection.description());
        ensure!(output::confirm(&question, self.has_consent)?, "nothing was changed");
        Ok(true)
    }
}

fn show(patch: &ObjectPatch) -> Result<()> {
    let ObjectPatch { object, before, after, .. } = patch;
    output::plain(&diff::unified(&object.to_string(), &as_yaml(before)?, &as_yaml(after)?))?;
    if object.kind.rolls() && before["spec"]["template"] != after["spec"]["template"] {
        output::warning(&format!("{object}: its pod template changes, which starts a rollout"));
    }
    let has_mark = |key: &str| ["labels", "annotations"].iter().any(|map| before["metadata"][map].get(key).is_some());
    if let Some((_, outcome)) = KEEPERS.iter().find(|(key, _)| has_mark(key)) {
        output::warning(&format!("{object}: {outcome}"));
    }
    Ok(())
}

fn as_yaml(object: &Value) -> Result<String> {
    let mut text = Vec::new();
    berth_manifest::write_yaml(&mut text, &without_bookkeeping(object))?;
    Ok(String::from_utf8(text)?)
}

pub(super) fn report_success(patch: &ObjectPatch) -> Result<()> {
    output::plain(&format!("{} patched and verified\n", patch.object))
}
