//! The four questions that each round asks of the cluster.

use anyhow::Result;
use berth_answer::plan::nodes::SelectionError;
use berth_answer::plan::{outage, upgrade};
use berth_answer::why;
use berth_engine::platform::Strategy;
use berth_engine::schedule::State;
use berth_engine::scope::Scope;
use berth_engine::supply::Shape;
use berth_rules::RULES;
use clap::Args;
use jiff::Timestamp;

use super::gauge::Gauge;
use super::metrics;
use crate::accept::AcceptFlag;
use crate::autoscaling::AutoscalingFlag;
use crate::causes::CauseFlags;
use crate::checked::Checked;
use crate::commands::check::question;
use crate::config::Config;
use crate::globals::Globals;
use crate::input::Input;
use crate::render::html::Chart;
use crate::render::{self, CAUTION, Page};

#[derive(Args)]
pub struct QuestionFlags {
    /// The label that holds a node's group, if it is not one of the platforms' own
    #[arg(long, value_name = "KEY")]
    group_label: Option<String>,
    #[command(flatten)]
    causes: CauseFlags,
    #[command(flatten)]
    autoscaling: AutoscalingFlag,
}

/// What is kept of a round. The cluster itself is not.
pub struct Answers {
    pub read_at: Timestamp,
    pub upgrade: Answer,
    pub outage: Answer,
    pub why: Answer,
    pub check: Answer,
}

pub struct Answer {
    pub page: Page,
    pub chart: Chart,
    pub gauges: Vec<Gauge>,
}

impl Answers {
    pub fn gauges(&self) -> impl Iterator<Item = &Gauge> {
        [&self.upgrade, &self.outage, &self.why, &self.check].into_iter().flat_map(|answer| &answer.gauges)
    }
}

impl QuestionFlags {
    pub fn answer(&self, globals: &Globals, input: &Input) -> Result<Answers> {
        let mut state = self.autoscaling.state(globals, &input.cluster)?;
        let (why, check) = (self.why(&state)?, check(&state, input, globals.config.load()?));
        AcceptFlag::default().record(globals, &mut state)?;
        let read_at = input.cluster.time().unwrap_or_else(Timestamp::now);
        Ok(Answers { read_at, upgrade: self.upgrade(&state), outage: self.outage(&state), why, check })
    }

    fn upgrade(&self, state: &State) -> Answer {
        let question = upgrade::Question {
            groups: vec![],
            group_label: self.group_label.clone(),
            platform: None,
            strategy: Strategy::Default,
            batch: None,
            max_surge: None,
            shape: Shape::default(),
        };
        match upgrade::answer(state, &question, &self.causes.options(&|_| {}), &|_, _| {}) {
            Ok(report) => Answer {
                page: Page::of(false, |page| render::upgrade::report(page, &report, false)),
                chart: render::html::plan::upgrade(state, &report, self.group_label.as_deref()),
                gauges: metrics::of_upgrade(&report.groups, report.ungrouped.len(), &report.not_checked),
            },
            Err(error) => {
                Answer::without_nodes("plan upgrade", state, &error, metrics::of_upgrade(&[], state.nodes().len(), &[]))
            }
        }
    }

    fn outage(&self, state: &State) -> Answer {
        match outage::of_each_zone(state, &self.causes.options(&|_| {})) {
            Ok(report) => Answer {
                page: Page::of(false, |page| render::outage::report(page, &report)),
                chart: render::html::plan::outage(state, &report),
                gauges: metrics::of_outages(state.cluster(), &report.zones),
            },
            Err(error) => Answer::without_nodes("plan outage", state, &error, vec![]),
        }
    }

    fn why(&self, state: &State) -> Result<Answer> {
        let scope = Scope::default();
        let report = why::answer(state, &[], &scope, &self.causes.options(&|_| {}))?;
        Ok(Answer {
            page: Page::of(false, |page| render::why::page(page, &report, &scope, false, true)),
            chart: render::html::why::chart(state, &report),
            gauges: vec![metrics::of_stuck_pods(&report)],
        })
    }
}

fn check(state: &State, input: &Input, config: &Config) -> Answer {
    let (scope, mut checked) = (Scope::default(), Checked::default());
    for view in input.views() {
        checked.add(state, view.sources, question(RULES, &scope, config), None);
    }
    let report = checked.report(input);
    Answer {
        page: Page::of(false, |page| render::check::page(page, &report, &scope)),
        chart: render::check::chart(state, &report),
        gauges: vec![metrics::of_findings(checked.findings())],
    }
}

impl Answer {
    /// For a cluster without groups or without zones, of which the other questions can still be asked.
    fn without_nodes(command: &'static str, state: &State, error: &SelectionError, gauges: Vec<Gauge>) -> Self {
        Self {
            page: Page::of(false, |page| page.line(0, CAUTION, &format!("Nothing was rehearsed: {error}."), "")),
            chart: Chart::new(command, "Pods", state, None),
            gauges,
        }
    }
}
