//! Follows every pod from one listing on. An expired watch lists again, and a dropped one reconnects.

use std::collections::HashSet;

use berth_engine::schedule::State;
use berth_model::{Cluster, Kind, Name, Object, api::Pod};
use futures::{FutureExt, StreamExt, stream::BoxStream};
use kube::{
    Api,
    api::{ApiResource, DynamicObject},
    runtime::{WatchStreamExt, watcher},
};

use crate::{Connection, Error};

pub(super) struct PodWatch {
    events: BoxStream<'static, watcher::Result<watcher::Event<DynamicObject>>>,
    /// The uids in a listing that is under way.
    listing: Option<HashSet<Name>>,
}

fn decode(object: &DynamicObject) -> Option<Pod> {
    let object = Object::decode(Kind::Pod, "v1", &serde_json::to_vec(object).ok()?).ok()?;
    if let Object::Pod(pod) = object { Some(std::sync::Arc::unwrap_or_clone(pod)) } else { None }
}

impl PodWatch {
    /// The whole cluster as it is now, and the watch that continues from its pods.
    pub async fn start(connection: &Connection) -> Result<(Cluster, Self), Error> {
        let unavailable = |cause: String| Error::Unavailable { cluster: connection.description.clone(), cause };
        let others: Vec<_> = Kind::ALL.iter().copied().filter(|kind| *kind != Kind::Pod).collect();
        let mut cluster = connection.read_kinds(&others).await?;
        let resource = ApiResource::erase::<k8s_openapi::api::core::v1::Pod>(&());
        let mut events = watcher(Api::all_with(connection.client(), &resource), watcher::Config::default())
            .default_backoff()
            .boxed();
        while let Some(event) = events.next().await {
            match event.map_err(|error| unavailable(error.to_string()))? {
                watcher::Event::InitApply(object) => {
                    decode(&object).into_iter().for_each(|pod| _ = cluster.insert(pod));
                }
                watcher::Event::InitDone => break,
                _ => {}
            }
        }
        Ok((cluster, Self { events, listing: None }))
    }

    /// Whether the state is whole, and not in the middle of a new listing.
    pub fn is_whole(&self) -> bool {
        self.listing.is_none()
    }

    /// Waits for a change, and brings the state up to date with all that have come. It is safe to cancel.
    pub async fn follow(&mut self, state: &mut State) {
        let mut next = self.events.next().await;
        while let Some(event) = next {
            match event {
                Ok(watcher::Event::Init) => self.listing = Some(HashSet::new()),
                Ok(watcher::Event::Apply(object) | watcher::Event::InitApply(object)) => {
                    let Some(pod) = decode(&object) else { return };
                    self.listing.iter_mut().for_each(|listed| _ = listed.insert(pod.metadata.uid.clone()));
                    state.put_pod(pod);
                }
                Ok(watcher::Event::Delete(object)) => decode(&object).iter().for_each(|pod| state.remove_pod(pod)),
                Ok(watcher::Event::InitDone) => {
                    let (listed, before) = (self.listing.take().unwrap_or_default(), state.cluster().clone());
                    before
                        .all::<Pod>()
                        .filter(|pod| !listed.contains(&pod.metadata.uid))
                        .for_each(|pod| state.remove_pod(pod));
                }
                // It tries again by itself. If the server stays away, the drain's claims lapse and it holds still.
                Err(_) => {}
            }
            next = self.events.next().now_or_never().flatten();
        }
    }
}
