//! The built program, run on files and against mock servers. None of this needs a control plane.
#![cfg(test)]

mod accept;
mod autoscaler_cases;
mod autoscalers;
mod bad_input;
mod captures;
mod causes;
mod changes;
mod check;
mod connection;
mod custom_workloads;
mod devices;
mod fix;
mod folders;
mod gates;
mod kinds;
mod kustomize;
mod lifecycle;
mod local_pv;
mod manual;
mod many_clusters;
mod markdown;
mod operators;
mod plan_change;
mod plan_drain;
mod plan_outage;
mod plan_route;
mod plan_upgrade;
mod plugin;
mod rancher;
mod recorded;
mod refusals;
mod released;
mod remedies;
mod replacements;
mod rules;
mod snapshot;
#[path = "../support/mod.rs"]
mod support;
mod versions;
mod watch;
mod webhook_server;
mod why_pods;
mod why_workloads;
