//! Which certificate files a pod reads from each hostPath, as far as its commands and environment name them.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::items;
use crate::api::{ObjectMeta, annotation};

const EXTENSIONS: [&str; 7] = ["crt", "cer", "cert", "key", "pem", "p12", "jks"];

/// How a pod uses one hostPath volume.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct HostFiles {
    /// The volume's name.
    pub volume: String,
    /// The certificate and key files under it that the pod names, relative to it.
    pub files: Vec<String>,
    /// Whether the pod also names files of other sorts there.
    pub has_other_files: bool,
    /// Where it is mounted.
    pub mount_paths: Vec<String>,
    /// Whether the pod may create it, or mounts a folder within it, neither of which a Secret allows.
    pub needs_a_disk: bool,
    /// For each mount, the container's name and the mount's position.
    pub mounts: Vec<(String, usize)>,
}

impl HostFiles {
    /// The hostPath volumes of a workload or of a bare pod.
    pub fn of(metadata: &ObjectMeta) -> Vec<Self> {
        super::load(metadata, annotation::HOST_FILES).unwrap_or_default()
    }

    /// Whether a file is named as certificates and keys are.
    pub fn is_certificate(path: &str) -> bool {
        path.rsplit_once('.').is_some_and(|(_, extension)| EXTENSIONS.contains(&extension))
    }

    pub(super) fn digest(spec: &Value) -> Vec<Self> {
        let volumes = items(&spec["volumes"]).filter(|volume| volume["hostPath"].is_object());
        let usages = volumes.filter_map(|volume| {
            Some(Self::of_volume(
                spec,
                volume["name"].as_str()?,
                volume["hostPath"]["type"].as_str().unwrap_or_default(),
            ))
        });
        usages.filter(|usage| !usage.mounts.is_empty()).collect()
    }

    fn of_volume(spec: &Value, volume: &str, sort: &str) -> Self {
        let (mut named, mut mounts, mut mount_paths) = (Vec::new(), Vec::new(), Vec::new());
        let mut needs_a_disk = sort.ends_with("OrCreate");
        for container in items(&spec["containers"]).chain(items(&spec["initContainers"])) {
            for (position, mount) in items(&container["volumeMounts"]).enumerate() {
                if mount["name"] == volume {
                    mounts.push((container["name"].as_str().unwrap_or_default().into(), position));
                    named.extend(files_under(container, mount));
                    mount_paths.extend(mount["mountPath"].as_str().map(String::from));
                    needs_a_disk |= mount["subPath"]
                        .as_str()
                        .is_some_and(|inner| !inner.is_empty() && !Self::is_certificate(inner));
                }
            }
        }
        let (files, others): (Vec<_>, Vec<_>) = named.into_iter().unique().partition(|file| Self::is_certificate(file));
        Self { volume: volume.into(), files, has_other_files: !others.is_empty(), mount_paths, needs_a_disk, mounts }
    }
}

fn files_under(container: &Value, mount: &Value) -> Vec<String> {
    let inner = mount["subPath"].as_str().unwrap_or_default();
    if HostFiles::is_certificate(inner) {
        return vec![inner.into()];
    }
    let folder = format!("{}/", mount["mountPath"].as_str().unwrap_or_default().trim_end_matches('/'));
    let values = items(&container["env"]).map(|variable| &variable["value"]);
    let texts = values.chain(items(&container["command"])).chain(items(&container["args"])).filter_map(Value::as_str);
    let words = texts.flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && !"/._-".contains(c)));
    let files = words.filter_map(|word| word.strip_prefix(&folder)).filter(|file| !file.is_empty());
    files.map(|file| format!("{inner}/{file}").trim_start_matches('/').into()).collect()
}
