//! The answer to `berth plan route`: what would happen if every pod were created again with routing on.

mod pool;
mod report;

use berth_model::{Coverage, Kind, api::Pod};
use itertools::Itertools;
use pool::Grower;
pub use report::*;

use super::units::{self, Unit};
use crate::{
    rollout::DaemonProbe,
    route::{Decision, Exemption, Mode, Routing},
    schedule::{Cycle, NodeId, State},
    scope::Scope,
    why::{self, Caveats},
};

/// A unit whose pods have been routed and placed.
struct Moved {
    entry: Entry,
    /// Routed pods that found no node, although they would have without routing.
    stranded: Vec<Pod>,
}

/// Previews routing. Every namespace competes for the pool; `scope` narrows only what is reported.
pub fn answer(state: &State, routing: &Routing, scope: &Scope) -> Report {
    let mut report = Report {
        mode: routing.mode,
        pool: pool::survey(state, &routing.pool),
        unreadable_kinds: state.cluster().unreadable_kinds(),
        ..Report::default()
    };
    let routing =
        &Routing { mode: if routing.mode == Mode::Audit { Mode::Enforce } else { routing.mode }, ..routing.clone() };
    let mut grower = Grower::new(state, &routing.pool);
    let mut state = state.clone();
    let units = units::all(&mut state);
    let cluster = state.cluster().clone();
    let in_scope = |unit: &Unit| unit.pods.iter().any(|(_, pod)| scope.includes_pod(&cluster, pod));
    neighbours(&state, routing, &grower, units.iter().filter(|unit| in_scope(unit)), &mut report);

    let moved =
        units.iter().filter_map(|unit| Some((in_scope(unit), move_unit(&mut state, routing, unit)?))).collect_vec();
    let mut grown = state.clone();
    for (is_reported, Moved { mut entry, stranded }) in moved {
        // Replicas are alike, so if a new node does not help one, it helps none of the rest.
        let hopeless = stranded.iter().find(|pod| !grower.make_room(&mut grown, pod));
        if !is_reported {
            continue;
        }
        entry.message = entry.message.or_else(|| match (stranded.first()?, hopeless) {
            (_, Some(pod)) if report.pool.nodes.is_empty() => Some(cause_in_new_pool(&grown, routing, &grower, pod)),
            _ if report.pool.nodes.is_empty() => Some("the pool has no nodes".into()),
            (first, _) => Some(cause_in_pool(&state, routing, hopeless.unwrap_or(first))),
        });
        let lists = match entry.outcome {
            Outcome::Routed => vec![&mut report.routed],
            Outcome::Stranded => vec![&mut report.routed, &mut report.stranded],
            Outcome::Exempt => vec![&mut report.exempt],
        };
        lists.into_iter().for_each(|list| list.push(entry.object.clone()));
        report.workloads.push(entry);
    }
    report.pool.nodes_needed += grower.added;
    report.pool.new_nodes_like = grower.models.first().filter(|_| grower.added > 0).map(|model| model.name().clone());
    (report.incomplete, report.caveats) = caveats(&state);
    report
}

/// Replaces each of a unit's pods by its routed successor. `None` if it declares everything.
fn move_unit(state: &mut State, routing: &Routing, unit: &Unit) -> Option<Moved> {
    let decisions = unit.pods.iter().map(|(_, pod)| routing.decide(pod)).collect_vec();
    let telling = decisions.iter().find(|decision| matches!(decision, Decision::Route(_)));
    let (outcome, missing, message) =
        match telling.or_else(|| decisions.iter().find(|decision| **decision != Decision::Declared))? {
            Decision::Route(missing) => (Outcome::Routed, missing, None),
            Decision::Exempt(missing, exemption) => (Outcome::Exempt, missing, Some(why_exempt(exemption).to_owned())),
            Decision::Declared => return None,
        };
    let mut stranded = Vec::new();
    for ((old, new), decision) in
        unit.pods.iter().zip(&decisions).filter(|(_, decision)| matches!(decision, Decision::Route(_)))
    {
        old.iter().for_each(|old| state.remove_pod(old));
        let routed = routing.apply(new, decision);
        let has_node_today = |state: &State| {
            old.as_ref().is_some_and(|old| !old.node_name.is_empty())
                || !Cycle::new(state, new).feasible_nodes().is_clear()
        };
        if state.nodes().len() > 0 && state.schedule(&routed).is_none() && has_node_today(state) {
            stranded.push(routed);
        }
    }
    let entry = Entry {
        object: unit.name.clone(),
        outcome: if stranded.is_empty() { outcome } else { Outcome::Stranded },
        missing: missing.to_string(),
        pods: unit.pods.len(),
        stranded_pods: stranded.len(),
        message,
    };
    Some(Moved { entry, stranded })
}

fn why_exempt(exemption: &Exemption) -> &'static str {
    match exemption {
        Exemption::Namespace => "its namespace is exempt",
        Exemption::Selector => "its labels are exempt",
        Exemption::DaemonSet => "it is a DaemonSet",
        Exemption::Mirror => "it is a static pod",
        Exemption::NodeName => "it names its node",
        Exemption::OtherPool => "its own selector rules the pool out",
    }
}

fn cause_in_pool(state: &State, routing: &Routing, pod: &Pod) -> String {
    why::cause_among(state, pod, &state.index().matching(&routing.pool.requirement()))
}

fn cause_in_new_pool(state: &State, routing: &Routing, grower: &Grower<'_>, pod: &Pod) -> String {
    let Some(model) = grower.models.first() else { return "the pool has no nodes".into() };
    let mut state = state.clone();
    grower.add(&mut state, model);
    format!("even once the pool has nodes, {}", cause_in_pool(&state, routing, pod))
}

/// Finds the DaemonSets that the pool would lack, and the declared workloads that could enter it.
fn neighbours<'a>(
    state: &State,
    routing: &Routing,
    grower: &Grower<'_>,
    units: impl Iterator<Item = &'a Unit>,
    report: &mut Report,
) {
    let mut state = state.clone();
    let mut pool: Vec<NodeId> = report.pool.nodes.iter().filter_map(|name| state.index().id(name)).collect();
    if pool.is_empty() {
        pool.extend(grower.models.first().map(|model| grower.add(&mut state, model)));
    }
    let taint = routing.pool.to_taint();
    for unit in units {
        let Some((_, pod)) = unit.pods.first() else { continue };
        let daemon_set = state.cluster().top_owner(pod).filter(|owner| owner.kind == Kind::DaemonSet);
        if let Some(owner) = daemon_set {
            let is_missing = state.cluster().workload(&owner).map(|set| DaemonProbe::new(set)).is_some_and(|probe| {
                taint.is_hard()
                    && !probe.0.spec.tolerates(&taint)
                    && probe.selected(&state).any(|node| pool.contains(&node.id))
            });
            report.missing_daemon_sets.extend(is_missing.then(|| unit.name.clone()));
        } else if routing.decide(pod) == Decision::Declared && pod.node_name.is_empty() && !pod.is_mirror() {
            let selected = state.index().selected_by(&pod.spec);
            let is_open =
                |id: &NodeId| selected.contains(*id) && state.node(*id).untolerated_taints(pod).next().is_none();
            report.strays.extend(pool.iter().any(is_open).then(|| unit.name.clone()));
        }
    }
}

fn caveats(state: &State) -> (bool, Vec<String>) {
    let (cluster, mut caveats) = (state.cluster(), Caveats::default());
    caveats.check_readable(cluster, Kind::ALL.iter().copied().filter(|kind| *kind != Kind::PodDisruptionBudget));
    if cluster.coverage(Kind::Node) == Coverage::Absent {
        caveats.doubt("The input holds no Nodes, so nothing is known of the pool or of who would be stranded; `berth snapshot` captures them.".into());
    }
    if cluster.coverage(Kind::DaemonSet) == Coverage::Absent && cluster.all::<Pod>().any(|pod| pod.is_from_daemon_set())
    {
        caveats.note("The input holds no DaemonSets, so it is not known which the pool would lack.".into());
    }
    (caveats.incomplete, caveats.messages)
}
