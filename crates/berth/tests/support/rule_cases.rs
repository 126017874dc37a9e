//! The files in `tests/rules`.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use super::{Run, berth, repository};

pub struct RuleCase {
    pub name: String,
    pub rule: String,
    pub text: String,
    /// A copy, for fixes to change.
    pub path: PathBuf,
    _folder: tempfile::TempDir,
}

impl RuleCase {
    pub fn all() -> Vec<Self> {
        let paths =
            fs::read_dir(repository().join("crates/berth/tests/rules")).unwrap().map(|entry| entry.unwrap().path());
        let names = paths.filter(|path| path.extension().unwrap() == "yaml");
        let mut names: Vec<_> = names.map(|path| path.file_stem().unwrap().to_string_lossy().into_owned()).collect();
        names.sort();
        names.iter().map(|name| Self::named(name)).collect()
    }

    pub fn named(name: &str) -> Self {
        let text = fs::read_to_string(repository().join(format!("crates/berth/tests/rules/{name}.yaml"))).unwrap();
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("case.yaml");
        fs::write(&path, &text).unwrap();
        Self { name: name.into(), rule: name.split('.').next().unwrap().into(), text, path, _folder: folder }
    }

    /// Runs a command on the copy, with the case's rule.
    pub fn run(&self, arguments: &[&str]) -> Run {
        berth(&[arguments, &["--rule", &self.rule, "-f", &self.path.to_string_lossy()]].concat())
    }

    pub fn findings(&self) -> Vec<Value> {
        serde_json::from_value(self.run(&["check", "-o", "json"]).json()["findings"].take()).unwrap()
    }

    pub fn has_fixes(&self) -> bool {
        self.findings().iter().any(|finding| !finding["fix"].is_null())
    }

    /// The objects in the copy, with only the fields that berth reads.
    pub fn objects(&self) -> Vec<Value> {
        serde_json::from_value(berth(&["snapshot", "-f", &self.path.to_string_lossy()]).json()["items"].take()).unwrap()
    }
}
