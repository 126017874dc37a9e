//! Random security settings, which between them meet and fail every control of Pod Security.

use serde_json::{Value, json};

use super::dice::Dice;

/// Changes a pod. The pointer is that of one of its containers.
type Deviation = fn(&Dice, &mut Value, &str);

/// A pod gets each at most once. Settings that validation forbids together are in the same one.
const DEVIATIONS: [Deviation; 13] = [
    host_namespaces,
    sysctl_or_proc_mount,
    privileged,
    capabilities,
    volume,
    host_port,
    host_probe,
    app_armor,
    se_linux,
    seccomp,
    escalation,
    root,
    user,
];

/// Mostly makes a pod fit for the restricted level, and then changes up to two settings.
pub(super) fn fill(dice: &Dice, pod: &mut Value) {
    if dice.chance(3) {
        pod["spec"]["os"] = json!({"name": "windows"});
        pod["spec"]["securityContext"] = json!({"runAsNonRoot": dice.maybe(80, || true)});
        pod["spec"]["resources"] = Value::Null;
        return;
    }
    if dice.chance(92) {
        harden(pod, dice.chance(70));
    }
    let first = dice.number(0..=DEVIATIONS.len() - 1);
    // The first two exclude each other, and a step of two or more never reaches both.
    let second = (first + dice.number(2..=DEVIATIONS.len() - 2)) % DEVIATIONS.len();
    for position in [first, second].into_iter().take(dice.pick(&[0, 1, 1, 1, 2])) {
        DEVIATIONS[position](dice, pod, &dice.pick(&containers(pod)));
    }
}

fn containers(pod: &Value) -> Vec<String> {
    let count = |list: &str| pod["spec"][list].as_array().map_or(0, Vec::len);
    let lists = ["containers", "initContainers"].into_iter();
    lists.flat_map(|list| (0..count(list)).map(move |position| format!("/spec/{list}/{position}"))).collect()
}

/// Meets the restricted level. What containers can inherit is set `on_pod`, or else on each of them.
pub(super) fn harden(pod: &mut Value, on_pod: bool) {
    for container in containers(pod) {
        set(pod, &container, "allowPrivilegeEscalation", false.into());
        set(pod, &container, "capabilities", json!({"drop": ["ALL"]}));
        let holder = if on_pod { "/spec" } else { &container };
        set(pod, holder, "runAsNonRoot", true.into());
        set(pod, holder, "seccompProfile", json!({"type": "RuntimeDefault"}));
    }
}

/// Sets a field in the security context of a container, or of `/spec`.
fn set(pod: &mut Value, holder: &str, field: &str, value: Value) {
    if let Some(holder) = pod.pointer_mut(holder) {
        holder["securityContext"][field] = value;
    }
}

fn profile(dice: &Dice) -> Value {
    let local = json!({"type": "Localhost", "localhostProfile": "own"});
    dice.pick(&[json!({"type": "Unconfined"}), json!({"type": "Unconfined"}), json!({"type": "RuntimeDefault"}), local])
}

fn host_namespaces(dice: &Dice, pod: &mut Value, _: &str) {
    if dice.chance(30) {
        set(pod, "/spec", "windowsOptions", json!({"hostProcess": true}));
        pod["spec"]["hostNetwork"] = true.into();
    } else {
        pod["spec"][dice.pick(&["hostNetwork", "hostPID", "hostIPC"])] = true.into();
    }
}

fn sysctl_or_proc_mount(dice: &Dice, pod: &mut Value, container: &str) {
    const SYSCTLS: [&str; 8] = [
        "kernel.msgmax",
        "kernel.shm_rmid_forced",
        "net.core.somaxconn",
        "net.ipv4.ip_local_reserved_ports",
        "net.ipv4.ip_unprivileged_port_start",
        "net.ipv4.tcp_keepalive_time",
        "net.ipv4.tcp_notsent_lowat",
        "net.ipv4.tcp_rmem",
    ];
    if dice.chance(60) {
        set(pod, "/spec", "sysctls", json!([{"name": dice.pick(&SYSCTLS), "value": "1"}]));
    } else {
        pod["spec"]["hostUsers"] = false.into();
        set(pod, container, "procMount", dice.pick(&["Unmasked", "Unmasked", "Default"]).into());
    }
}

fn privileged(dice: &Dice, pod: &mut Value, container: &str) {
    set(pod, container, "privileged", dice.chance(80).into());
    set(pod, container, "allowPrivilegeEscalation", Value::Null);
}

fn capabilities(dice: &Dice, pod: &mut Value, container: &str) {
    let added = dice.maybe(75, || dice.pick(&["NET_ADMIN", "NET_RAW", "CHOWN", "NET_BIND_SERVICE", "CAP_CHOWN"]));
    let dropped = dice.maybe(90, || dice.pick(&["ALL", "ALL", "ALL", "all", "NET_RAW"]));
    set(pod, container, "capabilities", json!({"add": [added], "drop": [dropped]}));
}

fn volume(dice: &Dice, pod: &mut Value, _: &str) {
    let mut volume = dice.pick(&[
        json!({"hostPath": {"path": "/data"}}),
        json!({"hostPath": {"path": "/var/log"}}),
        json!({"hostPath": {"path": "/"}}),
        json!({"nfs": {"server": "lab.invalid", "path": "/"}}),
        json!({"gitRepo": {"repository": "site"}}),
        json!({"flexVolume": {"driver": "example.com/disk"}}),
        json!({"fc": {"wwids": ["1"]}}),
        json!({"awsElasticBlockStore": {"volumeID": "vol-1"}}),
        json!({"csi": {"driver": "disk.example.com"}}),
        json!({"secret": {"secretName": "key"}}),
        json!({"downwardAPI": {}}),
        json!({"emptyDir": {}}),
        json!({}),
    ]);
    volume["name"] = "data".into();
    pod["spec"]["volumes"] = json!([volume]);
}

fn host_port(dice: &Dice, pod: &mut Value, container: &str) {
    if let Some(container) = pod.pointer_mut(container) {
        container["ports"] = json!([{"containerPort": 8000, "hostPort": dice.maybe(70, || 8000)}]);
    }
}

fn host_probe(dice: &Dice, pod: &mut Value, _: &str) {
    let target = json!({"port": 8000, "host": dice.maybe(80, || "lab.invalid")});
    let (handler, container) =
        (json!({dice.pick(&["httpGet", "tcpSocket"]): target}), &mut pod["spec"]["containers"][0]);
    if dice.chance(60) {
        container[dice.pick(&["livenessProbe", "readinessProbe", "startupProbe"])] = handler;
    } else {
        container["lifecycle"] = json!({dice.pick(&["postStart", "preStop"]): handler});
    }
}

fn app_armor(dice: &Dice, pod: &mut Value, container: &str) {
    if dice.chance(40) {
        let profile = dice.pick(&["unconfined", "runtime/default", "localhost/own"]);
        pod["metadata"]["annotations"]["container.apparmor.security.beta.kubernetes.io/main-0"] = profile.into();
    } else {
        set(pod, dice.pick(&["/spec", container]), "appArmorProfile", profile(dice));
    }
}

fn se_linux(dice: &Dice, pod: &mut Value, container: &str) {
    let options = json!({
        "type": dice.maybe(70, || dice.pick(&["container_t", "container_kvm_t", "container_engine_t", "spc_t"])),
        dice.pick(&["level", "level", "level", "user", "role"]): "s0",
    });
    set(pod, dice.pick(&["/spec", container]), "seLinuxOptions", options);
}

fn seccomp(dice: &Dice, pod: &mut Value, container: &str) {
    if dice.chance(45) {
        set(pod, "/spec", "seccompProfile", Value::Null);
        let profile = dice.pick(&["unconfined", "unconfined", "unconfined", "runtime/default", "localhost/own"]);
        pod["metadata"]["annotations"]["seccomp.security.alpha.kubernetes.io/pod"] = profile.into();
    } else {
        set(pod, dice.pick(&["/spec", container]), "seccompProfile", dice.maybe(75, || profile(dice)));
    }
}

fn escalation(dice: &Dice, pod: &mut Value, container: &str) {
    set(pod, container, "allowPrivilegeEscalation", dice.maybe(50, || true));
}

fn root(dice: &Dice, pod: &mut Value, container: &str) {
    set(pod, dice.pick(&["/spec", container]), "runAsNonRoot", dice.maybe(50, || false));
}

fn user(dice: &Dice, pod: &mut Value, container: &str) {
    set(pod, dice.pick(&["/spec", container]), "runAsUser", dice.pick(&[0, 0, 1000]).into());
}
