//! Development tasks, run as `cargo xtask`.

mod bench;
mod cargo;
mod dist;
mod e2e;
mod fuzz;
mod lint;
mod notices;

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    Bench(bench::Bench),
    Dist(dist::Dist),
    E2e(e2e::E2e),
    Fuzz(fuzz::Fuzz),
    Lint(lint::Lint),
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Bench(task) => task.run(),
        Task::Dist(task) => task.run(),
        Task::E2e(task) => task.run(),
        Task::Fuzz(task) => task.run(),
        Task::Lint(task) => task.run(),
    }
}
