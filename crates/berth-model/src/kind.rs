//! The kinds of object that berth reads.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

struct Description {
    name: &'static str,
    api_version: &'static str,
    plural: &'static str,
    short_names: &'static [&'static str],
    namespaced: bool,
}

macro_rules! kinds {
    ($($kind:ident $api_version:literal $plural:literal $short_names:tt $namespaced:literal;)*) => {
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

            const fn description(self) -> Description {
                match self {
                    $(Self::$kind => Description {
                        name: stringify!($kind),
                        api_version: $api_version,
                        plural: $plural,
                        short_names: &$short_names,
                        namespaced: $namespaced,
                    }),*
                }
            }
        }
    };
}

kinds! {
    Namespace "v1" "namespaces" ["ns"] false;
    Node "v1" "nodes" ["no"] false;
    Pod "v1" "pods" ["po"] true;
    Deployment "apps/v1" "deployments" ["deploy"] true;
    ReplicaSet "apps/v1" "replicasets" ["rs"] true;
    StatefulSet "apps/v1" "statefulsets" ["sts"] true;
    DaemonSet "apps/v1" "daemonsets" ["ds"] true;
    ReplicationController "v1" "replicationcontrollers" ["rc"] true;
    Job "batch/v1" "jobs" [] true;
    CronJob "batch/v1" "cronjobs" ["cj"] true;
    PodDisruptionBudget "policy/v1" "poddisruptionbudgets" ["pdb"] true;
    HorizontalPodAutoscaler "autoscaling/v2" "horizontalpodautoscalers" ["hpa"] true;
    PersistentVolumeClaim "v1" "persistentvolumeclaims" ["pvc"] true;
    PersistentVolume "v1" "persistentvolumes" ["pv"] false;
    StorageClass "storage.k8s.io/v1" "storageclasses" ["sc"] false;
    CSINode "storage.k8s.io/v1" "csinodes" [] false;
    CSIDriver "storage.k8s.io/v1" "csidrivers" [] false;
    CSIStorageCapacity "storage.k8s.io/v1" "csistoragecapacities" [] true;
    VolumeAttachment "storage.k8s.io/v1" "volumeattachments" [] false;
    LimitRange "v1" "limitranges" ["limits"] true;
    ResourceQuota "v1" "resourcequotas" ["quota"] true;
    PriorityClass "scheduling.k8s.io/v1" "priorityclasses" ["pc"] false;
    RuntimeClass "node.k8s.io/v1" "runtimeclasses" [] false;
}

fn group_of(api_version: &str) -> &str {
    api_version.rsplit_once('/').map_or("", |(group, _)| group)
}

impl Kind {
    /// The kinds that make pods from a template.
    pub const WORKLOADS: &[Self] = &[
        Self::Deployment,
        Self::ReplicaSet,
        Self::StatefulSet,
        Self::DaemonSet,
        Self::ReplicationController,
        Self::Job,
        Self::CronJob,
    ];

    /// The kind of an object of any API version. The group counts, since Longhorn has a `Node` and Volcano a `Job`.
    pub fn of(api_version: &str, name: &str) -> Option<Self> {
        let kind = Self::ALL.iter().copied().find(|kind| kind.name() == name)?;
        let group = group_of(api_version);
        (group == kind.group() || (group == "extensions" && Self::WORKLOADS.contains(&kind))).then_some(kind)
    }

    /// The kind of this name, if the group is not its own and yet cannot be a custom one, which would have a dot.
    pub fn misplaced(api_version: &str, name: &str) -> Option<Self> {
        let kind = Self::ALL.iter().copied().find(|kind| kind.name() == name)?;
        (Self::of(api_version, name).is_none() && !group_of(api_version).contains('.')).then_some(kind)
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
        self.description().namespaced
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

    #[test]
    fn arguments_are_read_as_in_kubectl() {
        for word in ["deploy", "Deployment", "deployments", "deployment.apps", "deployments.v1.apps"] {
            assert_eq!(Kind::from_argument(word), Some(Kind::Deployment), "{word}");
        }
        assert_eq!(Kind::from_argument("jobs.batch.volcano.sh"), None);
    }
}
