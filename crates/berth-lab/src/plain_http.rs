//! Asks a server on loopback for a page.

use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpStream};

/// The whole answer with its headers, or nothing if the port is closed.
pub(crate) fn get(address: SocketAddr, path: &str, version: &str) -> String {
    let ask = |mut stream: TcpStream| {
        write!(stream, "GET {path} HTTP/{version}\r\nhost: berth\r\n\r\n")?;
        let mut answer = String::new();
        stream.read_to_string(&mut answer)?;
        io::Result::Ok(answer)
    };
    TcpStream::connect(address).and_then(ask).unwrap_or_default()
}
