//! What kubectl runs when the user presses Tab after `kubectl berth`.

mod launcher;

fn main() -> std::process::ExitCode {
    launcher::run()
}
