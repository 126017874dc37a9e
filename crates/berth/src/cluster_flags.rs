//! kubectl's flags that choose a cluster, an identity and a namespace.

use std::path::PathBuf;

use berth_kube::Target;
use clap::Args;

/// kubectl's flags.
#[derive(Args)]
#[command(next_help_heading = "Cluster")]
pub struct ClusterFlags {
    /// The kubeconfig to use instead of $KUBECONFIG or ~/.kube/config
    #[arg(long, global = true, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context to use
    #[arg(long, global = true, value_name = "NAME")]
    context: Option<String>,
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

    /// A line that runs berth on the same cluster, as the same user.
    pub fn command(&self, arguments: &[&str]) -> String {
        let kubeconfig = self.kubeconfig.iter().map(|path| format!("--kubeconfig={}", path.display()));
        let flags: Vec<_> = kubeconfig
            .chain(self.context.iter().map(|name| format!("--context={name}")))
            .chain(self.impersonate.iter().map(|user| format!("--as={user}")))
            .chain(self.impersonate_groups.iter().map(|group| format!("--as-group={group}")))
            .collect();
        berth_engine::remedy::shell(
            crate::program::words().iter().chain(arguments).copied().chain(flags.iter().map(String::as_str)),
        )
    }

    pub fn target(&self) -> Target {
        Target {
            kubeconfig: self.kubeconfig.clone(),
            context: self.context.clone(),
            impersonate: self.impersonate.clone(),
            impersonate_groups: self.impersonate_groups.clone(),
        }
    }
}
