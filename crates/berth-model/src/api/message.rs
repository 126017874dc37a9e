//! What a controller or a kubelet has said.
//!
//! Free text can hold secrets: a webhook may echo an environment variable, and a failed mount its password. So a
//! message is written out only as far as Kubernetes' own wording is known to name nothing but objects and amounts.

use serde::{Deserialize, Serialize, Serializer};

use crate::{Kind, Name, Quantity, ResourceList};

const DENIED: &str = "admission webhook \"";
const CALL_FAILED: &str = "failed calling webhook \"";
const NO_ENDPOINTS: &str = "no endpoints available";
const CONNECTION_REFUSED: &str = "connection refused";
const LEFT_OUT: &str = "(words that a snapshot leaves out)";
const POLICY: &str = "ValidatingAdmissionPolicy '";
const QUOTA_EXCEEDED: &str = "exceeded quota: ";
const QUOTA_FAILED: &str = "failed quota: ";
const POD_SECURITY: &str = "violates PodSecurity \"";
const SERVICE_ACCOUNT: &str = "error looking up service account ";
const INVALID: &str = " is invalid: ";
const FORBIDDEN: &str = " is forbidden: ";
const OF_KARPENTER: &str = "Failed to schedule pod, ";
const OF_PRICES: &str = "Can't replace with a cheaper node";
/// The starts of the autoscalers' messages that name only pods, groups, labels and amounts.
const OF_SCALING: [&str; 4] =
    [OF_KARPENTER, OF_PRICES, "pod didn't trigger scale-up", "NodePool requirements filtered"];
const OF_LIMIT_RANGE: [&str; 3] = [" usage per ", " max limit to request ratio per ", "must be less than or equal to "];

/// A condition's or an Event's message.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(transparent)]
pub struct Message(pub Name);

/// Why a message says that a pod was refused.
#[derive(Debug, PartialEq, Eq)]
pub enum Topic<'a> {
    /// It `requested` more than this `quota` had left.
    QuotaExceeded {
        quota: &'a str,
        requested: ResourceList,
    },
    /// These containers lacked a request or a limit that a quota makes mandatory.
    QuotaFailed(Vec<&'a str>),
    /// A LimitRange with this bound, or its own limits, did not allow its resources.
    Resources(Option<Quantity>),
    /// The class of this kind and name did not exist.
    UnknownClass(Kind, &'a str),
    /// It violated this policy, such as `baseline:latest`.
    PodSecurity(&'a str),
    ServiceAccount,
    /// The Service of the webhook of this name had no ready pod.
    WebhookDown(&'a str),
    /// Its connection was refused. That can mean the same, or that its pod listens on another port.
    WebhookUnreachable(&'a str),
    /// The webhook of this name failed in another way.
    WebhookFailed(&'a str),
    WebhookDenied(&'a str),
    Other,
}

/// The text between the first `start` and the next `end`.
fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    Some(text.split_once(start)?.1.split_once(end)?.0)
}

/// The text up to the end of the first `end`.
fn through<'a>(text: &'a str, end: &str) -> &'a str {
    text.find(end).map_or("", |position| &text[..position + end.len()])
}

impl Message {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Without the opening that names one attempt's pod.
    pub fn gist(&self) -> &str {
        let text = self.0.as_str();
        let foreign = [DENIED, CALL_FAILED, POLICY].into_iter().filter_map(|start| text.find(start));
        let built_in = [FORBIDDEN, INVALID].into_iter().filter_map(|opening| Some(text.find(opening)? + opening.len()));
        foreign.chain(built_in).min().map_or(text, |start| &text[start..])
    }

    pub fn topic(&self) -> Topic<'_> {
        let gist = self.gist();
        let named = |start: &str, end: &str| Some(gist.strip_prefix(start)?.split_once(end)?.0);
        if let Some(webhook) = named(DENIED, "\"") {
            return Topic::WebhookDenied(webhook);
        }
        if let Some(webhook) = named(CALL_FAILED, "\"") {
            if gist.contains(CONNECTION_REFUSED) {
                return Topic::WebhookUnreachable(webhook);
            }
            let is_down = [NO_ENDPOINTS, "\" not found"].iter().any(|sign| gist.contains(sign));
            return if is_down { Topic::WebhookDown(webhook) } else { Topic::WebhookFailed(webhook) };
        }
        if let Some(quota) = named(QUOTA_EXCEEDED, ",") {
            let amounts = between(gist, "requested: ", ", used").unwrap_or_default().split(',');
            let amounts = amounts.filter_map(|amount| amount.split_once('='));
            let requested = amounts.filter_map(|(key, amount)| Some((key.into(), amount.parse().ok()?))).collect();
            return Topic::QuotaExceeded { quota, requested };
        }
        if let Some(policy) = named(POD_SECURITY, "\"") {
            return Topic::PodSecurity(policy);
        }
        if gist.starts_with(QUOTA_FAILED) {
            let lists = gist.split("; ").filter_map(|lack| Some(lack.split_once(" for: ")?.1));
            return Topic::QuotaFailed(lists.flat_map(|containers| containers.split(',')).collect());
        }
        if let Some(name) = named("no PriorityClass with name ", " was found") {
            return Topic::UnknownClass(Kind::PriorityClass, name);
        }
        if let Some(name) = named("pod rejected: RuntimeClass \"", "\" not found") {
            return Topic::UnknownClass(Kind::RuntimeClass, name);
        }
        if gist.starts_with(SERVICE_ACCOUNT) {
            return Topic::ServiceAccount;
        }
        // Of several faults in brackets, another may quote any value.
        let is_of_resources = |fault: &str| OF_LIMIT_RANGE.iter().any(|sign| fault.contains(sign));
        let mut faults = gist.split(", spec.").flat_map(|faults| faults.split(", metadata."));
        if gist.starts_with(POLICY) || !faults.all(is_of_resources) {
            return Topic::Other;
        }
        let bound = gist.split_once(" is ").and_then(|(_, rest)| rest.split([',', ' ']).next());
        Topic::Resources(bound.and_then(|bound| bound.trim_end_matches('.').parse().ok()))
    }

    /// Whether a webhook could not be called.
    pub fn is_of_failed_call(&self) -> bool {
        self.gist().starts_with(CALL_FAILED)
    }

    /// Whether a kubelet says that a volume's Secret does not exist.
    pub fn is_of_missing_secret(&self) -> bool {
        let cause = self.0.strip_prefix("MountVolume.").and_then(|text| text.split_once(" : "));
        cause.is_some_and(|(_, cause)| cause.starts_with("secret \"") && cause.ends_with("\" not found"))
    }

    pub fn is_of_karpenter(&self) -> bool {
        self.0.starts_with(OF_KARPENTER)
    }

    pub(super) fn is_of_prices(&self) -> bool {
        self.0.starts_with(OF_PRICES)
    }

    /// The part that is safe to share. It has the same topic.
    fn safe_part(&self) -> String {
        if OF_SCALING.iter().any(|start| self.0.starts_with(start)) {
            return self.0.to_string();
        }
        let gist = self.gist();
        match self.topic() {
            Topic::WebhookDenied(webhook) => format!("{DENIED}{webhook}\" denied the request"),
            Topic::WebhookDown(webhook) => format!("{CALL_FAILED}{webhook}\": {NO_ENDPOINTS}"),
            Topic::WebhookUnreachable(webhook) => format!("{CALL_FAILED}{webhook}\": {CONNECTION_REFUSED}"),
            Topic::WebhookFailed(webhook) => format!("{CALL_FAILED}{webhook}\""),
            Topic::QuotaExceeded { .. }
            | Topic::QuotaFailed(_)
            | Topic::Resources(_)
            | Topic::UnknownClass(..)
            | Topic::PodSecurity(_)
            | Topic::ServiceAccount => gist.into(),
            Topic::Other => safe_start(gist).into(),
        }
    }
}

fn safe_start(gist: &str) -> &str {
    if gist.starts_with(POLICY) {
        return through(gist, "denied request");
    }
    if gist.starts_with("Multi-Attach error for volume ")
        || gist.starts_with("insufficient quota to match these scopes")
    {
        return gist;
    }
    if gist.starts_with("MountVolume.") || gist.starts_with("AttachVolume.") {
        let (start, cause) = gist.split_once(" : ").unwrap_or((gist, ""));
        let words: Vec<_> = cause.split(' ').collect();
        return if matches!(words[..], ["configmap" | "secret", _, "not", "found"]) { gist } else { start };
    }
    // The field at fault, without its value.
    if gist.trim_start_matches('[').starts_with("spec.") {
        return gist.split(": ").next().unwrap_or_default();
    }
    // An empty message would no longer show that anything was refused.
    if gist.is_empty() { gist } else { LEFT_OUT }
}

impl Serialize for Message {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.safe_part())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_known_wording_is_written_out_and_it_keeps_its_topic() {
        let quota = "exceeded quota: cap, requested: pods=1,requests.cpu=500m, used: pods=2, limited: pods=2";
        let limit = r#"spec.containers[0].resources.requests: Invalid value: "1Gi": must be less than or equal to memory limit of 512Mi"#;
        for (said, kept) in [
            (format!(r#"Error creating: pods "web-x" is forbidden: {quota}"#), quota),
            (format!(r#"create Pod db-0 in StatefulSet db failed error: Pod "db-0" is invalid: {limit}"#), limit),
            (
                format!(r#"Pod "a" is invalid: [{limit}, spec.containers[0].env[0].name: Invalid value: "hunter2"]"#),
                "[spec.containers[0].resources.requests",
            ),
            (
                format!(r#"admission webhook "a.io" denied the request: hunter2 is forbidden: {quota}"#),
                r#"admission webhook "a.io" denied the request"#,
            ),
            (
                r#"Internal error occurred: failed calling webhook "a.io": Post "https://a/?hunter2": connection refused"#.into(),
                r#"failed calling webhook "a.io": connection refused"#,
            ),
            (
                r#"pods "a" is forbidden: ValidatingAdmissionPolicy 'p' with binding 'b' denied request: hunter2 usage per x"#.into(),
                "ValidatingAdmissionPolicy 'p' with binding 'b' denied request",
            ),
            (
                r#"MountVolume.SetUp failed for volume "a" : mount -o password=hunter2"#.into(),
                r#"MountVolume.SetUp failed for volume "a""#,
            ),
            (
                format!(r#"Pod "a" is invalid: [{limit}, metadata.labels: Invalid value: "hunter2!"]"#),
                "[spec.containers[0].resources.requests",
            ),
            ("hunter2".into(), LEFT_OUT),
        ] {
            let (message, again) = (Message(said.into()), Message(kept.into()));
            assert_eq!((message.safe_part().as_str(), again.safe_part().as_str()), (kept, kept));
            assert_eq!(message.topic(), again.topic());
        }
    }
}
