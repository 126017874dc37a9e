//! A metric with a bounded number of series.

use std::fmt;

use indexmap::IndexMap;
use prometheus_client::collector::Collector;
use prometheus_client::encoding::DescriptorEncoder;
use prometheus_client::metrics::MetricType;

/// Of each metric. Alerts on a cluster with more troubles than this are no longer read one by one.
const MAX_SERIES: usize = 1000;

type Labels = Vec<(&'static str, String)>;

#[derive(Clone, Debug)]
pub struct Gauge {
    pub name: &'static str,
    help: &'static str,
    series: IndexMap<Labels, Sample>,
    /// How many series did not fit.
    pub dropped: usize,
}

#[derive(Clone, Copy, Debug)]
struct Sample {
    value: u64,
    is_good_news: bool,
}

impl Gauge {
    pub fn new(name: &'static str, help: &'static str) -> Self {
        Self { name, help, series: IndexMap::new(), dropped: 0 }
    }

    /// One with a single series.
    pub fn of(name: &'static str, help: &'static str, value: u64) -> Self {
        let mut gauge = Self::new(name, help);
        gauge.series.insert(vec![], Sample { value, is_good_news: false });
        gauge
    }

    /// Adds to a count of troubles, of which 0 is good news.
    pub fn add(&mut self, labels: &[(&'static str, &str)], troubles: usize) {
        let sample = self.series.entry(owned(labels)).or_insert(Sample { value: 0, is_good_news: true });
        sample.value += troubles as u64;
        sample.is_good_news = sample.value == 0;
    }

    /// Sets a verdict, of which 1 is good news.
    pub fn set(&mut self, labels: &[(&'static str, &str)], is_good_news: bool) {
        self.series.insert(owned(labels), Sample { value: is_good_news.into(), is_good_news });
    }

    /// Keeps the series that fit: bad news first, and the largest counts among that.
    pub fn bounded(mut self) -> Self {
        self.series.sort_by_key(|_, sample| (sample.is_good_news, std::cmp::Reverse(sample.value)));
        self.dropped = self.series.len().saturating_sub(MAX_SERIES);
        self.series.truncate(MAX_SERIES);
        self.series.shrink_to_fit();
        self
    }

    /// What is served of an answer that is out of date. Its bad news stays, so that an alert does not clear.
    pub fn without_good_news(&self) -> Self {
        let mut gauge = self.clone();
        gauge.series.retain(|_, sample| !sample.is_good_news);
        gauge
    }
}

fn owned(labels: &[(&'static str, &str)]) -> Labels {
    labels.iter().map(|(name, value)| (*name, (*value).to_owned())).collect()
}

impl Collector for Gauge {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> fmt::Result {
        let mut metric = encoder.encode_descriptor(self.name, self.help, None, MetricType::Gauge)?;
        for (labels, sample) in &self.series {
            if labels.is_empty() {
                metric.encode_gauge(&sample.value)?;
            } else {
                metric.encode_family(labels)?.encode_gauge(&sample.value)?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use prometheus_client::encoding::text::encode;
    use prometheus_client::registry::Registry;

    use super::*;

    fn text(gauge: Gauge) -> String {
        let (mut registry, mut text) = (Registry::default(), String::new());
        registry.register_collector(Box::new(gauge));
        encode(&mut text, &registry).unwrap();
        text
    }

    #[test]
    fn bad_news_is_the_last_to_be_dropped() {
        let mut ready = Gauge::new("ready", "");
        (0..1500).for_each(|number| ready.set(&[("group", &number.to_string())], number != 1499));
        let ready = ready.bounded();
        assert_eq!((ready.series.len(), ready.dropped), (1000, 500));
        assert!(text(ready.without_good_news()).ends_with("gauge\nready{group=\"1499\"} 0\n# EOF\n"));
    }

    #[test]
    fn a_name_cannot_forge_a_series() {
        let mut stuck = Gauge::new("stuck", "");
        stuck.add(&[("object", "a\\\"} 1\nready")], 2);
        assert!(text(stuck).contains(r#"stuck{object="a\\\"} 1\nready"} 2"#));
    }
}
