//! The commands that change a cluster, against a scripted API server that fails as a real one cannot be made to.

mod api_server;
mod evictions;
mod faults;
mod fix;
mod signals;
mod stage;
mod turns;
