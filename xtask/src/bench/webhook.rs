//! Reviews a second, beside nginx giving a fixed answer to the same request.

use std::net::TcpStream;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use berth_lab::webhook::Webhook;
use berth_lab::{Workspace, free_port, wait_until};

use super::objects;
use super::runner::BenchRunner;

const SCRIPT: &str = r#"wrk.method = "POST"
wrk.headers["Content-Type"] = "application/json"
wrk.body = io.open("review.json"):read("*a")"#;

pub fn run(runner: &BenchRunner) -> Result<()> {
    let workspace = Workspace::new()?;
    let webhook = Webhook::with_files(runner.command(), &workspace, "", &[])?;
    let port = free_port()?;
    let folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|use_| format!("{use_}_temp_path temp;"));
    let config = format!(
        "daemon off; worker_processes auto; pid nginx.pid; events {{}}
        http {{
          access_log off; keepalive_requests 1000000000; {}
          server {{
            listen 127.0.0.1:{port} ssl; ssl_protocols TLSv1.3; ssl_certificate tls.crt; ssl_certificate_key tls.key;
            return 200 '{{\"response\":{{\"allowed\":true}}}}';
          }}
        }}",
        folders.join(" ")
    );
    workspace.write("nginx.conf", config)?;
    workspace.write("post.lua", SCRIPT)?;
    let mut nginx = Command::new("nginx");
    let mut nginx =
        workspace.spawn("nginx", nginx.args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(workspace.path()))?;
    wait_until("nginx", || nginx.check().map(|()| TcpStream::connect(("127.0.0.1", port)).is_ok()))?;

    println!("\n| Reviews a second | Bytes | nginx | berth | Share | berth's peak MB |\n|---|---|---|---|---|---|");
    for (name, is_declared) in [("A pod that declares its resources", true), ("A pod that is routed", false)] {
        let review = objects::review(is_declared).to_string();
        workspace.write("review.json", &review)?;
        let (nginx, berth) = (rate(&workspace, port)?, rate(&workspace, webhook.client.address.port())?);
        let (share, [_, peak]) = (100.0 * berth / nginx, webhook.process.memory()?);
        println!("| {name} | {} | {nginx:.0} | {berth:.0} | {share:.0}% | {peak:.0} |", review.len());
    }
    Ok(())
}

fn rate(workspace: &Workspace, port: u16) -> Result<f64> {
    let mut wrk = Command::new("wrk");
    wrk.args(["--threads=1", "--connections=32", "--duration=8s", "--script=post.lua"]).current_dir(workspace.path());
    let printed = berth_lab::run(wrk.arg(format!("https://127.0.0.1:{port}/mutate")))?;
    ensure!(!printed.contains("Non-2xx") && !printed.contains("Socket errors"), "requests failed:\n{printed}");
    let rate = printed.lines().find_map(|line| line.strip_prefix("Requests/sec:")?.trim().parse().ok());
    rate.with_context(|| format!("wrk printed no rate:\n{printed}"))
}
