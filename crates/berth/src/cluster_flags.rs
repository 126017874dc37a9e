//! kubectl's flags that choose a cluster, an identity and a namespace.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use berth_kube::Target;
use clap::{ArgAction, Args, ValueHint};

use crate::duration::parse_duration;

/// kubectl's flags.
#[derive(Args)]
#[command(next_help_heading = "Cluster")]
pub struct ClusterFlags {
    /// The kubeconfig to use instead of $KUBECONFIG or ~/.kube/config
    #[arg(long, global = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    kubeconfig: Option<OsString>,
    /// The kubeconfig's context to use
    #[arg(long, global = true, value_name = "NAME")]
    context: Option<String>,
    /// The kubeconfig's cluster to use instead of the context's
    #[arg(long = "cluster", global = true, value_name = "NAME")]
    cluster_name: Option<String>,
    /// The kubeconfig's user to use instead of the context's
    #[arg(long = "user", global = true, value_name = "NAME")]
    user_name: Option<String>,
    /// The address of the API server
    #[arg(short, long, global = true, value_name = "URL")]
    server: Option<String>,
    /// A bearer token for the API server
    #[arg(long, global = true, allow_hyphen_values = true)]
    token: Option<String>,
    /// Do not check the server's certificate; anyone on the way can then read and change what is sent
    #[arg(long, global = true, action = ArgAction::Set, num_args = 0..=1, require_equals = true)]
    #[arg(default_value = "false", default_missing_value = "true", value_name = "BOOL", hide_default_value = true)]
    #[arg(hide_possible_values = true)]
    insecure_skip_tls_verify: bool,
    /// Give up on a single request after this long, such as 30s; 0 for never
    #[arg(long, global = true, value_name = "DURATION", value_parser = parse_request_timeout)]
    request_timeout: Option<Duration>,
    /// The user to impersonate
    #[arg(long = "as", global = true, value_name = "USER")]
    impersonate: Option<String>,
    /// A group to impersonate; may be repeated
    #[arg(long = "as-group", global = true, value_name = "GROUP", requires = "impersonate")]
    impersonate_groups: Vec<String>,
    /// The namespace to report on, and that of manifests that name none; a drain or an upgrade concerns all
    #[arg(short, long, global = true)]
    namespace: Option<String>,
}

impl ClusterFlags {
    pub fn namespace(&self) -> Option<&str> {
        self.namespace.as_deref().filter(|name| !name.is_empty())
    }

    /// A line that runs berth on the same cluster, as the same user. A token is left out, since lines end up in logs.
    pub fn command(&self, arguments: &[&str]) -> String {
        let target = self.target();
        let values = [
            ("kubeconfig", target.kubeconfig.map(|path| path.display().to_string())),
            ("context", target.context),
            ("cluster", target.cluster),
            ("user", target.user),
            ("server", target.server),
            ("request-timeout", target.request_timeout.map(|limit| format!("{}s", limit.as_secs_f64()))),
            ("as", target.impersonate),
        ];
        let mut flags: Vec<_> =
            values.into_iter().filter_map(|(name, value)| Some(format!("--{name}={}", value?))).collect();
        flags.extend(target.impersonate_groups.iter().map(|group| format!("--as-group={group}")));
        if target.insecure_skip_tls_verify {
            flags.push("--insecure-skip-tls-verify".into());
        }
        let words = crate::program::words().iter().chain(arguments).copied().chain(flags.iter().map(String::as_str));
        let line = berth_answer::remedy::shell(words);
        if target.token.is_some() { format!("{line}  # and your token") } else { line }
    }

    /// As in kubectl, an empty value is no value, so that a script can pass a variable that may not be set.
    pub fn target(&self) -> Target {
        let given = |flag: &Option<String>| flag.clone().filter(|value| !value.is_empty());
        Target {
            kubeconfig: self.kubeconfig.as_ref().filter(|path| !path.is_empty()).map(PathBuf::from),
            context: given(&self.context),
            cluster: given(&self.cluster_name),
            user: given(&self.user_name),
            server: given(&self.server),
            token: given(&self.token),
            insecure_skip_tls_verify: self.insecure_skip_tls_verify,
            impersonate: given(&self.impersonate),
            impersonate_groups: self.impersonate_groups.clone(),
            request_timeout: self.request_timeout,
        }
    }
}

/// Only in this flag does kubectl take a bare number, for seconds.
fn parse_request_timeout(text: &str) -> Result<Duration, String> {
    match text.parse() {
        Ok(seconds) => Ok(Duration::from_secs(seconds)),
        Err(_) => parse_duration(text),
    }
}
