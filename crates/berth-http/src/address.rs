//! Where a server listens.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::str::FromStr;

use tokio::net::TcpListener;

/// A port that cannot be had.
#[derive(Debug, thiserror::Error)]
#[error("cannot listen on {address}: {cause}")]
pub struct ListenError {
    address: SocketAddr,
    cause: io::Error,
}

/// A port, and the addresses on which to open it.
#[derive(Clone, Copy)]
pub enum ListenAddress {
    /// Every address: of both families where there is IPv6, since a pod may have only that.
    Every(u16),
    /// Only this one.
    One(SocketAddr),
}

/// As in Go, `:8443` means every address.
impl FromStr for ListenAddress {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let address = match text.strip_prefix(':') {
            Some(port) => port.parse().ok().map(Self::Every),
            None => text.parse().ok().map(Self::One),
        };
        address.ok_or("expected an IP address and a port, such as 127.0.0.1:8443, or :8443 for every address")
    }
}

impl ListenAddress {
    /// The listener, and the address that it has got.
    pub async fn bind(self) -> Result<(TcpListener, SocketAddr), ListenError> {
        match self {
            Self::One(address) => bind(address).await,
            Self::Every(port) => match bind((Ipv6Addr::UNSPECIFIED, port).into()).await {
                // A port that is taken must not leave the server listening on half of its addresses.
                Err(ListenError { cause, .. }) if cause.kind() != io::ErrorKind::AddrInUse => {
                    bind((Ipv4Addr::UNSPECIFIED, port).into()).await
                }
                result => result,
            },
        }
    }
}

async fn bind(address: SocketAddr) -> Result<(TcpListener, SocketAddr), ListenError> {
    let listener = TcpListener::bind(address).await.map_err(|cause| ListenError { address, cause })?;
    let bound = listener.local_addr().unwrap_or(address);
    Ok((listener, bound))
}
