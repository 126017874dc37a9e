//! The flags that say where the cluster comes from, and which part of it to report.

mod warnings;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use berth_answer::words::{near, suggestion};
use berth_engine::scope::Scope;
use berth_kube::{Connection, Target};
use berth_manifest::{Environment, LoadError, Loaded, Loader, Sources};
use berth_model::api::LabelSelector;
use berth_model::{Cluster, ClusterBuilder, Coverage, Kind, Name, Version};
use clap::Args;
use itertools::Itertools;
use tokio::runtime::Runtime;

use crate::cluster_flags::ClusterFlags;
use crate::output;

#[derive(Args)]
#[command(next_help_heading = "Input")]
pub struct InputFlags {
    /// Read a file, a folder, an archive or - instead of the cluster; may be repeated, and later objects replace earlier ones
    #[arg(short = 'f', long = "filename", value_name = "PATH")]
    files: Vec<PathBuf>,
    /// Read what your kustomize or kubectl builds from a folder; for check it may be repeated, and each is checked by itself
    #[arg(short = 'k', long = "kustomize", value_name = "DIR")]
    overlays: Vec<PathBuf>,
    /// Pass a flag to that program, such as --kustomize-flag=--enable-helm; may be repeated
    #[arg(long = "kustomize-flag", value_name = "FLAG", requires = "overlays", allow_hyphen_values = true)]
    kustomize_flags: Vec<String>,
    /// Lay the files over the live cluster
    #[arg(long)]
    live: bool,
    /// Follow the rules of this version, such as 1.33, and not of the one that the server, the snapshot or the kubelets show
    #[arg(long, value_name = "VERSION")]
    kubernetes_version: Option<Version>,
}

#[derive(Args)]
#[command(next_help_heading = "Scope")]
pub struct ScopeFlags {
    /// Report on every namespace, as is the default with -f
    #[arg(short = 'A', long)]
    all_namespaces: bool,
    /// Report only on objects with these labels, such as app=web,tier!=db
    #[arg(short = 'l', long)]
    pub selector: Option<LabelSelector>,
}

/// A cluster that has been read.
pub struct Input {
    pub cluster: Cluster,
    /// How many objects were read, of any kind.
    pub objects: usize,
    /// How many manifests of each kind make pods in a way that berth cannot see.
    pub opaque: BTreeMap<Name, usize>,
    /// These three are empty unless it was read for review.
    sources: Sources,
    pub failures: Vec<LoadError>,
    environments: Vec<Environment>,
    /// The namespace to report on, unless `-A` says otherwise.
    namespace: Option<Name>,
    /// The cluster that the flags had read, for a command that has more to ask of it.
    pub live: Option<Live>,
}

/// An open connection, with the runtime that drives it. A second one would run a credential plugin again.
pub struct Live {
    pub connection: Connection,
    pub runtime: Runtime,
}

/// One environment of the input, or all of it.
pub struct View<'a> {
    pub cluster: Cluster,
    pub sources: &'a Sources,
}

impl InputFlags {
    pub fn has_files(&self) -> bool {
        !self.files.is_empty() || self.has_overlays()
    }

    pub fn has_overlays(&self) -> bool {
        !self.overlays.is_empty()
    }

    pub fn is_live(&self) -> bool {
        !self.has_files() || self.live
    }

    pub fn read(&self, flags: &ClusterFlags) -> Result<Input> {
        ensure!(self.overlays.len() < 2, "only `berth check` takes several overlays; ask about one at a time");
        self.read_with(flags, |builder| Loader::new(builder))
    }

    /// Records where each object came from, and goes on after a broken file.
    pub fn read_for_review(&self, flags: &ClusterFlags) -> Result<Input> {
        let input = self.read_with(flags, |builder| Loader::for_review(builder))?;
        input.failures.iter().for_each(|failure| output::error(&failure.to_string()));
        Ok(input)
    }

    fn read_with(&self, flags: &ClusterFlags, loader: fn(&mut ClusterBuilder) -> Loader<'_>) -> Result<Input> {
        let mut namespace = flags.namespace().map(Name::from);
        let live = if self.is_live() { Some(Live::open(&flags.target())?) } else { None };
        let mut builder = if let Some(Live { connection, runtime }) = &live {
            let home = namespace.clone().unwrap_or_else(|| connection.namespace().into());
            if !self.has_files() {
                namespace = Some(home.clone());
            }
            runtime.block_on(list_cluster(connection, &home))?
        } else {
            ClusterBuilder::new(namespace.clone().unwrap_or_else(|| "default".into()))
        };
        let (base, live_objects) = (builder.checkpoint(), builder.count());
        let mut loader = loader(&mut builder);
        for path in &self.files {
            loader.load(path)?;
        }
        for folder in self.overlays.iter().unique() {
            loader.load_rendered(folder, &self.kustomize_flags)?;
        }
        let loaded = loader.finish();
        warnings::about_files(&loaded);
        let Loaded { objects, opaque, sources, failures, .. } = loaded;
        if let Some(version) = &self.kubernetes_version {
            builder.record_version(version.clone());
        }
        let environments = sources.environments(&builder, &base);
        let cluster = builder.finish();
        // The process ends with its answer. Freeing each object first would take a twentieth of its time.
        std::mem::forget(cluster.clone());
        if let Some(asked) = flags.namespace()
            && failures.is_empty()
        {
            require_namespace(&cluster, asked)?;
        }
        Ok(Input { cluster, objects: live_objects + objects, opaque, sources, failures, environments, namespace, live })
    }
}

impl Live {
    fn open(target: &Target) -> Result<Self> {
        let runtime = crate::runtime::start()?;
        Ok(Self { connection: runtime.block_on(Connection::open(target))?, runtime })
    }
}

impl Input {
    /// The whole cluster behind a connection, with progress and warnings on stderr.
    pub async fn live(connection: &Connection) -> Result<Self> {
        Ok(Self::of(list_cluster(connection, connection.namespace()).await?))
    }

    /// The same in silence, over a connection of its own.
    pub async fn whole(target: &Target) -> Result<Self> {
        let connection = Connection::open(target).await?;
        let mut builder = ClusterBuilder::new(connection.namespace());
        connection.read_cluster(connection.namespace(), &mut builder).await?;
        Ok(Self::of(builder))
    }

    fn of(builder: ClusterBuilder) -> Self {
        let (opaque, sources, failures, environments, namespace, live) = Default::default();
        Self {
            objects: builder.count(),
            cluster: builder.finish(),
            opaque,
            sources,
            failures,
            environments,
            namespace,
            live,
        }
    }

    /// Each environment, or if there is only one, the input itself.
    pub fn views(&self) -> impl Iterator<Item = View<'_>> {
        let mut whole = None;
        if self.environments.is_empty() {
            whole = Some(View { cluster: self.cluster.clone(), sources: &self.sources });
        }
        let environments = self.environments.iter();
        environments
            .map(|environment| View { cluster: environment.cluster(), sources: &environment.sources })
            .chain(whole)
    }

    pub fn scope(&self, flags: &ScopeFlags) -> Scope {
        Scope {
            namespace: if flags.all_namespaces { None } else { self.namespace.clone() },
            selector: flags.selector.clone().unwrap_or_default(),
        }
    }

    /// The namespace of a name that comes without one.
    pub fn namespace(&self) -> &str {
        self.namespace.as_deref().unwrap_or("default")
    }

    /// Fails if it is not known which nodes there are. A cluster that was listed may truly have none.
    pub fn require_nodes(&self) -> Result<()> {
        match self.cluster.coverage(Kind::Node) {
            Coverage::Present => Ok(()),
            Coverage::Unreadable => bail!("nodes could not be listed, so there is nothing to place pods on"),
            Coverage::Absent => bail!(
                "the input holds no Nodes, so there is nothing to place pods on\n\
                 Add --live, or capture the cluster and give it first with -f:\n{}",
                warnings::how_to_capture()
            ),
        }
    }
}

/// A slip in `-n` must not give an all-clear.
fn require_namespace(cluster: &Cluster, asked: &str) -> Result<()> {
    let named = cluster.objects_of(Kind::Namespace).map(|namespace| &namespace.metadata().name);
    let used = cluster.objects().map(|object| &object.metadata().namespace).filter(|name| !name.is_empty());
    let known: BTreeSet<_> = named.chain(used).dedup().map(Name::as_str).collect();
    ensure!(
        known.is_empty() || known.contains(asked) || cluster.coverage(Kind::Namespace) == Coverage::Unreadable,
        "there is nothing in namespace {asked}{}",
        suggestion(&near(asked, known.iter().copied()))
    );
    Ok(())
}

async fn list_cluster(connection: &Connection, namespace: &str) -> Result<ClusterBuilder> {
    let mut builder = ClusterBuilder::new(namespace);
    let progress = output::progress("Reading the cluster");
    let unreadable = connection.read_cluster(namespace, &mut builder).await?;
    drop(progress);
    warnings::about_cluster(&unreadable);
    Ok(builder)
}
