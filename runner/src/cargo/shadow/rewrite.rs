//! Rewrites one manifest for the shadow.

use crate::cargo::manifest::{DEV_TABLES, each_dependency_table, follow, parse};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use toml::{Table, Value};

/// An edit to the shadow's manifests. `key` is the name that a manifest gives a dependency.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Change {
    /// Removes a dev-dependency from one member.
    Drop { member: String, key: String },
    /// Replaces each of these features of the dependency with those of its parts that do build.
    Trim { key: String, replacements: BTreeMap<String, Vec<String>> },
}

/// The shadow's version of the manifest in `directory`. `mirrored` are the directories that the shadow
/// holds.
pub fn shadowed(
    text: &str,
    directory: &Path,
    mirrored: &BTreeSet<&Path>,
    is_root: bool,
    changes: &[&Change],
) -> Result<String, toml::de::Error> {
    let mut manifest = parse(text)?;
    anchor_paths(&mut manifest, directory, mirrored);
    // The shadow may lie inside the workspace, where Cargo would look upwards for a root.
    if is_root && !manifest.contains_key("workspace") {
        manifest.insert("workspace".to_owned(), Table::new().into());
    }
    let name = manifest.get("package").and_then(|package| Some(package.get("name")?.as_str()?.to_owned()));
    for change in changes {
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
