//! Random classes, volumes and claims, in every state that the scheduler tells apart.

use serde_json::{Value, json};

use super::nodes;
use super::world::{BETA_ZONE, DRIVERS, HOSTNAME, NAMESPACES, REGION, World, ZONE, ZONES};
use crate::text;

const WAITING_CLASSES: [&str; 6] = ["local", "local", "local", "disk", "pool", "in-tree"];
const MODES: [&str; 5] = ["ReadWriteOnce", "ReadWriteOnce", "ReadWriteOnce", "ReadWriteOnce", "ReadWriteMany"];
const CLAIMS_PER_NAMESPACE: usize = 14;

pub(super) fn all(world: &World) -> Vec<Value> {
    let dice = &world.dice;
    let mut objects = classes(world);
    objects.extend(dice.several(0..=6, |number| capacity(world, number)));
    objects.extend(dice.several(3..=16, |number| free_volume(world, number)));
    for namespace in NAMESPACES {
        // The other namespaces have few claims, and so ask for missing ones.
        for number in 0..if namespace == NAMESPACES[0] { CLAIMS_PER_NAMESPACE } else { 7 } {
            objects.extend(claim(world, namespace, &format!("claim-{number}")));
        }
    }
    objects
}

fn stored(kind: &str, name: &str, mut fields: Value) -> Value {
    fields["apiVersion"] = if kind.starts_with("Persistent") { "v1" } else { "storage.k8s.io/v1" }.into();
    fields["kind"] = kind.into();
    fields["metadata"]["name"] = name.into();
    fields
}

fn classes(world: &World) -> Vec<Value> {
    let dice = &world.dice;
    let class = |name: &str, provisioner: &str, mode: &str| {
        let zones = || json!([{"matchLabelExpressions": [{"key": ZONE, "values": [dice.pick(&ZONES)]}]}]);
        stored(
            "StorageClass",
            name,
            json!({"provisioner": provisioner, "volumeBindingMode": mode, "allowedTopologies": dice.maybe(30, zones)}),
        )
    };
    vec![
        class("local", "kubernetes.io/no-provisioner", "WaitForFirstConsumer"),
        class("disk", DRIVERS[0], "WaitForFirstConsumer"),
        class("pool", DRIVERS[1], "WaitForFirstConsumer"),
        class("in-tree", "kubernetes.io/aws-ebs", "WaitForFirstConsumer"),
        class("eager", DRIVERS[0], "Immediate"),
        stored("CSIDriver", DRIVERS[1], json!({"spec": {"storageCapacity": dice.chance(90)}})),
    ]
}

fn capacity(world: &World, number: usize) -> Value {
    let dice = &world.dice;
    let size = || format!("{}Gi", dice.number(1..=12));
    let labels = json!({ZONE: dice.maybe(60, || dice.pick(&ZONES)), HOSTNAME: dice.maybe(40, || world.node())});
    stored(
        "CSIStorageCapacity",
        &format!("room-{number}"),
        json!({
            "metadata": {"namespace": NAMESPACES[1]},
            "storageClassName": dice.pick(&["pool", "pool", "pool", "disk"]),
            "nodeTopology": dice.maybe(90, || json!({"matchLabels": labels})),
            "capacity": dice.maybe(90, size), "maximumVolumeSize": dice.maybe(30, size),
        }),
    )
}

fn on(key: &str, value: &str) -> Value {
    json!({"nodeSelectorTerms": [{"matchExpressions": [{"key": key, "operator": "In", "values": [value]}]}]})
}

fn volume(world: &World, name: &str) -> Value {
    let dice = &world.dice;
    let zone = dice.pick(&ZONES);
    let mut spec = match dice.number(1..=10) {
        1..=3 => json!({"local": {"path": "/data"}, "nodeAffinity": {"required": on(HOSTNAME, &world.node())}}),
        4 => json!({"local": {"path": "/data"}, "nodeAffinity": {"required": nodes::terms(world)}}),
        5..=8 => json!({
            "csi": {"driver": dice.pick(&DRIVERS), "volumeHandle": name},
            "nodeAffinity": dice.maybe(50, || json!({"required": on(ZONE, zone)})),
        }),
        _ => json!({
            "awsElasticBlockStore": {"volumeID": format!("aws://{zone}/vol-{name}")},
            "nodeAffinity": dice.maybe(50, || json!({"required": on(dice.pick(&[ZONE, BETA_ZONE]), zone)})),
        }),
    };
    spec["accessModes"] = json!([dice.pick(&MODES), dice.maybe(30, || "ReadOnlyMany")]);
    spec["capacity"] = json!({"storage": "10Gi"});
    let zones = || dice.several(1..=2, |_| dice.pick(&ZONES)).join("__");
    let labels = json!({
        dice.pick(&[ZONE, BETA_ZONE]): dice.maybe(30, zones),
        REGION: dice.maybe(10, || dice.pick(&["north", "south"])),
        "tier": dice.pick(&["fast", "slow"]),
    });
    stored("PersistentVolume", name, json!({"metadata": {"labels": labels}, "spec": spec}))
}

/// A volume that no claim is bound to. Sizes differ, because the scheduler leaves ties between equal ones to chance.
fn free_volume(world: &World, number: usize) -> Value {
    let dice = &world.dice;
    let mut volume = volume(world, &format!("free-{number}"));
    let spec = &mut volume["spec"];
    spec["capacity"]["storage"] = format!("{}Mi", 1024 * dice.number(2..=12) + number).into();
    spec["storageClassName"] = dice.pick(&WAITING_CLASSES).into();
    spec["volumeMode"] = dice.maybe(8, || "Block");
    spec["claimRef"] = dice.maybe(if number < CLAIMS_PER_NAMESPACE { 25 } else { 0 }, || {
        json!({"namespace": NAMESPACES[0], "name": format!("claim-{number}"), "uid": dice.maybe(30, || "of-a-deleted-claim")})
    });
    volume["status"] = json!({"phase": if dice.chance(90) { "Available" } else { "Released" }});
    if dice.chance(4) {
        terminate(&mut volume);
    }
    volume
}

fn terminate(object: &mut Value) {
    object["metadata"]["finalizers"] = json!(["example.com/hold"]);
    object["metadata"]["deletionTimestamp"] = "2025-01-02T00:00:00Z".into();
}

/// A claim, followed by its volume and that volume's attachment if it has them.
fn claim(world: &World, namespace: &str, name: &str) -> Vec<Value> {
    let dice = &world.dice;
    let mut claim = stored(
        "PersistentVolumeClaim",
        name,
        json!({
            "metadata": {"namespace": namespace, "annotations": {}},
            "spec": {
                "accessModes": [if dice.chance(15) { "ReadWriteOncePod" } else { dice.pick(&MODES) }],
                "resources": {"requests": {"storage": format!("{}Gi", dice.number(1..=8))}},
                "storageClassName": dice.pick(&WAITING_CLASSES),
                "selector": dice.maybe(12, || json!({"matchLabels": {"tier": "fast"}})),
                "volumeMode": dice.maybe(4, || "Block"),
            },
        }),
    );
    let volume_name = format!("{namespace}-{name}");
    let mut companions = Vec::new();
    match dice.number(1..=100) {
        1..=48 => {
            claim["spec"]["volumeName"] = volume_name.clone().into();
            claim["metadata"]["annotations"]["pv.kubernetes.io/bind-completed"] = "yes".into();
            claim["status"] = json!({"phase": if dice.chance(96) { "Bound" } else { "Lost" }});
            // An ephemeral claim whose volume is gone is the only way to one of the scheduler's reasons.
            if dice.chance(if name.starts_with("probe") { 60 } else { 96 }) {
                companions = bound_volume(world, &volume_name, &json!({"namespace": namespace, "name": name}));
            }
        }
        49..=51 => claim["spec"]["storageClassName"] = dice.pick(&["eager", "unknown", ""]).into(),
        52 => claim["spec"]["volumeName"] = "free-0".into(),
        53..=54 => terminate(&mut claim),
        55..=61 => claim["metadata"]["annotations"]["volume.kubernetes.io/selected-node"] = world.node().into(),
        62..=64 => {
            claim["metadata"]["annotations"]["volume.beta.kubernetes.io/storage-class"] =
                claim["spec"]["storageClassName"].take();
        }
        _ => {}
    }
    [claim].into_iter().chain(companions).collect()
}

fn bound_volume(world: &World, name: &str, claim: &Value) -> Vec<Value> {
    let mut volume = volume(world, name);
    volume["spec"]["claimRef"] = claim.clone();
    volume["status"] = json!({"phase": "Bound"});
    let attacher = volume["spec"]["csi"]["driver"].as_str().unwrap_or(DRIVERS[2]);
    let spec = json!({"attacher": attacher, "nodeName": world.node(), "source": {"persistentVolumeName": name}});
    let attachment =
        if world.dice.chance(30) { Some(stored("VolumeAttachment", name, json!({"spec": spec}))) } else { None };
    [volume].into_iter().chain(attachment).collect()
}

pub(super) fn pod_volume(world: &World, position: usize) -> Value {
    let dice = &world.dice;
    let (disk, read_only) = (format!("vol-{}", dice.number(1..=2)), dice.chance(50));
    let mut volume = match dice.number(1..=24) {
        1 | 2 => json!({"awsElasticBlockStore": {"volumeID": disk, "readOnly": read_only}}),
        3 => json!({"gcePersistentDisk": {"pdName": disk, "readOnly": read_only}}),
        4 => {
            json!({"iscsi": {"targetPortal": "192.0.2.1", "iqn": format!("iqn.2025-01.com.example:{disk}"), "lun": 0, "readOnly": read_only}})
        }
        5 => json!({"rbd": {"monitors": [dice.pick(&["a", "a", "b"])], "image": "image", "readOnly": read_only}}),
        6 => json!({"emptyDir": {}}),
        _ => {
            json!({"persistentVolumeClaim": {"claimName": format!("claim-{}", dice.number(0..=CLAIMS_PER_NAMESPACE - 1))}})
        }
    };
    volume["name"] = format!("volume-{position}").into();
    volume
}

pub(super) fn ephemeral_volume() -> Value {
    let spec = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    json!({"name": "scratch", "ephemeral": {"volumeClaimTemplate": {"spec": spec}}})
}

/// Usually, the claim of a pod's ephemeral volume; and usually, it is owned by the pod.
pub(super) fn ephemeral_claim(world: &World, pod: &Value) -> Vec<Value> {
    if pod["spec"]["volumes"][0].get("ephemeral").is_none() || world.dice.chance(15) {
        return vec![];
    }
    let name = text(pod, "/metadata/name");
    let mut objects = claim(world, text(pod, "/metadata/namespace"), &format!("{name}-scratch"));
    let owner = json!([{"apiVersion": "v1", "kind": "Pod", "name": name, "controller": true}]);
    objects[0]["metadata"]["ownerReferences"] = world.dice.maybe(85, || owner);
    objects
}
