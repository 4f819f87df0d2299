//! Counts the tests in the source of a target that does not build.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use syn::{Attribute, Expr, Item, Lit, Meta};

/// The last part of the path of an attribute that makes a test.
const MARKS: [&str; 4] = ["test", "rstest", "test_case", "quickcheck"];

/// How many functions are marked as tests in the crate whose root is `root`, and not as ignored.
pub fn tests_in_source(root: &Path) -> u64 {
    Census::default().file(root, root.parent().unwrap_or(root))
}

/// The files that have been read, since `#[path]` can lead in a circle.
#[derive(Default)]
struct Census(BTreeSet<PathBuf>);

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
    /// The modules that the file declares lie in `folder`.
    fn file(&mut self, path: &Path, folder: &Path) -> u64 {
        let text = path
            .canonicalize()
            .ok()
            .filter(|real| self.0.insert(real.clone()))
            .and_then(|real| std::fs::read_to_string(real).ok());
        let Some(text) = text else { return 0 };
        match syn::parse_file(&text) {
            Ok(file) => self.items(&file.items, path, folder),
            // A mistake of syntax may be the very reason that it does not build.
            Err(_) => text.matches("#[test]").count() as u64,
        }
    }

    fn items(&mut self, items: &[Item], file: &Path, folder: &Path) -> u64 {
        let count = |item: &Item| match item {
            Item::Fn(function) => {
                u64::from(has(&function.attrs, &MARKS) && !has(&function.attrs, &["ignore"]))
            }
            Item::Mod(module) => {
                let inner = folder.join(module.ident.to_string());
                match (&module.content, given_path(&module.attrs)) {
                    (Some((_, items)), _) => self.items(items, file, &inner),
                    (None, Some(path)) => {
                        let path = file.with_file_name("").join(path);
                        self.file(&path, &path.with_file_name(""))
                    }
                    (None, None) => {
                        self.file(&inner.with_extension("rs"), &inner)
                            + self.file(&inner.join("mod.rs"), &inner)
                    }
                }
            }
            _ => 0,
        };
        items.iter().map(count).sum()
    }
}
