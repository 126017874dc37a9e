//! The real etcd, API server, scheduler and controller manager, on free loopback ports.

use std::fs;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use serde_json::{Value, json};

use crate::programs::KUBERNETES;
use crate::webhook::write_certificate;
use crate::{Api, Process, Workspace, free_port, private_network, programs, run, wait_for, wait_until};

const CONTROLLERS: &str = "deployment,replicaset,replicationcontroller,statefulset,daemonset,job,disruption,\
                           persistentvolume-binder,ephemeral-volume,pvc-protection,pv-protection,garbagecollector,namespace";
/// Those on which it rests whether a pod is created, and whether it starts.
const GATE_CONTROLLERS: &str = "resourcequota,serviceaccount,root-ca-cert-publisher,endpointslice,attachdetach";

/// A pod that no event has woken is tried again after five minutes. On the lab's short clock, that is every half minute.
const EAGER_SCHEDULER: [&str; 2] = ["--secure-port=0", "--pod-max-in-unschedulable-pods-duration=5s"];

/// What to run beside etcd and the API server.
#[derive(Clone, Default)]
pub struct Options {
    /// Leave the scheduler and the controllers out, so that objects stay exactly as they are written.
    pub api_server_only: bool,
    /// Also run ServiceAccount admission, and the controllers of quotas, accounts, endpoints and attachments.
    pub every_gate: bool,
    /// Also run the controllers that taint silent nodes and delete their pods, on a shortened clock.
    pub node_lifecycle: bool,
    /// One of [`programs::OLDER_VERSIONS`], for the API server and for a scheduler that is started by itself.
    pub version: Option<&'static str>,
    /// More flags for the API server; a repeated one overrides the lab's.
    pub api_server_flags: Vec<String>,
    /// Serve on this address of a private network, with every controller and admission plugin, for a real kubelet.
    pub private_address: Option<Ipv4Addr>,
}

/// A control plane without nodes. Dropping it ends its processes and removes its files.
pub struct ControlPlane {
    /// A client with every right.
    pub api: Api,
    /// The same rights, for other programs.
    pub kubeconfig: PathBuf,
    /// The administrator's bearer token.
    pub token: String,
    /// With the command that starts it again.
    api_server: Mutex<(Process, Command)>,
    processes: Vec<Process>,
    version: Option<&'static str>,
    /// Where its files are, and where a test may put its own files and processes.
    pub workspace: Workspace,
}

impl Options {
    /// Serves watches of pods from etcd, which keeps their history when the API server restarts. A tally needs that.
    #[must_use]
    pub fn with_lasting_pod_history(mut self) -> Self {
        self.api_server_flags.push("--watch-cache-sizes=pods#0".into());
        self
    }

    /// Switches on what Kubernetes 1.34 needs for mutating admission policies.
    #[must_use]
    pub fn with_native_policies(mut self) -> Self {
        let flags = [
            "--feature-gates=MutatingAdmissionPolicy=true",
            "--runtime-config=admissionregistration.k8s.io/v1beta1=true",
        ];
        self.api_server_flags.extend(flags.map(String::from));
        self
    }
}

impl ControlPlane {
    /// Starts the programs, and waits until the API server is ready.
    pub fn start(options: &Options) -> Result<Self> {
        let workspace = Workspace::new()?;
        let token = format!("{:032x}", rand::random::<u128>());
        let (etcd, etcd_url) = start_etcd(&workspace)?;
        let (mut command, server) = api_server_command(&workspace, &etcd_url, &token, options)?;
        let mut api_server = workspace.spawn("kube-apiserver", &mut command)?;
        let mut processes = vec![etcd];

        let authority = workspace.path().join("certs/apiserver.crt");
        let api = wait_for("the API server", || {
            processes.iter_mut().chain([&mut api_server]).try_for_each(Process::check)?;
            let api = Api::new(&server, &fs::read(&authority).unwrap_or_default(), &token);
            let is_ready = api.get("/readyz").is_ok() && api.get("/api/v1/namespaces/default").is_ok();
            Ok(if is_ready { Some(api) } else { None })
        })?;
        let kubeconfig = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "lab",
            "clusters": [{"name": "lab", "cluster": {"server": server, "certificate-authority": authority}}],
            "users": [{"name": "admin", "user": {"token": token}}],
            "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "admin"}}],
        });
        let kubeconfig = workspace.write("kubeconfig", kubeconfig.to_string())?;
        let mut plane = Self {
            api,
            kubeconfig,
            token,
            api_server: Mutex::new((api_server, command)),
            processes,
            version: options.version,
            workspace,
        };
        if !options.api_server_only {
            let (scheduler, controllers) = (
                plane.spawn_scheduler(json!({"podMaxBackoffSeconds": 1}), &EAGER_SCHEDULER)?,
                plane.start_controllers(options)?,
            );
            plane.processes.extend([scheduler, controllers]);
        }
        Ok(plane)
    }

    /// Kills the API server, starts it again, and waits until it is ready.
    pub fn restart_api_server(&self) -> Result<()> {
        self.without_api_server(|| {})
    }

    /// The same, and does something while it is down.
    pub fn without_api_server(&self, meanwhile: impl FnOnce()) -> Result<()> {
        let (process, command) = &mut *self.api_server.lock().unwrap_or_else(PoisonError::into_inner);
        process.signal("KILL")?;
        process.wait()?;
        meanwhile();
        *process = self.workspace.spawn("kube-apiserver", command)?;
        wait_until("the API server", || process.check().map(|()| self.api.get("/readyz").is_ok()))
    }

    /// Starts a scheduler. `configuration` holds the fields of a `KubeSchedulerConfiguration` that differ.
    pub fn start_scheduler(&self, configuration: Value) -> Result<Process> {
        self.spawn_scheduler(configuration, &["--secure-port=0"])
    }

    /// The same, with a client for its `/metrics`.
    pub fn start_measured_scheduler(&self, configuration: Value) -> Result<(Process, Api)> {
        let (port, authority) = (free_port()?, write_certificate(&self.workspace)?);
        let serving = ["--bind-address=127.0.0.1", "--tls-cert-file=tls.crt", "--tls-private-key-file=tls.key"];
        let open = [&format!("--secure-port={port}"), "--authorization-always-allow-paths=/metrics"];
        let scheduler = self.spawn_scheduler(configuration, &[&serving[..], &open].concat())?;
        Ok((scheduler, Api::new(&format!("https://127.0.0.1:{port}"), authority.as_bytes(), "")))
    }

    fn spawn_scheduler(&self, mut configuration: Value, flags: &[&str]) -> Result<Process> {
        configuration["apiVersion"] = "kubescheduler.config.k8s.io/v1".into();
        configuration["kind"] = "KubeSchedulerConfiguration".into();
        configuration["leaderElection"] = json!({"leaderElect": false});
        configuration["clientConnection"] = json!({"kubeconfig": self.kubeconfig, "qps": 1000, "burst": 1000});
        let file = self.workspace.write("scheduler.json", configuration.to_string())?;
        self.workspace.spawn(
            "kube-scheduler",
            server_program("kube-scheduler", self.version)?.args(flags).arg("--config").arg(file),
        )
    }

    fn start_controllers(&self, options: &Options) -> Result<Process> {
        let mut command = program("kube-controller-manager")?;
        command.arg("--kubeconfig").arg(&self.kubeconfig).args(["--leader-elect=false", "--secure-port=0"]);
        command.args(["--kube-api-qps=500", "--kube-api-burst=500", "--pvclaimbinder-sync-period=1s"]);
        command.args(["--root-ca-file=certs/apiserver.crt", "--service-account-private-key-file=accounts.key"]);
        let controllers = match options {
            Options { private_address: Some(_), .. } => "*",
            Options { every_gate: true, .. } => &format!("{CONTROLLERS},{GATE_CONTROLLERS}"),
            Options { node_lifecycle: true, .. } => &format!("{CONTROLLERS},nodelifecycle,taint-eviction-controller"),
            _ => CONTROLLERS,
        };
        if options.node_lifecycle {
            command.args(["--node-monitor-grace-period=20s", "--node-monitor-period=1s", "--node-eviction-rate=1"]);
        }
        self.workspace.spawn("kube-controller-manager", command.args(["--controllers", controllers]))
    }

    /// Runs kubectl against this cluster, and returns what it prints.
    pub fn kubectl(&self, arguments: &[&str]) -> Result<String> {
        let mut command = program("kubectl")?;
        command.arg("--kubeconfig").arg(&self.kubeconfig).arg("--cache-dir").arg(self.workspace.path().join("kubectl"));
        run(command.args(arguments))
    }

    /// Runs lines in a folder of the workspace, with a kubectl that knows only this cluster, until one fails.
    pub fn shell(&self, folder: &str, script: &str) -> Result<String> {
        let folder = self.workspace.path().join(folder);
        fs::create_dir_all(&folder)?;
        let path = format!("{}:/usr/bin:/bin", KUBERNETES.find("kubectl")?.with_file_name("").display());
        let mut shell = Command::new("timeout");
        shell.args(["150", "sh", "-ec", script]).current_dir(folder).env_clear();
        run(shell.env("PATH", path).env("HOME", self.workspace.path()).env("KUBECONFIG", &self.kubeconfig))
    }

    /// Defines a custom kind that takes any fields, and waits until it is served.
    pub fn define_kind(&self, api_version: &str, kind: &str, scope: &str) -> Result<()> {
        let (group, version) = api_version.split_once('/').unwrap_or_default();
        let collection = Api::collection_of(&json!({"apiVersion": api_version, "kind": kind}));
        let plural = collection.rsplit('/').next().unwrap_or_default();
        let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
        self.api.create(&json!({
            "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": {"name": format!("{plural}.{group}")},
            "spec": {
                "group": group, "scope": scope, "names": {"kind": kind, "plural": plural},
                "versions": [{"name": version, "served": true, "storage": true, "schema": schema}],
            },
        }))?;
        wait_until("the kind to be served", || Ok(self.kubectl(&["get", &format!("{plural}.{group}")]).is_ok()))
    }

    /// Applies a file's objects.
    pub fn apply(&self, file: &Path) -> Result<()> {
        self.kubectl(&["apply", "-f", &file.to_string_lossy()]).map(drop)
    }
}

fn program(name: &str) -> Result<Command> {
    let mut command = Command::new(KUBERNETES.find(name)?);
    command.env_clear();
    Ok(command)
}

fn server_program(name: &str, version: Option<&str>) -> Result<Command> {
    let Some(version) = version else { return program(name) };
    let mut command = Command::new(programs::of_older_version(version, name)?);
    command.env_clear();
    Ok(command)
}

fn start_etcd(workspace: &Workspace) -> Result<(Process, String)> {
    let (client, peer) = (format!("http://127.0.0.1:{}", free_port()?), format!("http://127.0.0.1:{}", free_port()?));
    let mut command = program("etcd")?;
    command.args(["--data-dir=etcd", "--unsafe-no-fsync", "--heartbeat-interval=20", "--election-timeout=100"]);
    command.args(["--listen-client-urls", &client, "--advertise-client-urls", &client]);
    command.args(["--listen-peer-urls", &peer, "--initial-advertise-peer-urls", &peer]);
    command.args(["--initial-cluster", &format!("default={peer}")]);
    Ok((workspace.spawn("etcd", &mut command)?, client))
}

fn api_server_command(workspace: &Workspace, etcd: &str, token: &str, options: &Options) -> Result<(Command, String)> {
    let key = rcgen::KeyPair::generate()?;
    workspace.write("accounts.key", key.serialize_pem())?;
    workspace.write("accounts.pub", key.public_key_pem())?;
    workspace.write("tokens.csv", format!("{token},admin,admin,system:masters\n"))?;
    let port = free_port()?.to_string();
    let address = options.private_address.unwrap_or(Ipv4Addr::LOCALHOST).to_string();
    let mut command = server_program("kube-apiserver", options.version)?;
    command.args(["--etcd-servers", etcd, "--secure-port", &port, "--cert-dir=certs", "--allow-privileged"]);
    command.args(["--bind-address", &address, "--advertise-address", &address]);
    command.args([
        "--token-auth-file=tokens.csv",
        "--authorization-mode=RBAC",
        "--service-account-issuer=https://lab.invalid",
    ]);
    command.args(["--service-account-key-file=accounts.pub", "--service-account-signing-key-file=accounts.key"]);
    if options.private_address.is_some() {
        command.args([
            "--service-cluster-ip-range",
            private_network::SERVICES,
            "--kubelet-preferred-address-types=InternalIP",
        ]);
    } else {
        // Without kubelets, nothing would lift the not-ready taint; without controllers, nothing would lift finalizers.
        let unserved = if options.api_server_only { ",StorageObjectInUseProtection" } else { "" };
        let accounts = if options.every_gate { "" } else { ",ServiceAccount" };
        command.arg(format!("--disable-admission-plugins=TaintNodesByCondition{accounts}{unserved}"));
        command.args(["--service-cluster-ip-range=127.96.0.0/16", "--endpoint-reconciler-type=none"]);
    }
    command.args(options.node_lifecycle.then_some("--default-unreachable-toleration-seconds=2"));
    command.args(&options.api_server_flags);
    Ok((command, format!("https://{address}:{port}")))
}
