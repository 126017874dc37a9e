//! Results to stdout, everything else to stderr.

use std::cell::Cell;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use indicatif::{ProgressBar, ProgressFinish};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use crate::render::html::{self, Chart};
use crate::render::{self, Page, markdown};

const SCHEMA_VERSION: u32 = 1;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Yaml,
    Html,
    Markdown,
}

#[derive(Args)]
pub struct ReportFlags<F: ValueEnum + Send + Sync + 'static = Format> {
    /// The output format
    #[arg(short, long, value_enum, default_value = "text", value_name = "FORMAT")]
    pub output: F,
    /// Cut no list short, in the formats for people
    #[arg(long)]
    pub all: bool,
}

/// The formats of output that is itself Kubernetes objects.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum DataFormat {
    Json,
    Yaml,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Versioned<'a, T> {
    /// Raised only for a change that would break a reader.
    schema_version: u32,
    #[serde(flatten)]
    report: &'a T,
}

impl<F: ValueEnum + Send + Sync> ReportFlags<F> {
    /// The same, for a command that has more formats than this one.
    pub fn with(&self, output: Format) -> ReportFlags {
        ReportFlags { output, all: self.all }
    }
}

impl ReportFlags {
    /// Whether the report will be read apart from the command that made it.
    pub fn is_document(&self) -> bool {
        matches!(self.output, Format::Html | Format::Markdown)
    }
}

/// Prints a report; `words` and `chart` lay it out for people.
pub fn report(
    flags: &ReportFlags,
    report: &impl Serialize,
    words: impl FnOnce(&mut Page),
    chart: impl FnOnce() -> Chart,
) -> Result<()> {
    Printer::new(flags).report(report, words, chart)
}

/// Prints a report in two steps, so that in text its verdict does not wait for the search for remedies.
pub struct Printer<'a> {
    flags: &'a ReportFlags,
    /// How many lines of the page have been printed.
    printed: Cell<usize>,
}

impl<'a> Printer<'a> {
    pub fn new(flags: &'a ReportFlags) -> Self {
        Self { flags, printed: Cell::new(0) }
    }

    /// `words` lays out the report as it stands.
    pub fn verdict(&self, words: impl FnOnce(&mut Page)) {
        if self.flags.output == Format::Text {
            let mut page = Page::of(self.flags.all, words);
            self.printed.set(page.keep_verdict());
            // The rest of the report will fail in the same way, and say so.
            let _ = plain(&page.text());
        }
    }

    /// See [`report`].
    pub fn report(
        &self,
        report: &impl Serialize,
        words: impl FnOnce(&mut Page),
        chart: impl FnOnce() -> Chart,
    ) -> Result<()> {
        let page = || Page::of(self.flags.all, words);
        match self.flags.output {
            Format::Json => versioned(DataFormat::Json, report),
            Format::Yaml => versioned(DataFormat::Yaml, report),
            Format::Text => plain(&page().after(self.printed.get()).text()),
            Format::Html => plain(&html::document(&page(), &chart())),
            Format::Markdown => plain(&markdown::of(&page())),
        }
    }
}

fn versioned(format: DataFormat, report: &impl Serialize) -> Result<()> {
    data(format, &Versioned { schema_version: SCHEMA_VERSION, report })
}

pub fn json_line(report: &impl Serialize) -> Result<()> {
    let line = serde_json::to_string(&Versioned { schema_version: SCHEMA_VERSION, report })?;
    finish(writeln!(io::stdout(), "{line}"))
}

/// Sends a server's log to stderr, as lines of JSON.
pub fn start_log() {
    tracing_subscriber::fmt().json().flatten_event(true).with_target(false).with_writer(io::stderr).init();
}

/// A line of progress.
pub fn log(line: &str) {
    // With stderr gone there is nowhere left to complain.
    let _ = writeln!(io::stderr(), "{line}");
}

/// Asks on the terminal, unless `--yes` has answered already.
pub fn confirm(question: &str, is_answered: bool) -> Result<bool> {
    if is_answered {
        return Ok(true);
    }
    ensure!(
        io::stdin().is_terminal(),
        "nothing was changed, since there is no terminal to ask on; add --yes to go ahead"
    );
    write!(io::stderr(), "{} [y/N] ", render::printable(question))?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}

pub fn plain(text: &str) -> Result<()> {
    finish(anstream::stdout().write_all(text.as_bytes()))
}

pub fn data(format: DataFormat, value: &impl Serialize) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    let written = match format {
        DataFormat::Json => {
            serde_json::to_writer_pretty(&mut out, value).map_err(io::Error::from).and_then(|()| writeln!(out))
        }
        DataFormat::Yaml => berth_manifest::write_yaml(&mut out, value),
    };
    finish(written.and_then(|()| out.flush()))
}

/// Prints objects for `kubectl apply`: as documents in YAML, and as a `List` in JSON.
pub fn objects(format: DataFormat, objects: &[Value]) -> Result<()> {
    match format {
        DataFormat::Json => data(format, &json!({"apiVersion": "v1", "kind": "List", "items": objects})),
        DataFormat::Yaml => objects
            .iter()
            .try_for_each(|object| finish(writeln!(io::stdout(), "---")).and_then(|()| data(format, object))),
    }
}

/// A reader that has seen enough, such as `head`, is no error.
fn finish(written: io::Result<()>) -> Result<()> {
    match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other.context("cannot write the answer"),
    }
}

pub fn warning(message: &str) {
    remark(render::CAUTION, "warning", message);
}

pub fn note(message: &str) {
    remark(render::STRONG, "note", message);
}

pub fn error(message: &str) {
    remark(render::BAD, "error", message);
}

fn remark(style: anstyle::Style, label: &str, message: &str) {
    let lines: Vec<_> = message.lines().map(render::printable).collect();
    // With stderr gone there is nowhere left to complain.
    let _ = writeln!(anstream::stderr(), "{style}{label}:{style:#} {}", lines.join("\n"));
}

/// A spinner on stderr, if that is a terminal, until the value is dropped.
pub fn progress(message: &'static str) -> ProgressBar {
    let spinner = ProgressBar::new_spinner().with_message(message).with_finish(ProgressFinish::AndClear);
    spinner.enable_steady_tick(Duration::from_millis(120));
    spinner
}
