//! Finds a cluster as kubectl does, and sends requests to it.

use std::{collections::BTreeSet, net::IpAddr, path::PathBuf, sync::Mutex, time::Duration};

use berth_model::Kind;
use http::{Response, StatusCode, Uri, header::RETRY_AFTER};
use http_body_util::BodyExt;
use kube::{
    Client, Config,
    client::Body,
    config::{KubeConfigOptions, Kubeconfig},
};
use tokio::time::{sleep, timeout};

use crate::{Error, error::with_sources};

/// How long a cluster may take to show that it is there.
const CONTACT_TIMEOUT: Duration = Duration::from_secs(10);
/// The API server gives up on a request after 60 seconds itself.
pub(crate) const REQUEST_TIMEOUT: Duration = Duration::from_secs(70);
const ATTEMPTS: u32 = 5;
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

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

/// A cluster that has answered.
pub struct Connection {
    pub(crate) client: Client,
    /// The context and its server, for messages.
    pub(crate) description: String,
    /// The kinds that it has been allowed to list.
    pub(crate) listed: Mutex<BTreeSet<Kind>>,
}

impl Connection {
    /// Reads the kubeconfig, gets credentials, and checks that the server answers.
    pub async fn open(target: &Target) -> Result<Self, Error> {
        let (mut config, name) = load_config(target).await?;
        let description = format!("{name} at {}", config.cluster_url.to_string().trim_end_matches('/'));
        config.default_retry = false;
        if target.impersonate.is_some() {
            config.auth_info.impersonate.clone_from(&target.impersonate);
            config.auth_info.impersonate_groups = Some(target.impersonate_groups.clone());
        }
        // A credential plugin runs here, outside any time limit, since it may be waiting for the user to log in.
        let client = Client::try_from(config)
            .map_err(|error| Error::Credentials { cluster: description.clone(), cause: with_sources(&error) })?;
        let connection = Self { client, description, listed: Mutex::default() };
        connection.send("/version", CONTACT_TIMEOUT).await?;
        Ok(connection)
    }

    /// The context and its server, in words.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// The context's namespace.
    pub fn namespace(&self) -> &str {
        self.client.default_namespace()
    }

    /// Runs one of kube's own calls within [`CONTACT_TIMEOUT`]. An answer with the status `tolerated` gives `None`.
    pub(crate) async fn call<T>(
        &self,
        action: &str,
        tolerated: StatusCode,
        call: impl Future<Output = kube::Result<T>>,
    ) -> Result<Option<T>, Error> {
        let cause = match timeout(CONTACT_TIMEOUT, call).await {
            Ok(Ok(answer)) => return Ok(Some(answer)),
            Ok(Err(kube::Error::Api(status))) if status.code == tolerated.as_u16() => return Ok(None),
            Ok(Err(kube::Error::Api(status))) => status.message,
            Ok(Err(error)) => with_sources(&error),
            Err(_) => format!("no answer within {} seconds", CONTACT_TIMEOUT.as_secs()),
        };
        Err(Error::Request { action: action.into(), cluster: self.description.clone(), cause })
    }

    /// A GET that outlasts throttling, a restarting server and a dropped connection.
    pub(crate) async fn get(&self, path: &str) -> Result<Response<Vec<u8>>, Error> {
        let mut pause = FIRST_PAUSE;
        for _ in 1..ATTEMPTS {
            match self.send(path, REQUEST_TIMEOUT).await {
                Ok(response) if is_busy(response.status()) => {
                    sleep(retry_after(&response).unwrap_or(pause).min(LONGEST_PAUSE)).await;
                }
                Err(Error::Unreachable { .. }) => sleep(pause).await,
                settled => return settled,
            }
            pause *= 2;
        }
        self.send(path, REQUEST_TIMEOUT).await
    }

    async fn send(&self, path: &str, limit: Duration) -> Result<Response<Vec<u8>>, Error> {
        self.exchange(http::Request::get(path).body(Body::empty()), limit).await
    }

    pub(crate) async fn exchange(
        &self,
        request: http::Result<http::Request<Body>>,
        limit: Duration,
    ) -> Result<Response<Vec<u8>>, Error> {
        let unreachable = |cause: String| Error::Unreachable { cluster: self.description.clone(), cause };
        let request = request.map_err(|error| unreachable(error.to_string()))?;
        let exchange = async {
            let (head, body) = self.client.send(request).await?.into_parts();
            Ok::<_, kube::Error>(Response::from_parts(head, body.collect().await?.to_bytes().into()))
        };
        let response = (timeout(limit, exchange).await)
            .map_err(|_| unreachable(format!("no answer within {} seconds", limit.as_secs())))?
            .map_err(|error| unreachable(with_sources(&error)))?;
        if response.status() == StatusCode::UNAUTHORIZED {
            return Err(Error::Unauthorized { cluster: self.description.clone() });
        }
        Ok(response)
    }
}

/// Whether a status says that the server is overloaded, starting or ending.
pub(crate) fn is_busy(status: StatusCode) -> bool {
    status == StatusCode::TOO_MANY_REQUESTS || status.is_server_error()
}

pub(crate) fn retry_after(response: &Response<Vec<u8>>) -> Option<Duration> {
    response.headers().get(RETRY_AFTER)?.to_str().ok()?.parse().ok().map(Duration::from_secs)
}

/// The configuration, and what to call it.
async fn load_config(target: &Target) -> Result<(Config, String), Error> {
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
