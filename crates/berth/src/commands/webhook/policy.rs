//! `berth webhook policy`.

use anyhow::Result;
use berth_webhook::policy::{self, FailurePolicy, Version};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::de::DeserializeOwned;

use crate::globals::Globals;
use crate::output::{self, DataFormat};

/// Print the routing as a native admission policy and its binding, which need no server
#[derive(Args)]
pub struct Policy {
    /// The version of admissionregistration.k8s.io; Kubernetes 1.34 and 1.35 have only v1beta1, behind a feature gate
    #[arg(long, default_value = "v1", value_parser = one_of::<Version>(["v1", "v1beta1"]), value_name = "VERSION")]
    api_version: Version,
    /// What the API server does with a pod if the policy fails
    #[arg(long = "failure-policy", default_value = "Ignore", value_name = "POLICY")]
    #[arg(value_parser = one_of::<FailurePolicy>(["Ignore", "Fail"]))]
    on_failure: FailurePolicy,
    /// The name of both objects
    #[arg(long, default_value = "berth")]
    name: String,
    /// The output format
    #[arg(short, long, value_enum, default_value = "yaml", value_name = "FORMAT")]
    output: DataFormat,
}

/// Reads an enum of the API by its names there.
fn one_of<T: DeserializeOwned + Clone + Send + Sync + 'static>(
    names: [&'static str; 2],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(names).try_map(|name| serde_json::from_value(name.into()))
}

impl Policy {
    pub fn run(&self, globals: &Globals) -> Result<()> {
        let options = policy::Options { name: &self.name, version: self.api_version, failure_policy: self.on_failure };
        output::objects(self.output, &policy::objects(&globals.config.load()?.routing, &options)?)
    }
}
