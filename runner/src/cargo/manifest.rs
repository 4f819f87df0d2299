//! Reads manifests, for what `cargo metadata` does not say.

use std::path::{Component, Path, PathBuf};
use toml::{Table, Value};

const DEPENDENCY_TABLES: [&str; 4] =
    ["dependencies", "build-dependencies", "dev-dependencies", "dev_dependencies"];

pub fn parse(text: &str) -> Result<Table, toml::de::Error> {
    text.trim_start_matches('\u{feff}').parse()
}

/// The directories of the other manifests that Cargo may read for the one in `directory`: those of path
/// dependencies and patches, and that of the workspace which it inherits from.
pub fn referenced_directories(directory: &Path) -> Vec<PathBuf> {
    let read = |directory: &Path| parse(&std::fs::read_to_string(directory.join("Cargo.toml")).ok()?).ok();
    let Some(manifest) = read(directory) else { return Vec::new() };
    let mut found = Vec::new();
    let mut inherits = manifest
        .get("package")
        .and_then(Value::as_table)
        .into_iter()
        .flatten()
        .any(|(_, it)| it.get("workspace").is_some());
    let patches = manifest.get("patch").and_then(Value::as_table).into_iter().flat_map(Table::values);
    for entry in dependency_tables(&manifest)
        .into_iter()
        .chain(patches.filter_map(Value::as_table))
        .flat_map(Table::values)
    {
        inherits |= entry.get("workspace").is_some();
        found.extend(entry.get("path").and_then(Value::as_str).map(|path| follow(directory, path)));
    }
    let is_root = |above: &&Path| read(above).is_some_and(|it| it.contains_key("workspace"));
    found.extend(directory.ancestors().filter(|_| inherits).find(is_root).map(Path::to_owned));
    found.retain(|directory| directory.join("Cargo.toml").is_file());
    found
}

/// Where `path` leads from `directory`. Like Cargo, it resolves `..` without following symbolic links.
fn follow(directory: &Path, path: &str) -> PathBuf {
    let mut whole = PathBuf::new();
    for part in directory.join(path).components() {
        match part {
            Component::ParentDir => _ = whole.pop(),
            part => whole.push(part),
        }
    }
    whole
}

/// The tables of dependencies in a manifest, or in its table for the workspace or for a platform.
fn dependency_tables(table: &Table) -> Vec<&Table> {
    let inner = |name: &str| table.get(name).and_then(Value::as_table);
    let platforms = inner("target").into_iter().flat_map(Table::values).filter_map(Value::as_table);
    let nested = platforms.chain(inner("workspace")).flat_map(dependency_tables);
    DEPENDENCY_TABLES.into_iter().filter_map(inner).chain(nested).collect()
}
