//! Words for a pod that has a node and does not start there.

use berth_engine::gates::{DiskInUse, FailingContainer, StartFailure};

/// Why it does not, as a clause.
pub fn start_failure(failure: &StartFailure) -> String {
    match failure {
        StartFailure::DiskInUse(DiskInUse { claim, node, holder, is_being_released }) => {
            let user = match holder {
                Some(holder) if *is_being_released => format!(" until {} has ended", holder.name()),
                Some(holder) if holder.metadata.is_terminating() => {
                    format!(", which is not ready, for {}", holder.name())
                }
                Some(holder) => match holder.metadata.controller() {
                    Some(controller) if !holder.metadata.is_stored() => {
                        format!(", where a new pod of {} uses it", controller.name)
                    }
                    _ => format!(", where {} uses it", holder.name()),
                },
                None => ", which is not ready".into(),
            };
            format!("pvc/{claim} is ReadWriteOnce, and its disk is attached to {node}{user}")
        }
        StartFailure::OtherOs { wanted, node, found } => format!("it is made for {wanted}, and {node} runs {found}"),
        StartFailure::NodeNotReady(node) => format!("it is placed on {node}, which is not ready"),
        StartFailure::NoConfigMap(name) => format!("configmap/{name} does not exist"),
        StartFailure::BrokenRevision(failing) => {
            format!("it gets the present template, which is broken: {}", failing_container(failing))
        }
    }
}

/// What one pod shows.
pub fn failing_container(FailingContainer { pod, container, waiting }: &FailingContainer) -> String {
    let image = pod.spec.all_containers().find(|found| found.name == *container).map(|found| found.image.as_str());
    let detail = match image {
        _ if !waiting.message.is_empty() => format!(" ({})", waiting.message),
        Some(image) if !image.is_empty() => format!(" (image {image})"),
        _ => String::new(),
    };
    format!("container {container} of {} is in {}{detail}", pod.name(), waiting.reason)
}
