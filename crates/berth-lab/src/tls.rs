//! Certificates for servers on loopback, and a client that trusts one.

use std::net::{SocketAddr, TcpStream};
use std::sync::Arc;

use anyhow::Result;
use http_body_util::{BodyExt, Full};
use hyper::Request;
use hyper::body::Bytes;
use hyper::client::conn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::{ClientConfig, ClientConnection, RootCertStore, ServerConfig, StreamOwned};
use tokio_rustls::TlsConnector;

#[expect(deprecated, reason = "ring is the provider that kube is built with, and a second one would clash")]
pub(crate) fn provider() -> Arc<CryptoProvider> {
    rustls::crypto::ring::default_provider().into()
}

/// A self-signed certificate, in PEM form.
#[derive(Clone)]
pub struct Certificate {
    /// Also its own authority.
    pub certificate: String,
    /// Its private key.
    pub key: String,
}

impl Certificate {
    /// A new one for 127.0.0.1.
    pub fn new() -> Result<Self> {
        Self::of("127.0.0.1")
    }

    pub(crate) fn of(host: &str) -> Result<Self> {
        let made = rcgen::generate_simple_self_signed([host.into()])?;
        Ok(Self { certificate: made.cert.pem(), key: made.signing_key.serialize_pem() })
    }

    pub(crate) fn server_config(&self) -> Result<Arc<ServerConfig>> {
        let chain = vec![CertificateDer::from_pem_slice(self.certificate.as_bytes())?];
        let builder = ServerConfig::builder_with_provider(provider()).with_safe_default_protocol_versions()?;
        Ok(builder
            .with_no_client_auth()
            .with_single_cert(chain, PrivateKeyDer::from_pem_slice(self.key.as_bytes())?)?
            .into())
    }
}

/// A client of one server that makes a new connection each time.
pub struct Client {
    /// The server.
    pub address: SocketAddr,
    /// The authorities that it trusts, in PEM form.
    pub bundle: String,
}

impl Client {
    fn config(&self, protocol: &[u8]) -> Result<Arc<ClientConfig>> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(CertificateDer::pem_slice_iter(self.bundle.as_bytes()).flatten());
        let builder = ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions()?;
        let mut config = builder.with_root_certificates(roots).with_no_client_auth();
        config.alpn_protocols = vec![protocol.into()];
        Ok(config.into())
    }

    /// A connection on which to speak HTTP/1.1 by hand, with its handshake done.
    pub fn connect(&self) -> Result<StreamOwned<ClientConnection, TcpStream>> {
        let mut session = ClientConnection::new(self.config(b"http/1.1")?, ServerName::from(self.address.ip()))?;
        let mut socket = TcpStream::connect(self.address)?;
        session.complete_io(&mut socket)?;
        Ok(StreamOwned::new(session, socket))
    }

    /// Posts a body, and returns the status and the answer.
    pub fn post(&self, path: &str, body: impl Into<Bytes>, http2: bool) -> Result<(u16, String)> {
        let request = Request::post(format!("https://{}{path}", self.address)).body(Full::new(body.into()))?;
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
            let connector = TlsConnector::from(self.config(if http2 { b"h2" } else { b"http/1.1" })?);
            let socket = tokio::net::TcpStream::connect(self.address).await?;
            let stream = TokioIo::new(connector.connect(ServerName::from(self.address.ip()), socket).await?);
            let response = if http2 {
                let (mut sender, connection) = conn::http2::handshake(TokioExecutor::new(), stream).await?;
                tokio::spawn(connection);
                sender.send_request(request).await?
            } else {
                let (mut sender, connection) = conn::http1::handshake(stream).await?;
                tokio::spawn(connection);
                sender.send_request(request).await?
            };
            let status = response.status().as_u16();
            Ok((status, String::from_utf8(response.into_body().collect().await?.to_bytes().into())?))
        })
    }
}
