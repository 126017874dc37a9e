//! Reads what a Terraform plan, or a pair of CloudFormation templates, does to node groups.

mod aks;
mod cloudformation;
mod eks;
mod gke;
mod resource;
mod terraform;

pub use cloudformation::{Template, compare_templates};
pub use terraform::{PlanError, read_plan};
