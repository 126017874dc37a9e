//! Who has set a template's placement fields, from `last-applied-configuration` and `managedFields`.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::items;
use crate::api::{ObjectMeta, PodSpec, annotation};
use crate::{Field, decode_json};

/// A field of a pod spec that decides where the pod can go.
pub struct PlacementField {
    /// What it is, in words that are the same in every copy of the spec.
    pub name: String,
    /// Where it is in this copy.
    pub field: Field,
    /// Where it is in a manager's `fieldsV1`.
    owned_as: Field,
}

/// What a stored workload records about its placement fields.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FieldHistory {
    /// Whether client-side apply has recorded a file.
    pub has_last_applied: bool,
    /// Whether that file has `replicas`, so that applying one without resets the count.
    pub has_applied_replicas: bool,
    /// The managers that apply its containers on the server side.
    pub appliers: Vec<String>,
    /// Each field that it, or that file, has.
    pub fields: Vec<FieldRecord>,
}

/// What is recorded about one field.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct FieldRecord {
    /// As [`PlacementField::name`].
    pub name: String,
    /// Whether the stored object has it.
    pub is_stored: bool,
    /// Whether the file that was last applied has it.
    pub was_applied: bool,
    /// Who owns it.
    pub managers: Vec<Manager>,
}

/// An owner of a field.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Manager {
    /// Its name, such as `kubectl-create`.
    pub name: String,
    /// Whether it uses server-side apply, and so sets the field again each time.
    pub applies: bool,
}

impl PlacementField {
    /// Those that a spec has.
    pub fn all_of(spec: &PodSpec) -> Vec<Self> {
        let affinity = &spec.affinity;
        let whole = [
            ("nodeName", !spec.node_name.is_empty()),
            ("hostNetwork", spec.host_network),
            ("tolerations", !spec.tolerations.is_empty()),
            ("topologySpreadConstraints", !spec.topology_spread_constraints.is_empty()),
            ("affinity.nodeAffinity", affinity.node_affinity.required.is_some()),
            ("affinity.podAffinity", !affinity.pod_affinity.required.is_empty()),
            ("affinity.podAntiAffinity", !affinity.pod_anti_affinity.required.is_empty()),
        ];
        let whole = whole.into_iter().filter(|(_, is_set)| *is_set).map(|(name, _)| Self {
            name: name.into(),
            field: Field::new(name),
            owned_as: Field::new(&format!("f:{}", name.replace('.', ".f:"))),
        });
        // Server-side apply takes a nodeSelector as one value.
        let selectors = spec.node_selector.keys().map(|key| Self {
            name: format!("nodeSelector {key}"),
            field: Field::new("nodeSelector").key(key),
            owned_as: Field::new("f:nodeSelector"),
        });
        // Under hostNetwork, older API servers copy each port into the template as a host port.
        let containers = if spec.host_network { vec![] } else { spec.containers_with_fields().collect() };
        let ports = containers.into_iter().flat_map(|(field, container)| {
            let list = if field.overlaps(&Field::new("containers")) { "f:containers" } else { "f:initContainers" };
            let owned = Field::new(list).key(&format!(r#"k:{{"name":"{}"}}"#, container.name)).at("f:ports");
            container.ports.iter().enumerate().filter(|(_, port)| port.host_port > 0).map(move |(index, port)| {
                let (number, protocol) = (port.container_port, port.protocol);
                let key = format!(r#"k:{{"containerPort":{number},"protocol":"{protocol}"}}"#);
                Self {
                    name: format!("hostPort on port {number}/{protocol} of container {}", container.name),
                    field: field.at("ports").item(index).at("hostPort"),
                    owned_as: owned.key(&key).at("f:hostPort"),
                }
            })
        });
        ports.chain(selectors).chain(whole).collect()
    }
}

impl FieldRecord {
    /// Whether it is a container's host port.
    pub fn is_host_port(&self) -> bool {
        self.name.starts_with("hostPort")
    }
}

impl FieldHistory {
    /// The history of a workload, if it has one.
    pub fn of(metadata: &ObjectMeta) -> Option<Self> {
        super::load(metadata, annotation::FIELD_HISTORY)
    }

    pub(super) fn digest(whole: &Value, spec: &PodSpec, spec_field: &Field) -> Option<Self> {
        let file = Field::annotation(annotation::LAST_APPLIED).get(whole).and_then(Value::as_str);
        let file: Value = file.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();
        let last_applied =
            spec_field.get(&file).and_then(|spec| decode_json::<PodSpec>(spec.to_string().as_bytes()).ok());
        let last_applied = last_applied.map(|spec| PlacementField::all_of(&spec));
        let (stored, applied) = (PlacementField::all_of(spec), last_applied.as_deref().unwrap_or_default());
        let owned_spec = Field::new(&format!("fieldsV1.f:{}", spec_field.to_string().replace('.', ".f:")));
        let owners = |field: &Field| {
            let field = owned_spec.join(field);
            let entries = items(&whole["metadata"]["managedFields"]).filter(move |entry| field.get(entry).is_some());
            entries.map(|entry| Manager {
                name: entry["manager"].as_str().unwrap_or_default().into(),
                applies: entry["operation"] == "Apply",
            })
        };
        let fields = stored.iter().chain(applied).unique_by(|field| &field.name).map(|field| FieldRecord {
            name: field.name.clone(),
            is_stored: stored.iter().any(|other| other.name == field.name),
            was_applied: applied.iter().any(|other| other.name == field.name),
            managers: owners(&field.owned_as).collect(),
        });
        let appliers = owners(&Field::new("f:containers")).filter(|owner| owner.applies).map(|owner| owner.name);
        Some(Self {
            has_last_applied: last_applied.is_some(),
            has_applied_replicas: file["spec"]["replicas"].is_number(),
            appliers: appliers.collect(),
            fields: fields.collect(),
        })
        .filter(|history| history.has_applied_replicas || !history.fields.is_empty())
    }
}
