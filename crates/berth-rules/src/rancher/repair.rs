//! Brings the annotation into line with the template, without taking any Service down.

use berth_model::Kind;
use berth_model::api::{ContainerPort, Protocol, Workload};
use serde_json::Value;

use super::{Entries, Entry};

/// The entries that a save would turn into the template's own ports.
///
/// Rancher deletes a Service as soon as no entry asks for it, so an entry that makes one is never dropped.
pub fn repaired(workload: &Workload, entries: &Entries) -> Entries {
    let spec = &workload.template().spec;
    let makes_services = !matches!(workload.kind, Kind::Job | Kind::CronJob);
    let cluster_ips: Vec<_> = entries.iter().flatten().filter(|entry| entry.text("kind") == "ClusterIP").collect();
    let service = cluster_ips.iter().map(|entry| entry.text("dnsName")).find(|name| !name.is_empty());
    let served = cluster_ips.iter().map(|entry| (entry.service_port(), entry.protocol())).collect();
    let port_count = spec.all_containers().map(|container| container.ports.len()).sum::<usize>();
    let mut repair = Repair {
        workload: workload.name(),
        service: service.unwrap_or(workload.name()),
        served,
        makes_services,
        port_count,
        has_entries: !cluster_ips.is_empty(),
        frees_all_unserved: false,
    };

    let mut unclaimed = entries.clone();
    let containers: Vec<_> = spec.containers_with_fields().map(|(_, container)| &container.ports).collect();
    let mut claimed: Vec<Vec<_>> = containers.iter().map(|ports| vec![None; ports.len()]).collect();
    // By name before by number. In its own list before in any, since a container without ports shifts the lists.
    for (by_name, anywhere) in [(true, false), (false, false), (true, true), (false, true)] {
        for (container, ports) in containers.iter().enumerate() {
            for (port, slot) in ports.iter().zip(&mut claimed[container]).filter(|(_, slot)| slot.is_none()) {
                let mut lists = unclaimed.iter_mut().enumerate().filter(|(index, _)| anywhere || *index == container);
                *slot = lists.find_map(|(_, list)| {
                    Some(list.remove(list.iter().rposition(|entry| entry.is_for(port, by_name))?))
                });
            }
        }
    }

    let mut pairs = containers.iter().copied().flatten().zip(claimed.iter().flatten());
    repair.frees_all_unserved = !repair.has_entries
        && pairs.all(|(port, entry)| port.host_port == 0 && entry.as_ref().is_none_or(Entry::is_host_port));
    let mut lists = unclaimed;
    lists.iter_mut().for_each(|list| list.retain(|entry| makes_services && !entry.is_host_port()));
    lists.iter_mut().flatten().for_each(|entry| entry.remove(&["hostPort", "hostIp"]));
    lists.resize(
        lists.len().max(containers.iter().rposition(|ports| !ports.is_empty()).map_or(0, |last| last + 1)),
        vec![],
    );
    for ((list, ports), claimed) in lists.iter_mut().zip(containers).zip(claimed) {
        let leftovers = list.len();
        // Among entries of one name the last wins, so those that only keep a Service alive come first.
        list.extend(ports.iter().zip(claimed).map(|(port, entry)| repair.entry_for(port, entry)));
        for (position, entry) in list.iter_mut().enumerate() {
            let name = entry.text("name");
            let namesakes = ports.iter().filter(|port| port.name == name).count();
            // A name, or the lack of one, must not make the entry stand for another port.
            let is_ambiguous = match position.checked_sub(leftovers) {
                Some(index) => {
                    namesakes > usize::from(ports[index].name == name) && (name.is_empty() || ports[index].name != name)
                }
                None => name.is_empty() && namesakes > 0,
            };
            if is_ambiguous {
                entry.generate_name();
            }
        }
    }
    lists
}

struct Repair<'a> {
    workload: &'a str,
    /// Only one Service of each kind survives, so new `ClusterIP` entries join the one that there is.
    service: &'a str,
    /// That Service's ports. With none, Rancher makes it from all of the template's.
    served: Vec<(Option<i32>, Protocol)>,
    makes_services: bool,
    port_count: usize,
    has_entries: bool,
    /// Whether there is no `ClusterIP` entry yet, and every port of the template is free to become one.
    frees_all_unserved: bool,
}

impl Repair<'_> {
    fn entry_for(&mut self, port: &ContainerPort, found: Option<Entry>) -> Entry {
        let is_new = found.is_none();
        let mut entry = found.unwrap_or_default();
        let is_free = is_new || entry.is_host_port();
        if entry.number("containerPort") != Some(port.container_port) || entry.protocol() != port.protocol || is_new {
            if let Some(old) = entry.service_port()
                && !is_free
                && entry.text("kind") != "NodePort"
            {
                entry.set("sourcePort", old);
            }
            entry.set("containerPort", port.container_port);
            entry.set("protocol", port.protocol.to_string());
        }
        if port.host_port == 0 {
            entry.remove(&["hostPort", "hostIp"]);
            if is_free {
                entry.remove(&["sourcePort"]);
                if self.may_serve(port, is_new) {
                    entry.set("kind", "ClusterIP");
                    entry.set("dnsName", self.service);
                } else {
                    // Without a sourcePort, this kind makes neither a host port nor a Service.
                    entry.set("kind", "HostPort");
                }
            }
        } else {
            if is_free || !self.makes_services || self.is_implied(&entry) {
                if !entry.is_host_port() {
                    entry.set("kind", "HostPort");
                    entry.set("dnsName", format!("{}-hostport", self.workload));
                }
                entry.set("sourcePort", port.host_port);
            }
            entry.set("hostPort", port.host_port);
            entry.remove(&["hostIp"]);
            if !port.host_ip.is_empty() {
                entry.set("hostIp", port.host_ip.as_str());
            }
        }
        // An Ingress may know a Service's port by its name.
        if !port.name.is_empty() && (is_free || entry.text("name").is_empty()) {
            entry.set("name", port.name.as_str());
        } else if is_new {
            entry.generate_name();
        }
        entry
    }

    /// Whether a `ClusterIP` entry for a port leaves the Service valid and with every port that it has. If so, it counts.
    fn may_serve(&mut self, port: &ContainerPort, is_new: bool) -> bool {
        let number = (Some(port.container_port), port.protocol);
        let may = !self.served.contains(&number) && (self.frees_all_unserved || (self.has_entries && !is_new));
        if may {
            self.served.extend([number]);
        }
        may
    }

    /// Whether the entry's Service is just the one that Rancher makes from the template when no entry asks for any.
    fn is_implied(&self, entry: &Entry) -> bool {
        (self.port_count, self.served.len(), entry.text("kind"), self.service) == (1, 1, "ClusterIP", self.workload)
            && entry.service_port() == entry.number("containerPort")
    }
}

impl Entry {
    fn service_port(&self) -> Option<i32> {
        self.number("sourcePort").filter(|port| *port != 0).or(self.number("containerPort"))
    }

    fn is_for(&self, port: &ContainerPort, by_name: bool) -> bool {
        if by_name {
            !port.name.is_empty() && self.text("name") == port.name
        } else {
            self.number("containerPort") == Some(port.container_port) && self.protocol() == port.protocol
        }
    }

    fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.0.insert(key.into(), value.into());
    }

    fn remove(&mut self, keys: &[&str]) {
        self.0.retain(|key, _| !keys.contains(&key.as_str()));
    }

    /// The name that Rancher itself would give it.
    fn generate_name(&mut self) {
        let kinds = ["HostPort", "NodePort", "ClusterIP", "LoadBalancer"];
        let digit = kinds.iter().position(|kind| kind.eq_ignore_ascii_case(self.text("kind"))).unwrap_or(2);
        let number =
            |key| self.number(key).filter(|number| *number != 0).map(|number| number.to_string()).unwrap_or_default();
        let protocol = self.protocol().to_string().to_lowercase();
        self.set("name", format!("{}{protocol}{}{digit}", number("containerPort"), number("sourcePort")));
    }
}
