//! The reference pages and schemas are generated here. A test fails if one is stale, and `INSTA_UPDATE=always`
//! rewrites it, as it does the snapshots.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use berth_answer::{plan, why};
use clap::{Command, CommandFactory};
use itertools::Itertools;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::Value;

use crate::config::Config;
use crate::output::Versioned;
use crate::{Cli, render};

fn assert_generated(file: &str, text: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(file);
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        fs::write(&path, text).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == text, "{file} is stale; run the tests with INSTA_UPDATE=always");
}

fn config_schema() -> Value {
    let generator = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true).into_generator();
    generator.into_root_schema_for::<Config>().to_value()
}

#[test]
fn the_schemas_of_the_configuration_and_the_chart() {
    let schema = config_schema();
    assert_generated("docs/schemas/config.json", &format!("{schema:#}\n"));
    let mut values: Value = serde_json::from_str(include_str!("../../../deploy/chart/values.schema.json")).unwrap();
    values["properties"]["routing"] = schema["properties"]["routing"].clone();
    assert_generated("deploy/chart/values.schema.json", &format!("{values:#}\n"));
}

#[test]
fn the_schemas_of_the_answers() {
    fn assert_schema<Report: JsonSchema>(command: &str) {
        let generator = SchemaSettings::draft07().for_serialize().into_generator();
        let mut schema = generator.into_root_schema_for::<Versioned<'_, Report>>().to_value();
        schema["title"] = format!("berth {command} -o json").into();
        assert_generated(
            &format!("docs/schemas/{}.json", command.replace(" --", " ").replace(' ', "-")),
            &format!("{schema:#}\n"),
        );
    }
    assert_schema::<render::check::Report<'_>>("check");
    assert_schema::<why::Report>("why");
    assert_schema::<plan::drain::Report>("plan drain");
    assert_schema::<plan::upgrade::Report>("plan upgrade");
    assert_schema::<plan::clusters::Report>("plan upgrade --all-contexts");
    assert_schema::<plan::change::Report>("plan change");
    assert_schema::<plan::outage::Report>("plan outage");
    assert_schema::<plan::route::Report>("plan route");
    assert_schema::<render::progress::JsonLine<'_>>("drain");
}

/// A row for each key that holds no further keys.
fn config_rows(path: &str, schema: &Value, rows: &mut String) {
    let inner = schema["properties"].as_object().map(|keys| (path.to_owned(), keys));
    let inner = inner.or_else(|| Some((format!("{path}[]"), schema["items"]["properties"].as_object()?)));
    let choices =
        schema["oneOf"].as_array().into_iter().flatten().filter_map(|choice| {
            Some(format!(" `{}`: {}", choice["const"].as_str()?, choice["description"].as_str()?))
        });
    if let Some(description) = schema["description"].as_str()
        && !path.is_empty()
    {
        let text = description.to_owned() + &choices.collect::<String>();
        writeln!(rows, "| `{}` | {} |", path.trim_start_matches('.'), text.replace('\n', " ")).unwrap();
    }
    if let Some((path, keys)) = inner {
        keys.iter().for_each(|(key, schema)| config_rows(&format!("{path}.{key}"), schema, rows));
    }
}

#[test]
fn the_table_of_configuration_keys() {
    const HEAD: &str = "| Key | Means |\n|---|---|\n";
    let (prose, _) = include_str!("../../../docs/configuration.md").split_once(HEAD).unwrap();
    let mut page = format!("{prose}{HEAD}");
    config_rows("", &config_schema(), &mut page);
    assert_generated("docs/configuration.md", &page);
}

/// Each command that runs, with its words.
fn leaves(words: &str, command: &Command) -> Vec<(String, Command)> {
    let visible = command.get_subcommands().filter(|inner| !inner.is_hide_set());
    match visible.flat_map(|inner| leaves(&format!("{words} {}", inner.get_name()), inner)).collect_vec() {
        none if none.is_empty() => vec![(words.into(), command.clone())],
        all => all,
    }
}

#[test]
fn the_page_of_commands() {
    let mut page = "# Commands\n\nThis page is generated from `--help`. The flags under the first heading hold for every command.\n".to_owned();
    for (words, command) in [("berth".into(), Cli::command())].into_iter().chain(leaves("berth", &Cli::command())) {
        let help = command.bin_name(&words).term_width(110).render_long_help().to_string();
        let lines = help.lines().map(str::trim_end).filter(|line| !line.is_empty());
        write!(page, "\n## `{words}`\n\n```text\n{}\n```\n", { lines }.join("\n")).unwrap();
    }
    assert_generated("docs/commands.md", &page);
}

/// A chart can read no file outside its folder.
#[test]
fn the_charts_copy_of_the_read_role() {
    assert_generated("deploy/chart/files/read.yaml", include_str!("../../../deploy/rbac/read.yaml"));
}
