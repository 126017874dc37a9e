//! The recommended settings of an EKS managed node group, under each tool's own names.

use berth_answer::plan::upgrade::{GroupReport, Report};
use berth_answer::words::list;
use berth_engine::platform::{Platform, Strategy};
use clap::ValueEnum;
use itertools::Itertools;

use super::printable;

#[derive(Clone, Copy, ValueEnum)]
pub enum Tool {
    Cdk,
    Terraform,
    Cloudformation,
    Eksctl,
}

pub fn of(tool: Tool, report: &Report, force: bool) -> String {
    let mark = if matches!(tool, Tool::Cdk) { "//" } else { "#" };
    let snippet = |group: &GroupReport| {
        let found = &group.findings;
        let lost = list(found.lost.iter().filter(|loss| loss.whole).map(|loss| &loss.pod));
        let mut remarks = vec![format!("Node group {}.", group.group)];
        if !group.succeeds {
            remarks.push(format!("As rehearsed, {} would block; mend that first.", list(&found.blocking_pods)));
        }
        if !found.stranded.is_empty() {
            remarks.push(format!("{} would be stranded.", list(&found.stranded)));
        }
        if !found.never_ready.is_empty() {
            remarks.push(format!("{} would not start again.", list(&found.never_ready)));
        }
        if !lost.is_empty() {
            remarks.push(format!("{lost} would be lost."));
        }
        if group.incomplete || !report.assumed_absent.is_empty() {
            remarks.push("This rests on assumptions; run without --emit to see them.".into());
        }
        let remarks = remarks.iter().map(|remark| format!("{mark} {}\n", printable(remark))).join("");
        remarks + &settings(tool, group, force)
    };
    report.groups.iter().filter(|group| group.platform == Platform::Eks).map(snippet).join("\n")
}

fn settings(tool: Tool, group: &GroupReport, force: bool) -> String {
    let (name, batch) = (printable(&group.group), group.max_unavailable.unwrap_or(1));
    let strategy = if group.strategy == Strategy::Minimal { "MINIMAL" } else { "DEFAULT" };
    match (tool, group.strategy == Strategy::Minimal) {
        (Tool::Cdk, false) => format!(
            "// In the props of eks.Nodegroup, where forceUpdate defaults to true:\n\
             maxUnavailable: {batch},\n\
             forceUpdate: {force},\n"
        ),
        (Tool::Cdk, true) => format!(
            "// In the props of eks.CfnNodegroup, since Nodegroup has no strategy (and its forceUpdate defaults to true):\n\
             updateConfig: {{ maxUnavailable: {batch}, updateStrategy: '{strategy}' }},\n\
             forceUpdateEnabled: {force},\n"
        ),
        (Tool::Terraform, false) => format!(
            "# In the aws_eks_node_group resource:\n\
             force_update_version = {force}\n\
             update_config {{\n  max_unavailable = {batch}\n}}\n"
        ),
        (Tool::Terraform, true) => format!(
            "# In the aws_eks_node_group resource; update_strategy needs version 6.26 of the AWS provider:\n\
             force_update_version = {force}\n\
             update_config {{\n  max_unavailable = {batch}\n  update_strategy = \"{strategy}\"\n}}\n"
        ),
        (Tool::Cloudformation, _) => format!(
            "# In the Properties of the AWS::EKS::Nodegroup:\n\
             ForceUpdateEnabled: {force}\n\
             UpdateConfig:\n  MaxUnavailable: {batch}\n  UpdateStrategy: {strategy}\n"
        ),
        (Tool::Eksctl, is_minimal) => format!(
            "# In its entry of managedNodeGroups. Then run, since an upgrade does not read this setting from the file:\n\
             #   eksctl update nodegroup -f FILE\n\
             #   eksctl upgrade nodegroup --cluster CLUSTER --name {name}{}\n{}\
             updateConfig:\n  maxUnavailable: {batch}\n",
            if force { " --force-upgrade" } else { "" },
            if is_minimal { "# eksctl has no setting for the MINIMAL strategy.\n" } else { "" },
        ),
    }
}
