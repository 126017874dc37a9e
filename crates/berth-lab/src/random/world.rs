//! The names that all generators share.

use super::dice::Dice;

pub(super) const NAMESPACES: [&str; 3] = ["shop", "data", "limited"];
pub(super) const APPS: [&str; 3] = ["web", "db", "cache"];
pub(super) const ZONES: [&str; 3] = ["zone-a", "zone-b", "zone-c"];
pub(super) const HOSTNAME: &str = "kubernetes.io/hostname";
pub(super) const ZONE: &str = "topology.kubernetes.io/zone";
pub(super) const BETA_ZONE: &str = "failure-domain.beta.kubernetes.io/zone";
pub(super) const REGION: &str = "topology.kubernetes.io/region";
pub(super) const EBS_ZONE: &str = "topology.ebs.csi.aws.com/zone";
pub(super) const DRIVERS: [&str; 3] = ["disk.example.com", "pool.example.com", "ebs.csi.aws.com"];

/// What every generator needs to know of the cluster being made.
pub(super) struct World {
    pub dice: Dice,
    pub nodes: Vec<String>,
}

impl World {
    pub fn node(&self) -> String {
        self.dice.pick(&self.nodes)
    }

    /// Mostly one namespace, so that pods meet.
    pub fn namespace(&self) -> &'static str {
        if self.dice.chance(70) { NAMESPACES[0] } else { self.dice.pick(&NAMESPACES) }
    }
}
