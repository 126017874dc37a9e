//! The text of `berth why node/NAME`.

use berth_answer::why::{NodeAnswer, NodeReason};
use itertools::Itertools;

use super::page::{BULLET, Page};
use super::{BAD, CAUTION, FAINT, GOOD, PLAIN, STRONG, launched, remedies};

/// How many nodes are told in full.
const NODES_SHOWN: usize = 10;

pub fn report(page: &mut Page, nodes: &[NodeAnswer]) {
    let shown = if page.all { usize::MAX } else { NODES_SHOWN };
    for (position, node) in nodes.iter().sorted_by_key(|node| !node.is_kept).enumerate() {
        if position <= shown {
            page.gap();
        }
        if position == shown {
            page.line(0, FAINT, "The rest in brief; name one, or add --all, for its reasons:", "");
        }
        let style = match node.removable {
            _ if node.is_kept => BAD,
            Some(true) if !node.incomplete => GOOD,
            _ => CAUTION,
        };
        page.line(0, style, &format!("node/{}", node.node), &format!("{}.", node.summary));
        if position < shown {
            body(page, node);
        }
    }
}

pub(super) fn body(page: &mut Page, node: &NodeAnswer) {
    // One reason about the node itself is all in the headline.
    if !matches!(node.reasons.as_slice(), [NodeReason { pod: None, .. }]) {
        reasons(page, &node.reasons);
    }
    if !node.overruled.is_empty() {
        page.line(1, STRONG, "Deleted when the node's terminationGracePeriod ends:", "");
        reasons(page, &node.overruled);
    }
    if !node.is_kept {
        launched::list(page, &node.launched);
    }
    page.caveats(&node.caveats);
    remedies::list(page, 1, &node.remedies);
}

fn reasons(page: &mut Page, reasons: &[NodeReason]) {
    for NodeReason { pod, message } in reasons {
        let subject = pod.as_ref().map(|pod| format!("{pod}: ")).unwrap_or_default();
        page.line(1, PLAIN, BULLET, &format!("{subject}{message}"));
    }
}
