//! Durations in flags.

use std::time::Duration;

/// A duration as kubectl takes it: `90s`, `15m`, `1h30m`.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let signed = if text == "0" { Some(jiff::SignedDuration::ZERO) } else { text.parse().ok() };
    signed
        .and_then(|signed| Duration::try_from(signed).ok())
        .ok_or_else(|| "expected a duration such as 30s, 15m or 2h".into())
}
