//! Prints what the attributes of each test say, for the host to read.

use crate::protocol::DESCRIBE;
use libtest::{ShouldPanic, TestDescAndFn};
use std::fmt::Display;

pub fn print(tests: &[&TestDescAndFn]) {
    let mut text = DESCRIBE.to_owned();
    let mut field = |value: &dyn Display| {
        let value = value.to_string();
        text += &format!("{}:{value}", value.len());
    };
    field(&tests.len());
    for TestDescAndFn { desc, .. } in tests {
        let expected =
            if let ShouldPanic::YesWithMessage(text) = desc.should_panic { Some(text) } else { None };
        field(&desc.name);
        field(&desc.ignore);
        field(&desc.ignore_message.unwrap_or_default());
        field(&(desc.should_panic != ShouldPanic::No));
        field(&expected.is_some());
        field(&expected.unwrap_or_default());
        field(&desc.source_file);
        field(&desc.start_line);
        field(&desc.start_col);
    }
    println!("{text}");
}
