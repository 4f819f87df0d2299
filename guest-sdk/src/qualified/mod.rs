//! Types that keep nondeterminism from reaching a result.
//!
//! A plain value is deterministic. [`OrderNonDet`] is a collection whose order alone may differ between
//! runs, and [`NonDet`] is a value that may differ. A value can always be wrapped, and only
//! [`assume_deterministic!`](crate::assume_deterministic) unwraps it. Neither type costs anything at run time.

pub mod generic;
mod nondet;
mod order;
pub mod sources;

pub use nondet::NonDet;
pub use order::{Collection, OrderNonDet};

/// What [`assume_deterministic!`](crate::assume_deterministic) takes.
pub trait Assumed {
    /// What it holds.
    type Plain;

    /// Only the macro may call this, or the audit cannot list the use.
    fn assumed(self, reason: &'static str) -> Self::Plain;
}

/// The one way out: gives what a [`NonDet`] or an [`OrderNonDet`] holds, on your word.
///
/// The reason must be a literal that is not empty. `ndwasm audit` lists each use with it.
///
/// ```
/// use ndwasm_guest::{assume_deterministic, sources};
///
/// let started = assume_deterministic!(sources::now(), "it goes only to the log");
/// eprintln!("started at {started:?}");
/// ```
#[macro_export]
macro_rules! assume_deterministic {
    ($value:expr, $reason:literal $(,)?) => {
        $crate::__private::Assumed::assumed($value, {
            const _: () = ::core::assert!(!$reason.trim_ascii().is_empty(), "say why this value may be used");
            #[cfg(any(target_arch = "wasm32", target_arch = "wasm64"))]
            #[used]
            static LISTED: &str = ::core::concat!(
                "ndwasm-assumed-1:",
                ::core::file!(),
                "\0",
                ::core::line!(),
                "\0",
                $reason,
                "\0"
            );
            $reason
        })
    };
    ($value:expr $(,)?) => {
        ::core::compile_error!("give a reason: `assume_deterministic!(value, \"why it may be used\")`")
    };
}
