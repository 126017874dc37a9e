//! The stuck pods of an answer, by what has to change.

use std::cmp::Reverse;

use berth_model::{Cluster, Kind, ObjectRef};
use indexmap::IndexMap;
use itertools::Itertools;

use super::{PodAnswer, PodVerdict};
use crate::{CauseAnswer, CauseKind, Fate, Harm};

/// The one with the most pods first.
pub(super) fn of(cluster: &Cluster, pods: &[PodAnswer], team_label: Option<&str>) -> Vec<CauseAnswer> {
    let mut alike = IndexMap::<_, Vec<_>>::new();
    for answer in pods.iter().filter(|answer| answer.diagnosis.is_stuck()) {
        let itself =
            || ObjectRef { kind: Kind::Pod, namespace: answer.pod.namespace.clone(), name: answer.pod.name.clone() };
        let object = answer.owner.clone().unwrap_or_else(itself);
        alike.entry((object, answer.diagnosis.verdict, &answer.diagnosis.trouble)).or_default().push(answer);
    }
    let causes = alike.into_iter().map(|((object, verdict, _), pods)| {
        let kind = match verdict {
            PodVerdict::Refused => CauseKind::NotCreated,
            PodVerdict::Unschedulable | PodVerdict::Gated | PodVerdict::OtherScheduler => CauseKind::NotPlaced,
            PodVerdict::Fits | PodVerdict::Assigned => CauseKind::NotStarted,
        };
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
