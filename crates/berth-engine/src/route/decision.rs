//! Whether a new pod is routed, and why.

use std::fmt;

use berth_model::api::{Operator, Pod, Requirement};
use berth_model::{Name, ResourceList};
use itertools::Itertools;

use super::settings::{RequiredResource, Routing};

/// The annotation names this many containers at most.
const MAX_NAMED_CONTAINERS: usize = 20;

/// What routing makes of a new pod.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decision {
    /// It declares everything that is required.
    Declared,
    /// It lacks something, and goes to the pool.
    Route(Missing),
    /// It lacks something, and is left alone.
    Exempt(Missing, Exemption),
}

/// Why a pod that lacks resources is left alone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Exemption {
    /// Its namespace is exempt.
    Namespace,
    /// Its labels match an exempt selector.
    Selector,
    /// It must run on its node, which is mostly outside the pool.
    DaemonSet,
    /// It only mirrors a static pod.
    Mirror,
    /// It names its node, whose kubelet would refuse it.
    NodeName,
    /// Its own selector rules the pool out, so routing would leave it no node.
    OtherPool,
}

/// What a pod lacks. It displays as the value of its annotation: `app: requests.cpu, limits.cpu; proxy: limits.memory`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Missing(pub Vec<Gaps>);

/// The required resources that one container does not declare.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gaps {
    /// The container.
    pub container: Name,
    /// Those without a request.
    pub requests: Vec<&'static str>,
    /// Those without a limit.
    pub limits: Vec<&'static str>,
}

impl fmt::Display for Missing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, gaps) in self.0.iter().take(MAX_NAMED_CONTAINERS).enumerate() {
            let separator = if position == 0 { "" } else { "; " };
            write!(f, "{separator}{}: {}", gaps.container, gaps.fields().format(", "))?;
        }
        Ok(())
    }
}

impl Gaps {
    /// Each as its field, such as `limits.cpu`.
    pub fn fields(&self) -> impl Iterator<Item = String> {
        let sides = [("requests.", &self.requests), ("limits.", &self.limits)];
        sides.into_iter().flat_map(|(side, names)| names.iter().map(move |name| [side, name].concat()))
    }
}

impl Routing {
    /// Decides for a pod that is being created.
    pub fn decide(&self, pod: &Pod) -> Decision {
        let gaps = self.gaps(pod);
        if gaps.is_empty() {
            return Decision::Declared;
        }
        match self.exemption(pod) {
            Some(exemption) => Decision::Exempt(Missing(gaps), exemption),
            None => Decision::Route(Missing(gaps)),
        }
    }

    /// Each container that lacks something.
    fn gaps(&self, pod: &Pod) -> Vec<Gaps> {
        let whole = &pod.spec.resources;
        let all = pod.spec.all_containers().map(|container| Gaps {
            container: container.name.clone(),
            requests: undeclared(&self.require.requests, [&container.resources.requests, &whole.requests]),
            limits: undeclared(&self.require.limits, [&container.resources.limits, &whole.limits]),
        });
        all.filter(|gaps| !gaps.requests.is_empty() || !gaps.limits.is_empty()).collect()
    }

    pub(super) fn exemption(&self, pod: &Pod) -> Option<Exemption> {
        if self.exempt.namespaces.iter().any(|name| name == pod.namespace()) {
            Some(Exemption::Namespace)
        } else if self.exempt.selectors.iter().any(|selector| selector.matches(&pod.metadata.labels)) {
            Some(Exemption::Selector)
        } else if pod.is_from_daemon_set() {
            Some(Exemption::DaemonSet)
        } else if pod.is_mirror() {
            Some(Exemption::Mirror)
        } else if !pod.node_name.is_empty() {
            Some(Exemption::NodeName)
        } else if self.is_ruled_out_by(pod) {
            Some(Exemption::OtherPool)
        } else {
            None
        }
    }

    fn is_ruled_out_by(&self, pod: &Pod) -> bool {
        let (key, value) = (&self.pool.label.key.0, Name::from(&self.pool.label.value.0));
        if pod.spec.node_selector.get(key).is_some_and(|selected| *selected != value) {
            return true;
        }
        let Some(required) = &pod.spec.affinity.node_affinity.required else { return false };
        let excludes_pool = |requirement: &Requirement| {
            let is_numeric = matches!(requirement.operator, Operator::Gt | Operator::Lt);
            requirement.key == key && !is_numeric && !requirement.accepts(Some(&value))
        };
        let terms = required.node_selector_terms.iter().filter(|term| !term.is_empty()).collect_vec();
        !terms.is_empty() && terms.iter().all(|term| term.match_expressions.iter().any(excludes_pool))
    }
}

/// The required resources that neither list has above zero.
fn undeclared(required: &[RequiredResource], lists: [&ResourceList; 2]) -> Vec<&'static str> {
    let is_declared = |name| lists.iter().any(|list| list.get(name).is_some_and(|amount| !amount.is_zero()));
    required.iter().map(|resource| resource.name()).filter(|name| !is_declared(name)).collect()
}
