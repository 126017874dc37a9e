//! Karpenter's requirements: for each label, the values that a node may get.

use std::collections::BTreeMap;
use std::sync::Arc;

use berth_model::api::{Operator, PoolOperator, PoolRequirement, Requirement, label};
use berth_model::{Labels, Name};
use itertools::Itertools;

/// Older keys, and those of CSI drivers, with the key that they stand for.
pub(super) const ALIASES: &[(&str, &str)] = &[
    (label::ZONE_BETA, label::ZONE),
    (label::REGION_BETA, label::REGION),
    ("beta.kubernetes.io/arch", label::ARCH),
    ("beta.kubernetes.io/os", label::OS),
    ("beta.kubernetes.io/instance-type", label::INSTANCE_TYPE),
    ("topology.ebs.csi.aws.com/zone", label::ZONE),
    ("topology.ebs.csi.eks.amazonaws.com/zone", label::ZONE),
    ("topology.disk.csi.azure.com/zone", label::ZONE),
];

pub(super) fn stable_key(key: &Name) -> Name {
    ALIASES.iter().find(|(alias, _)| key == alias).map_or_else(|| key.clone(), |(_, stable)| Name::new_static(stable))
}

/// A set of values, or all values but a set, within optional bounds.
#[derive(Clone, Debug)]
pub(super) struct Values {
    listed: Arc<[Name]>,
    is_complement: bool,
    pub least: Option<i64>,
    pub most: Option<i64>,
}

impl Values {
    pub fn any() -> Self {
        Self::except([])
    }

    pub fn only(values: impl IntoIterator<Item = Name>) -> Self {
        Self { listed: values.into_iter().sorted().dedup().collect(), is_complement: false, least: None, most: None }
    }

    fn except(values: impl IntoIterator<Item = Name>) -> Self {
        Self { is_complement: true, ..Self::only(values) }
    }

    fn of(operator: PoolOperator, values: &[Name]) -> Self {
        let bound = values.first().and_then(|value| value.parse::<i64>().ok());
        match (operator, bound) {
            (PoolOperator::In, _) => Self::only(values.iter().cloned()),
            (PoolOperator::NotIn, _) => Self::except(values.iter().cloned()),
            (PoolOperator::Exists, _) => Self::any(),
            (PoolOperator::DoesNotExist, _) | (_, None) => Self::only([]),
            (PoolOperator::Gt, Some(bound)) => Self { least: Some(bound.saturating_add(1)), ..Self::any() },
            (PoolOperator::Gte, least) => Self { least, ..Self::any() },
            (PoolOperator::Lt, Some(bound)) => Self { most: Some(bound.saturating_sub(1)), ..Self::any() },
            (PoolOperator::Lte, most) => Self { most, ..Self::any() },
        }
    }

    fn is_bounded(&self) -> bool {
        self.least.or(self.most).is_some()
    }

    pub fn has(&self, value: &Name) -> bool {
        let is_within =
            |number: i64| self.least.is_none_or(|least| number >= least) && self.most.is_none_or(|most| number <= most);
        self.listed.contains(value) != self.is_complement && (!self.is_bounded() || value.parse().is_ok_and(is_within))
    }

    /// `None` if there is no end to them.
    pub fn finite(&self) -> Option<&[Name]> {
        if self.is_complement { None } else { Some(&self.listed) }
    }

    pub fn is_empty(&self) -> bool {
        self.finite().is_some_and(<[Name]>::is_empty)
    }

    /// As `NotIn` and `DoesNotExist` do.
    pub fn allows_absence(&self) -> bool {
        !self.is_bounded() && self.is_complement != self.listed.is_empty()
    }

    pub fn accepts(&self, value: Option<&Name>) -> bool {
        value.map_or(self.allows_absence(), |value| self.has(value))
    }

    pub fn intersect(&self, other: &Self) -> Self {
        if !self.is_complement {
            return Self::only(self.listed.iter().filter(|value| other.has(value)).cloned());
        }
        if !other.is_complement {
            return other.intersect(self);
        }
        let (least, most) = (self.least.max(other.least), self.most.into_iter().chain(other.most).min());
        if least.zip(most).is_some_and(|(least, most)| least > most) {
            return Self::only([]);
        }
        Self { least, most, ..Self::except(self.listed.iter().chain(other.listed.iter()).cloned()) }
    }

    pub fn agrees_with(&self, other: &Self) -> bool {
        (self.allows_absence() && other.allows_absence()) || !self.intersect(other).is_empty()
    }

    /// One of them. Where any would do, Karpenter makes up a number.
    pub fn pick(&self) -> Option<Name> {
        if !self.is_complement {
            return self.listed.first().cloned();
        }
        let start = self.least.unwrap_or_default();
        let numbers = (start..=i64::MAX).take(self.listed.len() + 1);
        numbers.map(|number| Name::from(number.to_string())).find(|value| self.has(value))
    }

    /// The same in the terms of a pod's node affinity.
    pub fn as_requirements(&self, key: &Name) -> Vec<Requirement> {
        let operator = match (self.is_complement, self.listed.is_empty()) {
            (false, false) => Some(Operator::In),
            (false, true) => Some(Operator::DoesNotExist),
            (true, false) => Some(Operator::NotIn),
            (true, true) if self.is_bounded() => None,
            (true, true) => Some(Operator::Exists),
        };
        let listed = operator.map(|operator| Requirement { key: key.clone(), operator, values: self.listed.to_vec() });
        let bound = |operator, number: i64| Requirement::new(key.clone(), operator, number.to_string());
        let above = self.least.map(|least| bound(Operator::Gt, least.saturating_sub(1)));
        let below = self.most.map(|most| bound(Operator::Lt, most.saturating_add(1)));
        [listed, above, below].into_iter().flatten().collect()
    }
}

impl From<&Requirement> for Values {
    fn from(requirement: &Requirement) -> Self {
        let operator = match requirement.operator {
            Operator::In => PoolOperator::In,
            Operator::NotIn => PoolOperator::NotIn,
            Operator::Exists => PoolOperator::Exists,
            Operator::DoesNotExist | Operator::Unset => PoolOperator::DoesNotExist,
            Operator::Gt => PoolOperator::Gt,
            Operator::Lt => PoolOperator::Lt,
        };
        Self::of(operator, &requirement.values)
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Requirements(BTreeMap<Name, Values>);

impl Requirements {
    pub fn of_pool(requirements: &[PoolRequirement], labels: &Labels) -> Self {
        let mut all = Self::of_labels(labels);
        for requirement in requirements {
            all.add(&requirement.key, Values::of(requirement.operator, &requirement.values));
        }
        all
    }

    pub fn of_labels(labels: &Labels) -> Self {
        let mut all = Self::default();
        labels.iter().for_each(|(key, value)| all.add(key, Values::only([value.clone()])));
        all
    }

    pub fn add(&mut self, key: &Name, values: Values) {
        self.0.entry(stable_key(key)).and_modify(|known| *known = known.intersect(&values)).or_insert(values);
    }

    pub fn add_all(&mut self, other: &Self) {
        other.iter().for_each(|(key, values)| self.add(key, values.clone()));
    }

    pub fn add_term(&mut self, term: &[Requirement]) {
        term.iter().for_each(|requirement| self.add(&requirement.key, requirement.into()));
    }

    pub fn get(&self, key: &str) -> Option<&Values> {
        self.0.get(key)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Name, &Values)> {
        self.0.iter()
    }

    /// The first of `wanted` that no node under these requirements meets. A key that they lack passes if the cloud
    /// sets it, or if it need not be there.
    pub fn conflict<'a>(
        &self,
        wanted: &'a Self,
        is_well_known: impl Fn(&str) -> bool,
    ) -> Option<(&'a Name, &'a Values)> {
        wanted.iter().find(|(key, values)| match self.get(key) {
            Some(offered) => !offered.agrees_with(values),
            None => !values.allows_absence() && !is_well_known(key),
        })
    }
}
