//! Input that the real kustomize, kubectl and Helm have rendered.

use std::path::Path;

use berth_lab::programs::{KUBERNETES, KUSTOMIZE};
use berth_lab::tools::helm;
use berth_lab::{Workspace, run, text};
use serde_json::json;
use tempfile::TempDir;

use crate::support::folders::folder;
use crate::support::{self, Run};

const WEB: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 3
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: web, resources: {limits: {cpu: 1, memory: 1Gi}}}]
";
const BUDGET: &str = "\
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: web
spec:
  minAvailable: 1
  selector: {matchLabels: {app: web}}
";

/// Three overlays, of which `production` is sound.
pub fn overlays() -> TempDir {
    let overlay =
        |more| support::objects::merged(json!({"resources": ["../../base"], "namePrefix": "shop-"}), more).to_string();
    let one = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec:\n  replicas: 1\n";
    folder(&[
        ("base/kustomization.yaml", "resources: [web.yaml, budget.yaml]".into()),
        ("base/web.yaml", WEB.into()),
        (
            "base/budget.yaml",
            format!("{BUDGET}---\n{}", BUDGET.replace("name: web", "name: shop-web").replace("app: web", "app: none")),
        ),
        ("overlays/production/kustomization.yaml", overlay(json!({}))),
        ("overlays/staging/kustomization.yaml", overlay(json!({"patches": [{"path": "one.yaml"}]}))),
        ("overlays/staging/an-unused-patch.yaml", one.into()),
        ("overlays/staging/one.yaml", one.into()),
        (
            "overlays/test/kustomization.yaml",
            overlay(json!({"replicas": [{"name": "web", "count": 1}], "buildMetadata": ["originAnnotations"]})),
        ),
        ("overlays/broken/kustomization.yaml", overlay(json!({"patches": [{"path": "gone.yaml"}]}))),
        ("overlays/outside/kustomization.yaml", "resources: [../../base/web.yaml]".into()),
    ])
}

/// A folder for PATH that holds only this program.
fn alone(program: &Path) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink(program, folder.path().join(program.file_name().unwrap())).unwrap();
    folder
}

fn berth(files: &TempDir, path: &TempDir, line: &str, stdin: &str) -> Run {
    support::run(support::command().current_dir(files).env("PATH", path.path()).args(line.split(' ')), stdin)
}

/// Each finding's place, that of the field that it disagrees with, and its overlays.
fn places(run: &Run) -> Vec<String> {
    let place = |spot: &serde_json::Value| format!("{}:{}", text(spot, "/file"), spot["line"]);
    let findings = run.json()["findings"].take();
    let tell = |finding: &_| format!("{} {} {}", place(finding), place(&finding["related"][0]), finding["overlays"]);
    findings.as_array().unwrap().iter().map(tell).collect()
}

#[test]
fn each_overlay_is_checked_by_itself_and_findings_point_at_its_sources() {
    let files = overlays();
    for program in [KUSTOMIZE.find("kustomize"), KUBERNETES.find("kubectl")] {
        let path = alone(&program.unwrap());
        let berth = |line: &str| berth(&files, &path, line, "");
        let all = berth(
            "check -o json --rule budget-blocks-eviction -k ./overlays/staging/ -k overlays/test -k overlays/production",
        );
        let expected = r#"base/budget.yaml:6 overlays/staging/one.yaml:5 ["overlays/staging","overlays/test"]"#;
        assert_eq!((all.status, places(&all)), (1, vec![expected.to_owned()]), "{}", all.stderr);
        assert_eq!(berth("check -k overlays/production").status, 0);

        // The base's line says 3, which is not what the finding speaks of.
        let shown = berth("check -k overlays/test").stdout;
        assert!(
            shown.contains("base/web.yaml:6") && !shown.contains("replicas: 3") && !shown.contains("berth fix"),
            "{shown}"
        );

        std::fs::write(files.path().join("known.json"), berth("check -o json -k overlays/staging").stdout).unwrap();
        let statuses =
            ["staging", "test"].map(|name| berth(&format!("check --baseline known.json -k overlays/{name}")).status);
        assert_eq!(statuses, [0, 1]);

        let broken = berth("check -o json --rule budget-blocks-eviction -k overlays/broken -k overlays/staging");
        assert!(broken.status == 2 && broken.stderr.contains("gone.yaml") && places(&broken).len() == 1);
        assert_eq!(berth("check -k overlays/outside").status, 2);
        assert_eq!(
            berth("check -k overlays/outside --kustomize-flag --load-restrictor=LoadRestrictionsNone").status,
            0
        );
        assert!(berth("snapshot -k overlays/production").stdout.contains("shop-web"));
        for (line, cause) in [
            ("why -k overlays/test -k overlays/staging", "one at a time"),
            ("fix -k overlays/test", "cannot be edited"),
            ("check -k overlays", "not a folder with a kustomization"),
        ] {
            assert!(berth(line).status == 2 && berth(line).stderr.contains(cause), "{line}");
        }
    }
    let nothing = tempfile::tempdir().unwrap();
    assert!(berth(&files, &nothing, "check -k overlays/test", "").stderr.contains("neither kustomize nor kubectl"));

    let mut kustomize = std::process::Command::new(KUSTOMIZE.find("kustomize").unwrap());
    let piped = run(kustomize.current_dir(&files).args(["build", "overlays/test"])).unwrap();
    assert_eq!(
        places(&berth(&files, &nothing, "check -o json --rule budget-blocks-eviction -f -", &piped)),
        ["base/budget.yaml:6 base/web.yaml:6 []"]
    );
}

#[test]
fn findings_on_helms_output_point_at_its_templates() {
    let files = folder(&[
        ("deploy/chart/Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.0.0".into()),
        (
            "deploy/chart/templates/web.yaml",
            format!("# A comment.\n{}", WEB.replace("replicas: 3", "replicas: {{ .Values.count }}")),
        ),
        ("deploy/chart/templates/budget.yaml", format!("{{{{- if true }}}}\n{BUDGET}{{{{- end }}}}")),
    ]);
    let (workspace, elsewhere) = (Workspace::new().unwrap(), tempfile::tempdir().unwrap());
    let rendered =
        run(helm(&workspace).unwrap().current_dir(&files).args(["template", "deploy/chart", "--set=count=1"]));
    let rendered = rendered.unwrap();
    let check =
        |folder, input: &str| places(&berth(folder, &elsewhere, &format!("check -o json -f {input}"), &rendered));
    assert_eq!(check(&files, "-"), ["deploy/chart/templates/budget.yaml:7 deploy/chart/templates/web.yaml:7 []"]);
    assert_eq!(check(&elsewhere, "-"), ["shop/templates/budget.yaml:null shop/templates/web.yaml:null []"]);
    std::fs::write(elsewhere.path().join("all.yaml"), &rendered).unwrap();
    assert!(check(&elsewhere, "all.yaml")[0].starts_with("all.yaml:"));
}
