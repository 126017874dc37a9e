//! Replicas that manage their own certificate, against the real API server.

use base64::prelude::{BASE64_STANDARD, Engine};
use berth_lab::webhook::{Webhook, is_routed, registration};
use berth_lab::{Api, ControlPlane, Options, text, wait_until};
use serde_json::json;

use crate::support::objects::pod;

const SWITCHES: &str = r#"certificate_updates_total{result="success"}"#;

#[test]
fn replicas_agree_on_a_certificate_and_renew_it_without_a_gap() {
    let plane = ControlPlane::start(&Options { api_server_only: true, ..Options::default() }).unwrap();
    let arguments = [
        "--kubeconfig",
        plane.kubeconfig.to_str().unwrap(),
        "-n=kube-public",
        "--tls-name=127.0.0.1",
        "--certificate-lifetime=30s",
    ];
    let mut replicas =
        [(); 3].map(|()| Webhook::spawn(crate::support::command(), &plane.workspace, &arguments).unwrap());
    let path = Api::path_of(&plane.api.create(&registration("berth", replicas[0].client.address, "")).unwrap());
    replicas.iter_mut().try_for_each(Webhook::wait_until_ready).unwrap();
    let issued = |replicas: &[Webhook]| {
        replicas.iter().map(|replica| replica.process.log().matches("issued a certificate").count()).sum::<usize>()
    };
    assert_eq!(issued(&replicas), 1);

    let bundle = || {
        String::from_utf8(
            BASE64_STANDARD.decode(text(&plane.api.get(&path).unwrap(), "/webhooks/0/clientConfig/caBundle")).unwrap(),
        )
        .unwrap()
    };
    let (first, mut most) = (bundle(), 0);
    wait_until("a renewal, and the old authority to go", || {
        let trusted = bundle();
        for replica in &mut replicas {
            replica.client.bundle.clone_from(&trusted);
            replica.client.connect()?;
        }
        assert!(is_routed(&plane.api.dry_run(&pod("web", json!({})))?));
        most = most.max(trusted.matches("BEGIN").count());
        Ok(!trusted.contains(&first))
    })
    .unwrap();
    assert_eq!((issued(&replicas), most), (2, 2));
    assert!(replicas.iter().all(|replica| replica.metric(SWITCHES).unwrap() == 2));

    plane.api.patch(&path, &json!([{"op": "remove", "path": "/webhooks/0/clientConfig/caBundle"}])).unwrap();
    wait_until("the bundle to be repaired", || Ok(!bundle().is_empty())).unwrap();
}
