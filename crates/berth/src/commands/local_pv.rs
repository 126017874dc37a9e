//! `berth local-pv`.

use anyhow::Result;
use berth_answer::local_pv::{self, Question};
use berth_answer::words::list;
use berth_engine::caveat;
use berth_engine::schedule::State;
use berth_model::api::LabelSelector;
use berth_model::{Kind, Name, Quantity};
use clap::Args;

use crate::globals::Globals;
use crate::input::InputFlags;
use crate::output::{self, DataFormat};
use crate::status::Status;

/// Anything smaller is a slip for a larger unit, as in 500m.
const SMALLEST_BYTES: i64 = 1 << 20;

/// Print a storage class and one local volume for each node, so that the scheduler can choose among them
#[derive(Args)]
pub struct LocalPv {
    /// The class's name
    #[arg(long, value_name = "NAME", required_unless_present = "claim", value_parser = parse_class)]
    class: Option<Name>,
    /// The directory, which must exist on each node
    #[arg(long, value_name = "DIR", value_parser = parse_path)]
    path: String,
    /// Each volume's size, such as 50Gi
    #[arg(long, required_unless_present = "claim", value_parser = parse_size, allow_hyphen_values = true)]
    size: Option<Quantity>,
    /// Only the nodes with these labels
    #[arg(short = 'l', long)]
    selector: Option<LabelSelector>,
    /// Take class, size and modes from this claim, and keep to the nodes where its pod can run
    #[arg(long, value_name = "NAMESPACE/NAME")]
    claim: Option<String>,
    /// The output format
    #[arg(short, long, value_enum, default_value = "yaml", value_name = "FORMAT")]
    output: DataFormat,
    #[command(flatten)]
    input: InputFlags,
}

fn parse_class(text: &str) -> Result<Name, &'static str> {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    let is_word = |word: &str| {
        word.starts_with(is_plain) && word.ends_with(is_plain) && word.chars().all(|c| is_plain(c) || c == '-')
    };
    if text.len() <= 253 && text.split('.').all(is_word) {
        Ok(text.into())
    } else {
        Err("expected lower-case letters, digits, dashes and dots")
    }
}

fn parse_path(text: &str) -> Result<String, &'static str> {
    let is_absolute = text.starts_with('/') && !text.split('/').any(|part| part == "..");
    if is_absolute { Ok(text.into()) } else { Err("expected an absolute path without .., such as /mnt/data") }
}

fn parse_size(text: &str) -> Result<Quantity, &'static str> {
    text.parse()
        .ok()
        .filter(|size: &Quantity| size.value() >= SMALLEST_BYTES)
        .ok_or("expected a size of at least 1Mi, such as 500Mi or 50Gi")
}

impl LocalPv {
    pub fn run(&self, globals: &Globals) -> Result<Status> {
        let input = self.input.read(&globals.cluster)?;
        input.require_nodes()?;
        let claim = self.claim.as_deref().map(|claim| claim.split_once('/').unwrap_or((input.namespace(), claim)));
        let question = Question {
            class: self.class.clone(),
            path: self.path.clone(),
            size: self.size,
            selector: self.selector.clone().unwrap_or_default(),
            claim: claim.map(|(namespace, name)| (namespace.into(), name.into())),
        };
        let answer = local_pv::answer(&State::new(&input.cluster), &question)?;
        output::objects(self.output, &answer.objects)?;
        answer.remarks.iter().for_each(|remark| output::note(remark));
        if !answer.nodes.is_empty() {
            output::note(&format!(
                "the directory {} must exist on {}; nothing creates it, and nothing enforces the size",
                self.path,
                list(&answer.nodes)
            ));
            output::note("the scheduler chooses a node once; when its claim is bound, a pod stays on that node");
        }
        let caveats = caveat::of_kinds(&input.cluster, [Kind::PersistentVolume, Kind::StorageClass]);
        Ok(Status::of(false, caveats.is_incomplete()))
    }
}
