//! The limit on what an object may become in memory.

use std::fmt;

use serde::{Deserializer as _, de};
use serde_json::value::RawValue;

/// A few bytes of JSON can become a few hundred in memory, so the values in a pod are limited as well as its size.
pub(super) const MAX_VALUES: usize = 100_000;

/// Whether JSON is too short to pass the limit. Every value but the first takes at least two bytes.
pub(super) fn is_small(json: &[u8]) -> bool {
    json.len() <= 2 * MAX_VALUES
}

/// The object's JSON, unless it is too large to decode.
pub(super) fn bounded(object: Option<&RawValue>) -> Result<&str, String> {
    let json = object.ok_or("the request has no object")?.get();
    if !is_small(json.as_bytes()) {
        let counted = serde_json::Deserializer::from_str(json).deserialize_any(Counter(&mut 0));
        counted.map_err(|error| error.to_string())?;
    }
    Ok(json)
}

/// Fails once it has seen more than [`MAX_VALUES`] entries of maps and lists.
struct Counter<'a>(&'a mut usize);

impl<'de> de::DeserializeSeed<'de> for Counter<'_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        *self.0 += 1;
        if *self.0 > MAX_VALUES {
            return Err(de::Error::custom(format!("it has more than {MAX_VALUES} values")));
        }
        deserializer.deserialize_any(self)
    }
}

macro_rules! accept_scalars {
    ($($method:ident($($type:ty)?)),*) => {$(
        fn $method<E>(self $(, _: $type)?) -> Result<(), E> {
            Ok(())
        }
    )*};
}

impl<'de> de::Visitor<'de> for Counter<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    accept_scalars!(visit_unit(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64), visit_str(&str));

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(Counter(self.0))?.is_some() {}
        Ok(())
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        while entries.next_key::<de::IgnoredAny>()?.is_some() {
            entries.next_value_seed(Counter(self.0))?;
        }
        Ok(())
    }
}
