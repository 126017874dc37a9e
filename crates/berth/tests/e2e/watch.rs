//! `berth watch` on a real control plane, scraped by a real Prometheus.

use berth_lab::tools::helm;
use berth_lab::{ControlPlane, Kubelet, Options, Prometheus, Watch, run, wait_until};
use serde_json::{Value, json};

use crate::berth_live;
use crate::rights::bind;
use crate::support::{self, mock_cluster, repository};

const READY: &str = r#"berth_upgrade_ready{group="general"}"#;

/// The chart's rules, with a wait of two seconds in place of their own.
fn shipped_rules(plane: &ControlPlane) -> Value {
    let values = "--set=admission=none,watch.enabled=true,watch.alerts.enabled=true";
    let mut template = helm(&plane.workspace).unwrap();
    let rendered = run(template.current_dir(repository()).args(["template", "berth", "deploy/chart", values])).unwrap();
    let objects: Vec<Value> = serde_saphyr::from_multiple(&rendered).unwrap();
    let mut rules = objects.into_iter().find(|object| object["kind"] == "PrometheusRule").unwrap()["spec"].take();
    rules["groups"][0]["rules"].as_array_mut().unwrap().iter_mut().for_each(|rule| rule["for"] = "2s".into());
    rules
}

#[test]
fn a_blocking_budget_fires_the_shipped_alert_until_it_is_mended() {
    let plane = ControlPlane::start(&Options::default()).unwrap();
    let _kubelet = Kubelet::start(&plane.api);
    let kubectl = |line: &str| plane.kubectl(&line.split(' ').collect::<Vec<_>>()).unwrap();
    kubectl("create namespace shop");
    for file in ["examples/upgrade.yaml", "deploy/rbac/read.yaml"] {
        plane.apply(&repository().join(file)).unwrap();
    }
    bind(&plane, "berth-read");
    kubectl("-n shop delete pdb --all");
    kubectl("-n shop rollout status deploy/web");
    kubectl("-n shop rollout status sts/queue");
    let mut berth = support::command();
    berth.arg("--kubeconfig").arg(&plane.kubeconfig).arg("--as=berth-read");
    let watch = Watch::start(berth, &plane.workspace, &[]).unwrap();
    let prometheus = Prometheus::start(&plane.workspace, watch.address, &shipped_rules(&plane)).unwrap();
    watch.wait_for_metric(READY, Some(1)).unwrap();

    kubectl("-n shop create pdb tuesday --selector=app=queue --max-unavailable=0");
    prometheus.wait_for_alerts("BerthUpgradeBlocked", 1).unwrap();
    let alert = prometheus.firing("BerthUpgradeBlocked").unwrap().remove(0);
    assert_eq!(alert["annotations"]["summary"], "pdb/tuesday would fail the upgrade of node group general.");
    assert_eq!(alert["labels"]["namespace"], "shop");
    assert!(prometheus.firing("BerthUpgradeNotReady").unwrap().is_empty());

    let meanwhile = || {
        prometheus.wait_for_alerts("BerthWatchFailing", 1).unwrap();
        assert_eq!(prometheus.firing("BerthUpgradeBlocked").unwrap()[0]["activeAt"], alert["activeAt"]);
    };
    plane.without_api_server(meanwhile).unwrap();
    prometheus.wait_for_alerts("BerthWatchFailing", 0).unwrap();
    assert_eq!(prometheus.firing("BerthUpgradeBlocked").unwrap()[0]["activeAt"], alert["activeAt"]);

    kubectl(r#"-n shop patch pdb tuesday -p {"spec":{"maxUnavailable":1}}"#);
    prometheus.wait_for_alerts("BerthUpgradeBlocked", 0).unwrap();
    watch.wait_for_metric(READY, Some(1)).unwrap();

    kubectl("-n shop create deployment lost --image=none");
    kubectl("-n shop set resources deploy/lost --requests=cpu=900");
    prometheus.wait_for_alerts("BerthPodsStuck", 1).unwrap();
    kubectl("label nodes --all eks.amazonaws.com/nodegroup-");
    prometheus.wait_for_alerts("BerthNoNodeGroups", 1).unwrap();
    drop(watch);
    prometheus.wait_for_alerts("BerthWatchAbsent", 1).unwrap();
}

#[test]
fn a_real_cluster_and_one_that_is_gone_are_a_row_each() {
    let plane = ControlPlane::start(&Options::default()).unwrap();
    let _kubelet = Kubelet::start(&plane.api);
    plane.kubectl(&["create", "namespace", "shop"]).unwrap();
    plane.apply(&repository().join("examples/upgrade.yaml")).unwrap();
    wait_until("the upgrade to block", || Ok(berth_live(&plane, &["plan", "upgrade"], "").status == 1)).unwrap();
    let gone = mock_cluster::kubeconfig(&[("gone", format!("https://127.0.0.1:{}", berth_lab::free_port().unwrap()))]);
    let files = std::env::join_paths([plane.workspace.write("gone", gone).unwrap(), plane.kubeconfig.clone()]).unwrap();
    let arguments = ["plan", "upgrade", "--all-contexts", "-o=json"];
    let run = support::run(support::command().env("KUBECONFIG", files).args(arguments), "");
    let rows = run.json()["clusters"].take();
    let row = |index: usize| json!([rows[index]["context"], rows[index]["version"], rows[index]["verdict"]]);
    assert_eq!(
        (run.status, row(0), row(1)),
        (1, json!(["gone", null, "unknown"]), json!(["lab", "v1.34.3", "blocked"]))
    );
}
