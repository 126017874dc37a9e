//! Reads Prometheus' text format.

/// The sum of the series on a page of metrics that start so.
pub fn total_of(page: &str, start: &str) -> f64 {
    let series = page.lines().filter(|line| line.starts_with(start));
    series.filter_map(|line| line.rsplit(' ').next()?.parse::<f64>().ok()).sum()
}
