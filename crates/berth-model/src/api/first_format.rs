//! What the first format of a snapshot lacks.
//!
//! A manifest that is laid over such a snapshot loses the same fields. Otherwise it would seem to have changed them.

use super::{Container, Hook, Lifecycle, Named, PodResourceClaim, PodSpec, PodTemplate, Probe, Volume, annotation};
use crate::Name;

impl PodTemplate {
    pub(crate) fn keep_first_format(&mut self) {
        self.metadata.annotations.remove(annotation::SAFE_TO_EVICT);
        self.metadata.annotations.remove(annotation::SAFE_TO_EVICT_VOLUMES);
        self.spec.keep_first_format();
    }
}

impl PodSpec {
    pub(crate) fn keep_first_format(&mut self) {
        self.active_deadline_seconds = None;
        self.service_account_name = Name::default();
        self.security_context = Some(Box::default());
        (self.host_pid, self.host_ipc, self.host_users) = (false, false, None);
        self.os = Named::default();
        for claim in &mut self.resource_claims {
            *claim = PodResourceClaim { name: claim.name.clone(), ..PodResourceClaim::default() };
        }
        self.all_containers_mut().for_each(Container::keep_first_format);
        for volume in &mut self.volumes {
            volume.keep_first_format();
        }
    }
}

impl Container {
    fn keep_first_format(&mut self) {
        for probe in [&mut self.startup_probe, &mut self.readiness_probe] {
            *probe = Probe { initial_delay_seconds: probe.initial_delay_seconds, ..Probe::default() };
        }
        (self.liveness_probe, self.lifecycle) = (Hook::default(), Lifecycle::default());
        (self.security_context, self.env, self.env_from) = (None, vec![], vec![]);
        self.restart_policy_rules.clear();
    }
}

impl Volume {
    fn keep_first_format(&mut self) {
        (self.config_map, self.projected) = (None, None);
        for source in [
            &mut self.azure_file,
            &mut self.cephfs,
            &mut self.fc,
            &mut self.flex_volume,
            &mut self.flocker,
            &mut self.git_repo,
            &mut self.glusterfs,
            &mut self.nfs,
            &mut self.photon_persistent_disk,
            &mut self.quobyte,
            &mut self.scale_io,
            &mut self.storageos,
            &mut self.vsphere_volume,
        ] {
            *source = None;
        }
    }
}
