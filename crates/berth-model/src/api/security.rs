//! What Pod Security judges of a pod or a container.

use std::sync::LazyLock;

use super::Named;
use crate::Name;

api_structs! {
    /// The union of a pod's and a container's; each sets its own fields.
    pub struct SecurityContext {
        pub privileged: bool,
        pub allow_privilege_escalation: Option<bool>,
        pub run_as_non_root: Option<bool>,
        pub run_as_user: Option<i64>,
        pub capabilities: Option<Capabilities>,
        pub proc_mount: Name,
        pub se_linux_options: SeLinuxOptions,
        pub seccomp_profile: Option<Profile>,
        pub app_armor_profile: Option<Profile>,
        pub sysctls: Vec<Named>,
        pub windows_options: WindowsOptions,
    }

    pub struct Capabilities {
        pub add: Vec<Name>,
        pub drop: Vec<Name>,
    }

    pub struct SeLinuxOptions {
        #[serde(rename = "type")]
        pub kind: Name,
        pub user: Name,
        pub role: Name,
    }

    pub struct Profile {
        #[serde(rename = "type")]
        pub kind: Name,
    }

    pub struct WindowsOptions {
        pub host_process: bool,
    }
}

impl SecurityContext {
    /// An absent one says the same as an empty one.
    pub(super) fn or_empty(context: Option<&Self>) -> &Self {
        static EMPTY: LazyLock<SecurityContext> = LazyLock::new(SecurityContext::default);
        context.unwrap_or(&EMPTY)
    }
}

impl Profile {
    /// Whether it restricts anything.
    pub fn confines(&self) -> bool {
        self.kind == "RuntimeDefault" || self.kind == "Localhost"
    }
}
