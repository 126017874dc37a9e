//! The chart and the Terraform module, installed for real.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use berth_lab::programs::OPENTOFU;
use berth_lab::real_node::{NODE, SLEEPER, load_image, with_real_node};
use berth_lab::tools::{helm, tofu};
use berth_lab::webhook::is_routed;
use berth_lab::{ControlPlane, Options, Workspace, run, text, wait_until};
use serde_json::{Value, json};

use crate::routing::wait_until_routing;
use crate::support::objects::pod;
use crate::support::{berth_on, repository};

const IMAGE: &str = "lab.invalid/berth";
const VERSION: &str = env!("CARGO_PKG_VERSION");
const SECRET: &str = "/api/v1/namespaces/berth-system/secrets/berth-tls";
const CONFIGURATION: &str = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/berth";
const ENFORCER_OFF: &str = "admissions.enforcer/disabled";
const RELEASED_CHART: &str = "crates/berth/tests/released/0.1/chart.tgz";

/// Applies the module with these variables, sees it route, runs `inspect`, and destroys it.
fn apply_and_destroy(plane: &ControlPlane, mut variables: Value, inspect: impl FnOnce()) {
    let folder = plane.workspace.path().join("root-module");
    std::fs::create_dir(&folder).unwrap();
    // A relative source is used in place, beside its chart.
    std::os::unix::fs::symlink(repository().join("deploy"), folder.join("deploy")).unwrap();
    variables["source"] = "./deploy/terraform".into();
    let root = json!({"provider": {"helm": {"kubernetes": {"config_path": plane.kubeconfig}}}, "module": {"berth": variables}});
    plane.workspace.write("root-module/main.tf.json", root.to_string()).unwrap();
    let tofu = |arguments: &[&str]| run(tofu(&plane.workspace, &OPENTOFU, &folder).unwrap().args(arguments)).unwrap();
    tofu(&["init"]);
    tofu(&["apply", "-auto-approve"]);
    wait_until_routing(plane, true);
    tofu(&["plan", "-detailed-exitcode"]);
    inspect();
    tofu(&["destroy", "-auto-approve"]);
    wait_until_routing(plane, false);
}

#[test]
fn the_module_installs_and_removes_the_policy() {
    let plane = ControlPlane::start(&Options::default().with_native_policies()).unwrap();
    apply_and_destroy(
        &plane,
        json!({"admission": "policy", "failure_policy": "Fail", "values": {"policy": {"apiVersion": "v1beta1"}}}),
        || assert!(servers(&plane).is_empty()),
    );
}

/// Creates bare pods for as long as `disturb` runs. Every one must be admitted, and routed.
fn under_steady_creation(plane: &ControlPlane, disturb: impl FnOnce() + Send) -> usize {
    let (api, done) = (&plane.api, &AtomicBool::new(false));
    thread::scope(|scope| {
        let creator = |name: &'static str| {
            scope.spawn(move || {
                let mut created = 0;
                while !done.load(Ordering::Relaxed) {
                    let admitted =
                        api.create(&pod(&format!("{name}-{created}"), json!({"schedulerName": "none"}))).unwrap();
                    assert!(is_routed(&admitted));
                    api.purge(&admitted).unwrap();
                    created += 1;
                    thread::sleep(Duration::from_millis(50));
                }
                created
            })
        };
        let creators = [creator("first"), creator("second")];
        let disturbed = scope.spawn(disturb).join();
        done.store(true, Ordering::Relaxed);
        assert!(disturbed.is_ok());
        creators.into_iter().map(|creator| creator.join().unwrap()).sum()
    })
}

fn servers(plane: &ControlPlane) -> Vec<Value> {
    plane.api.pods().unwrap().into_iter().filter(|pod| pod["metadata"]["namespace"] == "berth-system").collect()
}

/// Makes the replicas renew, and waits until each has switched for the `nth` time.
fn force_renewal(plane: &ControlPlane, how: &[&str], nth: usize) {
    let before = plane.api.get(SECRET).unwrap()["data"].clone();
    plane.kubectl(&[&["-n=berth-system"], how].concat()).unwrap();
    for server in servers(plane) {
        let log = || plane.kubectl(&["-n=berth-system", "logs", text(&server, "/metadata/name")]);
        wait_until("a replica to switch", || Ok(log()?.matches("serving the Secret's certificate").count() > nth))
            .unwrap();
    }
    assert_ne!(plane.api.get(SECRET).unwrap()["data"], before);
}

#[test]
fn on_a_real_kubelet_the_chart_loses_no_request() {
    with_real_node(|plane| {
        let dockerfile = std::fs::read_to_string(repository().join("Dockerfile")).unwrap();
        let user = dockerfile.lines().find_map(|line| line.strip_prefix("USER ")).unwrap();
        load_image(&format!("{IMAGE}:{VERSION}"), Path::new(env!("CARGO_BIN_EXE_berth")), &["/berth"], user).unwrap();
        let helm = |arguments: &[&str]| {
            run(helm(&plane.workspace).unwrap().current_dir(repository()).arg("-n=berth-system").args(arguments))
                .unwrap()
        };
        let kubectl = |arguments: &[&str]| plane.kubectl(arguments).unwrap();
        kubectl(&["create", "namespace", "berth-system"]);
        kubectl(&["label", "namespace", "berth-system", "pod-security.kubernetes.io/enforce=restricted"]);
        let values = format!("--set=image.repository={IMAGE},failurePolicy=Fail,warnings.enabled=true");
        helm(&[
            "install",
            "berth",
            RELEASED_CHART,
            &values,
            &format!("--set=image.tag={VERSION}"),
            "--wait",
            "--timeout=3m",
        ]);
        wait_until_routing(plane, true);

        let drifting = repository().join("examples/rancher.yaml");
        kubectl(&["create", "namespace", "shop"]);
        let apply =
            || plane.kubectl(&["apply", "--dry-run=server", "--warnings-as-errors", "-f", &drifting.to_string_lossy()]);
        wait_until("a warning", || Ok(apply().is_err_and(|error| error.to_string().contains("rancher-ports-drift"))))
            .unwrap();
        kubectl(&["label", "node", NODE, "pool-type=unset-resource"]);
        let bare = plane.api.create(&pod("bare", json!({"containers": [{"name": "main", "image": SLEEPER}]}))).unwrap();
        assert!(is_routed(&bare));
        kubectl(&["wait", "pod/bare", "--for=condition=Ready", "--timeout=90s"]);
        for (verb, resource) in
            [("get", "secrets/other"), ("list", "secrets"), ("patch", "mutatingwebhookconfigurations/other")]
        {
            let account = "--as=system:serviceaccount:berth-system:berth";
            assert!(
                plane
                    .kubectl(&["auth", "can-i", verb, resource, "-n=berth-system", account])
                    .unwrap_err()
                    .to_string()
                    .contains("\nno")
            );
        }

        let created = under_steady_creation(plane, || {
            force_renewal(plane, &["patch", "secret", "berth-tls", "-p", r#"{"data": null}"#], 1);
            // This moves the replicas to another port, and to the image's user.
            helm(&["upgrade", "berth", "deploy/chart", &values, "--set=timeoutSeconds=10", "--wait", "--timeout=3m"]);
            wait_until("the old replicas to end", || Ok(servers(plane).len() == 2)).unwrap();
            force_renewal(plane, &["delete", "secret", "berth-tls"], 1);
            // The new replicas start while a renewal is under way.
            kubectl(&["-n=berth-system", "rollout", "restart", "deploy/berth"]);
            kubectl(&["-n=berth-system", "patch", "secret", "berth-tls", "-p", r#"{"data": null}"#]);
            kubectl(&["-n=berth-system", "rollout", "status", "deploy/berth", "--timeout=3m"]);
            wait_until("the old replicas to end", || Ok(servers(plane).len() == 2)).unwrap();
        });
        println!(
            "measured: {created} pods created during three renewals, an upgrade and a rolling restart; none failed"
        );

        // With no replica left, Fail refuses other pods, and must not refuse the replicas' successors.
        kubectl(&["-n=berth-system", "delete", "pods", "--all", "--force", "--grace-period=0"]);
        wait_until("the webhook to be down", || Ok(plane.api.dry_run(&pod("web", json!({}))).is_err())).unwrap();
        wait_until_routing(plane, true);

        helm(&["uninstall", "berth", "--wait"]);
        wait_until_routing(plane, false);
        assert_eq!(kubectl(&["get", "mutatingwebhookconfigurations,secrets", "-n=berth-system", "-o=name"]), "");

        // On the node's network the one node has room for one replica, which a rolling update must not wait on.
        kubectl(&["label", "namespace", "berth-system", "pod-security.kubernetes.io/enforce-"]);
        let variables = json!({
            "image": {"repository": IMAGE}, "failure_policy": "Fail", "host_network": true, "port": 9443,
            "admin_port": 9444, "disable_admissions_enforcer": true, "values": {"replicas": 1},
        });
        apply_and_destroy(plane, variables, || {
            // A slice of the earlier release's Service can linger.
            let endpoints =
                "-o=jsonpath={range .items[*]}{.endpoints[0].addresses[0]} {.ports[?(@.name=='https')].port};{end}";
            let on_node = format!("{} 9443;", text(&servers(plane)[0], "/status/hostIP"));
            let listed = || kubectl(&["-n=berth-system", "get", "endpointslices", endpoints]);
            wait_until("the node's address", || Ok(listed().contains(&on_node))).unwrap();
            assert_eq!(plane.api.get(CONFIGURATION).unwrap()["metadata"]["annotations"][ENFORCER_OFF], "true");
            kubectl(&["-n=berth-system", "rollout", "restart", "deploy/berth"]);
            kubectl(&["-n=berth-system", "rollout", "status", "deploy/berth", "--timeout=3m"]);
        });
        watch_under_its_own_role(plane, &helm);
    })
    .unwrap();
}

/// The same node serves for this, since it takes long to start.
fn watch_under_its_own_role(plane: &ControlPlane, helm: &dyn Fn(&[&str]) -> String) {
    let kubectl = |line: &str| plane.kubectl(&line.split(' ').collect::<Vec<_>>());
    kubectl("label namespace berth-system pod-security.kubernetes.io/enforce=restricted").unwrap();
    kubectl(&format!("label node {NODE} pool=only")).unwrap();
    let values = format!("--set=image.repository={IMAGE},admission=none,watch.enabled=true,watch.interval=2s");
    helm(&[
        "install",
        "berth",
        "deploy/chart",
        &values,
        "--set=watch.args={--group-label=pool}",
        "--wait",
        "--timeout=3m",
    ]);
    kubectl("create pdb tuesday --selector=app=bare --min-available=1").unwrap();
    let metrics = || kubectl("get --raw /api/v1/namespaces/berth-system/services/berth-watch:8080/proxy/metrics");
    let blocker = r#"berth_upgrade_blockers{group="only",namespace="default",object="pdb/tuesday",cause="budget"} 1"#;
    wait_until("the blocker", || Ok(metrics().is_ok_and(|text| text.contains(blocker)))).unwrap();
    assert!(!metrics().unwrap().contains("berth_watch_not_checked{"));
    for right in ["list secrets", "create pods", "patch nodes"] {
        let answer = kubectl(&format!("auth can-i {right} --as=system:serviceaccount:berth-system:berth-watch"));
        assert!(answer.unwrap_err().to_string().contains("\nno"), "{right}");
    }
    assert_eq!(kubectl("get mutatingwebhookconfigurations -o=name").unwrap(), "");
}

#[test]
fn the_chart_passes_berth_check() {
    let workspace = Workspace::new().unwrap();
    let flags =
        ["template", "berth", "deploy/chart", "--namespace=other", "--set=warnings.enabled=true,watch.enabled=true"];
    let rendered = run(helm(&workspace).unwrap().current_dir(repository()).args(flags)).unwrap();
    let checked = berth_on(&rendered, &["check", "--fail-on=note"]);
    assert_eq!(checked.status, 0, "{}{}", checked.stdout, checked.stderr);
}

#[test]
fn every_released_chart_takes_its_values_to_the_current_one() {
    let plane = ControlPlane::start(&Options { api_server_only: true, ..Options::default() }).unwrap();
    let helm = |arguments: &[&str]| run(helm(&plane.workspace).unwrap().current_dir(repository()).args(arguments));
    let releases: Vec<_> = std::fs::read_dir(repository().join("crates/berth/tests/released")).unwrap().collect();
    assert!(releases.len() > 1);
    for release in releases {
        let chart = release.unwrap().path().join("chart.tgz");
        helm(&["install", "berth", chart.to_str().unwrap(), "--set=routing.mode=prefer"]).unwrap();
        helm(&["upgrade", "berth", "deploy/chart", "--reuse-values"]).unwrap();
        assert!(plane.kubectl(&["get", "configmap", "berth", "-o=yaml"]).unwrap().contains("mode: prefer"));
        helm(&["uninstall", "berth"]).unwrap();
    }
}

#[test]
fn a_release_of_the_first_chart_upgrades_with_its_values() {
    let plane = ControlPlane::start(&Options { api_server_only: true, ..Options::default() }).unwrap();
    let helm = |arguments: &[&str]| run(helm(&plane.workspace).unwrap().current_dir(repository()).args(arguments));
    let upgrade = |flags: &[&str]| helm(&[&["upgrade", "berth", "deploy/chart", "--reuse-values"], flags].concat());
    let pod_spec = || {
        plane.api.get("/apis/apps/v1/namespaces/default/deployments/berth").unwrap()["spec"]["template"]["spec"].take()
    };
    helm(&["install", "berth", RELEASED_CHART, "--set=routing.mode=audit,warnings.enabled=true"]).unwrap();
    assert_eq!(pod_spec()["securityContext"]["runAsUser"], 65532);

    upgrade(&[]).unwrap();
    let (spec, port) = (pod_spec(), |name, number| json!({"name": name, "containerPort": number, "protocol": "TCP"}));
    assert_eq!(spec["securityContext"], json!({"runAsNonRoot": true, "seccompProfile": {"type": "RuntimeDefault"}}));
    assert_eq!(spec["containers"][0]["ports"], json!([port("https", 10250), port("admin", 8080)]));
    assert!(plane.kubectl(&["get", "configmap", "berth", "-o=yaml"]).unwrap().contains("mode: audit"));
    upgrade(&["--set=watch.enabled=true"]).unwrap();
    let watch = plane.api.get("/apis/apps/v1/namespaces/default/deployments/berth-watch").unwrap();
    assert_eq!(watch["spec"]["template"]["spec"]["containers"][0]["resources"]["limits"]["memory"], "1Gi");

    upgrade(&["--set=port=8443,podSecurityContext.runAsUser=1000"]).unwrap();
    let spec = pod_spec();
    assert_eq!(
        (&spec["containers"][0]["ports"][0], &spec["securityContext"]["runAsUser"]),
        (&port("https", 8443), &json!(1000))
    );
    for (values, cause) in [
        ("--set=hostNetwork=true,port=10250", "10250 is the kubelet's port"),
        ("--set=port=8080", "must differ"),
        ("--set=port=443", "minimum"),
    ] {
        assert!(upgrade(&[values]).unwrap_err().to_string().contains(cause), "{values}");
    }

    // A stand-in for AKS's admissions enforcer, which makes this edit unless it finds the annotation.
    let exclusion = json!({"key": "control-plane", "operator": "DoesNotExist"});
    let edit = json!([{"op": "add", "path": "/webhooks/0/namespaceSelector/matchExpressions/-", "value": exclusion}]);
    let patch = ["patch", "mutatingwebhookconfiguration", "berth", "--field-manager=admissionsenforcer", "--type=json"];
    plane.kubectl(&[&patch[..], &["-p", &edit.to_string()]].concat()).unwrap();
    assert!(upgrade(&[]).unwrap_err().to_string().contains("conflict with \"admissionsenforcer\""));
    upgrade(&["--set=disableAdmissionsEnforcer=true", "--force-conflicts"]).unwrap();
    upgrade(&[]).unwrap();
    for path in [CONFIGURATION, &CONFIGURATION.replace("mutating", "validating")] {
        assert_eq!(plane.api.get(path).unwrap()["metadata"]["annotations"][ENFORCER_OFF], "true");
    }

    let render = |version| helm(&["template", "berth", "deploy/chart", "--kube-version", version]);
    assert!(render("1.28.9").is_err() && render("1.29.0-gke.1").is_ok());
}
