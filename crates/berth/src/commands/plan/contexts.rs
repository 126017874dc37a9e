//! The flags that ask one question of many clusters.

use std::sync::{Mutex, PoisonError};
use std::thread;

use anyhow::{Result, bail, ensure};
use berth_answer::words::{near, suggestion};
use berth_kube::Target;
use clap::Args;
use itertools::Itertools;

use crate::input::Input;
use crate::render::printable;
use crate::{output, runtime};

/// Each of them is in memory while it is rehearsed.
const CLUSTERS_AT_ONCE: usize = 4;

#[derive(Args)]
#[command(next_help_heading = "Many clusters")]
#[group(conflicts_with_all = ["files", "overlays", "live", "kubernetes_version", "probe", "emit", "accept"])]
#[group(multiple = false)]
pub struct ContextFlags {
    /// Rehearse in every context of the kubeconfig, and print one row for each
    #[arg(long)]
    all_contexts: bool,
    /// The same for these contexts; may be repeated, or be a list with commas
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    contexts: Vec<String>,
}

impl ContextFlags {
    pub fn is_given(&self) -> bool {
        self.all_contexts || !self.contexts.is_empty()
    }

    /// Reads each context's cluster, and gives it to `answer`. One that fails does not stop the others.
    pub fn ask_each<T: Send>(
        &self,
        target: &Target,
        answer: impl Fn(&str, Result<Input>) -> T + Sync,
    ) -> Result<Vec<T>> {
        let (contexts, runtime) = (self.names(target)?, runtime::start()?);
        let (waiting, progress) = (Mutex::new(contexts.iter().enumerate()), output::progress("Reading the clusters"));
        let take_next = || waiting.lock().unwrap_or_else(PoisonError::into_inner).next();
        let answers = Mutex::new(Vec::new());
        let work = || {
            while let Some((position, context)) = take_next() {
                progress.set_message(printable(&format!("Rehearsing {context}")).into_owned());
                let target = Target { context: Some(context.clone()), ..target.clone() };
                let input = runtime.block_on(Input::whole(&target));
                let answer = answer(context, input);
                answers.lock().unwrap_or_else(PoisonError::into_inner).push((position, answer));
            }
        };
        thread::scope(|scope| (0..CLUSTERS_AT_ONCE).for_each(|_| _ = scope.spawn(work)));
        let answers = answers.into_inner().unwrap_or_else(PoisonError::into_inner);
        Ok(answers.into_iter().sorted_by_key(|(position, _)| *position).map(|(_, answer)| answer).collect())
    }

    fn names(&self, target: &Target) -> Result<Vec<String>> {
        // One cluster's credentials must not be sent to all the others.
        for (flag, value) in [
            ("--context", &target.context),
            ("--cluster", &target.cluster),
            ("--user", &target.user),
            ("--server", &target.server),
            ("--token", &target.token),
        ] {
            ensure!(value.is_none(), "{flag} is for one cluster, and cannot go with --all-contexts or --contexts");
        }
        let known = target.contexts()?;
        ensure!(!known.is_empty(), "the kubeconfig has no contexts");
        if let Some(unknown) = self.contexts.iter().find(|name| !known.contains(name)) {
            let near = near(unknown, known.iter().map(String::as_str));
            bail!("the kubeconfig has no context named {unknown}{}", suggestion(&near));
        }
        Ok(if self.all_contexts { known } else { self.contexts.iter().unique().cloned().collect() })
    }
}
