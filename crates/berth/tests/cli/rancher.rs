//! The repair of Rancher's annotation, against a model of Rancher's save that shares no code with the rule.

use berth_lab::random::{Dice, tidy};
use berth_lab::text;
use serde_json::{Value, json};

use crate::support::objects::{list, merged, workload};
use crate::support::rule_cases::RuleCase;
use crate::support::{berth, berth_on};

const KEY: &str = "field.cattle.io/ports";

#[derive(Clone, Copy, PartialEq)]
enum Rancher {
    UpTo232,
    From234,
}

fn items(list: &Value) -> Vec<Value> {
    list.as_array().cloned().unwrap_or_default()
}

fn entries(template: &Value) -> Vec<Vec<Value>> {
    serde_json::from_str(template["metadata"]["annotations"][KEY].as_str().unwrap()).unwrap()
}

/// Each container's ports without their names, sorted.
fn ports(template: &Value, saved_by: Option<Rancher>) -> Vec<Vec<String>> {
    let from_entry = |entry: &Value| {
        let host_port = match (text(entry, "/kind"), saved_by) {
            ("HostPort", _) => &entry["sourcePort"],
            (_, Some(Rancher::From234)) => &entry["hostPort"],
            _ => &Value::Null,
        };
        merged(entry.clone(), json!({"hostPort": host_port, "hostIP": entry["hostIp"]}))
    };
    let entries = entries(template);
    let of_container = |(index, container): (usize, &Value)| {
        let own = items(&container["ports"]);
        let ports = match (saved_by, entries.get(index)) {
            (Some(Rancher::UpTo232), Some(entries)) => entries.iter().map(from_entry).collect(),
            (Some(Rancher::From234), Some(entries)) => {
                let saved = |port: &Value| {
                    entries.iter().rfind(|entry| text(entry, "/name") == text(port, "/name")).map(from_entry)
                };
                own.into_iter().map(|port| saved(&port).unwrap_or(port)).collect()
            }
            _ => own,
        };
        let mut ports: Vec<_> = ports
            .iter()
            .map(|port| format!("{} {} {}", port["containerPort"], port["hostPort"], port["hostIP"]))
            .collect();
        ports.sort();
        ports
    };
    items(&template["spec"]["containers"]).iter().enumerate().map(of_container).collect()
}

fn survives(template: &Value, rancher: Rancher) -> bool {
    ports(template, Some(rancher)) == ports(template, None)
}

/// The node ports and load balancers that the annotation asks for.
fn services(template: &Value) -> Vec<String> {
    let outside = entries(template)
        .concat()
        .into_iter()
        .filter(|entry| ["NodePort", "LoadBalancer"].contains(&text(entry, "/kind")));
    let mut services: Vec<_> = outside
        .map(|entry| {
            let port =
                entry.get("sourcePort").or(entry.get("containerPort").filter(|_| entry["kind"] == "LoadBalancer"));
            format!("{} {} {port:?}", entry["kind"], entry["dnsName"])
        })
        .collect();
    services.sort();
    services
}

/// The ports of the workload's own Service.
fn cluster_ip_ports(template: &Value) -> Vec<Value> {
    let asked: Vec<_> = entries(template).concat().into_iter().filter(|entry| entry["kind"] == "ClusterIP").collect();
    let ports = if asked.is_empty() {
        items(&template["spec"]["containers"]).iter().flat_map(|container| items(&container["ports"])).collect()
    } else {
        asked
    };
    ports.iter().map(|port| port.get("sourcePort").unwrap_or(&port["containerPort"]).clone()).collect()
}

#[test]
fn a_removed_host_port_comes_back_before_the_fix_and_not_after_it() {
    let case = RuleCase::named("rancher-ports-drift");
    let template = || {
        case.objects().into_iter().find(|object| object["metadata"]["name"] == "returns").unwrap()["spec"]["template"]
            .take()
    };
    for rancher in [Rancher::UpTo232, Rancher::From234] {
        assert_eq!(ports(&template(), Some(rancher)), [["80 8000 null"]]);
    }
    assert_eq!(case.run(&["fix"]).status, 0);
    for rancher in [Rancher::UpTo232, Rancher::From234] {
        assert_eq!(ports(&template(), Some(rancher)), [["80 null null"]]);
    }
}

fn random_deployment(seed: u64) -> Value {
    let dice = Dice::new(seed);
    let name = |number: usize| dice.maybe(75, || format!("port-{number}"));
    let containers = dice.several(1..=2, |container| {
        let ports = dice.several(0..=3, |number| {
            json!({"name": name(3 * container + number), "containerPort": 80 + number, "hostPort": dice.maybe(30, || 8000 + number)})
        });
        json!({"name": format!("container-{container}"), "image": "main", "ports": ports})
    });
    let entries = dice.several(0..=2, |container| {
        dice.several(0..=3, |number| {
            let kind = dice.pick(&["HostPort", "HostPort", "ClusterIP", "ClusterIP", "NodePort", "LoadBalancer"]);
            let source = if kind == "HostPort" { json!(8000 + number) } else { dice.maybe(50, || 30_000 + number) };
            json!({
                "name": name(3 * container + number), "containerPort": 80 + number + usize::from(dice.chance(10)), "kind": kind,
                "protocol": "TCP", "sourcePort": source, "hostPort": dice.maybe(20, || 8000 + number),
            })
        })
    });
    let metadata = json!({"annotations": {KEY: tidy(json!(entries)).to_string()}});
    tidy(workload(
        "Deployment",
        &format!("seed-{seed:03}"),
        json!({"template": {"metadata": metadata}}),
        json!({"containers": containers}),
    ))
}

#[test]
fn on_random_annotations_the_rule_agrees_with_the_model_and_the_fix_holds() {
    let deployments: Vec<_> = (0..300).map(random_deployment).collect();
    let report = berth_on(&list(&deployments), &["check", "--rule=rancher-ports-drift", "-o", "json"]).json();
    let folder = tempfile::tempdir().unwrap();
    for (index, deployment) in deployments.iter().enumerate() {
        std::fs::write(folder.path().join(format!("{index}.json")), format!("{deployment:#}")).unwrap();
    }
    berth(&["fix", "-f", &folder.path().to_string_lossy()]);
    let mut drifting = 0;
    for (index, deployment) in deployments.iter().enumerate() {
        let (name, before) = (text(deployment, "/metadata/name"), &deployment["spec"]["template"]);
        let drifts = !survives(before, Rancher::UpTo232) || !survives(before, Rancher::From234);
        assert_eq!(
            items(&report["findings"]).iter().any(|finding| text(finding, "/object").ends_with(name)),
            drifts,
            "{before}"
        );
        drifting += usize::from(drifts);

        let fixed: Value =
            serde_json::from_slice(&std::fs::read(folder.path().join(format!("{index}.json"))).unwrap()).unwrap();
        let after = &fixed["spec"]["template"];
        assert!(survives(after, Rancher::From234), "{before}\n{after}");
        assert_eq!((&after["spec"], services(after)), (&before["spec"], services(before)));
        assert!(
            cluster_ip_ports(before).iter().all(|port| cluster_ip_ports(after).contains(port)),
            "{before}\n{after}"
        );
        let makes_services = entries(before).concat().iter().any(|entry| entry["kind"] != "HostPort");
        assert!(makes_services || survives(after, Rancher::UpTo232), "{before}\n{after}");
    }
    assert!((100..290).contains(&drifting), "{drifting}");
}
