//! Reads a whole cluster: every kind at once, each page by page.

use std::sync::{Mutex, MutexGuard, PoisonError};

use berth_model::api::{ConfigMap, Event, Pod};
use berth_model::{Cluster, ClusterBuilder, Coverage, Kind, Need, Object, decode_json};
use futures::future::try_join_all;
use http::StatusCode;
use jiff::Timestamp;
use kube::api::ListParams;
use kube::core::Request;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::answer::Answer;
use crate::connection::Connection;
use crate::error::Error;
use crate::objects::collection_path;

const WHOLE: &str = "application/json";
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

/// What one listing asks for.
struct Listing<'a> {
    kind: Kind,
    namespace: Option<&'a str>,
    fields: Option<String>,
    accept: &'static str,
}

impl<'a> Listing<'a> {
    fn of(kind: Kind, namespace: Option<&'a str>) -> Self {
        // What a ConfigMap holds does not leave the API server.
        let accept = if matches!(kind, Kind::ConfigMap | Kind::ServiceAccount) { METADATA_ONLY } else { WHOLE };
        Self { kind, namespace, fields: (kind == Kind::Event).then(|| "type=Warning".into()), accept }
    }
}

/// A builder to which several listings add at once.
struct SharedBuilder<'a>(Mutex<&'a mut ClusterBuilder>);

impl<'a> SharedBuilder<'a> {
    fn lock(&self) -> MutexGuard<'_, &'a mut ClusterBuilder> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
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
        self.read_into(&Kind::all().collect::<Vec<_>>(), namespace, builder).await
    }

    /// Only the objects of some kinds.
    pub(crate) async fn read_kinds(&self, kinds: &[Kind]) -> Result<Cluster, Error> {
        let mut builder = ClusterBuilder::new(self.namespace());
        self.read_into(kinds, self.namespace(), &mut builder).await?;
        Ok(builder.finish())
    }

    /// The objects of some kinds in one namespace. It fails unless all can be listed.
    pub async fn read_namespace(&self, kinds: &[Kind], namespace: &str) -> Result<Vec<Object>, Error> {
        let mut builder = ClusterBuilder::new(namespace);
        let shared = SharedBuilder(Mutex::new(&mut builder));
        for &kind in kinds {
            if let Some(status) = self.list(Listing::of(kind, Some(namespace)), &shared).await? {
                let (action, cluster) = (format!("list {}", kind.plural()), self.description.clone());
                return Err(Error::Request { action, cluster, cause: status.to_string() });
            }
        }
        Ok(builder.so_far().objects().cloned().collect())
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
        builder.record_time(Timestamp::now());
        let groups = self.served_groups(kinds).await?;
        let kinds =
            kinds.iter().filter(|kind| kind.need() != Need::AddOn || groups.iter().any(|group| group == kind.group()));
        let builder = &SharedBuilder(Mutex::new(builder));
        let outcomes = try_join_all(kinds.map(|&kind| async move {
            let mut refusal = self.list(Listing::of(kind, None), builder).await?;
            if kind.need() == Need::Required {
                self.note_listing(kind, refusal.is_none())?;
            }
            if refusal == Some(StatusCode::NOT_FOUND) && !self.serves_in_any_version(kind).await? {
                // The cluster can hold no such object, which is as good as an empty list.
                refusal = None;
            }
            let forbidden = refusal == Some(StatusCode::FORBIDDEN);
            if forbidden && kind.is_namespaced() {
                self.list(Listing::of(kind, Some(namespace)), builder).await?;
            }
            builder.lock().record_listing(kind, refusal.is_none());
            Ok::<_, Error>(refusal.map(|_| Unreadable { kind, forbidden }))
        }));
        let unreadable = outcomes.await?.into_iter().flatten().collect();
        self.read_autoscalers(builder).await?;
        Ok(unreadable)
    }

    /// The API groups that the server has, if that matters for one of the kinds.
    async fn served_groups(&self, kinds: &[Kind]) -> Result<Vec<String>, Error> {
        if kinds.iter().all(|kind| kind.need() != Need::AddOn) {
            return Ok(vec![]);
        }
        let answer = self.read("/apis").await?.unwrap_or_default();
        let groups = answer["groups"].as_array().into_iter().flatten();
        Ok(groups.filter_map(|group| group["name"].as_str()).map(String::from).collect())
    }

    /// Cluster Autoscaler's status, and what the autoscalers say in Events that are no warnings.
    async fn read_autoscalers(&self, builder: &SharedBuilder<'_>) -> Result<(), Error> {
        let cluster = builder.lock().so_far().clone();
        let maps = cluster.all::<ConfigMap>().filter(|map| map.is_of_autoscaler());
        let mut places: Vec<_> =
            maps.map(|map| (map.metadata.namespace.as_str(), map.metadata.name.as_str())).collect();
        // A role may allow this one ConfigMap and no other.
        if places.is_empty() && cluster.coverage(Kind::ConfigMap) == Coverage::Unreadable {
            places.push(ConfigMap::AUTOSCALER_STATUS);
        }
        for (namespace, name) in places {
            let fields = Some(format!("metadata.name={name}"));
            self.list(Listing { kind: Kind::ConfigMap, namespace: Some(namespace), fields, accept: WHOLE }, builder)
                .await?;
        }

        if builder.lock().so_far().has_autoscaler() && cluster.coverage(Kind::Event) == Coverage::Present {
            let listings = Event::NORMAL_SCALING_REASONS
                .iter()
                .map(|reason| Listing { fields: Some(format!("reason={reason}")), ..Listing::of(Kind::Event, None) });
            try_join_all(listings.map(|listing| self.list(listing, builder))).await?;
        }
        Ok(())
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
        Listing { kind, namespace, fields, accept }: Listing<'_>,
        builder: &SharedBuilder<'_>,
    ) -> Result<Option<StatusCode>, Error> {
        let failed = |cause: String| Error::Request {
            action: format!("list {}", kind.plural()),
            cluster: self.description.clone(),
            cause,
        };
        let collection = Request::new(collection_path(kind, namespace));
        let mut parameters = ListParams { field_selector: fields, ..ListParams::default().limit(PAGE_SIZE) };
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
                    // Other listings of Events run beside this one, and an Event that is gone does no harm.
                    if kind != Kind::Event {
                        builder.lock().forget(kind);
                    }
                    continue;
                }
                // A cluster in trouble may well fail to list its Events.
                other if kind.need() != Need::Required => return Ok(Some(other)),
                _ => return Err(self.refused(&format!("list {}", kind.plural()), &Answer::of(&response))),
            }
            let page: Page<'_> = serde_json::from_slice(response.body())
                .map_err(|error| failed(format!("the answer is not a list: {error}")))?;
            for item in page.items.unwrap_or_default() {
                match Object::decode(kind, kind.api_version(), item.get().as_bytes()) {
                    Ok(object) => _ = builder.lock().add(object),
                    // Another release of an add-on may have fields of another shape.
                    Err(_) if kind.need() == Need::AddOn => return Ok(Some(StatusCode::UNPROCESSABLE_ENTITY)),
                    Err(error) => return Err(failed(error.to_string())),
                }
            }
            if page.metadata.next.is_empty() {
                return Ok(None);
            }
            parameters.continue_token = Some(page.metadata.next);
        }
    }
}
