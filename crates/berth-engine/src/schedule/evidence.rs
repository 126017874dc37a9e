//! What the cluster has said of its own troubles, as far as nothing has happened since.

use std::sync::Arc;

use berth_model::api::{Event, Message, Phase, Pod, Topic, Workload};
use berth_model::{Cluster, Kind, Name, ObjectRef, OwnerRef};
use itertools::Itertools;
use jiff::SignedDuration;
use rustc_hash::FxHashMap;

/// The time that a pod may take from its start until it listens.
const START_UP_SECONDS: i64 = 120;

/// The autoscalers repeat an Event within minutes, for as long as its cause lasts.
const RECENT: SignedDuration = SignedDuration::from_mins(30);

/// What controllers and kubelets have reported.
#[derive(Debug, Default)]
pub struct Evidence {
    /// The latest about each controller that cannot create a pod, and about each pod that does not start.
    messages: FxHashMap<ObjectRef, Message>,
    /// For each webhook, the second at which a connection to it was last refused.
    refused_connections: FxHashMap<Name, i64>,
    /// An autoscaler's last word on each object, if that is recent.
    scaling_events: FxHashMap<ObjectRef, Arc<Event>>,
}

impl Evidence {
    pub(super) fn new(cluster: &Cluster) -> Self {
        let events = cluster.all::<Event>().filter(|event| event.scaling().is_none());
        let events = events.filter_map(|event| Some((event.subject()?, event)));
        let latest = events.into_grouping_map().max_by_key(|_, event| event.time());
        let mut messages = FxHashMap::default();
        for (subject, event) in latest {
            if !event.message.is_empty() && is_current(cluster, &subject, event) {
                messages.insert(subject, event.message.clone());
            }
        }
        // A controller takes this condition away as soon as it has created a pod.
        for workload in cluster.workloads() {
            if let Some(failure) = workload.status.conditions.iter().find(|condition| condition.is_of_creation())
                && !failure.message.is_empty()
            {
                messages.insert(workload.reference(), failure.message.clone());
            }
        }
        let refused_connections = cluster.all::<Event>().filter_map(|event| match event.message.topic() {
            Topic::WebhookUnreachable(webhook) => Some((Name::from(webhook), event.time()?.as_second())),
            _ => None,
        });
        Self {
            messages,
            refused_connections: refused_connections.into_grouping_map().max().into_iter().collect(),
            scaling_events: scaling_events(cluster),
        }
    }

    /// What an autoscaler has lately said about the object.
    pub fn last_scaling_event(&self, subject: &ObjectRef) -> Option<&Arc<Event>> {
        self.scaling_events.get(subject)
    }

    /// The same for every object, also for those that are gone.
    pub fn last_scaling_events(&self) -> impl Iterator<Item = &Arc<Event>> {
        self.scaling_events.values()
    }

    /// Whether a workload's controller has reported that it cannot create something.
    pub fn has_report_of(&self, workload: &Workload) -> bool {
        self.messages.contains_key(&workload.reference())
    }

    /// Whether a connection to a webhook was refused long after one of its pods had started.
    pub fn was_refused_despite(&self, webhook: &str, pod: &Pod) -> bool {
        match (self.refused_connections.get(webhook), pod.start_time) {
            (Some(refused), Some(started)) => *refused > started.as_second() + START_UP_SECONDS,
            _ => false,
        }
    }

    /// Why a pod that has a node is not started there.
    pub fn about_start(&self, pod: &Pod) -> Option<&Message> {
        self.messages.get(&ObjectRef::new(Kind::Pod, &pod.metadata))
    }

    /// Why the last pod like this one was refused.
    pub fn about_creation(&self, cluster: &Cluster, pod: &Pod) -> Option<&Message> {
        if self.messages.is_empty() {
            return None;
        }
        let controller = OwnerRef::new(pod.namespace(), pod.metadata.controller()?).workload()?;
        // It is about another template.
        if cluster.workload(&controller).is_some_and(|workload| workload.is_edited() == Some(true)) {
            return None;
        }
        // A Deployment repeats the condition of any of its ReplicaSets, also of an old one.
        if controller.kind.has_replica_sets()
            && let Some(hash) = pod.revision()
        {
            let name = Name::from(format!("{}-{hash}", controller.name));
            let replica_set = ObjectRef { kind: Kind::ReplicaSet, name, ..controller.clone() };
            if cluster.workload(&replica_set).is_some() {
                return self.messages.get(&replica_set);
            }
        }
        self.messages.get(&controller)
    }
}

fn is_current(cluster: &Cluster, subject: &ObjectRef, event: &Event) -> bool {
    let Some(object) = cluster.object(subject.kind, &subject.namespace, &subject.name) else { return false };
    let uid = &event.involved_object.uid;
    // It is about an earlier object of that name.
    if !uid.is_empty() && *uid != object.metadata().uid {
        return false;
    }
    match cluster.workload(subject) {
        Some(workload) => event.reason == Event::FAILED_CREATE && is_still_short(cluster, workload, event),
        None => cluster.get_in::<Pod>(&subject.namespace, &subject.name).is_some_and(|pod| is_being_set_up(pod)),
    }
}

fn is_still_short(cluster: &Cluster, workload: &Workload, event: &Event) -> bool {
    if workload.kind == Kind::CronJob {
        let jobs = cluster.workloads_in(Kind::Job, &workload.metadata.namespace);
        let mut own = jobs.filter(|job| job.parent() == Some(workload.reference()));
        return own.all(|job| job.metadata.creation_timestamp <= event.time());
    }
    let is_owned = |pod: &Pod| {
        pod.metadata
            .controller()
            .is_some_and(|owner| owner.name == *workload.name() && owner.known_kind() == Some(workload.kind))
    };
    let pods = cluster.all_in::<Pod>(&workload.metadata.namespace).filter(|pod| is_owned(pod)).collect_vec();
    let has_created_since = pods.iter().any(|pod| pod.metadata.creation_timestamp > event.time());
    !has_created_since && pods.iter().filter(|pod| !pod.is_finished()).count() < workload.wanted_pods()
}

/// Any other waiting reason shows that its volumes and its network are there.
fn is_being_set_up(pod: &Pod) -> bool {
    let mut waiting = pod.status.containers().filter_map(|container| container.state.waiting.as_ref());
    pod.status.phase == Phase::Pending
        && waiting.all(|waiting| matches!(waiting.reason.as_str(), "ContainerCreating" | "PodInitializing"))
}

fn scaling_events(cluster: &Cluster) -> FxHashMap<ObjectRef, Arc<Event>> {
    let is_recent =
        |event: &Event| cluster.time().zip(event.time()).is_none_or(|(now, then)| now.duration_since(then) <= RECENT);
    let is_about_namesake = |subject: &ObjectRef, event: &Event| {
        let (object, uid) =
            (cluster.object(subject.kind, &subject.namespace, &subject.name), &event.involved_object.uid);
        subject.kind == Kind::Pod && !uid.is_empty() && object.is_some_and(|object| object.metadata().uid != *uid)
    };
    let events = cluster.all::<Event>().filter(|event| event.scaling().is_some() && is_recent(event));
    let events = events.filter_map(|event| Some((event.subject()?, event.clone())));
    let events = events.filter(|(subject, event)| !is_about_namesake(subject, event));
    events.into_grouping_map().max_by_key(|_, event| event.time()).into_iter().collect()
}
