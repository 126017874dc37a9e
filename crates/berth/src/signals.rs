//! Turns signals into a request to stop and tidy up.

use std::future::pending;
use std::io;
use std::process::{self, Command, Stdio};
use std::time::Duration;

use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::output;
use crate::status::Status;

/// Signals that come closer together are one. `timeout`, for one, signals both its child and the child's group.
const ECHO: Duration = Duration::from_millis(100);

/// The first SIGINT, SIGTERM or SIGHUP cancels `interrupt`. A second SIGINT or SIGTERM ends the process at once, as a
/// kill would, with `last_words` as its error.
pub fn cancel_on_signal(interrupt: CancellationToken, last_words: &'static str) -> io::Result<()> {
    let mut hangups = if is_hangup_ignored() { None } else { Some(signal(SignalKind::hangup())?) };
    let (mut interrupts, mut terminations) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    tokio::spawn(async move {
        let mut first: Option<Instant> = None;
        loop {
            tokio::select! {
                _ = interrupts.recv() => {}
                _ = terminations.recv() => {}
                () = next(hangups.as_mut()) => {
                    interrupt.cancel();
                    continue;
                }
            }
            match first {
                None => {
                    first = Some(Instant::now());
                    interrupt.cancel();
                }
                Some(first) if first.elapsed() < ECHO => {}
                Some(_) => {
                    output::error(last_words);
                    process::exit(Status::NoAnswer as i32);
                }
            }
        }
    });
    Ok(())
}

async fn next(signals: Option<&mut Signal>) {
    match signals {
        Some(signals) => _ = signals.recv().await,
        None => pending().await,
    }
}

/// Whether berth was started by `nohup`, or like it. No safe call tells, but a child inherits an ignored signal, and so
/// survives it.
fn is_hangup_ignored() -> bool {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", "kill -s HUP $$"]).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    shell.status().is_ok_and(|status| status.success())
}
