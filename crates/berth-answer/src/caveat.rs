//! Caveats in words.

use std::fmt::Display;

pub use berth_engine::caveat::Level;
use berth_engine::caveat::{Caveat, Caveats};
use berth_engine::supply::Strays;
use berth_model::api::annotation;
use berth_model::{Features, Kind, OwnerRef, PodRef};
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use crate::explain::outcome::surge_obstacle;
use crate::explain::{cause, change, devices, failing_container, operators, quote, scale_up};
use crate::words;
use crate::words::{agree, count, list, list_all};

/// One caveat. The JSON has only its sentence.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline, description = "")]
pub struct Remark {
    /// How much it weighs.
    #[serde(skip)]
    pub level: Level,
    /// One or more whole sentences.
    pub text: String,
}

/// Each caveat, in words.
pub fn remarks(caveats: &Caveats) -> Vec<Remark> {
    caveats.iter().map(|caveat| Remark { level: caveat.level(), text: sentence(caveat) }).collect()
}

/// The kinds of which the input holds none, although a plan's pods might well have one.
pub(crate) fn assumed_absent(caveats: &Caveats) -> Vec<Kind> {
    let lacks_budgets = caveats.iter().any(|caveat| matches!(caveat, Caveat::NoBudgets));
    if lacks_budgets { vec![Kind::PodDisruptionBudget] } else { vec![] }
}

#[expect(clippy::too_many_lines, reason = "one arm for each caveat, so that a new one cannot be left without words")]
fn sentence(caveat: &Caveat) -> String {
    match caveat {
        Caveat::Unreadable(kinds) => {
            format!("This answer depends on {}, which could not all be read.", plurals(kinds))
        }
        Caveat::NotChecked { kinds, is_first_format: false } => {
            format!("{} could not be read, or are not in the input.", plurals(kinds))
        }
        Caveat::NotChecked { kinds, is_first_format: true } => {
            let lacking = ["quotas", "Pod Security"].into_iter().chain(kinds.iter().map(|kind| kind.plural()));
            format!("{}, which a snapshot of berth 0.1 does not hold.", list_all(lacking))
        }
        Caveat::Absent { kinds, .. } => {
            let names = kinds.iter().map(|kind| kind.plural()).join(" or ");
            format!("The input holds no {names}. If the cluster has any, `berth snapshot` captures them.")
        }
        Caveat::NoNodes => "The input holds no Nodes, so nothing is known of the pool or of who would be stranded; \
            `berth snapshot` captures them."
            .into(),
        Caveat::NoDaemonSets => "The input holds no DaemonSets, so it is not known which the pool would lack.".into(),
        Caveat::NoPodsOnNodes => {
            "The input holds no pods, so the nodes look empty; `berth snapshot` captures them.".into()
        }
        Caveat::NoPods => "The input holds no pods.".into(),
        Caveat::PodsUnreadable => "Not every pod could be read, so some that wait may be missing here.".into(),
        Caveat::NoBudgets => "The input holds no PodDisruptionBudgets, so it is assumed that there are none; \
            `berth snapshot` captures them."
            .into(),
        Caveat::WaitingElsewhere(pods) => {
            let are = agree(*pods, "is", "are");
            format!("{} in other namespaces {are} waiting; add -A to see all.", count(*pods, "pod"))
        }
        Caveat::ManifestsNotPlaced(workloads) => {
            let names =
                list(workloads.iter().map(|workload| format!("{}/{}", workload.kind.short_name(), workload.name)));
            format!("Workloads from manifests are placed only when named: {names}.")
        }

        Caveat::Devices(doubt) => devices::doubt(doubt),
        Caveat::UnknownVersion(minor) => format!(
            "The cluster runs Kubernetes 1.{minor}, which berth does not know. The rules of 1.{} are used.",
            minor.clamp(&Features::OLDEST, &Features::NEWEST)
        ),
        Caveat::OtherScheduler(name) => {
            format!("{name} is not modelled; the nodes are judged by the default scheduler's rules.")
        }
        Caveat::NumericTolerations => {
            "Tolerations with Gt or Lt are not modelled, and are taken to match no taint.".into()
        }
        Caveat::ExtendedResources(names) => {
            format!("If a scheduler extender manages {}, it can refuse nodes too; extenders are not modelled.", list(names))
        }
        Caveat::Quotas(names) => {
            format!("ResourceQuota {} may refuse new pods; the snapshot lacks its numbers.", list(names))
        }
        Caveat::WebhooksMayMatch(names) => format!(
            "No pod is created while webhook {} is down, if its matchConditions and selectors cover the pod. berth cannot tell whether they do.",
            list(names)
        ),
        Caveat::MayBeMutated => "A mutating webhook may fill in what it lacks; --probe asks the API server.".into(),
        Caveat::Mended(said) => format!(
            "Its controller last reported {}. That has been mended since, but its next try can take some minutes.",
            quote(said)
        ),
        Caveat::EvictionWebhook { webhook, pod, .. } => {
            format!(
                "Webhook {webhook} intercepts evictions, such as that of {pod}, and may deny them; --probe asks it."
            )
        }
        Caveat::EvictionDeferred(pod, said) => format!(
            "A webhook asks the eviction of {pod} to wait, as it does while an operator moves a pod: {}. berth cannot tell for how long.",
            quote(said)
        ),
        Caveat::ProbesForbidden(namespaces) => format!(
            "Webhooks and policies were not asked about the replacements in {}, since that needs the right to create pods.",
            list(namespaces)
        ),
        Caveat::ProbesUnanswered(controllers) => format!(
            "No dry run tells what webhooks and policies would say to the new pods of {}.",
            list(controllers.iter().map(named))
        ),
        Caveat::ProbedAsUser(controllers) => format!(
            "The dry run for {} was made in your name, and a policy may treat the controller otherwise.",
            list(controllers.iter().map(named))
        ),
        Caveat::FailingLately(failing) => format!(
            "Replacements may not start: {}, although older pods of the same template run.",
            failing_container(failing)
        ),
        Caveat::OtherArchitecture(architecture, owners) => format!(
            "Pods of {} would move to {architecture} nodes. They have not run on such nodes, and start only if their images support them.",
            list(owners.iter().map(named))
        ),
        Caveat::LabelsOfOnlyNode(keys) => format!(
            "Pods select the group's only node by the label {}. If that was set by hand, the new node lacks it and they are stranded. A live run, or a dump with --show-managed-fields, tells.",
            list(keys)
        ),
        Caveat::ShortOfPods(workloads) => format!(
            "{} {} too few pods, and nothing that berth can see refuses one now.",
            list(workloads),
            agree(workloads.len(), "has", "have")
        ),
        Caveat::TrustedClass(name) => format!("Class {name} is trusted to provision the new volume."),
        Caveat::ForeignReasons(reasons) => {
            let quoted = list(reasons.iter().map(|reason| format!("\"{reason}\"")));
            format!("The scheduler also reports {quoted}, from an extender or a plugin that is not modelled.")
        }
        Caveat::PartialDump { seen, held } => {
            format!("The scheduler saw {seen} nodes and the input holds {held}, so the dump may be partial.")
        }
        Caveat::SchedulerDisagrees(said) => format!(
            "The scheduler last said \"{said}\". Either the cluster has changed since, or the scheduler has an \
             extender or a configuration that is not modelled."
        ),
        Caveat::OfPod(pod, caveats) => format!("About {pod}: {}", caveats.iter().map(sentence).join(" ")),

        Caveat::RolloutStalls { outdated, limits } => {
            let (pods, stay) = (count(*outdated, "pod"), agree(*outdated, "stays", "stay"));
            let limits = limits.map_or(String::new(), |(surge, unavailable)| {
                format!(" (maxUnavailable comes to {unavailable}, maxSurge to {surge})")
            });
            format!(
                "The rollout cannot finish: {pods} of an earlier template {stay} until more new ones are ready{limits}."
            )
        }
        Caveat::LaterReplicasWait(later) => {
            format!("{} {} behind the stuck one.", count(*later, "later replica"), agree(*later, "waits", "wait"))
        }
        Caveat::HeldBack(pods) => {
            let (names, them) = (list(pods), agree(pods.len(), "it", "them"));
            format!("The present template is not tried for {names}: the controller does not replace {them} by itself.")
        }
        Caveat::RestartSticks(stuck) => format!(
            "If the manifest changes what berth does not read, such as an annotation or the environment, a new pod \
             would be stuck: {}.",
            cause(&stuck.state, &stuck.pod)
        ),
        Caveat::LostNodes(nodes) => {
            format!("Some replicas count as placed, but their node is gone or not ready: {}.", list(nodes))
        }
        Caveat::Untolerated { taint, nodes } => {
            format!("It gets no pod on {}, for it does not tolerate the taint {taint}.", list(nodes))
        }
        Caveat::SharedClaim { claim, nodes } => format!(
            "Claim {claim} is ReadWriteOnce, and its pods would be on {nodes} nodes; most volumes attach to one only."
        ),
        Caveat::Paused => "It is paused; this is what would happen once it is resumed.".into(),
        Caveat::Suspended => "It is suspended; this is what would happen once it is resumed.".into(),
        Caveat::ReplicaFailure(reason) => format!(
            "Its controller reports {reason}: the API server has refused its pods, and berth cannot tell whether it still would."
        ),

        Caveat::PlacedByBerth(owners) => format!(
            "The pods of {} were made from manifests and placed by berth; real ones may be on other nodes.",
            list(owners)
        ),
        Caveat::OwnersMissing(owners) => format!(
            "The input lacks {}, so replacements are assumed to be copies of their pods; `berth snapshot` captures owners.",
            list(owners.iter().map(named))
        ),
        Caveat::CustomControllers(owners) => format!(
            "Custom controllers ({}) are assumed to replace a pod with a copy, once it has ended.",
            list(owners.iter().map(named))
        ),
        Caveat::Operator(assumption, resources) => operators::assumption(*assumption, &list(resources.iter().map(named))),
        Caveat::AwaitingNode(pods) => format!(
            "{} {} Pending until the node is uncordoned, as the operator intends. Do not delete the node before the data is elsewhere.",
            list(pods),
            agree(pods.len(), "stays", "stay")
        ),
        Caveat::KruiseDaemonSets(names) => format!(
            "berth leaves the pods of OpenKruise's DaemonSet {} on the node. kubectl drain evicts them, and they come back.",
            list(names)
        ),
        Caveat::ScaleAssumed(budgets) => format!(
            "The scale for budget {} is taken from its status, or without one from the number of its pods.",
            list(budgets.iter().map(|budget| format!("{}/{}", budget.namespace, budget.name)))
        ),
        Caveat::UnreadyPods(pods) => {
            let are = agree(pods.len(), "is", "are");
            format!("{} {are} not ready now, and assumed to stay so until started afresh.", list(pods))
        }
        Caveat::TolerantDaemonSets(names) => format!(
            "{} {} every taint. That is normal for a DaemonSet, never blocks a drain, and should be left alone.",
            list(names),
            agree(names.len(), "tolerates", "tolerate")
        ),
        Caveat::UnreadyRisk { blocking, stranded } => unready_risk(blocking, stranded),
        Caveat::CountsTracked(tool, objects) => {
            let tool = words::gitops(*tool);
            format!(
                "{tool} tracks {}. If the repository sets the count, a sync takes the further replica away; pause \
                 syncing for the drain.",
                list(objects)
            )
        }
        Caveat::NotSurged(deployment, obstacle) => {
            format!("{deployment} gets no further replica, because {}.", surge_obstacle(obstacle))
        }
        Caveat::Strays(Strays { labels, taints }) => {
            let labels = labels.iter().map(|key| format!("label {key}"));
            let strays = list(labels.chain(taints.iter().map(|taint| format!("taint {taint}"))));
            format!("New nodes are assumed to lack what was set by hand, or what only some old ones have: {strays}.")
        }
        Caveat::Autoscaling(doubt) => scale_up::doubt(doubt),
Caveat::SharedLimit(pods, group, limit) => format!("Not all the pods that wait get a node. Once the others have theirs, {}. That leaves out {}, or as many others.", scale_up::limit(&scale_up::group(group), limit), list(pods)),
Caveat::Change(gap) => change::gap(gap),
Caveat::UnknownMachines(machines) => format!("The size of {} cannot be told, so the old nodes' size stands in. The configuration's machines can give it.", list(machines)),
Caveat::EstimatedMachines(machines) => format!("No node shows how large {} {}, so that is an estimate.", list(machines), agree(machines.len(), "is", "are")),
Caveat::KarpenterSizes => "Karpenter sizes new nodes to fit their pods, and this rehearsal copies the old ones. berth follows Karpenter if its NodePool is in the input, unless --platform or --no-autoscaling is given.".into(),
Caveat::KarpenterWaits(pods) => format!("This rehearsal does not follow Karpenter, which may wait for ever for {}, annotated {}.",
list(pods),
            annotation::DO_NOT_DISRUPT
        ),
    }
}

fn plurals(kinds: &[Kind]) -> String {
    list_all(kinds.iter().map(|kind| kind.plural()))
}

fn named(owner: &OwnerRef) -> impl Display {
    format!("{} {}", owner.kind, owner.name)
}

fn unready_risk(blocking: &[PodRef], stranded: &[PodRef]) -> String {
    let harms = [(blocking, "block"), (stranded, "be stranded")].into_iter().filter(|(pods, _)| !pods.is_empty());
    let harms = list_all(harms.map(|(pods, fate)| format!("{} will {fate}", list(pods))));
    format!("If the replacements of unready pods do not get ready either, {harms}.")
}
