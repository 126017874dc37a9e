//! Where the server listens.

use std::{
    io,
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
};

use tokio::net::TcpListener;

use crate::error::Error;

/// A port, and the addresses on which to open it.
#[derive(Clone, Copy)]
pub enum ListenAddress {
    /// Every address: of both families where there is IPv6, since a pod may have only that.
    Every(u16),
    /// Only this one.
    One(SocketAddr),
}

impl ListenAddress {
    /// The listener, and the address that it has got.
    pub(super) async fn bind(self) -> Result<(TcpListener, SocketAddr), Error> {
        match self {
            Self::One(address) => bind(address).await,
            Self::Every(port) => match bind((Ipv6Addr::UNSPECIFIED, port).into()).await {
                // A port that is taken must not leave the server listening on half of its addresses.
                Err(Error::Listen { cause, .. }) if cause.kind() != io::ErrorKind::AddrInUse => {
                    bind((Ipv4Addr::UNSPECIFIED, port).into()).await
                }
                result => result,
            },
        }
    }
}

async fn bind(address: SocketAddr) -> Result<(TcpListener, SocketAddr), Error> {
    let listener = TcpListener::bind(address).await.map_err(|cause| Error::Listen { address, cause })?;
    let bound = listener.local_addr().unwrap_or(address);
    Ok((listener, bound))
}
