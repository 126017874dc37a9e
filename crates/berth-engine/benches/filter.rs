//! Prints the mean microseconds that filtering takes for the waiting pods of a dump, and how many those are.

use std::env;
use std::error::Error;
use std::hint::black_box;
use std::path::Path;
use std::time::Instant;

use berth_engine::schedule::{Cycle, State};
use berth_manifest::Loader;
use berth_model::ClusterBuilder;
use berth_model::api::Pod;

fn main() -> Result<(), Box<dyn Error>> {
    let dump = env::args().nth(1).ok_or("name a dump, or run `cargo xtask bench live`")?;
    let mut builder = ClusterBuilder::new("default");
    Loader::new(&mut builder).load(Path::new(&dump))?;
    let state = State::new(&builder.finish());
    let pods: Vec<_> = state.cluster().all::<Pod>().filter(|pod| pod.is_unscheduled()).collect();
    // Each once, as the scheduler does it.
    let start = Instant::now();
    pods.iter().for_each(|pod| _ = black_box(Cycle::new(&state, pod).feasible_nodes()));
    let mean = start.elapsed().as_secs_f64() / f64::from(u32::try_from(pods.len())?);
    println!("{} {}", mean * 1e6, pods.len());
    Ok(())
}
