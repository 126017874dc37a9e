//! The guides, line by line.

use std::fs;
use std::path::Path;
use std::process::Command;

use berth_lab::programs::HELM;
use berth_lab::real_node::{load_image, with_real_node};
use berth_lab::tls::Certificate;
use berth_lab::webhook::is_routed;
use berth_lab::{ControlPlane, Kubelet, Options, run, wait_until};
use serde_json::{Value, json};

use crate::support::objects::node;
use crate::support::repository;

fn copy(plane: &ControlPlane, folder: &str) {
    plane.shell("guide", &format!("cp -r '{}' .", repository().join(folder).display())).unwrap();
}

/// Runs each line of a guide's `sh` blocks, and then `after`. A line that ends in `# exits with 1` must do so.
fn follow(plane: &ControlPlane, name: &str, after: impl Fn(&str)) {
    let [guide, chinese] = ["md", "zh-CN.md"]
        .map(|end| fs::read_to_string(repository().join(format!("docs/guides/{name}.{end}"))).unwrap());
    let blocks = |page: &str| page.split("```").skip(1).step_by(2).map(String::from).collect::<Vec<_>>();
    assert_eq!(blocks(&chinese), blocks(&guide), "one run serves both languages only if their blocks are the same");
    let lines: Vec<_> =
        guide.split("```").filter_map(|block| block.strip_prefix("sh\n")).flat_map(str::lines).collect();
    let (berth, helm) = (env!("CARGO_BIN_EXE_berth"), HELM.find("helm").unwrap());
    let programs = format!("berth() {{ '{berth}' \"$@\"; }}\nhelm() {{ '{}' \"$@\"; }}", helm.display());
    let mut printed = String::new();
    for line in &lines {
        match plane.shell("guide", &format!("{programs}\n{line}")) {
            Ok(output) if !line.ends_with("# exits with 1") => printed += &output,
            Err(error) if line.ends_with("# exits with 1") && error.to_string().contains("exit status: 1\n") => {
                printed += &error.to_string();
            }
            other => panic!("{line}\n{other:?}"),
        }
        after(line);
    }
    assert!(lines.len() > 3);
    for shown in guide.split("```").filter_map(|block| block.strip_prefix("text\n")).flat_map(str::lines) {
        assert!(printed.contains(shown.trim_end_matches(" ...")), "{name} shows {shown:?}, but got:\n{printed}");
    }
}

#[test]
fn the_guide_isolates_pods_without_resources() {
    let plane = ControlPlane::start(&Options::default().with_native_policies()).unwrap();
    let _kubelet = Kubelet::start(&plane.api);
    plane.api.create(&node("node-a", json!({}))).unwrap();
    plane
        .shell("guide", "kubectl create deployment legacy --image=nginx; kubectl rollout status deploy/legacy")
        .unwrap();
    plane.api.create(&node("pool-a", json!({}))).unwrap();
    copy(&plane, "deploy");
    follow(&plane, "isolate-pods", |_| {});
    let has_moved = |pod: &Value| pod["spec"]["nodeName"] == "pool-a" && is_routed(pod);
    wait_until("the pod to move", || Ok(plane.api.pods()?.iter().map(has_moved).eq([true]))).unwrap();
}

#[test]
fn the_guide_keeps_a_host_port_away() {
    let plane = ControlPlane::start(&Options::default()).unwrap();
    let _kubelet = Kubelet::start(&plane.api);
    plane.api.create(&node("node-a", json!({}))).unwrap();
    copy(&plane, "examples");
    follow(&plane, "host-port", |_| {});
    let annotations = plane.api.get("/apis/apps/v1/namespaces/shop/deployments/web").unwrap()["spec"]["template"]["metadata"]["annotations"].to_string();
    assert!(annotations.contains("ClusterIP") && !annotations.contains("8000"), "{annotations}");
}

#[test]
fn the_guide_gets_a_node_group_ready_for_its_upgrade() {
    let plane = ControlPlane::start(&Options::default()).unwrap();
    let _kubelet = Kubelet::start(&plane.api);
    copy(&plane, "examples");
    let settle = "kubectl -n shop rollout status sts/queue; kubectl -n shop rollout status deploy/web";
    plane
        .shell("guide", &format!("kubectl create namespace shop; kubectl apply -f examples/upgrade.yaml; {settle}"))
        .unwrap();
    follow(&plane, "upgrade", |_| {});
    let pods = plane.api.list_in("shop", "v1", "Pod").unwrap();
    assert!(pods.len() >= 7 && pods.iter().all(|pod| pod["spec"]["nodeName"] != "node-a"));
}

/// What the stand-in for the registry does. Like the real one, it ends without its certificate: the pod of the first
/// template gets the volume too, until the rollout takes it away.
const PROGRAM: &str = "set -e -- $REGISTRY_HTTP_TLS_CERTIFICATE $REGISTRY_HTTP_TLS_KEY; cat $@ > /dev/null; \
    cat $@ > /var/lib/registry/read; exec sleep 1000";

#[test]
fn on_a_real_kubelet_the_guide_takes_the_registry_from_pending_to_running() {
    with_real_node(|plane| {
        load_image("registry:3", Path::new("/bin/busybox"), &["/bin/busybox", "sh", "-c", PROGRAM], "0").unwrap();
        // The sandbox has its own mounts, so the machine's /mnt is not touched.
        run(Command::new("mount").args(["-t", "tmpfs", "tmpfs", "/mnt"])).unwrap();
        let Certificate { certificate, key } = Certificate::new().unwrap();
        fs::create_dir_all("/mnt/registry/certs").unwrap();
        fs::write("/mnt/registry/certs/domain.crt", &certificate).unwrap();
        fs::write("/mnt/registry/certs/domain.key", &key).unwrap();
        copy(plane, "examples/registry");

        follow(plane, "local-volume", |line| {
            if line.contains("create secret") {
                fs::remove_dir_all("/mnt/registry/certs").unwrap();
            }
        });
        let expected = certificate + &key;
        wait_until("the pod to write", || {
            Ok(fs::read_to_string("/mnt/registry/data/read").is_ok_and(|read| read == expected))
        })
        .unwrap();
    })
    .unwrap();
}
