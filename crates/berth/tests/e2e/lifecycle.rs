//! The recorded clusters in which a pod is not created or does not start, read from a real API server.

use std::fs::File;

use berth_lab::{Api, ControlPlane, Options};
use berth_model::Kind;
use flate2::read::GzDecoder;
use serde_json::{Value, json};

use crate::berth_live;
use crate::support::{Case, Run, berth, cases, repository};

/// The recorded pods were admitted before the trouble began.
const WITHOUT_ADMISSION: &str = "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition,LimitRanger,\
    ResourceQuota,PodSecurity,ValidatingAdmissionWebhook";

fn restore(case: &Case) -> ControlPlane {
    let options =
        Options { api_server_only: true, api_server_flags: vec![WITHOUT_ADMISSION.into()], ..Options::default() };
    let plane = ControlPlane::start(&options).unwrap();
    let mut dump: Value =
        serde_json::from_reader(GzDecoder::new(File::open(repository().join(&case.dump)).unwrap())).unwrap();
    let objects = dump["items"].as_array_mut().unwrap();
    objects.sort_by_key(|object| object["kind"] != "Namespace");
    for object in objects {
        let is_read = Kind::all().any(|kind| object["kind"] == kind.name());
        let is_built_in = object["kind"] == "PriorityClass" || object["metadata"]["name"] == "kubernetes";
        if !is_read || is_built_in || plane.api.get(&Api::path_of(object)).is_ok() {
            continue;
        }
        // The API server hands out its own.
        for (field, key) in
            [("metadata", "resourceVersion"), ("involvedObject", "uid"), ("spec", "clusterIP"), ("spec", "clusterIPs")]
        {
            if let Some(Value::Object(fields)) = object.get_mut(field) {
                fields.remove(key);
            }
        }
        plane.api.install(object).unwrap();
    }
    plane
}

fn verdict(run: &Run) -> Value {
    let answer = run.json();
    let sizes = ["blockingPods", "stranded", "neverCreated", "neverReady", "pods"]
        .map(|key| answer[key].as_array().map(Vec::len));
    json!([run.status, sizes])
}

#[test]
fn every_case_gives_the_answer_of_its_dump() {
    for case in cases("lifecycle") {
        let (plane, question) = (restore(&case), case.question());
        let question: Vec<_> = question.iter().map(String::as_str).chain(["-o", "json"]).collect();
        let (live, dumped) = (berth_live(&plane, &question, ""), berth(&[&question[..], &["-f", &case.dump]].concat()));
        assert_eq!(verdict(&live), verdict(&dumped), "{}: {}", case.name, live.stdout);

        // Only the cluster itself tells who has set a label.
        if case.name == "hand-label-on-single-node-group" {
            let role = plane.api.get("/api/v1/nodes/old-a").unwrap()["metadata"]["labels"]["role"].take();
            for label in ["role-".to_owned(), format!("role={}", role.as_str().unwrap())] {
                plane.kubectl(&["label", "node", "old-a", &label]).unwrap();
            }
            let answer = berth_live(&plane, &question, "").json();
            assert_eq!(answer["groups"][0]["stranded"], case.expected["stranded"]);
        }
    }
}
