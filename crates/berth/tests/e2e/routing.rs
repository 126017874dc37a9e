//! Routing behind the real API server and scheduler.

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD, Engine};
use berth_lab::random::{Dice, routing_pod};
use berth_lab::tls::Certificate;
use berth_lab::tools::helm;
use berth_lab::webhook::{Webhook, is_routed, registration};
use berth_lab::{ControlPlane, Kubelet, Options, Server, qualified_name, run, text, wait_for, wait_until};
use serde_json::{Value, json};

use crate::setting;
use crate::support::objects::{REQUIRED, ZONE, declared, list, merged, node, object, pod, pool_node, workload};
use crate::support::{berth, berth_on, repository};

const PODS_PER_CONFIGURATION: usize = 250;

pub fn wait_until_routing(plane: &ControlPlane, expected: bool) {
    let bare = pod("canary", json!({}));
    let mut last = Ok(Value::Null);
    let settled = wait_until("admission to change", || {
        last = plane.api.dry_run(&bare);
        Ok(last.as_ref().is_ok_and(|pod| is_routed(pod) == expected))
    });
    assert!(settled.is_ok(), "routing should be {expected}, but a bare pod gives {last:?}");
}

/// A webhook that gives a bare sidecar to each pod with the label `inject` set to its name.
fn start_injector(plane: &ControlPlane, name: &'static str) -> Server {
    let certificate = Certificate::new().unwrap();
    let server = Server::start(Some(&certificate), move |_, mut review| {
        let request = review["request"].take();
        let (pod, mut response) = (&request["object"], json!({"uid": request["uid"], "allowed": true}));
        if pod["metadata"]["labels"]["inject"] == name && pod["spec"]["containers"].get(1).is_none() {
            let patch =
                json!([{"op": "add", "path": "/spec/containers/-", "value": {"name": "proxy", "image": "proxy"}}]);
            (response["patchType"], response["patch"]) =
                ("JSONPatch".into(), BASE64_STANDARD.encode(patch.to_string()).into());
        }
        (200, merged(review, json!({"response": response})).to_string())
    })
    .unwrap();
    plane.api.create(&registration(name, server.address, &certificate.certificate)).unwrap();
    server
}

#[test]
fn pods_land_where_the_webhook_sends_them() {
    let plane = ControlPlane::start(&Options::default()).unwrap();
    let (api, _kubelet) = (&plane.api, Kubelet::start(&plane.api));
    let in_zone = |node: Value, zone| merged(node, json!({"metadata": {"labels": {ZONE: zone}}}));
    let defaults = json!({"metadata": {"namespace": "kube-public"}, "spec": {"limits": [{"type": "Container", "default": {"cpu": "100m", "memory": "64Mi"}}]}});
    let older = pod("older", json!({}));
    for object in [
        in_zone(node("shared", json!({})), "zone-a"),
        in_zone(pool_node("pool"), "zone-b"),
        object("v1", "LimitRange", "defaults", defaults),
        older,
    ] {
        api.create(&object).unwrap();
    }
    // Configurations run in the order of their names.
    let _injectors = [start_injector(&plane, "a-before"), start_injector(&plane, "z-after")];
    let webhook = Webhook::with_files(crate::support::command(), &plane.workspace, "", &[]).unwrap();
    api.create(&registration("berth", webhook.client.address, &webhook.client.bundle)).unwrap();
    wait_until_routing(&plane, true);

    let zones = |zones: &[&str]| {
        let terms: Vec<_> = zones
            .iter()
            .map(|zone| json!({"matchExpressions": [{"key": ZONE, "operator": "In", "values": [zone]}]}))
            .collect();
        json!({"affinity": {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": terms}}}})
    };
    let injected = |name, by, namespace| {
        merged(pod(name, declared()), json!({"metadata": {"namespace": namespace, "labels": {"inject": by}}}))
    };
    for (pod, expected) in [
        (pod("bare", json!({})), "pool"),
        (pod("declared", declared()), "shared"),
        (pod("two-terms", zones(&["zone-a", "zone-b"])), "pool"),
        (pod("no-escape", zones(&["zone-a", "zone-c"])), ""),
        (injected("late-sidecar", "z-after", "default"), "pool"),
        // Bare on the first call, and given the LimitRange's defaults before the second.
        (injected("defaulted-sidecar", "a-before", "kube-public"), "shared"),
    ] {
        let path = berth_lab::Api::path_of(&api.create(&pod).unwrap());
        let judged = wait_for("the scheduler", || {
            Ok(Some(api.get(&path)?).filter(|pod| pod["status"].get("conditions").is_some()))
        })
        .unwrap();
        assert_eq!(text(&judged, "/spec/nodeName"), expected, "{judged:#}");
        assert_eq!(is_routed(&judged), expected != "shared");
    }

    let finishing = json!({"containers": [{"name": "main", "image": "finishes"}]});
    api.create(&workload("Job", "report", json!({}), finishing)).unwrap();
    api.create(&workload("DaemonSet", "agent", json!({}), json!({"tolerations": [{"operator": "Exists"}]}))).unwrap();
    plane.kubectl(&["wait", "job/report", "--for=condition=Complete"]).unwrap();
    plane.kubectl(&["wait", "ds/agent", "--for=jsonpath={.status.numberReady}=2"]).unwrap();
    plane.kubectl(&["label", "pod", "older", "still=editable"]).unwrap();
    let warned = plane.kubectl(&["run", "warned", "--image=main", "--warnings-as-errors"]).unwrap_err().to_string();
    assert!(warned.contains("Warning: berth: pod sent to the node pool pool-type=unset-resource"), "{warned}");
}

/// What routing may change in a pod.
fn placement(pod: &Value) -> Value {
    json!([
        pod["metadata"]["annotations"],
        pod["spec"]["tolerations"],
        pod["spec"]["affinity"],
        pod["metadata"]["labels"]
    ])
}

/// Each pod as admitted; then that again, and once more with its resources declared, as on a second call.
fn admit_all(plane: &ControlPlane, pods: &[Value]) -> Vec<[Value; 3]> {
    let admit = |pod: &Value| {
        let first = plane.api.dry_run(pod).unwrap();
        let amounts = json!({"cpu": "1", "memory": "1Gi"});
        let filled = merged(first.clone(), json!({"spec": {"resources": {"requests": amounts, "limits": amounts}}}));
        [plane.api.dry_run(&first).unwrap(), plane.api.dry_run(&filled).unwrap(), first]
    };
    pods.iter().map(admit).collect()
}

/// What becomes of bare pods that leave from no room for berth's annotations to enough. None may be refused.
fn admit_near_the_annotation_limit(plane: &ControlPlane) -> Vec<Value> {
    let admit = |room: usize, stale: &str| {
        let filler = format!("é\n{}", "x".repeat((256 << 10) - 4 - room));
        let mut full = merged(pod("full", json!({})), json!({"metadata": {"annotations": {"k": filler}}}));
        if !stale.is_empty() {
            full["metadata"]["annotations"]["berth/missing-resources"] = stale.into();
        }
        let admitted = plane.api.dry_run(&full).unwrap();
        placement(&merged(admitted, json!({"metadata": {"annotations": {"k": null}}})))
    };
    let mut placements: Vec<_> = (0..120).map(|room| admit(room, "")).collect();
    let (fullest, roomiest) = (&placements[0], &placements[119]);
    assert!(fullest[0] == json!({}) && roomiest[0].get("berth/missing-resources").is_some());
    assert_eq!((&fullest[1], &fullest[2]), (&roomiest[1], &roomiest[2]));
    placements.extend((60..120).step_by(3).map(|room| admit(room, "old: limits.cpu")));
    placements
}

#[test]
fn the_webhook_the_policy_and_the_preview_agree() {
    let plane =
        ControlPlane::start(&Options { api_server_only: true, ..Options::default() }.with_native_policies()).unwrap();
    plane.api.create(&object("v1", "Namespace", "legacy", json!({}))).unwrap();
    let (label, taint) = (("pool-type", "unset-resource"), ("resource-unset", "yes"));
    let selectors = json!([
        {},
        {"matchLabels": {"app": "old"}, "matchExpressions": [{"key": "tier", "operator": "DoesNotExist"}]},
        {"matchExpressions": [{"key": "tier", "operator": "Exists"}, {"key": "app", "operator": "NotIn", "values": ["web", "old"]}]},
    ]);
    let custom = json!({
        "mode": "prefer", "require": {"requests": ["cpu", "memory"], "limits": []},
        "pool": {"label": {"key": "example.com/pool", "value": "loose"}, "taint": {"key": "loose", "value": "", "effect": "NoExecute"}},
        "exempt": {"namespaces": ["legacy"], "selectors": selectors},
    });
    let configurations = [
        (json!({}), label, taint),
        (custom, ("example.com/pool", "loose"), ("loose", "")),
        (json!({"mode": "audit"}), label, taint),
    ];
    let (dice, mut routed_in_all) = (Dice::new(setting("BERTH_E2E_SEED", 1)), 0);
    let count = PODS_PER_CONFIGURATION * setting("BERTH_E2E_SCALE", 1);
    for (routing, label, taint) in &configurations {
        let pods: Vec<_> = (0..count).map(|number| routing_pod(&dice, number, *label, *taint)).collect();
        let webhook = Webhook::with_files(
            crate::support::command(),
            &plane.workspace,
            &json!({"routing": routing}).to_string(),
            &[],
        )
        .unwrap();
        let config = plane.workspace.path().join("berth.yaml").display().to_string();
        let registered =
            plane.api.create(&registration("berth", webhook.client.address, &webhook.client.bundle)).unwrap();
        wait_until_routing(&plane, true);
        let by_webhook = admit_all(&plane, &pods);
        let full_by_webhook = admit_near_the_annotation_limit(&plane);
        plane.api.purge(&registered).unwrap();
        wait_until_routing(&plane, false);

        let policy =
            berth(&["webhook", "policy", "--api-version=v1beta1", "--failure-policy=Fail", "--config", &config]).stdout;
        assert_chart_renders(&plane, &config, &policy);
        let file = plane.workspace.write("policy.yaml", policy).unwrap();
        plane.apply(&file).unwrap();
        wait_until_routing(&plane, true);
        let by_policy = admit_all(&plane, &pods);
        assert_eq!(admit_near_the_annotation_limit(&plane), full_by_webhook);
        plane.kubectl(&["delete", "-f", file.to_str().unwrap()]).unwrap();
        wait_until_routing(&plane, false);

        let mut routed = BTreeSet::new();
        for ((pod, webhook), policy) in pods.iter().zip(&by_webhook).zip(&by_policy) {
            assert_eq!(webhook.each_ref().map(placement), policy.each_ref().map(placement), "{pod}");
            let [again, filled, first] = webhook;
            assert!(placement(again) == placement(first) && !is_routed(filled), "{pod}");
            let has_label = |pod: &Value| pod["metadata"]["labels"].get("berth/routed").is_some();
            assert!(has_label(first) == is_routed(first) && !has_label(filled), "{pod}");
            routed.extend(is_routed(first).then(|| format!("Pod/{}", qualified_name(pod))));
        }
        let preview = berth_on(&list(&pods), &["plan", "route", "-o", "json", "--config", &config]).json();
        let as_pod = |name: &Value| name.as_str().unwrap().replace("ReplicaSet/", "Pod/").replace("/owner-", "/pod-");
        assert_eq!(preview["routed"].as_array().unwrap().iter().map(as_pod).collect::<BTreeSet<_>>(), routed);
        assert!((count / 5..count * 4 / 5).contains(&routed.len()), "{} routed", routed.len());
        routed_in_all += routed.len();
    }
    println!(
        "routing: {} pods, {routed_in_all} routed; webhook, policy and preview agree on all",
        count * configurations.len()
    );
}

/// The chart's policy is the command's, apart from the release's own namespace.
fn assert_chart_renders(plane: &ControlPlane, config: &str, printed: &str) {
    let mut template = helm(&plane.workspace).unwrap();
    template.args([
        "template",
        "berth",
        "-f",
        config,
        "--set=admission=policy,policy.apiVersion=v1beta1,failurePolicy=Fail",
    ]);
    let rendered = run(template.arg(repository().join("deploy/chart"))).unwrap();
    let [rendered, printed] = [rendered.as_str(), printed].map(|text| {
        let file = plane.workspace.write("rendered.yaml", text).unwrap();
        let objects = plane.kubectl(&["create", "--dry-run=client", "-o=json", "-f", file.to_str().unwrap()]).unwrap();
        let policy = serde_json::Deserializer::from_str(&objects).into_iter::<Value>().next().unwrap().unwrap();
        merged(policy["spec"].clone(), json!({"matchConstraints": {"namespaceSelector": null}}))
    });
    assert_eq!(rendered, printed);
}
