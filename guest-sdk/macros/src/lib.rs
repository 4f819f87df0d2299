//! The attribute macros of `ndwasm-guest`. Use them through that crate.

mod action;
mod deterministic;
mod expand;
mod module;
mod pools;

use proc_macro::TokenStream;
use quote::ToTokens;
use syn::ItemMod;

/// Makes a module of plain functions into a harness: a `#[test]` of the module's name, which
/// `ndwasm explore` finds, and which tries a few sequences under `cargo test`.
///
/// ```text
/// #[ndwasm_guest::harness(pools(Store = 1, Key = 3))]
/// mod store {
///     use super::*;
///
///     #[action]
///     fn open() -> Store { Store::default() }
///
///     #[action]
///     fn key(#[range(0..4)] n: u8) -> Key { Key::from(n) }
///
///     #[action(idempotent)]
///     fn set(store: &mut Store, key: &Key, #[range(0..9)] value: u32) { store.set(key, value) }
///
///     #[property]
///     fn stays_small(store: &Store) -> bool { store.len() <= 4 }
/// }
/// ```
///
/// | On the module | Meaning |
/// |---|---|
/// | `pools(Type = N, ...)` | Up to N values of each type are kept. References are drawn from them |
/// | `opaque(Type, ...)` | These pools are not compared, and need not be `Serialize` |
/// | `varies(Type, ...)` | What goes into these pools must differ between worlds |
/// | `reference(Type = Model, ...)` | Each value of the pool has a twin of the reference's type |
///
/// | In `#[action(...)]` | Meaning |
/// |---|---|
/// | `guard = EXPRESSION` | It is called only where this is true of its arguments |
/// | `idempotent` | Called twice, it must give the same value and leave the same pools |
/// | `expect = PATTERN` | Any other error is a failure |
/// | `none_fails` | `None` is a failure, as `Err` always is |
/// | `no_retry` | A failure may change a pool, so it is not tried again |
/// | `opaque` | Its value is not compared, though its error is |
/// | `reference = PATH` | This function gets the same arguments, with twins, and must agree |
///
/// A parameter that is no reference has `#[range(0..4)]` or `#[values("a", "b")]`, or is a `bool`.
#[proc_macro_attribute]
pub fn harness(options: TokenStream, item: TokenStream) -> TokenStream {
    let mut module: ItemMod = match syn::parse(item) {
        Ok(module) => module,
        Err(error) => {
            let message = "a harness is a module: put `#[harness]` on `mod name { ... }`";
            return syn::Error::new(error.span(), message).into_compile_error().into();
        }
    };
    let test = match module::read(options.into(), &mut module) {
        Ok(harness) => expand::expand(&harness, &mut module),
        Err(error) => {
            // With its attributes gone the module still compiles, so the error stands alone.
            module.attrs.push(syn::parse_quote!(#[allow(dead_code, unused_imports)]));
            error.into_compile_error()
        }
    };
    [module.into_token_stream(), test].into_iter().collect::<proc_macro2::TokenStream>().into()
}

/// Has `ndwasm audit` fail if this function can reach a source of nondeterminism other than through
/// the qualifier types or a declared input. It changes nothing in a native build.
#[proc_macro_attribute]
pub fn deterministic(options: TokenStream, item: TokenStream) -> TokenStream {
    match syn::parse(item.clone()) {
        Ok(mut function) if options.is_empty() => {
            deterministic::mark(&mut function);
            function.into_token_stream().into()
        }
        _ => {
            let message = "`#[deterministic]` takes no options, and goes on a function with a body";
            let error = syn::Error::new(proc_macro2::Span::call_site(), message).into_compile_error();
            [error.into(), item].into_iter().collect()
        }
    }
}
