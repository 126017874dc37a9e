//! Builds the HTTP client for one set of credentials.
//!
//! It is kube's own stack but for the client certificate: kube has rustls parse that, which refuses the X.509 v1
//! certificates that MicroK8s and many scripts make. Only the server has to understand it.

use std::sync::Arc;
use std::time::Duration;

use http::header::AUTHORIZATION;
use http::uri::Scheme;
use http::{HeaderValue, Uri};
use hyper_rustls::{FixedServerNameResolver, HttpsConnector, HttpsConnectorBuilder, MaybeHttpsStream};
use hyper_timeout::TimeoutConnector;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::{SocksV5, Tunnel};
use hyper_util::client::legacy::{self};
use hyper_util::client::proxy::matcher::Intercept;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use kube::client::{Body, ConfigExt};
use kube::config::AuthProviderConfig;
use kube::{Client, Config};
use rustls::ClientConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use tokio::net::TcpStream;
use tower::util::BoxCloneSyncService;
use tower::{BoxError, ServiceBuilder, ServiceExt};
use tower_http::decompression::DecompressionLayer;

use crate::credentials::Credentials;
use crate::error::with_sources;
use crate::kubeconfig::Access;
use crate::proxy;

/// Both as in client-go.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
const KEEP_ALIVE: Duration = Duration::from_secs(30);

/// Opens a stream to a server, directly or through a proxy.
type Dialer = BoxCloneSyncService<Uri, MaybeHttpsStream<TokioIo<TcpStream>>, BoxError>;

pub(crate) fn client(access: &Access, credentials: &Credentials) -> Result<Client, String> {
    let failed = |error: kube::Error| with_sources(&error);
    let config = kube_config(access, credentials)?;
    let mut tls = config.rustls_client_config().map_err(failed)?;
    if let Some(certificate) = &credentials.certificate {
        let key = credentials.key.as_ref().ok_or("the client certificate has no key")?;
        tls.client_auth_cert_resolver = Arc::new(SingleCertAndKey::from(certified_key(certificate, key, &tls)?));
    }
    let dialer = dialer(proxy::choose(&access.server, access.cluster.proxy_url.as_deref())?, &tls);
    let mut connector = TimeoutConnector::new(with_tls(dialer, tls, access.cluster.tls_server_name.as_deref())?);
    connector.set_connect_timeout(Some(CONNECT_TIMEOUT));
    let service = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .layer(DecompressionLayer::new().gzip(!access.cluster.disable_compression))
        .option_layer(config.auth_layer().map_err(failed)?)
        .layer(config.extra_headers_layer().map_err(failed)?)
        .map_err(BoxError::from)
        .service(legacy::Builder::new(TokioExecutor::new()).pool_timer(TokioTimer::new()).build::<_, Body>(connector));
    Ok(Client::new(service, &access.namespace))
}

/// The settings that are left to kube: trust in the server, and the headers.
fn kube_config(access: &Access, credentials: &Credentials) -> Result<Config, String> {
    let (user, mut config) = (&access.user, Config::new(access.server.clone()));
    config.accept_invalid_certs = access.cluster.insecure_skip_tls_verify;
    if config.accept_invalid_certs || access.server.scheme() == Some(&Scheme::HTTP) {
        // With no list at all the system's authorities are loaded, and a container may have none.
        config.root_cert = Some(vec![]);
    } else if let Some(pem) = access.cluster.authorities()? {
        config.root_cert = Some(certificates(&pem, "certificate authority")?.iter().map(|der| der.to_vec()).collect());
    }
    if let Some(token) = &credentials.token {
        let mut header = HeaderValue::try_from(format!("Bearer {}", token.trim()))
            .map_err(|_| "the token has a line break or another control character in it")?;
        header.set_sensitive(true);
        config.headers.push((AUTHORIZATION, header));
    } else if let Some(username) = &user.username {
        config.auth_info.username = Some(username.clone());
        config.auth_info.password = Some(user.password.clone().into());
    } else if let Some(provider) = user.auth_provider.clone() {
        config.auth_info.auth_provider =
            Some(AuthProviderConfig { name: provider.name, config: provider.config, ..AuthProviderConfig::default() });
    }
    config.auth_info.impersonate.clone_from(&user.impersonate);
    config.auth_info.impersonate_uid.clone_from(&user.impersonate_uid);
    config.auth_info.impersonate_groups = Some(user.impersonate_groups.clone());
    config.auth_info.impersonate_user_extra = Some(user.impersonate_extra.clone());
    Ok(config)
}

fn certificates(pem: &[u8], what: &str) -> Result<Vec<CertificateDer<'static>>, String> {
    let found: Vec<_> = CertificateDer::pem_slice_iter(pem).map_while(Result::ok).collect();
    if found.is_empty() {
        return Err(format!("the {what} is not in PEM form"));
    }
    Ok(found)
}

fn certified_key(certificate: &[u8], key: &[u8], tls: &ClientConfig) -> Result<CertifiedKey, String> {
    let key = PrivateKeyDer::from_pem_slice(key).map_err(|_| "the client key is encrypted, or not in PEM form")?;
    let key =
        tls.crypto_provider().key_provider.load_private_key(key).map_err(
            |_| "the client key is not one of RSA with 2048 to 4096 bits, ECDSA P-256 or P-384, and Ed25519",
        )?;
    let certified = CertifiedKey::new(certificates(certificate, "client certificate")?, key);
    // Any other error says only that rustls cannot parse the certificate.
    if certified.keys_match() == Err(rustls::InconsistentKeys::KeyMismatch.into()) {
        return Err("the client key does not belong to the client certificate".into());
    }
    Ok(certified)
}

fn dialer(proxy: Option<Intercept>, tls: &ClientConfig) -> Dialer {
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_keepalive(Some(KEEP_ALIVE));
    let Some(proxy) = proxy else {
        return Dialer::new(tcp.map_response(MaybeHttpsStream::Http).map_err(BoxError::from));
    };
    if matches!(proxy.uri().scheme_str(), Some("http" | "https")) {
        let mut tunnel = Tunnel::new(proxy.uri().clone(), HttpsConnector::from((tcp, tls.clone())));
        if let Some(authorization) = proxy.basic_auth() {
            tunnel = tunnel.with_auth(authorization.clone());
        }
        return Dialer::new(tunnel.map_err(BoxError::from));
    }
    let mut socks = SocksV5::new(proxy.uri().clone(), tcp);
    if let Some((user, password)) = proxy.raw_auth() {
        socks = socks.with_auth(user.into(), password.into());
    }
    Dialer::new(socks.map_response(MaybeHttpsStream::Http).map_err(BoxError::from))
}

fn with_tls(dialer: Dialer, tls: ClientConfig, server_name: Option<&str>) -> Result<HttpsConnector<Dialer>, String> {
    let mut builder = HttpsConnectorBuilder::new().with_tls_config(tls).https_or_http();
    if let Some(name) = server_name {
        let name = ServerName::try_from(name).map_err(|_| format!("tls-server-name {name:?} is not a host name"))?;
        builder = builder.with_server_name_resolver(FixedServerNameResolver::new(name.to_owned()));
    }
    Ok(builder.enable_http1().wrap_connector(dialer))
}
