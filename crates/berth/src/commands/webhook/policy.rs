//! `berth webhook policy`.

use anyhow::Result;
use berth_webhook::policy;
use clap::Args;

use crate::{
    Globals,
    output::{self, DataFormat},
};

/// Print the routing as a native admission policy and its binding, which need no server
#[derive(Args)]
pub struct Policy {
    /// The version of admissionregistration.k8s.io; Kubernetes 1.34 and 1.35 have only v1beta1, behind a feature gate
    #[arg(long, default_value = "v1", value_parser = ["v1", "v1beta1"], value_name = "VERSION")]
    api_version: String,
    /// What the API server does with a pod if the policy fails
    #[arg(long = "failure-policy", default_value = "Ignore", value_parser = ["Ignore", "Fail"], value_name = "POLICY")]
    on_failure: String,
    /// The name of both objects
    #[arg(long, default_value = "berth")]
    name: String,
    /// The output format
    #[arg(short, long, value_enum, default_value = "yaml", value_name = "FORMAT")]
    output: DataFormat,
}

impl Policy {
    pub fn run(&self, globals: &Globals) -> Result<()> {
        let options =
            policy::Options { name: &self.name, version: &self.api_version, failure_policy: &self.on_failure };
        output::objects(self.output, &policy::objects(&globals.config.load()?.routing, &options)?)
    }
}
