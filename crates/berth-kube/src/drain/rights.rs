//! Asks the API server beforehand whether a drain may do all that it will have to.

use std::collections::BTreeSet;

use berth_engine::schedule::State;
use berth_model::{Coverage, Kind, Name};

use super::context::Drain;
use super::surge;
use crate::error::Error;
use crate::rights::Right;

fn to_patch(kind: Kind, namespace: &str) -> [Right; 2] {
    ["get", "patch"].map(|verb| Right {
        verb,
        group: kind.group(),
        resource: kind.plural(),
        namespace: namespace.into(),
    })
}

impl Drain<'_> {
    /// The rights that it needs and lacks, in words.
    pub async fn missing_rights(&self, state: &State, is_undo: bool) -> Result<Vec<String>, Error> {
        let mut listed = vec![Kind::Node, Kind::Pod, Kind::PodDisruptionBudget, Kind::Deployment];
        if self.options.may_surge() {
            listed.push(Kind::HorizontalPodAutoscaler);
        }
        let unreadable = listed.into_iter().filter(|kind| state.cluster().coverage(*kind) == Coverage::Unreadable);
        let mut missing: Vec<_> = unreadable.map(|kind| format!("list {}", kind.plural())).collect();

        let mut rights = self.rights_to_undo(state);
        if !is_undo {
            rights.extend(self.rights_to_evict(state));
        }
        for right in rights {
            if self.connection.is_allowed(&right).await? {
                continue;
            }
            let scope = if right.namespace.is_empty() { String::new() } else { format!(" in {}", right.namespace) };
            missing.push(format!("{} {}{scope}", right.verb, right.resource));
        }
        Ok(missing)
    }

    fn rights_to_undo(&self, state: &State) -> BTreeSet<Right> {
        let mut rights = BTreeSet::from(to_patch(Kind::Node, ""));
        rights.insert(Right { verb: "watch", group: "", resource: "pods", namespace: Name::default() });
        for raised in surge::left_for_nodes(state.cluster(), &self.options.nodes) {
            rights.extend(to_patch(raised.object.kind, &raised.object.namespace));
        }
        rights
    }

    fn rights_to_evict(&self, state: &State) -> Vec<Right> {
        let (options, mut rights) = (self.options, Vec::new());
        for pod in [options.pods_on(state, &options.nodes), options.finished_pods(state)].concat() {
            let namespace = pod.namespace().clone();
            rights.push(Right { verb: "create", group: "", resource: "pods/eviction", namespace });
            // Whether it will be surged is known only when its turn has come.
            if options.may_surge()
                && let Some(owner) = state.cluster().top_owner(&pod)
                && owner.kind.can_surge()
            {
                for object in surge::with_autoscaler(state.cluster(), &owner) {
                    rights.extend(to_patch(object.kind, &object.namespace));
                }
            }
        }
        rights
    }
}
