//! What the verdict on one pod rests on.

use berth_model::admission::ASSUMED_VOLUME_PREFIX;
use berth_model::api::{
    Condition, LabelSelector, PersistentVolume, PersistentVolumeClaim, Pod, PodAffinityTerm, StorageClass,
    TolerationOperator, label, resource,
};
use berth_model::{Cluster, Coverage, Kind};
use itertools::Itertools;

use super::{Caveat, Caveats, admission, of_kinds};
use crate::schedule::devices::{DeviceDoubt, DeviceReason};
use crate::schedule::{Amounts, Reason, RecordedMessage, State, Verdict, device_doubts};

/// A plan names this many pods that are in doubt.
const PODS_NAMED: usize = 3;

/// What the lack of any object of a kind in a set of files would mean for an answer.
#[derive(Clone, Copy, PartialEq, Eq)]
enum IfAbsent {
    /// Most clusters have none.
    Harmless,
    /// There may well be none, but the user should know.
    Mention,
    /// Something refers to one.
    Incomplete,
}

pub(super) fn of_one(state: &State, pod: &Pod, verdict: Option<&Verdict>) -> Caveats {
    let cluster = state.cluster();
    let dependencies = dependencies(state, pod);
    let mut caveats = of_kinds(cluster, dependencies.iter().map(|(kind, _)| *kind));
    let recorded = pod.status.condition(Condition::SCHEDULED).map_or("", |condition| &condition.message);
    // The scheduler sees everything, so where it has given the same answer, nothing that the files lack matters.
    let is_confirmed = verdict
        .and_then(|verdict| verdict.scheduler_message(pod))
        .is_some_and(|message| recorded.starts_with(&message));
    if !is_confirmed {
        of_absent_kinds(&mut caveats, cluster, &dependencies);
    }
    of_devices(&mut caveats, state, pod, verdict);
    of_unmodelled(&mut caveats, cluster, pod);
    if pod.is_manifest() {
        admission::of_new_pod(&mut caveats, state, pod, verdict);
    }
    if let Some(verdict) = verdict
        && !is_confirmed
        && !recorded.is_empty()
    {
        of_disagreement(&mut caveats, cluster, &RecordedMessage::read(recorded), verdict);
    }
    caveats
}

/// For a plan, which tells only of the pods that are in doubt.
pub(super) fn of_several<'a>(caveats: &mut Caveats, state: &State, pods: impl Iterator<Item = &'a Pod>) {
    let distinct = pods.unique_by(|pod| (pod.namespace(), &pod.spec));
    let in_doubt = distinct.map(|pod| (pod, of_one(state, pod, None))).filter(|(_, found)| found.is_incomplete());
    for (pod, found) in in_doubt.take(PODS_NAMED) {
        caveats.push(Caveat::OfPod(pod.reference(), found));
    }
}

fn of_absent_kinds(caveats: &mut Caveats, cluster: &Cluster, dependencies: &[(Kind, IfAbsent)]) {
    let absent = dependencies
        .iter()
        .filter(|(kind, effect)| *effect != IfAbsent::Harmless && cluster.coverage(*kind) == Coverage::Absent)
        .collect_vec();
    if !absent.is_empty() {
        caveats.push(Caveat::Absent {
            kinds: absent.iter().map(|(kind, _)| *kind).unique().collect(),
            is_needed: absent.iter().any(|(_, effect)| *effect == IfAbsent::Incomplete),
        });
    }
}

fn of_devices(caveats: &mut Caveats, state: &State, pod: &Pod, verdict: Option<&Verdict>) {
    let mut doubts = device_doubts(state, pod);
    let is_cut_short = |reasons: &Vec<Reason>| matches!(reasons.first(), Some(Reason::Devices(why)) if matches!(**why, DeviceReason::TooManyWays));
    if !pod.spec.resource_claims.is_empty() && verdict.is_some_and(|verdict| verdict.reasons.iter().any(is_cut_short)) {
        doubts.push(DeviceDoubt::TooManyWays);
    }
    for doubt in doubts {
        caveats.push(Caveat::Devices(doubt));
    }
}

fn of_unmodelled(caveats: &mut Caveats, cluster: &Cluster, pod: &Pod) {
    let spec = &pod.spec;

    if spec.has_foreign_scheduler() {
        caveats.push(Caveat::OtherScheduler(spec.scheduler_name.clone()));
    }
    let mut operators = spec.tolerations.iter().map(|toleration| toleration.operator);
    if operators.any(|operator| matches!(operator, TolerationOperator::Gt | TolerationOperator::Lt)) {
        caveats.push(Caveat::NumericTolerations);
    }
    let asked = Amounts::asked_by(pod);
    let extended = asked.iter().map(|(name, _)| name).filter(|name| resource::is_extended(name));
    caveats.push_about(Caveat::ExtendedResources, extended);
    let assumed =
        claims(cluster, pod).flatten().filter(|claim| claim.spec.volume_name.starts_with(ASSUMED_VOLUME_PREFIX));
    for class in assumed.map(PersistentVolumeClaim::class_name).dedup() {
        caveats.push(Caveat::TrustedClass(class));
    }
}

/// The scheduler has said something else about this very pod.
fn of_disagreement(caveats: &mut Caveats, cluster: &Cluster, recorded: &RecordedMessage<'_>, verdict: &Verdict) {
    if !recorded.foreign_reasons.is_empty() {
        return caveats.push_about(Caveat::ForeignReasons, recorded.foreign_reasons.iter().map(ToString::to_string));
    }
    let held = verdict.reasons.len();
    let is_listed = cluster.listings().any(|(kind, _)| kind == Kind::Node);
    match recorded.nodes {
        Some(seen) if seen > held && !is_listed => caveats.push(Caveat::PartialDump { seen, held }),
        _ if verdict.is_schedulable() => caveats.push(Caveat::SchedulerDisagrees(recorded.sentence.into())),
        _ => {}
    }
}

fn claims<'a>(cluster: &'a Cluster, pod: &'a Pod) -> impl Iterator<Item = Option<&'a PersistentVolumeClaim>> {
    pod.claim_names().map(|name| cluster.get_in::<PersistentVolumeClaim>(pod.namespace(), &name).map(AsRef::as_ref))
}

/// The kinds whose objects could change the answer for a pod.
fn dependencies(state: &State, pod: &Pod) -> Vec<(Kind, IfAbsent)> {
    use IfAbsent::{Harmless, Incomplete, Mention};
    let (cluster, spec) = (state.cluster(), &pod.spec);
    let mut kinds = vec![(Kind::Pod, Mention)];
    if reads_namespace_labels(state, pod) {
        kinds.push((Kind::Namespace, Incomplete));
    }
    if pod.is_manifest() {
        let names_class = !spec.priority_class_name.is_empty() && !spec.priority_class_name.starts_with("system-");
        kinds.push((Kind::LimitRange, Harmless));
        kinds.push((Kind::PriorityClass, if names_class { Mention } else { Harmless }));
        if !spec.runtime_class_name.is_empty() {
            kinds.push((Kind::RuntimeClass, Incomplete));
        }
    }
    let mut attaches = spec.volumes.iter().any(|volume| volume.migrated_disk().is_some());
    for claim in claims(cluster, pod) {
        kinds.push((Kind::PersistentVolumeClaim, Incomplete));
        let Some(claim) = claim else { continue };
        if claim.is_bound() {
            kinds.push((Kind::PersistentVolume, Incomplete));
            let volume = cluster.get::<PersistentVolume>(&claim.spec.volume_name);
            attaches |= volume.is_some_and(|volume| volume.spec.csi.is_some() || volume.migrated_disk().is_some());
            continue;
        }
        kinds.push((Kind::StorageClass, Incomplete));
        if cluster.get::<StorageClass>(&claim.class_name()).is_some_and(|class| class.can_provision()) {
            kinds.extend(
                [Kind::PersistentVolume, Kind::CSIDriver, Kind::CSIStorageCapacity].map(|kind| (kind, Harmless)),
            );
            attaches = true;
        } else {
            kinds.push((Kind::PersistentVolume, Mention));
        }
    }
    if attaches {
        kinds.extend([(Kind::CSINode, Mention), (Kind::VolumeAttachment, Harmless)]);
    }
    kinds
}

/// Whether a term of the pod, or one that may repel it, selects namespaces by more than their names.
fn reads_namespace_labels(state: &State, pod: &Pod) -> bool {
    let affinity = &pod.spec.affinity;
    let terms = affinity.pod_affinity.required.iter().chain(&affinity.pod_anti_affinity.required);
    let repelling = state
        .pods()
        .anti_affinity_terms(pod)
        .map(|(_, term, _)| term)
        .filter(|term| term.label_selector.as_ref().is_some_and(|selector| selector.matches(&pod.metadata.labels)));
    let reads_labels = |term: &PodAffinityTerm| {
        let mut requirements = term.namespace_selector.iter().flat_map(LabelSelector::requirements);
        requirements.any(|wanted| wanted.key != label::NAMESPACE_NAME)
    };
    terms.chain(repelling).any(reads_labels)
}
