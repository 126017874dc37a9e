//! Two CloudFormation templates, as CDK synthesises them. A template holds no actions, so they are worked out here.

use std::collections::BTreeMap;
use std::io::Read;

use berth_model::Name;
use berth_model::infrastructure::{ApplyRefusal, GroupAction, GroupChange, Infrastructure, Order};
use itertools::Itertools;
use serde_json::{Value, json};

use super::eks;
use super::resource::{Planned, Resource, items, number};
use super::terraform::refuse_duplicate;
use crate::error::ReadError;
use crate::{encoding, yaml};

const GROUP: &str = "AWS::EKS::Nodegroup";
const CLUSTER: &str = "AWS::EKS::Cluster";
/// The properties of a cluster that replace its nodes, or that make nodes of their own.
const REPLACING_CLUSTER: &[&str] = &["Name", "RoleArn", "ComputeConfig"];
const LAUNCH_TEMPLATE: &str = "AWS::EC2::LaunchTemplate";

/// Other resources that can make, change or remove nodes. A nested stack may hold anything.
const OF_NODES: &[&str] = &[
    "AWS::AutoScaling::AutoScalingGroup",
    "AWS::AutoScaling::LaunchConfiguration",
    "AWS::EC2::Instance",
    "AWS::EKS::FargateProfile",
    "AWS::CloudFormation::Stack",
    "Custom::AWSCDK-EKS-FargateProfile",
];

const REPLACING: &[&str] = &[
    "InstanceTypes",
    "AmiType",
    "CapacityType",
    "DiskSize",
    "Subnets",
    "NodeRole",
    "RemoteAccess",
    "NodegroupName",
    "ClusterName",
];

/// The attributes of Terraform's resource that mean the same as a property.
const PROPERTIES: [(&str, &str); 12] = [
    ("version", "Version"),
    ("release_version", "ReleaseVersion"),
    ("launch_template.version", "LaunchTemplate"),
    ("labels", "Labels"),
    ("taint", "Taints"),
    ("scaling_config.desired_size", "ScalingConfig.DesiredSize"),
    ("update_config.max_unavailable_percentage", "UpdateConfig"),
    ("instance_types", "InstanceTypes"),
    ("subnet_ids", "Subnets"),
    ("user_data", "UserData"),
    ("ami_type", "AmiType"),
    ("capacity_type", "CapacityType"),
];

/// A template. Nothing of it is ever shown, apart from logical ids and the names of properties.
pub struct Template {
    resources: BTreeMap<Name, Value>,
    /// Its parameters, mappings and conditions, which berth does not evaluate.
    variables: [Value; 3],
}

impl Template {
    /// Reads one, in JSON or YAML.
    pub fn read(source: impl Read) -> Result<Self, ReadError> {
        let mut text = String::new();
        encoding::open(source)?.read_to_string(&mut text)?;
        let mut template = yaml::parse_with_functions(&text)?;
        let mut section = |name: &str| template.get_mut(name).map(Value::take);
        let variables = ["Parameters", "Mappings", "Conditions"].map(|name| section(name).unwrap_or_default());
        match section("Resources").map(serde_json::from_value) {
            Some(Ok(resources)) => Ok(Self { resources, variables }),
            _ => Err(ReadError::invalid(
                1,
                "this is not a CloudFormation template, since it has no Resources; `cdk synth` writes one to cdk.out",
            )),
        }
    }

    fn of_type(&self, id: &str, kind: &str) -> &Value {
        self.resources.get(id).filter(|resource| resource["Type"] == kind).unwrap_or(&Value::Null)
    }

    /// The properties of the launch template that a group refers to in any way, if that is in this template.
    fn launch_template(&self, group: &Value) -> &Value {
        let mut templates = self.resources.iter().filter(|(_, resource)| resource["Type"] == LAUNCH_TEMPLATE);
        let own = templates
            .find(|(id, _)| ["LaunchTemplate", "MixedInstancesPolicy"].iter().any(|key| mentions(&group[key], id)));
        own.map_or(&Value::Null, |(_, resource)| &resource["Properties"])
    }

    /// The variables that a resource or its launch template refers to. A condition or a mapping may rest on any other.
    fn variables_of(&self, resource: &Value) -> Vec<&Value> {
        let is_used =
            |name: &String| mentions(resource, name) || mentions(self.launch_template(&resource["Properties"]), name);
        let [parameters, mappings, conditions] =
            self.variables.each_ref().map(|section| section.as_object().into_iter().flatten());
        if mappings.chain(conditions).any(|(name, _)| is_used(name)) {
            return self.variables.iter().collect();
        }
        parameters.filter(|(name, _)| is_used(name)).map(|(_, parameter)| parameter).collect()
    }
}

fn mentions(value: &Value, name: &str) -> bool {
    match value {
        Value::String(text) => text == name || text.contains(&format!("${{{name}")),
        Value::Array(items) => items.iter().any(|item| mentions(item, name)),
        Value::Object(fields) => fields.values().any(|field| mentions(field, name)),
        _ => false,
    }
}

/// What deploying `after` over `before` does to node groups.
pub fn compare_templates(before: &Template, after: &Template) -> Infrastructure {
    let mut found = Infrastructure { deletes_last: true, ..Infrastructure::default() };
    for id in before.resources.keys().chain(after.resources.keys()).sorted().dedup() {
        let sides = [before, after].map(|template| template.resources.get(id).unwrap_or(&Value::Null));
        let is_of = |kind: &str| sides.iter().any(|side| side["Type"] == kind);
        let [old, new] = sides.map(|side| &side["Properties"]);
        let is_changed = old != new || before.launch_template(old) != after.launch_template(new);
        let may_change = sides[0]["Condition"] != sides[1]["Condition"]
            || (old.is_object() && before.variables_of(sides[0]) != after.variables_of(sides[1]));
        if is_of(GROUP) {
            found.groups.push(group(id, before, after));
        }
        let is_of_nodes = OF_NODES.iter().any(|kind| is_of(kind));
        let is_cluster_replaced =
            is_of(CLUSTER) && old.is_object() && REPLACING_CLUSTER.iter().any(|key| old[key] != new[key]);
        if is_cluster_replaced || (is_of_nodes && is_changed) || (may_change && (is_of_nodes || is_of(GROUP))) {
            found.unmodelled.push(id.clone());
        }
    }
    found
}

fn group(id: &Name, before: &Template, after: &Template) -> GroupChange {
    let [old, new] = [before, after].map(|template| &template.of_type(id, GROUP)["Properties"]);
    let replaced_for =
        REPLACING.iter().filter(|key| old[**key] != new[**key]).map(|key| Name::from(*key)).collect_vec();
    let planned = match (old.is_object(), new.is_object()) {
        (false, _) => Planned::Create,
        (true, false) if before.of_type(id, GROUP)["DeletionPolicy"] == "Retain" => Planned::Nothing,
        (true, false) => Planned::Delete,
        (true, true) if replaced_for.is_empty() => Planned::Update,
        (true, true) => Planned::Replace(Order::CreateFirst),
    };

    let (mut was, mut will_be) = (as_terraform(id, before, old), as_terraform(id, after, new));
    let mut unknown = json!({});
    // What a function gives is not known. If the function is the same, so is the result.
    for key in ["labels", "taint", "instance_types", "scaling_config"] {
        if has_function(&will_be[key]) && (was[key] != will_be[key] || planned != Planned::Update) {
            unknown[key] = true.into();
        }
    }
    if unknown["instance_types"] == true {
        will_be["instance_types"].take();
    }
    if !old.is_object() {
        was = Value::Null;
    }

    let data = [before.launch_template(old), after.launch_template(new)].map(|own| &own["LaunchTemplateData"]);
    let [template_before, template_after] =
        data.map(|data| json!({"id": "own", "instance_type": data["InstanceType"], "user_data": data["UserData"]}));
    let resource = |before, after, unknown| Resource {
        address: id.clone(),
        planned,
        replaced_for: replaced_for.clone(),
        before,
        after,
        unknown,
        secret: [Value::Null, Value::Null],
    };
    let mut change =
        eks::group(&resource(was, will_be, unknown), &[resource(template_before, template_after, Value::Null)]);

    for name in change.causes.iter_mut().chain(&mut change.unknown) {
        if let Some((_, property)) = PROPERTIES.iter().find(|(attribute, _)| name == attribute) {
            *name = Name::new_static(property);
        }
    }
    refuse_duplicate(&mut change);
    let others = ["Labels", "Taints", "ScalingConfig", "UpdateConfig"].iter().any(|key| old[key] != new[key]);
    if change.action == GroupAction::Roll && old["Version"] != new["Version"] && others {
        change.refusal = Some(ApplyRefusal::VersionWithOthers);
    }
    change
}

fn has_function(value: &Value) -> bool {
    match value {
        Value::Object(fields) => {
            fields.iter().any(|(key, value)| key == "Ref" || key.starts_with("Fn::") || has_function(value))
        }
        Value::Array(items) => items.iter().any(has_function),
        _ => false,
    }
}

/// The properties of a group as the attributes of `aws_eks_node_group`, since EKS does the same for both.
fn as_terraform(id: &str, template: &Template, group: &Value) -> Value {
    if !group.is_object() {
        return Value::Null;
    }
    let (launch, update) = (&group["LaunchTemplate"], &group["UpdateConfig"]);
    // A group that follows the latest version looks the same in both templates when only the launch template is edited.
    let followed = if number(&launch["Version"]).is_none() { template.launch_template(group) } else { &Value::Null };
    let launch_template =
        launch.is_object().then(|| json!({"id": "own", "version": json!([launch, followed["LaunchTemplateName"], followed["LaunchTemplateData"]]).to_string()}));
    let taints = match &group["Taints"] {
        Value::Object(function) => json!(function),
        taints => items(taints)
            .map(|taint| json!({"key": taint["Key"], "value": taint["Value"], "effect": taint["Effect"]}))
            .collect(),
    };
    json!({
        "node_group_name": group["NodegroupName"],
        "node_group_name_prefix": format!("{id}-"),
        "cluster_name": group["ClusterName"],
        "version": group["Version"],
        "release_version": group["ReleaseVersion"],
        "launch_template": Vec::from_iter(launch_template),
        "instance_types": group["InstanceTypes"],
        "ami_type": group["AmiType"],
        "capacity_type": group["CapacityType"],
        "subnet_ids": group["Subnets"],
        "labels": group["Labels"],
        "taint": taints,
        "scaling_config": [{"desired_size": group["ScalingConfig"]["DesiredSize"], "max_size": group["ScalingConfig"]["MaxSize"]}],
        "force_update_version": group["ForceUpdateEnabled"],
        "update_config": [{
            "max_unavailable": update["MaxUnavailable"],
            "max_unavailable_percentage": update["MaxUnavailablePercentage"],
            "update_strategy": update["UpdateStrategy"],
        }],
    })
}
