//! The real scheduler on the nodes that berth predicts. No autoscaler runs: the test adds each node in its place.

use berth_lab::random::Dice;
use berth_lab::{ControlPlane, Kubelet, Options, text, wait_until};
use serde_json::{Value, json};

use crate::support::autoscalers::{MACHINE, group_node, pool, requirement, status};
use crate::support::objects::{
    HOSTNAME, REQUIRED, ZONE, claim, merged, mounting, node, object, pod, requesting, workload,
};
use crate::{berth_live, setting};

const ZONES: [&str; 3] = ["zone-a", "zone-b", "zone-c"];
const CATEGORY: &str = "karpenter.k8s.aws/instance-category";
const CPUS: &str = "karpenter.k8s.aws/instance-cpu";
const ARCH: &str = "kubernetes.io/arch";
const CAPACITY_TYPE: &str = "karpenter.sh/capacity-type";

/// Defines a kind of Karpenter's with no schema.
pub fn define(plane: &ControlPlane, kind: &str) {
    plane.define_kind("karpenter.sh/v1", kind, "Cluster").unwrap();
}

fn some_requirements(dice: &Dice, percent: usize) -> Vec<Value> {
    let all = [
        requirement(ARCH, dice.pick(&["In", "NotIn"]), &[dice.pick(&["amd64", "arm64"])]),
        requirement(CATEGORY, dice.pick(&["In", "NotIn"]), &[dice.pick(&["c", "m", "r"]), "t"]),
        requirement(CPUS, dice.pick(&["Gt", "Lt"]), &[dice.pick(&["7", "17", "33"])]),
        requirement(CAPACITY_TYPE, "In", &[dice.pick(&["spot", "on-demand"])]),
        requirement(MACHINE, "NotIn", &["m5.large", "c7a.medium"]),
        requirement("team", dice.pick(&["In", "NotIn"]), &["a", dice.pick(&["b", "c"])]),
        requirement(ZONE, "NotIn", &[dice.pick(&ZONES)]),
    ];
    all.into_iter().filter(|_| dice.chance(percent)).collect()
}

fn asking(dice: &Dice, cpus: &[&str]) -> Value {
    let mut spec = requesting(dice.pick(cpus));
    spec["containers"][0]["resources"]["requests"]["memory"] = json!(dice.pick(&["100Mi", "1500Mi", "3Gi"]));
    spec
}

/// Two pools, and a pod for them. The label `run` keeps the runs apart.
fn of_karpenter(dice: &Dice, run: &str) -> Vec<Value> {
    let mut objects = dice.several(2..=2, |number| {
        let taints: Vec<_> =
            dice.chance(30).then(|| json!({"key": "set-aside", "effect": "NoSchedule"})).into_iter().collect();
        let template = json!({"metadata": {"labels": {"run": run}}, "spec": {"taints": taints}});
        let requirements = [some_requirements(dice, 25), vec![requirement(ZONE, "In", &ZONES)]].concat();
        pool(&format!("{run}-{number}"), &requirements, json!({"weight": dice.number(1..=3), "template": template}))
    });

    let terms = dice.several(1..=2, |_| json!({"matchExpressions": ([some_requirements(dice, 20), vec![requirement("run", "In", &[run])]].concat())}));
    let spread = json!([{"topologyKey": ZONE, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule", "labelSelector": {"matchLabels": {"app": run}}}]);
    let rules = json!({
        "affinity": {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": terms}}},
        "tolerations": dice.maybe(60, || json!([{"key": "set-aside"  , "operator": "Exists"}])),
        "topologySpreadConstraints": dice.maybe(25, || spread),
    });
    let mut spec = merged(asking(dice, &["100m", "900m", "1900m", "3900m", "7", "15500m"]), rules);
    if dice.chance(25) {
        let zone = json!({"required": {"nodeSelectorTerms": [{"matchExpressions": [requirement(ZONE, "In", &[dice.pick(&ZONES)])]}]}});
        let volume = json!({"capacity": {"storage": "5Gi"}, "accessModes": ["ReadWriteOnce"], "hostPath": {"path": "/data"}, "nodeAffinity": zone});
        objects.push(object("v1", "PersistentVolume", run, json!({"spec": volume})));
        objects.push(claim(run, json!({"volumeName": run, "storageClassName": ""})));
        spec = merged(spec, mounting(run));
    }
    [objects, vec![pod(run, spec)]].concat()
}

/// A group whose one node is too full for the pod.
fn of_cluster_autoscaler(dice: &Dice, run: &str) -> Vec<Value> {
    let model = merged(group_node(&format!("{run}-model"), run), json!({"metadata": {"labels": {"run": run}}}));
    let filler = pod(&format!("{run}-filler"), merged(requesting("3"), json!({"nodeName": model["metadata"]["name"]})));
    vec![model, filler, pod(run, merged(asking(dice, &["1500m", "3", "3900m"]), json!({"nodeSelector": {"run": run}})))]
}

/// Adds the node that berth predicts for the run's pod, if it predicts one.
fn launch(plane: &ControlPlane, run: &str) -> bool {
    let answer = berth_live(plane, &["why", run, "-o", "json"], "").json();
    let predicted = &answer["pods"][0]["nodeGroups"][0]["node"];
    if !predicted.is_null() {
        let labels = merged(predicted["labels"].clone(), json!({HOSTNAME: run}));
        let fields = json!({"metadata": {"labels": labels}, "spec": {"taints": predicted["taints"]}, "status": {"capacity": predicted["allocatable"]}});
        plane.api.create(&node(run, fields)).unwrap();
    }
    !predicted.is_null()
}

#[test]
fn the_scheduler_binds_each_pod_to_the_node_that_berth_predicts() {
    let plane = ControlPlane::start(&Options::default()).unwrap();
    let (api, _kubelet) = (&plane.api, Kubelet::start(&plane.api));
    define(&plane, "NodePool");
    api.create(&node("system", json!({"spec": {"taints": [{"key": "system", "effect": "NoSchedule"}]}}))).unwrap();

    let (wanted, first) = (100 * setting("BERTH_E2E_SCALE", 1), setting("BERTH_E2E_SEED", 1_u64));
    let mut launched = Vec::new();
    for seed in first..first + 2 * wanted {
        let (dice, run) = (Dice::new(seed), format!("run-{seed}"));
        let daemon = merged(
            asking(&dice, &["50m", "300m", "800m"]),
            json!({"nodeSelector": {"run": run}, "tolerations": [{"operator": "Exists"}]}),
        );
        api.create(&workload("DaemonSet", &format!("{run}-agent"), json!({}), daemon)).unwrap();

        let mut objects = if seed % 5 == 0 { of_cluster_autoscaler(&dice, &run) } else { of_karpenter(&dice, &run) };
        objects.push(status(&jiff::Timestamp::now().strftime("%F %T").to_string(), &[(run.clone(), 1, 2)]));
        let created: Vec<_> = objects.iter().map(|object| api.create(object).unwrap()).collect();
        if let Some(claim) = created.iter().find(|object| object["kind"] == "PersistentVolumeClaim") {
            wait_until("the claim to bind", || {
                Ok(api.get(&berth_lab::Api::path_of(claim))?["status"]["phase"] == "Bound")
            })
            .unwrap();
        }

        launched.extend(launch(&plane, &run).then_some(run));
        for object in created.iter().filter(|object| ["NodePool", "ConfigMap"].contains(&text(object, "/kind"))) {
            api.purge(object).unwrap();
        }
        if launched.len() as u64 == wanted {
            break;
        }
    }
    assert_eq!(launched.len() as u64, wanted);

    // The DaemonSet's pod must have room too.
    let unbound = || {
        let pods = api.pods().unwrap();
        let is_on = |node: &str, app: &str| {
            pods.iter().any(|pod| pod["spec"]["nodeName"] == node && pod["metadata"]["labels"]["app"] == app)
        };
        launched.iter().filter(|run| !is_on(run, run) || !is_on(run, &format!("{run}-agent"))).collect::<Vec<_>>()
    };
    assert!(wait_until("the pods to be bound", || Ok(unbound().is_empty())).is_ok(), "{:?}", unbound());
}

#[test]
fn pools_that_may_not_be_listed_are_a_doubt_and_the_read_only_role_lists_them() {
    let plane = ControlPlane::start(&Options { api_server_only: true, ..Options::default() }).unwrap();
    ["NodePool", "NodeClaim"].iter().for_each(|kind| define(&plane, kind));
    plane.apply(&crate::support::repository().join("deploy/rbac/read.yaml")).unwrap();
    let rules =
        json!({"rules": [{"apiGroups": ["", "apps", "batch", "policy"], "resources": ["*"], "verbs": ["list"]}]});
    for object in [
        object("rbac.authorization.k8s.io/v1", "ClusterRole", "built-in", rules),
        node("small", json!({})),
        pool("general", &[], json!({})),
        pod("large", requesting("6")),
    ] {
        plane.api.create(&object).unwrap();
    }

    for (role, expected) in [("berth-read", json!(["general"])), ("built-in", Value::Null)] {
        crate::rights::bind(&plane, role);
        let run = berth_live(&plane, &["why", "large", "-o", "json", "--as", role], "");
        assert_eq!(run.json()["pods"][0]["scaleUp"], expected, "{role}");
        assert_eq!(run.stdout.contains("lacks its NodePools"), expected.is_null(), "{role}");
    }
}
