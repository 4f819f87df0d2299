//! No source files import each other in a circle.
//!
//! A file imports another if it names an item that the other defines, whatever re-exports lie between them.
//! A parent that only declares and re-exports its children does not import them.

use crate::modules::{Module, ModuleId, read_crate};
use cargo_metadata::MetadataCommand;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// What a path leads to.
enum Target {
    Module(ModuleId),
    Item { module: ModuleId, name: String },
    OtherCrate,
}

struct Resolver<'a> {
    modules: &'a [Module],
    /// The look-ups under way. `use log::log`, or two globs of each other, would otherwise never end.
    pending: Vec<(ModuleId, &'a str)>,
}

impl<'a> Resolver<'a> {
    fn resolve(&mut self, from: ModuleId, path: &'a [String]) -> Target {
        let mut module = from;
        for (index, name) in path.iter().enumerate() {
            let found = match name.as_str() {
                "crate" => Some(Target::Module(0)),
                "self" => Some(Target::Module(module)),
                "super" => self.modules[module].parent.map(Target::Module),
                _ => self.look_up(module, name, index + 1 == path.len()),
            };
            match found {
                Some(Target::Module(next)) => module = next,
                Some(target) => return target,
                None if index == 0 => return Target::OtherCrate,
                // The crate compiles, so a macro in that module defines it.
                None => return Target::Item { module, name: name.clone() },
            }
        }
        Target::Module(module)
    }

    /// A module and a function may share a name. Only the last segment of a path can mean the function.
    fn look_up(&mut self, id: ModuleId, name: &'a str, is_last: bool) -> Option<Target> {
        let module = &self.modules[id];
        let child = module.children.get(name).map(|child| Target::Module(*child));
        if child.is_some() && !is_last || self.pending.contains(&(id, name)) {
            return child;
        }
        if module.items.contains(name) {
            return Some(Target::Item { module: id, name: name.to_owned() });
        }
        self.pending.push((id, name));
        let imported = module.imports.get(name).map(|path| self.resolve(id, path));
        let found = imported.or(child).or_else(|| {
            module.globs.iter().find_map(|glob| match self.resolve(id, glob) {
                Target::Module(other) => self.look_up(other, name, is_last),
                _ => None,
            })
        });
        self.pending.pop();
        found
    }
}

/// For each file, the other files that it imports, with the names of the items.
type Imports<'a> = BTreeMap<&'a Path, BTreeMap<&'a Path, BTreeSet<String>>>;

fn imports(modules: &[Module]) -> Imports<'_> {
    let (mut resolver, mut imports) = (Resolver { modules, pending: Vec::new() }, Imports::new());
    for (id, module) in modules.iter().enumerate() {
        let is_descendant = |other| {
            std::iter::successors(Some(other), |it: &ModuleId| modules[*it].parent).any(|it| it == id)
        };
        for (paths, are_re_exports) in [(&module.mentions, false), (&module.re_exports, true)] {
            for path in paths {
                if let Target::Item { module: other, name } = resolver.resolve(id, path)
                    && modules[other].file != module.file
                    && !(are_re_exports && is_descendant(other))
                {
                    imports
                        .entry(&module.file)
                        .or_default()
                        .entry(&modules[other].file)
                        .or_default()
                        .insert(name);
                }
            }
        }
    }
    imports
}

fn leads_to(imports: &Imports, start: &Path, goal: &Path) -> bool {
    let (mut pending, mut seen) = (vec![start], BTreeSet::new());
    while let Some(file) = pending.pop() {
        let next = imports.get(file).into_iter().flat_map(BTreeMap::keys);
        pending.extend(next.copied().filter(|it| seen.insert(*it)));
    }
    seen.contains(goal)
}

/// A line for each import that is part of a circle, in the crate that starts at `root`. Files are named from `top`.
fn circular_imports(root: &Path, top: &Path) -> Vec<String> {
    let modules = read_crate(root);
    let (imports, mut lines) = (imports(&modules), Vec::new());
    for (file, others) in &imports {
        for (other, names) in others.iter().filter(|(other, _)| leads_to(&imports, other, file)) {
            let [file, other] = [file, other].map(|it| it.strip_prefix(top).unwrap().display());
            lines.push(format!("{file} -> {other}: {}", Vec::from_iter(names.iter().cloned()).join(", ")));
        }
    }
    lines
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let metadata = MetadataCommand::new().no_deps().exec().unwrap();
    let targets = Vec::from_iter(metadata.packages.iter().flat_map(|package| &package.targets));
    assert!(targets.iter().any(|target| target.name == "ndwasm" && target.is_lib()));
    let top = metadata.workspace_root.as_std_path();
    let lines =
        Vec::from_iter(targets.iter().flat_map(|it| circular_imports(it.src_path.as_std_path(), top)));
    assert!(lines.is_empty(), "these imports form circles:\n{}", lines.join("\n"));
}

/// The circles of a small crate in which `a.rs` imports `b/inner.rs` through a re-export, and that has this source.
fn circles_with(inner: &str) -> Vec<String> {
    let directory = tempfile::tempdir().unwrap();
    fs::create_dir(directory.path().join("b")).unwrap();
    for (name, source) in [
        ("lib.rs", "mod a; mod b; pub use a::A as Renamed;"),
        ("a.rs", "use crate::b::B; pub struct A(B);"),
        ("b/mod.rs", "mod inner; pub use inner::B; pub struct Parent;"),
        ("b/inner.rs", &format!("pub struct B; {inner}")),
    ] {
        fs::write(directory.path().join(name), source).unwrap();
    }
    circular_imports(&directory.path().join("lib.rs"), directory.path())
}

#[test]
fn a_circle_is_found_however_the_item_is_named() {
    for inner in [
        "use crate::a::A;",
        "pub use crate::a::A;",
        "use super::super::{Renamed as _};",
        "use crate::a::{self as other}; fn f(_: Vec<other::A>) {}",
        "use crate::*; fn f(_: Renamed) {}",
        "fn f() { crate::a::A::new(); }",
        "fn f() { assert!(matches!(x, crate::Renamed(_))); }",
        "mod nested { use crate::a::A; }",
        "#[cfg(not(test))] use crate::a::A;",
    ] {
        assert_eq!(circles_with(inner), ["a.rs -> b/inner.rs: B", "b/inner.rs -> a.rs: A"], "{inner}");
    }
}

#[test]
fn tests_comments_and_a_parents_re_exports_make_no_circle() {
    for inner in [
        "use super::Parent;",
        "#[cfg(test)] mod tests { use crate::a::A; }",
        "impl B { #[cfg(all(unix, test))] fn f(_: crate::a::A) {} }",
        "/** [`crate::a::A`] */ use other::a::A; use log::log;",
    ] {
        assert_eq!(circles_with(inner), [""; 0], "{inner}");
    }
}
