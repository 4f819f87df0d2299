//! Rewrites one manifest for the shadow.

use super::workaround::{Change, Workaround};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use toml::{Table, Value};

const DEV_TABLES: [&str; 2] = ["dev-dependencies", "dev_dependencies"];

pub fn parse(text: &str) -> Result<Table, toml::de::Error> {
    text.trim_start_matches('\u{feff}').parse()
}

/// The manifest in `directory`, for a shadow that holds the directories `mirrored`.
pub fn shadowed(
    text: &str,
    directory: &Path,
    mirrored: &BTreeSet<&Path>,
    is_root: bool,
    workarounds: &[Workaround],
) -> Result<String, toml::de::Error> {
    let mut manifest = parse(text)?;
    anchor_paths(&mut manifest, directory, mirrored);
    // The shadow may lie inside the workspace, where Cargo would look upwards for a root.
    if is_root && !manifest.contains_key("workspace") {
        manifest.insert("workspace".to_owned(), Table::new().into());
    }
    let name = manifest.get("package").and_then(|package| Some(package.get("name")?.as_str()?.to_owned()));
    for Workaround { change, .. } in workarounds {
        match change {
            Change::Drop { member, key } if name.as_ref() == Some(member) => {
                drop_dev_dependency(&mut manifest, key)
            }
            Change::Drop { .. } => {}
            Change::Trim { key, replacements } => trim(&mut manifest, key, replacements),
        }
    }
    Ok(manifest.to_string())
}

/// The directories of the other manifests that Cargo may read for the one in `directory`: those of path
/// dependencies and patches, and that of the workspace which it inherits from.
pub fn neighbours(directory: &Path) -> Vec<PathBuf> {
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

/// Makes each path that leads out of what is mirrored absolute, since the shadow has nothing there.
fn anchor_paths(table: &mut Table, directory: &Path, mirrored: &BTreeSet<&Path>) {
    for (key, value) in table.iter_mut().filter(|(key, _)| *key != "metadata") {
        match value {
            Value::String(path) if matches!(key.as_str(), "path" | "build" | "readme" | "license-file") => {
                let whole = follow(directory, path);
                if !mirrored.iter().any(|directory| whole.starts_with(directory)) {
                    *path = whole.to_string_lossy().into_owned();
                }
            }
            Value::Table(inner) => anchor_paths(inner, directory, mirrored),
            Value::Array(items) => {
                items
                    .iter_mut()
                    .filter_map(Value::as_table_mut)
                    .for_each(|it| anchor_paths(it, directory, mirrored));
            }
            _ => {}
        }
    }
}

/// Where `path` leads from `directory`, as Cargo works it out.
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

/// Calls `visit` with the name of each table of dependencies, and the table.
fn each_dependency_table(table: &mut Table, visit: &mut impl FnMut(&str, &mut Table)) {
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

/// Replaces each `key/feature` in the package's own features by what `replace` gives for it.
fn edit_features(manifest: &mut Table, key: &str, replace: impl Fn(&str) -> Vec<String>) {
    let lists = manifest.get_mut("features").and_then(Value::as_table_mut).into_iter().flatten();
    for list in lists.filter_map(|(_, list)| list.as_array_mut()) {
        let edit = |item: Value| match item.as_str().and_then(|text| text.split_once('/')) {
            Some((name, feature)) if name.trim_end_matches('?') == key => {
                replace(feature).iter().map(|feature| format!("{name}/{feature}").into()).collect()
            }
            _ => vec![item],
        };
        *list = std::mem::take(list).into_iter().flat_map(edit).collect();
    }
}

fn drop_dev_dependency(manifest: &mut Table, key: &str) {
    let workspace = manifest.remove("workspace");
    let mut remains = false;
    each_dependency_table(manifest, &mut |name, entries| {
        if DEV_TABLES.contains(&name) {
            entries.remove(key);
        }
        remains |= entries.contains_key(key);
    });
    manifest.extend(workspace.map(|workspace| ("workspace".to_owned(), workspace)));
    if !remains {
        edit_features(manifest, key, |_| Vec::new());
    }
}

fn trim(manifest: &mut Table, key: &str, replacements: &BTreeMap<String, Vec<String>>) {
    let replace =
        |feature: &str| replacements.get(feature).cloned().unwrap_or_else(|| vec![feature.to_owned()]);
    edit_features(manifest, key, replace);
    each_dependency_table(manifest, &mut |_, entries| {
        let Some(entry) = entries.get_mut(key) else { return };
        if entry.is_str() {
            *entry = Table::from_iter([("version".to_owned(), entry.clone())]).into();
        }
        let Some(entry) = entry.as_table_mut() else { return };
        let listed = entry.get("features").and_then(Value::as_array).into_iter().flatten();
        let mut features: Vec<_> = listed.filter_map(Value::as_str).flat_map(replace).collect();
        if replacements.contains_key("default") {
            let said = [entry.remove("default-features"), entry.remove("default_features")];
            let said = said.into_iter().flatten().find_map(|it| it.as_bool());
            // An entry that is inherited has its defaults from the workspace's, which is trimmed too.
            let is_inherited = entry.contains_key("workspace");
            if said.unwrap_or(!is_inherited) {
                features.extend(replace("default"));
            }
            if !is_inherited {
                entry.insert("default-features".to_owned(), false.into());
            }
        }
        entry.insert("features".to_owned(), features.into());
    });
}
