//! Finds tests in the source, where no binary can list them.

use cargo_metadata::cargo_platform::{Cfg, CfgExpr};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use syn::{Attribute, Expr, Item, Lit, Meta};

/// The last part of the path of an attribute that makes a test.
const MARKS: [&str; 4] = ["test", "rstest", "test_case", "quickcheck"];

/// The functions of one crate that are marked as tests, and not as ignored.
#[derive(Default)]
pub struct Census {
    /// Each by its path, with the `cfg` conditions on it and on its modules.
    tests: Vec<(String, Vec<CfgExpr>)>,
    /// The files that have been read, since `#[path]` can lead in a circle.
    files: BTreeSet<PathBuf>,
}

/// A module: the start of its items' paths, its conditions, and the directory of the modules that it declares.
#[derive(Clone, Default)]
struct Scope {
    prefix: String,
    conditions: Vec<CfgExpr>,
    directory: PathBuf,
}

impl Scope {
    fn under(&self, attributes: &[Attribute]) -> Scope {
        let own = attributes.iter().filter(|it| it.path().is_ident("cfg"));
        let own = own.filter_map(|it| it.meta.require_list().ok()?.tokens.to_string().parse().ok());
        Scope { conditions: self.conditions.iter().cloned().chain(own).collect(), ..self.clone() }
    }
}

fn has(attributes: &[Attribute], names: &[&str]) -> bool {
    attributes
        .iter()
        .filter_map(|it| it.path().segments.last())
        .any(|last| names.iter().any(|name| last.ident == name))
}

fn given_path(attributes: &[Attribute]) -> Option<String> {
    attributes.iter().find_map(|attribute| match &attribute.meta {
        Meta::NameValue(pair) if pair.path.is_ident("path") => match &pair.value {
            Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => Some(text.value()),
            _ => None,
        },
        _ => None,
    })
}

impl Census {
    /// `root` is the crate's first file.
    pub fn of(root: &Path) -> Census {
        let mut census = Census::default();
        census.file(root, &Scope { directory: root.with_file_name(""), ..Scope::default() });
        census
    }

    /// Whatever their conditions.
    pub fn count(&self) -> u64 {
        self.tests.len() as u64
    }

    /// The paths of those that a build with these options has.
    pub fn under(&self, options: &[Cfg]) -> BTreeSet<&str> {
        let built =
            self.tests.iter().filter(|(_, conditions)| conditions.iter().all(|it| it.matches(options)));
        built.map(|(path, _)| path.as_str()).collect()
    }

    fn file(&mut self, path: &Path, scope: &Scope) {
        let real = path.canonicalize().ok().filter(|real| self.files.insert(real.clone()));
        let Some(text) = real.and_then(|real| std::fs::read_to_string(real).ok()) else { return };
        match syn::parse_file(&text) {
            Ok(file) => self.items(&file.items, path, &scope.under(&file.attrs)),
            // A mistake of syntax may be the very reason that it does not build.
            Err(_) => self.tests.extend(text.matches("#[test]").map(|_| Default::default())),
        }
    }

    fn items(&mut self, items: &[Item], file: &Path, scope: &Scope) {
        for item in items {
            match item {
                Item::Fn(function) if has(&function.attrs, &MARKS) && !has(&function.attrs, &["ignore"]) => {
                    let path = format!("{}{}", scope.prefix, function.sig.ident);
                    self.tests.push((path, scope.under(&function.attrs).conditions));
                }
                Item::Mod(module) => self.module(module, file, scope),
                _ => {}
            }
        }
    }

    fn module(&mut self, module: &syn::ItemMod, file: &Path, outer: &Scope) {
        let scope = Scope {
            prefix: format!("{}{}::", outer.prefix, module.ident),
            directory: outer.directory.join(module.ident.to_string()),
            ..outer.under(&module.attrs)
        };
        match (&module.content, given_path(&module.attrs)) {
            (Some((_, items)), _) => self.items(items, file, &scope),
            (None, Some(path)) => {
                let path = file.with_file_name("").join(path);
                self.file(&path, &Scope { directory: path.with_file_name(""), ..scope });
            }
            (None, None) => {
                self.file(&scope.directory.with_extension("rs"), &scope);
                self.file(&scope.directory.join("mod.rs"), &scope);
            }
        }
    }
}
