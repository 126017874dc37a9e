//! The custom workloads that the configuration declares. The doc comments of [`Declaration`] become its schema.

use std::sync::OnceLock;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Kinds are the vocabulary of a whole process: an owner reference must be understood without a cluster at hand.
static DECLARATIONS: OnceLock<Vec<Declaration>> = OnceLock::new();

/// A custom kind that makes pods from a template, directly or through ReplicaSets.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase", expecting = "a map")]
#[schemars(rename = "Workload")]
pub struct Declaration {
    /// Its group and version, such as example.com/v1.
    pub api_version: String,
    /// Its kind, such as Worker.
    pub kind: String,
    /// Its name in the API's paths, if that is not the kind in lower case with an s.
    #[serde(default)]
    pub plural: String,
    /// The field that holds its pod template.
    #[serde(default = "usual_template")]
    pub template: String,
    /// The field that holds its number of replicas.
    #[serde(default = "usual_replicas")]
    pub replicas: String,
}

fn usual_template() -> String {
    "spec.template".into()
}

fn usual_replicas() -> String {
    "spec.replicas".into()
}

/// One of the declared kinds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DeclaredKind(&'static Declaration);

impl DeclaredKind {
    /// Makes these kinds known. Only the first call counts, and it must come before anything is read.
    pub fn declare(declarations: &[Declaration]) {
        let mut declarations = declarations.to_vec();
        for declaration in declarations.iter_mut().filter(|declaration| declaration.plural.is_empty()) {
            declaration.plural = format!("{}s", declaration.kind.to_lowercase());
        }
        DECLARATIONS.get_or_init(|| declarations);
    }

    pub(crate) fn all() -> impl Iterator<Item = Self> + Clone {
        DECLARATIONS.get().into_iter().flatten().map(Self)
    }

    /// What the configuration says of it.
    pub fn declaration(self) -> &'static Declaration {
        self.0
    }
}
