//! Runs the built program as a user would.
#![allow(dead_code, reason = "each test program uses its own part")]

pub mod autoscalers;
pub mod defects;
pub mod folders;
pub mod mock_cluster;
pub mod objects;
pub mod planned;
pub mod rule_cases;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use berth_lab::{Server, Trial};
use serde_json::Value;

/// Every reason and whole-pod rejection of the default scheduler that a pod can be given, or a part unique to it.
pub const SCHEDULER_REASONS: &[&str] = &[
    "were unschedulable",
    "had untolerated taint(s)",
    "didn't match Pod's node affinity/selector",
    "didn't satisfy plugin(s) [NodeAffinity]",
    "didn't have free ports",
    "Too many pods",
    "Insufficient cpu",
    "Insufficient memory",
    "Insufficient ephemeral-storage",
    "Insufficient example.com/gpu",
    "Insufficient hugepages-2Mi",
    "ReadWriteOncePod access mode already in-use",
    "had no available disk",
    "exceed max volume count",
    "didn't match PersistentVolume's node affinity",
    "didn't find available persistent volumes to bind",
    "did not have enough free storage",
    "pvc(s) bound to non-existent pv(s)",
    "had no available volume zone",
    "topology spread constraints,",
    "(missing required label)",
    "didn't match pod affinity rules",
    "didn't match pod anti-affinity rules",
    "didn't satisfy existing pods anti-affinity rules",
    "pod affinity terms conflict",
    "unbound immediate PersistentVolumeClaims",
    ": persistentvolumeclaim \"claim",
    ": persistentvolume \"",
    "is being deleted",
    "bound to non-existent persistentvolume",
    "waiting for ephemeral volume controller",
    "(pod is not owner)",
    "non-empty scheduling gates",
];

/// The same for device claims.
pub const DEVICE_REASONS: &[&str] = &[
    "cannot allocate all claims",
    "resourceclaim not available on the node",
    "device class unknown does not exist",
    "CEL runtime error: no such key",
    "exceeds the claim limit",
    "is currently being updated",
];

pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}\n{}\n{}", self.stdout, self.stderr))
    }
}

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// The program, in the repository's root, with no way to find the machine's own kubeconfig or proxy.
pub fn command() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_berth"));
    command.current_dir(repository()).env_clear().env("KUBECONFIG", "/nonexistent/kubeconfig");
    command
}

pub fn run(command: &mut Command, stdin: &str) -> Run {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A run that fails early does not read its input.
    let _ = child.stdin.take().unwrap().write_all(stdin.as_bytes());
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

pub fn berth(arguments: &[impl AsRef<OsStr>]) -> Run {
    run(command().args(arguments), "")
}

/// Runs berth with `input` as its last `-f`.
pub fn berth_on(input: &str, arguments: &[&str]) -> Run {
    run(command().args(arguments).args(["-f", "-"]), input)
}

/// Where berth differs from the real scheduler: on the stored pods, on a snapshot of them, and on their manifests.
pub fn differences(trial: &Trial) -> Vec<String> {
    let stored = Trial::list(&trial.stored);
    let snapshot = berth_on(&stored, &["snapshot", "--kubernetes-version", &trial.version]).stdout;
    let written = format!("{stored}\n{}", Trial::list(&trial.written));
    let forms = [("stored", &stored), ("snapshot", &snapshot), ("as written", &written)];
    let per_form = forms.into_iter().map(|(form, input)| {
        // A snapshot has the version in it.
        let version = if form == "snapshot" { vec![] } else { vec!["--kubernetes-version", &trial.version] };
        let differences = trial.differences(&berth_on(input, &[vec!["why", "-o", "json"], version].concat()).json());
        differences.into_iter().map(|difference| format!("{form}, {difference}")).collect::<Vec<_>>()
    });
    // A fault in the model shows in all three; once is enough.
    per_form.into_iter().find(|differences| !differences.is_empty()).unwrap_or_default()
}

/// How many of the trials' pods were given each of some reasons.
pub fn reasons_reached<'a>(
    reasons: &[&'static str],
    trials: impl IntoIterator<Item = &'a Trial>,
) -> BTreeMap<&'static str, usize> {
    let rulings = trials.into_iter().flat_map(|trial| trial.rulings.values());
    let messages: Vec<_> = rulings.filter_map(|ruling| ruling.message.as_ref()).collect();
    let count = |reason: &str| messages.iter().filter(|message| message.contains(reason)).count();
    reasons.iter().map(|reason| (*reason, count(reason))).collect()
}

/// Runs berth with a mock as its API server.
pub fn berth_against(server: &Server, arguments: &[&str]) -> Run {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, mock_cluster::kubeconfig(&[("mock", mock_cluster::url_of(server))])).unwrap();
    berth(&[arguments, &["--kubeconfig", file.path().to_str().unwrap()]].concat())
}

/// A recorded case: its dump, and what the real control plane did.
pub struct Case {
    pub name: String,
    pub dump: String,
    pub expected: Value,
}

impl Case {
    /// The arguments that ask about the workload, the nodes or the group of a case of `lifecycle`.
    pub fn question(&self) -> Vec<String> {
        let words = |value: &Value| value.as_str().unwrap().to_owned();
        if let Some(workload) = self.expected["workload"].as_str() {
            let [kind, namespace, name] = workload.split('/').collect::<Vec<_>>()[..] else { panic!("{workload}") };
            return vec!["why".into(), format!("-n={namespace}"), format!("{kind}/{name}")];
        }
        match self.expected["nodes"].as_array() {
            Some(nodes) => ["plan".into(), "drain".into()].into_iter().chain(nodes.iter().map(words)).collect(),
            None => vec!["plan".into(), "upgrade".into(), words(&self.expected["group"])],
        }
    }
}

/// The recorded cases of one command.
pub fn cases(command: &str) -> Vec<Case> {
    let root = format!("crates/berth/tests/cases/{command}");
    let names =
        fs::read_dir(repository().join(&root)).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let read = |name: String| {
        let expected = fs::read(repository().join(format!("{root}/{name}/expected.json"))).unwrap();
        Case {
            dump: format!("{root}/{name}/cluster.json.gz"),
            expected: serde_json::from_slice(&expected).unwrap(),
            name,
        }
    };
    let mut cases: Vec<_> = names.map(read).collect();
    cases.sort_by(|a, b| a.name.cmp(&b.name));
    assert!(!cases.is_empty());
    cases
}
