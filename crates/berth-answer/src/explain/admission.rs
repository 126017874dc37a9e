//! Words for a pod that the API server would not create.

use berth_model::admission::AdmissionRefusal;

pub(super) fn refusal(refusal: &AdmissionRefusal) -> String {
    match refusal {
        AdmissionRefusal::NoContainers => "it has no containers".into(),
        AdmissionRefusal::UnknownClass { kind, name } => format!("there is no {kind} named {name}"),
        AdmissionRefusal::RuntimeSelectorConflict { class, key, selected, required } => {
            format!("its nodeSelector has {key}={selected}, but RuntimeClass {class} requires {key}={required}")
        }
        AdmissionRefusal::RequestAboveLimit { container, resource, request, limit } => {
            format!("container {container} requests {request} {resource}, more than its limit of {limit}")
        }
        AdmissionRefusal::ContainersAbovePod { resource, total, request } => {
            format!("its containers request {total} {resource}, more than the {request} of the whole pod")
        }
        AdmissionRefusal::OutsideLimitRange { range, container, resource, amount, bound } => {
            let side = if amount < bound { "minimum" } else { "maximum" };
            format!(
                "container {container} asks for {amount} {resource}, and LimitRange {range} sets a {side} of {bound}"
            )
        }
    }
}
