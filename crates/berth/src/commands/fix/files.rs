//! Makes fixes in files.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};

use anyhow::Result;
use berth_manifest::{Sources, TextFile};
use berth_model::Change;
use berth_rules::Fix;

use super::repair::{Leftovers, Repair, fixes};
use crate::output;
use crate::render::{diff, printable};

/// Each file that has been read, with its text so far.
type Drafts<'a> = BTreeMap<&'a Path, (TextFile, String)>;

pub(super) fn run<'a>(repairs: &'a [Repair<'a>], only_show: bool) -> Result<Leftovers<'a>> {
    let (mut drafts, mut leftovers, mut made) = (Drafts::new(), Leftovers::default(), Vec::new());
    for (finding, fix, sources) in fixes(repairs) {
        match draft(fix, sources, &mut drafts) {
            Ok(paths) => made.push((finding, fix, paths)),
            Err(reason) => leftovers.decline(finding, &reason),
        }
    }
    let mut unwritten = Vec::new();
    for (path, (file, text)) in drafts.iter().filter(|(_, (file, text))| file.text != *text) {
        if only_show {
            output::plain(&diff::unified(&path.to_string_lossy(), &file.text, text))?;
        } else if let Err(error) = file.replace(text) {
            output::error(&format!("{} is unchanged: {error}", path.display()));
            unwritten.push(path.to_path_buf());
        }
    }
    leftovers.has_failed = !unwritten.is_empty();
    for (finding, fix, paths) in made {
        if paths.iter().any(|path| unwritten.contains(path)) {
            leftovers.findings.push(finding);
            continue;
        }
        if !only_show {
            let path = paths.first().map(|path| path.display().to_string()).unwrap_or_default();
            output::plain(&format!(
                "{}\n",
                printable(&format!("{path}: {}: {} ({})", finding.object, fix.summary, finding.rule))
            ))?;
        }
        for (_, command) in &fix.secrets {
            output::note(&format!(
                "before you apply {}, run this where its certificates are:\n  {command}",
                finding.object
            ));
        }
        for (change, field) in fix.changes.iter().filter_map(|change| Some((change, change.immutable_field()?))) {
            output::note(&format!(
                "if {} exists in a cluster, it must be recreated, since {field} is immutable",
                change.object()
            ));
        }
    }
    Ok(leftovers)
}

/// Makes all of a fix's changes in the drafts, or none. Returns the files.
fn draft<'a>(fix: &Fix, sources: &'a Sources, drafts: &mut Drafts<'a>) -> Result<Vec<PathBuf>, String> {
    let mut edited: BTreeMap<_, String> = BTreeMap::new();
    for change in &fix.changes {
        let Change::Patch(object, edits) = change else {
            return Err(format!("{} must be deleted", change.object()));
        };
        let path =
            sources.path_of(object).ok_or_else(|| format!("{object} must change too, and is in none of the files"))?;
        sources.check_editable(object).map_err(|error| error.to_string())?;
        let (_, text) = match drafts.entry(path) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let file = TextFile::read(path).map_err(|error| format!("cannot edit {}: {error}", path.display()))?;
                let text = file.text.clone();
                new.insert((file, text))
            }
        };
        let new = berth_manifest::edit(edited.get(path).unwrap_or(text), object, edits);
        edited.insert(path, new.map_err(|declined| format!("in {}, {declined}", path.display()))?);
    }
    let paths = edited.keys().map(PathBuf::from).collect();
    for (path, new) in edited {
        drafts.entry(path).and_modify(|(_, text)| *text = new);
    }
    Ok(paths)
}
