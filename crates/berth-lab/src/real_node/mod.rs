//! A cluster of one node with a real kubelet, containerd and kube-proxy, and no route out.

mod image;
mod sandbox;

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
pub use image::load_image;
use serde_json::json;

use crate::private_network::{ADDRESS, PODS};
use crate::programs::{KUBERNETES, search_path};
use crate::{ControlPlane, Options, Process, Workspace, wait_until};

/// The node's name.
pub const NODE: &str = "real-node";
/// An image that sleeps.
pub const SLEEPER: &str = "lab.invalid/sleeper:1";

const CNI_PLUGINS: &str = "/usr/lib/cni";
const BUSYBOX: &str = "/bin/busybox";
const DEBIAN_PACKAGES: &str = "containerd runc containernetworking-plugins busybox-static iproute2 iptables nftables";

/// Runs `test` against such a cluster. It must be the whole of a `#[test]`, which is started again in a sandbox.
pub fn with_real_node(test: impl FnOnce(&ControlPlane)) -> Result<()> {
    if !sandbox::is_inside() {
        let has_programs =
            ["containerd", "ctr", "runc", "ip", "nft", "busybox"].iter().all(|name| search_path(name).is_some());
        ensure!(
            has_programs && Path::new(CNI_PLUGINS).is_dir(),
            "a real kubelet needs these Debian packages: {DEBIAN_PACKAGES}"
        );
        return sandbox::run_test_inside();
    }
    let workspace = Workspace::new()?;
    sandbox::furnish(&workspace)?;
    let plane = ControlPlane::start(&Options { private_address: Some(ADDRESS), ..Options::default() })?;
    let mut agents = vec![start_containerd(&workspace)?];
    wait_until("containerd", || agents[0].check().map(|()| Path::new("/run/containerd/containerd.sock").exists()))?;
    load_image(SLEEPER, Path::new(BUSYBOX), &[BUSYBOX, "sleep", "1000000"], "0")?;
    agents.extend([start_kubelet(&workspace, &plane)?, start_proxy(&workspace, &plane)?]);
    wait_until("the node", || {
        agents.iter_mut().try_for_each(Process::check)?;
        let node = plane.api.get(&format!("/api/v1/nodes/{NODE}"));
        let has_account = plane.api.get("/api/v1/namespaces/default/serviceaccounts/default").is_ok();
        Ok(has_account && node.is_ok_and(|node| node["spec"].get("taints").is_none()))
    })?;
    test(&plane);
    Ok(())
}

fn start_containerd(workspace: &Workspace) -> Result<Process> {
    let folder = workspace.path().display();
    let addresses = json!({"type": "host-local", "subnet": PODS, "routes": [{"dst": "0.0.0.0/0"}]});
    let bridge = json!({"type": "bridge", "bridge": "cni0", "isGateway": true, "ipam": addresses});
    fs::create_dir(workspace.path().join("cni"))?;
    workspace
        .write("cni/lab.conflist", json!({"cniVersion": "0.4.0", "name": "lab", "plugins": [bridge]}).to_string())?;
    let config = format!(
        "version = 2\n\
         plugins.'io.containerd.internal.v1.opt'.path = '{folder}/opt'\n\
         [plugins.'io.containerd.grpc.v1.cri']\n\
         cni = {{ conf_dir = '{folder}/cni', bin_dir = '{CNI_PLUGINS}' }}\n\
         disable_apparmor = true\n\
         disable_hugetlb_controller = true\n\
         restrict_oom_score_adj = true\n\
         sandbox_image = '{SLEEPER}'\n"
    );
    workspace.spawn(
        "containerd",
        Command::new("containerd").arg("--config").arg(workspace.write("containerd.toml", config)?),
    )
}

fn agent(name: &str, plane: &ControlPlane) -> Result<Command> {
    let mut command = Command::new(KUBERNETES.find(name)?);
    command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    command.arg("--kubeconfig").arg(&plane.kubeconfig).args(["--hostname-override", NODE]);
    Ok(command)
}

fn start_kubelet(workspace: &Workspace, plane: &ControlPlane) -> Result<Process> {
    // It is a guest on this machine: it claims no share of it, and does not react to how full it is.
    let config = json!({
        "apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration",
        "authentication": {"anonymous": {"enabled": true}, "webhook": {"enabled": false}},
        "authorization": {"mode": "AlwaysAllow"},
        "cgroupDriver": "cgroupfs", "cgroupsPerQOS": false, "enforceNodeAllocatable": [], "oomScoreAdj": 0,
        "evictionHard": {"memory.available": "1Mi"}, "failSwapOn": false, "imageGCHighThresholdPercent": 100,
        "resolvConf": "",
    });
    let config = workspace.write("kubelet.json", config.to_string())?;
    workspace.spawn("kubelet", agent("kubelet", plane)?.arg(format!("--node-ip={ADDRESS}")).arg("--config").arg(config))
}

fn start_proxy(workspace: &Workspace, plane: &ControlPlane) -> Result<Process> {
    let mut command = agent("kube-proxy", plane)?;
    command.args(["--proxy-mode=nftables", "--cluster-cidr", PODS, "--oom-score-adj=0"]);
    // Zero leaves the machine's connection tracking as it is.
    let untouched = ["max-per-core", "tcp-timeout-established", "tcp-timeout-close-wait"];
    workspace.spawn("kube-proxy", command.args(untouched.map(|setting| format!("--conntrack-{setting}=0"))))
}
