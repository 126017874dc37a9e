//! From the names on the command line to objects.

use berth_engine::scope::Scope;
use berth_model::api::Pod;
use berth_model::{Cluster, Coverage, Kind, Name, Object};
use itertools::Itertools;

use crate::words::{near, suggestion};

/// A name that leads to nothing that has pods.
#[derive(Debug, thiserror::Error)]
pub enum TargetError {
    /// There is no such object.
    #[error("no {kind} named {name}{}{}", namespace.as_ref().map(|name| format!(" in namespace {name}")).unwrap_or_default(), suggestion(similar))]
    NotFound {
        /// The kind that was looked for.
        kind: Kind,
        /// The name.
        name: Name,
        /// Where it was looked for, unless everywhere.
        namespace: Option<Name>,
        /// What the user may have meant, as arguments.
        similar: Vec<String>,
    },
    /// Objects of the kind could not be listed.
    #[error("cannot look for {name}: the {} could not all be read", kind.plural())]
    Unreadable {
        /// The kind.
        kind: Kind,
        /// The name.
        name: Name,
    },
    /// The argument is not that of a pod or a workload.
    #[error("{0} is not a pod, a workload or a node; expected POD, NAMESPACE/POD or KIND/NAME, such as deploy/web")]
    NotAWorkload(String),
}

/// The pods and workloads that the arguments name, each once.
pub(super) fn resolve(cluster: &Cluster, arguments: &[String], scope: &Scope) -> Result<Vec<Object>, TargetError> {
    // kubectl's other spelling: `deploy web api`.
    let (kind, names) = match arguments.split_first().map(|(first, rest)| (Kind::from_argument(first), rest)) {
        Some((Some(kind), rest)) if is_target(kind) && !rest.is_empty() => (kind, rest),
        Some((Some(Kind::Node), _)) if !cluster.all::<Pod>().any(|pod| arguments.contains(&pod.name().to_string())) => {
            return Ok(cluster.objects_of(Kind::Node).cloned().collect());
        }
        _ => (Kind::Pod, arguments),
    };
    let found = names.iter().map(|name| find(cluster, name, kind, scope));
    found.flatten_ok().process_results(|objects| objects.unique_by(Object::reference).collect())
}

fn is_target(kind: Kind) -> bool {
    kind == Kind::Node || has_pods(kind)
}

fn has_pods(kind: Kind) -> bool {
    kind == Kind::Pod || kind.is_workload()
}

fn find(cluster: &Cluster, argument: &str, default_kind: Kind, scope: &Scope) -> Result<Vec<Object>, TargetError> {
    let unsupported = || TargetError::NotAWorkload(argument.into());
    // berth prints pods as namespace/name, and a namespace may well be called `jobs`.
    let is_pod = |namespace: &str, name: &str| cluster.object(Kind::Pod, &namespace.into(), &name.into()).is_some();
    let (kind, namespace, name) = match *argument.split('/').collect_vec() {
        [name] => (default_kind, scope.namespace.clone(), name),
        [first, name] => match Kind::from_argument(first) {
            Some(kind) if !is_pod(first, name) => (kind, scope.namespace.clone(), name),
            _ => (Kind::Pod, Some(first.into()), name),
        },
        [kind, namespace, name] => (Kind::from_argument(kind).ok_or_else(unsupported)?, Some(namespace.into()), name),
        _ => return Err(unsupported()),
    };
    if !is_target(kind) || name.is_empty() {
        return Err(unsupported());
    }
    let namespace = if kind.is_namespaced() { namespace } else { None };
    let in_namespace = |object: &Object| namespace.as_ref().is_none_or(|wanted| object.metadata().namespace == *wanted);
    let found = cluster.objects_of(kind).filter(|object| object.metadata().name == name && in_namespace(object));
    match found.cloned().collect_vec() {
        found if !found.is_empty() => Ok(found),
        _ if cluster.coverage(kind) == Coverage::Unreadable => Err(TargetError::Unreadable { kind, name: name.into() }),
        _ => Err(TargetError::NotFound {
            kind,
            name: name.into(),
            namespace,
            similar: if kind == Kind::Node { similar_nodes(cluster, name) } else { similar(cluster, name, scope) },
        }),
    }
}

/// Pods and top-level workloads with a near name, in any namespace, each as an argument that would find it.
fn similar(cluster: &Cluster, name: &str, scope: &Scope) -> Vec<String> {
    let is_candidate = |object: &&Object| {
        object.kind() == Kind::Pod || (has_pods(object.kind()) && object.metadata().controller().is_none())
    };
    let candidates = || cluster.objects().filter(is_candidate);
    let names = near(name, candidates().map(|object| object.metadata().name.as_str()));
    let as_argument = |object: &Object| {
        let (kind, metadata) = (object.kind(), object.metadata());
        match (kind, scope.includes_namespace(&metadata.namespace)) {
            (Kind::Pod, _) => metadata.qualified_name(),
            (_, true) => format!("{}/{}", kind.short_name(), metadata.name),
            (_, false) => format!("{}/{}", kind.short_name(), metadata.qualified_name()),
        }
    };
    let objects = names.iter().flat_map(|name| candidates().filter(move |object| object.metadata().name == *name));
    objects.map(as_argument).unique().take(3).collect()
}

fn similar_nodes(cluster: &Cluster, name: &str) -> Vec<String> {
    let names = cluster.objects_of(Kind::Node).map(|node| node.metadata().name.as_str());
    near(name, names).into_iter().map(|name| format!("node/{name}")).collect()
}
