//! Finds a cluster and an identity as kubectl does.

use std::{net::IpAddr, path::PathBuf};

use http::Uri;
use kube::{
    Config,
    config::{KubeConfigOptions, Kubeconfig},
};

use crate::{Error, error::with_sources};

/// kubectl's flags that choose a cluster and an identity.
#[derive(Clone, Debug, Default)]
pub struct Target {
    /// `--kubeconfig`.
    pub kubeconfig: Option<PathBuf>,
    /// `--context`.
    pub context: Option<String>,
    /// `--as`.
    pub impersonate: Option<String>,
    /// `--as-group`.
    pub impersonate_groups: Vec<String>,
}

/// The configuration, and what to call it.
pub(crate) async fn load(target: &Target) -> Result<(Config, String), Error> {
    let invalid = |error: kube::config::KubeconfigError| Error::Kubeconfig(with_sources(&error));
    let kubeconfig = match target.kubeconfig.as_ref().map_or_else(Kubeconfig::read, Kubeconfig::read_from) {
        Ok(kubeconfig) => kubeconfig,
        Err(error) => {
            // A kubeconfig that was asked for is never replaced by the pod's own cluster.
            let asked =
                target.kubeconfig.is_some() || target.context.is_some() || std::env::var_os("KUBECONFIG").is_some();
            let in_cluster = (!asked).then(Config::incluster).and_then(Result::ok);
            return in_cluster.map(|config| (config, "this pod's cluster".into())).ok_or_else(|| invalid(error));
        }
    };
    let name = target.context.clone().or_else(|| kubeconfig.current_context.clone()).filter(|name| !name.is_empty());
    let name = name.ok_or_else(|| Error::Kubeconfig("it has no current context; choose one with --context".into()))?;
    let Some(context) = kubeconfig.contexts.iter().find(|context| context.name == name) else {
        let known: Vec<_> = kubeconfig.contexts.iter().map(|context| context.name.as_str()).collect();
        return Err(Error::Kubeconfig(format!("it has no context named {name}, only: {}", known.join(", "))));
    };
    let cluster =
        kubeconfig.clusters.iter().find(|cluster| context.context.as_ref().is_some_and(|c| c.cluster == cluster.name));
    let own_proxy = cluster.and_then(|cluster| cluster.cluster.as_ref()?.proxy_url.as_ref()?.parse::<Uri>().ok());

    let options = KubeConfigOptions { context: Some(name.clone()), ..KubeConfigOptions::default() };
    let mut config = Config::from_custom_kubeconfig(kubeconfig, &options).await.map_err(invalid)?;
    config.proxy_url = proxy_for(&config.cluster_url, own_proxy, config.proxy_url.take());
    Ok((config, format!("context {name}")))
}

/// As in kubectl: the kubeconfig's own proxy always holds; the environment's never holds for loopback, and may be
/// written without a scheme.
fn proxy_for(server: &Uri, own: Option<Uri>, from_environment: Option<Uri>) -> Option<Uri> {
    let host = server.host().unwrap_or_default().trim_matches(['[', ']']);
    let is_loopback = host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback());
    let with_scheme =
        |proxy: Uri| if proxy.scheme().is_some() { Some(proxy) } else { format!("http://{proxy}").parse().ok() };
    own.or_else(|| from_environment.filter(|_| !is_loopback).and_then(with_scheme))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn proxies_are_chosen_as_in_kubectl() {
        let uri = |text: &str| text.parse::<Uri>().ok();
        for (server, own, environment, expected) in [
            ("https://api.example", "", "proxy.example:3128", "http://proxy.example:3128"),
            ("https://127.0.0.1:6443", "", "http://proxy.example", ""),
            ("https://[::1]:6443", "", "http://proxy.example", ""),
            ("https://localhost", "socks5://own.example", "http://proxy.example", "socks5://own.example"),
        ] {
            assert_eq!(proxy_for(&uri(server).unwrap(), uri(own), uri(environment)), uri(expected), "{server}");
        }
    }
}
