//! Warns before a first build that there is no compiler for C which the build is sure to meet.

use super::cause::{Cause, Loss};
use crate::cargo::toolchain::Toolchain;
use crate::cargo::{Request, Workspace, c, invocation};
use cargo_metadata::{DependencyKind, Metadata, Package};
use std::collections::BTreeSet;
use std::process::Stdio;

/// Cargo knows the Linux target only once its sysroot is built. Few manifests tell this one from it.
const SIMILAR_TARGET: &str = "riscv64gc-unknown-linux-musl";
/// These have `cc` only to read a system library's headers, so a compiler would not help them.
const ONLY_PROBES: [&str; 1] = ["openssl-sys"];

pub fn warn(workspace: &Workspace, toolchain: &Toolchain, request: &Request) {
    let lack = is_due(workspace).then(|| c::lack_of_compiler(toolchain)).flatten();
    let notes = lack.and_then(|why| notes(toolchain, request, &why));
    notes.iter().flatten().for_each(|note| invocation::warn(note));
}

/// Whether it is worth asking Cargo, which takes a moment. Later builds are quick to get to the loss.
fn is_due(workspace: &Workspace) -> bool {
    let is_first = workspace.build_directory().read_dir().is_ok_and(|mut entries| entries.next().is_none());
    let lock = std::fs::read_to_string(workspace.root().join("Cargo.lock"));
    is_first && lock.map_or(true, |lock| lock.contains("name = \"cc\""))
}

/// The notes for the packages that need a compiler. `why` says how it is missing. An error is the build's to report.
fn notes(toolchain: &Toolchain, request: &Request, why: &str) -> Option<Vec<String>> {
    let ask = |words: &[&str], more: Vec<String>| {
        let mut cargo = toolchain.cargo();
        cargo.args(words).args(more).args(resolving_words(&request.settings));
        cargo.args(
            request.manifest_path.iter().flat_map(|path| ["--manifest-path".as_ref(), path.as_os_str()]),
        );
        let output = cargo.stdin(Stdio::null()).output().ok().filter(|it| it.status.success())?;
        String::from_utf8(output.stdout).ok()
    };
    // The metadata also has packages that only the host, another member or a feature that is off needs.
    let tree = ["tree", "--edges=normal,dev,no-proc-macro", "--prefix=none", "--target", SIMILAR_TARGET];
    let tree = ask(&tree, request.package_words())?;
    let built = BTreeSet::from_iter(tree.lines().filter_map(|line| {
        let (name, rest) = line.split_once(" v")?;
        Some((name, rest.split(' ').next()?))
    }));
    let metadata = ask(&["metadata", "--format-version=1", "--filter-platform", SIMILAR_TARGET], Vec::new())?;
    let metadata: Metadata = serde_json::from_str(&metadata).ok()?;
    let is_built = |it: &&Package| built.contains(&(it.name.as_str(), it.version.to_string().as_str()));
    let needy = metadata.packages.iter().filter(is_built).filter(|it| compiles_c(&metadata, it));
    let loss =
        |it: &Package| Loss { package: it.name.to_string(), ..Loss::own(Cause::NoCompiler(why.to_owned())) };
    Some(needy.map(|package| loss(package).note()).collect())
}

/// Many packages have `cc` only for other targets. One that also declares a native library does use it.
fn compiles_c(metadata: &Metadata, package: &Package) -> bool {
    let node = metadata.resolve.iter().flat_map(|it| &it.nodes).find(|node| node.id == package.id);
    let mut on_cc = node.iter().flat_map(|node| &node.deps).filter(|it| it.name == "cc");
    let has_cc = on_cc.any(|it| it.dep_kinds.iter().any(|it| it.kind == DependencyKind::Build));
    package.links.is_some() && has_cc && !ONLY_PROBES.contains(&package.name.as_str())
}

/// The options that bear on which packages are built.
fn resolving_words(settings: &[String]) -> Vec<&String> {
    let is_profile =
        |index: usize| settings[index] == "--profile" || (index > 0 && settings[index - 1] == "--profile");
    let kept =
        settings.iter().enumerate().filter(|(index, word)| *word != "--release" && !is_profile(*index));
    kept.map(|(_, word)| word).collect()
}
