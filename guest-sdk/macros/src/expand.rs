//! Writes the tables that the SDK runs a harness from.
//!
//! Each piece that can fail to compile or can panic has the span of the user's code that it stands for.

use crate::action::{ArgumentSource, Function, Layer, Param};
use crate::module::Harness;
use crate::pools::{text, Pools, Role};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Item, ItemMod};

/// Adds the tables to `module`, and gives the test that runs them.
pub fn expand(harness: &Harness, module: &mut ItemMod) -> TokenStream {
    let pools = (0..harness.pools.0.len()).map(|index| pool(&harness.pools, index));
    let actions = harness.actions.iter().map(|it| action(it, &harness.pools));
    let properties = harness.properties.iter().map(|it| property(it, &harness.pools));
    let (name, fail) = (&module.ident, fail(module.ident.span()));
    let tables = quote! {
        #[doc(hidden)]
        #[allow(dead_code, unused_variables, clippy::all, clippy::pedantic)]
        pub(super) fn __ndwasm_harness() -> ::ndwasm_guest::harness::Harness {
            use ::ndwasm_guest::harness as __sdk;
            __sdk::Harness {
                marker: ::core::concat!("ndwasm-harness-1:", ::core::module_path!(), "\0"),
                pools: ::std::vec![#(#pools),*],
                actions: ::std::vec![#(#actions),*],
                properties: ::std::vec![#(#properties),*],
                fail: #fail,
            }
        }
    };
    module.content.iter_mut().for_each(|(_, items)| items.push(Item::Verbatim(tables.clone())));
    let conditions = module.attrs.iter().filter(|attribute| attribute.path().is_ident("cfg"));
    quote! {
        #(#conditions)*
        #[test]
        fn #name() {
            #name::__ndwasm_harness().run();
        }
    }
}

/// A name that the user's code cannot see or shadow.
fn local(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

fn fail(span: Span) -> TokenStream {
    quote_spanned!(span=> |message| ::core::panic!("{}", message))
}

fn option(value: Option<TokenStream>) -> TokenStream {
    value.map_or(quote!(::core::option::Option::None), |value| quote!(::core::option::Option::Some(#value)))
}

fn pool(pools: &Pools, index: usize) -> TokenStream {
    let (pool, stem) = (&pools.0[index], pools.stem(index));
    let (ty, name, size, has_model) = (&pool.ty, text(&pool.ty), pool.size, pool.model.is_some());
    let role = match pool.role {
        Role::Compared => quote!(Compared),
        Role::Opaque => quote!(Opaque),
        Role::Varying => quote!(Varying),
    };
    let write =
        option((pool.role != Role::Opaque).then(|| quote_spanned!(ty.span()=> __sdk::write_any::<#ty>)));
    quote! {
        __sdk::Pool { name: #name, stem: #stem, size: #size, role: __sdk::Role::#role, has_model: #has_model, write: #write }
    }
}

/// Which function is called: the action itself, its reference, or its guard, which may change nothing.
#[derive(Clone, Copy, PartialEq)]
enum Callee {
    Own,
    Reference,
    Guard,
}

/// The statements that borrow a function's arguments, and an expression for each argument.
fn arguments(function: &Function, pools: &Pools, callee: Callee) -> (TokenStream, Vec<TokenStream>) {
    let call = local("call");
    let argument = |(index, Param { ty, source, .. }): (usize, &Param)| {
        let held = format_ident!("held{index}", span = Span::mixed_site());
        match source {
            ArgumentSource::Pool { pool, is_mutable } => {
                let pool = &pools.0[*pool];
                let ty = pool.model.as_ref().filter(|_| callee == Callee::Reference).unwrap_or(&pool.ty);
                if *is_mutable && callee != Callee::Guard {
                    (quote!(let mut #held = #call.get_mut::<#ty>(#index);), quote!(&mut *#held))
                } else {
                    (quote!(let #held = #call.get::<#ty>(#index);), quote!(&*#held))
                }
            }
            ArgumentSource::Range(_) => (quote!(), quote_spanned!(ty.span()=> #call.pick::<#ty>(#index))),
            ArgumentSource::Values(values) => {
                let indices = 0..values.len() as u64;
                let value = quote!(match #call.index(#index) { #(#indices => #values,)* _ => ::core::unreachable!() });
                (quote!(let #held: #ty = #value;), quote!(#held))
            }
        }
    };
    function.params.iter().enumerate().map(argument).unzip()
}

/// The source text that, appended to a result, hides its value and keeps its errors.
fn veil(layers: &[Layer]) -> String {
    match layers {
        [] => String::new(),
        [_] => ".as_ref().map(|_| ())".to_owned(),
        [_, inner @ ..] => format!(".as_ref().map(|it| it{})", veil(inner)),
    }
}

fn is_veiled(action: &Function, pools: &Pools) -> bool {
    action.options.is_opaque || action.makes.is_some_and(|pool| pools.0[pool].role != Role::Compared)
}

fn act(action: &Function, pools: &Pools, callee: Callee) -> TokenStream {
    let [call, writer, gave] = ["call", "writer", "gave"].map(local);
    let result = Ident::new("result", Span::mixed_site().located_at(action.result_span));
    let (borrows, args) = arguments(action, pools, callee);
    let (name, options, span) = (&action.name, &action.options, action.result_span);
    let reference = options.reference.as_ref().filter(|_| callee == Callee::Reference);
    let invocation = match reference {
        Some(path) => quote_spanned!(path.span()=> #path(#(#args),*)),
        None => quote_spanned!(name.span()=> self::#name(#(#args),*)),
    };
    let pool = action.makes.map(|pool| &pools.0[pool]);
    let model = pool.and_then(|pool| pool.model.as_ref()).filter(|_| reference.is_some());
    let hidden = |inner: TokenStream, _| quote_spanned!(span=> |it| it.as_ref().map(#inner));
    let shown = match &action.layers[..] {
        _ if model.is_none() && !is_veiled(action, pools) => quote_spanned!(span=> &#result),
        [] => quote!(&()),
        [_, inner @ ..] => {
            let inner = inner.iter().fold(quote!(|_| ()), hidden);
            quote_spanned!(span=> &#result.as_ref().map(#inner))
        }
    };
    // Only whether a reference fails is compared, so its error need not be `Serialize`.
    let (has_failed, shown) = match action.layers.first() {
        Some(Layer::Result) if reference.is_some() => (
            quote_spanned!(span=> #result.is_err()),
            quote_spanned!(span=> &(#shown).as_ref().map_err(|_| ())),
        ),
        Some(Layer::Result) => (quote_spanned!(span=> #result.is_err()), shown),
        Some(Layer::Option) if options.none_fails => (quote_spanned!(span=> #result.is_none()), shown),
        _ => (quote!(false), shown),
    };
    let is_unexpected = options.expect.as_ref().filter(|_| reference.is_none()).map_or(quote!(false), |pattern| {
        quote_spanned!(pattern.span()=> #result.as_ref().is_err_and(|error| !::core::matches!(error, #pattern)))
    });
    let made = pool.map(|pool| {
        let ty = model.unwrap_or(&pool.ty);
        let peeled = action.layers.iter().map(|layer| match layer {
            Layer::Result => quote!(.and_then(|it| it.ok())),
            Layer::Option => quote!(.flatten()),
        });
        quote_spanned!(span=> #gave.made = ::core::option::Option::Some(#result)#(#peeled)*.map(__sdk::boxed::<#ty>);)
    });
    let write = quote_spanned!(span=> #writer.write(#shown)?;);
    quote! {
        |#call, #writer| {
            #borrows
            let #result = #invocation;
            #write
            let mut #gave = __sdk::CallResult::default();
            (#gave.has_failed, #gave.is_unexpected) = (#has_failed, #is_unexpected);
            #made
            ::core::result::Result::Ok(#gave)
        }
    }
}

fn action(action: &Function, pools: &Pools) -> TokenStream {
    let (name, options, call) = (action.name.to_string(), &action.options, local("call"));
    let params = action.params.iter().map(|Param { ty, source, .. }| match source {
        ArgumentSource::Pool { pool, is_mutable } => {
            quote!(__sdk::Param::Pool { pool: #pool, is_mutable: #is_mutable })
        }
        ArgumentSource::Range(range) => quote_spanned!(range.span()=> __sdk::range::<#ty>(#range)),
        ArgumentSource::Values(values) => {
            let texts = values.iter().map(text);
            quote!(__sdk::values(&[#(#texts),*]))
        }
    });
    let unwrap =
        action.layers.iter().map(|it| if *it == Layer::Result { ".ok().unwrap()" } else { ".unwrap()" });
    let unwrap = String::from_iter(unwrap);
    let makes = option(action.makes.map(|pool| quote!((#pool, #unwrap))));
    let veil = option(is_veiled(action, pools).then(|| veil(&action.layers)).map(|veil| quote!(#veil)));
    let expected = option(options.expect.as_ref().map(text).map(|pattern| quote!(#pattern)));
    let guard = option(options.guard.as_ref().map(|guard| {
        let ((borrows, args), names) =
            (arguments(action, pools, Callee::Guard), action.params.iter().map(|it| &it.name));
        quote!(|#call| { #borrows let (#(#names,)*) = (#(#args,)*); #guard })
    }));
    let reference = option(options.reference.as_ref().map(|path| {
        let (path, act) = (text(path), act(action, pools, Callee::Reference));
        quote!((#path, #act))
    }));
    let (act, fail) = (act(action, pools, Callee::Own), fail(action.name.span()));
    let can_err = action.layers.first() == Some(&Layer::Result);
    let (is_idempotent, is_retried) = (options.is_idempotent, !options.no_retry);
    let conditions = &action.conditions;
    quote! {
        #(#conditions)*
        __sdk::Action {
            name: #name,
            params: ::std::vec![#(#params),*],
            makes: #makes,
            veil: #veil,
            can_err: #can_err,
            is_idempotent: #is_idempotent,
            is_retried: #is_retried,
            expected: #expected,
            guard: #guard,
            act: #act,
            reference: #reference,
            fail: #fail,
        }
    }
}

fn property(property: &Function, pools: &Pools) -> TokenStream {
    let (function, name, call) = (&property.name, property.name.to_string(), local("call"));
    let indices = property.params.iter().filter_map(|param| match param.source {
        ArgumentSource::Pool { pool, .. } => Some(pool),
        _ => None,
    });
    let (borrows, args) = arguments(property, pools, Callee::Own);
    let holds = quote_spanned!(property.result_span=> __sdk::Holds::holds(self::#function(#(#args),*)));
    let (fail, asserts) = (fail(function.span()), !property.has_result);
    let conditions = &property.conditions;
    quote!(#(#conditions)* __sdk::Property { name: #name, pools: &[#(#indices),*], asserts: #asserts, holds: |#call| { #borrows #holds }, fail: #fail })
}
