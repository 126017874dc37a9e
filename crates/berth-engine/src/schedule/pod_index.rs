//! Finds placed pods by namespace, label, claim and anti-affinity.

use std::collections::BTreeMap;
use std::sync::Arc;

use berth_model::api::{LabelSelector, Operator, OwnerReference, Pod, PodAffinityTerm};
use berth_model::{Cluster, Labels, Name};
use itertools::Either;
use rustc_hash::FxHashMap;

use super::NodeId;

/// How much a placed pod's required affinity draws the pods that it needs.
const REQUIRED_TERM_WEIGHT: i64 = 1;

/// A pod on a node.
#[derive(Clone, Debug)]
pub struct Placed {
    /// The pod.
    pub pod: Arc<Pod>,
    /// Its node.
    pub node: NodeId,
}

/// Shared between forks until one of them changes it.
type Members = Arc<Vec<Placed>>;

/// Pods with equal labels and one controller. A selector is tried, and a budget counted, once for all of them.
#[derive(Clone, Debug, Default)]
pub struct Cohort {
    /// The pods.
    pub members: Vec<Placed>,
    /// How many of them are healthy.
    pub healthy: usize,
}

/// One namespace's pods.
#[derive(Clone, Debug, Default)]
struct NamespacePods {
    cohorts: Vec<(Labels, Arc<Cohort>)>,
    positions: Arc<CohortPositions>,
    by_claim: FxHashMap<Name, Members>,
    by_anti_affinity: BTreeMap<Arc<PodAffinityTerm>, Members>,
    /// Whether any term of any pod has ever looked into another namespace.
    looks_abroad: bool,
    /// The terms that raise or lower a newcomer's score, with their weights.
    by_preference: BTreeMap<(i64, Arc<PodAffinityTerm>), Members>,
}

/// A replacement seldom starts a cohort, so forks go on sharing this.
#[derive(Clone, Debug, Default)]
struct CohortPositions {
    by_identity: FxHashMap<(Labels, Option<OwnerReference>), usize>,
    by_label: FxHashMap<(Name, Name), Vec<usize>>,
}

fn names_namespaces(term: &PodAffinityTerm) -> bool {
    !term.namespaces.is_empty() || term.namespace_selector.is_some()
}

impl NamespacePods {
    fn cohort_of(&mut self, pod: &Pod) -> &mut Cohort {
        let labels = &pod.metadata.labels;
        let identity = (labels.clone(), pod.metadata.controller().cloned());
        let id = self.positions.by_identity.get(&identity).copied().unwrap_or_else(|| {
            let (id, positions) = (self.cohorts.len(), Arc::make_mut(&mut self.positions));
            self.cohorts.push((labels.clone(), Arc::default()));
            positions.by_identity.insert(identity, id);
            for (key, value) in labels.iter() {
                positions.by_label.entry((key.clone(), value.clone())).or_default().push(id);
            }
            id
        });
        Arc::make_mut(&mut self.cohorts[id].1)
    }

    /// Applies `edit`, which adds the pod or takes it out, to every list in which the pod belongs.
    fn edit_lists(&mut self, pod: &Pod, edit: impl Fn(&mut Vec<Placed>)) {
        let cohort = self.cohort_of(pod);
        let before = cohort.members.len();
        edit(&mut cohort.members);
        if pod.is_healthy() {
            cohort.healthy = cohort.healthy + cohort.members.len() - before;
        }
        for source in pod.spec.volumes.iter().filter_map(|volume| volume.persistent_volume_claim.as_ref()) {
            edit(Arc::make_mut(self.by_claim.entry(source.claim_name.clone()).or_default()));
        }
        let required = pod.spec.affinity.pod_affinity.required.iter().map(|term| (REQUIRED_TERM_WEIGHT, term));
        for (weight, term) in pod.spec.affinity.preferences().chain(required) {
            self.looks_abroad |= names_namespaces(term);
            edit(Arc::make_mut(self.by_preference.entry((weight, Arc::new(term.clone()))).or_default()));
        }
        for term in &pod.spec.affinity.pod_anti_affinity.required {
            self.looks_abroad |= names_namespaces(term);
            match self.by_anti_affinity.get_mut(term) {
                Some(members) => edit(Arc::make_mut(members)),
                None => edit(Arc::make_mut(self.by_anti_affinity.entry(Arc::new(term.clone())).or_default())),
            }
        }
    }

    fn select<'a>(&'a self, selector: &LabelSelector) -> impl Iterator<Item = &'a Placed> {
        self.select_cohorts(selector).flat_map(|cohort| &cohort.members)
    }

    fn select_cohorts<'a>(&'a self, selector: &LabelSelector) -> impl Iterator<Item = &'a Arc<Cohort>> {
        let single_valued = (selector.match_expressions.iter())
            .filter(|requirement| requirement.operator == Operator::In && requirement.values.len() == 1)
            .map(|requirement| (&requirement.key, &requirement.values[0]));
        let rarest = (selector.match_labels.iter().chain(single_valued))
            .map(|(key, value)| {
                self.positions.by_label.get(&(key.clone(), value.clone())).map_or(&[][..], Vec::as_slice)
            })
            .min_by_key(|cohorts| cohorts.len());
        let candidates = rarest.map_or(Either::Left(0..self.cohorts.len()), |ids| Either::Right(ids.iter().copied()));
        candidates.map(|id| &self.cohorts[id]).filter(|(labels, _)| selector.matches(labels)).map(|(_, cohort)| cohort)
    }
}

/// Every pod that holds a place on a node.
#[derive(Clone, Debug, Default)]
pub struct PodIndex {
    namespaces: Arc<BTreeMap<Name, Arc<NamespacePods>>>,
}

impl PodIndex {
    pub(super) fn add(&mut self, placed: &Placed) {
        self.namespace_mut(&placed.pod).edit_lists(&placed.pod, |members| members.push(placed.clone()));
    }

    pub(super) fn remove(&mut self, pod: &Arc<Pod>) {
        self.namespace_mut(pod).edit_lists(pod, |members| {
            members.iter().position(|member| Arc::ptr_eq(&member.pod, pod)).map(|position| members.remove(position));
        });
    }

    fn namespace_mut(&mut self, pod: &Pod) -> &mut NamespacePods {
        Arc::make_mut(Arc::make_mut(&mut self.namespaces).entry(pod.namespace().clone()).or_default())
    }

    pub(super) fn namespaces(&self) -> impl Iterator<Item = &Name> {
        self.namespaces.keys()
    }

    pub(super) fn cohorts(&self) -> impl Iterator<Item = &Arc<Cohort>> {
        self.namespaces.values().flat_map(|pods| &pods.cohorts).map(|(_, cohort)| cohort)
    }

    /// The pods of one namespace that a selector matches.
    pub fn select<'a>(&'a self, namespace: &Name, selector: &LabelSelector) -> impl Iterator<Item = &'a Placed> {
        self.namespaces.get(namespace).into_iter().flat_map(|pods| pods.select(selector))
    }

    /// The same, by cohort.
    pub fn select_cohorts<'a>(
        &'a self,
        namespace: &Name,
        selector: &LabelSelector,
    ) -> impl Iterator<Item = &'a Arc<Cohort>> {
        self.namespaces.get(namespace).into_iter().flat_map(|pods| pods.select_cohorts(selector))
    }

    /// The pods of any namespace that a selector matches.
    pub fn select_anywhere<'a>(&'a self, selector: &LabelSelector) -> impl Iterator<Item = &'a Placed> {
        self.namespaces.values().flat_map(|pods| pods.select(selector))
    }

    /// The pods that an affinity term matches.
    pub fn matching<'a>(&'a self, matcher: &PodMatcher<'_>) -> impl Iterator<Item = &'a Placed> {
        let covered = self.namespaces.iter().filter(|(namespace, _)| matcher.covers(namespace));
        covered.flat_map(|(_, pods)| matcher.term.label_selector.iter().flat_map(|selector| pods.select(selector)))
    }

    /// The pods that mount a claim.
    pub fn users_of(&self, namespace: &Name, claim: &Name) -> &[Placed] {
        self.namespaces.get(namespace).and_then(|pods| pods.by_claim.get(claim)).map_or(&[], |users| users)
    }

    /// The namespaces whose pods' terms could mean a pod in this one.
    fn concerned_with<'a>(&'a self, namespace: &'a Name) -> impl Iterator<Item = (&'a Name, &'a Arc<NamespacePods>)> {
        self.namespaces.iter().filter(move |(home, pods)| pods.looks_abroad || *home == namespace)
    }

    /// Each distinct term that may bear on a newcomer's score, with its namespace, its weight and the pods that have it.
    pub fn preference_terms<'a>(
        &'a self,
        newcomer: &'a Pod,
    ) -> impl Iterator<Item = (&'a Name, i64, &'a PodAffinityTerm, &'a [Placed])> {
        self.concerned_with(newcomer.namespace()).flat_map(|(namespace, pods)| {
            pods.by_preference
                .iter()
                .map(move |((weight, term), members)| (namespace, *weight, &**term, members.as_slice()))
        })
    }

    /// Each distinct required anti-affinity term that may repel a newcomer, with its namespace and the pods that have it.
    pub fn anti_affinity_terms<'a>(
        &'a self,
        newcomer: &'a Pod,
    ) -> impl Iterator<Item = (&'a Name, &'a PodAffinityTerm, &'a [Placed])> {
        self.concerned_with(newcomer.namespace()).flat_map(|(namespace, pods)| {
            pods.by_anti_affinity.iter().map(move |(term, members)| (namespace, &**term, members.as_slice()))
        })
    }
}

/// An affinity term, together with what is needed to tell which namespaces it means.
#[derive(Clone, Copy)]
pub struct PodMatcher<'a> {
    /// The term.
    pub term: &'a PodAffinityTerm,
    /// The namespace of the pod that has the term.
    pub home: &'a Name,
    /// For the labels of namespaces.
    pub cluster: &'a Cluster,
}

impl PodMatcher<'_> {
    /// Whether the term looks into a namespace.
    pub fn covers(&self, namespace: &Name) -> bool {
        match &self.term.namespace_selector {
            None if self.term.namespaces.is_empty() => namespace == self.home,
            _ if self.term.namespaces.contains(namespace) => true,
            None => false,
            Some(selector) => selector.is_empty() || selector.matches(&self.cluster.namespace_labels(namespace)),
        }
    }

    /// Whether the term means this pod.
    pub fn matches(&self, pod: &Pod) -> bool {
        self.term.label_selector.as_ref().is_some_and(|selector| selector.matches(&pod.metadata.labels))
            && self.covers(pod.namespace())
    }
}
