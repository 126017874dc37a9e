//! Rancher's second copy of a workload's ports.
//!
//! The annotation is a JSON list with one list of entries for each container, counting ordinary containers first.

mod repair;
mod save;

use berth_model::api::{Workload, annotation};
use berth_model::{Edit, Field, Name};
pub use repair::repaired;
pub use save::{Drift, Generation, drift};
use serde_json::{Map, Value};

/// One copy of the annotation.
pub struct Copy<'a> {
    pub field: Field,
    pub text: &'a Name,
    /// Rancher reads only the pod template's.
    pub is_read: bool,
}

/// One port, with any keys that berth does not know.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Entry(Map<String, Value>);

pub type Entries = Vec<Vec<Entry>>;

/// The keys for which Rancher's controller needs numbers.
const NUMBERS: [&str; 2] = ["containerPort", "sourcePort"];

impl<'a> Copy<'a> {
    pub fn all_of(workload: &'a Workload) -> impl Iterator<Item = Self> {
        let field = Field::annotation(annotation::RANCHER_PORTS);
        let places = [
            (workload.template_field().join(&field), &workload.template().metadata, true),
            (field, &workload.metadata, false),
        ];
        places.into_iter().filter_map(|(field, metadata, is_read)| {
            let text = metadata.annotations.get(annotation::RANCHER_PORTS).filter(|text| !text.is_empty())?;
            Some(Self { field, text, is_read })
        })
    }

    /// The edit that gives it these entries, on one line or on many as before.
    pub fn rewrite(&self, entries: &Entries) -> Edit {
        let (old, new) = (self.text.trim_end(), serde_json::json!(entries));
        let new = if old.contains('\n') { format!("{new:#}") } else { new.to_string() };
        Edit::set(self.field.clone(), new + &self.text[old.len()..])
    }

    /// The entries, if the text has their shape.
    pub fn entries(&self) -> Result<Entries, String> {
        let lists: Option<Vec<Option<Vec<Entry>>>> = serde_json::from_str(self.text).map_err(|error| {
            if error.is_data() {
                "it is not a list with one list of ports for each container".into()
            } else {
                format!("it is not JSON ({error})")
            }
        })?;
        Ok(lists.into_iter().flatten().map(Option::unwrap_or_default).collect())
    }
}

impl Entry {
    fn text(&self, key: &str) -> &str {
        self.0.get(key).and_then(Value::as_str).unwrap_or_default()
    }

    fn number(&self, key: &str) -> Option<i32> {
        let value = self.0.get(key)?;
        value.as_i64().and_then(|number| number.try_into().ok()).or_else(|| value.as_str()?.trim().parse().ok())
    }

    fn is_host_port(&self) -> bool {
        self.text("kind").eq_ignore_ascii_case("HostPort")
    }

    /// The first key that should hold a number and does not, with its value.
    pub fn bad_number(&self) -> Option<(&'static str, &Value)> {
        NUMBERS
            .into_iter()
            .find_map(|key| Some((key, self.0.get(key).filter(|value| !value.is_i64() && !value.is_null())?)))
    }

    /// Takes the quotes off its numbers.
    pub fn unquote(&mut self) {
        for key in NUMBERS.into_iter().chain(["hostPort"]) {
            self.number(key).and_then(|number| self.0.insert(key.into(), number.into()));
        }
    }
}
