//! The JSON Schema of the reports. A test keeps the file in step with the types.

pub const SCHEMA: &str = include_str!("../../report.schema.json");

#[cfg(test)]
mod tests {
    use crate::report::{Audit, Reduction, Report, RunReport};
    use crate::testing::assert_current;

    #[test]
    fn the_published_schema_is_that_of_the_types() {
        let mut generator = schemars::SchemaGenerator::default();
        // The other subcommands' reports are under `$defs`.
        _ = [
            generator.subschema_for::<RunReport>(),
            generator.subschema_for::<Reduction>(),
            generator.subschema_for::<Audit>(),
        ];
        assert_current(
            "runner/report.schema.json",
            &crate::report::render::json::render(&generator.root_schema_for::<Report>()),
        );
    }
}
