//! Counts each app's ready replicas at every change of any pod.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread::{self, JoinHandle},
    time::Duration,
};

use anyhow::{Result, anyhow, ensure};
use serde_json::Value;

use crate::{Api, text};

/// Watches one namespace.
pub struct Tally {
    is_over: Arc<AtomicBool>,
    thread: JoinHandle<BTreeMap<String, usize>>,
}

#[derive(Default)]
struct Counts {
    /// The app of each ready pod, by uid.
    ready: HashMap<String, String>,
    least: BTreeMap<String, usize>,
    version: Option<String>,
}

impl Tally {
    /// Starts from the apps that have a ready pod now.
    pub fn start(api: &Api, namespace: &str) -> Result<Self> {
        let (api, path, is_over) =
            (api.clone(), format!("/api/v1/namespaces/{namespace}/pods"), Arc::new(AtomicBool::new(false)));
        let (mut counts, ending) = (Counts::default(), is_over.clone());
        counts.advance(&api, &path)?;
        let thread = thread::spawn(move || {
            loop {
                let is_last = ending.load(Ordering::Relaxed);
                match counts.advance(&api, &path) {
                    Ok(()) if is_last => return counts.least,
                    Ok(()) => {}
                    Err(_) => {
                        counts.version = None;
                        thread::sleep(Duration::from_millis(50));
                    }
                }
            }
        });
        Ok(Self { is_over, thread })
    }

    /// The fewest ready replicas that each app has had.
    pub fn finish(self) -> Result<BTreeMap<String, usize>> {
        self.is_over.store(true, Ordering::Relaxed);
        self.thread.join().map_err(|_| anyhow!("the tally failed"))
    }
}

impl Counts {
    /// Takes the next second's events, or after a break in the watch, a new listing.
    fn advance(&mut self, api: &Api, path: &str) -> Result<()> {
        let Some(version) = &self.version else {
            let list = api.get(path)?;
            self.ready.clear();
            list["items"].as_array().into_iter().flatten().for_each(|pod| self.note(pod, true));
            self.version = Some(text(&list, "/metadata/resourceVersion").into());
            self.count();
            return Ok(());
        };
        let events = match api.get(&format!("{path}?watch=1&timeoutSeconds=1&resourceVersion={version}"))? {
            Value::String(lines) => lines.lines().map(serde_json::from_str).collect::<Result<_, _>>()?,
            only => vec![only],
        };
        for event in events {
            ensure!(event["type"] != "ERROR", "the watch has expired");
            self.note(&event["object"], event["type"] != "DELETED");
            self.version = Some(text(&event, "/object/metadata/resourceVersion").into());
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
            *least = self.ready.values().filter(|own| *own == app).count().min(*least);
        }
    }
}
