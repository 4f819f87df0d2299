//! Turns a Rust closure into an import that a hook's wrapper can call.

use super::abort::Abort;
use super::host_call::host_call;
use super::memory::BadPointer;
use crate::wasm::exec::state::HostCall;
use crate::wasm::exec::store::StoreData;
use crate::wasm::instrument::abi::MODULE;
use wasmtime::{Caller, Linker, Result, WasmRet, WasmTy};

type Link = Box<dyn Fn(&mut Linker<StoreData>) -> Result<()> + Send + Sync>;

pub struct HostFunction {
    pub name: &'static str,
    /// As `ParsedModule::signature` writes one.
    pub signature: String,
    pub link: Link,
}

/// What a host function can take or give, with its letters in a signature.
pub trait Letters {
    const LETTERS: &str;
}

impl Letters for () {
    const LETTERS: &str = "";
}

impl Letters for u32 {
    const LETTERS: &str = "i";
}

impl Letters for u64 {
    const LETTERS: &str = "l";
}

impl Letters for (u32, i32, u64) {
    const LETTERS: &str = "iil";
}

/// A function that takes a [`HostCall`] and up to five integers. `Signature` only tells the implementations apart.
pub trait IntoHostFunction<Signature> {
    fn into_host_function(self, name: &'static str) -> HostFunction;
}

/// A bad pointer is the guest's failure. Natively it would crash in the function that the hook stands for.
fn blame(error: wasmtime::Error) -> wasmtime::Error {
    match error.downcast_ref::<BadPointer>() {
        Some(cause) => Abort::Trap(format!("it passed a bad pointer to libc or std: {cause}")).into(),
        None => error,
    }
}

macro_rules! into_host_function {
    ($($arg:ident: $ty:ident),*) => {
        impl<F, R, $($ty),*> IntoHostFunction<(R, $($ty),*)> for F
        where
            F: Fn(&mut HostCall $(, $ty)*) -> Result<R> + Copy + Send + Sync + 'static,
            R: WasmRet + Letters + 'static,
            $($ty: WasmTy + Letters + 'static,)*
        {
            fn into_host_function(self, name: &'static str) -> HostFunction {
                let import = move |mut caller: Caller<'_, StoreData> $(, $arg: $ty)*| {
                    host_call(&mut caller, |call| self(call $(, $arg)*).map_err(blame))
                };
                HostFunction {
                    name,
                    signature: [$($ty::LETTERS,)* ">", R::LETTERS].concat(),
                    link: Box::new(move |linker| linker.func_wrap(MODULE, name, import).map(drop)),
                }
            }
        }
    };
}

into_host_function!();
into_host_function!(a: A);
into_host_function!(a: A, b: B);
into_host_function!(a: A, b: B, c: C);
into_host_function!(a: A, b: B, c: C, d: D);
into_host_function!(a: A, b: B, c: C, d: D, e: E);
