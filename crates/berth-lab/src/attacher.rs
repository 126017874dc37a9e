//! A stand-in for the attacher of one CSI driver. The real attach-detach controller tells it what to attach.

use anyhow::Result;
use serde_json::{Value, json};

use crate::{Api, text};

/// The driver's name.
pub(crate) const DRIVER: &str = "disk.lab.invalid";

/// Its `CSIDriver` object.
pub(crate) fn driver() -> Value {
    json!({"apiVersion": "storage.k8s.io/v1", "kind": "CSIDriver", "metadata": {"name": DRIVER}, "spec": {"attachRequired": true}})
}

/// Confirms the attachment of a pod's claim to its node. False if the claim needs one that was not asked for.
pub(crate) fn attach(api: &Api, pod: &Value, claim: &str) -> Result<bool> {
    let path = format!("/api/v1/namespaces/{}/persistentvolumeclaims/{claim}", text(pod, "/metadata/namespace"));
    let (_, claim) = api.send("GET", &path, &Value::Null)?;
    let volume = text(&claim, "/spec/volumeName");
    let (_, bound) = api.send("GET", &format!("/api/v1/persistentvolumes/{volume}"), &Value::Null)?;
    if bound["spec"]["csi"]["driver"] != DRIVER {
        return Ok(true);
    }
    let attachments = api.list_in("", "storage.k8s.io/v1", "VolumeAttachment")?;
    let is_wanted = |attachment: &&Value| {
        let spec = &attachment["spec"];
        spec["source"]["persistentVolumeName"] == volume && spec["nodeName"] == pod["spec"]["nodeName"]
    };
    let Some(attachment) = attachments.iter().find(is_wanted) else { return Ok(false) };
    api.patch(&format!("{}/status", Api::path_of(attachment)), &json!({"status": {"attached": true}}))?;
    Ok(true)
}
