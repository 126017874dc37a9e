//! Keeps a client whose credentials hold: they are renewed when they expire, and when they are refused.

use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

use futures::FutureExt;
use futures::future::{BoxFuture, Shared};
use http::{Request, Response, StatusCode};
use kube::Client;
use kube::client::Body;
use tokio::sync::oneshot;

use crate::credentials::Credentials;
use crate::error::{Error, with_sources};
use crate::kubeconfig::Access;
use crate::transport;

/// One try at getting credentials, and the client that shows them. Requests share it, so that a plugin runs once for
/// all of them, and a request that is given up does not start it again.
type Login = Shared<BoxFuture<'static, Result<(Client, Arc<Credentials>), String>>>;

/// Why one attempt at a request has no answer to pass on.
pub(crate) enum Failure {
    Unreachable(String),
    Unauthorized,
}

impl From<kube::Error> for Failure {
    fn from(error: kube::Error) -> Self {
        Self::Unreachable(with_sources(&error))
    }
}

pub(crate) struct Session {
    access: Arc<Access>,
    latest: Mutex<Login>,
}

impl Session {
    /// Nothing happens until the first request.
    pub fn new(access: Access) -> Self {
        let access = Arc::new(access);
        Self { latest: Mutex::new(log_in(access.clone()).boxed().shared()), access }
    }

    pub fn access(&self) -> &Access {
        &self.access
    }

    /// Has `attempt` send a request, and once more with new credentials if they are refused. That is safe for a write
    /// too, since the API server does nothing before it knows who asks.
    pub async fn send<T, F: Future<Output = Result<T, Failure>>>(
        &self,
        request: Request<Body>,
        attempt: impl Fn(Client, Request<Body>) -> F,
    ) -> Result<T, Error> {
        let cluster = || self.access.description.clone();
        let (head, body) = request.into_parts();
        let body = body.collect_bytes().await.map_err(|error| self.unreachable(with_sources(&error)))?;
        let (mut login, mut may_renew) = (self.current(), Credentials::are_renewable(&self.access.user));
        loop {
            let (client, _) = login.clone().await.map_err(|cause| Error::Credentials { cluster: cluster(), cause })?;
            match attempt(client, Request::from_parts(head.clone(), body.clone().into())).await {
                Ok(answer) => return Ok(answer),
                Err(Failure::Unreachable(cause)) => return Err(self.unreachable(cause)),
                Err(Failure::Unauthorized) if may_renew => (login, may_renew) = (self.renew(&login), false),
                Err(Failure::Unauthorized) => return Err(Error::Unauthorized { cluster: cluster() }),
            }
        }
    }

    /// Sends a request whose answer is read as it comes, as that of a watch is.
    pub async fn stream(&self, request: Request<Body>) -> Result<Response<Body>, Error> {
        let attempt = |client: Client, request| async move {
            let response = client.send(request).await?;
            if response.status() == StatusCode::UNAUTHORIZED { Err(Failure::Unauthorized) } else { Ok(response) }
        };
        self.send(request, attempt).await
    }

    pub fn unreachable(&self, cause: String) -> Error {
        Error::Unreachable { cluster: self.access.description.clone(), cause }
    }

    fn current(&self) -> Login {
        let login = self.latest.lock().unwrap_or_else(PoisonError::into_inner).clone();
        match login.peek() {
            Some(Ok((_, credentials))) if credentials.have_expired() => self.renew(&login),
            Some(Err(_)) => self.renew(&login),
            Some(Ok(_)) | None => login,
        }
    }

    /// Replaces a login, unless another request has done so already.
    fn renew(&self, stale: &Login) -> Login {
        let mut latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        if latest.ptr_eq(stale) {
            *latest = log_in(self.access.clone()).boxed().shared();
        }
        latest.clone()
    }
}

async fn log_in(access: Arc<Access>) -> Result<(Client, Arc<Credentials>), String> {
    let (sender, receiver) = oneshot::channel();
    // A runtime waits for its blocking tasks before it ends, so a plugin that hangs there would outlast a signal.
    let for_thread = access.clone();
    thread::Builder::new()
        .spawn(move || sender.send(Credentials::get(&for_thread)))
        .map_err(|error| error.to_string())?;
    let credentials = receiver.await.map_err(|error| error.to_string())??;
    Ok((transport::client(&access, &credentials)?, Arc::new(credentials)))
}
