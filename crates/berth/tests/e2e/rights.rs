//! The role berth-read: enough for every command that only reads, and no more than that.

use berth_lab::{ControlPlane, Options, wait_until};
use berth_model::{Kind, Need};
use serde_json::{Value, json};

use crate::berth_live;
use crate::support::objects::object;
use crate::support::repository;

pub fn bind(plane: &ControlPlane, role: &str) {
    plane.kubectl(&["create", "clusterrolebinding", role, "--clusterrole", role, "--user", role]).unwrap();
    let may_list = |kind| plane.kubectl(&["get", kind, "--as", role]).is_ok();
    wait_until("the binding", || Ok(may_list("nodes") || may_list("pods"))).unwrap();
}

fn strings(list: &Value) -> impl Iterator<Item = &str> + Clone {
    list.as_array().unwrap().iter().map(|word| word.as_str().unwrap())
}

#[test]
fn the_read_only_role_is_exactly_enough() {
    let plane = ControlPlane::start(&Options { api_server_only: true, ..Options::default() }).unwrap();
    plane.kubectl(&["create", "namespace", "shop"]).unwrap();
    ["examples/upgrade.yaml", "deploy/rbac/read.yaml"]
        .iter()
        .for_each(|file| plane.apply(&repository().join(file)).unwrap());
    bind(&plane, "berth-read");
    for command in [
        "check -A",
        "why -A",
        "plan drain node-a",
        "plan upgrade",
        "plan route -A",
        "snapshot",
        "local-pv --class a --path /a --size 1Gi",
    ] {
        let arguments: Vec<_> = command.split(' ').chain(["-o", "json"]).collect();
        let [admin, reader] =
            [&[][..], &["--as", "berth-read"]].map(|user| berth_live(&plane, &[&arguments, user].concat(), ""));
        assert!(admin.status < 2, "{command}: {}", admin.stderr);
        assert_eq!(
            (reader.status, reader.stdout, reader.stderr),
            (admin.status, admin.stdout, admin.stderr),
            "{command}"
        );
    }

    let role = plane.api.get("/apis/rbac.authorization.k8s.io/v1/clusterroles/berth-read").unwrap();
    let mut rights = Vec::new();
    for rule in role["rules"].as_array().unwrap() {
        assert!(strings(&rule["verbs"]).eq(["list"]) && strings(&rule["apiGroups"]).count() == 1, "{rule}");
        rights.extend(strings(&rule["resources"]).map(|resource| {
            (
                format!("{resource}.{}", rule["apiGroups"][0].as_str().unwrap()),
                json!({"apiGroups": rule["apiGroups"], "resources": [resource], "verbs": ["list"]}),
            )
        }));
    }
    // This cluster uses no add-on. The test of an installed policy needs the rights on policies.
    let kind_of = |resource: &str| Kind::from_argument(resource).unwrap();
    for (withheld, _) in rights
        .iter()
        .filter(|(plural, _)| !plural.starts_with("mutatingadmissionpolic") && kind_of(plural).need() != Need::AddOn)
    {
        let rules: Vec<_> = rights.iter().filter(|(resource, _)| resource != withheld).map(|(_, rule)| rule).collect();
        let kind = kind_of(withheld);
        let (withheld, name) = (kind.plural(), format!("without-{}", kind.plural()));
        plane
            .api
            .create(&object("rbac.authorization.k8s.io/v1", "ClusterRole", &name, json!({"rules": rules})))
            .unwrap();
        bind(&plane, &name);
        let run = berth_live(&plane, &["check", "-A", "-o", "json", "--as", &name], "");
        if Kind::optional().any(|optional| optional == kind) {
            let plan = berth_live(&plane, &["plan", "drain", "node-a", "-o", "json", "--as", &name], "").json();
            assert_eq!((run.stderr.as_str(), &plan["notChecked"]), ("", &json!([kind.name()])));
        } else {
            assert!(run.stderr.contains(&format!("RBAC forbids listing {withheld};")), "{withheld}: {}", run.stderr);
        }
    }
}
