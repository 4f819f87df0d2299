//! Reads one function of a harness: its options, where each argument comes from, and its result.

use crate::pools::{text, Pools};
use proc_macro2::Span;
use quote::format_ident;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{
    parse_quote, Attribute, Error, Expr, FnArg, GenericArgument, Ident, Meta, Pat, Path, PathArguments,
    Result, ReturnType, Signature, Token, Type,
};

pub enum ArgumentSource {
    Pool { pool: usize, is_mutable: bool },
    Range(Box<Expr>),
    Values(Vec<Expr>),
}

pub struct Param {
    pub name: Ident,
    pub ty: Type,
    pub source: ArgumentSource,
}

/// A wrapper around the value that an action returns, such as `Result` or `Option`.
#[derive(Clone, Copy, PartialEq)]
pub enum Layer {
    Result,
    Option,
}

#[derive(Default)]
pub struct Options {
    pub guard: Option<Expr>,
    pub expect: Option<Pat>,
    pub reference: Option<Path>,
    pub is_idempotent: bool,
    pub none_fails: bool,
    pub no_retry: bool,
    pub is_opaque: bool,
}

pub struct Function {
    pub name: Ident,
    /// Its `#[cfg]` attributes.
    pub conditions: Vec<Attribute>,
    pub params: Vec<Param>,
    pub options: Options,
    pub has_result: bool,
    pub result_span: Span,
    /// Outermost first.
    pub layers: Vec<Layer>,
    pub makes: Option<usize>,
}

impl Options {
    fn read(attribute: &Attribute) -> Result<Options> {
        let mut options = Options::default();
        if matches!(attribute.meta, Meta::Path(_)) {
            return Ok(options);
        }
        if !attribute.path().is_ident("action") {
            return Err(Error::new_spanned(&attribute.meta, "a property takes no options"));
        }
        attribute.parse_nested_meta(|meta| {
            match text(&meta.path).as_str() {
                "guard" => options.guard = Some(meta.value()?.parse()?),
                "expect" => options.expect = Some(Pat::parse_multi(meta.value()?)?),
                "reference" => options.reference = Some(meta.value()?.parse()?),
                "idempotent" => options.is_idempotent = true,
                "none_fails" => options.none_fails = true,
                "no_retry" => options.no_retry = true,
                "opaque" => options.is_opaque = true,
                _ => {
                    let known =
                        "`guard`, `expect`, `reference`, `idempotent`, `none_fails`, `no_retry` and `opaque`";
                    return Err(meta.error(format!("an action takes {known}")));
                }
            }
            Ok(())
        })?;
        Ok(options)
    }
}

pub fn is_for_param(attribute: &Attribute) -> bool {
    attribute.path().is_ident("range") || attribute.path().is_ident("values")
}

fn param(index: usize, arg: &FnArg, pools: &Pools) -> Result<Param> {
    let FnArg::Typed(arg) = arg else { return Err(Error::new_spanned(arg, "a harness has plain functions")) };
    let source = match (arg.attrs.iter().find(|it| is_for_param(it)), &*arg.ty) {
        (Some(range), _) if range.path().is_ident("range") => ArgumentSource::Range(range.parse_args()?),
        (Some(values), _) => match values.parse_args_with(Punctuated::<Expr, Token![,]>::parse_terminated)? {
            all if all.is_empty() => return Err(Error::new_spanned(values, "give one value at least")),
            all => ArgumentSource::Values(all.into_iter().collect()),
        },
        (None, Type::Reference(it)) if matches!(*it.elem, Type::Slice(_)) || text(&it.elem) == "str" => {
            let message = "take a reference to a pool's own type, such as `&String`, or add `#[values(...)]`";
            return Err(Error::new_spanned(it, message));
        }
        (None, Type::Reference(it)) => {
            ArgumentSource::Pool { pool: pools.require(&it.elem)?, is_mutable: it.mutability.is_some() }
        }
        (None, ty) if text(ty) == "bool" => {
            ArgumentSource::Values(vec![parse_quote!(false), parse_quote!(true)])
        }
        (None, ty) if pools.find(ty).is_some() => {
            let message = format!("a value stays in its pool: take `&{}`, and clone it if need be", text(ty));
            return Err(Error::new_spanned(ty, message));
        }
        (None, _) => {
            let message = "say where this comes from: add `#[range(0..4)]` or `#[values(...)]`, or take a \
                           reference to a pool's type";
            return Err(Error::new_spanned(arg, message));
        }
    };
    let name = match &*arg.pat {
        Pat::Ident(pattern) => pattern.ident.clone(),
        _ => format_ident!("argument{index}"),
    };
    Ok(Param { name, ty: (*arg.ty).clone(), source })
}

/// The outermost layer of a type, and what it holds if that is written. Any name that ends in
/// `Result` is taken to be one.
fn peel(ty: &Type) -> Option<(Layer, Option<&Type>)> {
    let last = match ty {
        Type::Group(group) => return peel(&group.elem),
        Type::Path(path) => path.path.segments.last()?,
        _ => return None,
    };
    let inner = match &last.arguments {
        PathArguments::AngleBracketed(arguments) => {
            arguments.args.iter().find_map(|argument| match argument {
                GenericArgument::Type(inner) => Some(inner),
                _ => None,
            })
        }
        _ => None,
    };
    match last.ident.to_string().as_str() {
        "Option" => Some((Layer::Option, inner)),
        // A `SearchResult` without arguments is more likely a struct.
        name if name == "Result" || (name.ends_with("Result") && inner.is_some()) => {
            Some((Layer::Result, inner))
        }
        _ => None,
    }
}

impl Function {
    pub fn read(attribute: &Attribute, signature: &Signature, pools: &Pools) -> Result<Function> {
        let is_generic = signature.generics.type_params().next().is_some();
        if is_generic || signature.asyncness.is_some() || signature.unsafety.is_some() {
            return Err(Error::new_spanned(
                signature,
                "a harness has plain functions: not generic, async or unsafe",
            ));
        }
        let params = signature.inputs.iter().enumerate().map(|(index, arg)| param(index, arg, pools));
        let mut function = Function {
            name: signature.ident.clone(),
            conditions: Vec::new(),
            params: params.collect::<Result<_>>()?,
            options: Options::read(attribute)?,
            has_result: matches!(signature.output, ReturnType::Type(..)),
            result_span: signature.ident.span(),
            layers: Vec::new(),
            makes: None,
        };
        if let ReturnType::Type(_, ty) = &signature.output {
            function.result_span = ty.span();
            let mut inner = Some(&**ty);
            while let Some(ty) = inner {
                function.makes = pools.find(ty);
                let Some((layer, held)) = peel(ty).filter(|_| function.makes.is_none()) else { break };
                function.layers.push(layer);
                inner = held;
            }
        }
        let outermost = function.layers.first().copied();
        if function.options.expect.is_some() && outermost != Some(Layer::Result) {
            return Err(Error::new(
                function.result_span,
                "`expect` is for an action that returns a `Result`",
            ));
        }
        if function.options.none_fails && outermost != Some(Layer::Option) {
            return Err(Error::new(
                function.result_span,
                "`none_fails` is for an action that returns an `Option`",
            ));
        }
        Ok(function)
    }
}
