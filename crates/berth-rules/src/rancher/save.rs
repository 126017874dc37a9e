//! What a save through Rancher's v3 API does to a template's ports.

use berth_model::Field;
use berth_model::api::{ContainerPort, PodSpec, Protocol};
use indexmap::IndexMap;

use super::{Entries, Entry};

/// The ways in which Rancher has read the annotation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Generation {
    /// Up to 2.3.2: a container's entries replace all of its ports.
    Replacing,
    /// From 2.3.3: an entry replaces the ports of its name.
    ByName,
}

/// One difference that a save makes.
pub struct Drift {
    /// As a clause in the future tense.
    pub effect: String,
    /// The template's port, or its container, within the pod spec.
    pub field: Field,
    /// The same for a baseline, in a form that no rewording changes.
    pub subject: String,
    pub is_about_host_port: bool,
    pub generations: Vec<Generation>,
}

impl Entry {
    pub(super) fn protocol(&self) -> Protocol {
        serde_json::from_value(self.text("protocol").into()).unwrap_or_default()
    }

    pub(super) fn to_port(&self, generation: Generation) -> ContainerPort {
        let host_port = match (self.is_host_port(), generation) {
            (true, Generation::Replacing) => self.number("sourcePort").or(self.number("hostPort")),
            (true, Generation::ByName) => self.number("sourcePort"),
            (false, Generation::Replacing) => None,
            (false, Generation::ByName) => self.number("hostPort"),
        };
        ContainerPort {
            name: self.text("name").into(),
            container_port: self.number("containerPort").unwrap_or_default(),
            host_port: host_port.unwrap_or_default(),
            host_ip: self.text("hostIp").into(),
            protocol: self.protocol(),
        }
    }
}

/// Every difference that a save would make. Names do not count, since Rancher makes them up as it likes.
pub fn drift(spec: &PodSpec, entries: &Entries) -> Vec<Drift> {
    let mut found: IndexMap<String, Drift> = IndexMap::new();
    for ((field, container), entries) in spec.containers_with_fields().zip(entries) {
        for generation in [Generation::ByName, Generation::Replacing] {
            for (position, before, after) in pairs(&container.ports, entries, generation) {
                let effective = |mut port: ContainerPort| {
                    if spec.host_network && port.host_port == 0 {
                        port.host_port = port.container_port;
                    }
                    port
                };
                let (before, after) = (before.cloned().map(effective), after.map(effective));
                let Some(effect) = describe(before.as_ref(), after.as_ref(), &container.name) else { continue };
                let subject = format!("{}: {} > {}", container.name, token(before.as_ref()), token(after.as_ref()));
                let new = || Drift {
                    effect,
                    subject: subject.clone(),
                    field: position.map_or(field.at("name"), |position| field.at("ports").item(position)),
                    is_about_host_port: before.iter().chain(&after).any(|port| port.host_port > 0),
                    generations: vec![],
                };
                found.entry(subject.clone()).or_insert_with(new).generations.push(generation);
            }
        }
    }
    found.into_values().collect()
}

type Pair<'a> = (Option<usize>, Option<&'a ContainerPort>, Option<ContainerPort>);

/// Each port's position, and what it is before and after a save.
fn pairs<'a>(ports: &'a [ContainerPort], entries: &[Entry], generation: Generation) -> Vec<Pair<'a>> {
    let mut saved: Vec<_> = entries.iter().map(|entry| entry.to_port(generation)).collect();
    let mut pairs = Vec::new();
    for (position, port) in ports.iter().enumerate() {
        let after = if generation == Generation::ByName {
            saved.iter().rfind(|entry| entry.name == port.name).or(Some(port)).cloned()
        } else {
            let is_same =
                |entry: &ContainerPort| (entry.container_port, entry.protocol) == (port.container_port, port.protocol);
            let twin = saved.iter().position(|entry| is_same(entry) && entry.host_port == port.host_port);
            let namesake = || saved.iter().position(|entry| !port.name.is_empty() && entry.name == port.name);
            twin.or_else(|| saved.iter().position(is_same)).or_else(namesake).map(|found| saved.remove(found))
        };
        pairs.push((Some(position), Some(port), after));
    }
    if generation == Generation::Replacing {
        pairs.extend(saved.into_iter().map(|port| (None, None, Some(port))));
    }
    pairs
}

fn token(port: Option<&ContainerPort>) -> String {
    let Some(port) = port else { return "none".into() };
    let address = if port.is_on_all_addresses() { "" } else { &port.host_ip };
    format!("{address}:{}:{}/{}", port.host_port, port.container_port, port.protocol)
}

fn describe(before: Option<&ContainerPort>, after: Option<&ContainerPort>, container: &str) -> Option<String> {
    let number = |port: &ContainerPort| format!("{}/{}", port.container_port, port.protocol);
    let host = |port: &ContainerPort| match port.host_port {
        0 => None,
        number if port.is_on_all_addresses() => Some(format!("host port {number}")),
        number => Some(format!("host port {number} of {}", port.host_ip)),
    };
    let whole =
        |port| format!("port {}{}", number(port), host(port).map(|host| format!(" with {host}")).unwrap_or_default());
    Some(match (before, after) {
        (None, after) => format!("{} will return to container {container}", whole(after?)),
        (Some(before), None) => format!("{} will vanish from container {container}", whole(before)),
        (Some(before), Some(after)) if number(before) != number(after) => {
            format!("{} of container {container} will become {}", whole(before), whole(after))
        }
        (Some(before), Some(after)) => {
            let port = format!("port {} of container {container}", number(before));
            match (host(before), host(after)) {
                (None, after) => format!("{} will return to {port}", after?),
                (Some(before), None) => format!("{before} will vanish from {port}"),
                (Some(before), Some(after)) if before == after => return None,
                (Some(before), Some(after)) => format!("{before} will become {after} on {port}"),
            }
        }
    })
}
