//! A stand-in for a cloud that applies a change to a node group, and for machines that fail.

use anyhow::Result;
use serde_json::{Value, json};

use crate::real_drain::{LULL, PATIENCE, RealDrain, name_of};
use crate::{Api, Kubelet, Verdict, wait_until};

impl RealDrain<'_> {
    /// The group's nodes, as they were made.
    pub fn nodes(&self) -> &[Value] {
        &self.nodes
    }

    /// Adds `count` nodes like the old ones, zone after zone, each changed by `edit`.
    pub fn launch(&self, count: usize, edit: impl Fn(&mut Value)) -> Result<()> {
        // The first two nodes are one of each zone.
        for (number, model) in self.nodes[..2].iter().cycle().take(count).enumerate() {
            let (mut node, name) = (model.clone(), format!("{}-next-{number}", self.name()));
            (node["metadata"]["name"], node["metadata"]["labels"]["kubernetes.io/hostname"]) =
                (name.clone().into(), name.into());
            edit(&mut node);
            self.api.create(&node)?;
        }
        self.settle(LULL / 2).map(drop)
    }

    /// Drains the nodes together, and ends them whatever is left. Returns whether every pod had left.
    pub fn delete(&self, names: &[String]) -> Result<bool> {
        self.cordon(names)?;
        let is_empty = self.empty(names, PATIENCE / 2)?;
        self.nodes.iter().filter(|node| names.contains(&name_of(node))).try_for_each(|node| self.destroy(node))?;
        self.settle(LULL)?;
        Ok(is_empty)
    }

    /// Merges `patch` into each of the old nodes.
    pub fn patch_nodes(&self, patch: &Value) -> Result<()> {
        self.nodes.iter().try_for_each(|node| self.api.patch(&Api::path_of(node), patch).map(drop))?;
        self.settle(LULL).map(drop)
    }

    /// Does something to the cluster, and says whether some owner has fewer pods on nodes afterwards.
    pub fn strands(&self, act: impl FnOnce() -> Result<()>) -> Result<bool> {
        let before = self.pods()?;
        act()?;
        Ok(self.judge(&before, true)?.strands)
    }

    /// Stops the nodes' heartbeats. Returns whether some owner ends with fewer pods on nodes that work.
    pub fn fail(&self, names: &[String]) -> Result<bool> {
        let (before, mark) = (self.pods()?, json!({"metadata": {"annotations": {Kubelet::DOWN: "true"}}}));
        let is_down = |pod: &Value| names.iter().any(|name| pod["spec"]["nodeName"] == *name);
        before
            .iter()
            .filter(|pod| is_down(pod))
            .try_for_each(|pod| self.api.patch(&Api::path_of(pod), &mark).map(drop))?;
        let paths: Vec<_> = names.iter().map(|name| format!("/api/v1/nodes/{name}")).collect();
        paths.iter().try_for_each(|path| self.api.patch(path, &mark).map(drop))?;
        for path in &paths {
            wait_until("the node to count as down", || Ok(self.api.get(path)?["spec"].get("taints").is_some()))?;
        }

        let strands = |pods: &[Value]| {
            let working: Vec<_> = pods.iter().filter(|pod| !is_down(pod)).cloned().collect();
            Verdict::of(&before, &working).strands
        };
        Ok(strands(&self.watch(PATIENCE, |pods| Ok(!strands(pods)))?))
    }
}
