//! `berth rules`.

use anyhow::Result;
use berth_rules::{RULES, Rule};
use clap::Args;
use itertools::Itertools;

use crate::output;
use crate::render::STRONG;
use crate::status::Status;

/// List the rules of `berth check`, or explain one
#[derive(Args)]
pub struct Rules {
    /// A rule's id
    #[arg(value_name = "ID", value_parser = Rule::named)]
    rule: Option<&'static Rule>,
}

impl Rules {
    pub fn run(&self) -> Result<Status> {
        let width = RULES.iter().map(|rule| rule.id.len()).max().unwrap_or_default();
        let line = |rule: &&Rule| format!("{STRONG}{:width$}{STRONG:#}  {}\n", rule.id, rule.summary());
        output::plain(&self.rule.map_or_else(|| RULES.iter().map(line).join(""), Rule::page))?;
        Ok(Status::AllIsWell)
    }
}
