//! The HTML reports of the largest cluster, in a browser.

use std::fs::File;
use std::time::Instant;

use anyhow::{Result, ensure};
use berth_lab::Browser;

use super::clusters;
use super::dump::Layout;
use super::runner::BenchRunner;

/// It ends once what has changed has been drawn.
const NEXT_FRAME: &str = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))";

pub fn run(runner: &BenchRunner) -> Result<()> {
    runner.write("compact.json", Layout::Compact, clusters::usual, runner.nodes)?;
    println!(
        "\n| Report | MB | Seconds to open | To show a node | To show a pod | To filter |\n|---|---|---|---|---|---|"
    );
    for work in ["why", "plan upgrade group-0"] {
        let (file, mut berth) = (runner.folder.join("report.html"), runner.command());
        berth.args(work.split(' ')).args(["-o", "html", "-f", "compact.json"]).current_dir(&runner.folder);
        ensure!(matches!(berth.stdout(File::create(&file)?).status()?.code(), Some(0 | 1)), "`{work}` failed");
        let browser = Browser::start()?;
        let time = |action: &dyn Fn() -> Result<()>| {
            let start = Instant::now();
            action()?;
            browser.evaluate(NEXT_FRAME)?;
            anyhow::Ok(format!("{:.2}", start.elapsed().as_secs_f64()))
        };
        let seconds = [
            time(&|| browser.open(&file))?,
            time(&|| browser.click(".cell"))?,
            time(&|| browser.click(".subject"))?,
            time(&|| browser.press("/7"))?,
        ];
        let megabytes = f64::from(u32::try_from(file.metadata()?.len())?) / 1e6;
        println!("| `{work}` | {megabytes:.1} | {} |", seconds.join(" | "));
    }
    Ok(())
}
