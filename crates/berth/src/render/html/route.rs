//! The chart of `berth plan route`.

use berth_answer::plan::route::{Outcome, Report};
use berth_answer::words::count;
use berth_engine::schedule::State;

use super::{Chart, Mark, Subject};
use crate::render::STRONG;

pub fn chart(state: &State, report: &Report) -> Chart {
    let (mut chart, pool) = (Chart::new("plan route", "Workloads", state, None), &report.pool);
    chart.mark((Mark::Caution, "has the pool's label but not its taint"), &pool.untainted);
    chart.mark((Mark::Caution, "has the pool's taint but not its label"), &pool.unlabelled);
    chart.mark((Mark::Target, "in the pool"), &pool.nodes);
    for entry in &report.workloads {
        let (pods, reason) = (count(entry.pods, "pod"), entry.message.as_deref().unwrap_or_default());
        let (mark, summary, in_pool) = match entry.outcome {
            Outcome::Stranded => (
                Mark::Bad,
                format!("would have {} of {pods} stranded: {reason}", entry.stranded_pods),
                Some((Mark::Bad, "cannot take them all")),
            ),
            Outcome::Routed if pool.nodes.is_empty() => {
                (Mark::Caution, format!("would have {pods} routed to a pool without nodes"), None)
            }
            Outcome::Routed => (Mark::Good, format!("would have {pods} routed"), Some((Mark::Target, "in the pool"))),
            Outcome::Exempt => (Mark::Caution, format!("would be left alone: {reason}"), None),
        };
        let mut subject = Subject::new(mark, &entry.object.to_string(), &summary);
        subject.details.line(0, STRONG, "It lacks", &entry.missing);
        subject.places.extend(in_pool.map(|outcome| chart.place(outcome, &pool.nodes)));
        chart.subjects.push(subject);
    }
    chart.subjects.sort_by_key(|subject| subject.mark);
    chart
}
