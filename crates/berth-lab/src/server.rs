//! A small HTTP server on loopback, for extenders, webhooks and mocks.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use anyhow::{Result, ensure};
use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use serde_json::Value;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;
use tokio_rustls::TlsAcceptor;

use crate::tls::Certificate;

/// Serves until it is dropped.
pub struct Server {
    /// Where it listens.
    pub address: SocketAddr,
    _runtime: Runtime,
}

impl Server {
    /// Answers each request's path with query, and its JSON body, with the status and text that `answer` gives.
    /// With a certificate it speaks TLS.
    pub fn start(
        certificate: Option<&Certificate>,
        answer: impl Fn(&str, Value) -> (u16, String) + Send + Sync + 'static,
    ) -> Result<Self> {
        Self::start_on(Ipv4Addr::LOCALHOST, certificate, answer)
    }

    /// The same on another address of loopback.
    pub(crate) fn start_on(
        host: Ipv4Addr,
        certificate: Option<&Certificate>,
        answer: impl Fn(&str, Value) -> (u16, String) + Send + Sync + 'static,
    ) -> Result<Self> {
        ensure!(host.is_loopback(), "{host} is not on loopback");
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        let listener = runtime.block_on(TcpListener::bind((host, 0)))?;
        let (address, answer) = (listener.local_addr()?, Arc::new(answer));
        let service = service_fn(move |request: Request<Incoming>| {
            let answer = answer.clone();
            async move {
                let target = request.uri().to_string();
                let body = request.into_body().collect().await?.to_bytes();
                let (status, text) = answer(&target, serde_json::from_slice(&body).unwrap_or_default());
                let response = Response::builder().status(status).header("content-type", "application/json");
                anyhow::Ok(response.body(Full::new(Bytes::from(text)))?)
            }
        });
        let acceptor = certificate.map(Certificate::server_config).transpose()?.map(TlsAcceptor::from);
        runtime.spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let (acceptor, service, http) = (acceptor.clone(), service.clone(), http1::Builder::new());
                tokio::spawn(async move {
                    anyhow::Ok(match acceptor {
                        Some(acceptor) => {
                            http.serve_connection(TokioIo::new(acceptor.accept(stream).await?), service).await
                        }
                        None => http.serve_connection(TokioIo::new(stream), service).await,
                    })
                });
            }
        });
        Ok(Self { address, _runtime: runtime })
    }
}
