//! The `berth` program.

fn main() -> std::process::ExitCode {
    berth::run()
}
