//! Reads a whole cluster: every kind at once, each page by page.

use std::{cell::RefCell, sync::PoisonError};

use berth_model::{Cluster, ClusterBuilder, Kind, Need, Object, api::Pod, decode_json};
use futures::future::try_join_all;
use http::StatusCode;
use kube::{api::ListParams, core::Request};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::{answer::Answer, connection::Connection, error::Error, objects::collection_path};

const METADATA_ONLY: &str = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1";
const PAGE_SIZE: u32 = 500;
/// How often a listing may start again because its snapshot has expired.
const MAX_RESTARTS: u32 = 3;

/// A kind that the API server would not list.
#[derive(Debug)]
pub struct Unreadable {
    /// The kind.
    pub kind: Kind,
    /// Whether RBAC forbids it, as opposed to the server serving it only in a version that berth does not read.
    pub forbidden: bool,
}

#[derive(Deserialize)]
struct Page<'a> {
    metadata: PageMeta,
    #[serde(borrow)]
    items: Option<Vec<&'a RawValue>>,
}

#[derive(Deserialize)]
struct PageMeta {
    #[serde(default, rename = "continue")]
    next: String,
}

impl Connection {
    /// Adds every object that bears on placement. A kind that may not be listed everywhere is still read in
    /// `namespace`, if it may be there, and is returned as unreadable.
    pub async fn read_cluster(&self, namespace: &str, builder: &mut ClusterBuilder) -> Result<Vec<Unreadable>, Error> {
        self.read_into(Kind::ALL, namespace, builder).await
    }

    /// Only the objects of some kinds.
    pub(crate) async fn read_kinds(&self, kinds: &[Kind]) -> Result<Cluster, Error> {
        let mut builder = ClusterBuilder::new(self.namespace());
        self.read_into(kinds, self.namespace(), &mut builder).await?;
        Ok(builder.finish())
    }

    /// The pods of one node, from a new listing.
    pub(crate) async fn pods_on(&self, node: &str) -> Result<Vec<Pod>, Error> {
        let failed = |cause: String| Error::Request {
            action: format!("list the pods of {node}"),
            cluster: self.description.clone(),
            cause,
        };
        let list = self.read(&format!("/api/v1/pods?fieldSelector=spec.nodeName%3D{node}")).await?.unwrap_or_default();
        let items = list["items"].as_array().ok_or_else(|| failed("the answer is not a list".into()))?;
        items
            .iter()
            .map(|item| decode_json(item.to_string().as_bytes()).map_err(|error| failed(error.to_string())))
            .collect()
    }

    async fn read_into(
        &self,
        kinds: &[Kind],
        namespace: &str,
        builder: &mut ClusterBuilder,
    ) -> Result<Vec<Unreadable>, Error> {
        if let Some(Ok(version)) = self.version().map(str::parse) {
            builder.record_version(version);
        }
        let builder = &RefCell::new(builder);
        let outcomes = try_join_all(kinds.iter().map(|&kind| async move {
            let mut refusal = self.list(kind, None, builder).await?;
            if kind.need() == Need::Required {
                self.note_listing(kind, refusal.is_none())?;
            }
            if refusal == Some(StatusCode::NOT_FOUND) && !self.serves_in_any_version(kind).await? {
                // The cluster can hold no such object, which is as good as an empty list.
                refusal = None;
            }
            let forbidden = refusal == Some(StatusCode::FORBIDDEN);
            if forbidden && kind.is_namespaced() {
                self.list(kind, Some(namespace), builder).await?;
            }
            builder.borrow_mut().record_listing(kind, refusal.is_none());
            Ok::<_, Error>(refusal.map(|_| Unreadable { kind, forbidden }))
        }));
        Ok(outcomes.await?.into_iter().flatten().collect())
    }

    /// Asks discovery, since the objects of a kind may exist under a version that berth does not read.
    async fn serves_in_any_version(&self, kind: Kind) -> Result<bool, Error> {
        // Every API server has the core group, so whatever denies that is not telling the truth.
        if kind.group().is_empty() {
            return Ok(true);
        }
        let Some(group) = self.read(&format!("/apis/{}", kind.group())).await? else { return Ok(false) };
        let versions = group["versions"].as_array().into_iter().flatten();
        for version in versions.filter_map(|version| version["groupVersion"].as_str()) {
            let served = self.read(&format!("/apis/{version}")).await?.unwrap_or_default();
            if served["resources"].as_array().into_iter().flatten().any(|resource| resource["name"] == kind.plural()) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// A server that is starting forbids everything for a moment, and what it listed before must not seem to be gone.
    fn note_listing(&self, kind: Kind, is_answered: bool) -> Result<(), Error> {
        let mut listed = self.listed.lock().unwrap_or_else(PoisonError::into_inner);
        if is_answered {
            listed.insert(kind);
        } else if listed.contains(&kind) {
            let cause = format!("it no longer lists {}", kind.plural());
            return Err(Error::Unavailable { cluster: self.description.clone(), cause });
        }
        Ok(())
    }

    /// Adds all objects of a kind, or returns the status with which the server refuses.
    async fn list(
        &self,
        kind: Kind,
        namespace: Option<&str>,
        builder: &RefCell<&mut ClusterBuilder>,
    ) -> Result<Option<StatusCode>, Error> {
        let failed = |cause: String| Error::Request {
            action: format!("list {}", kind.plural()),
            cluster: self.description.clone(),
            cause,
        };
        let collection = Request::new(collection_path(kind, namespace));
        let mut parameters = ListParams::default().limit(PAGE_SIZE);
        if kind == Kind::Event {
            parameters = parameters.fields("type=Warning");
        }
        // What a ConfigMap holds never leaves the API server.
        let accept =
            if matches!(kind, Kind::ConfigMap | Kind::ServiceAccount) { METADATA_ONLY } else { "application/json" };
        let mut restarts = 0;
        loop {
            let request = collection.list(&parameters).map_err(|error| failed(error.to_string()))?;
            let response = self.get_as(&request.uri().to_string(), accept).await?;
            match response.status() {
                StatusCode::OK => {}
                refusal @ (StatusCode::FORBIDDEN | StatusCode::NOT_FOUND) => return Ok(Some(refusal)),
                StatusCode::GONE if restarts < MAX_RESTARTS => {
                    restarts += 1;
                    parameters.continue_token = None;
                    builder.borrow_mut().forget(kind);
                    continue;
                }
                // A cluster in trouble may well fail to list its Events.
                other if kind.need() == Need::Optional => return Ok(Some(other)),
                _ => return Err(self.refused(&format!("list {}", kind.plural()), &Answer::of(&response))),
            }
            let page: Page<'_> = serde_json::from_slice(response.body())
                .map_err(|error| failed(format!("the answer is not a list: {error}")))?;
            for item in page.items.unwrap_or_default() {
                let object = Object::decode(kind, kind.api_version(), item.get().as_bytes());
                _ = builder.borrow_mut().add(object.map_err(|error| failed(error.to_string()))?);
            }
            if page.metadata.next.is_empty() {
                return Ok(None);
            }
            parameters.continue_token = Some(page.metadata.next);
        }
    }
}
