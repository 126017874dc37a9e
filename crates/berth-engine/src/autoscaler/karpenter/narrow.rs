//! What is left of a pool's requirements when a pod's are added.

use berth_model::Name;
use berth_model::api::label;

use super::demand::{Relaxed, contradiction};
use super::pool::Pool;
use super::provider::{CAPACITY_TYPE, ZONE_ID};
use super::requirements::{Requirements, Values};
use super::topology::Narrowing;
use crate::autoscaler::decision::{Decision, Mismatch, Refusal, Unknown};
use crate::schedule::Amounts;

/// All that a pool is asked for.
pub(super) struct Demand<'a> {
    pub relaxed: &'a Relaxed,
    pub requirements: Requirements,
    /// For each claim, the places of which one must be met.
    pub volumes: &'a [(Name, Vec<Requirements>)],
    pub narrowings: Vec<Narrowing>,
    pub amounts: Amounts,
}

impl Pool {
    /// The requirements of a claim for the pod, or why there would be none.
    pub fn narrow(&self, demand: &Demand<'_>) -> Result<Requirements, Decision> {
        let (pod, softly) = (&demand.relaxed.pod, demand.relaxed.tolerates_soft_taints);
        if let Some(taint) =
            self.taints().iter().find(|taint| (taint.is_hard() || !softly) && !pod.spec.tolerates(taint))
        {
            return Err(Decision::Refuses(Refusal::Taint(taint.clone())));
        }
        if let Some(key) = contradiction(pod, &demand.requirements) {
            return Err(Decision::Refuses(Refusal::Contradiction(key)));
        }
        let mut left = self.join(&self.requirements, &demand.requirements, None)?;
        for (claim, places) in demand.volumes {
            let tries = places.iter().map(|place| self.join(&left, place, Some(claim)));
            if let Some(best) = tries.reduce(|best, next| if best.is_err() && next.is_ok() { next } else { best }) {
                left = best?;
            }
        }
        self.check_offered(&left)?;
        self.tie_zones(&mut left)?;
        // All that are open first, so that the choice for one rule does not spoil another's.
        for narrowing in &demand.narrowings {
            let key = &narrowing.key;
            let is_given =
                |domain: &&Name| left.get(key).map_or(self.provider.is_well_known(key), |values| values.has(domain));
            let open = Values::only(narrowing.domains.iter().filter(is_given).cloned());
            if open.is_empty() {
                let domains = narrowing.domains.clone();
                return Err(Decision::Refuses(Refusal::Topology { rule: narrowing.rule, key: key.clone(), domains }));
            }
            left.add(key, open);
        }
        for narrowing in &demand.narrowings {
            let best = narrowing
                .domains
                .iter()
                .find(|domain| left.get(&narrowing.key).is_some_and(|values| values.has(domain)));
            left.add(&narrowing.key, Values::only(best.cloned()));
        }
        self.tie_zones(&mut left)?;
        Ok(left)
    }

    fn join(
        &self,
        offered: &Requirements,
        wanted: &Requirements,
        claim: Option<&Name>,
    ) -> Result<Requirements, Decision> {
        match self.conflict(offered, wanted) {
            Some((key, _)) if key == label::ZONE && self.has_assumed_zones && self.could_have_zone(offered, wanted) => {
                Err(Decision::Unknown(Unknown::Label(key.clone())))
            }
            Some((key, values)) => Err(mismatch(key, values, offered.get(key), claim)),
            None => {
                let mut both = offered.clone();
                both.add_all(wanted);
                Ok(both)
            }
        }
    }

    /// Whether the zone is ruled out only because no node is in it yet.
    fn could_have_zone(&self, offered: &Requirements, wanted: &Requirements) -> bool {
        let template = &self.object.spec.template;
        let written = Requirements::of_pool(&template.spec.requirements, &template.metadata.labels);
        let count =
            |requirements: &Requirements| requirements.get(label::ZONE).and_then(Values::finite).map(<[Name]>::len);
        let is_allowed =
            written.get(label::ZONE).zip(wanted.get(label::ZONE)).is_none_or(|(own, wanted)| own.agrees_with(wanted));
        is_allowed && count(offered) == count(&self.requirements)
    }

    /// A subnet has both a zone and a zone's id, so a requirement on the id is one on the zone.
    fn tie_zones(&self, left: &mut Requirements) -> Result<(), Decision> {
        let (Some(zones), Some(ids)) = (left.get(label::ZONE), left.get(ZONE_ID)) else { return Ok(()) };
        let Some(listed) = zones.finite() else { return Ok(()) };
        let tied =
            Values::only(listed.iter().filter(|zone| self.class.zone_id(zone).is_none_or(|id| ids.has(id))).cloned());
        if tied.is_empty() {
            let offered = Values::only(listed.iter().filter_map(|zone| self.class.zone_id(zone)).cloned());
            return Err(mismatch(&ZONE_ID.into(), ids, Some(&offered), None));
        }
        left.add(&label::ZONE.into(), tied);
        Ok(())
    }

    /// A pool that leaves a label open can still give it only the values that the cloud has.
    fn check_offered(&self, left: &Requirements) -> Result<(), Decision> {
        if left.get(label::ZONE).is_some_and(Values::is_empty) {
            return Err(Decision::Refuses(Refusal::NoMachine));
        }
        let regions = self.region.clone().map(|region| (label::REGION, Values::only([region])));
        let kinds = Values::only(["on-demand", "spot"].map(Name::new_static));
        for (key, offered) in regions.into_iter().chain([(CAPACITY_TYPE, kinds)]) {
            match left.get(key).filter(|wanted| !wanted.agrees_with(&offered)) {
                Some(wanted) if wanted.has(&"reserved".into()) => {
                    return Err(Decision::Unknown(Unknown::Label(key.into())));
                }
                Some(wanted) => return Err(mismatch(&key.into(), wanted, Some(&offered), None)),
                None => {}
            }
        }
        Ok(())
    }
}

fn mismatch(key: &Name, wanted: &Values, offered: Option<&Values>, claim: Option<&Name>) -> Decision {
    let offered = offered.map(|values| values.as_requirements(key)).unwrap_or_default();
    let mismatch = Mismatch { key: key.clone(), wanted: wanted.as_requirements(key), offered, claim: claim.cloned() };
    Decision::Refuses(Refusal::Label(Box::new(mismatch)))
}
