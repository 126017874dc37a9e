//! The controls of the Pod Security Standards, each with the versions in which it applies.

use super::policy::{SecurityLevel, SecurityPolicy};
use crate::Name;
use crate::api::{Container, Pod, SecurityContext, Volume, annotation};

const BIND_CAPABILITY: &str = "NET_BIND_SERVICE";
#[rustfmt::skip]
const DEFAULT_CAPABILITIES: &[&str] = &[
    "AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD", BIND_CAPABILITY, "SETFCAP", "SETGID",
    "SETPCAP", "SETUID", "SYS_CHROOT",
];

/// Each with the minor version from which it is allowed.
const SELINUX_TYPES: &[(&str, u32)] =
    &[("", 0), ("container_t", 0), ("container_init_t", 0), ("container_kvm_t", 0), ("container_engine_t", 31)];
const SAFE_SYSCTLS: &[(&str, u32)] = &[
    ("kernel.shm_rmid_forced", 0),
    ("net.ipv4.ip_local_port_range", 0),
    ("net.ipv4.ip_unprivileged_port_start", 0),
    ("net.ipv4.ping_group_range", 0),
    ("net.ipv4.tcp_syncookies", 0),
    ("net.ipv4.ip_local_reserved_ports", 27),
    ("net.ipv4.tcp_fin_timeout", 29),
    ("net.ipv4.tcp_keepalive_intvl", 29),
    ("net.ipv4.tcp_keepalive_probes", 29),
    ("net.ipv4.tcp_keepalive_time", 29),
    ("net.ipv4.tcp_rmem", 32),
    ("net.ipv4.tcp_wmem", 32),
    ("net.ipv4.tcp_notsent_lowat", 37),
    ("net.ipv4.tcp_slow_start_after_idle", 37),
];

/// One thing that a level forbids or demands. Those of the baseline level come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "named as in the standards")]
pub enum Control {
    HostProcess,
    HostNamespaces,
    Privileged,
    Capabilities,
    HostPathVolumes,
    HostPorts,
    HostProbes,
    AppArmor,
    SeLinux,
    ProcMount,
    Seccomp,
    Sysctls,
    VolumeTypes,
    PrivilegeEscalation,
    RunAsNonRoot,
    RunAsUser,
    SeccompRequired,
    CapabilitiesDropped,
}

/// A control that a pod fails.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Violation {
    /// The control.
    pub control: Control,
    /// The containers, volumes or sysctls at fault. Empty if it is the pod as a whole.
    pub names: Vec<Name>,
}

struct Judge<'a> {
    pod: &'a Pod,
    violations: Vec<Violation>,
}

pub(super) fn violations(policy: SecurityPolicy, pod: &Pod) -> Vec<Violation> {
    let mut judge = Judge { pod, violations: vec![] };
    if policy.level >= SecurityLevel::Baseline {
        judge.access_to_host(policy);
        judge.confinement(policy);
    }
    if policy.level == SecurityLevel::Restricted {
        judge.restrictions(policy);
    }
    judge.violations
}

fn is_allowed(table: &[(&str, u32)], name: &str, minor: u32) -> bool {
    table.iter().any(|(allowed, since)| *allowed == name && *since <= minor)
}

impl Judge<'_> {
    fn report(&mut self, control: Control, is_pod_at_fault: bool, names: Vec<Name>) {
        if is_pod_at_fault || !names.is_empty() {
            self.violations.push(Violation { control, names });
        }
    }

    fn forbid_containers(&mut self, control: Control, is_pod_at_fault: bool, is_bad: impl Fn(&Container) -> bool) {
        let containers = self.pod.spec.all_containers().filter(|container| is_bad(container));
        self.report(control, is_pod_at_fault, containers.map(|container| container.name.clone()).collect());
    }

    /// For a setting that the pod and each container can have.
    fn forbid(&mut self, control: Control, is_bad: impl Fn(&SecurityContext) -> bool) {
        self.forbid_containers(control, is_bad(self.pod.spec.security()), |container| is_bad(container.security()));
    }

    /// The same for one that each container must have, or inherit from the pod.
    fn require(&mut self, control: Control, is_good: impl Fn(&SecurityContext) -> Option<bool>) {
        let of_pod = is_good(self.pod.spec.security());
        self.forbid_containers(control, of_pod == Some(false), |container| {
            is_good(container.security()).or(of_pod) != Some(true)
        });
    }

    fn forbid_volumes(&mut self, control: Control, is_bad: fn(&Volume) -> bool) {
        let volumes = self.pod.spec.volumes.iter().filter(|volume| is_bad(volume));
        self.report(control, false, volumes.map(|volume| volume.name.clone()).collect());
    }

    fn has_user_namespace(&self, policy: SecurityPolicy) -> bool {
        policy.minor >= 35 && self.pod.spec.host_users == Some(false)
    }

    fn access_to_host(&mut self, policy: SecurityPolicy) {
        let spec = &self.pod.spec;
        self.forbid(Control::HostProcess, |context| context.windows_options.host_process);
        self.report(Control::HostNamespaces, spec.host_network || spec.host_pid || spec.host_ipc, vec![]);
        self.forbid_containers(Control::Privileged, false, |container| container.security().privileged);
        self.forbid(Control::Capabilities, |context| {
            let mut added = context.capabilities.iter().flat_map(|capabilities| &capabilities.add);
            added.any(|capability| !DEFAULT_CAPABILITIES.contains(&capability.as_str()))
        });
        self.forbid_volumes(Control::HostPathVolumes, |volume| volume.host_path.is_some());
        self.forbid_containers(Control::HostPorts, false, |container| {
            container.ports.iter().any(|port| port.host_port != 0)
        });
        if policy.minor >= 34 {
            self.forbid_containers(Control::HostProbes, false, Container::probes_other_host);
        }
    }

    fn confinement(&mut self, policy: SecurityPolicy) {
        let (pod, minor) = (self.pod, policy.minor);
        let annotated = |prefix: &'static str| {
            let profiles = pod.metadata.annotations.iter().filter(move |(key, _)| key.starts_with(prefix));
            profiles.map(|(_, profile)| profile.as_str()).filter(|profile| !profile.starts_with("localhost/"))
        };
        if annotated(annotation::APP_ARMOR_PREFIX).any(|profile| !matches!(profile, "" | "runtime/default")) {
            self.report(Control::AppArmor, true, vec![]);
        } else {
            self.forbid(Control::AppArmor, |context| {
                context.app_armor_profile.iter().any(|profile| !profile.confines())
            });
        }
        self.forbid(Control::SeLinux, |context| {
            let options = &context.se_linux_options;
            !is_allowed(SELINUX_TYPES, &options.kind, minor) || !options.user.is_empty() || !options.role.is_empty()
        });
        if policy.level == SecurityLevel::Restricted || !self.has_user_namespace(policy) {
            self.forbid(Control::ProcMount, |context| !matches!(context.proc_mount.as_str(), "" | "Default"));
        }
        if minor >= 19 {
            self.forbid(Control::Seccomp, |context| context.seccomp_profile.iter().any(|profile| !profile.confines()));
        } else {
            let mut profiles = annotation::SECCOMP_PREFIXES.into_iter().flat_map(annotated);
            self.report(
                Control::Seccomp,
                profiles.any(|profile| !matches!(profile, "runtime/default" | "docker/default")),
                vec![],
            );
        }
        let sysctls = pod.spec.security().sysctls.iter().map(|sysctl| sysctl.name.clone());
        self.report(Control::Sysctls, false, sysctls.filter(|name| !is_allowed(SAFE_SYSCTLS, name, minor)).collect());
    }

    fn restrictions(&mut self, policy: SecurityPolicy) {
        let minor = policy.minor;
        self.forbid_volumes(Control::VolumeTypes, Volume::has_in_tree_driver);
        if !self.has_user_namespace(policy) {
            self.require(Control::RunAsNonRoot, |context| context.run_as_non_root);
            if minor >= 23 {
                self.forbid(Control::RunAsUser, |context| context.run_as_user == Some(0));
            }
        }
        // A Windows pod cannot have the rest.
        if minor >= 25 && self.pod.spec.os.name == "windows" {
            return;
        }
        if minor >= 8 {
            let may_escalate = |container: &Container| container.security().allow_privilege_escalation != Some(false);
            self.forbid_containers(Control::PrivilegeEscalation, false, may_escalate);
        }
        if minor >= 19 {
            self.require(Control::SeccompRequired, |context| Some(context.seccomp_profile.as_ref()?.confines()));
        }
        if minor >= 22 {
            self.forbid_containers(Control::CapabilitiesDropped, false, |container| {
                container.security().capabilities.as_ref().is_none_or(|capabilities| {
                    capabilities.drop.iter().all(|dropped| dropped != "ALL")
                        || capabilities.add.iter().any(|added| added != BIND_CAPABILITY)
                })
            });
        }
    }
}
