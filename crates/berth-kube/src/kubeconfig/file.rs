//! The kubeconfig's format, and how several files become one.
//!
//! kube has types for it, but they refuse files that kubectl takes. As in Go, a key that is missing, null or empty is
//! not set, and an entry that is not used may be incomplete.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::{env, fs};

use base64::prelude::{BASE64_STANDARD, Engine};
use encoding_rs_io::DecodeReaderBytesBuilder;
use itertools::Itertools;
use kube::config::ExecInteractiveMode;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_saphyr::DuplicateKeyPolicy;

/// All files as one.
#[derive(Default)]
pub struct Kubeconfig {
    pub current_context: Option<String>,
    pub contexts: BTreeMap<String, Context>,
    pub clusters: BTreeMap<String, Cluster>,
    pub users: BTreeMap<String, User>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Document {
    #[serde(default, deserialize_with = "non_empty")]
    current_context: Option<String>,
    contexts: Option<Vec<NamedContext>>,
    clusters: Option<Vec<NamedCluster>>,
    users: Option<Vec<NamedUser>>,
}

#[derive(Deserialize)]
struct NamedContext {
    name: Option<String>,
    context: Option<Context>,
}

#[derive(Deserialize)]
struct NamedCluster {
    name: Option<String>,
    cluster: Option<Cluster>,
}

#[derive(Deserialize)]
struct NamedUser {
    name: Option<String>,
    user: Option<User>,
}

#[derive(Clone, Deserialize)]
pub struct Extension {
    pub name: Option<String>,
    pub extension: Option<Value>,
}

#[derive(Clone, Deserialize)]
pub struct Variable {
    pub name: String,
    #[serde(default, deserialize_with = "or_default")]
    pub value: String,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Context {
    #[serde(deserialize_with = "non_empty")]
    pub cluster: Option<String>,
    #[serde(deserialize_with = "non_empty")]
    pub user: Option<String>,
    #[serde(deserialize_with = "non_empty")]
    pub namespace: Option<String>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Cluster {
    #[serde(deserialize_with = "non_empty")]
    pub server: Option<String>,
    #[serde(deserialize_with = "non_empty")]
    pub tls_server_name: Option<String>,
    #[serde(deserialize_with = "or_default")]
    pub insecure_skip_tls_verify: bool,
    #[serde(deserialize_with = "non_empty")]
    pub certificate_authority: Option<PathBuf>,
    #[serde(deserialize_with = "non_empty")]
    pub certificate_authority_data: Option<String>,
    #[serde(deserialize_with = "non_empty")]
    pub proxy_url: Option<String>,
    #[serde(deserialize_with = "or_default")]
    pub disable_compression: bool,
    #[serde(deserialize_with = "or_default")]
    pub extensions: Vec<Extension>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct User {
    #[serde(deserialize_with = "non_empty")]
    pub token: Option<String>,
    #[serde(rename = "tokenFile", deserialize_with = "non_empty")]
    pub token_file: Option<PathBuf>,
    #[serde(deserialize_with = "non_empty")]
    pub client_certificate: Option<PathBuf>,
    #[serde(deserialize_with = "non_empty")]
    pub client_certificate_data: Option<String>,
    #[serde(deserialize_with = "non_empty")]
    pub client_key: Option<PathBuf>,
    #[serde(deserialize_with = "non_empty")]
    pub client_key_data: Option<String>,
    #[serde(deserialize_with = "non_empty")]
    pub username: Option<String>,
    #[serde(deserialize_with = "or_default")]
    pub password: String,
    pub exec: Option<Plugin>,
    pub auth_provider: Option<AuthProvider>,
    #[serde(rename = "as", deserialize_with = "non_empty")]
    pub impersonate: Option<String>,
    #[serde(rename = "as-uid", deserialize_with = "non_empty")]
    pub impersonate_uid: Option<String>,
    #[serde(rename = "as-groups", deserialize_with = "or_default")]
    pub impersonate_groups: Vec<String>,
    #[serde(rename = "as-user-extra", deserialize_with = "or_default")]
    pub impersonate_extra: HashMap<String, Vec<String>>,
}

/// A credential plugin.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Plugin {
    #[serde(deserialize_with = "or_default")]
    pub api_version: String,
    #[serde(deserialize_with = "or_default")]
    pub command: String,
    #[serde(deserialize_with = "or_default")]
    pub args: Vec<String>,
    #[serde(deserialize_with = "or_default")]
    pub env: Vec<Variable>,
    #[serde(deserialize_with = "non_empty")]
    pub install_hint: Option<String>,
    pub interactive_mode: Option<ExecInteractiveMode>,
    #[serde(deserialize_with = "or_default")]
    pub provide_cluster_info: bool,
}

/// A provider that is built into the client, such as `oidc`.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct AuthProvider {
    #[serde(deserialize_with = "or_default")]
    pub name: String,
    #[serde(deserialize_with = "or_default")]
    pub config: HashMap<String, String>,
}

fn or_default<'de, D: Deserializer<'de>, T: Default + Deserialize<'de>>(deserializer: D) -> Result<T, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}

/// Reads a string that Go would leave empty when it is not set.
pub fn non_empty<'de, D: Deserializer<'de>, T: From<String>>(deserializer: D) -> Result<Option<T>, D::Error> {
    let text: String = or_default(deserializer)?;
    Ok(if text.is_empty() { None } else { Some(text.into()) })
}

impl Kubeconfig {
    /// Merges the files that exist. The first to set the current context, or to give a name, wins.
    pub fn read(paths: &[PathBuf]) -> Result<Self, String> {
        let mut merged = Self::default();
        for path in paths {
            let bytes = match fs::read(path) {
                Ok(bytes) => bytes,
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                Err(error) => return Err(format!("{}: {error}", path.display())),
            };
            for document in parse(&bytes).map_err(|cause| format!("{}: {cause}", path.display()))? {
                merged.add(document, path.parent().unwrap_or(path));
            }
        }
        Ok(merged)
    }

    /// The files in `$KUBECONFIG`, which may be none.
    pub fn listed_paths() -> Vec<PathBuf> {
        let list = env::var_os("KUBECONFIG").unwrap_or_default();
        env::split_paths(&list).filter(|path| !path.as_os_str().is_empty()).unique().collect()
    }

    /// A path in a document is relative to its file's `folder`.
    fn add(&mut self, document: Document, folder: &Path) {
        let resolve = |path: Option<PathBuf>| path.map(|path| folder.join(path));
        self.current_context = self.current_context.take().or(document.current_context);
        for NamedContext { name, context } in document.contexts.unwrap_or_default() {
            self.contexts.entry(name.unwrap_or_default()).or_insert(context.unwrap_or_default());
        }
        for NamedCluster { name, cluster } in document.clusters.unwrap_or_default() {
            let mut cluster = cluster.unwrap_or_default();
            cluster.certificate_authority = resolve(cluster.certificate_authority);
            self.clusters.entry(name.unwrap_or_default()).or_insert(cluster);
        }
        for NamedUser { name, user } in document.users.unwrap_or_default() {
            let mut user = user.unwrap_or_default();
            user.token_file = resolve(user.token_file);
            user.client_certificate = resolve(user.client_certificate);
            user.client_key = resolve(user.client_key);
            // A command without a slash is looked up in PATH.
            if let Some(plugin) = &mut user.exec
                && plugin.command.contains('/')
            {
                plugin.command = folder.join(&plugin.command).to_string_lossy().into();
            }
            self.users.entry(name.unwrap_or_default()).or_insert(user);
        }
    }
}

fn parse(bytes: &[u8]) -> Result<Vec<Document>, String> {
    let mut text = String::new();
    let mut decoder = DecodeReaderBytesBuilder::new().strip_bom(true).build(bytes);
    decoder.read_to_string(&mut text).map_err(|error| error.to_string())?;
    // A snippet of the lines around a mistake could show a token or a key.
    let options = serde_saphyr::options! { with_snippet: false, duplicate_keys: DuplicateKeyPolicy::LastWins };
    serde_saphyr::from_multiple_with_options(&text, options).map_err(|error| error.to_string())
}

impl Cluster {
    /// The authorities to trust, in PEM form.
    pub fn authorities(&self) -> Result<Option<Vec<u8>>, String> {
        load("certificate-authority", self.certificate_authority_data.as_deref(), self.certificate_authority.as_deref())
    }
}

impl User {
    /// A token file wins over a token beside it, which is there for when the file cannot be read.
    pub fn current_token(&self) -> Result<Option<String>, String> {
        let Some(file) = &self.token_file else { return Ok(self.token.clone()) };
        match fs::read_to_string(file) {
            Ok(token) if !token.trim().is_empty() => Ok(Some(token)),
            _ if self.token.is_some() => Ok(self.token.clone()),
            Ok(_) => Err(format!("tokenFile {} is empty", file.display())),
            Err(error) => Err(format!("tokenFile {}: {error}", file.display())),
        }
    }

    /// The client certificate, in PEM form.
    pub fn certificate(&self) -> Result<Option<Vec<u8>>, String> {
        load("client-certificate", self.client_certificate_data.as_deref(), self.client_certificate.as_deref())
    }

    /// Its key.
    pub fn key(&self) -> Result<Option<Vec<u8>>, String> {
        load("client-key", self.client_key_data.as_deref(), self.client_key.as_deref())
    }
}

fn load(key: &str, data: Option<&str>, file: Option<&Path>) -> Result<Option<Vec<u8>>, String> {
    match (data, file) {
        (Some(data), _) => {
            // `base64` wraps its lines unless it is told not to.
            let unwrapped: String = data.split_whitespace().collect();
            BASE64_STANDARD.decode(unwrapped).map(Some).map_err(|_| format!("{key}-data is not in base64"))
        }
        (None, Some(file)) => fs::read(file).map(Some).map_err(|error| format!("{key} {}: {error}", file.display())),
        (None, None) => Ok(None),
    }
}
