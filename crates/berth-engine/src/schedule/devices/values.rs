//! The two types that Kubernetes adds to CEL for devices, with their functions.

use std::cmp::Ordering;
use std::sync::Arc;

use berth_model::Quantity;
use cel::extractors::This;
use cel::objects::Opaque;
use cel::{Context, DeclarationError, ExecutionError, Value};

#[derive(Debug, PartialEq, Eq)]
struct CelQuantity(Quantity);

#[derive(Debug, PartialEq, Eq)]
struct CelVersion(semver::Version);

impl Opaque for CelQuantity {
    fn runtime_type_name(&self) -> &'static str {
        "kubernetes.Quantity"
    }
}

impl Opaque for CelVersion {
    fn runtime_type_name(&self) -> &'static str {
        "kubernetes.Semver"
    }
}

pub(super) fn quantity(quantity: Quantity) -> Value {
    Value::Opaque(Arc::new(CelQuantity(quantity)))
}

pub(super) fn version(text: &str) -> Result<Value, ExecutionError> {
    let version = semver::Version::parse(text).map_err(|error| ExecutionError::function_error("semver", error))?;
    // What follows a plus sign plays no part in a comparison.
    Ok(Value::Opaque(Arc::new(CelVersion(semver::Version { build: semver::BuildMetadata::EMPTY, ..version }))))
}

fn inner<T: Opaque>(value: &Value) -> Result<&T, ExecutionError> {
    let found = if let Value::Opaque(opaque) = value { opaque.downcast_ref() } else { None };
    found.ok_or_else(|| ExecutionError::unsupported_target_type(value.clone()))
}

fn compare(left: &Value, right: &Value) -> Result<Ordering, ExecutionError> {
    match inner::<CelQuantity>(left) {
        Ok(left) => Ok(left.0.cmp(&inner::<CelQuantity>(right)?.0)),
        Err(_) => Ok(inner::<CelVersion>(left)?.0.cmp(&inner::<CelVersion>(right)?.0)),
    }
}

pub(super) fn add_functions(context: &mut Context<'_, '_>) -> Result<(), DeclarationError> {
    context.add_function("quantity", |text: Arc<String>| {
        text.parse().map(quantity).map_err(|error| ExecutionError::function_error("quantity", error))
    })?;
    context.add_function("semver", |text: Arc<String>| version(&text))?;
    context.add_function("compareTo", |This(left): This<Value>, right: Value| {
        compare(&left, &right).map(|order| Value::Int(order as i64))
    })?;
    for (name, wanted) in [("isGreaterThan", Ordering::Greater), ("isLessThan", Ordering::Less)] {
        context.add_function(name, move |This(left): This<Value>, right: Value| {
            compare(&left, &right).map(|order| Value::Bool(order == wanted))
        })?;
    }
    for (position, name) in ["major", "minor", "patch"].into_iter().enumerate() {
        context.add_function(name, move |This(value): This<Value>| {
            let CelVersion(version) = inner(&value)?;
            let part = [version.major, version.minor, version.patch][position];
            i64::try_from(part).map(Value::Int).map_err(|error| ExecutionError::function_error(name, error))
        })?;
    }
    Ok(())
}
