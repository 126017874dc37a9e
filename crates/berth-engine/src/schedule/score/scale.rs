//! The scale that all scores share.

use crate::schedule::NodeInfo;

pub(super) const MAX_SCORE: i64 = 100;

/// Raw scores, scaled so that the highest is [`MAX_SCORE`].
pub(super) fn normalized(nodes: &[&NodeInfo], raw: impl Fn(&NodeInfo) -> i64) -> Vec<i64> {
    let scores: Vec<_> = nodes.iter().map(|node| raw(node)).collect();
    let highest = scores.iter().copied().max().unwrap_or_default();
    if highest <= 0 {
        return scores;
    }
    scores.into_iter().map(|score| score * MAX_SCORE / highest).collect()
}
