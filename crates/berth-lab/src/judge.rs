//! Asks the real scheduler about many pods without letting it bind any.
//!
//! An extender on loopback is sent the nodes that passed every filter, and the victims that preemption has chosen.
//! It records them and turns them all down, so the cluster never changes.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::mpsc;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::{Api, ControlPlane, Options, Ruling, Server, Trial, qualified_name, random, text, wait_for};

/// A control plane that judges one random cluster after another.
pub struct Judge {
    plane: ControlPlane,
    fixtures: Vec<Value>,
}

impl Judge {
    /// Starts the control plane, with the objects that all random clusters share.
    pub fn start(version: Option<&'static str>) -> Result<Self> {
        let plane = ControlPlane::start(&Options { version, api_server_only: true, ..Options::default() })?;
        let fixtures = random::install_fixtures(&plane.api)?;
        Ok(Self { plane, fixtures })
    }

    /// Builds a cluster, has it judged, and removes it.
    pub fn try_scenario(&self, scenario: &random::Scenario) -> Result<Trial> {
        let api = &self.plane.api;
        let version = text(&api.get("/version")?, "/gitVersion").into();
        let installed = scenario.install(api)?;
        let current = installed.iter().map(|object| api.get(&Api::path_of(object)).map(without_bookkeeping));
        let stored = self.fixtures.iter().cloned().map(Ok).chain(current).collect::<Result<Vec<_>>>()?;
        let rulings = self.rule(&stored, scenario.asks_preemption)?;
        installed.iter().rev().try_for_each(|object| api.purge(object))?;
        Ok(Trial { seed: scenario.seed, version, stored, written: scenario.manifests(), rulings })
    }

    /// The scheduler starts last, so that its caches hold the whole cluster before it judges the first pod.
    fn rule(&self, stored: &[Value], preemption: bool) -> Result<BTreeMap<String, Ruling>> {
        let (calls, received) = mpsc::channel();
        let server = Server::start(None, move |_, call| {
            let answer = refusal(&call);
            // A call that comes after the trial has nobody to hear it.
            let _ = calls.send(call);
            (200, answer.to_string())
        })?;
        let post_filter = if preemption { json!({}) } else { json!({"disabled": [{"name": "*"}]}) };
        let configuration = json!({
            "percentageOfNodesToScore": 100, "podInitialBackoffSeconds": 600, "podMaxBackoffSeconds": 600,
            "profiles": [{"plugins": {"postFilter": post_filter}}],
            "extenders": [{
                "urlPrefix": format!("http://{}", server.address),
                "filterVerb": "filter", "preemptVerb": "preempt", "nodeCacheCapable": true,
            }],
        });
        let pods = self.run_scheduler(configuration)?;

        let nominations = |pods: &[Value]| -> BTreeMap<_, _> {
            let nominated = pods.iter().filter(|pod| pod["status"].get("nominatedNodeName").is_some());
            nominated.map(|pod| (qualified_name(pod), text(pod, "/status/nominatedNodeName").to_owned())).collect()
        };
        ensure!(nominations(stored) == nominations(&pods), "the scheduler changed a nomination during the trial");
        Ok(rulings(&pods, &received.try_iter().collect::<Vec<_>>(), preemption))
    }

    fn run_scheduler(&self, configuration: Value) -> Result<Vec<Value>> {
        let mut scheduler = self.plane.start_scheduler(configuration)?;
        wait_for("a ruling on every pod", || {
            scheduler.check()?;
            let pods = self.plane.api.pods()?;
            let all_judged = unscheduled(&pods).all(|pod| !message_of(pod).is_empty());
            Ok(if all_judged { Some(pods) } else { None })
        })
    }
}

fn without_bookkeeping(mut object: Value) -> Value {
    object["metadata"].as_object_mut().map(|metadata| metadata.remove("managedFields"));
    object
}

/// An answer to either verb that leaves no node.
fn refusal(call: &Value) -> Value {
    let nodes = call["NodeNames"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let refused: BTreeMap<_, _> = nodes.map(|node| (node, "recorded")).collect();
    json!({"NodeNames": [], "FailedAndUnresolvableNodes": refused, "NodeNameToMetaVictims": {}})
}

fn unscheduled(pods: &[Value]) -> impl Iterator<Item = &Value> {
    pods.iter().filter(|pod| text(pod, "/spec/nodeName").is_empty())
}

fn message_of(pod: &Value) -> &str {
    let mut conditions = pod["status"]["conditions"].as_array().into_iter().flatten();
    conditions.find(|condition| condition["type"] == "PodScheduled").map_or("", |condition| text(condition, "/message"))
}

fn rulings(pods: &[Value], calls: &[Value], preemption: bool) -> BTreeMap<String, Ruling> {
    let names: HashMap<_, _> = pods.iter().map(|pod| (text(pod, "/metadata/uid"), qualified_name(pod))).collect();
    let rule = |pod: &Value| {
        let its_calls = || calls.iter().filter(|call| call["Pod"]["metadata"]["uid"] == pod["metadata"]["uid"]);
        let feasible = its_calls().filter_map(|call| call["NodeNames"].as_array()).flatten().filter_map(Value::as_str);
        let feasible: BTreeSet<_> = feasible.map(String::from).collect();
        if !feasible.is_empty() {
            return Ruling { feasible, ..Ruling::default() };
        }
        let victims =
            its_calls().filter_map(|call| call["NodeNameToMetaVictims"].as_object()).flatten().map(|(node, chosen)| {
                let uids = chosen["Pods"].as_array().into_iter().flatten().map(|victim| text(victim, "/UID"));
                (node.clone(), uids.filter_map(|uid| names.get(uid).cloned()).collect())
            });
        // Before 1.32 the remarks on preemption can follow an empty list of reasons.
        let whole = message_of(pod).split(" preemption: ").next().unwrap_or_default();
        let message = whole.split_once(". ").map_or(whole.into(), |(sentence, _)| format!("{sentence}."));
        Ruling { feasible, message: Some(message), victims: if preemption { Some(victims.collect()) } else { None } }
    };
    unscheduled(pods).map(|pod| (qualified_name(pod), rule(pod))).collect()
}
