//! Words for a pod that the API server would not create.

use berth_engine::schedule::State;
use berth_engine::schedule::creation::standing_report;
use berth_model::admission::{
    AdmissionRefusal, Bound, Control, LimitBreach, Limited, Shortfall, Undeclared, Violation, WebhookDown,
};
use berth_model::api::{Message, Pod, Side, resource};
use berth_model::{Kind, ObjectRef, Quantity};
use itertools::Itertools;

use crate::words::{agree, amount, list, list_all};

/// A webhook's message can be pages long.
const QUOTED_CHARACTERS: usize = 400;

/// Why a pod is not created, with what the cluster has said of that.
pub fn not_created(state: &State, pod: &Pod, refusal: &AdmissionRefusal) -> String {
    let because = self::refusal(state, refusal);
    match (refusal, standing_report(state, pod)) {
        (AdmissionRefusal::PredecessorOnDeadNode(_), _) => because,
        (AdmissionRefusal::Reported(_), _) => format!("the API server refuses to create it, and says {because}"),
        (_, Some(said)) => format!("the API server refuses to create it, because {because} (it says {})", quote(said)),
        (_, None) => format!("the API server would refuse to create it, because {because}"),
    }
}

/// What the cluster has said, on one line and in quotes.
pub(crate) fn quote(message: &Message) -> String {
    let text = message.gist().split_whitespace().join(" ");
    let start: String = text.chars().take(QUOTED_CHARACTERS).collect();
    if start.len() < text.len() { format!("\"{start}...\"") } else { format!("\"{text}\"") }
}

/// The reason alone, as a clause.
pub fn refusal(state: &State, refusal: &AdmissionRefusal) -> String {
    match refusal {
        AdmissionRefusal::NoContainers => "it has no containers".into(),
        AdmissionRefusal::UnknownClass { kind, name } => format!("there is no {kind} named {name}"),
        AdmissionRefusal::RuntimeSelectorConflict { class, key, selected, required } => {
            format!("its nodeSelector has {key}={selected}, but RuntimeClass {class} requires {key}={required}")
        }
        AdmissionRefusal::RequestAboveLimit { container, resource, request, limit, default_of } => {
            let source = default_of.as_ref().map(|range| format!(", which is the default of limitrange/{range}"));
            let source = source.unwrap_or_default();
            format!("container {container} requests {request} {resource}, more than its limit of {limit}{source}")
        }
        AdmissionRefusal::ContainersAbovePod { resource, total, request } => {
            format!("its containers request {total} {resource}, more than the {request} of the whole pod")
        }
        AdmissionRefusal::AbovePodLimit { container, resource, amount, limit } => {
            let subject =
                container.as_ref().map_or("it requests".into(), |name| format!("container {name} has a limit of"));
            format!("{subject} {amount} {resource}, more than the {limit} limit of the whole pod")
        }
        AdmissionRefusal::OutsideLimitRange(breach) => limit_breach(breach),
        AdmissionRefusal::NoServiceAccount(name) => format!("serviceaccount/{name} does not exist"),
        AdmissionRefusal::PodSecurity { policy, violations } => {
            format!(
                "its namespace enforces Pod Security {policy}, which {}",
                list_all(violations.iter().map(violation))
            )
        }
        AdmissionRefusal::QuotaUndeclared { quota, undeclared } => {
            let fields =
                undeclared.iter().map(|Undeclared { side, resource, .. }| format!("{}.{resource}", side.key()));
            let containers = undeclared.iter().map(|gap| &gap.container).unique().collect_vec();
            let lack = agree(containers.len(), "does", "do");
            format!(
                "quota/{quota} makes every container set {}, and {} {lack} not",
                list_all(fields.unique()),
                list(containers)
            )
        }
        AdmissionRefusal::QuotaExceeded { quota, claim, shortfalls } => {
            let what = claim.as_ref().map(|claim| format!(" for its claim {claim}")).unwrap_or_default();
            format!("quota/{quota} has no room{what}: {}", shortfalls.iter().map(shortfall).join("; "))
        }
        AdmissionRefusal::WebhookDown(down) => {
            let WebhookDown { configuration, webhook, service: ObjectRef { namespace, name, .. }, .. } = &**down;
            let exists = state.cluster().object(Kind::Service, namespace, name).is_some();
            let state = if exists { "has no ready pod" } else { "does not exist" };
            format!(
                "webhook {webhook} ({}/{}) fails closed, and its Service {namespace}/{name} {state}",
                configuration.kind.short_name(),
                configuration.name
            )
        }
        AdmissionRefusal::PredecessorOnDeadNode(node) => {
            format!(
                "the old pod of its name is still terminating on {node}, which is not ready and will not confirm its end"
            )
        }
        AdmissionRefusal::Reported(message) => quote(message),
    }
}

/// An amount of a quota's key, as it would be written in the quota.
pub(crate) fn quota_amount(key: &str, quantity: Quantity) -> String {
    if key.ends_with(resource::CPU) { amount(resource::CPU, quantity.milli(), true) } else { quantity.to_string() }
}

fn shortfall(Shortfall { key, requested, used, hard }: &Shortfall) -> String {
    let [requested, used, hard] = [requested, used, hard].map(|quantity| quota_amount(key, *quantity));
    format!("{key} is at {used} of {hard}, and it needs {requested}")
}

fn limit_breach(LimitBreach { range, limited, resource, bound, value, side, amount, .. }: &LimitBreach) -> String {
    let (subject, scope) = match limited {
        Limited::Container(name) => (format!("container {name}"), ""),
        Limited::Pod => ("the pod as a whole".into(), " for a pod"),
        Limited::Claim(name) => (format!("its claim {name}"), " for a claim"),
    };
    let rule = match bound {
        Bound::Min => format!("a minimum of {value}"),
        Bound::Max => format!("a maximum of {value}"),
        Bound::Ratio => format!("a maxLimitRequestRatio of {value}"),
    };
    let fault = match (amount, side) {
        (Some(amount), _) if *bound == Bound::Ratio => {
            format!("has a limit of {amount} {resource}, too far above its request")
        }
        (Some(amount), _) => format!("asks for {amount} {resource}"),
        (None, Side::Requests) => format!("has no {resource} request"),
        (None, Side::Limits) => format!("has no {resource} limit"),
    };
    format!("{subject} {fault}, and LimitRange {range} sets {rule}{scope}")
}

fn violation(Violation { control, names }: &Violation) -> String {
    let rule = match control {
        Control::HostProcess => "forbids hostProcess",
        Control::HostNamespaces => "forbids hostNetwork, hostPID and hostIPC",
        Control::Privileged => "forbids privileged containers",
        Control::Capabilities => "forbids capabilities beyond the default ones",
        Control::HostPathVolumes => "forbids hostPath volumes",
        Control::HostPorts => "forbids host ports",
        Control::HostProbes => "forbids probes and hooks with a host",
        Control::AppArmor => "forbids an unconfined AppArmor profile",
        Control::SeLinux => "forbids these seLinuxOptions",
        Control::ProcMount => "forbids an unmasked procMount",
        Control::Seccomp => "forbids an unconfined seccomp profile",
        Control::Sysctls => "forbids unsafe sysctls",
        Control::VolumeTypes => "forbids in-tree volume types",
        Control::PrivilegeEscalation => "needs allowPrivilegeEscalation: false",
        Control::RunAsNonRoot => "needs runAsNonRoot: true",
        Control::RunAsUser => "forbids runAsUser: 0",
        Control::SeccompRequired => "needs a seccompProfile",
        Control::CapabilitiesDropped => "needs ALL capabilities dropped",
    };
    if names.is_empty() { rule.into() } else { format!("{rule} ({})", list(names)) }
}
