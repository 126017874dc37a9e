//! What each controller adds to its template to make a pod.

use smol_str::format_smolstr;

use crate::api::{
    ClaimSource, Effect, NodeSelector, NodeSelectorTerm, ObjectMeta, Pod, PodSpec, PodStatus, Taint, Toleration,
    Volume, WirePod, Workload, label,
};
use crate::{Kind, Name};

/// Which of a workload's pods to make.
#[derive(Clone, Copy, Debug)]
pub enum Replica<'a> {
    /// A StatefulSet's ordinal. For other kinds the number only makes the name unique.
    Numbered(usize),
    /// A DaemonSet's pod for this node.
    OnNode(&'a Name),
    /// A DaemonSet's pod before it is pinned, by which the controller chooses nodes.
    Unpinned,
}

/// The pod that a workload's controller would send to the API server, labelled with `revision` as its template hash.
///
/// Random name suffixes become `new-N`, which the API server never generates.
pub fn instantiate(workload: &Workload, replica: Replica<'_>, revision: &Name) -> Pod {
    let template = workload.template().clone();
    let (mut labels, mut spec) = (template.metadata.labels, template.spec);
    let name = match replica {
        Replica::Numbered(ordinal) if workload.kind.acts_as() == Kind::StatefulSet => {
            format_smolstr!("{}-{ordinal}", workload.name())
        }
        Replica::Numbered(number) => format_smolstr!("{}-new-{number}", workload.name()),
        Replica::OnNode(node) => format_smolstr!("{}-new-{node}", workload.name()),
        Replica::Unpinned => format_smolstr!("{}-new", workload.name()),
    };
    match (workload.kind.acts_as(), replica) {
        (Kind::Deployment, _) => {
            labels.insert(label::revision_of(workload.kind), revision.clone());
            // Only a CloneSet has any.
            mount_claim_templates(workload, &name, &mut spec);
        }
        (Kind::StatefulSet, Replica::Numbered(ordinal)) => {
            labels.insert(label::CONTROLLER_REVISION_HASH, revision.clone());
            labels.insert("statefulset.kubernetes.io/pod-name", name.clone());
            labels.insert("apps.kubernetes.io/pod-index", ordinal.to_string());
            mount_claim_templates(workload, &name, &mut spec);
        }
        (Kind::DaemonSet, _) => {
            labels.insert(label::CONTROLLER_REVISION_HASH, revision.clone());
            add_daemon_tolerations(&mut spec);
        }
        (Kind::Job | Kind::CronJob, _) => {
            labels.insert("batch.kubernetes.io/job-name", workload.name().clone());
            labels.insert("job-name", workload.name().clone());
        }
        _ => {}
    }
    if let Replica::OnNode(node) = replica {
        // The controller has already judged the template's own terms, and replaces them.
        let node_selector_terms = vec![NodeSelectorTerm::naming(node)];
        spec.affinity.node_affinity.required = Some(NodeSelector { node_selector_terms });
    }
    let metadata = ObjectMeta {
        name,
        namespace: workload.metadata.namespace.clone(),
        labels,
        annotations: template.metadata.annotations,
        owner_references: vec![workload.metadata.as_controller(workload.kind)],
        ..ObjectMeta::default()
    };
    WirePod { metadata, spec, status: PodStatus::default() }.into()
}

fn mount_claim_templates(workload: &Workload, pod: &Name, spec: &mut PodSpec) {
    let templates = &workload.spec.volume_claim_templates;
    spec.volumes.retain(|volume| templates.iter().all(|claim| *claim.name() != volume.name));
    let mounts = templates.iter().map(|claim| Volume {
        name: claim.name().clone(),
        persistent_volume_claim: Some(ClaimSource { claim_name: format_smolstr!("{}-{pod}", claim.name()) }),
        ..Volume::default()
    });
    spec.volumes.splice(0..0, mounts);
}

fn add_daemon_tolerations(spec: &mut PodSpec) {
    let always = [
        (Taint::NOT_READY, Effect::NoExecute),
        (Taint::UNREACHABLE, Effect::NoExecute),
        ("node.kubernetes.io/disk-pressure", Effect::NoSchedule),
        ("node.kubernetes.io/memory-pressure", Effect::NoSchedule),
        ("node.kubernetes.io/pid-pressure", Effect::NoSchedule),
        (Taint::UNSCHEDULABLE, Effect::NoSchedule),
    ];
    let without_network =
        if spec.host_network { Some(("node.kubernetes.io/network-unavailable", Effect::NoSchedule)) } else { None };
    for (key, effect) in always.into_iter().chain(without_network) {
        let wanted = Toleration::exists(key, effect);
        let same = |present: &&mut Toleration| Toleration { toleration_seconds: None, ..(*present).clone() } == wanted;
        match spec.tolerations.iter_mut().find(same) {
            Some(present) => *present = wanted,
            None => spec.tolerations.push(wanted),
        }
    }
}
