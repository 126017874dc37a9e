//! Reads fields of objects in plain JSON.

/// A string field, or the empty string.
pub fn text<'a>(object: &'a serde_json::Value, pointer: &str) -> &'a str {
    object.pointer(pointer).and_then(|value| value.as_str()).unwrap_or_default()
}

/// An object's `namespace/name`.
pub fn qualified_name(object: &serde_json::Value) -> String {
    format!("{}/{}", text(object, "/metadata/namespace"), text(object, "/metadata/name"))
}
