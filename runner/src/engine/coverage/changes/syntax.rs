//! Where the code, the functions and the declarations of a file of Rust are.

use proc_macro2::{Span, TokenStream, TokenTree};
use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};

/// Counted from one.
pub type Lines = RangeInclusive<u32>;

#[derive(Clone)]
pub struct Function {
    pub name: String,
    /// With its attributes.
    pub lines: Lines,
    /// Its attributes and its signature.
    head: String,
    /// Whether a change to it can matter although it does not run. The compiler works out a `const fn` and copies an
    /// inlined one even when it does not optimise, and a new signature or attribute changes other code.
    pub matters_unrun: bool,
}

#[derive(Default)]
pub struct Syntax {
    /// The lines that have a token on them. A comment is none, and a line of a string is.
    code: BTreeSet<u32>,
    pub functions: Vec<Function>,
    /// What has no code of its own: constants, types, macros and the like.
    declarations: Vec<Lines>,
    /// The pattern of each arm of a `match`, and its text.
    pub patterns: Vec<(Lines, String)>,
}

fn lines(span: Span) -> Lines {
    span.start().line as u32..=span.end().line as u32
}

impl Syntax {
    /// `None` if `text` does not parse.
    pub fn of(text: &str) -> Option<Syntax> {
        let mut syntax = Syntax::default();
        syntax.visit_file(&syn::parse_file(text).ok()?);
        syntax.add_tokens(text.parse().ok()?, &Vec::from_iter(text.lines()));
        Some(syntax)
    }

    fn add_tokens(&mut self, tokens: TokenStream, text: &[&str]) {
        for token in tokens {
            // A doc comment comes as an attribute. A derive can read that of a type, as clap's does.
            let start = token.span().start();
            let rest =
                String::from_iter(text.get(start.line - 1).unwrap_or(&"").chars().skip(start.column).take(2));
            if matches!(&*rest, "//" | "/*") && !self.is_in_declaration(start.line as u32) {
                continue;
            }
            match token {
                TokenTree::Group(group) => {
                    self.code.extend(lines(group.span_open()).chain(lines(group.span_close())));
                    self.add_tokens(group.stream(), text);
                }
                token => self.code.extend(lines(token.span())),
            }
        }
    }

    /// Marks the functions whose attributes or signature are not as they were in `old`.
    pub fn compare_heads(&mut self, old: &Syntax) {
        let heads = |syntax: &Syntax, name: &str| {
            Vec::from_iter(syntax.functions.iter().filter(|it| it.name == name).map(|it| it.head.clone()))
        };
        for index in 0..self.functions.len() {
            let name = &self.functions[index].name;
            let before = heads(old, name);
            self.functions[index].matters_unrun |= !before.is_empty() && before != heads(self, name);
        }
    }

    pub fn is_code(&self, line: u32) -> bool {
        self.code.contains(&line)
    }

    fn is_in_declaration(&self, line: u32) -> bool {
        self.declarations.iter().any(|lines| lines.contains(&line))
    }

    /// The functions that `line` is in, unless it is part of a declaration. One line can have several.
    pub fn functions_at(&self, line: u32) -> impl Iterator<Item = &Function> {
        let is_declared = self.is_in_declaration(line);
        self.functions.iter().filter(move |function| function.lines.contains(&line) && !is_declared)
    }

    fn add_function(&mut self, whole: Span, attributes: &[syn::Attribute], signature: &syn::Signature) {
        let is_inlined =
            attributes.iter().any(|it| it.path().is_ident("inline") && it.meta.require_list().is_ok());
        let attributes = attributes.iter().filter(|it| !it.path().is_ident("doc")).map(Spanned::span);
        self.functions.push(Function {
            head: attributes
                .chain([signature.span()])
                .filter_map(|span| span.source_text())
                .collect::<String>()
                .replace('\r', ""),
            name: signature.ident.to_string(),
            lines: lines(whole),
            matters_unrun: signature.constness.is_some() || is_inlined,
        });
    }
}

impl Visit<'_> for Syntax {
    fn visit_item(&mut self, item: &syn::Item) {
        match item {
            syn::Item::Fn(function) => self.add_function(item.span(), &function.attrs, &function.sig),
            syn::Item::Impl(_) | syn::Item::Trait(_) | syn::Item::Mod(_) => {}
            _ => return self.declarations.push(lines(item.span())),
        }
        visit::visit_item(self, item);
    }

    fn visit_impl_item_fn(&mut self, function: &syn::ImplItemFn) {
        self.add_function(function.span(), &function.attrs, &function.sig);
        visit::visit_impl_item_fn(self, function);
    }

    fn visit_trait_item_fn(&mut self, function: &syn::TraitItemFn) {
        if function.default.is_some() {
            self.add_function(function.span(), &function.attrs, &function.sig);
        }
        visit::visit_trait_item_fn(self, function);
    }

    fn visit_arm(&mut self, arm: &syn::Arm) {
        self.patterns.push((lines(arm.pat.span()), arm.pat.span().source_text().unwrap_or_default()));
        visit::visit_arm(self, arm);
    }
}
