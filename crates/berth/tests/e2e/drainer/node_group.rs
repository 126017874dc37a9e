//! A drain of a whole node group, beside `kubectl drain`.

use std::time::Instant;

use berth_lab::{ControlPlane, Kubelet, Options};
use serde_json::json;

use super::site::Site;

#[test]
fn a_group_of_twenty_nodes_is_emptied_with_no_budget_broken() {
    let plane = &ControlPlane::start(&Options::default()).unwrap();
    let _kubelet = Kubelet::start(&plane.api);
    let play = |name: &str, drain: &dyn Fn(&Site<'_>)| {
        let site = Site::new(plane, name, 20);
        for number in 0..12 {
            site.app(
                if number < 10 { "Deployment" } else { "StatefulSet" },
                &format!("app{number}"),
                5,
                json!({}),
                json!({"maxUnavailable": 1}),
            );
        }
        let tally = site.settle();
        site.add_nodes("new", 20);
        let start = Instant::now();
        drain(&site);
        let seconds = start.elapsed().as_secs();
        assert!(site.pods_on("old") == 0 && tally.finish().unwrap().values().all(|least| *least == 4));
        println!("measured: {name} emptied 20 nodes of 60 pods in {seconds} s");
    };
    play("berth", &|site| assert_eq!(site.drain(&["--yes"]).status, 0));
    if crate::setting("BERTH_E2E_SCALE", 1) > 1 {
        play("berth-five-at-a-time", &|site| assert_eq!(site.drain(&["--yes", "--max-unavailable=5"]).status, 0));
        play("kubectl", &|_| _ = plane.kubectl(&["drain", "-l", "eks.amazonaws.com/nodegroup=kubectl"]).unwrap());
    }
}
