//! `aws_eks_node_group`, with its launch template.

use berth_model::api::IntOrPercent;
use berth_model::infrastructure::{GroupAction, GroupChange, GroupName, GroupSpec, RollSettings, Service};
use serde_json::Value;

use super::resource::{Effects, Resource, at, labels, number, taints, text, texts};

const EFFECTS: Effects<'_> = &[
    (GroupAction::Roll, &["/version", "/release_version", "/launch_template/0/version"]),
    (GroupAction::Update, &["/labels", "/taint"]),
    (GroupAction::Resize, &["/scaling_config/0/desired_size"]),
];
const NEEDED: &[&str] =
    &["/labels", "/taint", "/scaling_config/0/desired_size", "/update_config/0/max_unavailable_percentage"];
const DEFAULT_MACHINE: &str = "t3.medium";

pub(super) fn group(resource: &Resource, templates: &[Resource]) -> GroupChange {
    let mut change = resource.group(Service::Eks, EFFECTS, NEEDED, spec);
    change.cluster = resource.either("/cluster_name").unwrap_or_default();

    // A size of 0 is a size, and not an unset attribute.
    let sizes = [&change.before, &change.after].map(|spec| spec.as_ref().and_then(|spec| spec.size));
    if change.action == GroupAction::None && sizes[0] != sizes[1] && sizes[1].is_some() {
        change.action = GroupAction::Resize;
    }

    let id = |side: &Value| text(at(side, "/launch_template/0/id"));
    let template =
        |side: &Value| templates.iter().find(|template| id(side).is_some() && template.either("/id") == id(side));
    // The id of a template that is itself new is unknown. A module has one of each.
    let module = |resource: &Resource| resource.address.rsplit_once(".aws_").map(|(module, _)| module.to_owned());
    let beside =
        || templates.iter().find(|template| template.is_unknown("/id") && module(template) == module(resource));
    let new_template = if resource.is_unknown("/launch_template/0/id") { beside() } else { template(&resource.after) };

    let makes_nodes = matches!(change.action, GroupAction::Roll | GroupAction::Replace(_) | GroupAction::Create);
    if let Some(before) = change.before.as_mut().filter(|spec| spec.machines.is_empty()) {
        before.machines.extend(
            template(&resource.before).and_then(|template| text(&template.without_secrets()[0]["instance_type"])),
        );
    }
    if let Some(after) = change.after.as_mut().filter(|spec| spec.machines.is_empty() && makes_nodes) {
        after.machines.extend(new_template.and_then(|template| text(&template.without_secrets()[1]["instance_type"])));
        let has_template =
            resource.is_unknown("/launch_template") || at(&resource.after, "/launch_template/0").is_object();
        // A roll keeps the type, unless it is in a template that changes.
        let may_differ = new_template.is_none_or(|template| template.changes("/instance_type"));
        let is_open =
            change.action != GroupAction::Roll || (resource.changes("/launch_template/0/version") && may_differ);
        match (after.machines.is_empty() && is_open, has_template) {
            (true, true) => change.unknown.push("instance_types".into()),
            (true, false) => after.machines.push(DEFAULT_MACHINE.into()),
            (false, _) => {}
        }
    }

    // It can give the kubelet labels, taints and a pod limit.
    if makes_nodes
        && change.before.is_some()
        && new_template.is_some_and(|template| template.before.is_object() && template.changes("/user_data"))
    {
        change.unknown.push("user_data".into());
    }
    // Only the cloud knows the zones of subnets.
    if matches!(change.action, GroupAction::Replace(_)) && resource.changes("/subnet_ids") {
        change.unknown.push("subnet_ids".into());
    }
    change
}

fn spec(side: &Value) -> GroupSpec {
    let prefix = || GroupName::Prefix(text(&side["node_group_name_prefix"]).unwrap_or_else(|| "terraform-".into()));
    let (image, update) = (side["ami_type"].as_str().unwrap_or_default(), at(side, "/update_config/0"));
    let amount =
        |key: &str| number(&update[key]).and_then(|amount| u32::try_from(amount).ok()).filter(|amount| *amount > 0);
    GroupSpec {
        machines: texts(&side["instance_types"]),
        arch: [("ARM_64", "arm64"), ("x86_64", "amd64")]
            .into_iter()
            .find(|(sign, _)| image.contains(sign))
            .map(|(_, arch)| arch.into()),
        is_windows: image.starts_with("WINDOWS_"),
        is_spot: side["capacity_type"] == "SPOT",
        labels: labels(&side["labels"]),
        taints: taints(&side["taint"]),
        size: number(at(side, "/scaling_config/0/desired_size")),
        max_size: number(at(side, "/scaling_config/0/max_size")),
        roll: RollSettings {
            max_unavailable: amount("max_unavailable_percentage")
                .map(IntOrPercent::Percent)
                .or(amount("max_unavailable").map(IntOrPercent::Int)),
            is_minimal: update["update_strategy"] == "MINIMAL",
            is_forced: side["force_update_version"] == true || side["force_update_version"] == "true",
            ..RollSettings::default()
        },
        ..GroupSpec::named(text(&side["node_group_name"]).map_or_else(prefix, GroupName::Fixed))
    }
}
