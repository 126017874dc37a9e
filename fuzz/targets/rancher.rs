//! Whatever Rancher's annotation holds, the rules answer, and their fixes leave nothing to fix.
#![no_main]
#![allow(clippy::unwrap_used, reason = "a panic is how a target reports")]

use berth_engine::route::Routing;
use berth_engine::scope::Scope;
use berth_model::api::annotation;
use berth_model::{ClusterBuilder, Kind, Object};
use berth_rules::{Question, Rule, Settings, repairs};
use serde_json::json;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let containers = json!([
        {"name": "web", "ports": [{"name": "http", "containerPort": 80}, {"containerPort": 443, "hostPort": 8443}]},
        {"name": "sidecar"},
    ]);
    let template =
        json!({"metadata": {"annotations": {annotation::RANCHER_PORTS: text}}, "spec": {"containers": containers}});
    let deployment = json!({"metadata": {"name": "web"}, "spec": {"template": template}}).to_string();
    let mut builder = ClusterBuilder::new("default");
    builder.add(Object::decode(Kind::Deployment, "apps/v1", deployment.as_bytes()).unwrap());
    let question = Question {
        rules: &["rancher-ports-drift", "rancher-ports-invalid"].map(|id| Rule::named(id).unwrap()),
        scope: &Scope::default(),
        routing: &Routing::default(),
        settings: &Settings::default(),
    };
    let (_, left) = repairs(&builder.finish(), question, true);
    assert!(left.iter().all(|finding| finding.fix.is_none()), "{left:#?}");
});
