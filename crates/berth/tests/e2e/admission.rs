//! berth against the real API server's admission, on seeded random namespaces.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use berth_lab::random::RandomNamespace;
use berth_lab::{Api, ControlPlane, Options, qualified_name, text, wait_for, wait_until};
use itertools::Itertools;
use serde_json::{Value, json};

use crate::setting;
use crate::support::berth_on;
use crate::support::objects::list;

const NAMESPACES: usize = 100;
const PODS_PER_NAMESPACE: usize = 25;
const KINDS: [&str; 6] = ["Pod", "PersistentVolumeClaim", "ServiceAccount", "ConfigMap", "LimitRange", "ResourceQuota"];

/// Every kind of refusal: a part of the API server's words that is unique to it, and a part of berth's.
const REFUSALS: &[(&str, &str)] = &[
    ("no PriorityClass with name", "no PriorityClass"),
    ("RuntimeClass \"gone\" not found", "no RuntimeClass"),
    ("conflict: runtimeClass.scheduling", "RuntimeClass sandbox requires"),
    ("error looking up service account", "serviceaccount/gone"),
    ("must be less than or equal to cpu limit", "cpu, more than"),
    ("must be less than or equal to memory limit", "memory, more than"),
    ("must be greater than or equal to aggregate container requests", "of the whole pod"),
    ("must be less than or equal to pod limits", "of the whole pod"),
    // The API server names the first LimitRange that refuses, and takes them in no fixed order.
    ("usage per Container is", "LimitRange"),
    ("ratio per Container is", "LimitRange"),
    ("usage per Pod is", "LimitRange"),
    ("ratio per Pod is", "LimitRange"),
    ("minimum cpu usage", "LimitRange"),
    ("maximum cpu usage", "LimitRange"),
    ("minimum memory usage", "LimitRange"),
    ("maximum memory usage", "LimitRange"),
    ("No request is specified", "LimitRange"),
    ("No limit is specified", "LimitRange"),
    ("minimum storage usage per PersistentVolumeClaim", "for a claim"),
    ("maximum storage usage per PersistentVolumeClaim", "for a claim"),
    ("must specify", "makes every container set"),
    (" pods=", "has no room"),
    (" count/pods=", "has no room"),
    (" cpu=", "has no room"),
    (" memory=", "has no room"),
    ("requests.cpu=", "has no room"),
    ("requests.memory=", "has no room"),
    ("limits.cpu=", "has no room"),
    ("limits.memory=", "has no room"),
    ("ephemeral-storage=", "has no room"),
    ("hugepages-2Mi=", "has no room"),
    ("requests.example.com/gpu=", "has no room"),
    ("requests.storage=", "no room for its claim"),
    ("persistentvolumeclaims=", "no room for its claim"),
    ("fast.storageclass.storage.k8s.io/", "no room for its claim"),
    ("hostProcess (", "forbids hostProcess"),
    ("host namespaces (", "forbids hostNetwork"),
    ("privileged (", "forbids privileged"),
    ("non-default capabilities (", "beyond the default"),
    ("hostPath volumes (", "forbids hostPath"),
    ("hostPort (", "forbids host ports"),
    ("probe or lifecycle host (", "probes and hooks"),
    ("forbidden AppArmor profile", "AppArmor"),
    ("seLinuxOptions (", "seLinuxOptions"),
    ("procMount (", "procMount"),
    ("must not set securityContext.seccompProfile.type", "unconfined seccomp"),
    ("forbidden annotation", "unconfined seccomp"),
    ("forbidden sysctls (", "sysctls"),
    ("restricted volume types (", "volume"),
    ("allowPrivilegeEscalation != false (", "allowPrivilegeEscalation"),
    ("runAsNonRoot != true (", "runAsNonRoot"),
    ("runAsUser=0 (", "runAsUser"),
    ("must set securityContext.seccompProfile.type", "needs a seccompProfile"),
    ("unrestricted capabilities (", "ALL capabilities"),
];
const SCOPES: [&str; 6] =
    ["Terminating", "NotTerminating", "BestEffort", "NotBestEffort", "PriorityClass", "CrossNamespacePodAffinity"];

/// What the cluster has made of a pod or a StatefulSet.
struct Ruling {
    name: String,
    refusal: Option<String>,
    /// Those of the quota that has refused it.
    scopes: String,
}

fn install_residents(api: &Api, namespace: &RandomNamespace) {
    for resident in &namespace.residents {
        // Admission reads the default ServiceAccount, which a controller is still to make.
        if resident["kind"] == "Pod" {
            wait_until("the default ServiceAccount", || {
                Ok(dry_run(api, namespace, resident).refusal.is_none_or(|refusal| !refusal.contains("service account")))
            })
            .unwrap();
        }
        let created = api.install(resident).unwrap();
        if resident["metadata"].get("finalizers").is_some() {
            api.send("DELETE", &Api::path_of(&created), &json!({"gracePeriodSeconds": 0})).unwrap();
        }
    }
}

fn install_rules(api: &Api, namespace: &RandomNamespace) {
    let labels = json!({"metadata": {"labels": namespace.labels}});
    api.patch(&format!("/api/v1/namespaces/{}", namespace.name), &labels).unwrap();
    namespace.rules.iter().for_each(|rule| drop(api.create(rule).unwrap()));
}

/// Waits until the controller has counted what each quota's namespace uses.
fn await_quotas(api: &Api) {
    let is_counted = |quota: &Value| quota["status"]["hard"] == quota["spec"]["hard"];
    wait_until("the quotas", || Ok(api.list_in("", "v1", "ResourceQuota")?.iter().all(is_counted))).unwrap();
}

/// The fixtures, and all that is in each namespace, by its name.
fn dumps(api: &Api, fixtures: &[Value]) -> BTreeMap<String, Vec<Value>> {
    let mut dumps = BTreeMap::new();
    for namespace in api.list_in("", "v1", "Namespace").unwrap() {
        dumps.insert(text(&namespace, "/metadata/name").to_owned(), [fixtures, &[namespace]].concat());
    }
    for object in KINDS.iter().flat_map(|kind| api.list_in("", "v1", kind).unwrap()) {
        dumps.get_mut(text(&object, "/metadata/namespace")).unwrap().push(object);
    }
    dumps
}

fn dry_run(api: &Api, namespace: &RandomNamespace, pod: &Value) -> Ruling {
    let (status, answer) = api.send("POST", &format!("{}?dryRun=All", Api::collection_of(pod)), pod).unwrap();
    assert!([201, 403, 422].contains(&status), "{answer}");
    let message = text(&answer, "/message");
    let has_refused = |rule: &&Value| message.contains(&format!(" quota: {}", text(rule, "/metadata/name")));
    let scopes = namespace.rules.iter().find(has_refused).map(|quota| quota["spec"].to_string()).unwrap_or_default();
    Ruling { name: qualified_name(pod), refusal: if status == 201 { None } else { Some(message.into()) }, scopes }
}

/// Waits until the StatefulSet's controller has made its pod, or has been refused.
fn fate_of_stateful_set(api: &Api, namespace: &RandomNamespace) -> Ruling {
    let refusal = wait_for("the StatefulSet's controller", || {
        if api.get(&format!("/api/v1/namespaces/{}/pods/store-0", namespace.name)).is_ok() {
            return Ok(Some(None));
        }
        let events = api.list_in(&namespace.name, "v1", "Event")?;
        let messages =
            events.iter().filter(|event| event["reason"] == "FailedCreate").map(|event| text(event, "/message"));
        let refusals =
            messages.filter(|message| message.contains("is forbidden") || message.contains("is invalid")).join("; ");
        Ok(if refusals.is_empty() { None } else { Some(Some(refusals)) })
    });
    Ruling { name: format!("{}/store-0", namespace.name), refusal: refusal.unwrap(), scopes: String::new() }
}

/// Where berth's answer has another verdict, or a reason that the API server does not have.
fn differences(answer: &Value, rulings: &[Ruling]) -> Vec<String> {
    let mut differences = Vec::new();
    for Ruling { name, refusal, .. } in rulings {
        let pod = answer["pods"].as_array().unwrap().iter().find(|pod| pod["pod"] == **name);
        let pod = pod.unwrap_or_else(|| panic!("no answer for {name} in {answer}"));
        let summary = text(pod, "/summary");
        let agrees = match refusal {
            None => pod["verdict"] != "refused",
            Some(refusal) => {
                pod["verdict"] == "refused"
                    && REFUSALS.iter().any(|(said, told)| refusal.contains(said) && summary.contains(told))
            }
        };
        if !agrees {
            differences
                .push(format!("{name}\n  server: {}\n  berth: {summary}", refusal.as_deref().unwrap_or("admitted")));
        }
    }
    differences
}

/// Asks berth about manifests beside a dump, and beside the snapshot of it.
fn compare(forms: &[String; 2], manifests: &[Value], arguments: &[&str], rulings: &[Ruling]) -> Vec<String> {
    for (form, stored) in ["dump", "snapshot"].iter().zip(forms) {
        let input = format!("{stored}\n{}", list(manifests));
        let differences = differences(&berth_on(&input, &[&["why", "-o", "json"], arguments].concat()).json(), rulings);
        // A fault in the model shows in both; once is enough. The input is kept, so that it can be looked into.
        if !differences.is_empty() {
            let name = format!("{}.json", rulings[0].name.replace('/', "-"));
            fs::write(Path::new(env!("CARGO_TARGET_TMPDIR")).join(name), input).unwrap();
            return differences.iter().map(|difference| format!("{form}, {difference}")).collect();
        }
    }
    vec![]
}

#[test]
fn berth_agrees_with_the_api_server_on_admission() {
    let seeds = (setting("BERTH_E2E_SEED", 1_u64)..).take(NAMESPACES * setting("BERTH_E2E_SCALE", 1));
    let namespaces = seeds.map(|seed| RandomNamespace::new(seed, PODS_PER_NAMESPACE)).collect_vec();
    let plane = ControlPlane::start(&Options { every_gate: true, ..Options::default() }).unwrap();
    let api = &plane.api;
    let fixtures = RandomNamespace::fixtures().iter().map(|fixture| api.create(fixture).unwrap()).collect_vec();
    // Each step is taken for all namespaces, so that the caches of the control plane are long up to date for the next.
    namespaces.iter().for_each(|namespace| install_residents(api, namespace));
    namespaces.iter().for_each(|namespace| install_rules(api, namespace));
    await_quotas(api);
    let dumps = dumps(api, &fixtures);
    let judge =
        |namespace: &RandomNamespace| namespace.probes.iter().map(|pod| dry_run(api, namespace, pod)).collect_vec();
    let pods = namespaces.iter().map(judge).collect_vec();
    namespaces.iter().for_each(|namespace| drop(api.create(&namespace.stateful_set).unwrap()));
    let sets = namespaces.iter().map(|namespace| fate_of_stateful_set(api, namespace)).collect_vec();
    drop(plane);

    let mut differences = Vec::new();
    for ((namespace, pods), set) in namespaces.iter().zip(&pods).zip(sets.chunks(1)) {
        let dump = list(&dumps[&namespace.name]);
        let snapshot = berth_on(&dump, &["snapshot"]).stdout;
        let (forms, manifest) = ([dump, snapshot], std::slice::from_ref(&namespace.stateful_set));
        differences.extend(compare(&forms, &namespace.probes, &[], pods));
        differences.extend(compare(&forms, manifest, &["statefulset/store", "-n", &namespace.name], set));
    }
    let pods = pods.iter().flatten().collect_vec();
    let refused = pods.iter().filter(|pod| pod.refusal.is_some()).count();
    println!(
        "admission: {} pods in {} namespaces, {refused} refused; {} StatefulSets, {} refused; {} differences",
        pods.len(),
        namespaces.len(),
        sets.len(),
        sets.iter().filter(|set| set.refusal.is_some()).count(),
        differences.len(),
    );
    let refusals = pods.iter().copied().chain(&sets).filter_map(|ruling| ruling.refusal.as_ref()).collect_vec();
    let kinds =
        REFUSALS.iter().map(|(said, _)| *said).filter(|said| !refusals.iter().any(|refusal| refusal.contains(said)));
    let scopes =
        SCOPES.into_iter().filter(|scope| !pods.iter().any(|pod| pod.scopes.contains(&format!("\"{scope}\""))));
    let unreached = kinds.chain(scopes).collect_vec();
    assert!(differences.is_empty() && unreached.is_empty(), "{}\nnever reached: {unreached:?}", differences.join("\n"));
    assert!(pods.len() >= 2000 && 5 * refused > pods.len() && 5 * refused < 4 * pods.len());
}
