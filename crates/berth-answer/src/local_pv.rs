//! The answer to `berth local-pv`: a class, and one local volume for each node that could use one.

use berth_engine::schedule::{Cycle, NodeInfo, NodeSet, Reason, State};
use berth_model::admission::{self, Replica};
use berth_model::api::{
    AccessMode, LabelSelector, NO_PROVISIONER, PersistentVolume, PersistentVolumeClaim, Pod, StorageClass, VolumePhase,
    label,
};
use berth_model::{Labels, Name, Quantity};
use itertools::Itertools;
use serde_json::{Value, json};

use crate::explain;
use crate::words::{agree, list, near, suggestion};

/// What to make. With a claim, class and size are by default its own.
pub struct Question {
    /// The class's name.
    pub class: Option<Name>,
    /// The directory on each node.
    pub path: String,
    /// Each volume's size.
    pub size: Option<Quantity>,
    /// Which nodes. An empty one leaves out those with a taint.
    pub selector: LabelSelector,
    /// The namespace and name of a claim to serve.
    pub claim: Option<(Name, Name)>,
}

/// What to apply, and what to know.
pub struct Answer {
    /// The class unless it exists, then the volumes.
    pub objects: Vec<Value>,
    /// The nodes that get a volume.
    pub nodes: Vec<Name>,
    /// What was passed over, and what will not work as hoped.
    pub remarks: Vec<String>,
}

/// Why there is nothing to make.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Unanswerable(String);

/// Makes the objects.
pub fn answer(state: &State, question: &Question) -> Result<Answer, Unanswerable> {
    let cluster = state.cluster();
    let claim = question.claim.as_ref().map(|(namespace, name)| find_claim(state, namespace, name)).transpose()?;
    if let Some(claim) = claim.filter(|claim| claim.named_class().is_some_and(Name::is_empty)) {
        let name = claim.name();
        return Err(Unanswerable(format!(
            "claim {name} asks for a volume without a class; recreate it with a storageClassName"
        )));
    }
    let claimed_class = claim.map(PersistentVolumeClaim::class_name).filter(|class| !class.is_empty());
    let class = question
        .class
        .clone()
        .or(claimed_class)
        .ok_or_else(|| Unanswerable("the claim names no class, so --class is needed".into()))?;
    let size = question.size.or(claim.map(PersistentVolumeClaim::size)).filter(|size| size.value() > 0);
    let size = size.ok_or_else(|| Unanswerable("the claim asks for no storage, so --size is needed".into()))?;
    let mut remarks = Vec::new();
    if let Some(claim) = claim {
        if size < claim.size() || claim.named_class().is_some_and(|named| *named != class) {
            return Err(Unanswerable(format!(
                "claim {} needs {} of class {:?}, which such volumes would not serve",
                claim.name(),
                claim.size(),
                claim.class_name().as_str()
            )));
        }
        if claim.named_class().is_none() {
            remarks.push(format!("claim {} names no class; give it storageClassName: {class}", claim.name()));
        }
        if claim.spec.access_modes.contains(&AccessMode::ReadWriteMany) {
            remarks.push("the claim asks for ReadWriteMany, but all pods that use it will be on one node".into());
        }
    }
    let existing = cluster.get::<StorageClass>(&class);
    if existing.is_some_and(|existing| !existing.waits_for_consumer()) {
        remarks.push(format!("class {class} binds claims before their pods are scheduled; recreate it with volumeBindingMode: WaitForFirstConsumer"));
    }

    let (served, nodes): (Vec<_>, Vec<_>) = eligible(state, question, claim, &mut remarks)?.into_iter().partition({
        let served = served_nodes(state, &class, size, &question.path, claim);
        move |node| served.contains(node.id)
    });
    if !served.is_empty() {
        remarks.push(format!(
            "passed over {}, which {} a volume already",
            list(served.iter().map(|node| node.name())),
            agree(served.len(), "has", "have")
        ));
    }
    if let Some(claim) = claim.filter(|claim| nodes.is_empty() && !has_spare(state, claim, &served)) {
        let (name, path) = (claim.name(), &question.path);
        return Err(Unanswerable(format!(
            "{path} is a volume already that cannot serve claim {name}; choose another --path"
        )));
    }
    let mut objects = Vec::new();
    if existing.is_none() {
        objects.push(json!({
            "apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": class},
            "provisioner": NO_PROVISIONER, "volumeBindingMode": "WaitForFirstConsumer",
        }));
    }
    let hostnames = nodes.iter().filter_map(|node| node.labels().get(label::HOSTNAME)).unique();
    let labels = claim.map(wanted_labels).transpose()?.unwrap_or_default();
    objects.extend(hostnames.map(|hostname| volume(&class, size, &question.path, hostname, claim, &labels)));
    Ok(Answer { objects, nodes: nodes.iter().map(|node| node.name().clone()).collect(), remarks })
}

fn find_claim<'a>(state: &'a State, namespace: &Name, name: &Name) -> Result<&'a PersistentVolumeClaim, Unanswerable> {
    match state.cluster().get_in::<PersistentVolumeClaim>(namespace, name) {
        Some(claim) if claim.spec.volume_name.is_empty() => Ok(claim),
        Some(claim) => Err(Unanswerable(format!(
            "claim {name} has the volume {} already, and cannot be given another",
            claim.spec.volume_name
        ))),
        None => {
            let known = state
                .cluster()
                .all::<PersistentVolumeClaim>()
                .map(|claim| claim.metadata.qualified_name())
                .collect_vec();
            let wanted = format!("{namespace}/{name}");
            Err(Unanswerable(format!(
                "no claim named {wanted}{}",
                suggestion(&near(&wanted, known.iter().map(String::as_str)))
            )))
        }
    }
}

fn eligible<'a>(
    state: &'a State,
    question: &Question,
    claim: Option<&PersistentVolumeClaim>,
    remarks: &mut Vec<String>,
) -> Result<Vec<&'a NodeInfo>, Unanswerable> {
    let mut nodes = state.nodes().filter(|node| question.selector.matches(node.labels())).collect_vec();
    if nodes.is_empty() {
        return Err(Unanswerable(if question.selector.is_empty() {
            "there are no nodes".into()
        } else {
            format!("no node has {}", question.selector)
        }));
    }
    let mut pass_over = |why: &str, is_out: &dyn Fn(&NodeInfo) -> bool| {
        let out = nodes.extract_if(.., |node| is_out(node)).map(NodeInfo::name).collect_vec();
        if !out.is_empty() {
            remarks.push(format!("passed over {}: {why}", list(&out)));
        }
    };
    pass_over("no kubernetes.io/hostname label", &|node| !node.labels().contains(label::HOSTNAME));
    let mut cause = None;
    if let Some((pod, claim)) = claim.and_then(|claim| Some((user_of(state, claim)?, claim))) {
        // Judged as if the claim had a volume that every node reaches. Its other claims may be served in the same way.
        let mut served = state.clone();
        served.remove_pod(&pod);
        served.edit_unindexed(|cluster| admission::provision(cluster, claim.clone(), &StorageClass::default(), None));
        let verdict = Cycle::new(&served, &pod).verdict();
        pass_over("the claim's pod cannot run there", &|node| {
            verdict.reasons[node.id].iter().any(|reason| !matches!(reason, Reason::NoVolume(_)))
        });
        cause = Some(explain::cause(&served, &pod));
    } else {
        pass_over("cordoned", &|node| node.node.spec.unschedulable);
        pass_over("tainted; -l can choose such nodes", &|node| question.selector.is_empty() && node.is_set_aside());
    }
    if nodes.is_empty() {
        return Err(Unanswerable(format!("no node is eligible: {}", remarks.iter().cloned().chain(cause).join("; "))));
    }
    Ok(nodes)
}

/// A pod that mounts the claim, or the one that a workload would make.
fn user_of(state: &State, claim: &PersistentVolumeClaim) -> Option<Pod> {
    let (cluster, namespace) = (state.cluster(), &claim.metadata.namespace);
    let existing = cluster.all_in::<Pod>(namespace).filter(|pod| pod.is_active()).map(|pod| Pod::clone(pod));
    let future = cluster.workloads().filter(|workload| workload.metadata.namespace == *namespace).map(|workload| {
        let mut pod = admission::instantiate(workload, Replica::Numbered(0), &Name::default());
        // A refused pod is completed as far as it can be, which is enough to choose nodes by.
        let _ = admission::admit_pod(cluster, &mut pod);
        pod
    });
    existing.chain(future).find(|pod| pod.claim_names().contains(claim.name()))
}

/// The nodes where the directory is a volume already, or where a free volume of the class would do as well.
fn served_nodes(
    state: &State,
    class: &Name,
    size: Quantity,
    path: &str,
    claim: Option<&PersistentVolumeClaim>,
) -> NodeSet {
    let serves =
        |volume: &PersistentVolume| {
            let is_spare =
                volume.status.phase == VolumePhase::Available && volume.class_name() == class && volume.size() >= size;
            let suits = claim.is_none_or(|claim| admission::Mismatch::between(claim, volume).next().is_none());
            volume.spec.local.as_ref().is_some_and(|local| {
                local.path.trim_end_matches('/') == path.trim_end_matches('/') || (is_spare && suits)
            })
        };
    let mut nodes = state.index().none();
    for volume in state.cluster().all::<PersistentVolume>().filter(|volume| volume.has_node_terms() && serves(volume)) {
        nodes.union_with(&state.index().reaching(volume.spec.node_affinity.required.as_ref()));
    }
    nodes
}

/// Whether a volume on one of the nodes could serve the claim.
fn has_spare(state: &State, claim: &PersistentVolumeClaim, nodes: &[&NodeInfo]) -> bool {
    let suitable = state
        .cluster()
        .all::<PersistentVolume>()
        .filter(|volume| admission::Mismatch::between(claim, volume).next().is_none());
    let mut reaches = suitable.map(|volume| state.index().reaching(volume.spec.node_affinity.required.as_ref()));
    reaches.any(|reach| nodes.iter().any(|node| reach.contains(node.id)))
}

/// Labels that the claim's selector matches.
fn wanted_labels(claim: &PersistentVolumeClaim) -> Result<Labels, Unanswerable> {
    let Some(selector) = &claim.spec.selector else { return Ok(Labels::default()) };
    let needed = selector.requirements().filter(|wanted| !wanted.accepts(None));
    let labels = needed.map(|wanted| (wanted.key, wanted.values.first().cloned().unwrap_or_default())).collect();
    let unmet = || {
        Unanswerable(format!("berth finds no labels that the selector {selector} of claim {} matches", claim.name()))
    };
    if selector.matches(&labels) { Ok(labels) } else { Err(unmet()) }
}

fn volume(
    class: &Name,
    size: Quantity,
    path: &str,
    hostname: &Name,
    claim: Option<&PersistentVolumeClaim>,
    labels: &Labels,
) -> Value {
    let term = json!({"matchExpressions": [{"key": label::HOSTNAME, "operator": "In", "values": [hostname]}]});
    let mut metadata = json!({"name": volume_name(class, hostname, path)});
    if !labels.is_empty() {
        metadata["labels"] = json!(labels);
    }
    json!({
        "apiVersion": "v1", "kind": "PersistentVolume", "metadata": metadata,
        "spec": {
            "storageClassName": class,
            "capacity": {"storage": size},
            "accessModes": claim.map_or(&[AccessMode::ReadWriteOnce][..], |claim| &claim.spec.access_modes),
            "volumeMode": claim.map(|claim| claim.spec.volume_mode).unwrap_or_default(),
            "persistentVolumeReclaimPolicy": "Retain",
            "local": {"path": path},
            "nodeAffinity": {"required": {"nodeSelectorTerms": [term]}},
        },
    })
}

/// The same in every release: FNV-1a of the hostname and the path tells apart what the readable part does not.
fn volume_name(class: &str, hostname: &str, path: &str) -> String {
    let bytes = hostname.bytes().chain([0]).chain(path.trim_end_matches('/').bytes());
    let hash = bytes.fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    let readable = format!("{class}-{hostname}").to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    format!("{}-{hash:08x}", &readable[..readable.len().min(240)])
}
