//! Reads a harness's module, and checks that its parts fit together.

use crate::action::{is_for_param, ArgumentSource, Function};
use crate::pools::{text, Pools};
use proc_macro2::TokenStream;
use syn::{parse_quote, Attribute, Error, FnArg, Item, ItemMod, Result, Signature, UseTree, Visibility};

pub struct Harness {
    pub pools: Pools,
    pub actions: Vec<Function>,
    pub properties: Vec<Function>,
}

/// Takes the harness's attributes out of `module`, even if there is an error.
pub fn read(options: TokenStream, module: &mut ItemMod) -> Result<Harness> {
    let Some((_, items)) = &mut module.content else {
        return Err(Error::new_spanned(&module.ident, "write the harness's functions here, in braces"));
    };
    items.iter_mut().for_each(widen);
    let marked = Vec::from_iter(items.iter_mut().filter_map(unmark));
    let mut harness = Harness { pools: Pools::read(options)?, actions: Vec::new(), properties: Vec::new() };
    for (attribute, signature, conditions) in marked {
        let function = Function { conditions, ..Function::read(&attribute, &signature, &harness.pools)? };
        if attribute.path().is_ident("action") {
            check_reference(&function, &harness.pools)?;
            harness.actions.push(function);
        } else {
            check_property(&function)?;
            harness.properties.push(function);
        }
    }
    if harness.actions.is_empty() {
        return Err(Error::new_spanned(&module.ident, "this harness has no function with `#[action]`"));
    }
    for (index, pool) in harness.pools.0.iter().enumerate() {
        if harness.actions.iter().all(|action| action.makes != Some(index)) {
            let message =
                format!("no action returns a `{}`, so this pool stays empty; add one", text(&pool.ty));
            return Err(Error::new_spanned(&pool.ty, message));
        }
    }
    Ok(harness)
}

/// Makes an item visible in the whole crate, since the tests that `explore` writes lie outside the module
/// and name it.
fn widen(item: &mut Item) {
    let (visibility, attributes) = match item {
        Item::Fn(it) => (&mut it.vis, &mut it.attrs),
        Item::Const(it) => (&mut it.vis, &mut it.attrs),
        Item::Enum(it) => (&mut it.vis, &mut it.attrs),
        Item::Struct(it) => (&mut it.vis, &mut it.attrs),
        Item::Type(it) => (&mut it.vis, &mut it.attrs),
        Item::Mod(it) => (&mut it.vis, &mut it.attrs),
        // Anything else that is imported may be too private to pass on.
        Item::Use(it) if matches!(&it.tree, UseTree::Path(path) if path.ident == "std") => {
            (&mut it.vis, &mut it.attrs)
        }
        _ => return,
    };
    if matches!(visibility, Visibility::Inherited) {
        *visibility = parse_quote!(pub(crate));
        attributes.push(parse_quote!(#[allow(private_interfaces)]));
    }
}

/// Removes the attribute that makes a function part of the harness. Returns it, with the signature as it
/// was written and the function's `#[cfg]` attributes.
fn unmark(item: &mut Item) -> Option<(Attribute, Signature, Vec<Attribute>)> {
    let Item::Fn(function) = item else { return None };
    let is_ours = |it: &Attribute| it.path().is_ident("action") || it.path().is_ident("property");
    let attribute = function.attrs.remove(function.attrs.iter().position(is_ours)?);
    let signature = function.sig.clone();
    for arg in &mut function.sig.inputs {
        if let FnArg::Typed(arg) = arg {
            arg.attrs.retain(|attribute| !is_for_param(attribute));
        }
    }
    // A pool's type is taken as it is.
    function.attrs.push(parse_quote!(#[allow(clippy::ptr_arg)]));
    Some((
        attribute,
        signature,
        function.attrs.iter().filter(|it| it.path().is_ident("cfg")).cloned().collect(),
    ))
}

fn check_property(property: &Function) -> Result<()> {
    match property
        .params
        .iter()
        .find(|param| !matches!(param.source, ArgumentSource::Pool { is_mutable: false, .. }))
    {
        Some(param) => Err(Error::new_spanned(&param.ty, "a property only looks: take `&` of a pool's type")),
        None => Ok(()),
    }
}

/// Checks that every action which changes a value also changes its model, and that the reference changes
/// nothing that has no model, which would then be changed twice.
fn check_reference(action: &Function, pools: &Pools) -> Result<()> {
    let changed = action.params.iter().filter_map(|param| match param.source {
        ArgumentSource::Pool { pool, is_mutable: true } => Some(pool),
        _ => None,
    });
    let has_twin = |pool: &usize| pools.0[*pool].model.is_some();
    let (wrong, advice) = match action.options.reference {
        Some(_) => (
            changed.clone().find(|pool| !has_twin(pool)),
            "has no twin for its reference; add it to `reference(...)`",
        ),
        None => (
            changed.chain(action.makes).find(has_twin),
            "has a twin, so this action needs `reference = PATH`",
        ),
    };
    match wrong {
        Some(pool) => {
            Err(Error::new_spanned(&action.name, format!("`{}` {advice}", text(&pools.0[pool].ty))))
        }
        None => Ok(()),
    }
}
