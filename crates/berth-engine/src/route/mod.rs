//! The one decision on which pods go to the pool for pods that declare no resources.
//!
//! The native admission policy restates it in CEL, and a test against the API server holds the two together.

mod patch;
mod settings;

use berth_model::{
    Name, ResourceList,
    api::{Container, NodeSelectorTerm, Operator, Pod, Resources},
};
use itertools::Itertools;
pub use patch::Layout;
pub use settings::*;

/// The annotation names this many containers at most.
const MAX_NAMED_CONTAINERS: usize = 20;

/// What routing makes of a new pod.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decision {
    /// It declares everything that is required.
    Declared,
    /// It lacks something, as [`Routing::missing`] words it, and goes to the pool.
    Route(String),
    /// It lacks something, and is left alone.
    Exempt(String, Exemption),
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

/// The required resources that one container does not declare.
pub struct Gaps<'a> {
    /// The container.
    pub container: &'a Name,
    /// Those without a request.
    pub requests: Vec<&'static str>,
    /// Those without a limit.
    pub limits: Vec<&'static str>,
}

impl Gaps<'_> {
    /// Each as its field, such as `limits.cpu`.
    pub fn fields(&self) -> impl Iterator<Item = String> {
        let sides = [("requests.", &self.requests), ("limits.", &self.limits)];
        sides.into_iter().flat_map(|(side, names)| names.iter().map(move |name| [side, name].concat()))
    }
}

impl Routing {
    /// Decides for a pod that is being created.
    pub fn decide(&self, pod: &Pod) -> Decision {
        match (self.missing(pod), self.exemption(pod)) {
            (None, _) => Decision::Declared,
            (Some(missing), None) => Decision::Route(missing),
            (Some(missing), Some(exemption)) => Decision::Exempt(missing, exemption),
        }
    }

    /// Each container that lacks something.
    pub fn gaps<'a>(&'a self, pod: &'a Pod) -> impl Iterator<Item = Gaps<'a>> {
        let lacking = |container: &Container, required: &[RequiredResource], side: fn(&Resources) -> &ResourceList| {
            let declares = |resources, name| side(resources).get(name).is_some_and(|amount| !amount.is_zero());
            let names = required.iter().map(|resource| resource.name());
            names.filter(|name| !declares(&container.resources, name) && !declares(&pod.spec.resources, name)).collect()
        };
        let all = pod.spec.all_containers().map(move |container| Gaps {
            container: &container.name,
            requests: lacking(container, &self.require.requests, |own| &own.requests),
            limits: lacking(container, &self.require.limits, |own| &own.limits),
        });
        all.filter(|gaps| !gaps.requests.is_empty() || !gaps.limits.is_empty())
    }

    /// The same in words: `app: requests.cpu, limits.cpu; proxy: limits.memory`.
    pub fn missing(&self, pod: &Pod) -> Option<String> {
        let named = self.gaps(pod).take(MAX_NAMED_CONTAINERS);
        let text = named.map(|gaps| format!("{}: {}", gaps.container, gaps.fields().format(", "))).join("; ");
        (!text.is_empty()).then_some(text)
    }

    fn exemption(&self, pod: &Pod) -> Option<Exemption> {
        Some(match () {
            () if self.exempt.namespaces.iter().any(|name| name == pod.namespace()) => Exemption::Namespace,
            () if self.exempt.selectors.iter().any(|selector| selector.matches(&pod.metadata.labels)) => {
                Exemption::Selector
            }
            () if pod.is_from_daemon_set() => Exemption::DaemonSet,
            () if pod.is_mirror() => Exemption::Mirror,
            () if !pod.node_name.is_empty() => Exemption::NodeName,
            () if self.is_ruled_out_by(pod) => Exemption::OtherPool,
            () => return None,
        })
    }

    fn is_ruled_out_by(&self, pod: &Pod) -> bool {
        let (key, value) = (&self.pool.label.key.0, Name::from(&self.pool.label.value.0));
        let excludes = |term: &&NodeSelectorTerm| {
            let on_label = term.match_expressions.iter().filter(|wanted| wanted.key == key);
            on_label
                .filter(|wanted| !matches!(wanted.operator, Operator::Gt | Operator::Lt))
                .any(|wanted| !wanted.accepts(Some(&value)))
        };
        let terms = pod.spec.affinity.node_affinity.required.iter().flat_map(|required| &required.node_selector_terms);
        let terms = terms.filter(|term| !term.is_empty()).collect_vec();
        pod.spec.node_selector.get(key).is_some_and(|own| *own != value)
            || (!terms.is_empty() && terms.iter().all(excludes))
    }

    /// What the pod's author should be told, if anything.
    pub fn warning(&self, decision: &Decision) -> Option<String> {
        let pool = self.pool.requirement();
        Some(match (decision, self.mode) {
            (Decision::Route(missing), Mode::Enforce) => {
                format!("sent to the node pool {pool} for lack of resources ({missing})")
            }
            (Decision::Route(missing), Mode::Prefer) => {
                format!("steered to the node pool {pool} for lack of resources ({missing})")
            }
            (Decision::Route(missing), Mode::Audit) => {
                format!("would be sent to the node pool {pool} for lack of resources ({missing})")
            }
            (Decision::Exempt(missing, Exemption::OtherPool), _) => {
                format!(
                    "not sent to the node pool {pool}, which its own selector rules out, but it lacks resources ({missing})"
                )
            }
            _ => return None,
        })
    }
}

impl Exemption {
    /// The reason as a clause.
    pub fn describe(&self) -> &'static str {
        match self {
            Self::Namespace => "its namespace is exempt",
            Self::Selector => "its labels are exempt",
            Self::DaemonSet => "it is a DaemonSet",
            Self::Mirror => "it is a static pod",
            Self::NodeName => "it names its node",
            Self::OtherPool => "its own selector rules the pool out",
        }
    }
}
