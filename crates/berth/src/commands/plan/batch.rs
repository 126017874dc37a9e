//! Numbers of nodes on the command line.

use berth_model::api::IntOrPercent;

/// A number of nodes up to `most`, or a share.
pub fn parse_batch(text: &str, most: u32) -> Result<IntOrPercent, String> {
    let within = |digits: &str, most| digits.parse().ok().filter(|number| (1..=most).contains(number));
    let parsed = match text.strip_suffix('%') {
        Some(share) => within(share, 100).map(IntOrPercent::Percent),
        None => within(text, most).map(IntOrPercent::Int),
    };
    let numbers = if most == u32::MAX { "1 or more".into() } else { format!("1 to {most}") };
    parsed.ok_or_else(|| format!("expected {numbers}, or 1% to 100%"))
}

/// One of an upgrade's two settings, of which either may be 0.
pub fn parse_setting(text: &str) -> Result<IntOrPercent, String> {
    if text == "0" { Ok(IntOrPercent::Int(0)) } else { parse_batch(text, 100) }
}
