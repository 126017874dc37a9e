//! The guide to local volumes, line by line, on a real kubelet.

use std::{fs, path::Path, process::Command};

use berth_lab::{
    real_node::{load_image, with_real_node},
    run,
    tls::Certificate,
    wait_until,
};

use crate::support::repository;

/// What the stand-in for the registry does. Like the real one, it ends without its certificate: the pod of the first
/// template gets the volume too, until the rollout takes it away.
const PROGRAM: &str = "set -e -- $REGISTRY_HTTP_TLS_CERTIFICATE $REGISTRY_HTTP_TLS_KEY; cat $@ > /dev/null; \
    cat $@ > /var/lib/registry/read; exec sleep 1000";

#[test]
fn the_guide_takes_the_registry_from_pending_to_running() {
    with_real_node(|plane| {
        load_image("registry:3", Path::new("/bin/busybox"), &["/bin/busybox", "sh", "-c", PROGRAM]).unwrap();
        // The sandbox has its own mounts, so the machine's /mnt is not touched.
        run(Command::new("mount").args(["-t", "tmpfs", "tmpfs", "/mnt"])).unwrap();
        let Certificate { certificate, key } = Certificate::new().unwrap();
        fs::create_dir_all("/mnt/registry/certs").unwrap();
        fs::write("/mnt/registry/certs/domain.crt", &certificate).unwrap();
        fs::write("/mnt/registry/certs/domain.key", &key).unwrap();
        plane.shell("guide", &format!("cp -r '{}' .", repository().join("examples/registry").display())).unwrap();

        let guide = fs::read_to_string(repository().join("docs/guides/local-volume.md")).unwrap();
        for line in guide.split("```").filter_map(|block| block.strip_prefix("sh\n")).flat_map(str::lines) {
            let script = format!("berth() {{ '{}' \"$@\"; }}\n{line}", env!("CARGO_BIN_EXE_berth"));
            match plane.shell("guide", &script) {
                Ok(printed) => assert!(!line.ends_with("# fails"), "{line}\n{printed}"),
                Err(error) => {
                    assert!(line.ends_with("# fails") && error.to_string().contains("exit status: 1"), "{error}");
                }
            }
            if line.contains("create secret") {
                fs::remove_dir_all("/mnt/registry/certs").unwrap();
            }
        }
        let expected = certificate + &key;
        wait_until("the pod to write", || {
            Ok(fs::read_to_string("/mnt/registry/data/read").is_ok_and(|read| read == expected))
        })
        .unwrap();
    })
    .unwrap();
}
