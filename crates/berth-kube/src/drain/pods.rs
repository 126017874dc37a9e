//! Follows every pod from one listing on. After any break in the watch, it lists again.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use berth_engine::schedule::State;
use berth_model::api::Pod;
use berth_model::{Cluster, Kind, Name, Object};
use futures::stream::BoxStream;
use futures::{FutureExt, StreamExt};
use kube::api::{ApiResource, DynamicObject};
use kube::runtime::watcher;
use kube::{Api, ResourceExt};
use serde_json::json;
use tokio::time::sleep;

use crate::connection::Connection;
use crate::error::Error;
use crate::retry;

type Events = BoxStream<'static, watcher::Result<watcher::Event<DynamicObject>>>;

pub(super) struct PodWatch {
    connection: Arc<Connection>,
    events: Events,
    /// The uids in a listing that is due, or under way.
    listing: Option<HashSet<Name>>,
    /// How often it has broken since it last told of a change.
    failures: u32,
}

/// After a pause, a consistent listing and then every change.
fn watch(connection: Arc<Connection>, pause: Duration) -> Events {
    let start = async move {
        sleep(pause).await;
        let pods = ApiResource::erase::<k8s_openapi::api::core::v1::Pod>(&());
        watcher(Api::all_with(connection.client(), &pods), watcher::Config::default())
    };
    start.flatten_stream().boxed()
}

impl PodWatch {
    /// The whole cluster as it is now, and the watch that continues from its pods.
    pub async fn start(connection: &Arc<Connection>) -> Result<(Cluster, Self), Error> {
        let others: Vec<_> = Kind::all().filter(|kind| *kind != Kind::Pod).collect();
        let mut cluster = connection.read_kinds(&others).await?;
        let events = watch(connection.clone(), Duration::ZERO);
        let mut watch = Self { connection: connection.clone(), events, listing: None, failures: 0 };
        while let Some(event) = watch.events.next().await {
            match event {
                Ok(watcher::Event::InitApply(object)) => _ = cluster.insert(watch.decode(&object)?),
                Ok(watcher::Event::InitDone) => break,
                Ok(_) => {}
                Err(error) => {
                    let (cluster, cause) = (connection.description().into(), error.to_string());
                    return Err(Error::Unavailable { cluster, cause });
                }
            }
        }
        Ok((cluster, watch))
    }

    /// To pass over a pod would leave the drain counting on an older state of it.
    fn decode(&self, object: &DynamicObject) -> Result<Object, Error> {
        Object::decode(Kind::Pod, "v1", json!(object).to_string().as_bytes()).map_err(|error| Error::Request {
            action: format!("read pod {}/{}", object.namespace().unwrap_or_default(), object.name_any()),
            cluster: self.connection.description().into(),
            cause: error.to_string(),
        })
    }

    /// Whether the state is up to date, and not waiting for a new listing.
    pub fn is_whole(&self) -> bool {
        self.listing.is_none()
    }

    /// Waits for a change, and brings the state up to date with all that have come. It is safe to cancel.
    pub async fn follow(&mut self, state: &mut State) -> Result<(), Error> {
        let mut next = self.events.next().await;
        while let Some(event) = next {
            match event {
                Ok(event) => self.apply(event, state)?,
                Err(_) => self.restart(),
            }
            next = self.events.next().now_or_never().flatten();
        }
        Ok(())
    }

    fn restart(&mut self) {
        self.listing = Some(HashSet::new());
        self.events = watch(self.connection.clone(), retry::pause(self.failures, None));
        self.failures += 1;
    }

    fn apply(&mut self, event: watcher::Event<DynamicObject>, state: &mut State) -> Result<(), Error> {
        match event {
            watcher::Event::Init => self.listing = Some(HashSet::new()),
            watcher::Event::InitApply(object) => self.put(&object, state)?,
            watcher::Event::InitDone => {
                let (listed, before) = (self.listing.take().unwrap_or_default(), state.cluster().clone());
                for pod in before.all::<Pod>().filter(|pod| !listed.contains(&pod.metadata.uid)) {
                    state.remove_pod(pod);
                }
            }
            watcher::Event::Apply(object) => {
                self.failures = 0;
                self.put(&object, state)?;
            }
            watcher::Event::Delete(object) => {
                let (namespace, name) =
                    (Name::from(object.namespace().unwrap_or_default()), Name::from(object.name_any()));
                if let Some(pod) = state.cluster().get_in::<Pod>(&namespace, &name).cloned() {
                    state.remove_pod(&pod);
                }
            }
        }
        Ok(())
    }

    fn put(&mut self, object: &DynamicObject, state: &mut State) -> Result<(), Error> {
        if let Object::Pod(pod) = self.decode(object)? {
            if let Some(listed) = &mut self.listing {
                listed.insert(pod.metadata.uid.clone());
            }
            state.put_pod(Arc::unwrap_or_clone(pod));
        }
        Ok(())
    }
}
