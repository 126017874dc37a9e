//! An object of any kind that berth reads, and how it is decoded.

use std::fmt;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use serde_path_to_error::Segment;

use crate::api::{self, ObjectMeta, Workload, label};
use crate::declared::DeclaredKind;
use crate::kind_table::kind_table;
use crate::{Field, Kind, Name, ObjectRef, PathStep, digest};

/// A type that stands for exactly one kind.
pub trait Resource: Sized + 'static {
    /// That kind.
    const KIND: Kind;

    /// The object as this type, if it is one.
    fn from_object(object: &Object) -> Option<&Arc<Self>>;
}

macro_rules! declare_objects {
    ($(
        $kind:ident $(($type:ident))? $(as $shared:ident)? $(named $name:literal)?,
        $api_version:literal, $plural:literal, $short_names:tt, $scope:ident, $need:ident;
    )*) => {
        declare_objects!(own: $($($kind($type))?)*; shared: $($($kind as $shared)?)*);
    };
    (own: $($kind:ident($type:ident))*; shared: $($workload:ident as Workload)*) => {
        /// A shared, immutable object.
        #[derive(Clone, Debug, PartialEq, Eq)]
        #[allow(missing_docs, reason = "named as in the API")]
        pub enum Object {
            $($kind(Arc<api::$type>),)*
            Workload(Arc<Workload>),
        }

        impl Object {
            /// The object's kind.
            pub fn kind(&self) -> Kind {
                match self {
                    $(Self::$kind(_) => Kind::$kind,)*
                    Self::Workload(workload) => workload.kind,
                }
            }

            /// The object's metadata.
            pub fn metadata(&self) -> &ObjectMeta {
                match self {
                    $(Self::$kind(object) => &object.metadata,)*
                    Self::Workload(workload) => &workload.metadata,
                }
            }

            /// The object's metadata, copying the object first if it is shared.
            pub fn metadata_mut(&mut self) -> &mut ObjectMeta {
                match self {
                    $(Self::$kind(object) => &mut Arc::make_mut(object).metadata,)*
                    Self::Workload(workload) => &mut Arc::make_mut(workload).metadata,
                }
            }

            fn parse(kind: Kind, json: &[u8]) -> Result<Self, DecodeError> {
                Ok(match kind {
                    $(Kind::$kind => Self::$kind(Arc::new(decode_json(json)?)),)*
                    $(Kind::$workload)|* => Self::Workload(Arc::new(decode_json(json)?)),
                    Kind::Declared(declared) => Self::Workload(Arc::new(decode_declared(declared, json)?)),
                })
            }
        }

        impl Serialize for Object {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                match self {
                    $(Self::$kind(object) => Typed::new(self.kind(), object).serialize(serializer),)*
                    Self::Workload(workload) => match workload.kind {
                        Kind::Declared(declared) => {
                            Typed::new(workload.kind, &workload.in_layout_of(declared)).serialize(serializer)
                        }
                        kind => Typed::new(kind, workload).serialize(serializer),
                    },
                }
            }
        }

        $(
            impl Resource for api::$type {
                const KIND: Kind = Kind::$kind;

                fn from_object(object: &Object) -> Option<&Arc<Self>> {
                    if let Object::$kind(object) = object { Some(object) } else { None }
                }
            }

            impl From<api::$type> for Object {
                fn from(object: api::$type) -> Self {
                    Self::$kind(Arc::new(object))
                }
            }
        )*
    };
}

kind_table!(declare_objects);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Typed<'a, T> {
    api_version: &'static str,
    kind: &'static str,
    #[serde(flatten)]
    object: &'a T,
}

impl<'a, T> Typed<'a, T> {
    fn new(kind: Kind, object: &'a T) -> Self {
        Self { api_version: kind.api_version(), kind: kind.name(), object }
    }
}

impl Object {
    /// Reads an object from JSON. Its namespace stays empty if the JSON has none.
    pub fn decode(kind: Kind, api_version: &str, json: &[u8]) -> Result<Self, DecodeError> {
        if kind.group() == api::DEVICE_GROUP && api::has_older_device_layout(kind, api_version) {
            let path = vec![PathStep::Key("apiVersion".into())];
            return Err(DecodeError { path, cause: format!("berth reads this kind only as {}", kind.api_version()) });
        }
        let mut object = Self::parse(kind, json)?;
        let metadata = object.metadata_mut();
        let prefix = std::mem::take(&mut metadata.generate_name);
        if metadata.name.is_empty() {
            metadata.name = prefix;
        }
        if metadata.name.is_empty() {
            let path = vec![PathStep::Key("metadata".into())];
            return Err(DecodeError { path, cause: "the object has no name".into() });
        }
        if !kind.is_namespaced() {
            metadata.namespace = Name::default();
        }
        if kind == Kind::Namespace {
            metadata.labels.insert(label::NAMESPACE_NAME, metadata.name.clone());
        }
        match &mut object {
            Self::Node(node) => {
                let node = Arc::make_mut(node);
                node.normalize();
                digest::attach_to_node(node, json);
            }
            Self::ServiceAccount(_) | Self::Service(_) | Self::Event(_) => object.metadata_mut().keep_identity(),
            Self::ConfigMap(config_map) => digest::reduce_config_map(Arc::make_mut(config_map), json),
            Self::NodeClaim(claim) => api::TimedCondition::normalize_all(&mut Arc::make_mut(claim).status.conditions),
            Self::MutatingWebhookConfiguration(configuration) => {
                api::Webhook::normalize_all(&mut Arc::make_mut(configuration).webhooks, api_version);
            }
            Self::ValidatingWebhookConfiguration(configuration) => {
                api::Webhook::normalize_all(&mut Arc::make_mut(configuration).webhooks, api_version);
            }
            Self::LonghornSetting(setting) => Arc::make_mut(setting).normalize(),
            Self::VirtualMachineInstance(machine) => Arc::make_mut(machine).normalize(),
            Self::PersistentVolumeClaim(claim) => Arc::make_mut(claim).normalize(),
            Self::PodDisruptionBudget(budget) => Arc::make_mut(budget).normalize(api_version),
            Self::Pod(pod) => digest::attach_to_pod(Arc::make_mut(pod), json),
            Self::Workload(workload) => {
                let workload = Arc::make_mut(workload);
                workload.normalize(kind);
                digest::attach_to_workload(workload, json);
            }
            _ => {}
        }
        Ok(object)
    }

    /// Whether it is the ConfigMap in which Cluster Autoscaler reports.
    pub fn is_autoscaler_status(&self) -> bool {
        matches!(self, Self::ConfigMap(config_map) if config_map.autoscaler_status.is_some())
    }

    /// The object's identity.
    pub fn reference(&self) -> ObjectRef {
        ObjectRef::new(self.kind(), self.metadata())
    }
}

/// Takes the template and the count from where the configuration says they are.
fn decode_declared(declared: DeclaredKind, json: &[u8]) -> Result<Workload, DecodeError> {
    let (whole, declaration): (Value, _) = (decode_json(json)?, declared.declaration());
    let template = Field::new(&declaration.template);
    if template.get(&whole).is_none() {
        return Err(DecodeError { path: template.0, cause: "the declared pod template is not there".into() });
    }
    let spec = json!({"template": template.get(&whole), "replicas": Field::new(&declaration.replicas).get(&whole)});
    decode_json(json!({"metadata": whole["metadata"], "spec": spec}).to_string().as_bytes())
}

/// Reads any type from JSON.
///
/// Most objects parse at once. The rest get a slower second try that, as the API server does, takes `null` for an
/// absent field and the last of two equal keys, and that can name the field at fault.
pub fn decode_json<T: DeserializeOwned>(json: &[u8]) -> Result<T, DecodeError> {
    if let Ok(Ok(object)) = str::from_utf8(json).map(serde_json::from_str) {
        return Ok(object);
    }
    let mut value: Value =
        serde_json::from_slice(json).map_err(|error| DecodeError { path: vec![], cause: error.to_string() })?;
    drop_nulls(&mut value);
    serde_path_to_error::deserialize(value).map_err(|error| {
        let steps = error.path().iter().filter_map(|segment| match segment {
            Segment::Seq { index } => Some(PathStep::Index(*index)),
            Segment::Map { key } => Some(PathStep::Key(key.clone())),
            Segment::Enum { .. } | Segment::Unknown => None,
        });
        // An enum's empty spelling is accepted, but is nothing to recommend.
        DecodeError { path: steps.collect(), cause: error.inner().to_string().replace("``, ", "") }
    })
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(entries) => {
            entries.retain(|_, value| !value.is_null());
            entries.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => {
            items.retain(|item| !item.is_null());
            items.iter_mut().for_each(drop_nulls);
        }
        _ => {}
    }
}

/// A field that cannot be read.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub struct DecodeError {
    /// Where the field is.
    pub path: Vec<PathStep>,
    /// What is wrong with it.
    pub cause: String,
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", Field(self.path.clone()), if self.path.is_empty() { "" } else { ": " }, self.cause)
    }
}
