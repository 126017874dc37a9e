//! The code of the two small programs that kubectl looks for by name.
//!
//! They do not link the library, since each further link of it would add minutes to an installation.

use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, ExitCode};
use std::{env, io};

/// The name of this program, from which `berth` learns how it was called.
const NAME: &str = env!("CARGO_BIN_NAME");
const NO_ANSWER: u8 = 2;

/// Replaces this process with `berth`, so that signals reach it and its exit status is the one that the caller sees.
pub fn run() -> ExitCode {
    match find_berth() {
        Ok(berth) => {
            let error = Command::new(&berth).arg0(NAME).args(env::args_os().skip(1)).exec();
            eprintln!("error: cannot run {}: {error}", berth.display());
        }
        Err(error) => eprintln!("error: cannot find berth: {error}"),
    }
    eprintln!("{NAME} only starts the program berth, which must be in the same folder.");
    ExitCode::from(NO_ANSWER)
}

/// The neighbour of this program's real file, which may have been reached through a link.
fn find_berth() -> io::Result<PathBuf> {
    let launcher = env::current_exe()?.canonicalize()?;
    let berth = launcher.with_file_name("berth");
    if berth.canonicalize().is_ok_and(|berth| berth == launcher) {
        return Err(io::Error::other(format!("{} is {NAME} under another name", berth.display())));
    }
    Ok(berth)
}
