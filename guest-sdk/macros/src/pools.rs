//! Reads the options of `#[harness]`, which declare its pools.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::meta::ParseNestedMeta;
use syn::parse::{ParseStream, Parser};
use syn::spanned::Spanned;
use syn::{parenthesized, Error, LitInt, Result, Token, Type};

/// Every slot is serialised after every step, and properties run on every combination of slots, so a
/// larger pool would make exploring slow.
const LARGEST_POOL: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Compared,
    Opaque,
    Varying,
}

pub struct Pool {
    pub ty: Type,
    pub size: usize,
    pub role: Role,
    pub model: Option<Type>,
}

pub struct Pools(pub Vec<Pool>);

/// Formats tokens roughly as a person would write them.
pub fn text(tokens: &impl ToTokens) -> String {
    let text = tokens.to_token_stream().to_string().replace('\n', " ");
    // Spaces in a literal must stay.
    if text.contains(['"', '\'']) {
        return text;
    }
    [(" :: ", "::"), (" < ", "<"), (" >", ">"), (" ,", ",")]
        .iter()
        .fold(text, |text, (old, new)| text.replace(old, new))
}

/// A type without the path before its name. A macro sees no more of a type than how it is written.
fn last_part(ty: &Type) -> String {
    match ty {
        Type::Group(group) => last_part(&group.elem),
        Type::Path(path) if path.qself.is_none() => path.path.segments.last().map(text).unwrap_or_default(),
        _ => text(ty),
    }
}

/// A list in brackets of a type each, and what `rest` reads after it.
fn list<T>(meta: &ParseNestedMeta, rest: fn(ParseStream) -> Result<T>) -> Result<Vec<(Type, T)>> {
    let (content, mut entries) = (meta.input, Vec::new());
    let inner;
    parenthesized!(inner in content);
    while !inner.is_empty() {
        entries.push((inner.parse()?, rest(&inner)?));
        if !inner.is_empty() {
            inner.parse::<Token![,]>()?;
        }
    }
    Ok(entries)
}

fn size(input: ParseStream) -> Result<usize> {
    let wrong =
        |span| Error::new(span, format!("give the pool a size from 1 to {LARGEST_POOL}, as in `Key = 3`"));
    let size: LitInt =
        input.parse::<Token![=]>().and_then(|_| input.parse()).map_err(|it| wrong(it.span()))?;
    size.base10_parse()
        .ok()
        .filter(|size| (1..=LARGEST_POOL).contains(size))
        .ok_or_else(|| wrong(size.span()))
}

impl Pools {
    pub fn read(options: TokenStream) -> Result<Pools> {
        let (mut sizes, mut roles, mut models) = (Vec::new(), Vec::new(), Vec::new());
        let parser = syn::meta::parser(|meta| {
            match text(&meta.path).as_str() {
                "pools" => sizes.extend(list(&meta, size)?),
                "opaque" => roles.extend(list(&meta, |_| Ok(Role::Opaque))?),
                "varies" => roles.extend(list(&meta, |_| Ok(Role::Varying))?),
                "reference" => {
                    models.extend(list(&meta, |it| it.parse::<Token![=]>().and_then(|_| it.parse()))?)
                }
                _ => return Err(meta.error("a harness takes `pools`, `opaque`, `varies` and `reference`")),
            }
            Ok(())
        });
        parser.parse2(options)?;
        let mut pools = Pools(Vec::new());
        for (ty, size) in sizes {
            if pools.0.iter().any(|pool| text(&pool.ty) == text(&ty)) {
                return Err(Error::new(
                    ty.span(),
                    "this type has a pool already; wrap it in a new type for a second",
                ));
            }
            pools.0.push(Pool { ty, size, role: Role::Compared, model: None });
        }
        for (ty, role) in roles {
            let index = pools.require(&ty)?;
            pools.0[index].role = role;
        }
        for (ty, model) in models {
            let index = pools.require(&ty)?;
            pools.0[index].model = Some(model);
        }
        Ok(pools)
    }

    pub fn find(&self, ty: &Type) -> Option<usize> {
        let by = |key: fn(&Type) -> String| self.0.iter().position(|pool| key(&pool.ty) == key(ty));
        by(text).or_else(|| by(last_part))
    }

    pub fn require(&self, ty: &Type) -> Result<usize> {
        let name = text(ty);
        let message =
            format!("`{name}` has no pool; add `{name} = 1` to `pools(...)`, written as it is here");
        self.find(ty).ok_or_else(|| Error::new_spanned(ty, message))
    }

    /// The name of a pool's slots before their number: `hash_map_u8_` for `HashMap<u8>`.
    pub fn stem(&self, index: usize) -> String {
        let plain = |pool: &Pool| {
            let (mut stem, mut previous) = (String::new(), '_');
            for letter in last_part(&pool.ty).chars() {
                if (letter.is_uppercase() && previous.is_lowercase()) || !letter.is_alphanumeric() {
                    stem.push('_');
                }
                stem.extend(letter.to_lowercase().filter(|letter| letter.is_alphanumeric()));
                previous = letter;
            }
            Vec::from_iter(stem.split('_').filter(|word| !word.is_empty())).join("_")
        };
        let mut stem = plain(&self.0[index]);
        if stem.is_empty() || self.0[..index].iter().any(|pool| plain(pool) == stem) {
            stem += &format!("pool{index}");
        }
        if stem.ends_with(char::is_numeric) {
            stem.push('_');
        }
        stem
    }
}
