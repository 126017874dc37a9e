//! Sorts the troubled pods of a rehearsal by what would have to change.

use std::cmp::Reverse;

use berth_engine::evict::EvictionRefusal;
use berth_engine::schedule::{Cycle, NodeInfo, Reason, creation};
use berth_engine::simulation::{Absence, Block, Blocking, NeverReady, Outcome, Strand, Stranded, Unplaced};
use berth_model::admission::AdmissionRefusal;
use berth_model::{Name, ObjectRef, OwnerRef, PodRef};
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;

/// One thing that is in the way, however many pods it holds up.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Cause {
    /// These budgets refuse an eviction.
    Budgets(Vec<ObjectRef>),
    /// This owner's pods may not be evicted, and no budget is the reason.
    Denied(OwnerRef),
    /// An operator keeps the pods of this custom resource or owner.
    Operator(OwnerRef),
    /// This owner's replacements come back.
    Returns(OwnerRef),
    /// This owner's pods do not end.
    Lingers(OwnerRef),
    /// This owner's replacements do not run. A proposal that only moves them to another gate has not helped.
    Stranded(OwnerRef),
    /// The nodes that remain are too full for the replacements of several owners.
    Room,
    /// A webhook of this configuration is down.
    Webhook(ObjectRef),
    /// Karpenter is told not to disrupt this pod.
    Protected(PodRef),
}

/// What happens to a pod that a cause holds up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fate {
    /// It keeps its node from being emptied.
    Blocks,
    /// Its replacement gets no node.
    Stranded,
    /// It has no node while its group is replaced.
    Interrupted,
    /// It would be stranded at its next restart.
    Latent,
    /// Its replacement gets a node, and does not start.
    NeverReady,
    /// It does not run today.
    Stuck,
}

/// A pod that a cause holds up.
#[derive(Clone, Copy)]
pub(crate) enum TroubledPod<'a> {
    Blocking(&'a Blocking),
    Stranded(&'a Stranded, Fate),
    NeverReady(&'a NeverReady),
}

/// Each cause with its pods, the gravest first. Within one, the pods that do not run come before those that block.
pub(crate) type Causes<'a> = IndexMap<Cause, Vec<TroubledPod<'a>>>;

/// One owner that finds no room may ask for too much, and so is a cause of its own.
const OWNERS_FOR_ROOM: usize = 2;

pub(crate) fn of(outcome: &Outcome) -> Causes<'_> {
    sort(outcome, OWNERS_FOR_ROOM)
}

/// The same in a later run. Room that was lacking at first is the cause until the last pod fits.
pub(crate) fn again(outcome: &Outcome, lacked_room: bool) -> Causes<'_> {
    sort(outcome, if lacked_room { 1 } else { OWNERS_FOR_ROOM })
}

fn sort(outcome: &Outcome, owners_for_room: usize) -> Causes<'_> {
    let without_node = [
        (&outcome.stranded, Fate::Stranded),
        (&outcome.interrupted, Fate::Interrupted),
        (&outcome.latent, Fate::Latent),
    ];
    let not_running = without_node
        .into_iter()
        .flat_map(|(pods, fate)| pods.iter().map(move |pod| TroubledPod::Stranded(pod, fate)))
        .chain(outcome.never_ready.iter().map(TroubledPod::NeverReady));
    let (mut causes, mut by_pod) = (Causes::new(), FxHashMap::default());
    for pod in not_running {
        let cause = pod.cause();
        by_pod.insert(pod.pod().clone(), cause.clone());
        causes.entry(cause).or_default().push(pod);
    }
    for blocking in &outcome.blocking {
        let pod = TroubledPod::Blocking(blocking);
        // A pod that does not come back uses up its budget, which is then innocent.
        let cause = awaited_pod(blocking).and_then(|awaited| by_pod.get(&awaited).cloned());
        causes.entry(cause.unwrap_or_else(|| pod.cause())).or_default().push(pod);
    }
    let lacks_room = |(cause, pods): &(&Cause, &Vec<TroubledPod<'_>>)| {
        matches!(cause, Cause::Stranded(_))
            && pods[0].unplaced().is_some_and(|waiting| full_node(outcome, waiting).is_some())
    };
    let crowded = causes.iter().filter(lacks_room).map(|(cause, _)| cause.clone()).collect_vec();
    if crowded.len() >= owners_for_room {
        let pods = crowded.iter().filter_map(|cause| causes.swap_remove(cause)).flatten();
        let pods = pods.sorted_by_key(|pod| pod.fate() == Fate::Blocks).collect();
        causes.insert(Cause::Room, pods);
    }
    causes.sort_by_cached_key(|_, pods| {
        (!pods.iter().any(|pod| pod.fate() == Fate::Blocks), Reverse(pods.len()), pods[0].pod().clone())
    });
    causes
}

/// The pod whose replacement a blocking pod's budget waits for.
fn awaited_pod(Blocking { pod, block, .. }: &Blocking) -> Option<PodRef> {
    let Block::Refused { absence, .. } = block else { return None };
    match absence.as_deref()? {
        Absence::Unplaced { name, .. } | Absence::Unstarted(name, _) => {
            Some(PodRef { namespace: pod.namespace.clone(), name: name.clone() })
        }
        Absence::TooSlow(_) | Absence::Unready(_) => None,
    }
}

/// A node that remains, and that would take the pod if it were empty.
pub(crate) fn full_node<'a>(outcome: &Outcome, Unplaced { state, pod }: &'a Unplaced) -> Option<&'a NodeInfo> {
    let mut cycle = Cycle::new(state, pod);
    if !cycle.blockers().is_empty() {
        return None;
    }
    let selected = state.index().selected_by(&pod.spec).into_ones().map(|id| state.node(id));
    selected.filter(|node| outcome.is_remaining(node)).find(|node| {
        let reasons = cycle.reasons(node);
        !reasons.is_empty() && reasons.iter().all(Reason::is_lack_of_room)
    })
}

impl Cause {
    pub fn is_stranding(&self) -> bool {
        matches!(self, Self::Stranded(_) | Self::Room | Self::Webhook(_))
    }
}

impl<'a> TroubledPod<'a> {
    fn names(self) -> (&'a PodRef, &'a OwnerRef, &'a Name) {
        match self {
            Self::Blocking(Blocking { pod, owner, node, .. })
            | Self::Stranded(Stranded { pod, owner, node, .. }, _)
            | Self::NeverReady(NeverReady { pod, owner, node, .. }) => (pod, owner, node),
        }
    }

    pub fn pod(self) -> &'a PodRef {
        self.names().0
    }

    pub fn owner(self) -> &'a OwnerRef {
        self.names().1
    }

    pub fn node(self) -> &'a Name {
        self.names().2
    }

    pub fn fate(self) -> Fate {
        match self {
            Self::Blocking(_) => Fate::Blocks,
            Self::Stranded(_, fate) => fate,
            Self::NeverReady(_) => Fate::NeverReady,
        }
    }

    /// The replacement or the further replica that does not get as far as a node.
    pub fn unplaced(self) -> Option<&'a Unplaced> {
        match self {
            Self::Blocking(Blocking { block: Block::SurgeUnplaced(waiting) | Block::NoPlace(waiting), .. })
            | Self::Stranded(Stranded { strand: Strand::NoNode(waiting) | Strand::Refused(waiting), .. }, _) => {
                Some(waiting)
            }
            Self::Blocking(_) | Self::Stranded(..) | Self::NeverReady(_) => None,
        }
    }

    fn cause(self) -> Cause {
        let owner = self.owner().clone();
        let block = match self {
            Self::Blocking(blocking) => &blocking.block,
            Self::Stranded(Stranded { strand: Strand::Refused(Unplaced { state, pod }), .. }, _) => {
                return match creation::check(state, pod) {
                    Err(AdmissionRefusal::WebhookDown(down)) => Cause::Webhook(down.configuration),
                    _ => Cause::Stranded(owner),
                };
            }
            Self::Stranded(..) | Self::NeverReady(_) => return Cause::Stranded(owner),
        };
        match block {
            // Rook has a Deployment for each disk, and all are one cluster's.
            Block::Operator(hold) => Cause::Operator(hold.resource.clone().unwrap_or(owner)),
            Block::Refused { refusal: EvictionRefusal::Webhook(down), .. } => {
                Cause::Webhook(down.configuration.clone())
            }
            Block::Refused { refusal: EvictionRefusal::Denied(_), .. } | Block::LastReady => Cause::Denied(owner),
            Block::Refused { .. } => Cause::Budgets(block.budgets().iter().map(|budget| budget.reference()).collect()),
            Block::DoNotDisrupt => Cause::Protected(self.pod().clone()),
            Block::SurgeUnplaced(_) | Block::NoPlace(_) => Cause::Stranded(owner),
            Block::NamesNode | Block::PassesCordon { .. } => Cause::Returns(owner),
            Block::NeverEnds(_) | Block::EndsLate { .. } => Cause::Lingers(owner),
        }
    }
}
