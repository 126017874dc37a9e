//! The flags that say how an upgrade's new nodes differ from the old.

use berth_engine::schedule::State;
use berth_engine::supply::{NewMachine, Shape};
use berth_model::Name;
use berth_model::api::{InvalidTaint, Taint};
use clap::Args;

#[derive(Args)]
#[command(next_help_heading = "The new nodes")]
pub struct ShapeFlags {
    /// Their machine type, such as m7g.xlarge
    #[arg(long, value_name = "TYPE")]
    instance_type: Option<Name>,
    /// A label that they get, or with KEY- one that they lack
    #[arg(long, value_name = "KEY=VALUE|KEY-", value_parser = parse_label)]
    node_label: Vec<(Name, Option<Name>)>,
    /// A taint that they get, or with a - at its end one that they lack
    #[arg(long, value_name = "KEY=VALUE:EFFECT|KEY-", value_parser = parse_taint)]
    node_taint: Vec<TaintEdit>,
}

#[derive(Clone)]
struct TaintEdit {
    taint: Taint,
    is_removed: bool,
}

fn parse_label(text: &str) -> Result<(Name, Option<Name>), &'static str> {
    match (text.split_once('='), text.strip_suffix('-')) {
        (Some((key, value)), _) if !key.is_empty() => Ok((key.into(), Some(value.into()))),
        (None, Some(key)) if !key.is_empty() => Ok((key.into(), None)),
        _ => Err("expected KEY=VALUE, or KEY- to remove a label"),
    }
}

fn parse_taint(text: &str) -> Result<TaintEdit, InvalidTaint> {
    let taint = match text.strip_suffix('-') {
        Some(key) if !key.is_empty() && !key.contains([':', '=']) => Taint { key: key.into(), ..Taint::default() },
        removed => removed.unwrap_or(text).parse()?,
    };
    Ok(TaintEdit { taint, is_removed: text.ends_with('-') })
}

impl ShapeFlags {
    pub fn shape(&self, state: &State) -> Shape {
        let taints = |is_removed: bool| {
            self.node_taint.iter().filter(|edit| edit.is_removed == is_removed).map(|edit| edit.taint.clone()).collect()
        };
        Shape {
            machine: self.instance_type.as_ref().map(|name| NewMachine::new(state, name)),
            max_pods: None,
            labels: self.node_label.clone(),
            removed_taints: taints(true),
            taints: taints(false),
        }
    }
}
