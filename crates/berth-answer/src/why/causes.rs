//! The stuck pods of an answer, by what has to change.

use std::cmp::Reverse;

use berth_model::Cluster;
use indexmap::IndexMap;
use itertools::Itertools;

use super::PodAnswer;
use crate::{CauseAnswer, Fate, Harm};

/// The one with the most pods first.
pub(super) fn of(cluster: &Cluster, pods: &[PodAnswer], team_label: Option<&str>) -> Vec<CauseAnswer> {
    let mut alike = IndexMap::<_, Vec<_>>::new();
    for answer in pods.iter().filter(|answer| answer.diagnosis.is_stuck()) {
        let key = (answer.owner_or_itself(), answer.diagnosis.verdict, &answer.diagnosis.trouble);
        alike.entry(key).or_default().push(answer);
    }
    let causes = alike.into_iter().map(|((object, ..), pods)| {
        let kind = pods[0].diagnosis.cause_kind();
        let harm = |answer: &&PodAnswer| Harm {
            pod: answer.pod.clone(),
            node: None,
            fate: Fate::Stuck,
            message: answer.diagnosis.summary.clone(),
        };
        let cause = CauseAnswer::new(kind, Some(object.into()), pods.iter().map(harm).collect());
        CauseAnswer { remedies: pods[0].diagnosis.remedies.clone(), ..cause.with_team(cluster, team_label) }
    });
    causes.sorted_by_key(|cause| Reverse(cause.pods.len())).collect()
}
