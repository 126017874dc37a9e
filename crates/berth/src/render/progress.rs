//! A drain as it goes: live lines on a terminal, plain ones in a log, or JSON lines.

use std::cell::RefCell;
use std::collections::HashMap;
use std::time::Duration;

use anyhow::Result;
use berth_answer::plan::drain::Report;
use berth_answer::words::list;
use berth_kube::drain::{Ending, Event, Progress, Stop};
use berth_model::Name;
use clap::ValueEnum;
use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use schemars::JsonSchema;
use serde::Serialize;

use super::{BAD, GOOD, PLAIN, Page, printable};
use crate::output;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

/// One line of `-o json`.
#[derive(Serialize, JsonSchema)]
#[serde(tag = "event", rename_all = "camelCase")]
pub enum JsonLine<'a> {
    /// The rehearsal: at the start, and again if a later one stops the drain.
    Plan { plan: &'a Report },
    /// The last line, except after a dry run, or an error that comes before any change.
    End {
        /// Whether every node is empty.
        drained: bool,
        /// The nodes that are.
        emptied: &'a [Name],
        /// Why it stopped.
        message: Option<&'a str>,
        /// Whether everything that was to be taken back has been.
        tidy: bool,
    },
    #[serde(untagged)]
    Progress(&'a Progress),
}

pub struct Reporter {
    format: Format,
    /// Hidden unless stderr is a terminal.
    display: MultiProgress,
    lines: RefCell<HashMap<Name, ProgressBar>>,
}

impl Reporter {
    pub fn new(format: Format) -> Self {
        Self { format, display: MultiProgress::new(), lines: RefCell::default() }
    }

    pub fn plan(&self, plan: &Report) -> Result<()> {
        if self.format == Format::Json {
            return output::json_line(&JsonLine::Plan { plan });
        }
        let mut page = Page::new(false);
        super::drain::report(&mut page, plan);
        output::plain(&page.text())
    }

    /// A reader that has gone away is no reason to stop in the middle of a drain, so nothing here fails.
    pub fn progress(&self, progress: &Progress) {
        if self.format == Format::Json {
            let _ = output::json_line(&JsonLine::Progress(progress));
            return;
        }
        let waiting = if progress.event == Event::Waiting { "waiting " } else { "" };
        let text = printable(&format!("{}: {waiting}{}", progress.node, progress.message)).into_owned();
        if progress.event == Event::Waiting && !self.display.is_hidden() {
            self.lines.borrow_mut().entry(progress.node.clone()).or_insert_with(|| self.new_line()).set_message(text);
            return;
        }
        if matches!(progress.event, Event::Drained | Event::Released | Event::Cordoned) {
            self.lines.borrow_mut().remove(&progress.node);
        }
        self.display.suspend(|| output::log(&format!("{} {text}", progress.time.strftime("%H:%M:%S"))));
    }

    fn new_line(&self) -> ProgressBar {
        let style =
            ProgressStyle::with_template("{spinner} {msg}").unwrap_or_else(|_| ProgressStyle::default_spinner());
        let line = self.display.add(ProgressBar::new_spinner().with_style(style).with_finish(ProgressFinish::AndClear));
        line.enable_steady_tick(Duration::from_millis(120));
        line
    }

    pub fn unchanged(&self, message: &str) -> Result<()> {
        output::error(message);
        self.end_without_drain(Some(message))
    }

    pub fn end_without_drain(&self, message: Option<&str>) -> Result<()> {
        let end = JsonLine::End { drained: false, emptied: &[], message, tidy: true };
        if self.format == Format::Json { output::json_line(&end) } else { Ok(()) }
    }

    pub fn ending(&self, ending: &Ending) -> Result<()> {
        self.lines.borrow_mut().clear();
        if let Some(Stop::Plan(plan)) = &ending.stop {
            self.plan(plan)?;
        }
        let (why, is_tidy) = (ending.stop.as_ref().map(ToString::to_string), ending.untidy.is_none());
        if self.format == Format::Json {
            return output::json_line(&JsonLine::End {
                drained: why.is_none(),
                emptied: &ending.emptied,
                message: why.as_deref(),
                tidy: is_tidy,
            });
        }
        let (mut page, emptied) = (Page::new(false), list(&ending.emptied));
        match why {
            None => page.line(0, GOOD, &format!("Drained {emptied}."), ""),
            Some(why) => {
                page.line(0, BAD, "Stopped:", &format!("{}.", why.replace('\n', "; ")));
                let kept =
                    if emptied.is_empty() { String::new() } else { format!("Empty and still cordoned: {emptied}. ") };
                let rest = if is_tidy { "No other cordon or count of this drain's remains." } else { "" };
                page.line(1, PLAIN, "", &format!("{kept}{rest}"));
            }
        }
        output::plain(&page.text())
    }
}
