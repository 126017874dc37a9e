//! The kinds of object that berth reads.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::kind_table::kind_table;

struct Description {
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
    /// The same for a custom kind, which is named only where the input shows that the cluster has it.
    AddOn,
}

macro_rules! declare_kinds {
    ($(
        $kind:ident $(($type:ident))? $(as $shared:ident)?,
        $api_version:literal, $plural:literal, $short_names:tt, $scope:ident, $need:ident;
    )*) => {
        /// A kind of object that bears on placement.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        #[allow(missing_docs, reason = "named as in the API")]
        pub enum Kind {
            #[default]
            $($kind),*
        }

        impl Kind {
            /// Every kind, in the order of a snapshot.
            pub const ALL: &[Self] = &[$(Self::$kind),*];

            /// The kinds that make pods from a template.
            pub const WORKLOADS: &[Self] = &[$($(workload_kind!($kind as $shared),)?)*];

            fn named(name: &str) -> Option<Self> {
                match name {
                    $(stringify!($kind) => Some(Self::$kind),)*
                    _ => None,
                }
            }

            const fn description(self) -> Description {
                match self {
                    $(Self::$kind => Description {
                        name: stringify!($kind),
                        api_version: $api_version,
                        plural: $plural,
                        short_names: &$short_names,
                        scope: Scope::$scope,
                        need: Need::$need,
                    }),*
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

pub(crate) fn group_of(api_version: &str) -> &str {
    api_version.rsplit_once('/').map_or("", |(group, _)| group)
}

impl Kind {
    /// The kinds that answers cannot do without.
    pub fn required() -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied().filter(|kind| kind.need() == Need::Required)
    }

    /// The other built-in kinds.
    pub fn optional() -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied().filter(|kind| kind.need() == Need::Optional)
    }

    /// The kind of an object of any API version. The group counts, since Longhorn has a `Node` and Volcano a `Job`.
    pub fn of(api_version: &str, name: &str) -> Option<Self> {
        let kind = Self::named(name)?;
        if api_version == kind.api_version() {
            return Some(kind);
        }
        let group = group_of(api_version);
        if group == kind.group() || (group == "extensions" && Self::WORKLOADS.contains(&kind)) {
            Some(kind)
        } else {
            None
        }
    }

    /// The kind that kubectl would take a word for: `deploy`, `Deployment` or `deployments.apps`.
    pub fn from_argument(word: &str) -> Option<Self> {
        let word = word.to_lowercase();
        let (resource, group) = word.split_once('.').unwrap_or((&word, ""));
        Self::ALL.iter().copied().find(|kind| {
            let known = kind.description();
            let named = known.name.eq_ignore_ascii_case(resource)
                || known.plural == resource
                || known.short_names.contains(&resource);
            named && (group.is_empty() || group.trim_start_matches("v1.") == kind.group())
        })
    }

    /// The name in an object's `kind` field.
    pub const fn name(self) -> &'static str {
        self.description().name
    }

    /// The current API version.
    pub const fn api_version(self) -> &'static str {
        self.description().api_version
    }

    /// The API group, empty for the core group.
    pub fn group(self) -> &'static str {
        group_of(self.api_version())
    }

    /// The resource name in URLs and RBAC rules.
    pub const fn plural(self) -> &'static str {
        self.description().plural
    }

    /// The shortest name that kubectl accepts.
    pub fn short_name(self) -> String {
        self.description().short_names.first().map_or_else(|| self.name().to_lowercase(), ToString::to_string)
    }

    /// Whether objects of this kind live in a namespace.
    pub const fn is_namespaced(self) -> bool {
        matches!(self.description().scope, Scope::Namespaced)
    }

    /// Whether answers can do without it.
    pub const fn need(self) -> Need {
        self.description().need
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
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
        assert_eq!(Kind::of("apps.kruise.io/v1beta1", "StatefulSet"), None);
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
