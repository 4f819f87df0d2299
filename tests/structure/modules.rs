//! Reads a crate's modules with `syn`: what each one defines, imports and mentions.

use proc_macro2::{TokenStream, TokenTree};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Attribute, Expr, ExprLit, ImplItem, Item, Lit, Meta, Token, UseTree, Visibility};

/// A path as the source has it, such as `super::clock::Clock`.
pub type Segments = Vec<String>;

/// An index into a crate's modules. The root is 0.
pub type ModuleId = usize;

#[derive(Default)]
pub struct Module {
    pub file: PathBuf,
    pub parent: Option<ModuleId>,
    pub children: BTreeMap<String, ModuleId>,
    /// The names of its own items, but for modules.
    pub items: BTreeSet<String>,
    /// What each name from a `use` stands for. A `use` inside a function counts as the module's.
    pub imports: BTreeMap<String, Segments>,
    /// The paths before a `::*`.
    pub globs: Vec<Segments>,
    /// The paths of its `pub use` items.
    pub re_exports: Vec<Segments>,
    /// The paths of its other `use` items, and those in its code.
    pub mentions: Vec<Segments>,
}

/// The modules of the crate that starts at `root`, without its `#[cfg(test)]` code.
pub fn read_crate(root: &Path) -> Vec<Module> {
    let mut modules = vec![Module { file: root.to_owned(), ..Module::default() }];
    Reader { modules: &mut modules, id: 0, directory: root.parent().unwrap().to_owned() }.read_file();
    modules
}

struct Reader<'a> {
    modules: &'a mut Vec<Module>,
    id: ModuleId,
    /// Where the files of this module's children are.
    directory: PathBuf,
}

impl Reader<'_> {
    fn module(&mut self) -> &mut Module {
        &mut self.modules[self.id]
    }

    fn read_file(&mut self) {
        let file = self.module().file.clone();
        let source = std::fs::read_to_string(&file).unwrap_or_else(|error| panic!("{file:?}: {error}"));
        self.visit_file(&syn::parse_file(&source).unwrap_or_else(|error| panic!("{file:?}: {error}")));
    }

    fn read_use(&mut self, tree: &UseTree, mut path: Segments, is_public: bool) {
        let (last, name) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.read_use(&step.tree, path, is_public);
            }
            UseTree::Group(group) => {
                return group.items.iter().for_each(|tree| self.read_use(tree, path.clone(), is_public));
            }
            UseTree::Glob(_) => return self.module().globs.push(path),
            UseTree::Name(plain) => (&plain.ident, None),
            UseTree::Rename(renamed) => (&renamed.ident, Some(renamed.rename.to_string())),
        };
        if last != "self" {
            path.push(last.to_string());
        }
        let module = self.module();
        module.imports.entry(name.unwrap_or_else(|| path.last().unwrap().clone())).or_insert(path.clone());
        if is_public { &mut module.re_exports } else { &mut module.mentions }.push(path);
    }

    /// `syn` leaves the input of a macro unparsed, so each `a::b` in it is taken for a path.
    fn read_tokens(&mut self, tokens: TokenStream) {
        let (mut paths, mut colons) = (Vec::<Segments>::new(), 0);
        let mut follows_name = false;
        for token in tokens {
            match &token {
                TokenTree::Punct(punct) if punct.as_char() == ':' => {
                    colons += 1;
                    continue;
                }
                TokenTree::Ident(name) if follows_name && colons == 2 => {
                    paths.last_mut().unwrap().push(name.to_string());
                }
                TokenTree::Ident(name) => paths.push(vec![name.to_string()]),
                TokenTree::Group(group) => self.read_tokens(group.stream()),
                _ => {}
            }
            (follows_name, colons) = (matches!(token, TokenTree::Ident(_)), 0);
        }
        self.module().mentions.extend(paths.into_iter().filter(|path| path.len() > 1));
    }
}

impl Visit<'_> for Reader<'_> {
    fn visit_item(&mut self, item: &Item) {
        let (attributes, name) = match item {
            Item::Const(it) => (&it.attrs, Some(&it.ident)),
            Item::Enum(it) => (&it.attrs, Some(&it.ident)),
            Item::Fn(it) => (&it.attrs, Some(&it.sig.ident)),
            Item::Macro(it) => (&it.attrs, it.ident.as_ref()),
            Item::Static(it) => (&it.attrs, Some(&it.ident)),
            Item::Struct(it) => (&it.attrs, Some(&it.ident)),
            Item::Trait(it) => (&it.attrs, Some(&it.ident)),
            Item::Type(it) => (&it.attrs, Some(&it.ident)),
            Item::Union(it) => (&it.attrs, Some(&it.ident)),
            Item::Impl(it) => (&it.attrs, None),
            Item::Mod(it) => (&it.attrs, None),
            Item::Use(it) => (&it.attrs, None),
            _ => return visit::visit_item(self, item),
        };
        if !is_for_tests(attributes) {
            self.module().items.extend(name.map(ToString::to_string));
            visit::visit_item(self, item);
        }
    }

    fn visit_impl_item(&mut self, item: &ImplItem) {
        match item {
            ImplItem::Fn(it) if is_for_tests(&it.attrs) => {}
            ImplItem::Const(it) if is_for_tests(&it.attrs) => {}
            _ => visit::visit_impl_item(self, item),
        }
    }

    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        let (name, id) = (item.ident.to_string(), self.modules.len());
        let mut directory = self.directory.join(&name);
        let file = if item.content.is_some() {
            self.module().file.clone()
        } else if let Some(path) = path_attribute(&item.attrs) {
            let file = self.module().file.with_file_name(path);
            directory = file.parent().unwrap().to_owned();
            file
        } else {
            Some(directory.with_extension("rs")).filter(|it| it.exists()).unwrap_or(directory.join("mod.rs"))
        };
        self.module().children.insert(name, id);
        self.modules.push(Module { file, parent: Some(self.id), ..Module::default() });
        let mut reader = Reader { modules: self.modules, id, directory };
        match &item.content {
            Some((_, items)) => items.iter().for_each(|item| reader.visit_item(item)),
            None => reader.read_file(),
        }
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        if item.leading_colon.is_none() {
            self.read_use(&item.tree, Vec::new(), !matches!(item.vis, Visibility::Inherited));
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.leading_colon.is_none() {
            self.module().mentions.push(path.segments.iter().map(|it| it.ident.to_string()).collect());
        }
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.visit_path(&call.path);
        self.read_tokens(call.tokens.clone());
    }

    /// The name of an attribute, such as `test` or `error`, is no item of the crate.
    fn visit_attribute(&mut self, _: &Attribute) {}
}

/// Whether one of these is `#[cfg(test)]` or `#[cfg(all(test, ...))]`.
fn is_for_tests(attributes: &[Attribute]) -> bool {
    fn needs_test(condition: &Meta) -> bool {
        match condition {
            Meta::List(list) if list.path.is_ident("cfg") || list.path.is_ident("all") => list
                .parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)
                .is_ok_and(|parts| parts.iter().any(needs_test)),
            _ => condition.path().is_ident("test"),
        }
    }
    attributes.iter().any(|it| it.path().is_ident("cfg") && needs_test(&it.meta))
}

fn path_attribute(attributes: &[Attribute]) -> Option<String> {
    let attribute = attributes.iter().find(|it| it.path().is_ident("path"))?;
    match &attribute.meta.require_name_value().ok()?.value {
        Expr::Lit(ExprLit { lit: Lit::Str(path), .. }) => Some(path.value()),
        _ => None,
    }
}
