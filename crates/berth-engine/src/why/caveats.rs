//! What an answer rests on that berth could not see, or does not model.

use berth_model::{
    Cluster, Coverage, Kind,
    admission::ASSUMED_VOLUME_PREFIX,
    api::{
        Condition, LabelSelector, PersistentVolume, PersistentVolumeClaim, Pod, PodAffinityTerm, ResourceQuota,
        StorageClass, TolerationOperator, label, resource,
    },
};
use itertools::Itertools;

use crate::{
    schedule::{Amounts, State, Verdict},
    words::{list, list_all},
};

/// Every reason of the default filters starts with one of these.
const MODELLED_REASONS: &[&str] = &[
    "Insufficient ",
    "Too many pods",
    "node(s) didn't find available persistent",
    "node(s) didn't have free ports",
    "node(s) didn't match P",
    "node(s) didn't match pod ",
    "node(s) didn't satisfy ",
    "node(s) did not have enough free storage",
    "node(s) exceed max volume count",
    "node(s) had ",
    "node(s) unavailable due to ",
    "node(s) were unschedulable",
    "node has pod using PersistentVolumeClaim",
];

#[derive(Clone, Default)]
pub struct Caveats {
    pub incomplete: bool,
    pub messages: Vec<String>,
}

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

impl Caveats {
    /// The caveats for a pod, and for the verdict on it if there is one.
    pub fn of(state: &State, pod: &Pod, verdict: Option<&Verdict>) -> Self {
        let mut caveats = Self::default();
        let recorded = pod.status.condition(Condition::SCHEDULED).map_or("", |condition| &condition.message);
        let own = verdict.and_then(|verdict| verdict.scheduler_message(pod));
        let confirmed = own.is_some_and(|own| recorded.starts_with(&own));
        caveats.check_coverage(state.cluster(), &dependencies(state, pod), confirmed);
        caveats.check_unmodelled(state, pod);
        if let Some(verdict) = verdict.filter(|_| !confirmed && !recorded.is_empty()) {
            caveats.check_recorded(state.cluster(), recorded, verdict);
        }
        caveats
    }

    pub fn note(&mut self, message: String) {
        self.messages.push(message);
    }

    pub fn doubt(&mut self, message: String) {
        self.incomplete = true;
        self.note(message);
    }

    pub fn check_readable(&mut self, cluster: &Cluster, kinds: impl IntoIterator<Item = Kind>) {
        let unreadable = kinds.into_iter().filter(|kind| cluster.coverage(*kind) == Coverage::Unreadable);
        let names = list_all(unreadable.unique().map(Kind::plural));
        if !names.is_empty() {
            self.doubt(format!("This answer depends on {names}, which the API server would not list."));
        }
    }

    /// `confirmed` says that the scheduler, which sees everything, has given the same answer.
    fn check_coverage(&mut self, cluster: &Cluster, dependencies: &[(Kind, IfAbsent)], confirmed: bool) {
        self.check_readable(cluster, dependencies.iter().map(|(kind, _)| *kind));
        let absent = (dependencies.iter())
            .filter(|(kind, effect)| {
                !confirmed && *effect != IfAbsent::Harmless && cluster.coverage(*kind) == Coverage::Absent
            })
            .collect_vec();
        if !absent.is_empty() {
            self.incomplete |= absent.iter().any(|(_, effect)| *effect == IfAbsent::Incomplete);
            let names = absent.iter().map(|(kind, _)| kind.plural()).unique().join(" or ");
            self.note(format!("The input holds no {names}. If the cluster has any, `berth snapshot` captures them."));
        }
    }

    fn check_unmodelled(&mut self, state: &State, pod: &Pod) {
        let (cluster, spec) = (state.cluster(), &pod.spec);
        if !spec.resource_claims.is_empty() {
            let claims = list(spec.resource_claims.iter().map(|claim| &claim.name));
            self.doubt(format!(
                "Device claims are not modelled, and it has one ({claims}): they may rule out more nodes."
            ));
        }
        if !spec.scheduler_name.is_empty() {
            self.doubt(format!(
                "{} is not modelled; the nodes are judged by the default scheduler's rules.",
                spec.scheduler_name
            ));
        }
        if spec.tolerations.iter().any(|own| matches!(own.operator, TolerationOperator::Gt | TolerationOperator::Lt)) {
            self.doubt("Tolerations with Gt or Lt are not modelled, and are taken to match no taint.".into());
        }
        let extended =
            list(Amounts::asked_by(pod).iter().map(|(name, _)| name).filter(|name| resource::is_extended(name)));
        if !extended.is_empty() {
            self.note(format!(
                "If a scheduler extender manages {extended}, it has a say too; extenders are not modelled."
            ));
        }
        let quotas = list(cluster.all_in::<ResourceQuota>(pod.namespace()).map(|quota| &quota.metadata.name));
        if pod.is_manifest() && !quotas.is_empty() {
            self.note(format!("ResourceQuota {quotas} may refuse new pods; quotas are not modelled."));
        }
        for claim in
            claims(cluster, pod).flatten().filter(|claim| claim.spec.volume_name.starts_with(ASSUMED_VOLUME_PREFIX))
        {
            self.note(format!("Class {} is trusted to provision the new volume.", claim.class_name()));
        }
        self.messages.dedup();
    }

    /// The scheduler has said something else about this very pod.
    fn check_recorded(&mut self, cluster: &Cluster, recorded: &str, verdict: &Verdict) {
        let sentence = recorded.split(". ").next().unwrap_or_default().trim_end_matches('.');
        let items = sentence.split_once(": ").map_or("", |(_, items)| items).split(", ");
        let reasons = items.filter_map(|item| item.split_once(' ').filter(|(count, _)| count.parse::<u32>().is_ok()));
        let foreign = reasons
            .map(|(_, reason)| reason)
            .filter(|reason| !MODELLED_REASONS.iter().any(|known| reason.starts_with(known)));
        let foreign = list(foreign.map(|reason| format!("\"{reason}\"")));
        let seen_nodes = sentence.strip_prefix("0/").and_then(|rest| rest.split(' ').next()?.parse::<usize>().ok());
        let is_listed = cluster.listings().any(|(kind, _)| kind == Kind::Node);
        if !foreign.is_empty() {
            self.doubt(format!(
                "The scheduler also reports {foreign}, from an extender or a plugin that is not modelled."
            ));
        } else if let Some(seen) = seen_nodes.filter(|seen| *seen > verdict.reasons.len() && !is_listed) {
            self.doubt(format!(
                "The scheduler saw {seen} nodes and the input holds {}, so the dump may be partial.",
                verdict.reasons.len()
            ));
        } else if verdict.is_schedulable() {
            self.note(format!(
                "The scheduler last said \"{sentence}\". Either the cluster has changed since, or the scheduler has an \
                 extender or a configuration that is not modelled."
            ));
        }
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

    let own_terms = spec.affinity.pod_affinity.required.iter().chain(&spec.affinity.pod_anti_affinity.required);
    let repelling = state
        .pods()
        .anti_affinity_terms(pod)
        .map(|(_, term, _)| term)
        .filter(|term| term.label_selector.as_ref().is_some_and(|selector| selector.matches(&pod.metadata.labels)));
    let reads_labels = |term: &PodAffinityTerm| {
        term.namespace_selector
            .iter()
            .flat_map(LabelSelector::requirements)
            .any(|wanted| wanted.key != label::NAMESPACE_NAME)
    };
    if own_terms.chain(repelling).any(reads_labels) {
        kinds.push((Kind::Namespace, Incomplete));
    }
    if pod.is_manifest() {
        let names_class = !spec.priority_class_name.is_empty() && !spec.priority_class_name.starts_with("system-");
        kinds.extend([
            (Kind::LimitRange, Harmless),
            (Kind::PriorityClass, if names_class { Mention } else { Harmless }),
        ]);
        kinds.extend((!spec.runtime_class_name.is_empty()).then_some((Kind::RuntimeClass, Incomplete)));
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
        let provisions = cluster.get::<StorageClass>(&claim.class_name()).is_some_and(|class| class.can_provision());
        kinds.extend([
            (Kind::StorageClass, Incomplete),
            (Kind::PersistentVolume, if provisions { Harmless } else { Mention }),
        ]);
        kinds.extend(
            [Kind::CSIDriver, Kind::CSIStorageCapacity].into_iter().filter(|_| provisions).map(|kind| (kind, Harmless)),
        );
        attaches |= provisions;
    }
    kinds.extend([(Kind::CSINode, Mention), (Kind::VolumeAttachment, Harmless)].into_iter().filter(|_| attaches));
    kinds
}
