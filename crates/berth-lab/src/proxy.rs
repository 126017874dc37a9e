//! A proxy on loopback that speaks HTTP's CONNECT and SOCKS 5, and leads to one server whatever it is asked for.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};

const SOCKS_5: u8 = 5;
const PASSWORD_METHOD: u8 = 2;
const DOMAIN_NAME: u8 = 3;

/// Serves until the process ends.
pub struct Proxy {
    /// Where it listens.
    pub address: SocketAddr,
    logins: Receiver<String>,
}

impl Proxy {
    /// Starts one that leads to `server`.
    pub fn start(server: SocketAddr) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let (address, (sender, logins)) = (listener.local_addr()?, mpsc::channel());
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let sender = sender.clone();
                thread::spawn(move || tunnel(&client, server, &sender));
            }
        });
        Ok(Self { address, logins })
    }

    /// `None` if it has not been used since the last call. Otherwise `user:password`, or nothing if none was given.
    pub fn take_login(&self) -> Option<String> {
        self.logins.try_iter().last()
    }
}

fn tunnel(client: &TcpStream, server: SocketAddr, logins: &Sender<String>) -> Result<()> {
    let mut first = [0];
    client.peek(&mut first)?;
    logins.send(if first == [SOCKS_5] { greet_socks(client)? } else { greet_http(client)? })?;
    let server = TcpStream::connect(server)?;
    thread::scope(|scope| {
        scope.spawn(|| io::copy(&mut &server, &mut &*client));
        _ = io::copy(&mut &*client, &mut &server);
        Ok(server.shutdown(Shutdown::Both)?)
    })
}

fn greet_http(mut client: &TcpStream) -> Result<String> {
    let mut login = Vec::new();
    for line in BufReader::new(client).lines().map_while(Result::ok).take_while(|line| !line.is_empty()) {
        if let Some((_, encoded)) = line.split_once(": Basic ") {
            login = BASE64_STANDARD.decode(encoded)?;
        }
    }
    client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
    Ok(String::from_utf8(login)?)
}

fn greet_socks(client: &TcpStream) -> Result<String> {
    let mut answers = client;
    let take = |count: u8| {
        let (mut requests, mut bytes) = (client, vec![0; count.into()]);
        requests.read_exact(&mut bytes).map(|()| bytes)
    };
    let take_counted = || take(take(1)?[0]);
    take(1)?;
    let mut login = Vec::new();
    if take_counted()?.contains(&PASSWORD_METHOD) {
        answers.write_all(&[SOCKS_5, PASSWORD_METHOD])?;
        take(1)?;
        login = [take_counted()?, take_counted()?].join(&b':');
        answers.write_all(&[1, 0])?;
    } else {
        answers.write_all(&[SOCKS_5, 0])?;
    }
    // The address and the port that it asks for.
    if take(4)?[3] == DOMAIN_NAME {
        take_counted()?
    } else {
        take(4)?
    };
    take(2)?;
    answers.write_all(&[SOCKS_5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
    Ok(String::from_utf8(login)?)
}
