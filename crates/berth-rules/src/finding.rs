//! One fault.

use std::fmt;
use std::str::FromStr;

use berth_engine::owner::{Owner, manager_of};
use berth_model::{Change, Cluster, Edit, Field, Name, ObjectRef, OwnerRef};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Worth knowing.
    Note,
    /// It can do harm, and may be meant.
    Warning,
    /// It keeps a pod from running, fails an upgrade, or undoes a change.
    Error,
}

/// A fault, on the object that its author edits.
#[derive(Clone, Debug)]
pub struct Finding {
    /// The rule's id.
    pub rule: &'static str,
    /// How much it matters.
    pub severity: Severity,
    /// The object. For what an operator makes, this is the custom resource, which `at` cannot be.
    pub object: OwnerRef,
    /// What is wrong, in one sentence without a full stop.
    pub message: String,
    /// The field at fault.
    pub at: Label,
    /// The fields that it disagrees with.
    pub related: Vec<Label>,
    /// What will come of it.
    pub consequence: String,
    /// What to do about it.
    pub help: String,
    /// The separate faults that it stands for, in words that stay the same while each lasts.
    pub subjects: Vec<String>,
    /// What `berth fix` can do about it.
    pub fix: Option<Fix>,
    /// Findings, by rule and object, that would explain this one.
    pub(crate) causes: Vec<(&'static str, ObjectRef)>,
}

/// A remark on a field.
#[derive(Clone, Debug)]
pub struct Label {
    /// The object.
    pub object: ObjectRef,
    /// The field, which need not be set.
    pub field: Field,
    /// The remark.
    pub text: String,
}

/// Changes that together remove a finding.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix {
    /// What it does, as an instruction.
    pub summary: String,
    /// Whether the objects go on behaving as they do now.
    pub is_safe: bool,
    /// The changes.
    pub changes: Vec<Change>,
    /// The Secrets that the object needs afterwards, each with the command that creates it.
    pub secrets: Vec<(Name, String)>,
}

impl Severity {
    /// The word for it in output and in flags.
    pub fn name(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Severity {
    type Err = &'static str;

    fn from_str(word: &str) -> Result<Self, Self::Err> {
        [Self::Note, Self::Warning, Self::Error].into_iter().find(|known| known.name() == word).ok_or("not a severity")
    }
}

impl Label {
    pub(crate) fn new(object: &ObjectRef, field: Field, text: impl Into<String>) -> Self {
        Self { object: object.clone(), field, text: text.into() }
    }
}

impl Finding {
    pub(crate) fn new(severity: Severity, at: Label, message: impl Into<String>) -> Self {
        Self {
            rule: "",
            severity,
            object: at.object.clone().into(),
            message: message.into(),
            at,
            related: vec![],
            consequence: String::new(),
            help: String::new(),
            subjects: vec![],
            fix: None,
            causes: vec![],
        }
    }

    pub(crate) fn consequence(self, consequence: impl Into<String>) -> Self {
        Self { consequence: consequence.into(), ..self }
    }

    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        Self { help: help.into(), ..self }
    }

    pub(crate) fn related(self, related: impl IntoIterator<Item = Label>) -> Self {
        Self { related: related.into_iter().collect(), ..self }
    }

    pub(crate) fn subjects(self, subjects: impl IntoIterator<Item = impl ToString>) -> Self {
        Self { subjects: subjects.into_iter().map(|subject| subject.to_string()).collect(), ..self }
    }

    pub(crate) fn fix(self, fix: impl Into<Option<Fix>>) -> Self {
        Self { fix: fix.into(), ..self }
    }

    /// An edit to what an operator makes would be undone, and so is not offered.
    pub(crate) fn leave_to_manager(&mut self, cluster: &Cluster) {
        let manager = match cluster.workload(&self.at.object) {
            Some(workload) => Owner::of_workload(workload).manager,
            None => manager_of(cluster, &self.at.object),
        };
        let is_empty = |change: &Change| matches!(change, Change::Patch(_, edits) if edits.is_empty());
        let is_of_controller = self.object != self.at.object.clone().into();
        self.fix.take_if(|fix| manager.is_some() || is_of_controller || fix.changes.iter().all(is_empty));
        if let Some(OwnerRef { kind, name, .. }) = manager
            && !is_of_controller
        {
            self.help = format!("{}. {kind} {name} decides this, so an edit here would not last", self.help);
        }
    }
}

impl Fix {
    /// A fix of one object. It is unsafe until declared safe.
    pub(crate) fn new(summary: impl Into<String>, object: &ObjectRef, edits: Vec<Edit>) -> Self {
        Self {
            summary: summary.into(),
            is_safe: false,
            changes: vec![Change::Patch(object.clone(), edits)],
            secrets: vec![],
        }
    }

    pub(crate) fn safe(self) -> Self {
        Self { is_safe: true, ..self }
    }
}
