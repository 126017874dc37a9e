use std::path::Path;

use berth_answer::remedy::shell;
use berth_answer::words::list;
use berth_model::digest::HostFiles;
use berth_model::{Edit, Field, Name};
use itertools::Itertools;
use serde_json::{Value, json};

use crate::context::Context;
use crate::owner::CheckedOwner;
use crate::{Finding, Fix, Severity};

rule! {
    /// A workload that reads its own certificate or key from a `hostPath` volume.
    ///
    /// The scheduler does not know which nodes have the files. The pod fails on a node that lacks them, and every new
    /// node lacks them. Also, any other pod on the node can read the key if that pod may mount a `hostPath`. The
    /// finding is a warning.
    ///
    /// The rule reports a `hostPath` volume in these cases:
    ///
    /// - Its path is a certificate or key file, such as `/opt/web/tls.key`.
    /// - Its path or its mount path has a name such as `certs`, `tls` or `ssl`.
    /// - A container's command, arguments or environment name a certificate or key file in the volume.
    ///
    /// The rule does not report the system's trust store, the node's own credentials, DaemonSets or static pods.
    ///
    /// ## Fix
    ///
    /// With `--unsafe`, berth replaces the volume with a Secret volume. The files keep their names, so the application
    /// finds them at the same paths.
    ///
    /// berth never reads the files. It prints a `kubectl create secret` command, which you run on a node that has them.
    /// On a cluster, berth declines the fix until that Secret exists.
    ///
    /// There is no fix if the folder seems to hold other files or subfolders, or if the volume's type is
    /// `DirectoryOrCreate` or `FileOrCreate`.
    "host-path-certificates", needs_one_object: true
}

const FOLDER_WORDS: [&str; 8] = ["cert", "certs", "certificate", "certificates", "letsencrypt", "pki", "ssl", "tls"];
/// These hold the authorities that the system trusts.
const TRUST_STORES: [&str; 9] = [
    "/etc/ca-certificates",
    "/etc/pki",
    "/etc/pki/ca-trust",
    "/etc/pki/tls",
    "/etc/pki/tls/certs",
    "/etc/ssl",
    "/etc/ssl/certs",
    "/usr/local/share/ca-certificates",
    "/usr/share/ca-certificates",
];
const TRUST_BUNDLES: [&str; 5] =
    ["ca-bundle", "ca-certificates", "ca-trust", "/etc/ssl/cert.pem", "/etc/pki/tls/cert.pem"];
/// What is under these belongs to the node or to the control plane.
const NODE_FOLDERS: [&str; 10] = [
    "/etc/containerd",
    "/etc/docker",
    "/etc/etcd",
    "/etc/kubernetes",
    "/etc/pki/entitlement",
    "/etc/ssl/etcd",
    "/srv/kubernetes",
    "/var/lib/kubelet",
    "/var/lib/minikube",
    "/var/lib/rancher",
];

/// A hostPath volume with certificates.
struct Held<'a> {
    /// Within the pod spec.
    field: Field,
    path: &'a str,
    usage: &'a HostFiles,
}

fn check(context: &Context<'_>) -> Vec<Finding> {
    context.owners.iter().filter(|owner| !owner.pod.is_node_agent()).filter_map(finding).collect()
}

fn finding(owner: &CheckedOwner) -> Option<Finding> {
    let usages = HostFiles::of(owner.metadata());
    let held = usages.iter().filter_map(|usage| {
        let (index, volume) = owner.spec().volumes.iter().find_position(|volume| volume.name == usage.volume)?;
        let path = volume.host_path.as_ref()?.path.trim_end_matches('/');
        Some(Held { field: Field::new("volumes").item(index), path, usage }).filter(Held::has_own_certificates)
    });
    let held = held.collect_vec();
    let mut labels =
        held.iter().map(|held| owner.label(&held.field.at("hostPath.path"), "only on nodes where someone put it"));
    let message = format!("it reads certificates from {} on its node", list(held.iter().map(|held| held.path)));
    let (finding, fix) = (owner.finding(Severity::Warning, labels.next()?, message), move_to_secrets(owner, &held));
    let help = match &fix {
        Some(fix) => format!(
            "mount a Secret instead: {}",
            fix.secrets.iter().map(|(_, command)| format!("`{command}`")).join(", ")
        ),
        None => "move the certificates out of that folder into a Secret, and mount that".into(),
    };
    let finding = finding.related(labels).subjects(held.iter().map(|held| held.path));
    Some(
        finding
            .consequence("the scheduler may choose a node without the files, as every new node is")
            .help(help)
            .fix(fix),
    )
}

impl Held<'_> {
    fn is_file(&self) -> bool {
        HostFiles::is_certificate(self.path)
    }

    fn is_named_for_certificates(&self) -> bool {
        // The last word of a folder's name says what it holds: web-certs does, and cert-manager does not. Further up,
        // only a whole name does, since proxy-tls/logs holds none.
        let says_so = |path: &str| {
            let last_word = path.trim_end_matches('/').rsplit(['/', '-', '_', '.']).next();
            path.split('/').chain(last_word).any(|word| FOLDER_WORDS.contains(&word))
        };
        let is_own_mount = |path: &String| says_so(path) && !TRUST_STORES.contains(&path.trim_end_matches('/'));
        says_so(self.path) || self.usage.mount_paths.iter().any(is_own_mount)
    }

    /// The certificate files on the node, each with its name in the volume.
    fn files(&self) -> Vec<(String, &str)> {
        match self.path.rsplit('/').next() {
            Some(name) if self.is_file() => vec![(self.path.into(), name)],
            _ => self.usage.files.iter().map(|name| (format!("{}/{name}", self.path), name.as_str())).collect(),
        }
    }

    fn has_own_certificates(&self) -> bool {
        let is_own = |path: &str| {
            !NODE_FOLDERS.iter().any(|folder| Path::new(path).starts_with(folder))
                && !TRUST_BUNDLES.iter().any(|bundle| path.contains(bundle))
        };
        let files = self.files();
        match () {
            () if TRUST_STORES.contains(&self.path) => files.iter().any(|(path, _)| is_key(path)),
            () if files.is_empty() => self.is_named_for_certificates() && is_own(self.path),
            () => files.iter().any(|(path, _)| is_own(path)),
        }
    }
}

fn is_key(path: &str) -> bool {
    path.rsplit('/').next().is_some_and(|name| name.split(['-', '_', '.']).any(|word| word.ends_with("key")))
}

/// `None` if a folder seems to hold more than certificates, since the pod would lose the rest.
fn move_to_secrets(owner: &CheckedOwner, held: &[Held<'_>]) -> Option<Fix> {
    let is_whole =
        |held: &Held<'_>| held.is_file() || (held.is_named_for_certificates() && !TRUST_STORES.contains(&held.path));
    // certbot keeps folders and links, which a Secret cannot hold.
    let is_flat = |held: &Held<'_>| held.is_file() || !held.path.contains("letsencrypt");
    if !held.iter().all(|held| is_whole(held) && is_flat(held) && !held.usage.needs_a_disk) {
        return None;
    }
    let namespace = owner.object.namespace.as_str();
    let create = |sort: &str, name: &str, flags: &[String]| {
        shell(
            ["kubectl", "-n", namespace, "create", "secret", sort, name]
                .into_iter()
                .chain(flags.iter().map(String::as_str)),
        )
    };
    let files =
        held.iter().flat_map(Held::files).map(|(path, _)| path).sorted_by_key(|path| is_key(path)).collect_vec();
    let is_all_named =
        held.iter().all(|held| held.is_file() || !(held.usage.has_other_files || held.usage.files.is_empty()));
    let (mut edits, mut secrets) = (Vec::new(), Vec::new());
    match files.as_slice() {
        [certificate, key] if is_all_named && is_key(key) && !is_key(certificate) && !certificate.contains("/ca.") => {
            let name = Name::from(format!("{}-tls", owner.object.name));
            secrets
                .push((name.clone(), create("tls", &name, &[format!("--cert={certificate}"), format!("--key={key}")])));
            for held in held {
                let item = |(path, name): (String, &str)| json!({"key": if is_key(&path) { "tls.key" } else { "tls.crt" }, "path": name});
                edits.extend(as_secret(
                    owner,
                    held,
                    json!({"secretName": name, "items": held.files().into_iter().map(item).collect_vec()}),
                ));
            }
        }
        // A Secret made from a folder keeps the names of its files, but has no folders in it.
        _ if held.iter().flat_map(|held| &held.usage.files).any(|name| name.contains('/')) => return None,
        _ => {
            for held in held {
                let name = Name::from(format!("{}-{}", owner.object.name, held.usage.volume));
                secrets.push((name.clone(), create("generic", &name, &[format!("--from-file={}", held.path)])));
                edits.extend(as_secret(owner, held, json!({"secretName": name})));
            }
        }
    }
    Some(Fix { secrets, ..Fix::new("read the certificates from a Secret", &owner.object, edits) })
}

fn as_secret(owner: &CheckedOwner, held: &Held<'_>, source: Value) -> Vec<Edit> {
    let (spec, volume) = (owner.spec_field(), owner.spec_field().join(&held.field));
    let mut edits = vec![Edit::Set(volume.at("secret"), source), Edit::Remove(volume.at("hostPath"))];
    if !held.is_file() {
        return edits;
    }
    // A Secret is a folder, so a mount that was one file must name that file.
    for ((container, mount), (_, file)) in held.usage.mounts.iter().cartesian_product(held.files()) {
        let field = owner.spec().containers_with_fields().find(|(_, found)| found.name == container);
        edits.extend(
            field.map(|(field, _)| Edit::set(spec.join(&field).at("volumeMounts").item(*mount).at("subPath"), file)),
        );
    }
    edits
}
