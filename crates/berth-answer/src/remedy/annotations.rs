//! Proposals for the annotations by which a pod keeps an autoscaler from evicting it.

use berth_engine::schedule::State;
use berth_model::api::{Pod, annotation};
use berth_model::{Edit, Field, Kind, ObjectRef};

use super::kind::ProposalKind;
use super::proposal::Proposal;

/// Takes Karpenter's `do-not-disrupt` from the pod.
pub(super) fn unprotect(state: &State, pod: &Pod) -> Proposal {
    annotate(state, pod, annotation::DO_NOT_DISRUPT, None).giving_up("it is evicted whatever it is doing")
}

/// Changes the running pod, which needs no restart. Its successor comes from the template again.
pub(super) fn annotate(state: &State, pod: &Pod, key: &str, value: Option<&str>) -> Proposal {
    let (field, name) = (Field::new("metadata.annotations").key(key), pod.metadata.qualified_name());
    let (summary, edit) = match value {
        Some(value) => (format!("annotate {name} with {key}: \"{value}\""), Edit::set(field, value)),
        None => (format!("remove the annotation {key} from {name}"), Edit::Remove(field)),
    };
    let proposal = Proposal::patch(ProposalKind::Annotate, summary, ObjectRef::new(Kind::Pod, &pod.metadata), [edit]);
    match state.cluster().top_owner(pod) {
        Some(owner) => proposal.giving_up(format!(
            "this holds for the one pod only, until the template of {} {} is changed too",
            owner.kind, owner.name
        )),
        None => proposal,
    }
}
