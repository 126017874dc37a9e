//! Random devices, and random claims on them.
//!
//! The scheduler takes pools in a random order, and reports the first error that any node gives. So a pod here can meet
//! at most one error.

use serde_json::{Value, json};

use super::world::{HOSTNAME, NAMESPACES, World, ZONE, ZONES};

const API: &str = "resource.k8s.io/v1";
const GPU: &str = "gpu.example.com";
const LINK: &str = "link.example.com";
const GPU_SELECTORS: &[&str] = &[
    "device.capacity['gpu.example.com'].memory.compareTo(quantity('40Gi')) >= 0",
    "device.capacity['gpu.example.com'].memory.isLessThan(quantity('40Gi'))",
    "device.capacity['gpu.example.com']['memory'] == quantity('40960Mi')",
    "device.attributes['gpu.example.com'].firmware.isGreaterThan(semver('1.9.0'))",
    "device.attributes['gpu.example.com'].firmware.major() == 1 && device.attributes['gpu.example.com'].firmware != semver('1.9.0')",
    "device.attributes['gpu.example.com'].model.lowerAscii().matches('a[0-9]+0')",
    "device.attributes['gpu.example.com'].model.endsWith('4') || device.attributes['gpu.example.com'].model.startsWith('Big')",
    "cel.bind(gpu, device.attributes['gpu.example.com'], has(gpu.cores) && gpu.cores >= 8)",
    "device.attributes['gpu.example.com'].?cores.orValue(4) in [4, 16]",
    "'bus.example.com' in device.attributes && device.attributes['bus.example.com'].root != 'b'",
    "!has(device.attributes['nobody.example.com'].model)",
    "!(device.attributes['gpu.example.com'].unknown == 1 && false)",
];
const FAILING_SELECTOR: &str = "device.attributes['gpu.example.com'].unknown == 1";

pub(super) fn all(world: &World, probes: usize) -> Vec<Value> {
    let dice = &world.dice;
    let mut objects: Vec<_> = world.nodes.iter().map(|name| node(world, name)).collect();
    objects.extend([
        class("gpu", &format!("device.driver == '{GPU}'")),
        class("fast", &format!("device.driver == '{GPU}' && device.attributes['{GPU}'].fast")),
        class("link", &format!("device.driver == '{LINK}'")),
    ]);
    let slices = slices(world);
    objects.extend(slices.iter().cloned());
    let allocated: Vec<_> =
        slices.iter().filter(|slice| slice["spec"]["pool"]["generation"] == 2 && dice.chance(45)).collect();
    objects.extend(allocated.iter().enumerate().map(|(number, slice)| allocated_claim(world, number, slice)));
    for number in 0..probes {
        objects.extend(probe(world, number, allocated.len()));
    }
    objects
}

fn node(world: &World, name: &str) -> Value {
    let dice = &world.dice;
    json!({
        "apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": {HOSTNAME: name, ZONE: dice.pick(&ZONES)}},
        "spec": {"taints": dice.maybe(10, || json!([{"key": "gpu", "effect": "NoSchedule"}]))},
        "status": {"capacity": {"cpu": "4", "memory": "8Gi", "pods": "110"}},
    })
}

fn class(name: &str, expression: &str) -> Value {
    json!({"apiVersion": API, "kind": "DeviceClass", "metadata": {"name": name}, "spec": {"selectors": [selector(expression)]}})
}

fn selector(expression: &str) -> Value {
    json!({"cel": {"expression": expression}})
}

fn slices(world: &World) -> Vec<Value> {
    let dice = &world.dice;
    let slice = |name: String, driver: &str, pool: Value, mut spec: Value| {
        (spec["driver"], spec["pool"]) = (driver.into(), pool);
        spec["devices"] = dice.several(1..=3, |number| device(world, driver, &format!("{name}-{number}"))).into();
        json!({"apiVersion": API, "kind": "ResourceSlice", "metadata": {"name": name}, "spec": spec})
    };
    let pool = |name: &str, generation: usize, count: usize| json!({"name": name, "generation": generation, "resourceSliceCount": count});
    let mut slices = Vec::new();
    for (position, node) in world.nodes.iter().enumerate() {
        let count = dice.pick(&[0, 1, 1, 2, 2]);
        let missing = usize::from(position == 0 && dice.chance(30));
        for part in 0..count {
            slices.push(slice(
                format!("{node}-{part}"),
                GPU,
                pool(node, 2, count + missing),
                json!({"nodeName": node}),
            ));
        }
        if count > 0 && dice.chance(20) {
            slices.push(slice(format!("{node}-stale"), GPU, pool(node, 1, 1), json!({"nodeName": node})));
        }
    }
    let in_zone = json!({"nodeSelectorTerms": [{"matchExpressions": [{"key": ZONE, "operator": "In", "values": [dice.pick(&ZONES)]}]}]});
    let reach = if dice.chance(30) { json!({"allNodes": true}) } else { json!({"nodeSelector": in_zone}) };
    slices.push(slice("fabric".into(), LINK, pool("fabric", 2, 1), reach));
    slices
}

fn device(world: &World, driver: &str, name: &str) -> Value {
    let dice = &world.dice;
    let root = dice.maybe(85, || json!({"string": dice.pick(&["a", "b"])}));
    if driver == LINK {
        return json!({"name": name, "attributes": {"bus.example.com/root": root}});
    }
    json!({
        "name": name,
        "capacity": {"memory": {"value": dice.pick(&["16Gi", "40G", "40Gi", "80Gi"])}},
        "attributes": {
            dice.pick(&["model", "gpu.example.com/model"]): {"string": dice.pick(&["Big A100", "Small L4", "a30"])},
            "firmware": {"version": dice.pick(&["1.9.0", "1.10.0", "1.10.0-rc.1", "2.0.0"])},
            "fast": {"bool": dice.chance(60)},
            "cores": dice.maybe(70, || json!({"int": dice.pick(&[4, 8, 16])})),
            "bus.example.com/root": root,
        },
    })
}

/// One that has the first device of a slice.
fn allocated_claim(world: &World, number: usize, slice: &Value) -> Value {
    let spec = &slice["spec"];
    let is_for_admin = world.dice.maybe(15, || true);
    let class = if spec["driver"] == GPU { "gpu" } else { "link" };
    let reach = match spec.get("nodeName") {
        Some(node) => {
            json!({"nodeSelectorTerms": [{"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}]})
        }
        None => spec["nodeSelector"].clone(),
    };
    let result = json!({
        "request": "main", "driver": spec["driver"], "pool": spec["pool"]["name"], "device": spec["devices"][0]["name"],
        "adminAccess": is_for_admin,
    });
    let request = json!({"name": "main", "exactly": {"deviceClassName": class, "adminAccess": is_for_admin}});
    let mut claim = claim(&format!("shared-{number}"), &json!({"requests": [request]}));
    claim["status"] = json!({
        "allocation": {"devices": {"results": [result]}, "nodeSelector": reach},
        "reservedFor": [{"resource": "pods", "name": format!("user-{number}"), "uid": format!("user-{number}")}],
    });
    claim
}

fn claim(name: &str, devices: &Value) -> Value {
    json!({"apiVersion": API, "kind": "ResourceClaim", "metadata": {"name": name, "namespace": NAMESPACES[0]}, "spec": {"devices": devices}})
}

/// A pod, with the claims that only it uses.
fn probe(world: &World, number: usize, shared: usize) -> Vec<Value> {
    let (dice, name) = (&world.dice, format!("probe-{number}"));
    let wanted = match dice.number(1..=40) {
        1 | 2 => {
            vec![only(&json!({"deviceClassName": "gpu", "selectors": [selector("true"), selector(FAILING_SELECTOR)]}))]
        }
        3 => vec![only(&json!({"deviceClassName": "gpu", "count": 33}))],
        4 => vec![only(&json!({"deviceClassName": "unknown"}))],
        5..=9 => {
            let mut all = demand(world);
            (all["allocationMode"], all["count"]) = ("All".into(), Value::Null);
            vec![only(&all)]
        }
        _ => dice.several(1..=dice.pick(&[1, 1, 2]), |_| requests(world)),
    };
    let mut claims: Vec<_> =
        wanted.iter().enumerate().map(|(position, devices)| claim(&format!("{name}-{position}"), devices)).collect();
    let mut used: Vec<_> = (0..claims.len())
        .map(|position| json!({"name": format!("c{position}"), "resourceClaimName": format!("{name}-{position}")}))
        .collect();
    let mut status = Value::Null;
    if dice.chance(30) {
        // As if the controller had made it from a template.
        status = json!({"resourceClaimStatuses": [used[0]]});
        used[0] = json!({"name": "c0", "resourceClaimTemplateName": "template"});
        claims[0]["metadata"]["ownerReferences"] =
            json!([{"apiVersion": "v1", "kind": "Pod", "name": name, "controller": true}]);
    }
    if shared > 0 && dice.chance(20) {
        used.push(json!({"name": "shared", "resourceClaimName": format!("shared-{}", dice.number(0..=shared - 1))}));
    }
    let pod = json!({
        "apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "namespace": NAMESPACES[0]}, "status": status,
        "spec": {
            "containers": [{"name": "main", "image": "main"}], "resourceClaims": used,
            "nodeSelector": dice.maybe(15, || json!({ZONE: dice.pick(&ZONES)})),
        },
    });
    [pod].into_iter().chain(claims).collect()
}

fn only(demand: &Value) -> Value {
    json!({"requests": [{"name": "main", "exactly": demand}]})
}

fn requests(world: &World) -> Value {
    let dice = &world.dice;
    let requests = dice.several(1..=dice.pick(&[1, 2, 3]), |position| {
        let name = format!("r{position}");
        if dice.chance(75) {
            let mut exactly = demand(world);
            exactly["adminAccess"] = dice.maybe(8, || true);
            return json!({"name": name, "exactly": exactly});
        }
        let alternatives = dice.several(2..=3, |position| {
            let mut alternative = demand(world);
            alternative["name"] = format!("a{position}").into();
            alternative
        });
        json!({"name": name, "firstAvailable": alternatives})
    });
    let first = if requests[0].get("firstAvailable").is_some() { dice.pick(&["r0", "r0/a0"]) } else { "r0" };
    let constraint = || {
        json!([{
            "matchAttribute": dice.pick(&["bus.example.com/root", "gpu.example.com/model", "gpu.example.com/cores"]),
            "requests": dice.maybe(40, || json!([first, dice.maybe(if requests.len() > 1 { 70 } else { 0 }, || "r1")])),
        }])
    };
    json!({"constraints": dice.maybe(40, constraint), "requests": requests})
}

fn demand(world: &World) -> Value {
    let dice = &world.dice;
    let class = dice.pick(&["gpu", "gpu", "gpu", "fast", "link"]);
    let selectors = dice.maybe(if class == "link" { 0 } else { 50 }, || json!([selector(dice.pick(GPU_SELECTORS))]));
    json!({"deviceClassName": class, "count": dice.pick(&[1, 1, 1, 2, 2, 3]), "selectors": selectors})
}
