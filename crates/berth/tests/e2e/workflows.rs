//! The steps of the example workflows that run berth.

use std::fs;

use anyhow::Result;
use berth_lab::{ControlPlane, Kubelet, Options, text};
use serde_json::Value;

use crate::rendered::overlays;
use crate::support::repository;

/// Runs `before`, and then the step with this id.
fn run_step(plane: &ControlPlane, workflow: &str, id: &str, before: &str) -> Result<String> {
    let workflow = fs::read_to_string(repository().join("examples/workflows").join(workflow))?;
    let workflow: Value = serde_saphyr::from_str(&workflow)?;
    let step = workflow["jobs"][id]["steps"].as_array().unwrap().iter().find(|step| step["id"] == id).unwrap();
    let berth = format!("berth() {{ '{}' \"$@\"; }}", env!("CARGO_BIN_EXE_berth"));
    plane.shell(id, &format!("{berth}\nGITHUB_STEP_SUMMARY=../summary.md\n{before}\n{}", text(step, "/run")))
}

#[test]
fn the_workflows_fail_a_harmful_pull_request_and_pass_a_sound_one() {
    let (plane, files) = (ControlPlane::start(&Options::default()).unwrap(), overlays());
    let checkout = format!("cp -r '{}'/. .", files.path().display());
    let failure = run_step(&plane, "check.yaml", "check", &checkout).unwrap_err().to_string();
    assert!(failure.contains("exit status: 1\n::error file=base/budget.yaml,line=6,"), "{failure}");
    run_step(&plane, "check.yaml", "check", "sed -i 's/replicas: 1/replicas: 2/' overlays/staging/one.yaml").unwrap();

    let _kubelet = Kubelet::start(&plane.api);
    plane.kubectl(&["create", "namespace", "shop"]).unwrap();
    plane.apply(&repository().join("examples/upgrade.yaml")).unwrap();
    plane.kubectl(&["-n=shop", "rollout", "status", "sts/queue"]).unwrap();
    let rehearse = |plan: &str| {
        let plan = repository().join(format!("crates/berth/tests/planned/recorded/{plan}.json.gz"));
        run_step(&plane, "plan-change.yaml", "rehearse", &format!("gzip -dc '{}' > plan.json", plan.display()))
    };
    assert!(rehearse("template-edit").unwrap_err().to_string().contains("exit status: 1\n"));
    assert!(fs::read_to_string(plane.workspace.path().join("summary.md")).unwrap().contains("pdb/queue"));
    rehearse("unchanged").unwrap();
}
