//! `berth plan`.

mod drain;
mod route;
mod upgrade;

use anyhow::Result;
use berth_model::api::IntOrPercent;
use clap::Subcommand;

pub use drain::DrainFlags;

use crate::{globals::Globals, status::Status};

/// Rehearse a change without making it
#[derive(Subcommand)]
pub enum Plan {
    Drain(drain::Drain),
    Upgrade(upgrade::Upgrade),
    Route(route::Route),
}

impl Plan {
    pub fn run(&self, globals: &Globals) -> Result<Status> {
        match self {
            Self::Drain(command) => command.run(globals),
            Self::Upgrade(command) => command.run(globals),
            Self::Route(command) => command.run(globals),
        }
    }
}

/// A number of nodes up to `most`, or a share.
fn parse_batch(text: &str, most: u32) -> Result<IntOrPercent, String> {
    let within = |digits: &str, most| digits.parse().ok().filter(|number| (1..=most).contains(number));
    let parsed = match text.strip_suffix('%') {
        Some(share) => within(share, 100).map(IntOrPercent::Percent),
        None => within(text, most).map(IntOrPercent::Int),
    };
    let numbers = if most == u32::MAX { "1 or more".into() } else { format!("1 to {most}") };
    parsed.ok_or_else(|| format!("expected {numbers}, or 1% to 100%"))
}
