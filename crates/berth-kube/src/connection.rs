//! Sends requests to a cluster.

use std::{collections::BTreeSet, sync::Mutex, time::Duration};

use berth_model::Kind;
use http::{Response, StatusCode, header::RETRY_AFTER};
use http_body_util::BodyExt;
use kube::{Client, client::Body};
use serde_json::Value;
use tokio::time::{sleep, timeout};

use crate::{
    Error,
    error::with_sources,
    kubeconfig::{self, Target},
};

/// How long a cluster may take to show that it is there.
const CONTACT_TIMEOUT: Duration = Duration::from_secs(10);
/// The API server gives up on a request after 60 seconds itself.
pub(crate) const REQUEST_TIMEOUT: Duration = Duration::from_secs(70);
const ATTEMPTS: u32 = 5;
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

/// A cluster that has answered.
pub struct Connection {
    client: Client,
    version: Option<String>,
    /// The context and its server, for messages.
    pub(crate) description: String,
    /// The kinds that it has been allowed to list.
    pub(crate) listed: Mutex<BTreeSet<Kind>>,
}

impl Connection {
    /// Reads the kubeconfig, gets credentials, and checks that the server answers.
    pub async fn open(target: &Target) -> Result<Self, Error> {
        let (mut config, name) = kubeconfig::load(target).await?;
        let description = format!("{name} at {}", config.cluster_url.to_string().trim_end_matches('/'));
        config.default_retry = false;
        if target.impersonate.is_some() {
            config.auth_info.impersonate.clone_from(&target.impersonate);
            config.auth_info.impersonate_groups = Some(target.impersonate_groups.clone());
        }
        // A credential plugin runs here, outside any time limit, since it may be waiting for the user to log in.
        let client = Client::try_from(config)
            .map_err(|error| Error::Credentials { cluster: description.clone(), cause: with_sources(&error) })?;
        let mut connection = Self { client, version: None, description, listed: Mutex::default() };
        let response = connection.send("/version", CONTACT_TIMEOUT).await?;
        let answer: Value = serde_json::from_slice(response.body()).unwrap_or_default();
        connection.version = answer["gitVersion"].as_str().map(String::from);
        Ok(connection)
    }

    /// The API server's `gitVersion`, such as `v1.34.3-eks-113cf36`, unless it would not tell.
    pub fn version(&self) -> Option<&str> {
        self.version.as_deref()
    }

    /// A client for kube's own calls and watches.
    pub(crate) fn client(&self) -> Client {
        self.client.clone()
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
