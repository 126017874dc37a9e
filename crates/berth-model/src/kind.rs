//! The kinds of object that berth reads.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::declared::DeclaredKind;
use crate::kind_table::kind_table;

struct Description {
    /// No other kind has the same.
    id: &'static str,
    name: &'static str,
    api_version: &'static str,
    plural: &'static str,
    short_names: &'static [&'static str],
    scope: Scope,
    need: Need,
}

enum Scope {
    Cluster,
    Namespaced,
}

/// What it means for an answer if a kind may not be listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// An answer that depends on the kind is in doubt.
    Required,
    /// The answer stands, and says that the kind was not checked, unless the input shows that it matters.
    Optional,
    /// The same for a kind that most clusters do not use. It is named only where the input shows that it matters.
    AddOn,
}

macro_rules! declare_kinds {
    ($($kind:ident $(($type:ident))? $(as $shared:ident)? $(named $name:literal)?, $api_version:literal, $plural:literal, $short_names:tt, $scope:ident, $need:ident;)*) => {
        /// A kind of object that bears on placement.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[allow(missing_docs, reason = "named as in the API")]
        pub enum Kind {
            #[default]
            $($kind,)*
            /// A workload that the configuration declares.
            Declared(DeclaredKind),
        }

        impl Kind {
            const TABLE: &[Self] = &[$(Self::$kind),*];
            const WORKLOADS: &[Self] = &[$($(workload_kind!($kind as $shared),)?)*];

            fn with_id(id: &str) -> Option<Self> {
                match id {
                    $(stringify!($kind) => Some(Self::$kind),)*
                    _ => None,
                }
            }

            fn description(self) -> Description {
                match self {
                    $(Self::$kind => Description {
                        id: stringify!($kind),
                        name: [$($name,)? stringify!($kind)][0],
                        api_version: $api_version,
                        plural: $plural,
                        short_names: &$short_names,
                        scope: Scope::$scope,
                        need: Need::$need,
                    },)*
                    Self::Declared(declared) => Description::of(declared),
                }
            }
        }
    };
}

macro_rules! workload_kind {
    ($kind:ident as Workload) => {
        Kind::$kind
    };
}

kind_table!(declare_kinds);

/// The group of an API version, empty for the core group.
pub fn group_of(api_version: &str) -> &str {
    api_version.rsplit_once('/').map_or("", |(group, _)| group)
}

impl Description {
    fn of(declared: DeclaredKind) -> Self {
        let declaration = declared.declaration();
        Self {
            id: &declaration.kind,
            name: &declaration.kind,
            api_version: &declaration.api_version,
            plural: &declaration.plural,
            short_names: &[],
            scope: Scope::Namespaced,
            need: Need::AddOn,
        }
    }
}

impl Kind {
    /// Every kind, in the order of a snapshot.
    pub fn all() -> impl Iterator<Item = Self> + Clone {
        Self::TABLE.iter().copied().chain(DeclaredKind::all().map(Self::Declared))
    }

    /// The kinds that make pods from a template.
    pub fn workloads() -> impl Iterator<Item = Self> {
        Self::WORKLOADS.iter().copied().chain(DeclaredKind::all().map(Self::Declared))
    }

    /// The kinds that answers cannot do without.
    pub fn required() -> impl Iterator<Item = Self> {
        Self::all().filter(|kind| kind.need() == Need::Required)
    }

    /// The other kinds that every cluster uses.
    pub fn optional() -> impl Iterator<Item = Self> {
        Self::all().filter(|kind| kind.need() == Need::Optional)
    }

    /// The kind of an object of any API version. The group counts, since Longhorn has a `Node` and Volcano a `Job`.
    pub fn of(api_version: &str, name: &str) -> Option<Self> {
        // Nearly every call is about a built-in kind, and is spared the search.
        if let Some(kind) = Self::with_id(name)
            && api_version == kind.api_version()
            && name == kind.name()
        {
            return Some(kind);
        }
        let group = group_of(api_version);
        let is_in_group = |kind: &Self| group == kind.group() || (group == "extensions" && kind.group() == "apps");
        Self::all().filter(|kind| kind.name() == name).find(is_in_group)
    }

    /// The kind that kubectl would take a word for: `deploy`, `Deployment` or `deployments.apps`.
    pub fn from_argument(word: &str) -> Option<Self> {
        let word = word.to_lowercase();
        let (resource, group) = word.split_once('.').unwrap_or((&word, ""));
        Self::all().find(|kind| {
            let known = kind.description();
            let named = [known.id, known.name].iter().any(|name| name.eq_ignore_ascii_case(resource))
                || known.plural == resource
                || known.short_names.contains(&resource);
            named && (group.is_empty() || group.trim_start_matches("v1.") == kind.group())
        })
    }

    /// Whether it makes pods from a template.
    pub fn is_workload(self) -> bool {
        self.is_declared() || Self::WORKLOADS.contains(&self)
    }

    /// Whether it is a workload that the configuration declares.
    pub fn is_declared(self) -> bool {
        matches!(self, Self::Declared(_))
    }

    /// For a custom workload, the built-in one whose controller its own is most like. Any other kind is itself.
    #[must_use]
    pub fn acts_as(self) -> Self {
        match self {
            Self::Rollout | Self::CloneSet | Self::Declared(_) => Self::Deployment,
            Self::AdvancedStatefulSet => Self::StatefulSet,
            Self::AdvancedDaemonSet => Self::DaemonSet,
            other => other,
        }
    }

    /// Whether its controller replaces the pods when the template changes.
    pub fn rolls(self) -> bool {
        matches!(self.acts_as(), Self::Deployment | Self::StatefulSet | Self::DaemonSet)
    }

    /// Whether it has a ReplicaSet for each version of its template.
    pub fn has_replica_sets(self) -> bool {
        matches!(self, Self::Deployment | Self::Rollout)
    }

    /// Whether its replicas are interchangeable, and are known to follow `spec.replicas` at once.
    pub fn can_surge(self) -> bool {
        self.acts_as() == Self::Deployment && !self.is_declared()
    }

    /// A name that no other kind has. It differs from [`Self::name`] only for a few custom kinds.
    pub fn id(self) -> &'static str {
        self.description().id
    }

    /// The name in an object's `kind` field.
    pub fn name(self) -> &'static str {
        self.description().name
    }

    /// The current API version.
    pub fn api_version(self) -> &'static str {
        self.description().api_version
    }

    /// The API group, empty for the core group.
    pub fn group(self) -> &'static str {
        group_of(self.api_version())
    }

    /// The resource name in URLs and RBAC rules.
    pub fn plural(self) -> &'static str {
        self.description().plural
    }

    /// The shortest name that kubectl is sure to take for it.
    pub fn short_name(self) -> String {
        match self.description().short_names.first() {
            Some(short) => short.to_string(),
            None if self.is_declared() => format!("{}.{}", self.name().to_lowercase(), self.group()),
            None => self.name().to_lowercase(),
        }
    }

    /// Whether objects of this kind live in a namespace.
    pub fn is_namespaced(self) -> bool {
        matches!(self.description().scope, Scope::Namespaced)
    }

    /// Whether answers can do without it.
    pub fn need(self) -> Need {
        self.description().need
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Serialize for Kind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.id())
    }
}

impl<'de> Deserialize<'de> for Kind {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let id = String::deserialize(deserializer)?;
        let unknown =
            || de::Error::custom(format!("berth does not read the kind {id}, and no configuration declares it"));
        Self::all().find(|kind| kind.id() == id).ok_or_else(unknown)
    }
}

impl JsonSchema for Kind {
    fn schema_name() -> Cow<'static, str> {
        "Kind".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        schemars::json_schema!({"description": "A kind of object, such as PodDisruptionBudget.", "type": "string"})
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn old_versions_count_and_other_groups_do_not() {
        assert_eq!(Kind::of("extensions/v1beta1", "DaemonSet"), Some(Kind::DaemonSet));
        assert_eq!(Kind::of("batch/v1beta1", "CronJob"), Some(Kind::CronJob));
        assert_eq!(Kind::of("longhorn.io/v1beta2", "Node"), None);
        assert_eq!(Kind::of("apps.kruise.io/v1beta1", "StatefulSet"), Some(Kind::AdvancedStatefulSet));
    }

    /// The role of release 0.1 can list 23 kinds, and must go on giving whole answers.
    #[test]
    fn no_later_kind_is_required() {
        assert_eq!(Kind::required().count(), 23);
    }

    #[test]
    fn arguments_are_read_as_in_kubectl() {
        for word in ["deploy", "Deployment", "deployments", "deployment.apps", "deployments.v1.apps"] {
            assert_eq!(Kind::from_argument(word), Some(Kind::Deployment), "{word}");
        }
        assert_eq!(Kind::from_argument("jobs.batch.volcano.sh"), None);
    }
}
