use base64::prelude::{BASE64_STANDARD, Engine};
use berth_engine::route::{Mode, Routing};
use berth_lab::random::{Dice, routing_pod};
use berth_model::api::Pod;
use serde_json::{Value, json};

use super::mutate::answer;
use super::size;
use super::wire::{API_VERSIONS, Answer, Outcome};

fn request(pod: &Value) -> Value {
    let request = json!({"uid": "1", "operation": "CREATE", "kind": {"kind": "Pod"}, "namespace": pod["metadata"]["namespace"], "object": pod});
    json!({"apiVersion": API_VERSIONS[0], "kind": "AdmissionReview", "request": request})
}

/// The pod with the answer's patch applied, and the answer.
fn admit(routing: &Routing, pod: &Value) -> (Value, Answer) {
    let answer = answer(routing, request(pod).to_string().as_bytes()).unwrap();
    assert_eq!((&answer.body["response"]["allowed"], &answer.body["response"]["uid"]), (&json!(true), &json!("1")));
    let mut pod = pod.clone();
    if let Some(patch) = answer.body["response"]["patch"].as_str() {
        let patch: json_patch::Patch = serde_json::from_slice(&BASE64_STANDARD.decode(patch).unwrap()).unwrap();
        json_patch::patch(&mut pod, &patch).unwrap_or_else(|error| panic!("{error}: {patch} on {pod}"));
    }
    (pod, answer)
}

fn pod(spec: Value) -> Value {
    let mut pod = json!({"metadata": {"generateName": "web-", "namespace": "shop"}});
    pod["spec"] = spec;
    pod
}

fn declared() -> Value {
    json!({"limits": {"cpu": "1", "memory": "1Gi"}})
}

#[test]
fn a_bare_pod_gains_a_toleration_an_affinity_and_the_reason() {
    let (routed, answer) = admit(&Routing::default(), &pod(json!({"containers": [{"name": "app"}]})));
    let missing = "app: requests.cpu, requests.memory, limits.cpu, limits.memory";
    let pool = json!({"key": "pool-type", "operator": "In", "values": ["unset-resource"]});
    assert_eq!(
        routed["spec"]["tolerations"],
        json!([{"key": "resource-unset", "operator": "Equal", "value": "yes", "effect": "NoSchedule"}])
    );
    assert_eq!(
        routed["spec"]["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"],
        json!({"nodeSelectorTerms": [{"matchExpressions": [pool]}]})
    );
    assert_eq!(routed["metadata"]["annotations"]["berth/missing-resources"], missing);
    let warning =
        format!("berth: pod sent to the node pool pool-type=unset-resource for lack of resources ({missing})");
    assert_eq!(answer.body["response"]["warnings"], json!([warning]));
}

#[test]
fn each_way_of_declaring_and_of_being_exempt() {
    let (bare, full) = (json!([{"name": "app"}]), json!([{"name": "app", "resources": declared()}]));
    let zero = json!([{"name": "app", "resources": {"requests": {"cpu": "0"}, "limits": declared()["limits"]}}]);
    for (spec, outcome, warns) in [
        (json!({"containers": full}), Outcome::Declared, false),
        (json!({"containers": bare, "resources": declared()}), Outcome::Declared, false),
        (json!({"containers": full, "ephemeralContainers": bare}), Outcome::Declared, false),
        (json!({"containers": zero}), Outcome::Routed, true),
        (json!({"containers": full, "initContainers": [{"name": "init"}]}), Outcome::Routed, true),
        (json!({"containers": bare, "nodeName": "node-a"}), Outcome::Exempt, false),
        (json!({"containers": bare, "nodeSelector": {"pool-type": "gpu"}}), Outcome::Exempt, true),
        (json!({"containers": "app"}), Outcome::NotUnderstood, true),
        (json!({"containers": bare, "tolerations": [null]}), Outcome::NotUnderstood, true),
        (json!({"containers": vec![json!({}); size::MAX_VALUES]}), Outcome::NotUnderstood, true),
    ] {
        let pod = pod(spec);
        let (admitted, answer) = admit(&Routing::default(), &pod);
        let seen = (answer.outcome, answer.body["response"].get("warnings").is_some(), admitted != pod);
        assert_eq!(seen, (outcome, warns, outcome == Outcome::Routed), "{pod:.300}");
    }
}

#[test]
fn only_the_creation_of_a_pod_is_touched() {
    for (field, value) in
        [("operation", json!("UPDATE")), ("subResource", json!("binding")), ("kind", json!({"kind": "Service"}))]
    {
        let mut review = request(&pod(json!({"containers": [{"name": "app"}]})));
        review["request"][field] = value;
        let answer = answer(&Routing::default(), review.to_string().as_bytes()).unwrap();
        assert_eq!(
            (answer.outcome, &answer.body["response"]),
            (Outcome::Ignored, &json!({"uid": "1", "allowed": true}))
        );
    }
}

#[test]
fn every_patch_applies_changes_nothing_twice_and_can_be_taken_back() {
    let (dice, mut routed) = (Dice::new(1), 0);
    for number in 0..1500 {
        let routing = Routing { mode: dice.pick(&[Mode::Enforce, Mode::Prefer, Mode::Audit]), ..Routing::default() };
        let original = routing_pod(&dice, number, ("pool-type", "unset-resource"), ("resource-unset", "yes"));
        let (once, answer) = admit(&routing, &original);
        assert_eq!(admit(&routing, &once).1.body["response"].get("patch"), None, "{original}");
        if answer.outcome != Outcome::Routed {
            assert_eq!(once, original);
            continue;
        }
        routed += 1;
        assert!(routing.mode != Mode::Audit || once["spec"] == original["spec"]);
        let [mut undone, mut expected] = [once, original];
        undone["spec"]["resources"] = json!({"requests": declared()["limits"], "limits": declared()["limits"]});
        expected["spec"]["resources"] = undone["spec"]["resources"].clone();
        let as_model = |pod: Value| serde_json::from_value::<Pod>(pod).unwrap();
        assert_eq!(as_model(admit(&routing, &undone).0), as_model(expected));
    }
    assert!(routed > 500, "{routed}");
}

#[test]
fn near_the_size_limit_a_pod_is_routed_with_the_annotations_that_fit() {
    let added = "berth/added".len() + "toleration,term-0".len();
    let missing =
        "berth/missing-resources".len() + "app: requests.cpu, requests.memory, limits.cpu, limits.memory".len();
    for (room, count) in [(0, 0), (added - 1, 0), (added, 1), (added + missing - 1, 1), (added + missing, 2)] {
        let mut full = pod(json!({"containers": [{"name": "app"}]}));
        // Bytes count, not characters and not escapes.
        full["metadata"]["annotations"] = json!({"k": format!("é\n{}", "x".repeat((256 << 10) - 4 - room))});
        let (routed, _) = admit(&Routing::default(), &full);
        assert!(routed["spec"]["tolerations"].is_array() && routed["spec"]["affinity"].is_object());
        assert_eq!(routed["metadata"]["annotations"].as_object().unwrap().len(), 1 + count, "{room}");
        assert_eq!(admit(&Routing::default(), &routed).1.body["response"].get("patch"), None);
    }
}
