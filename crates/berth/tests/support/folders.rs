//! Folders of files for berth to read.

use std::fs;

use tempfile::TempDir;

use super::{Run, command, run};

pub fn folder(files: &[(&str, String)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    folder
}

pub fn berth_in(folder: &TempDir, arguments: &[&str]) -> Run {
    run(command().current_dir(folder).args(arguments).args(["-f", "."]), "")
}
