//! The options whose value is one of a few names, with the help for each name.

use crate::engine::session::config::settings::{Color, Comparing, Format};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use ndwasm_model::Triple;

fn comparing_with(helps: [&'static str; 4]) -> impl TypedValueParser<Value = Comparing> {
    let values = Comparing::NAMES.iter().zip(helps).map(|(name, help)| PossibleValue::new(name).help(help));
    PossibleValuesParser::new(values).try_map(|name| name.parse::<Comparing>())
}

pub fn comparing() -> impl TypedValueParser<Value = Comparing> {
    comparing_with([
        "Whether it passes",
        "Also each observed value, both streams, and the files written under a mount",
        "Each observed value and, for a command, its output",
        "The last value observed under each name and, for a command, the last lines and the files",
    ])
}

/// The same names, as they apply to the steps of a harness.
pub fn comparing_steps() -> impl TypedValueParser<Value = Comparing> {
    comparing_with([
        "Whether it passes",
        "Also both streams, and each step",
        "Each result, and all pools after each step",
        "The pools after the last step",
    ])
}

pub fn format() -> impl TypedValueParser<Value = Format> {
    PossibleValuesParser::new(Format::NAMES).try_map(|name| name.parse::<Format>())
}

pub fn color() -> impl TypedValueParser<Value = Color> {
    PossibleValuesParser::new(Color::NAMES).try_map(|name| name.parse::<Color>())
}

pub fn triple() -> impl TypedValueParser<Value = Triple> {
    PossibleValuesParser::new(Triple::ALL.map(Triple::name)).try_map(|name| name.parse::<Triple>())
}
