//! Words for what a change to the infrastructure does to a group.

use berth_engine::caveat::ChangeGap;
use berth_model::infrastructure::{ApplyRefusal, GroupAction, GroupChange, Order, Service};

use crate::words::{agree, list, list_all};

/// What happens to the group and why, as a clause without a subject.
pub fn action(change: &GroupChange) -> String {
    let size = |spec: &Option<berth_model::infrastructure::GroupSpec>| spec.as_ref().and_then(|spec| spec.size);
    let each = if change.service == Service::Gke { " in each zone" } else { "" };
    let what = match (change.action, size(&change.before), size(&change.after)) {
        (GroupAction::None, ..) => return "its nodes stay as they are".into(),
        (GroupAction::Resize, Some(before), Some(after)) if before != after => {
            format!("resized from {before} to {after}{each}")
        }
        (GroupAction::Resize, ..) => "resized".into(),
        (GroupAction::Update, ..) => "its running nodes are changed".into(),
        (GroupAction::Roll, ..) if change.service == Service::Eks && is_forced(change) => {
            "every node is rolled, with force".into()
        }
        (GroupAction::Roll, ..) => "every node is rolled".into(),
        (GroupAction::Replace(Order::DeleteFirst), ..) => "replaced, old group deleted first".into(),
        (GroupAction::Replace(Order::CreateFirst), ..) => "replaced, new group created first".into(),
        (GroupAction::Replace(Order::Rotate), ..) => "replaced, with a temporary pool in between".into(),
        (GroupAction::Create, ..) => "created".into(),
        (GroupAction::Delete, ..) => "deleted".into(),
    };
    let cause = match (change.action, change.causes.len()) {
        (GroupAction::Replace(_), 0) => ", because it is tainted or its replacement was asked for".into(),
        (_, 0) => String::new(),
        (_, causes) => format!(", because {} {}", list(&change.causes), agree(causes, "changes", "change")),
    };
    let refused =
        change.refusal.map(|found| format!("; but that will fail, since {}", refusal(found))).unwrap_or_default();
    format!("{what}{cause}{refused}")
}

/// Whether a roll kills the pods that do not leave. The new setting counts.
pub fn is_forced(change: &GroupChange) -> bool {
    change.after.as_ref().is_some_and(|after| after.roll.is_forced)
}

fn refusal(refusal: ApplyRefusal) -> &'static str {
    match refusal {
        ApplyRefusal::DuplicateName => "the old group still has that name",
        ApplyRefusal::NoTemporaryName => "temporary_name_for_rotation is not set",
        ApplyRefusal::DeletionPrevented => "its deletion_policy is PREVENT",
        ApplyRefusal::VersionWithOthers => "the version cannot change together with other properties",
    }
}

/// What a change leaves open, as a sentence.
pub fn gap(gap: &ChangeGap) -> String {
    match gap {
        ChangeGap::NoNodes { address, group } => {
            format!(
                "{address} changes group {group}, and no node is in that group. The change may be for another cluster."
            )
        }
        ChangeGap::SameName { addresses: [first, second], group } => {
            format!("{first} and {second} both have a group {group}, and the nodes do not show which is theirs.")
        }
        ChangeGap::Unknown { address, attributes } => {
            format!("berth cannot tell what the new {} of {address} will do to its nodes.", list_all(attributes))
        }
        ChangeGap::BelowSize(address) => {
            format!("The new maximum of {address} is below its number of nodes, so some may be removed.")
        }
        ChangeGap::OtherImage(address) => format!(
            "The image of {address} is for another architecture than its machine type, so its nodes will not come."
        ),
        ChangeGap::Unmodelled(addresses) => {
            format!(
                "{} can touch nodes, and berth cannot rehearse {}.",
                list_all(addresses),
                agree(addresses.len(), "its change", "their changes")
            )
        }
    }
}
