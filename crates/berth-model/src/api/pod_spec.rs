//! What a pod or a template asks for.

use itertools::Itertools;

use super::{
    Affinity, Container, ContainerPort, Named, Operator, PodResourceClaim, Resources, SecurityContext,
    SpreadConstraint, Taint, Toleration, Volume, label, resource,
};
use crate::{Field, Labels, Name, Quantity, ResourceList};

/// The name of the scheduler that berth models.
pub const DEFAULT_SCHEDULER: &str = "default-scheduler";

/// GKE's scheduler that packs nodes. It has the default one's filters.
const PACKING_SCHEDULER: &str = "gke.io/optimize-utilization-scheduler";
const DEFAULT_GRACE_SECONDS: i64 = 30;

api_enums! {
    pub enum PreemptionPolicy { PreemptLowerPriority, Never }

    pub enum RestartPolicy {
        #[serde(rename = "")]
        Unset,
        Always,
        OnFailure,
        Never,
        #[serde(other)]
        Unknown,
    }
}

api_structs! {
    pub struct PodSpec {
        /// Set in templates only. A pod keeps its node in [`Pod::node_name`](super::Pod), so that replicas can
        /// share one spec.
        pub node_name: Name,
        pub containers: Vec<Container>,
        pub init_containers: Vec<Container>,
        pub resources: Resources,
        pub overhead: ResourceList,
        pub node_selector: Labels,
        pub affinity: Affinity,
        pub tolerations: Vec<Toleration>,
        pub topology_spread_constraints: Vec<SpreadConstraint>,
        pub volumes: Vec<Volume>,
        pub host_network: bool,
        pub priority: Option<i32>,
        pub priority_class_name: Name,
        pub preemption_policy: PreemptionPolicy,
        pub runtime_class_name: Name,
        pub scheduler_name: Name,
        pub scheduling_gates: Vec<Named>,
        pub resource_claims: Vec<PodResourceClaim>,
        pub termination_grace_period_seconds: Option<i64>,
        /// Kept only for the pods of custom controllers. The kind of any other controller tells it.
        pub restart_policy: RestartPolicy,
        pub active_deadline_seconds: Option<i64>,
        /// Empty for `default`.
        pub service_account_name: Name,
        /// The older spelling, which is moved to the newer on reading.
        pub service_account: Name,
        pub security_context: Option<Box<SecurityContext>>,
        #[serde(rename = "hostPID")]
        pub host_pid: bool,
        #[serde(rename = "hostIPC")]
        pub host_ipc: bool,
        pub host_users: Option<bool>,
        pub os: Named,
    }
}

impl PodSpec {
    /// Init containers, then the others.
    pub fn all_containers(&self) -> impl Iterator<Item = &Container> + Clone {
        self.init_containers.iter().chain(&self.containers)
    }

    pub fn all_containers_mut(&mut self) -> impl Iterator<Item = &mut Container> {
        self.init_containers.iter_mut().chain(&mut self.containers)
    }

    /// Ordinary containers, then init containers, each with its place in the spec.
    pub fn containers_with_fields(&self) -> impl Iterator<Item = (Field, &Container)> {
        [("containers", &self.containers), ("initContainers", &self.init_containers)].into_iter().flat_map(
            |(key, list)| {
                list.iter().enumerate().map(move |(index, container)| (Field::new(key).item(index), container))
            },
        )
    }

    /// If it can run only on nodes that it names: the field that says so, and their names or hostnames.
    pub fn named_nodes(&self) -> Option<(Field, Vec<&Name>)> {
        if !self.node_name.is_empty() {
            return Some((Field::new("nodeName"), vec![&self.node_name]));
        }
        if let Some(hostname) = self.node_selector.get(label::HOSTNAME) {
            return Some((Field::new("nodeSelector").key(label::HOSTNAME), vec![hostname]));
        }
        let terms = &self.affinity.node_affinity.required.as_ref()?.node_selector_terms;
        let lists = terms.iter().filter(|term| !term.is_empty()).map(|term| {
            let by_label = term.match_expressions.iter().filter(|wanted| wanted.key == label::HOSTNAME);
            by_label
                .chain(&term.match_fields)
                .find(|wanted| wanted.operator == Operator::In)
                .map(|wanted| &wanted.values)
        });
        let names: Vec<_> = lists.collect::<Option<Vec<_>>>()?.into_iter().flatten().unique().collect();
        if names.is_empty() { None } else { Some((Field::new("affinity.nodeAffinity"), names)) }
    }

    /// Sidecars, then ordinary containers: those that run for the pod's whole life.
    pub fn lasting_containers(&self) -> impl Iterator<Item = &Container> {
        self.init_containers.iter().filter(|container| container.is_sidecar()).chain(&self.containers)
    }

    /// The host ports that the pod holds. Those of ordinary init containers do not count.
    pub fn host_ports(&self) -> impl Iterator<Item = &ContainerPort> {
        self.lasting_containers().flat_map(|container| &container.ports).filter(|port| port.host_port > 0)
    }

    /// Whether its scheduler fills the fullest node first.
    pub fn is_packed(&self) -> bool {
        self.scheduler_name == PACKING_SCHEDULER
    }

    /// Whether its scheduler is one that berth does not model.
    pub fn has_foreign_scheduler(&self) -> bool {
        !self.scheduler_name.is_empty() && !self.is_packed()
    }

    /// How long the pod may take to end.
    pub fn grace_seconds(&self) -> u64 {
        u64::try_from(self.termination_grace_period_seconds.unwrap_or(DEFAULT_GRACE_SECONDS)).unwrap_or(1)
    }

    /// Whether it is a custom controller's task, such as a step of a workflow, and not one of its replicas.
    pub fn runs_to_completion(&self) -> bool {
        matches!(self.restart_policy, RestartPolicy::OnFailure | RestartPolicy::Never)
    }

    pub fn security(&self) -> &SecurityContext {
        SecurityContext::or_empty(self.security_context.as_deref())
    }

    /// The ConfigMaps without which it does not start.
    pub fn needed_config_maps(&self) -> impl Iterator<Item = &Name> {
        let mounted = self.volumes.iter().flat_map(Volume::config_maps);
        let all = mounted.chain(self.all_containers().flat_map(Container::config_maps));
        all.filter(|source| !source.optional && !source.name.is_empty()).map(|source| &source.name)
    }

    /// Whether its author has chosen nodes by a label.
    pub fn selects_by(&self, key: &str) -> bool {
        let terms = self.affinity.node_affinity.required.iter().flat_map(|required| &required.node_selector_terms);
        self.node_selector.contains(key)
            || terms.flat_map(|term| &term.match_expressions).any(|wanted| wanted.key == key)
    }

    pub fn tolerates(&self, taint: &Taint) -> bool {
        self.tolerations.iter().any(|toleration| toleration.tolerates(taint))
    }

    /// The containers' largest combined request for a resource, and the init container during which it occurs, if
    /// that is more than the running pod needs. `lasting` gives the request of a container or sidecar.
    pub fn peak_request(
        &self,
        resource: &str,
        lasting: impl Fn(&Container) -> Quantity,
    ) -> (Quantity, Option<&Container>) {
        self.peak(|container| container.request(resource), lasting)
    }

    /// The same for any amount. `passing` gives that of an init container which ends.
    pub(crate) fn peak(
        &self,
        passing: impl Fn(&Container) -> Quantity,
        lasting: impl Fn(&Container) -> Quantity,
    ) -> (Quantity, Option<&Container>) {
        let mut sidecars = Quantity::default();
        let mut peak = (Quantity::default(), None);
        for container in &self.init_containers {
            if container.is_sidecar() {
                sidecars = sidecars + lasting(container);
            } else if sidecars + passing(container) > peak.0 {
                peak = (sidecars + passing(container), Some(container));
            }
        }
        let running = sidecars + self.containers.iter().map(lasting).sum();
        if peak.0 > running { peak } else { (running, None) }
    }

    /// Spells the defaults one way, so that a manifest equals its stored copy.
    pub(crate) fn normalize(&mut self) {
        if self.scheduler_name == DEFAULT_SCHEDULER {
            self.scheduler_name = Name::default();
        }
        self.restart_policy = RestartPolicy::Unset;
        let older = std::mem::take(&mut self.service_account);
        if self.service_account_name.is_empty() {
            self.service_account_name = older;
        }
        if self.service_account_name == "default" {
            self.service_account_name = Name::default();
        }
        // A stored spec always has one, so a patch must add to it and never replace it.
        self.security_context.get_or_insert_default();
        self.all_containers_mut().for_each(Container::normalize);
        self.volumes.iter_mut().for_each(Volume::normalize);
        self.termination_grace_period_seconds.take_if(|seconds| *seconds == DEFAULT_GRACE_SECONDS);
    }

    /// The defaults that the API server gives a pod whenever it decodes one, and never gives a template.
    pub(crate) fn apply_pod_defaults(&mut self) {
        let host_network = self.host_network;
        for container in self.all_containers_mut() {
            container.resources.requests.fill_from(&container.resources.limits);
            for port in container.ports.iter_mut().filter(|port| host_network && port.host_port == 0) {
                port.host_port = port.container_port;
            }
        }
        if self.resources.limits.is_empty() {
            return;
        }
        let requested =
            |name: &&str| self.all_containers().any(|container| container.resources.requests.contains(name));
        let totals: ResourceList = [resource::CPU, resource::MEMORY]
            .into_iter()
            .filter(requested)
            .map(|name| (name.into(), self.peak_request(name, |container| container.request(name)).0))
            .collect();
        self.resources.requests.fill_from(&totals);
        self.resources.requests.fill_from(&self.resources.limits);
    }
}
