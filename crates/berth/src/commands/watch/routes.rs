//! What each path serves.

use std::time::Instant;

use berth_answer::words::time;
use berth_http::{Response, StatusCode, respond, respond_in_words, respond_with_metrics};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::registry::Registry;

use super::answers::{Answer, Answers};
use super::gauge::Gauge;
use super::latest::Latest;
use crate::render::{BAD, FAINT, Page, html};

const REPORTS: &str = "/ (upgrades), /outage, /why and /check";

pub fn answer(path: &str, latest: &Latest, now: Instant) -> Response {
    match path {
        "/" => report(latest, now, |answers| &answers.upgrade),
        "/outage" => report(latest, now, |answers| &answers.outage),
        "/why" => report(latest, now, |answers| &answers.why),
        "/check" => report(latest, now, |answers| &answers.check),
        "/metrics" => respond_with_metrics(&metrics(latest, now)),
        "/readyz" if !latest.is_current(now) => respond_in_words(StatusCode::SERVICE_UNAVAILABLE, trouble(latest)),
        // A restart would not mend the API server, and would lose the last answers.
        "/healthz" | "/readyz" => respond_in_words(StatusCode::OK, "ok"),
        _ => respond_in_words(StatusCode::NOT_FOUND, &format!("there are /metrics, /healthz, /readyz, {REPORTS}")),
    }
}

/// Why the answers are not current.
fn trouble(latest: &Latest) -> &str {
    match (&latest.failure, &latest.round) {
        (Some(cause), _) => cause,
        (None, None) => "the first read of the cluster has not finished",
        (None, Some(_)) => "the latest read of the cluster has not finished",
    }
}

fn report(latest: &Latest, now: Instant, choose: fn(&Answers) -> &Answer) -> Response {
    let Some(round) = &latest.round else { return respond_in_words(StatusCode::SERVICE_UNAVAILABLE, trouble(latest)) };
    let (answer, read_at, is_current) = (choose(&round.answers), time(round.answers.read_at), latest.is_current(now));
    let page = Page::of(false, |page| {
        if !is_current {
            page.line(0, BAD, &format!("This report of {read_at} is out of date: {}.", trouble(latest)), "");
        }
        page.append(&answer.page);
        page.gap();
        page.line(1, FAINT, &format!("The cluster was read at {read_at}. The reports are at {REPORTS}."), "");
    });
    let status = if is_current { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE };
    respond(status, "text/html; charset=utf-8", html::document(&page, &answer.chart))
}

fn metrics(latest: &Latest, now: Instant) -> Registry {
    let mut gauges = vec![
        Gauge::of("berth_watch_failed", "1 if the last read of the cluster failed", latest.failure.is_some().into()),
        Gauge::of("berth_watch_stale", "1 if there is no recent answer", latest.is_stale(now).into()),
    ];
    if let Some(round) = &latest.round {
        let mut dropped = Gauge::new("berth_watch_dropped_series", "The series that a metric has no room for");
        for gauge in round.answers.gauges() {
            dropped.add(&[("metric", gauge.name)], gauge.dropped);
            gauges.push(if latest.is_current(now) { gauge.clone() } else { gauge.without_good_news() });
        }
        let read_at = round.answers.read_at.as_second().try_into().unwrap_or_default();
        gauges.extend([
            dropped.without_good_news(),
            Gauge::of("berth_watch_last_success_timestamp_seconds", "When the cluster was last read", read_at),
            Gauge::of("berth_watch_round_duration_seconds", "How long that round took", round.took.as_secs()),
        ]);
    }
    let rounds = Family::<_, Counter>::default();
    for (result, count) in [("success", latest.successes), ("failure", latest.failures)] {
        rounds.get_or_create(&[("result", result)]).inc_by(count);
    }
    let mut registry = Registry::default();
    registry.register("berth_watch_rounds", "Reads of the cluster", rounds);
    gauges.into_iter().for_each(|gauge| registry.register_collector(Box::new(gauge)));
    registry
}
