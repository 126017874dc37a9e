//! The node that berth expects a pod to get, against the one that the real scheduler gives it.

use berth_lab::random::{Dice, tidy};
use berth_lab::{ControlPlane, Kubelet, Options, text, wait_for};
use serde_json::json;

use crate::support::objects::{HOSTNAME, ZONE, merged, workload};
use crate::{berth_live, setting};

const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";
const APPS: usize = 10;
const PODS: usize = 60;

#[test]
fn replicas_mostly_land_where_they_are_expected() {
    let plane = ControlPlane::start(&Options::default()).unwrap();
    let (dice, _kubelet) = (Dice::new(setting("BERTH_E2E_SEED", 1)), Kubelet::start(&plane.api));
    for number in 0..6 {
        let node = Kubelet::node(
            &format!("node-{number}"),
            &format!("{}", 6 + 2 * number),
            &format!("{}Gi", dice.number(12..=40)),
        );
        let taints = (number == 4).then(|| json!([{"key": "spot", "effect": "PreferNoSchedule"}]));
        plane
            .api
            .create(&merged(
                node,
                json!({"metadata": {"labels": {ZONE: format!("zone-{}", number % 3)}}, "spec": {"taints": taints}}),
            ))
            .unwrap();
    }
    let mut apps = dice.several(APPS..=APPS, |number| {
        let selector = |app: usize| json!({"matchLabels": {"app": format!("app-{app}")}});
        let about = |app| json!({PREFERRED: [{"weight": dice.number(1..=100), "podAffinityTerm": {"topologyKey": dice.pick(&[HOSTNAME, ZONE]), "labelSelector": selector(app)}}]});
        let zone = json!({"matchExpressions": [{"key": ZONE, "operator": "In", "values": ["zone-1"]}]});
        let requests = json!({"cpu": format!("{}m", 100 * dice.number(1..=7)), "memory": format!("{}Mi", 200 * dice.number(1..=8))});
        tidy(workload("Deployment", &format!("app-{number}"), json!({"replicas": 0}), json!({
            "containers": [{"name": "main", "image": "main", "resources": {"requests": dice.maybe(85, || requests)}}],
            "affinity": {
                "nodeAffinity": dice.maybe(25, || json!({PREFERRED: [{"weight": 10, "preference": zone}]})),
                "podAffinity": dice.maybe(25, || about(dice.number(0..=APPS - 1))),
                "podAntiAffinity": dice.maybe(25, || about(number)),
            },
            "topologySpreadConstraints": dice.maybe(25, || json!([{"topologyKey": ZONE, "maxSkew": 1, "whenUnsatisfiable": "ScheduleAnyway", "labelSelector": selector(number)}])),
            "tolerations": dice.maybe(40, || json!([{"key": "spot", "operator": "Exists"}])),
        })))
    });
    apps.iter().for_each(|app| _ = plane.api.create(app).unwrap());

    let (mut seen, mut as_expected) = (Vec::new(), 0);
    for _ in 0..PODS {
        let app = &mut apps[dice.number(0..=APPS - 1)];
        app["spec"]["replicas"] = (app["spec"]["replicas"].as_u64().unwrap() + 1).into();
        let name = format!("deploy/{}", text(app, "/metadata/name"));
        let expected = berth_live(&plane, &["why", &name, "--live", "-f", "-", "-o", "json"], &app.to_string()).json()
            ["pods"][0]["node"]
            .take();
        plane.api.patch(&berth_lab::Api::path_of(app), app).unwrap();
        let is_new =
            |pod: &serde_json::Value| pod["status"]["phase"] == "Running" && !seen.contains(&pod["metadata"]["uid"]);
        let new = wait_for("the new replica", || Ok(plane.api.pods()?.into_iter().find(is_new))).unwrap();
        seen.push(new["metadata"]["uid"].clone());
        as_expected += usize::from(new["spec"]["nodeName"] == expected);
    }
    println!("scoring: {as_expected} of {PODS} replicas landed on the expected node");
    // The scheduler breaks ties at random, and whole-number scores often tie. A guess would get a sixth right.
    assert!(100 * as_expected >= 80 * PODS);
}
