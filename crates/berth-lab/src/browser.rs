//! Headless Chromium, driven over WebDriver on loopback.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::programs::search_path;
use crate::{Api, Process, Workspace, free_port, text, wait_until};

const FLAGS: [&str; 9] = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--window-size=1360,900",
];

/// One window. Dropping it ends the browser.
pub struct Browser {
    driver: Api,
    session: String,
    _process: Process,
    /// Where its files are, and where a test may put pages.
    pub workspace: Workspace,
}

impl Browser {
    /// Starts it.
    pub fn start() -> Result<Self> {
        let find = |name| search_path(name).context("a browser test needs chromium and chromedriver on PATH");
        let (workspace, port) = (Workspace::new()?, free_port()?);
        let mut command = Command::new(find("chromedriver")?);
        command.arg(format!("--port={port}")).env("TMPDIR", workspace.path()).env("HOME", workspace.path());
        let mut process = workspace.spawn("chromedriver", &mut command)?;
        let driver = Api::new(&format!("http://127.0.0.1:{port}"), b"", "");
        wait_until("chromedriver", || process.check().map(|()| driver.get("/status").is_ok()))?;
        let mut flags = FLAGS.to_vec();
        // Chromium refuses to start as root with its sandbox on.
        if workspace.path().metadata()?.uid() == 0 {
            flags.push("--no-sandbox");
        }
        let options = json!({"binary": find("chromium")?, "args": flags});
        let wanted = json!({"goog:chromeOptions": options, "goog:loggingPrefs": {"browser": "ALL"}});
        let answer = driver.succeed("POST", "/session", &json!({"capabilities": {"alwaysMatch": wanted}}))?;
        Ok(Self {
            session: format!("/session/{}", text(&answer, "/value/sessionId")),
            driver,
            _process: process,
            workspace,
        })
    }

    fn post(&self, path: &str, body: &Value) -> Result<Value> {
        Ok(self.driver.succeed("POST", &format!("{}{path}", self.session), body)?["value"].take())
    }

    /// Loads a file.
    pub fn open(&self, file: &Path) -> Result<()> {
        self.post("/url", &json!({"url": format!("file://{}", file.display())})).map(drop)
    }

    /// The value of a JavaScript expression.
    pub fn evaluate(&self, expression: &str) -> Result<Value> {
        self.post("/execute/sync", &json!({"script": format!("return {expression}"), "args": []}))
    }

    /// Clicks the first element that a CSS selector finds, with the mouse.
    pub fn click(&self, selector: &str) -> Result<()> {
        let found = self.post("/element", &json!({"using": "css selector", "value": selector}))?;
        let id = found.as_object().and_then(|keys| keys.values().next()?.as_str()).context("no element")?;
        self.post(&format!("/element/{id}/click"), &json!({})).map(drop)
    }

    /// Presses a key for each character. WebDriver has characters for the keys that print nothing.
    pub fn press(&self, keys: &str) -> Result<()> {
        let strokes = keys.chars().flat_map(|key| ["keyDown", "keyUp"].map(|kind| json!({"type": kind, "value": key})));
        let keyboard = json!({"type": "key", "id": "keyboard", "actions": strokes.collect::<Vec<_>>()});
        self.post("/actions", &json!({"actions": [keyboard]})).map(drop)
    }

    /// Makes pages see a preference for `light` or `dark`.
    pub fn prefer(&self, scheme: &str) -> Result<()> {
        let features = json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]});
        self.post("/goog/cdp/execute", &json!({"cmd": "Emulation.setEmulatedMedia", "params": features})).map(drop)
    }

    /// What the console has shown since the last call, such as errors and refused requests.
    pub fn console(&self) -> Result<Value> {
        self.post("/se/log", &json!({"type": "browser"}))
    }

    /// The window, as a PNG.
    pub fn screenshot(&self) -> Result<Vec<u8>> {
        Ok(BASE64_STANDARD.decode(text(&self.driver.get(&format!("{}/screenshot", self.session))?, "/value"))?)
    }
}
