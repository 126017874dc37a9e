//! `berth plan change`, and the flags of `plan upgrade` that change the new nodes.

use std::fs;

use serde_json::{Value, json};

use crate::support::objects::{HOSTNAME, app, budget, claim, list, local_volume, merged, mounting, requesting};
use crate::support::planned::{self, cluster, plan, resource};
use crate::support::{Run, berth, berth_on, cases, repository};

const EKS: &str = "eks.amazonaws.com/nodegroup";
const GKE: &str = "cloud.google.com/gke-nodepool";
const AKS: &str = "kubernetes.azure.com/agentpool";

fn run(objects: &[Value], plan: impl AsRef<[u8]>, format: &str) -> Run {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, plan).unwrap();
    berth_on(&list(objects), &["plan", "change", "--terraform", file.path().to_str().unwrap(), "-o", format])
}

fn ask(objects: &[Value], resources: &[Value]) -> (i32, Value) {
    let run = run(objects, plan(resources).to_string(), "json");
    (run.status, run.json())
}

fn eks(actions: &[&str], edit: impl Into<Value>) -> Value {
    let before = json!({
        "node_group_name": "general", "cluster_name": "shop", "version": "1.33", "instance_types": ["m6i.xlarge"],
        "labels": {"role": "general"}, "scaling_config": [{"desired_size": 3}],
    });
    resource("aws_eks_node_group", &json!(actions), &before, &edit.into())
}

#[test]
fn every_case_gives_its_answer() {
    let mut texts = Vec::new();
    for case in cases("changes") {
        let file = |name: &str| case.dump.replace("cluster.json", name);
        let change = if repository().join(file("plan.json")).exists() {
            vec!["--terraform".into(), file("plan.json")]
        } else {
            vec!["--cloudformation".into(), file("before.json"), file("after.json")]
        };
        let arguments = [vec!["plan".into(), "change".into(), "-f".into(), case.dump.clone()], change].concat();
        let mut answer = berth(&[&arguments[..], &["-o=json".into()]].concat()).json();
        let groups = answer["groups"].as_array().unwrap().iter();
        answer["actions"] = groups.map(|group| (group["group"].as_str().unwrap(), group["action"].clone())).collect();
        for key in ["actions", "safe", "blockingPods", "stranded", "interrupted", "latent"] {
            assert_eq!(&answer[key], case.expected.get(key).unwrap_or(&json!([])), "{key} of {}", case.name);
        }

        let text = berth(&arguments);
        assert_eq!(text.status, i32::from(case.expected["safe"] == false), "{}", case.name);
        texts.push(format!("# {}\n{}", case.name, text.stdout));
    }
    insta::assert_snapshot!(texts.join("\n"));
}

#[test]
fn each_attribute_has_its_effect() {
    let lines = ["aks", "eks", "gke"].map(|service| {
        let plan = format!("crates/berth/tests/planned/attributes/{service}.json.gz");
        let answer = berth_on(&list(&cluster(EKS)), &["plan", "change", "--terraform", &plan, "-o", "json"]).json();
        let line =
            |group: &Value| format!("{}: {}\n", group["address"].as_str().unwrap(), group["summary"].as_str().unwrap());
        answer["groups"].as_array().unwrap().iter().map(line).collect::<String>()
    });
    insta::assert_snapshot!(lines.concat());
}

#[test]
fn the_recorded_plans_and_templates_of_the_real_tools_get_their_answers() {
    planned::assert_answers(|name| repository().join(format!("crates/berth/tests/planned/recorded/{name}.gz")));
}

#[test]
fn a_file_that_is_no_plan_gets_the_right_command_and_is_not_quoted() {
    let whole = plan(&[eks(&["update"], json!({}))]).to_string();
    for (file, said) in [
        ("PK\x03\x04hush", "binary plan"),
        ("{\"@level\":\"info\",\"@message\":\"hush\"}\n{\"@level\":\"info\"}", "log of"),
        (r#"{"format_version":"1.0","values":{"a":"hush"}}"#, "is a state"),
        (r#"{"version":4,"lineage":"hush","resources":[]}"#, "is a state"),
        (r#"{"format_version":"1.2","errored":true,"resource_changes":[]}"#, "planning failed"),
        (r#"{"format_version":"2.0","resource_changes":[]}"#, "other than version 1"),
        (r#"{"format_version":"1.2","errored":"hush","resource_changes":[]}"#, "not a whole plan"),
        (&whole[..whole.len() - 9], "not a whole plan"),
        (&whole.repeat(2), "not a Terraform plan"),
        ("", "not a Terraform plan"),
    ] {
        let run = run(&cluster(EKS), file, "text");
        assert!(run.status == 2 && run.stderr.contains(said) && !run.stderr.contains("hush"), "{file}: {}", run.stderr);
    }
}

#[test]
fn a_plan_reads_alike_in_utf_16() {
    let text = plan(&[eks(&["update"], json!({"version": "1.34"}))]).to_string();
    let wide: Vec<u8> = format!("\u{feff}{text}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(run(&cluster(EKS), wide, "json").json(), run(&cluster(EKS), text, "json").json());
}

#[test]
fn what_cannot_be_told_is_a_doubt_that_names_the_address() {
    let relabelled =
        |marks: Value| merged(eks(&["update"], json!({"labels": {"role": "hush"}})), json!({"change": marks}));
    let twin = merged(
        eks(&["no-op"], json!({})),
        json!({"address": "aws_eks_node_group.other", "change": {"before": {"cluster_name": "other"}}}),
    );
    let elsewhere = merged(
        eks(&["update"], json!({"version": "1.34"})),
        json!({"change": {"before": {"node_group_name": "other"}}}),
    );
    for (resources, address) in [
        (vec![relabelled(json!({"after_unknown": {"labels": true}}))], "labels of aws_eks_node_group.own"),
        (vec![relabelled(json!({"after_sensitive": {"labels": {"role": true}}}))], "labels of aws_eks_node_group.own"),
        (vec![eks(&["update"], json!({"version": "1.34"})), twin], "aws_eks_node_group.other"),
        (vec![elsewhere], "aws_eks_node_group.own changes group other"),
        (
            vec![resource("aws_autoscaling_group", &json!(["update"]), &json!({}), &json!({}))],
            "aws_autoscaling_group.own",
        ),
    ] {
        let run = run(&cluster(EKS), plan(&resources).to_string(), "text");
        assert!(run.status == 2 && run.stdout.contains(address) && !run.stdout.contains("hush"), "{}", run.stdout);
    }
}

#[test]
fn a_selector_on_a_generated_name_gets_a_label_instead() {
    let named = app("Deployment", "named", json!({}), &json!({"nodeSelector": {EKS: "general"}}), &["c"]);
    let replaced = eks(&["create", "delete"], json!({"node_group_name": null, "node_group_name_prefix": "general-"}));
    let (status, answer) = ask(&[cluster(EKS), named].concat(), &[replaced]);
    assert_eq!(json!([status, answer["stranded"]]), json!([1, ["default/named-0"]]));
    assert_eq!(
        answer["remedies"][0]["summary"],
        "in Deployment named, select role=general in place of the group's name"
    );
}

#[test]
fn a_smaller_group_strands_and_one_more_node_helps() {
    let full = app("Deployment", "large", json!({}), &requesting("3"), &["a", "b", "c"]);
    let (status, answer) =
        ask(&[cluster(EKS), full].concat(), &[eks(&["update"], json!({"scaling_config": [{"desired_size": 2}]}))]);
    assert_eq!(
        json!([status, answer["groups"][0]["action"], answer["remedies"][0]["summary"]]),
        json!([1, "resize", "give aws_eks_node_group.own 3 nodes"])
    );
}

#[test]
fn a_renamed_resource_can_go_first_and_a_fixed_name_cannot_be_taken_twice() {
    let created =
        merged(eks(&["create"], json!({"node_group_name": "next"})), json!({"address": "aws_eks_node_group.next"}));
    let (status, answer) = ask(&cluster(EKS), &[created, eks(&["delete"], json!({}))]);
    assert_eq!(json!([status, answer["interrupted"]]), json!([1, ["default/web-0", "default/web-1"]]));
    assert!(answer["remedies"][0]["summary"].as_str().unwrap().starts_with("create the new group in one apply"));

    let (status, answer) = ask(&cluster(EKS), &[eks(&["create", "delete"], json!({}))]);
    assert_eq!(
        json!([status, answer["groups"][0]["refused"], answer["remedies"][0]["outcome"]]),
        json!([1, true, "then the change is safe"])
    );
}

#[test]
fn gke_deletes_a_pool_without_asking_budgets_and_aks_fails_at_one() {
    let strict =
        [app("Deployment", "lone", json!({}), &json!({}), &["a"]), vec![budget("lone", json!({"minAvailable": 1}))]]
            .concat();
    let gke = json!({"name": "general", "node_count": 2, "node_config": [{"labels": {"role": "general"}}]});
    let replaced = resource("google_container_node_pool", &json!(["create", "delete"]), &gke, &json!({"name": "next"}));
    let (_, answer) = ask(&[cluster(GKE), strict.clone()].concat(), &[replaced]);
    assert_eq!(answer["forced"].as_array().unwrap().len(), 2, "{answer}");

    let aks = json!({"name": "general", "node_count": 3, "vm_size": "Standard_D4s_v5", "temporary_name_for_rotation": "tmp", "node_labels": {"role": "general"}});
    let rotated = resource(
        "azurerm_kubernetes_cluster_node_pool",
        &json!(["update"]),
        &aks,
        &json!({"vm_size": "Standard_D8s_v5"}),
    );
    let (_, answer) = ask(&[cluster(AKS), strict].concat(), &[rotated]);
    assert_eq!(json!([answer["blockingPods"], answer["forced"]]), json!([["default/lone-0"], []]));
}

fn upgrade(objects: &[Value], flags: &[&str]) -> Value {
    berth_on(&list(objects), &[&["plan", "upgrade", "general", "-o", "json"], flags].concat()).json()["groups"][0]
        .take()
}

#[test]
fn flags_change_the_new_nodes() {
    let stranded = |flags| upgrade(&cluster(EKS), flags)["stranded"].as_array().unwrap().len();
    assert_eq!(stranded(&["--node-label", "other=1", "--node-taint", "none-", "--instance-type", "m6i.large"]), 0);
    for flags in [&["--node-label", "role-"], &["--node-taint", "a=b:NoSchedule"], &["--instance-type", "c6g.medium"]] {
        assert_eq!(stranded(flags), 2, "{flags:?}");
    }
    assert_eq!(
        upgrade(&cluster(EKS), &["--instance-type", "m7g.xlarge"])["otherArchitecture"],
        json!(["Deployment/default/web"])
    );
    assert_eq!(upgrade(&cluster(EKS), &["--instance-type", "own.big"])["incomplete"], true);
    assert_eq!(upgrade(&cluster(GKE), &["--max-surge", "1", "--max-unavailable", "1"])["rehearsedMaxUnavailable"], 2);
}

#[test]
fn a_machine_that_comes_back_gets_its_pinned_pods_again() {
    let storage = vec![
        local_volume("disk", "a", json!({})),
        merged(
            claim("data", json!({"volumeName": "disk"})),
            json!({"metadata": {"annotations": {"pv.kubernetes.io/bind-completed": "yes"}}}),
        ),
    ];
    let store = [app("StatefulSet", "store", json!({}), &mounting("data"), &["a"]), storage].concat();
    let fate = |label, flags| {
        let group = upgrade(&[cluster(label), store.clone()].concat(), flags);
        json!([group["stranded"], group["lost"].as_array().unwrap().len()])
    };
    assert_eq!(fate(EKS, &[]), json!([["default/store-0"], 1]));
    assert_eq!(fate(EKS, &["--strategy", "in-place"]), json!([[], 0]));
    // The node keeps its name, but its disk is written anew.
    assert_eq!(fate(AKS, &[]), json!([[], 1]));
}

#[test]
fn platforms_have_their_own_procedures() {
    let zonal = merged(requesting("3"), json!({"nodeSelector": {"topology.kubernetes.io/zone": "zone-b"}}));
    let pinned =
        [app("Deployment", "zonal", json!({}), &zonal, &["b"]), vec![budget("zonal", json!({"maxUnavailable": 1}))]]
            .concat();
    let longest =
        |label| upgrade(&[cluster(label), pinned.clone()].concat(), &[])["outages"][0]["seconds"].as_u64().unwrap();
    // AKS may put its surge node in the other zone.
    assert!(longest(GKE) < 60 && longest(AKS) > 180);

    let slow = app("Deployment", "slow", json!({}), &json!({"terminationGracePeriodSeconds": 1200}), &["a"]);
    let kops = upgrade(&[cluster("kops.k8s.io/instancegroup"), slow].concat(), &[]);
    assert_eq!(json!([kops["platform"], kops["succeeds"]]), json!(["kops", false]));

    let owner = json!({"metadata": {"annotations": {"cluster.x-k8s.io/owner-name": "general-x7k2p"}}});
    let of_cluster_api: Vec<_> = cluster(HOSTNAME).into_iter().map(|object| merged(object, owner.clone())).collect();
    assert_eq!(upgrade(&of_cluster_api, &[])["nodes"], json!(["a", "b", "c"]));
}

fn compare(before: &str, after: &str) -> (i32, Value) {
    let folder = tempfile::tempdir().unwrap();
    let [first, second] = ["before", "after"].map(|name| folder.path().join(name).display().to_string());
    [(&first, before), (&second, after)].iter().for_each(|(path, text)| fs::write(path, text).unwrap());
    let run = berth_on(&list(&cluster(EKS)), &["plan", "change", "-o", "json", "--cloudformation", &first, &second]);
    (run.status, run.json()["groups"][0]["action"].clone())
}

#[test]
fn a_template_in_yaml_follows_its_functions_and_doubts_its_parameters() {
    let template = "
Parameters: {Size: {Default: 3}, Unused: {Default: 1}}
Resources:
  Launch: {Type: 'AWS::EC2::LaunchTemplate', Properties: {LaunchTemplateData: {ImageId: old}}}
  Group:
    Type: AWS::EKS::Nodegroup
    Properties:
      NodegroupName: general
      InstanceTypes: [m6i.xlarge]
      NodeRole: !GetAtt Role.Arn
      ScalingConfig: {DesiredSize: !Ref Size }
      LaunchTemplate: {Id: !GetAtt Launch.LaunchTemplateId , Version: !GetAtt Launch.LatestVersionNumber }
";
    for (old, new, status, action) in [
        ("!GetAtt Role.Arn", "{'Fn::GetAtt': [Role, Arn]}", 0, "none"),
        ("Default: 1", "Default: 2", 0, "none"),
        ("ImageId: old", "ImageId: new", 0, "roll"),
        ("Default: 3", "Default: 0", 2, "none"),
    ] {
        assert_eq!(compare(template, &template.replace(old, new)), (status, json!(action)), "{new}");
    }
}

#[test]
fn a_secret_machine_type_is_not_shown_and_a_change_of_the_cluster_is_listed() {
    let secret = merged(
        eks(&["delete", "create"], json!({"instance_types": ["hush"]})),
        json!({"change": {"after_sensitive": {"instance_types": [true]}}}),
    );
    let shown = run(&cluster(EKS), plan(&[secret]).to_string(), "json");
    assert!(shown.json()["incomplete"] == true && !shown.stdout.contains("hush"), "{}", shown.stdout);

    for changed in [
        resource(
            "google_container_cluster",
            &json!(["update"]),
            &json!({"node_version": "1"}),
            &json!({"node_version": "2"}),
        ),
        resource("kubectl_manifest", &json!(["delete"]), &json!({"yaml_body": "kind: NodePool"}), &json!({})),
        resource("digitalocean_kubernetes_node_pool", &json!(["delete"]), &json!({}), &json!({})),
    ] {
        let (status, answer) = ask(&cluster(EKS), std::slice::from_ref(&changed));
        assert_eq!(json!([status, answer["unmodelled"]]), json!([2, [changed["address"]]]));
    }
}

#[test]
fn a_pod_that_comes_back_to_a_deleted_group_goes_with_it() {
    let tolerant = json!({"tolerations": [{"operator": "Exists"}], "nodeSelector": {"role": "general"}});
    let objects = [cluster(EKS), app("Deployment", "tolerant", json!({}), &tolerant, &["c"])].concat();
    let (_, answer) = ask(&objects, &[eks(&["delete", "create"], json!({}))]);
    assert_eq!(answer["interrupted"][0], "default/tolerant-0");
}

#[test]
fn a_new_name_for_the_cluster_is_no_harmless_change() {
    let template = "Resources: {Cluster: {Type: 'AWS::EKS::Cluster', Properties: {Name: old, Tags: [{Key: first}]}}}";
    assert_eq!(compare(template, &template.replace("old", "new")).0, 2);
    assert_eq!(compare(template, &template.replace("first", "second")).0, 0);
}
