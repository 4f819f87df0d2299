//! Finds tests in the source code, for when there is no binary to list them.

use cargo_metadata::cargo_platform::{Cfg, CfgExpr};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use syn::ext::IdentExt;
use syn::{Attribute, Expr, Item, Lit, Meta};

/// The attributes that make a function a test, by the last segment of their path.
const TEST_ATTRIBUTES: [&str; 4] = ["test", "rstest", "test_case", "quickcheck"];

/// The functions of one crate that are marked as tests, and not as ignored.
#[derive(Default)]
pub struct SourceTests {
    /// The path of each test, with the `cfg` conditions on it and on its modules.
    tests: Vec<(String, Vec<CfgExpr>)>,
    /// The files that have been read, since `#[path]` can lead in a circle.
    files: BTreeSet<PathBuf>,
}

/// Where the scan is: the module's path, its `cfg` conditions, and the directory of its submodules'
/// files.
#[derive(Clone, Default)]
struct ModuleScope {
    prefix: String,
    conditions: Vec<CfgExpr>,
    directory: PathBuf,
}

impl ModuleScope {
    fn with_conditions(&self, attributes: &[Attribute]) -> ModuleScope {
        let own = attributes.iter().filter(|it| it.path().is_ident("cfg"));
        let own = own.filter_map(|it| it.meta.require_list().ok()?.tokens.to_string().parse().ok());
        ModuleScope { conditions: self.conditions.iter().cloned().chain(own).collect(), ..self.clone() }
    }
}

fn has_attribute(attributes: &[Attribute], names: &[&str]) -> bool {
    attributes
        .iter()
        .filter_map(|it| it.path().segments.last())
        .any(|last| names.iter().any(|name| last.ident == name))
}

fn path_attribute(attributes: &[Attribute]) -> Option<String> {
    attributes.iter().find_map(|attribute| match &attribute.meta {
        Meta::NameValue(pair) if pair.path.is_ident("path") => match &pair.value {
            Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => Some(text.value()),
            _ => None,
        },
        _ => None,
    })
}

impl SourceTests {
    /// `root` is the crate's first file.
    pub fn of(root: &Path) -> SourceTests {
        let mut tests = SourceTests::default();
        tests.file(root, &ModuleScope { directory: root.with_file_name(""), ..ModuleScope::default() });
        tests
    }

    /// How many tests there are, whatever their `cfg` conditions.
    pub fn count(&self) -> u64 {
        self.tests.len() as u64
    }

    /// The paths of the tests that a build with these `cfg` options has.
    pub fn under(&self, options: &[Cfg]) -> BTreeSet<&str> {
        let built =
            self.tests.iter().filter(|(_, conditions)| conditions.iter().all(|it| it.matches(options)));
        built.map(|(path, _)| path.as_str()).collect()
    }

    fn file(&mut self, path: &Path, scope: &ModuleScope) {
        let real = path.canonicalize().ok().filter(|real| self.files.insert(real.clone()));
        let Some(text) = real.and_then(|real| std::fs::read_to_string(real).ok()) else { return };
        match syn::parse_file(&text) {
            Ok(file) => self.items(&file.items, path, &scope.with_conditions(&file.attrs)),
            // A syntax error may be the very reason that the target does not build, so count by text
            // instead.
            Err(_) => self.tests.extend(text.matches("#[test]").map(|_| Default::default())),
        }
    }

    fn items(&mut self, items: &[Item], file: &Path, scope: &ModuleScope) {
        for item in items {
            match item {
                Item::Fn(function)
                    if has_attribute(&function.attrs, &TEST_ATTRIBUTES)
                        && !has_attribute(&function.attrs, &["ignore"]) =>
                {
                    let path = format!("{}{}", scope.prefix, function.sig.ident);
                    self.tests.push((path, scope.with_conditions(&function.attrs).conditions));
                }
                Item::Mod(module) => self.module(module, file, scope),
                _ => {}
            }
        }
    }

    fn module(&mut self, module: &syn::ItemMod, file: &Path, outer: &ModuleScope) {
        let scope = ModuleScope {
            prefix: format!("{}{}::", outer.prefix, module.ident),
            directory: outer.directory.join(module.ident.unraw().to_string()),
            ..outer.with_conditions(&module.attrs)
        };
        match (&module.content, path_attribute(&module.attrs)) {
            (Some((_, items)), _) => self.items(items, file, &scope),
            (None, Some(path)) => {
                let path = file.with_file_name("").join(path);
                self.file(&path, &ModuleScope { directory: path.with_file_name(""), ..scope });
            }
            (None, None) => {
                self.file(&scope.directory.with_extension("rs"), &scope);
                self.file(&scope.directory.join("mod.rs"), &scope);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_module_named_like_a_keyword_is_read_from_the_file_without_the_prefix() {
        let directory = tempfile::tempdir().unwrap();
        std::fs::write(directory.path().join("lib.rs"), "mod r#async;").unwrap();
        std::fs::write(directory.path().join("async.rs"), "#[test] fn polls() {}").unwrap();
        let tests = SourceTests::of(&directory.path().join("lib.rs"));
        assert_eq!(tests.under(&[]), BTreeSet::from(["r#async::polls"]));
    }
}
