//! Drains whose credentials expire under way.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{fs, thread};

use berth_lab::tls::Certificate;
use berth_lab::{ClientAuthority, ControlPlane, Kubelet, Options, Process, wait_until};
use serde_json::{Value, json};

use crate::kubeconfigs::{exec_credential, kubeconfig_for, plugin, start_with_authority};
use crate::support::command;
use crate::support::objects::{budget, merged, workload};

const LIFETIME: Duration = Duration::from_secs(25);

/// Writes what the plugins print: a new certificate with its expiry in `dated`, and without in `undated`.
fn issue(plane: &ControlPlane, authority: &ClientAuthority) {
    let Certificate { certificate, key } = authority.issue(LIFETIME).unwrap();
    let undated = json!({"clientCertificateData": certificate, "clientKeyData": key});
    // Early, so that only the timestamp and never a 401 makes this drain renew.
    let dated = merged(undated.clone(), json!({"expirationTimestamp": jiff::Timestamp::now() + LIFETIME / 2}));
    for (name, status) in [("undated", undated), ("dated", dated)] {
        let written = plane.workspace.write("next", exec_credential(&status)).unwrap();
        fs::rename(written, plane.workspace.path().join(name)).unwrap();
    }
}

/// Starts to drain the node `name`, whose pod is held by a budget. The plugin runs `script`, and counts its runs.
fn start_drain(plane: &ControlPlane, name: &str, script: &str) -> Process {
    let in_group = |node: Value| merged(node, json!({"metadata": {"labels": {"group": name}}}));
    plane.api.create(&in_group(Kubelet::node(name, "4", "8Gi"))).unwrap();
    plane.api.create(&budget(name, json!({"minAvailable": 1}))).unwrap();
    plane.api.create(&workload("Deployment", name, json!({}), json!({"nodeSelector": {"group": name}}))).unwrap();
    plane.kubectl(&["rollout", "status", "deployment", name]).unwrap();
    plane.api.create(&in_group(Kubelet::node(&format!("{name}-spare"), "4", "8Gi"))).unwrap();
    let user = plugin(&format!("echo >> {name}.runs; {script}"));
    let kubeconfig = plane.workspace.write(&format!("{name}.json"), kubeconfig_for(plane, user).to_string()).unwrap();
    let mut drain = command();
    drain.env("PATH", "/usr/bin:/bin").args(["drain", name, "--yes", "--ignore-plan", "--kubeconfig"]).arg(kubeconfig);
    let mut drain = plane.workspace.spawn(name, &mut drain).unwrap();
    wait_until("the cordon", || {
        drain.check()?;
        Ok(plane.api.get(&format!("/api/v1/nodes/{name}"))?["spec"]["unschedulable"] == true)
    })
    .unwrap();
    drain
}

#[test]
fn a_drain_outlasts_a_certificate_of_25_seconds() {
    let (plane, authority, _file) = start_with_authority(Options::default());
    let (plane, authority, _kubelet) = (&plane, &authority, Kubelet::start(&plane.api));
    let runs = |name: &str| fs::read(plane.workspace.path().join(format!("{name}.runs"))).unwrap().len();
    issue(plane, authority);
    thread::scope(|scope| {
        let (_stop, stopped) = mpsc::channel::<()>();
        scope.spawn(move || {
            while stopped.recv_timeout(Duration::from_secs(1)) == Err(RecvTimeoutError::Timeout) {
                issue(plane, authority);
            }
        });
        let renewing = ["dated", "undated"].map(|name| (name, start_drain(plane, name, &format!("cat {name}"))));
        // This plugin caches for ever. It starts last, so once its certificate is refused, the others' first ones are too.
        let mut refused = start_drain(plane, "cached", "test -e cache || cp undated cache; cat cache");
        wait_until("the certificate to be refused", || Ok(runs("cached") > 1)).unwrap();
        assert_eq!(refused.wait().unwrap().code(), Some(2), "{}", refused.log());
        assert!(refused.log().contains("rejects the credentials"), "{}", refused.log());

        for (name, mut drain) in renewing {
            drain.check().unwrap();
            plane.kubectl(&["delete", "pdb", name]).unwrap();
            assert!(drain.wait().unwrap().success(), "{}", drain.log());
            let node = plane.api.get(&format!("/api/v1/nodes/{name}")).unwrap();
            assert!(!node["metadata"].to_string().contains("\"berth/"), "{node}");
            assert!(plane.api.pods().unwrap().iter().all(|pod| pod["spec"]["nodeName"] != name));
            // It runs for each certificate, not for each request.
            assert!((2..15).contains(&runs(name)), "{name}: {}", runs(name));
        }
    });
}
