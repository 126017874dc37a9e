use berth_answer::remedy::rolling_without_surge;
use berth_answer::words::{count, list};
use berth_engine::platform;
use berth_engine::rollout::update_limits;
use berth_engine::schedule::NodeInfo;
use berth_model::api::{Pod, StrategyType, Workload};
use berth_model::{Field, Kind};

use crate::context::Context;
use crate::owner::CheckedOwner;
use crate::{Finding, Fix, Label, Severity};

rule! {
    /// A workload with a host port that needs more nodes than it has, for its replicas or for a rolling update.
    ///
    /// Only one pod on a node can use a given host port. So a workload can run one replica on each node that it may
    /// use, unless another pod has the port there. With `hostNetwork`, every container port is a host port.
    ///
    /// | Case | Severity |
    /// |---|---|
    /// | The workload has more replicas than such nodes | Error |
    /// | The `maxReplicas` of its autoscaler is higher than the number of such nodes | Warning |
    /// | A Job wants more pods at once than there are such nodes, so some pods must wait for others to end | Warning |
    /// | Every such node has a replica, and `maxUnavailable` comes to 0 | Error |
    /// | A DaemonSet has a `maxSurge` above 0 | Error |
    ///
    /// In the last two cases, a rolling update never finishes. The new pod waits for the port, and the old pod keeps
    /// the port until the new pod is ready. The default `maxUnavailable` of a Deployment is 25%, which comes to 0 for
    /// up to three replicas.
    ///
    /// If the input has no nodes, berth can count the nodes only for a workload that selects them by name.
    ///
    /// ## Fix
    ///
    /// With `--unsafe`, berth repairs the rolling update. It sets `maxSurge: 0` and `maxUnavailable: 1`, so that an old
    /// pod stops before a new pod starts. There is no automatic fix for too many replicas.
    "host-port-limits-replicas", needs_one_object: true
}

const MAX_SUBJECTS: usize = 100;

fn check(context: &Context<'_>) -> Vec<Finding> {
    let candidates = context.workloads().filter(|(owner, _)| owner.pod.spec.host_ports().next().is_some());
    candidates.filter_map(|(owner, workload)| finding(context, owner, workload)).collect()
}

fn finding(context: &Context<'_>, owner: &CheckedOwner, workload: &Workload) -> Option<Finding> {
    let ports = list(owner.pod.spec.host_ports().map(|port| format!("{}/{}", port.host_port, port.protocol)));
    let in_object = |keys: &str, text: String| Label::new(&owner.object, Field::new(keys), text);
    let finding =
        |severity, other: Label, message: String| owner.finding(severity, port_label(owner), message).related([other]);
    let deadlock = |strategy: &str, message| {
        let fix = Fix::new("let an old pod go before a new one comes", &owner.object, rolling_without_surge(workload));
        finding(Severity::Error, in_object(strategy, "starts a new pod first".into()), message)
            .subjects(["rollout"])
            .consequence(
                "the new pod waits for a port that only the end of an old one would free, so no rollout ever finishes",
            )
            .help("set maxSurge to 0 and maxUnavailable to 1, or use a Service instead of the host port")
            .fix(fix)
    };
    if workload.kind.acts_as() == Kind::DaemonSet {
        let strategy = &workload.spec.update_strategy;
        let surges = strategy.kind != StrategyType::OnDelete
            && strategy.rolling_update.max_surge.is_some_and(|surge| surge.ceil_of(1) > 0);
        return if surges {
            Some(deadlock("spec.updateStrategy", format!("its maxSurge needs host port {ports} twice on each node")))
        } else {
            None
        };
    }
    let (room, replicas) = (room(context, owner).filter(|room| *room > 0)?, workload.replicas());
    let limit = format!("host port {ports} leaves room for {}", count(room, "pod"));
    let surplus = |severity, most: usize, wanted: String| {
        finding(severity, in_object("spec.replicas", wanted.clone()), format!("{wanted}, and {limit}"))
            .subjects((room + 1..=most).take(MAX_SUBJECTS).map(|number| format!("replica {number}")))
            .consequence("the other replicas stay Pending")
            .help("use a Service instead of the host port, add nodes, or run fewer replicas")
    };
    let autoscaler = context.cluster.autoscaler_of(&owner.object);
    match autoscaler.map(|autoscaler| (&autoscaler.metadata.name, autoscaler.spec.max_replicas as usize)) {
        _ if replicas > room && owner.is_batch() => Some(
            surplus(Severity::Warning, replicas, format!("it wants {replicas} pods at once"))
                .consequence("the other pods stay Pending until one has ended"),
        ),
        _ if replicas > room => Some(surplus(Severity::Error, replicas, format!("it wants {replicas} replicas"))),
        _ if replicas == room && update_limits(workload).1 == 0 => Some(deadlock(
            "spec.strategy",
            format!("a rollout needs {} at once, and {limit}", count(replicas + 1, "pod")),
        )),
        Some((name, maximum)) if maximum > room => {
            Some(surplus(Severity::Warning, maximum, format!("autoscaler {name} may ask for {maximum} replicas")))
        }
        _ => None,
    }
}

/// On how many nodes it can have its ports. A cordon or an outage passes, and so does not count.
fn room(context: &Context<'_>, owner: &CheckedOwner) -> Option<usize> {
    let pod = &owner.pod;
    if !context.has_nodes() || !pod.node_name.is_empty() {
        return owner.spec().named_nodes().map(|(_, names)| names.len());
    }
    let is_rival = |other: &Pod| {
        let clashes = other.spec.host_ports().any(|held| pod.spec.host_ports().any(|wanted| wanted.clashes_with(held)));
        clashes && other.is_active() && context.cluster.top_owner(other).as_ref() != Some(&owner.object)
    };
    let is_open = |node: &&NodeInfo| {
        node.untolerated_taints(pod).all(|taint| !platform::is_lasting(taint))
            && !node.port_holders.iter().any(|other| is_rival(other))
    };
    Some(context.state.index().selected_by(&pod.spec).ones().map(|id| context.state.node(id)).filter(is_open).count())
}

fn port_label(owner: &CheckedOwner) -> Label {
    let field = owner.spec().containers_with_fields().find_map(|(field, container)| {
        Some(field.at("ports").item(container.ports.iter().position(|port| port.host_port > 0)?).at("hostPort"))
    });
    owner.label(&field.unwrap_or_else(|| Field::new("hostNetwork")), "one pod on each node")
}
