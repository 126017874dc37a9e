//! Kubeconfigs, flags and proxies as people have them. Each goes to the real kubectl and to berth, which must agree.

use std::fs;
use std::net::SocketAddr;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use berth_lab::programs::KUBERNETES;
use berth_lab::tls::Certificate;
use berth_lab::{ClientAuthority, ControlPlane, Options, Proxy, Server, text};
use serde_json::{Value, json};

use crate::support::objects::{merged, node};
use crate::support::{self, Run};

const HOUR: Duration = Duration::from_hours(1);
pub const PLUGIN_VERSION: &str = "client.authentication.k8s.io/v1";

/// A control plane that also accepts client certificates.
pub fn start_with_authority(mut options: Options) -> (ControlPlane, ClientAuthority, tempfile::NamedTempFile) {
    let (authority, file) = (ClientAuthority::new().unwrap(), tempfile::NamedTempFile::new().unwrap());
    fs::write(&file, authority.pem()).unwrap();
    options.api_server_flags.push(format!("--client-ca-file={}", file.path().display()));
    (ControlPlane::start(&options).unwrap(), authority, file)
}

/// The lab's kubeconfig with another user.
pub fn kubeconfig_for(plane: &ControlPlane, user: Value) -> Value {
    let mut config: Value = serde_json::from_slice(&fs::read(&plane.kubeconfig).unwrap()).unwrap();
    config["users"][0]["user"] = user;
    config
}

/// A user whose credential plugin is a shell script.
pub fn plugin(script: &str) -> Value {
    json!({"exec": {"apiVersion": PLUGIN_VERSION, "interactiveMode": "IfAvailable", "command": "/bin/sh", "args": ["-c", script]}})
}

pub fn exec_credential(status: &Value) -> String {
    json!({"apiVersion": PLUGIN_VERSION, "kind": "ExecCredential", "status": status}).to_string()
}

/// What both programs must do.
#[derive(Clone, Copy)]
enum Expected<'a> {
    /// Read the cluster as its administrator, in this namespace.
    Reads(&'a str),
    /// Fail, and berth with these words.
    Fails(&'a str),
}
use Expected::{Fails, Reads};

const WORKS: Expected<'_> = Reads("default");

struct SideBySide {
    plane: ControlPlane,
    authority: ClientAuthority,
    address: SocketAddr,
    proxy: Proxy,
}

impl SideBySide {
    fn start() -> Self {
        let (plane, authority, _file) = start_with_authority(Options { api_server_only: true, ..Options::default() });
        plane.api.create(&node("node-a", json!({}))).unwrap();
        fs::create_dir(plane.workspace.path().join("home")).unwrap();
        let config = kubeconfig_for(&plane, Value::Null);
        let address = text(&config, "/clusters/0/cluster/server").trim_start_matches("https://").parse().unwrap();
        Self { plane, authority, address, proxy: Proxy::start(address).unwrap() }
    }

    /// Writes a file in a folder that is not the working directory.
    fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> String {
        self.plane.workspace.write(&format!("home/{name}"), contents).unwrap().display().to_string()
    }

    fn administrator(&self) -> Value {
        json!({"token": self.plane.token})
    }

    /// The lab's kubeconfig, with a patch to its cluster and with another user.
    fn config(&self, cluster: Value, user: Value) -> Value {
        let mut config = kubeconfig_for(&self.plane, user);
        config["clusters"][0]["cluster"] = merged(config["clusters"][0]["cluster"].take(), cluster);
        config
    }

    fn usual_config(&self) -> Value {
        self.config(json!({}), self.administrator())
    }

    fn run(&self, mut command: Command, variables: &[(&str, &str)], flags: &[&str]) -> Run {
        let folder = self.plane.workspace.path();
        command.current_dir(folder).env_clear().env("HOME", folder.join("home")).envs(variables.iter().copied());
        support::run(command.args(flags), "")
    }

    fn berth(&self, variables: &[(&str, &str)], flags: &[&str]) -> Run {
        self.run(support::command(), variables, &[&["why"], flags].concat())
    }

    /// Returns the login with which both used the proxy, if they did.
    #[track_caller]
    fn compare(&self, variables: &[(&str, &str)], flags: &[&str], expected: Expected<'_>) -> Option<String> {
        let kubectl = Command::new(KUBERNETES.find("kubectl").unwrap());
        let kubectl = self.run(kubectl, variables, &[&["get", "pods"], flags].concat());
        let login = self.proxy.take_login();
        let berth = self.berth(variables, flags);
        let seen = format!("{variables:?} {flags:?}\nkubectl: {}\nberth: {}", kubectl.stderr, berth.stderr);
        match expected {
            Reads(namespace) => {
                assert!(kubectl.stderr.ends_with(&format!("No resources found in {namespace} namespace.\n")), "{seen}");
                assert_eq!(berth.stdout, format!("No pod in namespace {namespace} is waiting for a node.\n"), "{seen}");
                assert_eq!(berth.status, 0, "{seen}");
            }
            Fails(words) => assert!(kubectl.status == 1 && berth.status == 2 && berth.stderr.contains(words), "{seen}"),
        }
        assert!(!berth.stderr.contains(&self.plane.token), "{seen}");
        assert_eq!(self.proxy.take_login(), login, "{seen}");
        login
    }

    #[track_caller]
    fn compare_file(&self, contents: impl AsRef<[u8]>, flags: &[&str], expected: Expected<'_>) -> Option<String> {
        self.compare(&[("KUBECONFIG", &self.write("config", contents))], flags, expected)
    }

    #[track_caller]
    fn compare_cluster(&self, cluster: Value, flags: &[&str], expected: Expected<'_>) -> Option<String> {
        self.compare_file(self.config(cluster, self.administrator()).to_string(), flags, expected)
    }

    #[track_caller]
    fn compare_user(&self, user: Value, flags: &[&str], expected: Expected<'_>) {
        self.compare_file(self.config(json!({}), user).to_string(), flags, expected);
    }
}

#[test]
fn files_are_found_merged_and_read_as_by_kubectl() {
    let both = SideBySide::start();
    let whole = both.write("whole", both.usual_config().to_string());
    let blank = both.write("blank", "apiVersion: v1\nkind: Config\nclusters: null\ncurrent-context: \"\"\nusers: null");
    let shop = "current-context: shop\ncontexts: [{name: shop, context: {cluster: lab, user: admin, namespace: shop}}]";
    let (shop, empty) = (both.write("shop", shop), both.write("empty", ""));
    let stale = both.write("stale", "users: [{name: admin, user: {token: stale}}]");
    let broken = both.write("broken", format!("users:\n- name: admin\n  user: {{token: {}\n", both.plane.token));
    for (list, expected) in [
        (format!("missing:{whole}:missing/too"), WORKS),
        (format!(":{empty}:{blank}::{whole}:{whole}:"), WORKS),
        (format!("{shop}:{whole}"), Reads("shop")),
        (format!("{whole}:{shop}:{stale}"), WORKS),
        (format!("{stale}:{whole}"), Fails("rejects the credentials")),
        (format!("{whole}:{broken}"), Fails("home/broken: ")),
        (shop, Fails("no cluster named lab")),
    ] {
        // Without a server kubectl tries localhost:8080, unless it is given another default.
        let closed = format!("127.0.0.1:{}", berth_lab::free_port().unwrap());
        both.compare(&[("KUBECONFIG", &list), ("KUBERNETES_MASTER", &closed)], &[], expected);
    }
    both.compare(&[("KUBECONFIG", &broken)], &["--kubeconfig", &whole], WORKS);
    both.compare(&[("KUBECONFIG", &whole)], &["--kubeconfig=missing"], Fails("there is no file missing"));
    fs::create_dir_all(both.plane.workspace.path().join("home/.kube")).unwrap();
    both.write(".kube/config", both.usual_config().to_string());
    both.compare(&[("KUBECONFIG", "")], &["--kubeconfig=", "--context=", "--as=", "--token="], WORKS);

    let authority = fs::read(both.plane.workspace.path().join("certs/apiserver.crt")).unwrap();
    let wrapped: Vec<_> = authority.chunks(57).map(|line| BASE64_STANDARD.encode(line)).collect();
    let (wrapped, address, token) = (wrapped.join("\n      "), both.address, &both.plane.token);
    let untidy = format!(
        "current-context: old
current-context: lab # The last one holds.
clusters:
- name: lab
  cluster:
    server: https://{address}/
    proxy-url: ''
    tls-server-name: ''
    certificate-authority: ''
    certificate-authority-data: |
      {wrapped}
    extensions: [{{name: cluster_info, extension: {{provider: minikube}}}}]
contexts:
- {{name: lab, context: {{cluster: lab, user: admin, namespace: ''}}}}
- {{name: half-made, context: {{namespace: shop}}, user: misplaced}}
users:
- name: admin
  user: {{token: {token}, username: '', password: '', client-certificate: '', as: '', exec: null}}
- {{name: other, user: {{auth-provider: {{name: gcp, config: null}}, client-key: missing.key}}}}
---
"
    );
    both.compare_file(&untidy, &[], WORKS);
    let from_powershell = format!("\u{feff}{}", untidy.replace('\n', "\r\n"));
    both.compare_file(&from_powershell, &[], WORKS);
    let utf16: Vec<_> = from_powershell.encode_utf16().flat_map(u16::to_le_bytes).collect();
    both.compare_file(&utf16, &[], WORKS);
    both.compare_file(&utf16[..19], &[], Fails("home/config: "));

    both.write("ca.crt", authority);
    both.compare_cluster(json!({"certificate-authority": "ca.crt"}), &[], WORKS);
    both.compare_cluster(json!({"certificate-authority": "lost.crt"}), &[], Fails("home/lost.crt: No such file"));
    both.compare_cluster(json!({"certificate-authority": "shop"}), &[], Fails("authority is not in PEM form"));
    both.compare_cluster(json!({"certificate-authority": null, "insecure-skip-tls-verify": true}), &[], WORKS);
    both.compare_cluster(json!({"server": address}), &[], Fails("write https:// before the server's address"));
    for server in [&format!("ftp://{address}"), "/api", &format!("{address} "), "https://"] {
        let config = both.write("config", both.config(json!({"server": server}), json!({})).to_string());
        let run = both.berth(&[("KUBECONFIG", &config)], &[]);
        assert!(run.status == 2 && run.stderr.contains("is not a URL such as"), "{server}: {}", run.stderr);
    }
}

#[test]
fn users_log_in_as_with_kubectl() {
    let both = SideBySide::start();
    let token = &both.plane.token;
    both.write("token", format!("{token}\n"));
    both.write("empty", "\n");
    for (user, expected) in [
        (json!({"tokenFile": "token"}), WORKS),
        (json!({"tokenFile": "token", "token": "stale"}), WORKS),
        (json!({"tokenFile": "token", "token": ""}), WORKS),
        (json!({"tokenFile": "lost", "token": token}), WORKS),
        (json!({"tokenFile": "empty", "token": token}), WORKS),
        (json!({"tokenFile": "lost"}), Fails("home/lost: No such file")),
        (json!({"token": format!("{token}\nmore")}), Fails("line break")),
        (json!({"token": token, "as": "nobody"}), Fails("RBAC forbids")),
        (json!({"token": token, "as": "nobody", "as-groups": ["system:masters"]}), WORKS),
        (json!({"token": token, "as-uid": "1"}), Fails("without impersonating a user")),
        (json!({"token": token, "as-user-extra": {"team": ["a"]}}), Fails("without impersonating a user")),
    ] {
        both.compare_user(user, &[], expected);
    }

    let Certificate { certificate: other_certificate, .. } = both.authority.issue(HOUR).unwrap();
    for Certificate { certificate, key } in
        [both.authority.issue(HOUR).unwrap(), both.authority.issue_version_1(HOUR).unwrap()]
    {
        let [certificate_data, key_data] = [&certificate, &key].map(|pem| BASE64_STANDARD.encode(pem));
        both.compare_user(
            json!({"client-certificate-data": certificate_data, "client-key-data": key_data}),
            &[],
            WORKS,
        );
        // `openssl ecparam -genkey` writes the curve before the key, and the kubelet keeps both parts in one file.
        let curve = "-----BEGIN EC PARAMETERS-----\nBggqhkjOPQMBBw==\n-----END EC PARAMETERS-----\n";
        both.write("both.pem", format!("{certificate}{curve}{key}"));
        let files = json!({"client-certificate": "both.pem", "client-key": "both.pem"});
        both.compare_user(merged(files, plugin("exit 1")), &[], WORKS);
        let status = json!({"clientCertificateData": certificate, "clientKeyData": key});
        both.compare_user(plugin(&format!("printf %s '{}'", exec_credential(&status))), &[], WORKS);
    }
    both.write("other.crt", other_certificate);
    both.compare_user(json!({"client-certificate": "other.crt", "client-key": "both.pem"}), &[], Fails("not belong"));
    both.compare_user(json!({"client-certificate": "other.crt"}), &[], Fails("has no key"));

    let credential = exec_credential(&json!({"token": token}));
    let script = format!("#!/bin/sh\necho \"$KUBERNETES_EXEC_INFO\" >> \"$LOG\"\necho '{credential}'");
    fs::set_permissions(both.write("login", script), fs::Permissions::from_mode(0o755)).unwrap();
    let log = both.write("log", "");
    let exec =
        json!({"command": "./login", "args": null, "env": [{"name": "LOG", "value": log}], "provideClusterInfo": true});
    let extensions =
        json!({"extensions": [{"name": "client.authentication.k8s.io/exec", "extension": {"audience": "lab"}}]});
    both.compare_file(both.config(extensions, merged(plugin(""), json!({"exec": exec}))).to_string(), &[], WORKS);
    let told: Vec<Value> =
        serde_json::Deserializer::from_slice(&fs::read(log).unwrap()).into_iter().map(Result::unwrap).collect();
    assert!(told.len() == 2 && told[0] == told[1], "each must run it once, and tell it the same: {told:#?}");

    let missing = json!({"exec": {"command": "cloud-auth-plugin", "installHint": "Ask your platform team."}});
    for (user, expected) in [
        (merged(plugin("exit 1"), both.administrator()), WORKS),
        (merged(plugin(""), missing), Fails("plugin cloud-auth-plugin is not installed\nAsk your platform team.")),
        (plugin("echo session expired >&2; exit 3"), Fails("session expired")),
        (plugin(&format!("echo '{credential}'; exit 3")), Fails("plugin /bin/sh failed with exit status: 3")),
        (plugin(&format!("echo {token}")), Fails("plugin /bin/sh did not print an ExecCredential")),
        (merged(plugin(""), json!({"exec": {"interactiveMode": "Always"}})), Fails("needs a terminal")),
    ] {
        both.compare_user(user, &[], expected);
    }
}

#[test]
fn flags_override_the_kubeconfig_as_in_kubectl() {
    let both = SideBySide::start();
    let (server, token) = (format!("--server=https://{}", both.address), format!("--token={}", both.plane.token));
    let closed = format!("https://127.0.0.1:{}", berth_lab::free_port().unwrap());
    let mut config = both.usual_config();
    let gone = merged(config["clusters"][0]["cluster"].clone(), json!({"server": closed, "tls-server-name": "gone"}));
    config["clusters"].as_array_mut().unwrap().push(json!({"name": "gone", "cluster": gone}));
    config["users"].as_array_mut().unwrap().push(json!({"name": "stale", "user": {"token": "stale"}}));
    config["contexts"][0]["context"] = json!({"cluster": "gone", "user": "stale", "namespace": "shop"});
    for (flags, expected) in [
        (&["--cluster=lab", "--user=admin"][..], Reads("shop")),
        (&[&server, &token, "--request-timeout=30"], Reads("shop")),
        (&["-s", &server[9..], "--user", "admin", "--request-timeout=0", "-n=default"], WORKS),
        (&["--cluster=lab", "--token", "-stale"], Fails("cluster lab at https://")),
        (&["--user=admin"], Fails("cannot reach context lab")),
        (&["--context=prod"], Fails("no context named prod, only: lab")),
        (&["--cluster=prod"], Fails("no cluster named prod, only: gone, lab")),
        (&["--user=root"], Fails("no user named root, only: admin, stale")),
        (&["--request-timeout=soon"], Fails("expected a duration")),
    ] {
        both.compare_file(config.to_string(), flags, expected);
    }
    config["current-context"] = Value::Null;
    both.compare_file(config.to_string(), &["--cluster=lab", "--user=admin", "--request-timeout=1m30s"], WORKS);
    both.compare(&[], &[&server, &token, "--insecure-skip-tls-verify"], WORKS);

    both.write("other.crt", Certificate::new().unwrap().certificate);
    for (flag, expected) in
        [("--insecure-skip-tls-verify=true", WORKS), ("--insecure-skip-tls-verify=false", Fails("peer certificate"))]
    {
        both.compare_cluster(json!({"certificate-authority": "other.crt"}), &[flag], expected);
    }
    both.compare_user(plugin("exit 1"), &[&token], WORKS);
    let grouped = merged(both.administrator(), json!({"as": "one", "as-groups": ["system:masters"]}));
    both.compare_user(grouped.clone(), &["--as=another"], WORKS);
    both.compare_user(grouped, &["--as=another", "--as-group=guests"], Fails("RBAC forbids"));

    // Here berth differs on purpose: kubectl would use the file.
    both.write("token", "stale");
    let config = both.write("config", both.config(json!({}), json!({"tokenFile": "token"})).to_string());
    assert_eq!(both.berth(&[("KUBECONFIG", &config)], &[&token]).status, 0);
}

#[test]
fn an_address_without_a_scheme_reaches_kubectl_proxy_and_gets_no_credentials() {
    let both = SideBySide::start();
    let port = berth_lab::free_port().unwrap();
    let mut command = Command::new(KUBERNETES.find("kubectl").unwrap());
    command.env_clear().args(["proxy", "--kubeconfig=kubeconfig", &format!("--port={port}")]);
    let mut proxy = both.plane.workspace.spawn("kubectl-proxy", &mut command).unwrap();
    berth_lab::wait_until("kubectl proxy", || proxy.check().map(|()| proxy.log().contains("Starting to serve")))
        .unwrap();
    // It passes on a token that it is sent, and this one would be refused.
    both.compare_user(json!({"token": "stale"}), &["--server", &format!("127.0.0.1:{port}")], WORKS);

    let slow = Server::start(None, |_, _| {
        std::thread::sleep(Duration::from_secs(2));
        (200, "{}".into())
    })
    .unwrap();
    let flags = ["--server", &slow.address.to_string(), "--request-timeout=100ms"];
    both.compare(&[], &flags, Fails("no answer within 0.1 seconds"));
}

#[test]
fn proxies_are_chosen_as_by_kubectl() {
    let both = SideBySide::start();
    let (address, port) = (both.proxy.address.to_string(), both.address.port());
    let url = format!("http://{address}");
    let config = |host: &str, proxy_url: &str| {
        let cluster = json!({"server": format!("https://{host}:{port}"), "tls-server-name": "kubernetes", "proxy-url": proxy_url});
        both.write("config", both.config(cluster, both.administrator()).to_string())
    };
    // Neither host counts as loopback, and neither leaves it. The label is too long to be put in a DNS query.
    let (by_address, by_name) = ("0.0.0.0", &*format!("{}.eu.lab.invalid", "a".repeat(64)));
    let lookup_fails = Fails("cannot reach");
    for (host, no_proxy, is_proxied, expected) in [
        (by_name, "", true, WORKS),
        (by_name, "localhost, <local>,,ab.invalid,lab.invalid:1,", true, WORKS),
        (by_name, "localhost lab.invalid", true, WORKS),
        (by_name, "<local>, LAB.invalid ,", false, lookup_fails),
        (by_name, ".lab.invalid", false, lookup_fails),
        (by_name, &format!("*.lab.invalid:{port}"), false, lookup_fails),
        (by_address, "10.0.0.0/8,0.0.0.*,0.0.0.0:1", true, WORKS),
        (by_address, "localhost, 0.0.0.0/8,", false, WORKS),
        (by_address, "<local>,*", false, WORKS),
        ("127.0.0.1", "", false, WORKS),
    ] {
        let variables = [("KUBECONFIG", &*config(host, "")), ("HTTPS_PROXY", &url), ("NO_PROXY", no_proxy)];
        assert_eq!(both.compare(&variables, &[], expected).is_some(), is_proxied, "{no_proxy}");
    }
    for (variables, login) in [
        (&[("https_proxy", &*address), ("HTTPS_PROXY", "")][..], Some("")),
        (&[("https_proxy", &url), ("no_proxy", "0.0.0.0")], None),
        (&[("HTTP_PROXY", &url), ("ALL_PROXY", &url)], None),
        (&[("HTTPS_PROXY", &format!("http://me:p%40ss@{address}/"))], Some("me:p@ss")),
        (&[("HTTPS_PROXY", &format!("socks5://me:p%40ss@{address}"))], Some("me:p@ss")),
    ] {
        let file = config(by_address, "");
        let variables = [variables, &[("KUBECONFIG", &file)]].concat();
        assert_eq!(both.compare(&variables, &[], WORKS).as_deref(), login, "{variables:?}");
    }
    for proxy_url in [url, format!("socks5://{address}")] {
        for host in ["127.0.0.1", by_name] {
            let variables = [("KUBECONFIG", &*config(host, &proxy_url)), ("NO_PROXY", "*")];
            assert!(both.compare(&variables, &[], WORKS).is_some(), "{proxy_url}");
        }
    }
    both.compare_cluster(json!({"proxy-url": format!("ftp://{address}")}), &[], Fails("proxy-url is not the URL"));
}

#[test]
fn the_undo_line_repeats_every_flag_but_the_token() {
    let both = SideBySide::start();
    both.plane.kubectl(&["create", "namespace", "shop"]).unwrap();
    both.plane.apply(&support::repository().join("examples/rancher.yaml")).unwrap();
    let config = both.write("config", both.config(json!({}), json!({"token": "stale"})).to_string());
    let flags = format!(
        "--kubeconfig={config} --context=lab --cluster=lab --user=admin --server=https://{} --request-timeout=30s \
         --as=me --as-group=system:masters --insecure-skip-tls-verify",
        both.address
    );
    let run = |words: &str| {
        let words = format!("{words} --yes --token={}", both.plane.token);
        both.run(support::command(), &[], &words.split(' ').collect::<Vec<_>>())
    };
    let fixed = run(&format!("fix -A --undo-file=undo.json {flags}"));
    let line = format!("fix --undo undo.json {flags}");
    assert!(fixed.stderr.contains(&format!("berth {line}  # and your token\n")), "{}", fixed.stderr);
    let file = fs::read_to_string(both.plane.workspace.path().join("undo.json")).unwrap();
    assert!(![fixed.stdout, fixed.stderr, file].concat().contains(&both.plane.token));
    assert_eq!(run(&line).status, 0);
}
