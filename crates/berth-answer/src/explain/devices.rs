//! Words for device claims that are not served.

use berth_engine::schedule::devices::{DeviceBlocker, DeviceDoubt, DeviceError, DeviceFault, DeviceReason, Shortage};
use berth_model::Name;
use berth_model::api::ResourceClaim;

use crate::words::{agree, count, list, list_all};

pub(super) fn reason(reason: &DeviceReason, node: &Name) -> String {
    match reason {
        DeviceReason::Shortage(found) => shortage(found, node),
        DeviceReason::Conflict { attributes } if attributes.is_empty() => {
            format!("{node} has devices for each of its requests, but not for all of them together")
        }
        DeviceReason::Conflict { attributes } => {
            format!("no set of free devices on {node} meets its constraint on {}", list(attributes))
        }
        DeviceReason::Elsewhere(claim) => {
            format!("resourceclaim/{claim} has its devices already, out of the reach of {node}")
        }
        DeviceReason::InvalidPool(pool) => format!("the device pool {pool} of {node} has two devices of one name"),
        DeviceReason::TooManyWays => format!("its devices can be chosen on {node} in too many ways to try them all"),
        DeviceReason::Error(found) => error(found),
    }
}

fn shortage(Shortage { class, wanted, of_class, matching, held, tainted, holders }: &Shortage, node: &Name) -> String {
    let need = match wanted {
        Some(wanted) => format!("it needs {} of class {class}", count(*wanted, "device")),
        None => format!("it needs every matching device of class {class}"),
    };
    if *of_class == 0 {
        return format!("{need}, and {node} has none");
    }
    if *matching == 0 {
        return format!("{need}, and its selectors match none of those on {node}");
    }
    let mut lacks = Vec::new();
    if *held > 0 {
        let by = if holders.is_empty() { "other claims".into() } else { list(holders) };
        lacks.push(format!("{held} {} held by {by}", agree(*held, "is", "are")));
    }
    if *tainted > 0 {
        lacks.push(format!("{tainted} {} a taint that it does not tolerate", agree(*tainted, "has", "have")));
    }
    if !lacks.is_empty() {
        return format!("{need}, and of the {matching} on {node}, {}", list_all(lacks));
    }
    if wanted.is_some_and(|wanted| wanted > *matching) {
        return format!("{need}, and {node} has only {matching}");
    }
    format!("{need}, and those on {node} have too little capacity left")
}

pub(super) fn blocker(blocker: &DeviceBlocker) -> String {
    match blocker {
        DeviceBlocker::ClaimMissing(name) => format!("its device claim resourceclaim/{name} does not exist"),
        DeviceBlocker::TemplateMissing(name) => {
            format!("its device claim is made from resourceclaimtemplate/{name}, which does not exist")
        }
        DeviceBlocker::ClaimTerminating(name) => format!("its device claim resourceclaim/{name} is being deleted"),
        DeviceBlocker::ClaimFull(name) => {
            format!("{} pods share resourceclaim/{name}, and no more can", ResourceClaim::MAX_CONSUMERS)
        }
        DeviceBlocker::ClassMissing { request, class } => {
            format!("its device request {request} asks for deviceclass/{class}, which does not exist")
        }
        DeviceBlocker::Bypassed(name) => {
            format!(
                "only the scheduler can reserve its device claim {name}, and a pod with nodeName never meets the scheduler"
            )
        }
        DeviceBlocker::Error(found) => format!("{}, which fails the pod on every node", error(found)),
    }
}

fn error(DeviceError { claim, request, cause }: &DeviceError) -> String {
    let whose = format!("request {request} of its device claim {claim}");
    match cause {
        DeviceFault::NoSuchKey { class, device, key, .. } => {
            let whose = class.as_ref().map_or(whose, |class| format!("deviceclass/{class}"));
            format!(
                "a selector of {whose} reads {key} without has(), and device {} of pool {} lacks that",
                device.device, device.pool
            )
        }
        DeviceFault::TooMany(devices) => {
            format!(
                "its device claim {claim} asks for {devices} devices, and a claim can have {}",
                ResourceClaim::MAX_DEVICES
            )
        }
        DeviceFault::PoolUnsettled { pool, is_invalid, .. } => {
            format!(
                "{whose} asks for all devices, and pool {pool} is {}",
                if *is_invalid { "invalid" } else { "incomplete" }
            )
        }
        DeviceFault::RepeatedDevice(id) => format!("the device pool {} has two devices named {}", id.pool, id.device),
        DeviceFault::AllBreakConstraint(id) => {
            format!("{whose} asks for all devices, and {} of pool {} breaks a constraint", id.device, id.pool)
        }
    }
}

pub(crate) fn doubt(doubt: &DeviceDoubt) -> String {
    match doubt {
        DeviceDoubt::Unread => "It needs devices, which may rule out more nodes. To judge that, berth needs the \
            deviceclasses, resourceslices, resourceclaims and resourceclaimtemplates of Kubernetes 1.34 or later."
            .into(),
        DeviceDoubt::Selector(expression) => {
            let expression = expression.split_whitespace().collect::<Vec<_>>().join(" ");
            format!("berth cannot evaluate the device selector \"{expression}\", and takes it to match.")
        }
        DeviceDoubt::SharedCapacity(class) => {
            format!(
                "Devices of class {class} are shared by capacity. berth does not count that, and takes them to have room."
            )
        }
        DeviceDoubt::TooManyWays => {
            "berth gave up its search for devices on some nodes, and counts those as full.".into()
        }
    }
}
