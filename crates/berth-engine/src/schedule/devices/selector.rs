//! Evaluates the CEL selectors of classes and requests.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use berth_model::api::{Device, DeviceAttribute};
use berth_model::{Map, Name};
use cel::{Context, Env, ExecutionError, IdedExpr, RuntimeOptions, Value, extensions};

use super::values;

/// A chain of operators makes a tree as deep as the chain is long, and the crate walks that tree by recursion.
const MAX_MARKS: usize = 400;
/// The parser needs much stack for each level.
const MAX_DEPTH: u16 = 16;
/// The API server refuses an expression that could be costly, but a manifest has not been past it.
const MAX_ITERATIONS: u64 = 10_000;

/// The language, and the functions that are added to it.
static LANGUAGE: LazyLock<Option<(Arc<Env>, Context<'static, 'static>)>> = LazyLock::new(|| {
    let mut env = Env::stdlib().with_optional_support(true);
    for extension in [extensions::bindings, extensions::strings, extensions::lists, extensions::sets] {
        env.add_extension(extension).ok()?;
    }
    env.set_options(RuntimeOptions::default().with_max_iterations(MAX_ITERATIONS));
    let env = Arc::new(env);
    let mut context = Context::with_env(env.clone());
    values::add_functions(&mut context).ok()?;
    Some((env, context))
});

/// What a list of selectors says of a device. Each position is that of the first selector that is not true.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::schedule) enum Selection {
    Selected,
    Refused(usize),
    /// It reads a key of this name, which the device lacks.
    NoSuchKey(usize, Name),
    /// berth cannot evaluate it, and the others are true.
    Unknown(usize),
}

impl Selection {
    pub fn is_selected(&self) -> bool {
        matches!(self, Self::Selected | Self::Unknown(_))
    }
}

/// One selector, unless it is beyond berth.
pub(super) struct Selector(Option<IdedExpr>);

impl Selector {
    pub fn compile(expression: &str) -> Self {
        let marks = expression.chars().filter(char::is_ascii_punctuation).count();
        let language = if marks <= MAX_MARKS { LANGUAGE.as_ref() } else { None };
        Self(language.and_then(|(env, _)| env.parser().max_recursion_depth(MAX_DEPTH).parse(expression).ok()))
    }

    /// `None` if berth cannot tell. The error is a missing key.
    fn evaluate(&self, driver: &str, device: &Device) -> Option<Result<bool, Name>> {
        let (program, (_, functions)) = (self.0.as_ref()?, LANGUAGE.as_ref()?);
        // Any domain can be looked up, and is then empty. So a missing key is first taken for one.
        let mut empty_domains = Vec::new();
        loop {
            let mut context = functions.new_inner_scope();
            context.add_variable_from_value("device", value_of(driver, device, &empty_domains));
            match context.resolve(program) {
                Ok(Value::Bool(is_true)) => return Some(Ok(is_true)),
                Err(ExecutionError::NoSuchKey(key)) if empty_domains.contains(&key) => {
                    return Some(Err(key.as_str().into()));
                }
                Err(ExecutionError::NoSuchKey(key)) if empty_domains.len() < 8 => empty_domains.push(key),
                Ok(_) | Err(_) => return None,
            }
        }
    }
}

pub(super) fn select(selectors: &[Arc<Selector>], driver: &str, device: &Device) -> Selection {
    let mut selection = Selection::Selected;
    for (position, selector) in selectors.iter().enumerate() {
        match selector.evaluate(driver, device) {
            Some(Ok(true)) => {}
            Some(Ok(false)) => return Selection::Refused(position),
            // The selector that is not understood may well be what keeps this one from being asked.
            Some(Err(_)) if selection != Selection::Selected => break,
            Some(Err(key)) => return Selection::NoSuchKey(position, key),
            None => selection = Selection::Unknown(position),
        }
    }
    selection
}

fn value_of(driver: &str, device: &Device, empty_domains: &[Arc<String>]) -> Value {
    let fields = [
        ("driver", driver.into()),
        ("attributes", by_domain(driver, &device.attributes, empty_domains, attribute)),
        ("capacity", by_domain(driver, &device.capacity, empty_domains, |amount| values::quantity(amount.value))),
        ("allowMultipleAllocations", Value::Bool(device.allow_multiple_allocations)),
    ];
    HashMap::from(fields).into()
}

fn by_domain<T>(driver: &str, entries: &Map<T>, empty_domains: &[Arc<String>], value: impl Fn(&T) -> Value) -> Value {
    let mut domains: HashMap<&str, HashMap<&str, Value>> =
        empty_domains.iter().map(|domain| (domain.as_str(), HashMap::new())).collect();
    for (key, entry) in entries.iter() {
        let (domain, name) = key.split_once('/').unwrap_or((driver, key));
        domains.entry(domain).or_default().insert(name, value(entry));
    }
    domains.into()
}

fn attribute(attribute: &DeviceAttribute) -> Value {
    match attribute {
        DeviceAttribute { int: Some(number), .. } => Value::Int(*number),
        DeviceAttribute { bool: Some(is_true), .. } => Value::Bool(*is_true),
        DeviceAttribute { string: Some(text), .. } => text.as_str().into(),
        DeviceAttribute { version: Some(text), .. } => values::version(text).unwrap_or(Value::Null),
        DeviceAttribute { .. } => Value::Null,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn select_one(expression: &str) -> Selection {
        let device = serde_json::json!({
            "attributes": {"model": {"string": "A100"}, "other.example/cores": {"int": 8}, "firmware": {"version": "1.10.0"}},
            "capacity": {"memory": {"value": "40960Mi"}},
        });
        select(&[Arc::new(Selector::compile(expression))], "gpu.example", &serde_json::from_value(device).unwrap())
    }

    #[test]
    fn the_idioms_of_drivers_are_understood() {
        for expression in [
            "device.capacity['gpu.example'].memory == quantity('40Gi')",
            "device.attributes['gpu.example'].firmware.isGreaterThan(semver('1.9.0'))",
            "device.attributes['gpu.example'].firmware.minor() == 10",
            "cel.bind(gpu, device.attributes['gpu.example'], gpu.model.lowerAscii().matches('^a[0-9]+'))",
            "device.attributes['other.example']['cores'] in [4, 8]",
            "!has(device.attributes['unknown.example'].model) && !has(device.attributes['gpu.example'].cores)",
            "device.attributes['unknown.example'].?model.orValue('') == ''",
            "!('unknown.example' in device.attributes)",
            "!(device.attributes['gpu.example'].missing == 1 && false)",
            "device.attributes['gpu.example'].model != 100",
        ] {
            assert_eq!(select_one(expression), Selection::Selected, "{expression}");
        }
    }

    #[test]
    fn a_missing_name_is_an_error_in_any_domain() {
        for domain in ["gpu.example", "unknown.example"] {
            let expression = format!("device.attributes['{domain}'].missing == 1");
            assert_eq!(select_one(&expression), Selection::NoSuchKey(0, "missing".into()));
        }
    }

    #[test]
    fn anything_else_is_unknown() {
        let (nested, chained) = ("(".repeat(4000) + "1" + &")".repeat(4000), "1".to_owned() + &"+1".repeat(5000));
        let selected = "device".to_owned() + &".a[0]".repeat(2000);
        let longest = "1".to_owned() + &"+1".repeat(MAX_MARKS);
        for expression in [
            &longest,
            &selected,
            "",
            "device.",
            "1 +",
            "'a",
            "\u{0}",
            "7",
            "url('x').getHost() == ''",
            "device.driver.foo()",
            &nested,
            &chained,
        ] {
            assert_eq!(select_one(expression), Selection::Unknown(0), "{expression:.40}");
        }
    }
}
