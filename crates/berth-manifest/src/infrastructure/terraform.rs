//! A plan as `terraform show -json` or `tofu show -json` prints it.

use std::fmt;
use std::io::{self, BufRead, BufReader, Read};

use berth_model::Name;
use berth_model::infrastructure::{ApplyRefusal, GroupAction, GroupChange, GroupName, Infrastructure, Order};
use itertools::Itertools;
use serde::de::{self, IgnoredAny, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::resource::{Planned, Resource};
use super::{aks, eks, gke};
use crate::encoding;

const HOW: &str = "terraform plan -out=tfplan && terraform show -json tfplan > plan.json";

const EKS_GROUP: &str = "aws_eks_node_group";
const EKS_CLUSTER: &str = "aws_eks_cluster";
const LAUNCH_TEMPLATE: &str = "aws_launch_template";
const GKE_POOL: &str = "google_container_node_pool";
const GKE_CLUSTER: &str = "google_container_cluster";
const AKS_POOL: &str = "azurerm_kubernetes_cluster_node_pool";
const AKS_CLUSTER: &str = "azurerm_kubernetes_cluster";
const UNDERSTOOD: [&str; 7] = [EKS_GROUP, EKS_CLUSTER, LAUNCH_TEMPLATE, GKE_POOL, GKE_CLUSTER, AKS_POOL, AKS_CLUSTER];

/// Other resources that can make, change or remove nodes.
const OF_NODES: &[&str] = &[
    "aws_instance",
    "aws_launch_configuration",
    "aws_eks_fargate_profile",
    "aws_cloudformation_stack",
    "aws_autoscaling_schedule",
    "google_compute_instance",
    "azurerm_linux_virtual_machine",
    "kubernetes_node_taint",
    "rancher2_cluster_v2",
];
/// Parts of the types of such resources, in any provider.
const NODE_WORDS: &[&str] = &[
    "node_pool",
    "nodepool",
    "node_group",
    "nodegroup",
    "autoscaling_group",
    "scale_set",
    "instance_group_manager",
    "spotinst_",
];

/// Resources that can hold any object, and what shows that it is about nodes.
const OF_ANY_OBJECT: &[&str] =
    &["kubectl_manifest", "kubernetes_manifest", "kubernetes_labels", "azapi_resource", "azapi_update_resource"];
const NODE_KINDS: &[&str] = &["NodePool", "NodeClass", "MachineDeployment", "\"Node\"", "agentPools"];

/// The attributes of a cluster that reach its nodes.
const OF_CLUSTERS_NODES: &[&str] = &[
    "/node_version",
    "/node_locations",
    "/node_config",
    "/cluster_autoscaling",
    "/compute_config",
    "/node_provisioning_profile",
];

/// Why a file is not a plan that can be rehearsed. No message quotes the file, which may hold secrets.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each variant has its message")]
pub enum PlanError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("this is a binary plan; print it as JSON with: terraform show -json PLAN > plan.json")]
    Binary,
    #[error("this is the log of `terraform plan -json`, which holds no values; run: {HOW}")]
    Log,
    #[error("this is a state, and not a plan; run: {HOW}")]
    State,
    #[error("planning failed, so this plan is incomplete; mend the error, and run: {HOW}")]
    Errored,
    #[error("this plan has a format other than version 1, which berth cannot read")]
    Version,
    #[error("line {0}: this is not a whole plan in JSON; run: {HOW}")]
    Invalid(usize),
    #[error("this is not a Terraform plan; run: {HOW}")]
    Other,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Plan {
    format_version: String,
    errored: bool,
    resource_changes: Option<Entries>,
    planned_values: Option<IgnoredAny>,
    deferred_changes: Vec<Deferred>,
    #[serde(alias = "lineage")]
    values: Option<IgnoredAny>,
    #[serde(rename = "@level")]
    log_level: Option<IgnoredAny>,
}

/// The resources that bear on nodes. The others are dropped one by one, as they are read.
#[derive(Default)]
struct Entries {
    understood: Vec<(String, Resource)>,
    unmodelled: Vec<Name>,
}

#[derive(Deserialize)]
struct Entry {
    address: Name,
    #[serde(default)]
    mode: String,
    #[serde(rename = "type")]
    kind: String,
    change: Box<RawValue>,
}

/// A change that is planned only in a later run.
#[derive(Deserialize)]
struct Deferred {
    resource_change: Entry,
}

#[derive(Deserialize)]
struct Actions {
    actions: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Change {
    before: Value,
    after: Value,
    after_unknown: Value,
    before_sensitive: Value,
    after_sensitive: Value,
    replace_paths: Vec<Vec<Value>>,
}

impl Change {
    /// A launch template is large, and a plan may have thousands. Of its user data, only a change matters.
    fn keep_what_bears_on_pods(&mut self) {
        let is_same = self.before["user_data"] == self.after["user_data"];
        for (side, is_changed) in [(&mut self.before, false), (&mut self.after, !is_same)] {
            if side.is_object() {
                *side = json!({"id": side["id"], "instance_type": side["instance_type"], "user_data": is_changed});
            }
        }
    }
}

impl<'de> Deserialize<'de> for Entries {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}

impl<'de> Visitor<'de> for Entries {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a list of resources")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some(entry) = entries.next_element()? {
            self.add(entry).map_err(de::Error::custom)?;
        }
        Ok(self)
    }
}

impl Entries {
    fn add(&mut self, Entry { address, mode, kind, change }: Entry) -> serde_json::Result<()> {
        let is_of_nodes = OF_NODES.contains(&kind.as_str())
            || NODE_WORDS.iter().any(|word| kind.contains(word))
            || (OF_ANY_OBJECT.contains(&kind.as_str()) && NODE_KINDS.iter().any(|word| change.get().contains(word)));
        if mode == "data" || !(is_of_nodes || UNDERSTOOD.contains(&kind.as_str())) {
            return Ok(());
        }
        let Actions { actions } = serde_json::from_str(change.get())?;
        let planned = match actions.iter().map(String::as_str).collect_vec()[..] {
            ["no-op" | "forget" | "read"] => Some(Planned::Nothing),
            ["create"] | ["create", "forget"] | ["forget", "create"] => Some(Planned::Create),
            ["update"] => Some(Planned::Update),
            ["delete"] => Some(Planned::Delete),
            ["delete", "create"] => Some(Planned::Replace(Order::DeleteFirst)),
            ["create", "delete"] => Some(Planned::Replace(Order::CreateFirst)),
            _ => None,
        };

        match planned {
            Some(planned) if UNDERSTOOD.contains(&kind.as_str()) => {
                let mut change: Change = serde_json::from_str(change.get())?;
                if kind == LAUNCH_TEMPLATE {
                    change.keep_what_bears_on_pods();
                }
                // A longer path goes on into the attribute's parts, or a map's keys.
                let causes = change.replace_paths.iter().map(|path| {
                    let depth = if path.first().is_some_and(|first| first == "node_config") { 2 } else { 1 };
                    Name::from(path.iter().filter_map(Value::as_str).take(depth).join("."))
                });
                let resource = Resource {
                    address,
                    planned,
                    replaced_for: causes.unique().collect(),
                    before: change.before,
                    after: change.after,
                    unknown: change.after_unknown,
                    secret: [change.before_sensitive, change.after_sensitive],
                };
                self.understood.push((kind, resource));
            }
            Some(Planned::Nothing) => {}
            _ => self.unmodelled.push(address),
        }
        Ok(())
    }
}

/// Reads a plan of any size. Only one resource that does not bear on nodes is in memory at a time.
pub fn read_plan(source: impl Read) -> Result<Infrastructure, PlanError> {
    let mut source = BufReader::new(source);
    if source.fill_buf()?.starts_with(b"PK") {
        return Err(PlanError::Binary);
    }

    let mut documents = serde_json::Deserializer::from_reader(encoding::open(source)?).into_iter::<Plan>();
    let plan = documents.next().ok_or(PlanError::Other)?.map_err(|error| PlanError::Invalid(error.line()))?;
    match plan {
        Plan { log_level: Some(_), .. } => Err(PlanError::Log),
        Plan { values: Some(_), .. } => Err(PlanError::State),
        Plan { resource_changes: None, planned_values: None, .. } => Err(PlanError::Other),
        Plan { errored: true, .. } => Err(PlanError::Errored),
        _ if !plan.format_version.starts_with("1.") => Err(PlanError::Version),
        // The plans of several modules, one after the other, would be judged by the first alone.
        _ if documents.next().is_some() => Err(PlanError::Other),
        _ => {
            let (mut entries, mut deferred) = (plan.resource_changes.unwrap_or_default(), Entries::default());
            plan.deferred_changes
                .into_iter()
                .try_for_each(|later| deferred.add(later.resource_change))
                .map_err(|_| PlanError::Other)?;
            entries.unmodelled.extend(
                deferred.understood.into_iter().map(|(_, resource)| resource.address).chain(deferred.unmodelled),
            );
            Ok(infrastructure(entries))
        }
    }
}

fn infrastructure(Entries { understood, mut unmodelled }: Entries) -> Infrastructure {
    let templates = understood
        .iter()
        .filter(|(kind, _)| kind == LAUNCH_TEMPLATE)
        .map(|(_, template)| template.clone())
        .collect_vec();
    let (mut groups, mut inline) = (Vec::new(), Vec::new());
    for (kind, resource) in &understood {
        let is_cluster = [EKS_CLUSTER, GKE_CLUSTER, AKS_CLUSTER].contains(&kind.as_str());
        if is_cluster
            && resource.planned == Planned::Update
            && OF_CLUSTERS_NODES.iter().any(|pointer| resource.changes(pointer))
        {
            unmodelled.push(resource.address.clone());
        }
        match (kind.as_str(), resource.planned) {
            (EKS_GROUP, _) => groups.push(eks::group(resource, &templates)),
            (GKE_POOL, _) => groups.push(gke::pool(resource)),
            (AKS_POOL, _) => groups.push(aks::pool(resource)),
            (EKS_CLUSTER | GKE_CLUSTER | AKS_CLUSTER, Planned::Delete | Planned::Replace(_)) => {
                unmodelled.push(resource.address.clone());
            }
            (GKE_CLUSTER, Planned::Update | Planned::Nothing) => inline.extend(gke::inline_pools(resource)),
            (AKS_CLUSTER, Planned::Update | Planned::Nothing) => groups.push(aks::default_pool(resource)),
            _ => {}
        }
    }

    // A GKE cluster also lists the pools that have resources of their own.
    let name = |group: &GroupChange| (group.cluster.clone(), group.before.as_ref().map(|spec| spec.name.clone()));
    inline.retain(|pool| !groups.iter().any(|own| name(own) == name(pool)));
    groups.extend(inline);
    groups.iter_mut().for_each(refuse_duplicate);
    Infrastructure { groups, unmodelled, deletes_last: false }
}

pub(super) fn refuse_duplicate(group: &mut GroupChange) {
    let names = group.before.as_ref().zip(group.after.as_ref()).map(|(before, after)| (&before.name, &after.name));
    let keeps_name = names.is_some_and(|(before, after)| before == after && matches!(after, GroupName::Fixed(_)));
    if keeps_name && group.action == GroupAction::Replace(Order::CreateFirst) {
        group.refusal = Some(ApplyRefusal::DuplicateName);
    }
}
