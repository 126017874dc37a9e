//! Admission webhooks, and the Services behind them. No URL is kept, since one can hold a token.

use super::{LabelSelector, Named, ObjectMeta};
use crate::{Labels, Name};

api_enums! {
    pub enum WebhookFailurePolicy { Fail, Ignore }
}

api_structs! {
    pub struct MutatingWebhookConfiguration {
        pub metadata: ObjectMeta,
        pub webhooks: Vec<Webhook>,
    }

    pub struct ValidatingWebhookConfiguration {
        pub metadata: ObjectMeta,
        pub webhooks: Vec<Webhook>,
    }

    pub struct Webhook {
        pub name: Name,
        pub client_config: WebhookClient,
        pub failure_policy: Option<WebhookFailurePolicy>,
        pub rules: Vec<WebhookRule>,
        pub namespace_selector: LabelSelector,
        pub object_selector: LabelSelector,
        pub match_conditions: Vec<Named>,
    }

    pub struct WebhookClient {
        pub service: Option<ServiceRef>,
    }

    pub struct ServiceRef {
        pub namespace: Name,
        pub name: Name,
    }

    pub struct WebhookRule {
        pub operations: Vec<Name>,
        pub api_groups: Vec<Name>,
        pub api_versions: Vec<Name>,
        pub resources: Vec<Name>,
        pub scope: Name,
    }

    pub struct Service {
        pub metadata: ObjectMeta,
        pub spec: ServiceSpec,
    }

    pub struct ServiceSpec {
        pub selector: Labels,
        pub publish_not_ready_addresses: bool,
    }
}

impl Webhook {
    /// Whether a request is refused while the webhook cannot be called.
    pub fn fails_closed(&self) -> bool {
        self.failure_policy != Some(WebhookFailurePolicy::Ignore)
    }

    pub(crate) fn normalize_all(webhooks: &mut [Self], api_version: &str) {
        // The default was the other one before v1.
        if api_version.ends_with("/v1beta1") {
            for webhook in webhooks {
                webhook.failure_policy.get_or_insert(WebhookFailurePolicy::Ignore);
            }
        }
    }
}

impl WebhookRule {
    /// Whether it covers the creation of a pod, or with a `subresource`, of that.
    pub fn covers_creation(&self, subresource: &str) -> bool {
        let has = |list: &[Name], wanted: &str| list.iter().any(|item| item == "*" || item == wanted);
        let is_meant = |resource: &Name| {
            let (main, sub) = resource.split_once('/').unwrap_or((resource, ""));
            matches!(main, "*" | "pods") && (sub == "*" || sub == subresource)
        };
        has(&self.operations, "CREATE")
            && has(&self.api_groups, "")
            && has(&self.api_versions, "v1")
            && self.scope != "Cluster"
            && self.resources.iter().any(is_meant)
    }
}
