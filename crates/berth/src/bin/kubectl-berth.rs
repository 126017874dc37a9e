//! What kubectl runs for `kubectl berth`.

mod launcher;

fn main() -> std::process::ExitCode {
    launcher::run()
}
