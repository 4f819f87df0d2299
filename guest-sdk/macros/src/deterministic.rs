//! Marks a function for the audit, with a text that its WebAssembly code refers to.

use quote::quote_spanned;
use syn::{parse_quote, ItemFn, Stmt};

pub fn mark(function: &mut ItemFn) {
    // A `const fn` cannot reach any source of nondeterminism, so it needs no mark.
    if function.sig.constness.is_some() {
        return;
    }
    // If the function were inlined, the audit would take the mark for its caller's.
    for attribute in function.attrs.iter_mut().filter(|attribute| attribute.path().is_ident("inline")) {
        let meta = &attribute.meta;
        *attribute =
            parse_quote!(#[cfg_attr(not(any(target_arch = "wasm32", target_arch = "wasm64")), #meta)]);
    }
    function
        .attrs
        .push(parse_quote!(#[cfg_attr(any(target_arch = "wasm32", target_arch = "wasm64"), inline(never))]));
    let name = function.sig.ident.to_string();
    let mark = quote_spanned! {function.sig.ident.span()=>
        #[cfg(any(target_arch = "wasm32", target_arch = "wasm64"))]
        {
            // This copy is there even if the function is not, so the audit can say that it missed one.
            #[used]
            static LISTED: &str =
                ::core::concat!("ndwasm-deterministic-1:", ::core::file!(), "\0", ::core::line!(), "\0", #name, "\0");
            ::core::hint::black_box(
                ::core::concat!("ndwasm-deterministic-1:", ::core::file!(), "\0", ::core::line!(), "\0", #name, "\0").as_ptr(),
            );
        }
    };
    function.block.stmts.insert(0, Stmt::Item(syn::Item::Verbatim(mark)));
}
