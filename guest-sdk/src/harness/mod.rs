//! The support for the code that `#[harness]` generates. It is no part of the SDK's API.
//!
//! The macro generates only tables of plain functions, so that all the logic is here and none of it is generic.

mod checks;
mod generate;
mod play;
mod player;
mod pools;
mod range;
mod run;
mod tables;

pub use crate::wire::script::{self, Param, Role};
pub use crate::wire::{Unserialisable, Writer};
pub use pools::{Call, Pool, Write};
pub use range::{range, Ranged};
pub use tables::{boxed, values, write_any, Act, Action, CallResult, Fail, Harness, Holds, Property};
