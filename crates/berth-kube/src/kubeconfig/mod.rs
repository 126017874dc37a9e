//! Finds a cluster and a user as kubectl does.

mod file;

use std::collections::BTreeMap;
use std::env;
use std::path::PathBuf;
use std::time::Duration;

pub(crate) use file::{Cluster, Plugin, User, non_empty};
use file::{Context, Kubeconfig};
use http::Uri;
use http::uri::Scheme;
use itertools::Itertools;

use crate::error::Error;

/// kubectl's flags that choose a cluster and an identity. It has no `Debug`, since it can hold a token.
#[derive(Clone, Default)]
pub struct Target {
    /// `--kubeconfig`.
    pub kubeconfig: Option<PathBuf>,
    /// `--context`.
    pub context: Option<String>,
    /// `--cluster`.
    pub cluster: Option<String>,
    /// `--user`.
    pub user: Option<String>,
    /// `--server`.
    pub server: Option<String>,
    /// `--token`.
    pub token: Option<String>,
    /// `--insecure-skip-tls-verify`.
    pub insecure_skip_tls_verify: bool,
    /// `--as`.
    pub impersonate: Option<String>,
    /// `--as-group`.
    pub impersonate_groups: Vec<String>,
    /// `--request-timeout`, where zero means never.
    pub request_timeout: Option<Duration>,
}

/// What the kubeconfig and the flags come to.
pub(crate) struct Access {
    /// Where it comes from and its server, for messages.
    pub description: String,
    pub server: Uri,
    pub namespace: String,
    pub cluster: Cluster,
    pub user: User,
}

/// The entries that a kubeconfig or a pod gives, before the flags change them.
struct Entries {
    /// What to call them, such as `context staging`.
    name: String,
    namespace: Option<String>,
    cluster: Cluster,
    user: User,
}

impl Target {
    /// Fails if the kubeconfig and the flags name no cluster. Nothing is contacted.
    pub fn check(&self) -> Result<(), Error> {
        self.resolve().map(drop).map_err(Error::Kubeconfig)
    }

    /// The names of the kubeconfig's contexts, sorted.
    pub fn contexts(&self) -> Result<Vec<String>, Error> {
        let paths = self.named_paths().unwrap_or_else(|| vec![usual_path()]);
        require_a_file(&paths).map_err(Error::Kubeconfig)?;
        Ok(Kubeconfig::read(&paths).map_err(Error::Kubeconfig)?.contexts.into_keys().collect())
    }

    /// The files that `--kubeconfig` or else the environment names.
    fn named_paths(&self) -> Option<Vec<PathBuf>> {
        let paths = self.kubeconfig.clone().map_or_else(Kubeconfig::listed_paths, |path| vec![path]);
        if paths.is_empty() { None } else { Some(paths) }
    }

    /// Reads the kubeconfig, and lays the flags over it.
    pub(crate) fn resolve(&self) -> Result<Access, String> {
        let Entries { name, namespace, mut cluster, mut user } = self.entries()?;
        self.override_cluster(&mut cluster);
        self.override_user(&mut user);
        let has_traits =
            user.impersonate_uid.is_some() || !user.impersonate_groups.is_empty() || !user.impersonate_extra.is_empty();
        if has_traits && user.impersonate.is_none() {
            return Err("its user has as-uid, as-groups or as-user-extra without impersonating a user".into());
        }
        let server = parse_server(cluster.server.as_deref().ok_or_else(|| format!("{name} has no server"))?)?;
        if server.scheme() == Some(&Scheme::HTTP) {
            // Credentials never travel in the clear. `kubectl proxy`, the usual such server, adds its own.
            let User { impersonate, impersonate_uid, impersonate_groups, impersonate_extra, .. } = user;
            user = User { impersonate, impersonate_uid, impersonate_groups, impersonate_extra, ..User::default() };
            cluster = Cluster { proxy_url: cluster.proxy_url, ..Cluster::default() };
        }
        // The token stays in use if its file is removed or emptied later.
        user.token = user.current_token()?;
        let description = format!("{name} at {}", server.to_string().trim_end_matches('/'));
        Ok(Access { description, server, namespace: namespace.unwrap_or_else(|| "default".into()), cluster, user })
    }

    fn entries(&self) -> Result<Entries, String> {
        if let Some(paths) = self.named_paths() {
            return self.entries_in(&paths);
        }
        let found = self.entries_in(&[usual_path()]);
        // A cluster that was asked for is never replaced by the pod's.
        if [&self.context, &self.cluster, &self.user, &self.server].iter().any(|flag| flag.is_some()) {
            return found;
        }
        found.or_else(|cause| in_cluster().ok_or(cause))
    }

    fn entries_in(&self, paths: &[PathBuf]) -> Result<Entries, String> {
        // --server needs no file, but a slip in --kubeconfig must not go unseen.
        if self.server.is_none() || self.kubeconfig.is_some() {
            require_a_file(paths)?;
        }
        let kubeconfig = Kubeconfig::read(paths)?;
        let context_name = self.context.as_ref().or(kubeconfig.current_context.as_ref());
        let context = match context_name {
            Some(name) => require("context", &kubeconfig.contexts, name)?,
            None => Context::default(),
        };
        let name = match (&self.server, &self.cluster, context_name) {
            (Some(_), _, _) => "the cluster".into(),
            (None, Some(cluster), _) => format!("cluster {cluster}"),
            (None, None, Some(context)) => format!("context {context}"),
            (None, None, None) => return Err("it has no current context; choose one with --context".into()),
        };
        let cluster = match (&self.cluster, &context.cluster) {
            (Some(name), _) => require("cluster", &kubeconfig.clusters, name)?,
            (None, Some(name)) if self.server.is_none() => require("cluster", &kubeconfig.clusters, name)?,
            (None, Some(name)) => kubeconfig.clusters.get(name).cloned().unwrap_or_default(),
            (None, None) => Cluster::default(),
        };
        let user = match (&self.user, &context.user) {
            (Some(name), _) => require("user", &kubeconfig.users, name)?,
            (None, Some(name)) => kubeconfig.users.get(name).cloned().unwrap_or_default(),
            (None, None) => User::default(),
        };
        Ok(Entries { name, namespace: context.namespace, cluster, user })
    }

    fn override_cluster(&self, cluster: &mut Cluster) {
        if self.server.is_some() {
            cluster.server.clone_from(&self.server);
            cluster.tls_server_name = None;
        }
        if self.insecure_skip_tls_verify {
            cluster.insecure_skip_tls_verify = true;
            cluster.certificate_authority = None;
            cluster.certificate_authority_data = None;
        }
    }

    fn override_user(&self, user: &mut User) {
        if self.token.is_some() {
            user.token.clone_from(&self.token);
            // kubectl lets the file win over the flag, and so acts as someone who was not asked for.
            user.token_file = None;
        }
        if self.impersonate.is_some() {
            user.impersonate.clone_from(&self.impersonate);
        }
        if !self.impersonate_groups.is_empty() {
            user.impersonate_groups.clone_from(&self.impersonate_groups);
        }
    }
}

fn usual_path() -> PathBuf {
    env::home_dir().unwrap_or_default().join(".kube/config")
}

fn require_a_file(paths: &[PathBuf]) -> Result<(), String> {
    if paths.iter().all(|path| matches!(path.try_exists(), Ok(false))) {
        return Err(format!("there is no file {}", paths.iter().map(|path| path.display()).format(" or ")));
    }
    Ok(())
}

fn require<T: Clone>(kind: &str, entries: &BTreeMap<String, T>, name: &str) -> Result<T, String> {
    match entries.get(name) {
        Some(entry) => Ok(entry.clone()),
        None if entries.is_empty() => Err(format!("it has no {kind} named {name}, nor any other")),
        None => Err(format!("it has no {kind} named {name}, only: {}", entries.keys().join(", "))),
    }
}

/// The cluster that this process runs in, with its service account.
fn in_cluster() -> Option<Entries> {
    let config = kube::Config::incluster().ok()?;
    let server = Some(config.cluster_url.to_string());
    Some(Entries {
        name: "this pod's cluster".into(),
        namespace: Some(config.default_namespace),
        cluster: Cluster { server, certificate_authority: config.root_cert_file, ..Cluster::default() },
        user: User { token_file: config.auth_info.token_file.map(PathBuf::from), ..User::default() },
    })
}

/// As in kubectl, an address without a scheme means plain HTTP.
fn parse_server(text: &str) -> Result<Uri, String> {
    let url = if text.contains("://") { text.to_owned() } else { format!("http://{text}") };
    match url.parse::<Uri>() {
        Ok(server) if matches!(server.scheme_str(), Some("http" | "https")) => Ok(server),
        _ => Err(format!("the server {text:?} is not a URL such as https://example.com:6443")),
    }
}
