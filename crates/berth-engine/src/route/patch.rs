//! A routing decision as a JSON Patch.
//!
//! The webhook can be called twice for one pod, and the verdict can change in between: a sidecar that is bare on the
//! first call may have LimitRange defaults on the second. So the patch records what it adds, and can take it back.

use berth_model::api::{NodeSelectorTerm, Pod, PreferredNodeTerm, Toleration, WirePod, annotation};
use itertools::Itertools;
use serde::{Deserialize, de::IgnoredAny};
use serde_json::{Value, json};

use super::{Decision, Exemption, Mode, Routing};

const ANNOTATIONS: &str = "/metadata/annotations";
const TOLERATIONS: &str = "/spec/tolerations";
const NODE_AFFINITY: &str = "/spec/affinity/nodeAffinity";
const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";
const PREFERENCE_WEIGHT: i32 = 100;

/// The words in the annotation that records what was added. A term is `term-` and its position.
const TOLERATION_MARK: &str = "toleration";
const PREFERENCE_MARK: &str = "preference";

/// Which of a patch's parents exist in a pod's JSON. The model cannot tell an absent map from an empty one.
///
/// Reading it also proves that the lists into which a patch points hold no nulls, which the model would drop.
#[derive(Default, Deserialize)]
pub struct Layout {
    metadata: MetadataLayout,
    spec: SpecLayout,
}

#[derive(Default, Deserialize)]
struct MetadataLayout {
    annotations: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
struct SpecLayout {
    affinity: Option<AffinityLayout>,
    #[serde(rename = "tolerations")]
    _tolerations: Option<Vec<Entry>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AffinityLayout {
    node_affinity: Option<NodeAffinityLayout>,
}

#[derive(Deserialize)]
struct NodeAffinityLayout {
    #[serde(rename = "requiredDuringSchedulingIgnoredDuringExecution")]
    _required: Option<RequiredLayout>,
    #[serde(rename = "preferredDuringSchedulingIgnoredDuringExecution")]
    _preferred: Option<Vec<Entry>>,
}

#[derive(Deserialize)]
struct RequiredLayout {
    #[serde(rename = "nodeSelectorTerms")]
    _terms: Option<Vec<TermLayout>>,
}

#[derive(Deserialize)]
struct TermLayout {
    #[serde(rename = "matchExpressions")]
    _expressions: Option<Vec<Entry>>,
}

#[derive(Deserialize)]
struct Entry {}

fn add(path: &str, value: impl Into<Value>) -> Value {
    Value::from_iter([("op", "add".into()), ("path", path.into()), ("value", value.into())])
}

fn remove(path: &str) -> Value {
    json!({"op": "remove", "path": path})
}

/// Appending to a list that is absent would fail, and replacing one that is empty loses nothing.
fn append(path: &str, is_empty: bool, item: Value) -> Value {
    if is_empty { add(path, vec![item]) } else { add(&format!("{path}/-"), item) }
}

fn annotation_path(key: &str) -> String {
    format!("{ANNOTATIONS}/{}", key.replace('/', "~1"))
}

fn marks(pod: &Pod) -> impl Iterator<Item = &str> {
    pod.metadata
        .annotations
        .get(annotation::ROUTED_ADDED)
        .into_iter()
        .flat_map(|marks| marks.split(','))
        .filter(|mark| !mark.is_empty())
}

impl Routing {
    /// The operations that carry out a decision; none if the pod is already as it should be.
    pub fn patch(&self, pod: &Pod, layout: &Layout, decision: &Decision) -> Vec<Value> {
        match decision {
            Decision::Route(missing) => self.route(pod, layout, missing),
            Decision::Declared if self.exemption(pod).is_none_or(|why| why == Exemption::OtherPool) => {
                self.take_back(pod)
            }
            Decision::Exempt(_, Exemption::OtherPool) => self.take_back(pod),
            _ => vec![],
        }
    }

    /// The pod as admission would leave it.
    pub fn apply(&self, pod: &Pod, decision: &Decision) -> Pod {
        let patched = || {
            let mut document = serde_json::to_value(pod).ok()?;
            let patch = self.patch(pod, &Layout::deserialize(&document).ok()?, decision);
            json_patch::patch(&mut document, &serde_json::from_value::<json_patch::Patch>(patch.into()).ok()?).ok()?;
            WirePod::deserialize(document).ok()
        };
        // Only a pod with no spec at all fails, and nothing would admit that.
        patched().map_or_else(|| pod.clone(), Pod::from)
    }

    fn route(&self, pod: &Pod, layout: &Layout, missing: &str) -> Vec<Value> {
        let mut additions = Vec::new();
        let taint = self.pool.to_taint();
        let tolerates =
            pod.spec.tolerations.iter().any(|own| own.tolerates(&taint) && own.toleration_seconds.is_none());
        if self.mode != Mode::Audit && !tolerates {
            let toleration =
                json!({"key": taint.key, "operator": "Equal", "value": taint.value, "effect": taint.effect});
            additions.push((TOLERATION_MARK.into(), append(TOLERATIONS, pod.spec.tolerations.is_empty(), toleration)));
        }
        match self.mode {
            Mode::Enforce => additions.extend(self.require_pool(pod, layout)),
            Mode::Prefer => additions.extend(self.prefer_pool(pod, layout)),
            Mode::Audit => {}
        }
        let (added, mut patch): (Vec<String>, Vec<_>) = additions.into_iter().unzip();
        let known = marks(pod).collect_vec();
        let added = known
            .iter()
            .copied()
            .chain(added.iter().map(String::as_str).filter(|mark| !known.contains(mark)))
            .join(",");

        let wanted = [(annotation::ROUTED_MISSING, missing), (annotation::ROUTED_ADDED, &added)];
        let changed = wanted.into_iter().filter(|(key, value)| {
            !value.is_empty() && pod.metadata.annotations.get(key).is_none_or(|present| present != value)
        });
        if layout.metadata.annotations.is_some() {
            patch.extend(changed.map(|(key, value)| add(&annotation_path(key), value)));
        } else {
            patch.push(add(ANNOTATIONS, changed.collect::<Value>()));
        }
        patch
    }

    /// Terms are alternatives, so the pool is added to each. An empty term matches no node, and must stay so.
    fn require_pool(&self, pod: &Pod, layout: &Layout) -> Vec<(String, Value)> {
        let pool = self.pool.requirement();
        let Some(required) = &pod.spec.affinity.node_affinity.required else {
            return vec![(
                "term-0".into(),
                set_in_node_affinity(layout, REQUIRED, json!({"nodeSelectorTerms": [self.pool_term()]})),
            )];
        };
        let terms = required.node_selector_terms.iter().enumerate();
        terms
            .filter(|(_, term)| !term.is_empty() && !term.match_expressions.contains(&pool))
            .map(|(position, term)| {
                let path = format!("{NODE_AFFINITY}/{REQUIRED}/nodeSelectorTerms/{position}/matchExpressions");
                (format!("term-{position}"), append(&path, term.match_expressions.is_empty(), json!(pool)))
            })
            .collect()
    }

    fn prefer_pool(&self, pod: &Pod, layout: &Layout) -> Option<(String, Value)> {
        let (preferred, wanted) = (&pod.spec.affinity.node_affinity.preferred, self.pool_preference());
        let operation = match preferred.as_slice() {
            _ if preferred.contains(&wanted) => return None,
            [] => set_in_node_affinity(layout, PREFERRED, json!([wanted])),
            _ => add(&format!("{NODE_AFFINITY}/{PREFERRED}/-"), json!(wanted)),
        };
        Some((PREFERENCE_MARK.into(), operation))
    }

    fn take_back(&self, pod: &Pod) -> Vec<Value> {
        let is_marked = |mark: &str| marks(pod).contains(&mark);
        let (pool, affinity) = (self.pool.requirement(), &pod.spec.affinity.node_affinity);
        let toleration = pod.spec.tolerations.iter().rposition(|own| *own == Toleration::of(&self.pool.to_taint()));
        let preference = affinity.preferred.iter().rposition(|own| *own == self.pool_preference());
        let mut paths = Vec::new();
        paths.extend(
            toleration.filter(|_| is_marked(TOLERATION_MARK)).map(|position| format!("{TOLERATIONS}/{position}")),
        );
        paths.extend(
            preference
                .filter(|_| is_marked(PREFERENCE_MARK))
                .map(|position| format!("{NODE_AFFINITY}/{PREFERRED}/{position}")),
        );

        let terms = affinity.required.as_ref().map_or(&[][..], |required| &required.node_selector_terms);
        if is_marked("term-0") && terms == [self.pool_term()] {
            paths.push(format!("{NODE_AFFINITY}/{REQUIRED}"));
        } else {
            // A term with nothing else in it stays: emptied, it would match no node.
            let marked = terms
                .iter()
                .enumerate()
                .filter(|(position, term)| is_marked(&format!("term-{position}")) && **term != self.pool_term());
            paths.extend(marked.filter_map(|(position, term)| {
                let expression = term.match_expressions.iter().rposition(|own| *own == pool)?;
                Some(format!("{NODE_AFFINITY}/{REQUIRED}/nodeSelectorTerms/{position}/matchExpressions/{expression}"))
            }));
        }
        let annotations = [annotation::ROUTED_MISSING, annotation::ROUTED_ADDED].into_iter();
        paths.extend(annotations.filter(|key| pod.metadata.annotations.contains(key)).map(annotation_path));
        paths.iter().map(|path| remove(path)).collect()
    }

    fn pool_term(&self) -> NodeSelectorTerm {
        NodeSelectorTerm { match_expressions: vec![self.pool.requirement()], match_fields: vec![] }
    }

    fn pool_preference(&self) -> PreferredNodeTerm {
        PreferredNodeTerm { weight: PREFERENCE_WEIGHT, preference: self.pool_term() }
    }
}

/// `add` fails without a parent, so the highest missing object is added whole.
fn set_in_node_affinity(layout: &Layout, key: &str, value: Value) -> Value {
    let within = |key: &str, value: Value| Value::from_iter([(key, value)]);
    match layout.spec.affinity.as_ref().map(|affinity| &affinity.node_affinity) {
        None => add("/spec/affinity", within("nodeAffinity", within(key, value))),
        Some(None) => add(NODE_AFFINITY, within(key, value)),
        Some(Some(_)) => add(&format!("{NODE_AFFINITY}/{key}"), value),
    }
}
