//! The server's Prometheus metrics. Their names and labels are a public interface.

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Registry, Unit};

use crate::refusal::Refusal;
use crate::review::Outcome;

type ByLabel = Family<[(&'static str, &'static str); 1], Counter>;

pub struct Metrics {
    pub registry: Registry,
    reviews: ByLabel,
    refusals: ByLabel,
    pub review_duration: Histogram,
    pub connections: Gauge,
    pub config_reloads: Attempts,
    pub certificate_updates: Attempts,
    pub lookups: Attempts,
}

/// Successes and failures.
#[derive(Default)]
pub struct Attempts(ByLabel);

impl Attempts {
    pub fn count(&self, succeeded: bool) {
        self.0.get_or_create(&[("result", if succeeded { "success" } else { "failure" })]).inc();
    }
}

impl Metrics {
    pub fn new() -> Self {
        let (reviews, refusals, connections) = (ByLabel::default(), ByLabel::default(), Gauge::default());
        let [config_reloads, certificate_updates, lookups] = <[Attempts; 3]>::default();
        let review_duration = Histogram::new(exponential_buckets(0.0001, 4.0, 9));
        // A series that appears only with its first event hides that event from `rate`.
        for outcome in Outcome::ALL {
            _ = reviews.get_or_create(&[("outcome", outcome.name())]);
        }
        for refusal in Refusal::ALL {
            _ = refusals.get_or_create(&[("reason", refusal.name())]);
        }
        for attempts in [&config_reloads, &certificate_updates, &lookups] {
            ["success", "failure"].into_iter().for_each(|result| _ = attempts.0.get_or_create(&[("result", result)]));
        }

        let mut registry = Registry::with_prefix("berth_webhook");
        registry.register("reviews", "Admission reviews answered", reviews.clone());
        registry.register("refusals", "Requests and connections turned away", refusals.clone());
        registry.register_with_unit(
            "review_duration",
            "Time from a review's headers to its answer",
            Unit::Seconds,
            review_duration.clone(),
        );
        registry.register("connections", "Open connections to the admission port", connections.clone());
        registry.register("config_reloads", "Changes of the configuration file", config_reloads.0.clone());
        registry.register(
            "certificate_updates",
            "Attempts to take a certificate into use",
            certificate_updates.0.clone(),
        );
        registry.register("lookups", "Look-ups of replicas for a warning", lookups.0.clone());
        Self { registry, reviews, refusals, review_duration, connections, config_reloads, certificate_updates, lookups }
    }

    pub fn count_review(&self, outcome: Outcome) {
        self.reviews.get_or_create(&[("outcome", outcome.name())]).inc();
    }

    pub fn count_refusal(&self, refusal: Refusal) {
        self.refusals.get_or_create(&[("reason", refusal.name())]).inc();
    }
}
