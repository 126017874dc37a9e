//! Reads a file of settings, in the same encodings and dialect as manifests.

use std::io::Read;

use serde::de::DeserializeOwned;

use crate::error::ReadError;
use crate::{encoding, yaml};

/// Reads one YAML or JSON document. A file with none gives the defaults.
pub fn read_config<T: DeserializeOwned + Default>(source: impl Read) -> Result<T, ReadError> {
    let mut text = String::new();
    encoding::open(source)?.read_to_string(&mut text)?;
    match yaml::parse_file(&text)?.as_slice() {
        [] => Ok(T::default()),
        [tree] => berth_model::decode_json(&tree.to_json())
            .map_err(|error| ReadError::invalid(tree.line_of(&error.path), error.to_string())),
        [_, second, ..] => Err(ReadError::invalid(second.line, "settings must be a single document")),
    }
}
