//! A steady load of good reviews, beside malformed, oversized and abandoned ones.

use std::io::Write;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use berth_lab::tls::Client;
use berth_lab::webhook::Webhook;
use berth_lab::{Api, Workspace};

use super::objects;
use super::runner::BenchRunner;

const MINUTES: u32 = 10;
const GOOD_CLIENTS: usize = 4;
/// Between one client's requests.
const GOOD_PAUSE: Duration = Duration::from_millis(10);
const BAD_PAUSE: Duration = Duration::from_millis(100);

pub fn run(runner: &BenchRunner) -> Result<()> {
    let workspace = Workspace::new()?;
    let webhook = Webhook::with_files(runner.command(), &workspace, "", &[])?;
    let (client, end) = (&webhook.client, Instant::now() + Duration::from_mins(MINUTES.into()));
    thread::scope(|scope| {
        let good: Vec<_> = (0..GOOD_CLIENTS).map(|_| scope.spawn(move || send_good(client, end))).collect();
        let bad = scope.spawn(move || repeat(end, BAD_PAUSE, |number| send_bad(client, number)));
        let mut memory = Vec::new();
        for _ in 0..MINUTES {
            thread::sleep(Duration::from_mins(1));
            memory.push(format!("{:.1}", webhook.process.memory()?[0]));
        }
        let count = |sender: thread::ScopedJoinHandle<'_, Result<usize>>| {
            sender.join().map_err(|_| anyhow!("a client panicked"))?
        };
        let (good, bad) = (good.into_iter().map(count).sum::<Result<usize>>()?, count(bad)?);
        println!("\n{good} good reviews were all answered rightly, beside {bad} bad requests.");
        println!("Resident MB after each minute: {}. Peak: {:.1}.", memory.join(", "), webhook.process.memory()?[1]);
        Ok(())
    })
}

/// Sends until the end, or the first failure, and counts.
fn repeat(end: Instant, pause: Duration, send: impl Fn(usize) -> Result<()>) -> Result<usize> {
    let mut sent = 0;
    while Instant::now() < end {
        send(sent)?;
        sent += 1;
        thread::sleep(pause);
    }
    Ok(sent)
}

/// On one lasting connection, as from an API server.
fn send_good(client: &Client, end: Instant) -> Result<usize> {
    let api = Api::new(&format!("https://{}", client.address), client.bundle.as_bytes(), "");
    let reviews = [objects::review(true), objects::review(false)];
    repeat(end, GOOD_PAUSE, |number| {
        let (status, answer) = api.send("POST", "/mutate", &reviews[number % 2])?;
        let is_right =
            answer["response"]["allowed"] == true && answer["response"]["patch"].is_string() == (number % 2 == 1);
        ensure!(status == 200 && is_right, "a good review got {status}: {answer}");
        Ok(())
    })
}

/// Each on a new connection.
fn send_bad(client: &Client, number: usize) -> Result<()> {
    let malformed = |body: Vec<u8>| {
        let (status, answer) = client.post("/mutate", body, number.is_multiple_of(2))?;
        ensure!(status == 400, "a malformed review got {status}: {answer}");
        Ok(())
    };
    let abandon = |head: &str, body: &[u8]| {
        let mut connection = client.connect()?;
        // The server hangs up once it has seen enough.
        let _ = write!(connection, "POST /mutate HTTP/1.1\r\nhost: berth\r\n{head}\r\n\r\n")
            .and_then(|()| connection.write_all(body));
        Ok(())
    };
    match number % 25 {
        0 => abandon("transfer-encoding: chunked", &[b"2000000\r\n".to_vec(), vec![b' '; 32 << 20]].concat()),
        1..5 => abandon("content-length: 1000000000", b"{"),
        5..10 => abandon("content-length: 100000", b"{\"request\":"),
        10..15 => malformed(vec![b'['; 1 << 20]),
        15..20 => malformed(vec![0xff; 1000]),
        _ => malformed(objects::review(false).to_string().bytes().take(number % 8000).collect()),
    }
}
