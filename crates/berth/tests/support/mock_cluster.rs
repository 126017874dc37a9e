//! A mock API server that lists the objects that it is given.

use berth_lab::{Api, Server};
use serde_json::{Value, json};

/// The answer to a request for the version or for a list.
pub fn answer(target: &str, objects: &[Value]) -> (u16, String) {
    if target == "/version" {
        return (200, json!({"gitVersion": "v1.33.4"}).to_string());
    }
    let plural = |path: &str| path.split('?').next().unwrap().rsplit('/').next().unwrap().to_owned();
    let items: Vec<_> = objects.iter().filter(|object| plural(&Api::collection_of(object)) == plural(target)).collect();
    (200, json!({"metadata": {}, "items": items}).to_string())
}

pub fn serve(objects: Vec<Value>) -> Server {
    Server::start(None, move |target, _| answer(target, &objects)).unwrap()
}

/// A kubeconfig with a context for each server. The first is the current one.
pub fn kubeconfig(servers: &[(&str, String)]) -> String {
    let clusters = servers.iter().map(|(name, server)| json!({"name": name, "cluster": {"server": server}}));
    let contexts = servers.iter().map(|(name, _)| json!({"name": name, "context": {"cluster": name}}));
    let (clusters, contexts): (Vec<_>, Vec<_>) = clusters.zip(contexts).unzip();
    json!({"apiVersion": "v1", "kind": "Config", "current-context": servers[0].0, "clusters": clusters, "contexts": contexts})
        .to_string()
}

pub fn url_of(server: &Server) -> String {
    format!("http://{}", server.address)
}
