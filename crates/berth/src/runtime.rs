//! The runtime of the commands that talk to a cluster.

use std::io;

use tokio::runtime::{Builder, Runtime};

pub fn start() -> io::Result<Runtime> {
    Builder::new_multi_thread().enable_all().build()
}
