//! Kubernetes quantities, such as `500m`, `1.5Gi` and `1e3`.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, Sub};
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

const BINARY_SUFFIXES: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const DECIMAL_SUFFIXES: [&str; 6] = ["k", "M", "G", "T", "P", "E"];
/// The API server caps a quantity at the largest 64-bit integer.
const MAX_MILLI: i128 = i64::MAX as i128 * 1000;

/// An amount in thousandths, rounded up as the API server stores it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Quantity(i128);

/// Text that is not a quantity.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a quantity; expected a number with an optional suffix, such as 500m, 2, 128Mi or 1G")]
pub struct InvalidQuantity(String);

impl Quantity {
    /// The quantity of so many thousandths.
    pub fn from_milli(milli: i64) -> Self {
        Self(milli.into())
    }

    /// The quantity of so many whole units.
    pub fn from_value(value: i64) -> Self {
        Self(i128::from(value) * 1000)
    }

    /// Thousandths, as the scheduler counts CPU.
    pub fn milli(self) -> i64 {
        saturate(self.0)
    }

    /// Whole units rounded up, as the scheduler counts everything else.
    pub fn value(self) -> i64 {
        saturate((self.0 + 999).div_euclid(1000))
    }

    /// So many of it.
    #[must_use]
    pub fn times(self, count: usize) -> Self {
        Self(self.0.saturating_mul(count as i128).clamp(-MAX_MILLI, MAX_MILLI))
    }

    /// Whether this is zero, which for a request means "not declared".
    pub fn is_zero(self) -> bool {
        self.0 == 0
    }
}

fn saturate(number: i128) -> i64 {
    i64::try_from(number).unwrap_or(if number < 0 { i64::MIN } else { i64::MAX })
}

/// The powers of two and of ten that a suffix stands for.
fn scale_of(suffix: &str) -> Option<(u32, i64)> {
    let rank = |suffixes: [&str; 6]| (1..).zip(suffixes).find(|(_, known)| *known == suffix).map(|(rank, _)| rank);
    match suffix {
        "" => Some((0, 0)),
        "m" => Some((0, -3)),
        "u" => Some((0, -6)),
        "n" => Some((0, -9)),
        _ => rank(BINARY_SUFFIXES)
            .map(|rank: u32| (10 * rank, 0))
            .or_else(|| rank(DECIMAL_SUFFIXES).map(|rank| (0, i64::from(3 * rank))))
            .or_else(|| Some((0, suffix.strip_prefix(['e', 'E'])?.parse::<i32>().ok()?.into()))),
    }
}

fn parse_milli(text: &str) -> Option<i128> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let end = unsigned.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(unsigned.len());
    let (number, suffix) = unsigned.split_at(end);
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let (shift, exponent) = scale_of(suffix)?;
    // The API server takes most suffixes without a number for zero, as when a template's value is missing.
    let lacks_number = whole.len() + fraction.len() == 0 && (text.is_empty() || shift > 40 || exponent < -9);
    if fraction.contains('.') || lacks_number {
        return None;
    }
    // More digits would overflow 128 bits once they are shifted.
    let significant_digits = (127 - shift as usize) * 3 / 10;
    let mut exponent = exponent + 3 - i64::try_from(fraction.len()).ok()?;

    let (mut mantissa, mut inexact) = (0_u128, false);
    for (position, digit) in whole.bytes().chain(fraction.bytes()).skip_while(|digit| *digit == b'0').enumerate() {
        if position < significant_digits {
            mantissa = mantissa * 10 + u128::from(digit - b'0');
        } else {
            exponent += 1;
            inexact |= digit != b'0';
        }
    }
    let mantissa = (mantissa + u128::from(inexact)) << shift;
    let power = u32::try_from(exponent.unsigned_abs()).ok().and_then(|n| 10_u128.checked_pow(n)).unwrap_or(u128::MAX);
    let milli = if exponent < 0 { mantissa.div_ceil(power) } else { mantissa.saturating_mul(power) };
    let milli = i128::try_from(milli).unwrap_or(MAX_MILLI).min(MAX_MILLI);
    Some(if text.starts_with('-') { -milli } else { milli })
}

impl FromStr for Quantity {
    type Err = InvalidQuantity;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        parse_milli(text.trim()).map(Self).ok_or_else(|| InvalidQuantity(text.to_owned()))
    }
}

/// Exact, with the suffix that leaves the smallest number.
impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 % 1000 != 0 {
            return write!(f, "{}m", self.0);
        }
        let value = self.0 / 1000;
        let binary = (1..).zip(BINARY_SUFFIXES).map(|(rank, suffix)| (1024_i128.pow(rank), suffix));
        let decimal = (1..).zip(DECIMAL_SUFFIXES).map(|(rank, suffix)| (1000_i128.pow(rank), suffix));
        let exact = binary.chain(decimal).filter(|(unit, _)| value != 0 && value % unit == 0);
        let (unit, suffix) = exact.max().unwrap_or((1, ""));
        write!(f, "{}{suffix}", value / unit)
    }
}

impl Add for Quantity {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self((self.0 + other.0).clamp(-MAX_MILLI, MAX_MILLI))
    }
}

impl Sub for Quantity {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self((self.0 - other.0).clamp(-MAX_MILLI, MAX_MILLI))
    }
}

impl Sum for Quantity {
    fn sum<I: Iterator<Item = Self>>(quantities: I) -> Self {
        quantities.fold(Self::default(), Add::add)
    }
}

impl Serialize for Quantity {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Quantity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(QuantityVisitor)
    }
}

struct QuantityVisitor;

impl de::Visitor<'_> for QuantityVisitor {
    type Value = Quantity;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a quantity such as 500m or 128Mi")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Quantity, E> {
        text.parse().map_err(E::custom)
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Quantity, E> {
        Ok(Quantity::from_value(number))
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Quantity, E> {
        Ok(Quantity::from_value(saturate(number.into())))
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Quantity, E> {
        self.visit_str(&number.to_string())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn parses_every_notation() {
        for (text, milli) in [
            ("0", 0),
            ("Mi", 0),
            ("1076021640249570282701m", 1_076_021_640_249_570_282_701),
            ("100m", 100),
            ("0.1", 100),
            (".5", 500),
            ("2.", 2000),
            ("+1", 1000),
            ("-1.5", -1500),
            ("1e3", 1_000_000),
            ("1E-2", 10),
            ("1.5Ki", 1_536_000),
            ("129M", 129_000_000_000),
            ("1E", 10_i128.pow(21)),
            ("0.0001", 1),
            ("1n", 1),
            ("1.00000000000000000000000001", 1001),
            ("1e-2000000000", 1),
            ("0e2000000000", 0),
            ("99999999999999999999999Ei", MAX_MILLI),
        ] {
            assert_eq!(text.parse(), Ok(Quantity(milli)), "{text}");
        }
    }

    #[test]
    fn refuses_what_is_no_quantity() {
        for text in ["", "Pi", "1K", "1GB", "1 Gi", "1.2.3", "1e", "1e1.5", "--1", "一"] {
            assert!(text.parse::<Quantity>().is_err(), "{text}");
        }
    }

    #[test]
    fn prints_the_form_people_write() {
        for text in ["0", "100m", "2", "1536Mi", "10Gi", "129M", "110"] {
            assert_eq!(text.parse::<Quantity>().unwrap().to_string(), text);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn printing_loses_nothing(text in "-?[0-9]{1,12}(\\.[0-9]{0,6})?(m|k|M|Ki|Mi|e-?[0-3])?") {
            let quantity: Quantity = text.parse().unwrap();
            prop_assert_eq!(quantity.to_string().parse(), Ok(quantity));
        }
    }
}
