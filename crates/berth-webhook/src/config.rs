//! The routing that is in force, from a file that may change.

use std::path::PathBuf;
use std::sync::Arc;

use berth_engine::route::Routing;
use serde_json::Value;
use tokio::sync::watch;

use crate::error::Error;
use crate::metrics::Metrics;
use crate::watch::Watched;

/// Reads a configuration file's bytes.
pub type ParseConfig = dyn Fn(&[u8]) -> Result<Routing, String> + Send + Sync;

/// The configuration file, and how to read it.
pub struct ConfigFile {
    /// The file.
    pub path: PathBuf,
    /// Its errors go to the log as they are.
    pub parse: Box<ParseConfig>,
}

/// Keeps `in_force` up to date, for ever, with the server's `namespace` exempt. Only a bad file at the start is an error.
pub(crate) async fn maintain(
    file: Option<ConfigFile>,
    namespace: Option<String>,
    in_force: &watch::Sender<Arc<Routing>>,
    metrics: &Metrics,
) -> Result<(), Error> {
    let install = |mut routing: Routing| {
        routing.exempt.namespaces.extend(namespace.clone());
        in_force.send_replace(Arc::new(routing));
    };
    let Some(ConfigFile { path, parse }) = file else {
        install(Routing::default());
        return std::future::pending().await;
    };
    let start = |files: &[Vec<u8>]| {
        if is_blank(&files[0]) {
            tracing::warn!("the configuration has no settings, so the mode is enforce");
        }
        parse(&files[0]).map(install)
    };
    let reload = |files: &[Vec<u8>]| {
        // An editor empties a file before it fills it, and a template that renders nothing leaves its comments. The
        // defaults, which enforce, are not what anyone meant by that.
        if is_blank(&files[0]) {
            return Err("the file has no settings; for the defaults, write `routing: {}`".into());
        }
        parse(&files[0]).map(install)
    };
    let watched = Watched::open([path], start).map_err(Error::Files)?;
    watched.follow("configuration", &metrics.config_reloads, reload).await;
    Ok(())
}

/// Whether a file has only comments, and keys with nothing under them.
fn is_blank(file: &[u8]) -> bool {
    berth_manifest::read_config(file).is_ok_and(|settings| has_no_value(&settings))
}

fn has_no_value(settings: &Value) -> bool {
    match settings {
        Value::Null => true,
        Value::Object(keys) => !keys.is_empty() && keys.values().all(has_no_value),
        _ => false,
    }
}
