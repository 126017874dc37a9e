//! The defects for which the API server refuses a manifest outright, so that it would have no effect.

use berth_model::api::{PodSpec, Side, Toleration, TolerationOperator, Workload, WorkloadSelector};
use berth_model::{Field, Kind, Name, Need, Object};
use itertools::Itertools;
use serde::Deserialize;

/// Why a manifest cannot be applied.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Defect {
    /// This list is missing, empty or in the wrong place.
    #[error("it has no {0}. If this file is a patch, list it in a kustomization and give berth the folder")]
    NoContainers(Field),
    /// This field is missing or empty.
    #[error("it has no {0}")]
    Missing(Field),
    /// Its name or its namespace has a character that is not allowed there.
    #[error("{1:?} is not a valid {0}; use lower-case letters, digits and `-`")]
    InvalidName(&'static str, Name),
    /// Two containers have this name.
    #[error("two of its containers are named {0}")]
    RepeatedName(Name),
    /// A request or a limit of this resource is below zero.
    #[error("its amount of {0} is negative")]
    Negative(Name),
    /// A toleration would match every key by its value.
    #[error("a toleration without a key needs `operator: Exists`")]
    TolerationWithoutKey,
    /// The workload would not own the pods that it makes.
    #[error("its selector does not match the labels of its pod template")]
    SelectorMismatch,
    /// The pods' restart policy must be this instead.
    #[error("the restartPolicy of its pods must be {0}")]
    RestartPolicy(&'static str),
}

/// The fields that the model leaves out, since they do not bear on placement.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Unmodelled {
    spec: Option<Box<Self>>,
    template: Option<Box<Self>>,
    job_template: Option<Box<Self>>,
    restart_policy: Option<Name>,
    schedule: Option<Name>,
}

impl Unmodelled {
    fn restart_policy(&self) -> Option<&Name> {
        match self.job_template.as_ref().or(self.template.as_ref()).or(self.spec.as_ref()) {
            Some(inner) => inner.restart_policy(),
            None => self.restart_policy.as_ref(),
        }
    }
}

/// A manifest's first defect, and the field that has it. `json` is what the object was decoded from.
pub(crate) fn defect_of(object: &Object, api_version: &str, json: &[u8]) -> Option<(Field, Defect)> {
    if object.metadata().is_stored() {
        return None;
    }
    if let Some(defect) = in_metadata(object) {
        return Some(defect);
    }
    match object {
        Object::Pod(pod) if pod.is_manifest() => in_pod_spec(&pod.spec, &Field::new("spec")),
        // A custom kind has rules of its own.
        Object::Workload(workload) if workload.kind.need() == Need::Required => {
            let template = match workload.kind {
                Kind::CronJob => Field::new("spec.jobTemplate.spec.template"),
                _ => Field::new("spec.template"),
            };
            let is_misplaced = template != workload.template_field();
            let spec = if is_misplaced { &PodSpec::default() } else { &workload.template().spec };
            in_pod_spec(spec, &template.at("spec"))
                .or_else(|| in_selector(workload, api_version))
                .or_else(|| in_unmodelled(workload.kind, &template, json))
        }
        _ => None,
    }
}

/// A budget in the namespace `Shop` would otherwise miss the pods in `shop`, and nothing would be found.
fn in_metadata(object: &Object) -> Option<(Field, Defect)> {
    let metadata = object.metadata();
    if object.kind().is_namespaced() && has_slip(&metadata.namespace) {
        return Some((Field::new("metadata.namespace"), Defect::InvalidName("namespace", metadata.namespace.clone())));
    }
    if matches!(object, Object::Pod(_) | Object::Workload(_)) && has_slip(&metadata.name.replace('.', "-")) {
        return Some((Field::new("metadata.name"), Defect::InvalidName("name", metadata.name.clone())));
    }
    None
}

/// Whether a DNS label has a wrong character, and is not a placeholder such as `${NAME}` or `RELEASE-NAME`.
fn has_slip(label: &str) -> bool {
    let has_capitals = label.bytes().tuple_windows().any(|(a, b)| a.is_ascii_uppercase() && b.is_ascii_uppercase());
    let is_placeholder = has_capitals || label.contains(['$', '{', '}', '<', '>', '%', '@']);
    !is_placeholder && label.chars().any(|c| !matches!(c, 'a'..='z' | '0'..='9' | '-'))
}

fn missing(field: Field) -> (Field, Defect) {
    (field.clone(), Defect::Missing(field))
}

fn in_pod_spec(spec: &PodSpec, field: &Field) -> Option<(Field, Defect)> {
    if spec.containers.is_empty() {
        return Some((field.clone(), Defect::NoContainers(field.at("containers"))));
    }
    for (key, containers) in [("containers", &spec.containers), ("initContainers", &spec.init_containers)] {
        for (index, container) in containers.iter().enumerate() {
            if container.name.is_empty() {
                return Some(missing(field.at(key).item(index).at("name")));
            }
            if container.image.is_empty() {
                return Some(missing(field.at(key).item(index).at("image")));
            }
            for side in [Side::Requests, Side::Limits] {
                if let Some((name, _)) = container.resources.of(side).iter().find(|(_, amount)| amount.milli() < 0) {
                    let field = field.at(key).item(index).at("resources").at(side.key()).key(name);
                    return Some((field, Defect::Negative(name.clone())));
                }
            }
        }
    }
    let lacks_key = |one: &Toleration| one.key.is_empty() && one.operator != TolerationOperator::Exists;
    if let Some(index) = spec.tolerations.iter().position(lacks_key) {
        return Some((field.at("tolerations").item(index), Defect::TolerationWithoutKey));
    }
    let name = spec.all_containers().map(|container| &container.name).duplicates().next()?;
    Some((field.at("containers"), Defect::RepeatedName(name.clone())))
}

fn in_selector(workload: &Workload, api_version: &str) -> Option<(Field, Defect)> {
    let field = Field::new("spec.selector");
    let labels = &workload.template().metadata.labels;
    let (is_empty, matches) = match &workload.spec.selector {
        Some(WorkloadSelector::Selector(selector)) => (selector.is_empty(), selector.matches(labels)),
        Some(WorkloadSelector::Map(wanted)) => {
            (wanted.is_empty(), wanted.iter().all(|(key, value)| labels.get(key) == Some(value)))
        }
        None => (true, true),
    };
    // Jobs, ReplicationControllers and older versions get a selector if they have none.
    if api_version == "apps/v1" {
        if is_empty {
            return Some(missing(field));
        }
        if matches!(workload.spec.selector, Some(WorkloadSelector::Map(_))) {
            return Some(missing(field.at("matchLabels")));
        }
    }
    if matches || matches!(workload.kind, Kind::Job | Kind::CronJob) {
        return None;
    }
    Some((field, Defect::SelectorMismatch))
}

fn in_unmodelled(kind: Kind, template: &Field, json: &[u8]) -> Option<(Field, Defect)> {
    let object: Unmodelled = serde_json::from_slice(json).ok()?;
    if kind == Kind::CronJob && object.spec.as_ref()?.schedule.is_none() {
        return Some(missing(Field::new("spec.schedule")));
    }
    let restarts_always = object.restart_policy().is_none_or(|policy| policy.is_empty() || policy == "Always");
    let wanted = match (kind, restarts_always) {
        (Kind::Job | Kind::CronJob, true) => "Never or OnFailure",
        (Kind::Job | Kind::CronJob, false) | (_, true) => return None,
        (_, false) => "Always",
    };
    Some((template.at("spec").at("restartPolicy"), Defect::RestartPolicy(wanted)))
}
