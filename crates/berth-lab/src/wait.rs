//! Waits on conditions, and not on the clock.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};

/// Generous, since it only matters when something is broken.
const PATIENCE: Duration = Duration::from_secs(90);

/// Polls until `probe` finds something.
pub fn wait_for<T>(what: &str, mut probe: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = probe()? {
            return Ok(found);
        }
        if Instant::now() > deadline {
            bail!("gave up waiting for {what}");
        }
        thread::sleep(Duration::from_millis(100));
    }
}

/// Polls until a condition holds.
pub fn wait_until(what: &str, mut holds: impl FnMut() -> Result<bool>) -> Result<()> {
    wait_for(what, || Ok(if holds()? { Some(()) } else { None }))
}
