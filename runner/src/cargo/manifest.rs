//! Reads manifests, for what `cargo metadata` does not say.

use std::path::{Component, Path, PathBuf};
use toml::{Table, Value};

pub const DEV_TABLES: [&str; 2] = ["dev-dependencies", "dev_dependencies"];

pub fn parse(text: &str) -> Result<Table, toml::de::Error> {
    text.trim_start_matches('\u{feff}').parse()
}

/// The directories of the other manifests that Cargo may read for the one in `directory`: those of path
/// dependencies and patches, and that of the workspace which it inherits from.
pub fn referenced_directories(directory: &Path) -> Vec<PathBuf> {
    let read = |directory: &Path| parse(&std::fs::read_to_string(directory.join("Cargo.toml")).ok()?).ok();
    let Some(mut manifest) = read(directory) else { return Vec::new() };
    let mut found = Vec::new();
    let mut inherits = manifest
        .get("package")
        .and_then(Value::as_table)
        .into_iter()
        .flatten()
        .any(|(_, it)| it.get("workspace").is_some());
    let mut visit = |_: &str, entries: &mut Table| {
        inherits |= entries.values().any(|entry| entry.get("workspace").is_some());
        found.extend(
            entries.values().filter_map(|entry| Some(follow(directory, entry.get("path")?.as_str()?))),
        );
    };
    each_dependency_table(&mut manifest, &mut visit);
    let patches = manifest.get_mut("patch").and_then(Value::as_table_mut).into_iter().flatten();
    patches.filter_map(|(_, patch)| patch.as_table_mut()).for_each(|patch| visit("patch", patch));
    let is_root = |above: &&Path| read(above).is_some_and(|it| it.contains_key("workspace"));
    found.extend(directory.ancestors().filter(|_| inherits).find(is_root).map(Path::to_owned));
    found.retain(|directory| directory.join("Cargo.toml").is_file());
    found
}

/// Where `path` leads from `directory`. Like Cargo, it resolves `..` without following symbolic links.
pub fn follow(directory: &Path, path: &str) -> PathBuf {
    let mut whole = PathBuf::new();
    for part in directory.join(path).components() {
        match part {
            Component::ParentDir => _ = whole.pop(),
            part => whole.push(part),
        }
    }
    whole
}

/// Calls `visit` with the name of each table of dependencies, and the table.
pub fn each_dependency_table(table: &mut Table, visit: &mut impl FnMut(&str, &mut Table)) {
    for (name, value) in table.iter_mut() {
        match (name.as_str(), value) {
            ("workspace", Value::Table(workspace)) => each_dependency_table(workspace, visit),
            ("target", Value::Table(targets)) => {
                let platforms = targets.iter_mut().filter_map(|(_, platform)| platform.as_table_mut());
                platforms.for_each(|platform| each_dependency_table(platform, visit));
            }
            (name, Value::Table(entries))
                if matches!(name, "dependencies" | "build-dependencies") || DEV_TABLES.contains(&name) =>
            {
                visit(name, entries)
            }
            _ => {}
        }
    }
}
