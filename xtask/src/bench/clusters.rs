//! The clusters that are measured: a usual one, and unkind ones.

use anyhow::Result;
use serde_json::{Value, json};

use super::dump::Dump;
use super::objects::{self, GROUP, HOSTNAME, ZONE};

const GROUPS: usize = 10;
const ZONES: usize = 3;
const POOLS: usize = 50;
const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";

/// Writes a cluster of so many nodes.
pub type Shape = fn(&mut Dump, usize) -> Result<()>;

/// Shapes that would show anything quadratic.
pub const UNKIND: [(&str, Shape); 4] = [
    ("one Deployment with anti-affinity, two replicas a node", one_deployment),
    ("two budgets a node in one namespace", many_budgets),
    ("30 pods a node, no two alike", no_two_alike),
    ("a local volume on each node", local_volumes),
];

/// Its group is its number's last digit, and a group's nodes take the zones in turn.
fn zone_of(node: usize) -> String {
    format!("zone-{}", node / GROUPS % ZONES)
}

fn add_nodes(dump: &mut Dump, count: usize) -> Result<()> {
    dump.add_copies(&objects::node(), 0..count, |node, key| match key {
        "group" => format!("group-{}", node % GROUPS),
        "zone" => zone_of(*node),
        _ => format!("node-{node}"),
    })
}

/// One copy of a pod on each of these nodes.
fn add_pods(dump: &mut Dump, pod: &Value, nodes: impl Iterator<Item = usize>) -> Result<()> {
    dump.add_copies(pod, nodes.enumerate(), |(ordinal, node), key| match key {
        "node" => format!("node-{node}"),
        "address" => format!("10.{}.{}.{}", node / 256, node % 256, ordinal % 256),
        "time" => format!("{:02}:{:02}:{:02}", node % 24, ordinal % 60, node % 60),
        _ => ordinal.to_string(),
    })
}

pub fn add_deployment(
    dump: &mut Dump,
    (namespace, app): (&str, &str),
    spec: &Value,
    nodes: &[usize],
    waiting: usize,
    max_unavailable: usize,
) -> Result<()> {
    let replicas = nodes.len() + waiting;
    let mut deployment = objects::workload("Deployment", namespace, app, app, replicas, spec);
    let applied = format!("{deployment}\n");
    deployment["metadata"]["annotations"] = json!({"kubectl.kubernetes.io/last-applied-configuration": applied});
    let mut set = objects::owned_by(
        objects::workload("ReplicaSet", namespace, &format!("{app}-abc"), app, replicas, spec),
        &deployment,
    );
    set["spec"]["template"]["metadata"]["labels"]["pod-template-hash"] = "abc".into();
    [&deployment, &set, &objects::budget(namespace, app, max_unavailable)]
        .into_iter()
        .try_for_each(|object| dump.add(object))?;
    add_pods(dump, &objects::pod(&set, true), nodes.iter().copied())?;
    let mut pending = objects::pod(&set, false);
    pending["metadata"]["name"] = format!("{app}-abc-waiting-~id~").into();
    add_pods(dump, &pending, 0..waiting)
}

fn add_stateful_set(dump: &mut Dump, namespace: &str, app: &str, nodes: &[usize], is_local: bool) -> Result<()> {
    let mut set = objects::workload("StatefulSet", namespace, app, app, nodes.len(), &objects::pod_spec(app, "500m"));
    let claim = json!({"storageClassName": "disk", "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "10Gi"}}});
    set["spec"]["volumeClaimTemplates"] = json!([{"metadata": {"name": "data"}, "spec": claim}]);
    let mut pod = objects::pod(&set, true);
    pod["spec"]["volumes"] = json!([{"name": "data", "persistentVolumeClaim": {"claimName": format!("data-{app}-~id~")}}, pod["spec"]["volumes"][0]]);
    dump.add(&set)?;
    add_pods(dump, &pod, nodes.iter().copied())?;
    for (ordinal, node) in nodes.iter().enumerate() {
        let (key, value) = if is_local { (HOSTNAME, format!("node-{node}")) } else { (ZONE, zone_of(*node)) };
        objects::storage(namespace, &format!("data-{app}-{ordinal}"), (key, &value))
            .iter()
            .try_for_each(|object| dump.add(object))?;
    }
    Ok(())
}

fn keep_apart(spec: &mut Value, app: &str) {
    spec["affinity"] = json!({"podAntiAffinity": {REQUIRED: [{"topologyKey": HOSTNAME, "labelSelector": {"matchLabels": {"app": app}}}]}});
}

/// For each node: a Deployment of 27 replicas with a budget, two DaemonSet pods and a StatefulSet pod with a volume.
/// For every tenth, one more Deployment has a pod that waits. One budget in a hundred allows nothing.
pub fn usual(dump: &mut Dump, nodes: usize) -> Result<()> {
    add_nodes(dump, nodes)?;
    for agent in ["network", "logs"] {
        let mut spec = objects::pod_spec(agent, "100m");
        spec["tolerations"] = json!([{"operator": "Exists"}]);
        let daemon_set = objects::workload("DaemonSet", "kube-system", agent, agent, 0, &spec);
        dump.add(&daemon_set)?;
        add_pods(dump, &objects::pod(&daemon_set, true), 0..nodes)?;
    }
    for number in 0..nodes {
        let (namespace, app, is_waiting) =
            (format!("team-{}", number / 25), format!("app-{number}"), number % 10 == number / 10 % 10);
        let mut spec = objects::pod_spec(&app, "250m");
        spec["nodeSelector"] = json!({GROUP: format!("group-{}", number % GROUPS)});
        match number % 3 {
            0 => {
                spec["topologySpreadConstraints"] = json!([{"topologyKey": ZONE, "maxSkew": 2, "whenUnsatisfiable": "DoNotSchedule", "labelSelector": {"matchLabels": {"app": app}}}]);
            }
            1 => keep_apart(&mut spec, &app),
            _ => {}
        }
        let homes: Vec<_> = (0..27).map(|replica| (number + replica * GROUPS) % nodes).collect();
        add_deployment(dump, (&namespace, &app), &spec, &homes, 0, usize::from(number % 100 != number / 100 % 100))?;
        if is_waiting {
            let app = format!("waiting-{number}");
            let mut spec = objects::pod_spec(&app, ["9", "250m", "17"][number % 3]);
            spec["nodeSelector"] =
                json!({GROUP: format!("{}-{}", if number % 3 == 1 { "grup" } else { "group" }, number % GROUPS)});
            add_deployment(dump, (&namespace, &app), &spec, &[], 1, 1)?;
        }
        if number % 5 == 0 {
            add_stateful_set(
                dump,
                &namespace,
                &format!("store-{number}"),
                &[0, 1, 2, 3, 4].map(|offset| number + offset),
                false,
            )?;
        }
    }
    Ok(())
}

fn one_deployment(dump: &mut Dump, nodes: usize) -> Result<()> {
    let mut spec = objects::pod_spec("wide", "250m");
    keep_apart(&mut spec, "wide");
    add_nodes(dump, nodes)?;
    add_deployment(dump, ("wide", "wide"), &spec, &(0..nodes).collect::<Vec<_>>(), nodes, 1)
}

fn many_budgets(dump: &mut Dump, nodes: usize) -> Result<()> {
    add_nodes(dump, nodes)?;
    (0..2 * nodes).try_for_each(|number| {
        let app = format!("app-{number}");
        add_deployment(
            dump,
            ("crowded", &app),
            &objects::pod_spec(&app, "250m"),
            &[number % nodes, (number + 1) % nodes],
            0,
            1,
        )
    })
}

fn no_two_alike(dump: &mut Dump, nodes: usize) -> Result<()> {
    add_nodes(dump, nodes)?;
    let mut owner =
        objects::workload("Workflow", "batch", "run", "run-~id~", 0, &objects::pod_spec("run-~id~", "250m"));
    owner["metadata"]["name"] = "run-~id~".into();
    add_pods(dump, &objects::pod(&owner, true), (0..30 * nodes).map(|number| number % nodes))
}

fn local_volumes(dump: &mut Dump, nodes: usize) -> Result<()> {
    add_nodes(dump, nodes)?;
    (0..nodes).step_by(5).try_for_each(|first| {
        add_stateful_set(dump, "data", &format!("store-{first}"), &[0, 1, 2, 3, 4].map(|offset| first + offset), true)
    })
}

/// The same as [`without_pools`], with a NodePool for each team.
pub fn with_pools(dump: &mut Dump, nodes: usize) -> Result<()> {
    without_pools(dump, nodes)?;
    (0..POOLS).try_for_each(|number| {
        let class = json!({"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"});
        let requirements = json!([{"key": "karpenter.k8s.aws/instance-category", "operator": "In", "values": ["c", "m", "r"]}]);
        let template = json!({"metadata": {"labels": {"team": format!("team-{number}")}}, "spec": {"nodeClassRef": class, "requirements": requirements}});
        // Every other pool is at its limit.
        let spec = json!({"template": template, "limits": {"cpu": (nodes / POOLS * 16 + number % 2 * 1000).to_string()}});
        dump.add(&json!({"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": format!("pool-{number}"), "uid": "stored"}, "spec": spec}))
    })
}

/// Nodes of fifty teams, and 500 different pods that fit on none: some are too large, and some name no team rightly.
pub fn without_pools(dump: &mut Dump, nodes: usize) -> Result<()> {
    let mut node = objects::node();
    node["metadata"]["labels"] =
        json!({HOSTNAME: "~node~", ZONE: "~zone~", "karpenter.sh/nodepool": "pool-~pool~", "team": "team-~pool~"});
    dump.add_copies(&node, 0..nodes, |node, key| match key {
        "pool" => (node % POOLS).to_string(),
        "zone" => zone_of(*node),
        _ => format!("node-{node}"),
    })?;
    (0..500).try_for_each(|number| {
        let app = format!("waiting-{number}");
        let mut spec = objects::pod_spec(&app, &format!("{}m", 17_000 + number));
        spec["nodeSelector"] =
            json!({"team": format!("{}-{}", if number % 3 == 0 { "taem" } else { "team" }, number % POOLS)});
        add_deployment(dump, ("teams", &app), &spec, &[], 1, 1)
    })
}
