//! A routing decision as a JSON Patch.
//!
//! The webhook can be called twice for one pod, and the verdict can change in between: a sidecar that is bare on the
//! first call may have LimitRange defaults on the second. So the patch records what it adds, and can take it back.

use berth_model::Name;
use berth_model::api::{NodeSelectorTerm, Pod, PreferredNodeTerm, Toleration, WirePod, annotation, label};
use itertools::Itertools;
use json_patch::jsonptr::{Pointer, PointerBuf};
use json_patch::{AddOperation, Patch, PatchOperation, RemoveOperation};
use serde::Deserialize;
use serde_json::{Value, json};

use super::decision::{Decision, Exemption, Missing};
use super::layout::Layout;
use super::settings::{Mode, Routing};

const ANNOTATIONS: &Pointer = Pointer::from_static("/metadata/annotations");
const LABELS: &Pointer = Pointer::from_static("/metadata/labels");
const TOLERATIONS: &Pointer = Pointer::from_static("/spec/tolerations");
const AFFINITY: &Pointer = Pointer::from_static("/spec/affinity");
const NODE_AFFINITY: &Pointer = Pointer::from_static("/spec/affinity/nodeAffinity");
const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";
const PREFERENCE_WEIGHT: i32 = 100;

/// The API server refuses an object whose annotations, keys included, are larger.
const MAX_ANNOTATION_BYTES: usize = 256 << 10;

/// The words in the annotation that records what was added. A term's is given by [`term_mark`].
const TOLERATION_MARK: &str = "toleration";
const PREFERENCE_MARK: &str = "preference";

/// A change to a pod's spec, and the mark that records it.
struct Addition {
    mark: String,
    operation: PatchOperation,
}

impl Routing {
    /// What carries out a decision. It is empty if the pod is already as it should be.
    pub fn patch(&self, pod: &Pod, layout: &Layout, decision: &Decision) -> Patch {
        if let Decision::Route(missing) = decision {
            return self.route(pod, layout, missing);
        }
        match self.exemption(pod) {
            None | Some(Exemption::OtherPool) => self.take_back(pod),
            Some(_) => Patch::default(),
        }
    }

    /// The pod as admission would leave it.
    pub fn apply(&self, pod: &Pod, decision: &Decision) -> Pod {
        // Only a pod with no spec at all fails, and nothing would admit that.
        self.try_apply(pod, decision).unwrap_or_else(|| pod.clone())
    }

    fn try_apply(&self, pod: &Pod, decision: &Decision) -> Option<Pod> {
        let mut document = serde_json::to_value(pod).ok()?;
        let layout = Layout::deserialize(&document).ok()?;
        json_patch::patch(&mut document, &self.patch(pod, &layout, decision)).ok()?;
        WirePod::deserialize(document).ok().map(Pod::from)
    }

    fn route(&self, pod: &Pod, layout: &Layout, missing: &Missing) -> Patch {
        let additions = match self.mode {
            Mode::Enforce => self.tolerate_pool(pod).into_iter().chain(self.require_pool(pod, layout)).collect(),
            Mode::Prefer => self.tolerate_pool(pod).into_iter().chain(self.prefer_pool(pod, layout)).collect(),
            Mode::Audit => Vec::new(),
        };
        let mut all_marks = marks(pod).collect_vec();
        for Addition { mark, .. } in &additions {
            if !all_marks.contains(&mark.as_str()) {
                all_marks.push(mark);
            }
        }
        // Where only one fits, it is the record of what was added, without which nothing can be taken back.
        let annotations =
            [(annotation::ROUTED_ADDED, all_marks.join(",")), (annotation::ROUTED_MISSING, missing.to_string())];
        let operations = additions.into_iter().map(|addition| addition.operation);
        Patch(operations.chain(annotate(pod, layout, annotations)).chain(self.label(pod)).collect())
    }

    fn label(&self, pod: &Pod) -> Option<PatchOperation> {
        let (labels, mode) = (&pod.metadata.labels, self.mode.name());
        if labels.is_empty() {
            return Some(add(LABELS.to_buf(), json!({label::ROUTED: mode})));
        }
        if labels.get(label::ROUTED).is_some_and(|present| present == mode) {
            return None;
        }
        Some(add(LABELS.with_trailing_token(label::ROUTED), mode.into()))
    }

    fn tolerate_pool(&self, pod: &Pod) -> Option<Addition> {
        let (taint, tolerations) = (self.pool.to_taint(), &pod.spec.tolerations);
        if tolerations.iter().any(|toleration| toleration.tolerates(&taint) && toleration.toleration_seconds.is_none())
        {
            return None;
        }
        let toleration = json!({"key": taint.key, "operator": "Equal", "value": taint.value, "effect": taint.effect});
        let operation = append(TOLERATIONS.to_buf(), tolerations.is_empty(), toleration);
        Some(Addition { mark: TOLERATION_MARK.into(), operation })
    }

    /// Terms are alternatives, so the pool is added to each. An empty term matches no node, and must stay so.
    fn require_pool(&self, pod: &Pod, layout: &Layout) -> Vec<Addition> {
        let Some(required) = &pod.spec.affinity.node_affinity.required else {
            let operation = set_in_node_affinity(layout, REQUIRED, json!({"nodeSelectorTerms": [self.pool_term()]}));
            return vec![Addition { mark: term_mark(0), operation }];
        };
        let (pool, mut additions) = (self.pool.requirement(), Vec::new());
        for (position, term) in required.node_selector_terms.iter().enumerate() {
            if !term.is_empty() && !term.match_expressions.contains(&pool) {
                let operation = append(expressions_path(position), term.match_expressions.is_empty(), json!(pool));
                additions.push(Addition { mark: term_mark(position), operation });
            }
        }
        additions
    }

    fn prefer_pool(&self, pod: &Pod, layout: &Layout) -> Option<Addition> {
        let (preferred, preference) = (&pod.spec.affinity.node_affinity.preferred, self.pool_preference());
        if preferred.contains(&preference) {
            return None;
        }
        let operation = if preferred.is_empty() {
            set_in_node_affinity(layout, PREFERRED, json!([preference]))
        } else {
            add(NODE_AFFINITY.with_trailing_token(PREFERRED).with_trailing_token("-"), json!(preference))
        };
        Some(Addition { mark: PREFERENCE_MARK.into(), operation })
    }

    fn take_back(&self, pod: &Pod) -> Patch {
        let mut paths = Vec::new();
        if is_marked(pod, TOLERATION_MARK)
            && let Some(position) = last_position(&pod.spec.tolerations, &Toleration::of(&self.pool.to_taint()))
        {
            paths.push(TOLERATIONS.with_trailing_token(position));
        }
        if is_marked(pod, PREFERENCE_MARK)
            && let Some(position) = last_position(&pod.spec.affinity.node_affinity.preferred, &self.pool_preference())
        {
            paths.push(NODE_AFFINITY.with_trailing_token(PREFERRED).with_trailing_token(position));
        }
        paths.extend(self.added_requirements(pod));
        for key in [annotation::ROUTED_MISSING, annotation::ROUTED_ADDED] {
            if pod.metadata.annotations.contains(key) {
                paths.push(ANNOTATIONS.with_trailing_token(key));
            }
        }
        if pod.metadata.labels.contains(label::ROUTED) {
            paths.push(LABELS.with_trailing_token(label::ROUTED));
        }
        Patch(paths.into_iter().map(|path| PatchOperation::Remove(RemoveOperation { path })).collect())
    }

    /// Where an earlier call has put the pool in the required node affinity.
    fn added_requirements(&self, pod: &Pod) -> Vec<PointerBuf> {
        let Some(required) = &pod.spec.affinity.node_affinity.required else { return vec![] };
        if is_marked(pod, &term_mark(0)) && required.node_selector_terms == [self.pool_term()] {
            return vec![NODE_AFFINITY.with_trailing_token(REQUIRED)];
        }
        let mut paths = Vec::new();
        for (position, term) in required.node_selector_terms.iter().enumerate() {
            // A term with nothing else in it stays: emptied, it would match no node.
            if is_marked(pod, &term_mark(position))
                && *term != self.pool_term()
                && let Some(expression) = last_position(&term.match_expressions, &self.pool.requirement())
            {
                paths.push(expressions_path(position).with_trailing_token(expression));
            }
        }
        paths
    }

    fn pool_term(&self) -> NodeSelectorTerm {
        NodeSelectorTerm { match_expressions: vec![self.pool.requirement()], match_fields: vec![] }
    }

    fn pool_preference(&self) -> PreferredNodeTerm {
        PreferredNodeTerm { weight: PREFERENCE_WEIGHT, preference: self.pool_term() }
    }
}

/// Sets each annotation that differs, unless it would take the pod past the limit and so have it refused.
fn annotate(pod: &Pod, layout: &Layout, annotations: [(&str, String); 2]) -> Vec<PatchOperation> {
    let (mut size, mut changes) = (layout.annotation_bytes().unwrap_or_default(), Vec::new());
    for (key, value) in annotations {
        let present = pod.metadata.annotations.get(key);
        if value.is_empty() || present.is_some_and(|present| *present == value) {
            continue;
        }
        let replaced = present.map_or(0, |present| key.len() + present.len());
        let new_size = size.saturating_sub(replaced) + key.len() + value.len();
        if new_size <= MAX_ANNOTATION_BYTES {
            size = new_size;
            changes.push((key, value));
        }
    }
    if layout.annotation_bytes().is_none() && !changes.is_empty() {
        return vec![add(ANNOTATIONS.to_buf(), Value::from_iter(changes))];
    }
    changes.into_iter().map(|(key, value)| add(ANNOTATIONS.with_trailing_token(key), value.into())).collect()
}

/// What a pod lacked, if routing has tied it to the pool for that.
pub fn routed_for(pod: &Pod) -> Option<&Name> {
    let is_tied = marks(pod).any(|mark| mark != TOLERATION_MARK && mark != PREFERENCE_MARK);
    if is_tied { pod.metadata.annotations.get(annotation::ROUTED_MISSING) } else { None }
}

/// The mode in which a pod was routed. berth 0.1 set no label, so the record of what was added tells too.
pub fn routed_in(pod: &Pod) -> Option<Mode> {
    if let Some(name) = pod.metadata.labels.get(label::ROUTED) {
        return [Mode::Enforce, Mode::Prefer, Mode::Audit].into_iter().find(|mode| mode.name() == name);
    }
    if is_marked(pod, PREFERENCE_MARK) {
        Some(Mode::Prefer)
    } else if marks(pod).next().is_some() {
        Some(Mode::Enforce)
    } else if pod.metadata.annotations.contains(annotation::ROUTED_MISSING) {
        Some(Mode::Audit)
    } else {
        None
    }
}

fn marks(pod: &Pod) -> impl Iterator<Item = &str> {
    let record = pod.metadata.annotations.get(annotation::ROUTED_ADDED).map_or("", |marks| marks.as_str());
    record.split(',').filter(|mark| !mark.is_empty())
}

fn is_marked(pod: &Pod, mark: &str) -> bool {
    marks(pod).contains(&mark)
}

fn term_mark(position: usize) -> String {
    format!("term-{position}")
}

fn expressions_path(term: usize) -> PointerBuf {
    let mut path = NODE_AFFINITY.with_trailing_token(REQUIRED);
    path.push_back("nodeSelectorTerms");
    path.push_back(term);
    path.push_back("matchExpressions");
    path
}

fn last_position<T: PartialEq>(items: &[T], wanted: &T) -> Option<usize> {
    items.iter().rposition(|item| item == wanted)
}

fn add(path: PointerBuf, value: Value) -> PatchOperation {
    PatchOperation::Add(AddOperation { path, value })
}

/// Appending to a list that is absent would fail, and replacing one that is empty loses nothing.
fn append(list: PointerBuf, is_empty: bool, item: Value) -> PatchOperation {
    if is_empty { add(list, vec![item].into()) } else { add(list.with_trailing_token("-"), item) }
}

/// `add` fails without a parent, so the highest missing object is added whole.
fn set_in_node_affinity(layout: &Layout, key: &str, value: Value) -> PatchOperation {
    let within = |key: &str, value: Value| Value::from_iter([(key, value)]);
    if layout.has_node_affinity() {
        add(NODE_AFFINITY.with_trailing_token(key), value)
    } else if layout.has_affinity() {
        add(NODE_AFFINITY.to_buf(), within(key, value))
    } else {
        add(AFFINITY.to_buf(), within("nodeAffinity", within(key, value)))
    }
}
