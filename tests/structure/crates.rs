//! The model and the kernel cannot name wasmtime or WASI, since they do not depend on them.

use cargo_metadata::{DependencyKind, Metadata, MetadataCommand};
use std::collections::BTreeSet;

/// How the names of wasmtime's crates and of the host's side of WASI start.
const HOST_CRATES: [&str; 3] = ["wasmtime", "wiggle", "wasi-"];

/// The host crates that building `package` needs, directly or not. Those that only its tests need do not count.
fn host_crates_under<'a>(metadata: &'a Metadata, package: &str) -> BTreeSet<&'a str> {
    let start = metadata.workspace_packages().into_iter().find(|it| it.name == package);
    let mut pending = vec![&start.unwrap_or_else(|| panic!("the workspace has no `{package}`")).id];
    let (graph, mut reached) = (metadata.resolve.as_ref().unwrap(), BTreeSet::new());
    while let Some(id) = pending.pop() {
        for dependency in &graph[id].deps {
            let is_built = dependency.dep_kinds.iter().any(|it| it.kind != DependencyKind::Development);
            if is_built && reached.insert(&dependency.pkg) {
                pending.push(&dependency.pkg);
            }
        }
    }
    let names = reached.into_iter().map(|id| metadata[id].name.as_str());
    names.filter(|name| HOST_CRATES.iter().any(|start| name.starts_with(start))).collect()
}

#[test]
fn the_model_and_the_kernel_depend_on_no_engine() {
    // Without the filter, Cargo would download the dependencies of every other platform.
    let options = ["--all-features", "--locked", "--filter-platform=host-tuple"].map(String::from);
    let metadata = MetadataCommand::new().other_options(options).exec().unwrap();
    // ndwasm has this one only through wasmtime, which shows that the search goes beyond direct dependencies.
    assert!(host_crates_under(&metadata, "ndwasm").contains("wasmtime-environ"));
    for package in ["ndwasm-model", "ndwasm-kernel"] {
        assert_eq!(host_crates_under(&metadata, package), BTreeSet::new(), "{package}");
    }
}
