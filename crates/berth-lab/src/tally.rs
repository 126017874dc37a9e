//! Counts each app's ready replicas at every change of any pod. It misses no change, or else it fails.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};

use anyhow::{Result, anyhow, ensure};
use serde_json::Value;

use crate::{Api, text, wait_for};

/// Watches one namespace.
pub struct Tally {
    is_over: Arc<AtomicBool>,
    thread: JoinHandle<Result<BTreeMap<String, usize>>>,
}

#[derive(Default)]
struct Counts {
    /// The app of each ready pod, by uid.
    ready: HashMap<String, String>,
    least: BTreeMap<String, usize>,
    /// Of the last change that it has seen.
    version: String,
}

impl Tally {
    /// Starts from the apps that have a ready pod now.
    pub fn start(api: &Api, namespace: &str) -> Result<Self> {
        let (api, path, is_over) =
            (api.clone(), format!("/api/v1/namespaces/{namespace}/pods"), Arc::new(AtomicBool::new(false)));
        let (mut counts, ending) = (Counts::listed(&api.get(&path)?), is_over.clone());
        let thread = thread::spawn(move || {
            loop {
                let is_last = ending.load(Ordering::Relaxed);
                // After a break it goes on from the same version. A new listing would hide what happened in between.
                let watch = format!("{path}?watch=1&timeoutSeconds=1&resourceVersion={}", counts.version);
                let events = wait_for("a watch of the pods", || Ok(api.get(&watch).ok()))?;
                counts.follow(events)?;
                if is_last {
                    return Ok(counts.least);
                }
            }
        });
        Ok(Self { is_over, thread })
    }

    /// The fewest ready replicas that each app has had.
    pub fn finish(self) -> Result<BTreeMap<String, usize>> {
        self.is_over.store(true, Ordering::Relaxed);
        self.thread.join().map_err(|_| anyhow!("the tally failed"))?
    }
}

impl Counts {
    fn listed(list: &Value) -> Self {
        let mut counts = Self { version: text(list, "/metadata/resourceVersion").into(), ..Self::default() };
        for pod in list["items"].as_array().into_iter().flatten() {
            counts.note(pod, true);
        }
        counts.count();
        counts
    }

    /// Takes what one watch has told.
    fn follow(&mut self, events: Value) -> Result<()> {
        let events = match events {
            Value::String(lines) => lines.lines().map(serde_json::from_str).collect::<Result<_, _>>()?,
            only => vec![only],
        };
        for event in events {
            if event["type"] == "ERROR" {
                ensure!(event["object"]["code"] != 410, "the tally has missed changes: {}", event["object"]["message"]);
                continue;
            }
            self.note(&event["object"], event["type"] != "DELETED");
            self.version = text(&event, "/object/metadata/resourceVersion").into();
            self.count();
        }
        Ok(())
    }

    fn note(&mut self, pod: &Value, exists: bool) {
        let mut conditions = pod["status"]["conditions"].as_array().into_iter().flatten();
        let is_ready = conditions.any(|condition| condition["type"] == "Ready" && condition["status"] == "True");
        let (uid, app) = (text(pod, "/metadata/uid"), text(pod, "/metadata/labels/app"));
        if exists && is_ready && pod["metadata"].get("deletionTimestamp").is_none() {
            self.ready.insert(uid.into(), app.into());
            self.least.entry(app.into()).or_insert(usize::MAX);
        } else {
            self.ready.remove(uid);
        }
    }

    fn count(&mut self) {
        for (app, least) in &mut self.least {
            *least = self.ready.values().filter(|other| *other == app).count().min(*least);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicUsize;

    use serde_json::json;

    use super::*;
    use crate::{Server, wait_until};

    fn pod(ready: &str, version: &str) -> Value {
        let metadata = json!({"uid": "1", "resourceVersion": version, "labels": {"app": "web"}});
        json!({"metadata": metadata, "status": {"conditions": [{"type": "Ready", "status": ready}]}})
    }

    /// The first watch fails, and the second tells `events`. Every listing shows the pod ready.
    fn tally_across_a_break(events: &[Value]) -> Result<BTreeMap<String, usize>> {
        let lines = events.iter().map(|event| event.to_string() + "\n").collect::<Vec<_>>().concat();
        let watches = Arc::new(AtomicUsize::new(0));
        let begun = watches.clone();
        let server = Server::start(None, move |target, _| {
            if !target.contains("watch") {
                return (200, json!({"metadata": {"resourceVersion": "1"}, "items": [pod("True", "1")]}).to_string());
            }
            match begun.fetch_add(1, Ordering::Relaxed) {
                0 => (503, String::new()),
                1 => (200, lines.clone()),
                _ => (200, String::new()),
            }
        })?;
        let tally = Tally::start(&Api::new(&format!("http://{}", server.address), &[], ""), "shop")?;
        wait_until("the second watch", || Ok(watches.load(Ordering::Relaxed) > 1))?;
        tally.finish()
    }

    #[test]
    fn a_dip_during_a_break_is_seen_or_else_the_tally_fails() {
        let dip = [pod("False", "2"), pod("True", "3")].map(|pod| json!({"type": "MODIFIED", "object": pod}));
        assert_eq!(tally_across_a_break(&dip).unwrap()["web"], 0);
        let expired = tally_across_a_break(&[json!({"type": "ERROR", "object": {"code": 410}})]);
        assert!(expired.unwrap_err().to_string().contains("missed changes"));
    }
}
