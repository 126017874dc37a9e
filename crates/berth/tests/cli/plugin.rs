//! The launchers that kubectl runs, and completion under their names.

use std::fs;
use std::io::Write;
use std::os::unix::fs::symlink;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::support::{Run, berth, repository, run};

const PLUGIN: &str = env!("CARGO_BIN_EXE_kubectl-berth");
const COMPLETER: &str = env!("CARGO_BIN_EXE_kubectl_complete-berth");

fn command(program: impl AsRef<Path>) -> Command {
    let mut command = Command::new(program.as_ref());
    command.current_dir(repository()).env_clear().env("KUBECONFIG", "/nonexistent/kubeconfig");
    command
}

fn launch(program: impl AsRef<Path>, arguments: &[&str]) -> Run {
    run(command(program).args(arguments), "")
}

#[test]
fn the_plugin_answers_as_berth_does_also_through_a_link() {
    let folder = tempfile::tempdir().unwrap();
    let links = [folder.path().join("a/kubectl-berth"), folder.path().join("b/kubectl-berth")];
    for (link, target) in links.iter().zip([PLUGIN, env!("CARGO_BIN_EXE_berth")]) {
        fs::create_dir(link.parent().unwrap()).unwrap();
        symlink(target, link).unwrap();
    }
    for plugin in [Path::new(PLUGIN), &links[0], &links[1]] {
        for (arguments, status) in
            [(&["rules"][..], 0), (&["why", "-f", "examples/cluster.yaml"], 1), (&["why", "-f", "no such file"], 2)]
        {
            let (got, expected) = (launch(plugin, arguments), berth(arguments));
            assert_eq!((got.status, got.stdout, got.stderr), (status, expected.stdout, expected.stderr));
        }
        assert!(launch(plugin, &["plan", "drain", "--help"]).stdout.contains("Usage: kubectl berth plan drain"));
    }
}

#[test]
fn a_signal_to_the_plugin_reaches_berth() {
    let mut plugin = command(PLUGIN).args(["check", "-f", "-"]).stdin(Stdio::piped()).spawn().unwrap();
    let mut stdin = plugin.stdin.take().unwrap();
    // This is more than a pipe holds, so berth is reading by the time it has been written.
    stdin.write_all("# a comment\n".repeat(20_000).as_bytes()).unwrap();
    assert!(Command::new("sh").args(["-c", &format!("kill -TERM {}", plugin.id())]).status().unwrap().success());
    assert_eq!(plugin.wait().unwrap().signal(), Some(15));
    assert!(stdin.write_all(&vec![b'\n'; 1 << 20]).is_err(), "berth is still reading");
}

#[test]
fn a_launcher_without_berth_says_so() {
    for (name, cause) in [("kubectl-berth", "cannot run"), ("berth", "is kubectl-berth under another name")] {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        fs::hard_link(PLUGIN, folder.path().join(name)).unwrap();
        let run = launch(folder.path().join(name), &["--version"]);
        assert!(run.status == 2 && run.stderr.contains(cause) && run.stderr.contains("same folder"), "{}", run.stderr);
    }
}

#[test]
fn kubectl_is_told_the_commands_flags_values_and_files() {
    for (words, expected) in [
        (&["pl"][..], "plan :4"),
        (&["plan", "dr"], "drain :4"),
        (&["-n", "shop", "plan", "upgrade", "--max-un"], "--max-unavailable :4"),
        (&["check", "-o", "sa"], "sarif :4"),
        (&["check", "--output=sa"], "sarif :4"),
        (&["check", "-f", "examples/clu"], "examples/cluster.yaml :4"),
        (&["check", "-f", "exam"], "examples/ :6"),
        (&["check", ""], ":4"),
    ] {
        let printed = launch(COMPLETER, words).stdout;
        let values: Vec<_> = printed.lines().map(|line| line.split('\t').next().unwrap()).collect();
        assert_eq!(values.join(" "), expected, "{words:?}");
    }
}

#[test]
fn bash_completes_the_plugin_below_a_subcommand() {
    let script = launch(PLUGIN, &["completion", "bash"]).stdout
        + r#"function=$(complete -p kubectl-berth); function=${function#*-F }
            COMP_WORDS=(kubectl-berth plan upgrade --max-un) COMP_CWORD=3
            "${function%% *}" kubectl-berth --max-un upgrade; echo "${COMPREPLY[@]}""#;
    let run = run(&mut Command::new("bash"), &script);
    assert_eq!(run.stdout, "--max-unavailable\n", "{}", run.stderr);
}
