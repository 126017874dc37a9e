//! Manifests that the API server refuses, and look-alikes that it takes.

use serde_json::{Value, json};

use super::objects::{merged, object, pod, requesting, workload};

fn cron_job(spec: Value) -> Value {
    let job = workload("Job", "web", json!({}), json!({}));
    let base = json!({"schedule": "@daily", "jobTemplate": {"spec": job["spec"]}});
    object("batch/v1", "CronJob", "web", json!({"spec": merged(base, spec)}))
}

/// Each with the words that name its defect.
pub fn refused() -> Vec<(Value, &'static str)> {
    let with_spec = |kind, spec| workload(kind, "web", spec, json!({}));
    let with_pod = |pod| workload("Deployment", "web", json!({}), pod);
    let main = json!({"name": "main", "image": "main"});
    let template = with_spec("Job", json!({}))["spec"]["template"].take();
    vec![
        (with_spec("Deployment", json!({"template": null})), "no spec.template.spec.containers"),
        (with_spec("DaemonSet", json!({"template": {"spec": null, "containers": [main]}})), "no spec.template.spec."),
        (with_pod(json!({"containers": []})), "no spec.template.spec.containers"),
        (with_pod(json!({"containers": [{"name": "main"}]})), "no spec.template.spec.containers[0].image"),
        (with_pod(json!({"initContainers": [{"image": "main"}]})), "no spec.template.spec.initContainers[0].name"),
        (with_pod(json!({"initContainers": [main]})), "two of its containers are named main"),
        (with_pod(requesting("-4")), "its amount of cpu is negative"),
        (with_pod(json!({"tolerations": [{"effect": "NoSchedule"}]})), "needs `operator: Exists`"),
        (with_pod(json!({"restartPolicy": "Never"})), "must be Always"),
        (with_spec("StatefulSet", json!({"selector": null})), "no spec.selector"),
        (
            with_spec("Deployment", json!({"selector": {"matchLabels": null, "app": "web"}})),
            "no spec.selector.matchLabels",
        ),
        (with_spec("Deployment", json!({"selector": {"matchLabels": {"app": "api"}}})), "does not match the labels"),
        (with_spec("Job", json!({"template": {"spec": {"restartPolicy": null}}})), "must be Never or OnFailure"),
        (cron_job(json!({"schedule": null})), "no spec.schedule"),
        (cron_job(json!({"jobTemplate": null, "template": template})), "no spec.jobTemplate.spec.template.spec."),
        (pod("my_app", json!({})), "\"my_app\" is not a valid name"),
        (pod("myApp", json!({})), "\"myApp\" is not a valid name"),
        (pod("web", json!({"containers": null})), "no spec.containers"),
    ]
}

pub fn accepted() -> Vec<Value> {
    let by_expression = json!({"matchLabels": null, "matchExpressions": [{"key": "app", "operator": "Exists"}]});
    let controller = workload("ReplicationController", "web", json!({"selector": null}), json!({}));
    vec![
        workload("Deployment", "web", json!({"selector": by_expression}), json!({"restartPolicy": "Always"})),
        workload("Job", "web", json!({}), json!({})),
        merged(controller, json!({"apiVersion": "v1"})),
        cron_job(json!({})),
        pod("web-1.example", json!({})),
        pod("web", json!({"restartPolicy": "Never"})),
    ]
}
