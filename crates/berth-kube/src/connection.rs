//! Sends requests to a cluster.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use berth_model::Kind;
use http::uri::Scheme;
use http::{Request, Response, StatusCode};
use http_body_util::BodyExt;
use kube::Client;
use kube::client::Body;
use serde_json::Value;
use tokio::time::timeout;

use crate::answer::{Answer, retry_after};
use crate::error::{Error, with_sources};
use crate::kubeconfig::Target;
use crate::retry::Retry;
use crate::session::{Failure, Session};

/// How long a cluster may take to show that it is there.
const CONTACT_TIMEOUT: Duration = Duration::from_secs(10);
/// The API server gives up on a request after 60 seconds itself.
pub(crate) const REQUEST_TIMEOUT: Duration = Duration::from_secs(70);

/// A cluster that has answered.
pub struct Connection {
    session: Arc<Session>,
    /// `--request-timeout`, which replaces every other limit on a request.
    request_timeout: Option<Duration>,
    version: Option<String>,
    /// The context and its server, for messages.
    pub(crate) description: String,
    /// Whether `--as` or the kubeconfig makes it act as someone else.
    pub(crate) is_impersonating: bool,
    /// The kinds that it has been allowed to list.
    pub(crate) listed: Mutex<BTreeSet<Kind>>,
}

impl Connection {
    /// Reads the kubeconfig, gets credentials, and checks that the server answers.
    pub async fn open(target: &Target) -> Result<Self, Error> {
        let access = target.resolve().map_err(Error::Kubeconfig)?;
        let is_plain = access.server.scheme() == Some(&Scheme::HTTP);
        let mut connection = Self {
            description: access.description.clone(),
            is_impersonating: access.user.impersonate.is_some(),
            session: Arc::new(Session::new(access)),
            request_timeout: target.request_timeout,
            version: None,
            listed: Mutex::default(),
        };
        let response = connection.send("/version", CONTACT_TIMEOUT).await?;
        // This is how a Go server answers plain HTTP on its TLS port.
        if is_plain && response.status() == StatusCode::BAD_REQUEST {
            let cause = "refuses plain HTTP; write https:// before the server's address";
            return Err(Error::Kubeconfig(format!("{} {cause}", connection.description)));
        }
        let answer: Value = serde_json::from_slice(response.body()).unwrap_or_default();
        connection.version = answer["gitVersion"].as_str().map(String::from);
        Ok(connection)
    }

    /// The API server's `gitVersion`, such as `v1.34.3-eks-113cf36`, unless it would not tell.
    pub fn version(&self) -> Option<&str> {
        self.version.as_deref()
    }

    /// A client for kube's own calls and watches. It can be kept: each request gets the credentials of its time.
    pub(crate) fn client(&self) -> Client {
        let session = self.session.clone();
        let service = tower::service_fn(move |request: Request<Body>| {
            let session = session.clone();
            async move { session.stream(request).await }
        });
        Client::new(service, self.namespace())
    }

    /// The context and its server, in words.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// The context's namespace.
    pub fn namespace(&self) -> &str {
        &self.session.access().namespace
    }

    /// Runs one of kube's own calls within [`CONTACT_TIMEOUT`]. An answer with the status `tolerated` gives `None`.
    pub(crate) async fn call<T>(
        &self,
        action: &str,
        tolerated: StatusCode,
        call: impl Future<Output = kube::Result<T>>,
    ) -> Result<Option<T>, Error> {
        let limit = self.limit(CONTACT_TIMEOUT);
        let cause = match timeout(limit, call).await {
            Ok(Ok(answer)) => return Ok(Some(answer)),
            Ok(Err(kube::Error::Api(status))) if status.code == tolerated.as_u16() => return Ok(None),
            Ok(Err(kube::Error::Api(status))) => status.message,
            Ok(Err(kube::Error::Service(error))) => match error.downcast::<Error>() {
                Ok(error) => return Err(*error),
                Err(error) => with_sources(&*error),
            },
            Ok(Err(error)) => with_sources(&error),
            Err(_) => no_answer(limit),
        };
        Err(Error::Request { action: action.into(), cluster: self.description.clone(), cause })
    }

    /// A GET that outlasts throttling, a restarting server and a dropped connection.
    pub(crate) async fn get(&self, path: &str) -> Result<Response<Vec<u8>>, Error> {
        self.get_as(path, "application/json").await
    }

    /// The same in another form.
    pub(crate) async fn get_as(&self, path: &str, accept: &str) -> Result<Response<Vec<u8>>, Error> {
        let mut retry = Retry::briefly();
        loop {
            let request = Request::get(path).header(http::header::ACCEPT, accept).body(Body::empty());
            match self.exchange(request, REQUEST_TIMEOUT).await {
                Ok(response) if is_busy(response.status()) && retry.wait(retry_after(&response)).await => {}
                Err(Error::Unreachable { .. }) if retry.wait(None).await => {}
                settled => return settled,
            }
        }
    }

    pub(crate) async fn get_once(&self, path: &str) -> Result<Response<Vec<u8>>, Error> {
        self.send(path, REQUEST_TIMEOUT).await
    }

    async fn send(&self, path: &str, limit: Duration) -> Result<Response<Vec<u8>>, Error> {
        self.exchange(Request::get(path).body(Body::empty()), limit).await
    }

    /// Sends a request, and reads the whole answer. A credential plugin runs outside the time limit, since it may be
    /// waiting for the user to log in.
    pub(crate) async fn exchange(
        &self,
        request: http::Result<Request<Body>>,
        limit: Duration,
    ) -> Result<Response<Vec<u8>>, Error> {
        let request = request.map_err(|error| self.session.unreachable(error.to_string()))?;
        let limit = self.limit(limit);
        let attempt = |client: Client, request| async move {
            let exchange = async {
                let (head, body) = client.send(request).await?.into_parts();
                Ok::<_, kube::Error>(Response::from_parts(head, body.collect().await?.to_bytes().into()))
            };
            let response = timeout(limit, exchange).await.map_err(|_| Failure::Unreachable(no_answer(limit)))??;
            // A webhook may deny with any status, and that says nothing about the credentials.
            if response.status() == StatusCode::UNAUTHORIZED && !Answer::of(&response).is_denial() {
                return Err(Failure::Unauthorized);
            }
            Ok(response)
        };
        self.session.send(request, attempt).await
    }

    fn limit(&self, default: Duration) -> Duration {
        match self.request_timeout {
            Some(Duration::ZERO) => Duration::MAX,
            Some(limit) => limit,
            None => default,
        }
    }
}

fn no_answer(limit: Duration) -> String {
    let unit = if limit == Duration::from_secs(1) { "second" } else { "seconds" };
    format!("no answer within {} {unit}", limit.as_secs_f64())
}

/// Whether a status says that the server is overloaded, starting or ending.
pub(crate) fn is_busy(status: StatusCode) -> bool {
    status == StatusCode::TOO_MANY_REQUESTS || status.is_server_error()
}
