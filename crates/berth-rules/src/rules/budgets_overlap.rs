use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use berth_answer::words::{list, list_all};
use berth_engine::schedule::State;
use berth_model::api::{Pod, PodDisruptionBudget};
use berth_model::{Field, Kind, ObjectRef};
use itertools::Itertools;

use crate::context::Context;
use crate::{Finding, Label, Severity};

rule! {
    /// A pod that more than one PodDisruptionBudget selects.
    ///
    /// The Eviction API refuses to evict a pod that has more than one budget, even if each budget would allow the
    /// eviction. The finding is an error. It is reported once, on the budget that selects the most pods. Note that an
    /// empty selector selects every pod in its namespace.
    ///
    /// ## Fix
    ///
    /// There is no automatic fix, because only you know which budget should change. Narrow one selector, or delete one
    /// budget. `berth plan drain` suggests remedies.
    "budgets-overlap", needs_one_object: false
}

type Budgets = Vec<ObjectRef>;

fn check(context: &Context<'_>) -> Vec<Finding> {
    let healthy = context.healthy();
    let of_template = |pod: &Pod| healthy.member(pod).map(|member| context.owners[member.owner].name.to_string());
    let of_pod = |pod: &Pod| {
        Some(context.cluster.top_owner(pod).map_or_else(|| format!("pod {}", pod.name()), |owner| owner.to_string()))
    };
    // Real pods can have labels that their template lacks.
    let mut overlaps = shared(context.state, of_pod);
    let known: HashSet<_> = overlaps.keys().map(|budgets| budgets.iter().cloned().sorted().collect_vec()).collect();
    overlaps.extend(
        shared(&healthy.state, of_template)
            .into_iter()
            .filter(|(budgets, _)| !known.contains(&budgets.iter().cloned().sorted().collect_vec())),
    );
    let alike = context
        .cluster
        .all::<PodDisruptionBudget>()
        .filter(|budget| budget.spec.selector.is_some() && !context.has_nodes());
    for (_, budgets) in alike.into_group_map_by(|budget| (&budget.metadata.namespace, &budget.spec.selector)) {
        // Their pods are defined elsewhere, but whichever they are, they are the same.
        if budgets.len() > 1 && healthy.status(budgets[0]).pods().next().is_none() {
            let budgets = budgets.iter().map(|budget| ObjectRef::new(Kind::PodDisruptionBudget, &budget.metadata));
            overlaps.insert(budgets.collect(), vec!["whatever it is for".into()]);
        }
    }
    let by_widest = overlaps.into_iter().into_group_map_by(|(budgets, _)| budgets[0].clone());
    let finding = |(widest, overlaps): (ObjectRef, Vec<(Budgets, Vec<String>)>)| {
        let others = overlaps.iter().flat_map(|(budgets, _)| &budgets[1..]).unique().collect_vec();
        let owners = list(overlaps.iter().flat_map(|(_, owners)| owners).unique());
        let message = format!(
            "it selects the pods of {owners} together with budget {}",
            list_all(others.iter().map(|other| &other.name))
        );
        Finding::new(Severity::Error, Label::new(&widest, Field::new("spec.selector"), "selects them"), message)
            .related(others.iter().take(3).map(|other| Label::new(other, Field::new("spec.selector"), "so does this")))
            .subjects(&others)
            .consequence("the Eviction API refuses a pod with more than one budget, so no drain can move these")
            .help("narrow one selector, or delete one budget")
    };
    by_widest.into_iter().map(finding).collect()
}

/// Each set of budgets that share a pod, the widest first, with the names of those pods' owners.
fn shared(state: &State, owner_of: impl Fn(&Pod) -> Option<String>) -> BTreeMap<Budgets, Vec<String>> {
    let selections = state.cluster().all::<PodDisruptionBudget>().flat_map(|budget| {
        let pods =
            budget.spec.selector.iter().flat_map(|selector| state.select_pods(&budget.metadata.namespace, selector));
        let pods = pods.collect_vec();
        let width = pods.len();
        pods.into_iter()
            .filter(|pod| pod.is_active() && !pod.is_node_agent())
            .map(move |pod| (pod.key(), (pod, budget, width)))
    });
    let mut overlaps: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (_, selecting) in selections
        .into_group_map()
        .into_iter()
        .filter(|(_, selecting)| selecting.len() > 1)
        .sorted_by_key(|(pod, _)| *pod)
    {
        let terms = |budget: &PodDisruptionBudget| {
            budget.spec.selector.as_ref().map(|selector| selector.requirements().count())
        };
        let budgets = selecting
            .iter()
            .sorted_by_key(|(_, budget, width)| (Reverse(*width), terms(budget), budget.metadata.is_stored()));
        let budgets =
            budgets.map(|(_, budget, _)| ObjectRef::new(Kind::PodDisruptionBudget, &budget.metadata)).collect();
        overlaps.entry(budgets).or_default().extend(owner_of(selecting[0].0));
    }
    overlaps
}
